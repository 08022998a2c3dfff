"""The kernels' specs and generators, held against the shape specs and ONNX Runtime."""

from contextlib import suppress
from itertools import islice

import kernel_counterparts
import numpy as np
import pytest
from kernel_counterparts import COUNTERPARTS
from msgspec.structs import replace

from nnconform.core.errors import Invalid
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
        assert expected.rule != "invalid-call", DOMAIN.presenter.call_text(case.to_json())
        _, inferred = op.inferred(case)
        if inferred and inferred.status == expected.status == "ok" and not op.sizes_outputs(case):
            shapes = [
                [each.shape for each in outputs] for outputs in (inferred.outputs, *inferred.alternatives)
            ]
            assert [each.shape for each in expected.outputs] in shapes, DOMAIN.presenter.call_text(
                case.to_json()
            )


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
            f"{DOMAIN.presenter.call_text(case.to_json())} gives {seen}"
        )
        agreed += 1
    assert agreed >= 20


def odd_variants(case, draw):
    """As a user might write it: one parameter, dtype, shape, value or count is off."""
    index = draw.integer(0, len(case["inputs"]) - 1)
    operand, number = case["inputs"][index], draw.choice((0, -1, 2, 7, -100, 2**31 - 1, -(2**31)))
    data = operand["data"]
    for change in (
        {"dtype": draw.choice(("int32", "float32", "bool", "int8", "int64")), "data": [1] * len(data)},
        {"shape": [len(data)]},
        {"shape": [], "data": data[:1] or [0]},
        {"shape": [0], "data": []},
        {"data": [number] * len(data)},
    ):
        yield case | {"inputs": [operand | change if i == index else x for i, x in enumerate(case["inputs"])]}
    for name, value in case["params"].items():
        odd = [number] * len(value) if isinstance(value, list) else number
        yield case | {"params": case["params"] | {name: odd}}
    yield from (case | {"params": {}}, case | {"outputs": 3}, case | {"inputs": case["inputs"][:-1]})
    yield case | {"inputs": case["inputs"] * 2}


@every_kernel
def test_any_case_that_parses_has_an_expectation(name):
    op, draw = find_operator(name), RandomDraw(name)
    small = (case for case, _, _ in drawn(name, 20) if sum(x.data.size for x in case.inputs) < 200)
    for case in islice(small, 3):
        for odd in odd_variants(replace(case, before=()).to_json(), draw):
            with suppress(Invalid):
                assert op.expect(parse_case(odd)).to_json()["status"] in ("ok", "reject", "unspecified")
