"""The kernels' specs and generators, held against the shape specs and ONNX Runtime."""

import json
from collections import Counter
from itertools import chain, islice

import kernel_counterparts
import numpy as np
import pytest
from kernel_counterparts import COUNTERPARTS
from msgspec.structs import replace

from nnconform.core.errors import Invalid
from nnconform.domains import domain_of, find_operator, select
from nnconform.domains.discovery import import_all
from nnconform.files.cases import parse_case
from nnconform.oracles.kernel.case import MOST_LISTED, NUMPY_TYPES
from nnconform.strategies.draw import RandomDraw, TapeDraw
from nnconform.strategies.kernel.variations import draw_large_case

import_all(kernel_counterparts)
DOMAIN = domain_of("kernel.")
every_kernel = pytest.mark.parametrize("name", [op.name for op in select(["kernel.*"])])


def drawn(name, count):
    """Small cases, each with its tape and its expectation."""
    op, draw = find_operator(name), RandomDraw(name)
    for _ in range(count):
        draw.tape = []
        case = DOMAIN.draw_case(draw, op)
        yield case, draw.tape, op.expect(case)


def drawn_large(name):
    op, draw = find_operator(name), RandomDraw(name)
    for octave in (9, 10, 11, 12, 12, 13, 14, 15):
        case = draw_large_case(draw, op, 1 << octave)
        yield case, [], op.expect(case)


@every_kernel
def test_generated_cases_are_valid_and_have_the_shape_specs_shapes(name):
    op = find_operator(name)
    for case, tape, expected in chain(drawn(name, 100), drawn_large(name)):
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


@every_kernel
def test_a_large_case_is_stored_in_little_space_and_comes_back(name):
    for case, _, _ in drawn_large(name):
        stored = case.to_json()
        assert max(len(each.get("data", ())) for each in stored["inputs"]) <= MOST_LISTED
        assert repr(parse_case(json.loads(json.dumps(stored))).inputs) == repr(list(case.inputs))


def agrees(right, seen, expected):
    """ONNX Runtime loses small results, as the rules of accuracy say that many libraries do."""
    for output, tensor, array in zip(right, expected.outputs, seen, strict=True):
        if array is None:  # ONNX has no such output.
            continue
        if np.squeeze(output.values).shape != np.squeeze(array).shape:
            return False
        tolerance = (
            output.roughly[1] if output.roughly and "small" in output.roughly[0] else expected.tolerance
        )
        if output.wrong(
            array.astype(NUMPY_TYPES[tensor.dtype]).reshape(output.values.shape), tolerance
        ).any():
            return False
    return True


@pytest.mark.filterwarnings("ignore:.* encountered in cast")
@pytest.mark.parametrize("name", sorted(COUNTERPARTS))
def test_spec_agrees_with_onnx_runtime(name):
    agreed, defined, compared = 0, set(), set()
    for case, _, expected in chain(drawn(name, 120), drawn_large(name)):
        if expected.status != "ok" or "float16" in expected.regions:
            continue
        seen = COUNTERPARTS[name](case, *(operand.data for operand in case.inputs))
        if seen is None:
            continue
        seen = seen if isinstance(seen, list) else [seen]
        seen += [None] * (case.outputs - len(seen))
        answers = (expected.right, *expected.also_right)
        assert any(agrees(right, seen, expected) for right in answers), (
            f"{DOMAIN.presenter.call_text(case.to_json())} gives {seen}"
        )
        agreed += 1
        compared |= {index for index, array in enumerate(seen) if array is not None}
        defined |= {index for index, output in enumerate(expected.right) if not np.all(output.free)}
    assert agreed >= 20
    assert compared >= defined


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
    verdicts = Counter()
    for case in islice(small, 3):
        for odd in odd_variants(replace(case, before=()).to_json(), draw):
            try:
                parsed = parse_case(odd)
            except Invalid:
                continue
            expected = op.expect(parsed)
            verdicts[expected.to_json()["status"]] += 1
            if expected.status != "ok":
                continue
            assert len(expected.outputs) == parsed.outputs
            for tensor, right in zip(expected.outputs, expected.right, strict=True):
                with np.errstate(all="ignore"):
                    rounded = right.values.astype(NUMPY_TYPES[tensor.dtype])
                assert not right.wrong(rounded, expected.tolerance).any()
    assert verdicts.total() >= 10
    assert verdicts["reject"] + verdicts["unspecified"] >= 3  # Every operator has a fixed count of outputs.
