"""Specs against what NumPy and ONNX Runtime compute, on generated cases."""

import math

import counterparts
import numpy as np
import pytest
from counterparts import MOST_ELEMENTS, Incomparable, run_onnx
from counterparts.refusals import is_refusal

from nnconform.core.dtypes import sized
from nnconform.domains import find_operator
from nnconform.domains.shape.text import call_text
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.edges import GENERATORS

COUNTERPARTS = counterparts.load()


def is_plain(tensors):
    """Small, and of types that NumPy and ONNX Runtime have under the same name."""
    return all(
        math.prod(dim or 1 for dim in tensor.shape) <= MOST_ELEMENTS and sized(tensor.dtype) == tensor.dtype
        for tensor in tensors
    )


def allows(part, value):
    return part == value or value in getattr(part, "alternatives", ())


def matches(outputs, arrays, dtypes):
    return len(outputs) == len(arrays) and all(
        output.rank == array.ndim
        and all(map(allows, output.shape, array.shape))
        and (not dtypes or allows(output.dtype, array.dtype.name) or sized(output.dtype) == array.dtype.name)
        for output, array in zip(outputs, arrays, strict=True)
    )


@pytest.mark.parametrize("name", sorted(COUNTERPARTS))
def test_spec_agrees_with_its_counterpart(name):
    op, draw = find_operator(name), RandomDraw(name)
    compute, refuses, dtypes = COUNTERPARTS[name]
    agreed, refused = 0, set()
    for tried in range(3000):
        if tried >= 600 and agreed >= 40 and refuses <= refused:
            break
        case = GENERATORS[name](draw)
        case.op = name
        expected = op.expect(case)
        comparable = expected.status == "ok" or (expected.status == "reject" and expected.rule in refuses)
        if not comparable or not is_plain([*case.inputs, *expected.outputs]):
            continue
        if op.family != "audio" and any("complex" in tensor.dtype for tensor in case.inputs):
            continue
        text = call_text(case.to_json())
        try:
            arrays = compute(case)
        except Incomparable:
            continue
        except Exception as error:
            assert is_refusal(error), f"{text} breaks the counterpart: {error!r}"
            assert expected.status == "reject" or expected.may_refuse, f"{text} is refused: {error!r}"
            if expected.status == "reject":
                refused.add(expected.rule)
            continue
        shapes = [(array.dtype.name, array.shape) for array in arrays]
        assert expected.status == "ok", f"{text} breaks {expected.rule}, yet gives {shapes}"
        answers = (expected.outputs, *expected.alternatives)
        assert any(matches(outputs, arrays, dtypes) for outputs in answers), f"{text} gives {shapes}"
        agreed += 1
    assert agreed >= 40
    assert refuses <= refused


@pytest.mark.parametrize(
    ("compute", "refused"),
    [
        (lambda: np.zeros(2) + np.zeros(3), True),
        (lambda: np.zeros(2).sum(axis=1), True),
        (lambda: run_onnx("Add", np.zeros(2), np.zeros(3)), True),
        (lambda: run_onnx("Add", np.zeros(2), np.zeros(2), misspelt=1), False),
        (lambda: run_onnx("Misspelt", np.zeros(2)), False),
        (lambda: run_onnx("Erf", np.zeros(2, "int8"), opset=12), False),
        (lambda: np.zeros(2).shape[1], False),
        (lambda: np.zeros(2, misspelt=1), False),
        (lambda: dict(zip("ab", "c", strict=True)), False),
        (lambda: {}["axis_"], False),
    ],
)
def test_only_the_framework_s_verdict_is_a_refusal(compute, refused):
    with pytest.raises(Exception) as raised:
        compute()
    assert is_refusal(raised.value) == refused
