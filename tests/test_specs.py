"""What every spec and its generator owe."""

from collections import Counter

import pytest
from msgspec.structs import replace

from nnconform.core.case import Tensor
from nnconform.core.dtypes import DTYPES, FORMATS, INT32_MAX, INT32_MIN
from nnconform.domains import domain_of, operators
from nnconform.files.cases import parse_case
from nnconform.oracles.shape.rules import WHERE_THEY_APPLY
from nnconform.strategies import edges
from nnconform.strategies.draw import RandomDraw, TapeDraw

CASES = 4000
ODD_NUMBERS = (0, 1, -1, 2, 3, -3, 9, 100, INT32_MAX, INT32_MIN)

# The other domains' cases cost more, and test_kernel_specs.py and test_nnrt_builders.py ask the same of them.
CHEAP = [op for op in operators().values() if domain_of(op.name).name == "shape"]
each_operator = pytest.mark.parametrize("op", CHEAP, ids=lambda op: op.name)
each_shape_function = pytest.mark.parametrize(
    "op", domain_of("Tile").operators().values(), ids=lambda op: op.name
)


@each_operator
def test_generator_reaches_every_rule_and_is_often_valid(op):
    draw = RandomDraw(op.name)
    reached, statuses = set(), Counter()
    for _ in range(CASES):
        case = domain_of(op.name).draw_case(draw, op)
        expected = op.expect(case)
        waits_for_the_kernel = expected.status == "defer" and not expected.rule.startswith("unknown-")
        statuses["ok" if waits_for_the_kernel else expected.status] += 1
        reached.update(expected.reached)
        if getattr(case, "before", ()):
            reached.add(domain_of(op.name).reuse_rule(op, case))
    assert reached - {None, "huge-tensor"} == set(op.rules) - {"huge-tensor"}
    assert statuses["ok"] >= 0.30 * CASES
    assert statuses["unspecified"] < 0.05 * CASES


@each_operator
def test_generated_cases_survive_a_case_file(op):
    draw = RandomDraw(op.name)
    for _ in range(400):
        written = domain_of(op.name).draw_case(draw, op).to_json()
        assert parse_case(written).to_json() == written


@each_operator
def test_a_batch_s_tapes_replay_its_cases(op):
    cases, tapes, expectations = domain_of(op.name).draw_batch(RandomDraw(op.name), op, 100)
    assert repr([domain_of(op.name).draw_case(TapeDraw(tape), op) for tape in tapes]) == repr(cases)
    assert [op.expect(case).rule for case in cases] == [each.rule for each in expectations]


@each_operator
def test_rules_are_sentences_with_an_authority(op):
    for name in op.rules:
        assert op.rule(name).statement.endswith(".")
        assert op.rule(name).authority
        assert not set(name) & set(" /")


def mangle(draw, case):
    """A case that no generator would make, but a user might."""
    inputs, params = list(case.inputs), dict(case.params)
    if params and draw.boolean(40):
        name, odd = draw.choice(list(params)), draw.choice(ODD_NUMBERS)
        value = params.pop(name)
        if draw.boolean(80):
            is_list = isinstance(value, list | tuple)
            params[name] = draw.choice(([odd] * len(value), value[1:], [*value, odd][:8])) if is_list else odd
        return replace(case, params=params)
    if not inputs or draw.boolean(10):
        return replace(case, inputs=inputs[: draw.integer(0, len(inputs))], outputs=draw.integer(1, 6))
    index = draw.integer(0, len(inputs) - 1)
    old = inputs[index]
    dims = tuple(draw.integer(0, 3) for _ in range(draw.integer(0, 5))) if draw.boolean() else old.shape
    dtype = draw.choice([name for name in DTYPES if DTYPES[name].code]) if draw.boolean(30) else old.dtype
    new = Tensor(dims, dtype, draw.choice(list(FORMATS)) if draw.boolean(20) else old.format)
    if new.size < 300 and draw.boolean(20 if old.data is None else 90):
        numbers = (0.0, 1.0, -2.0, 2.5, float("nan"), float("inf")) if "float" in dtype else ODD_NUMBERS
        new = replace(new, data=tuple(draw.choice(numbers) for _ in range(new.size)))
    inputs[index] = new
    return replace(case, inputs=inputs)


@each_shape_function
def test_spec_answers_any_case_soundly(op):
    declared = {*op.rules, *WHERE_THEY_APPLY}
    draw = RandomDraw(op.name)
    for _ in range(1500):
        case = mangle(draw, edges.GENERATORS[op.name](draw))
        case = mangle(draw, case) if draw.boolean(30) else case
        expected = op.expect(case)
        assert set(expected.reached) <= declared, case
        if expected.status == "ok":
            assert len(expected.outputs) == op.filled_outputs(case.output_count), case
            assert all(isinstance(dim, int) and dim >= 0 for out in expected.outputs for dim in out.shape), (
                case
            )
