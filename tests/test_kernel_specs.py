"""The kernels' specs and generators, held against the shape specs and ONNX Runtime."""

import kernel_counterparts
import numpy as np
import pytest
from kernel_counterparts import COUNTERPARTS

from nnconform.domains import domain_of, find_operator, select
from nnconform.domains.discovery import import_all
from nnconform.files.cases import parse_case
from nnconform.oracles.kernel.case import NUMPY_TYPES
from nnconform.strategies.draw import RandomDraw, TapeDraw

import_all(kernel_counterparts)
DOMAIN = domain_of("kernel.")
every_kernel = pytest.mark.parametrize("name", [op.name for op in select(["kernel.*"])])


def drawn(name, count):
    return zip(*DOMAIN.draw_batch(RandomDraw(name), find_operator(name), count), strict=True)


@every_kernel
def test_generated_cases_are_valid_and_have_the_shape_specs_shapes(name):
    op = find_operator(name)
    for case, tape, expected in drawn(name, 100):
        assert all(type(value) is int for value in tape)
        assert expected.rule != "invalid-call", DOMAIN.call_text(case.to_json())
        _, inferred = op.inferred(case)
        if inferred and inferred.status == expected.status == "ok" and not op.sizes_outputs(case):
            shapes = [
                [each.shape for each in outputs] for outputs in (inferred.outputs, *inferred.alternatives)
            ]
            assert [each.shape for each in expected.outputs] in shapes, DOMAIN.call_text(case.to_json())


@every_kernel
def test_generator_reaches_every_rule(name):
    op, draw = find_operator(name), RandomDraw(name)
    unreached = set(op.rules)
    for _ in range(4000):
        unreached -= set(op.expect(DOMAIN.draw_case(draw, op)).reached)
        if not unreached:
            break
    assert not unreached
    assert all(op.rule(rule).statement.endswith(".") and op.rule(rule).authority for rule in op.rules)


@every_kernel
def test_a_case_comes_back_from_its_tape_and_from_its_json(name):
    for case, tape, _ in drawn(name, 8):
        assert repr(DOMAIN.draw_case(TapeDraw(tape), find_operator(name))) == repr(case)
        assert repr(parse_case(case.to_json()).inputs) == repr(list(case.inputs))


def agrees(right, seen, expected):
    return all(
        np.squeeze(output.values).shape == np.squeeze(array).shape
        and not output.wrong(
            array.astype(NUMPY_TYPES[tensor.dtype]).reshape(output.values.shape), expected.tolerance
        ).any()
        for output, tensor, array in zip(right, expected.outputs, seen, strict=False)
    )


@pytest.mark.parametrize("name", sorted(COUNTERPARTS))
def test_spec_agrees_with_onnx_runtime(name):
    agreed = 0
    for case, _, expected in drawn(name, 120):
        if expected.status != "ok" or "float16" in expected.regions:
            continue
        seen = COUNTERPARTS[name](case, *(operand.data for operand in case.inputs))
        if seen is None:
            continue
        seen = seen if isinstance(seen, list) else [seen]
        answers = (expected.right, *expected.also_right)
        assert any(agrees(right, seen, expected) for right in answers), (
            f"{DOMAIN.call_text(case.to_json())} gives {seen}"
        )
        agreed += 1
    assert agreed >= 20
