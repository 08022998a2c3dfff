"""Compares the return codes and primitives of an NNRt case with what each stage allows."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from nnconform.core.case import Json, jsonable
from nnconform.core.divergence import Divergence
from nnconform.core.outcome import FATAL, OK
from nnconform.domains.faults import judge_faults
from nnconform.oracles.nnrt.answer import CallResult, NnrtAnswer
from nnconform.oracles.nnrt.operator import NnrtOperator
from nnconform.oracles.nnrt.stages import NnrtExpectation, Stage

Difference = tuple[str, str, Sequence[str]]
"""A rule, a kind, and the other rules that could be the cause."""


def judge(op: NnrtOperator, expectation: NnrtExpectation, answer: NnrtAnswer) -> list[Divergence]:
    found = [
        Divergence(rule, kind, answer, others) for rule, kind, others in _differences(op, expectation, answer)
    ]
    faults = judge_faults(_faulty_stage(expectation, answer), answer)
    # A library cannot check an enum argument without loading it, which clang's UBSan reports.
    return found + [each for each in faults if (each.rule, each.check) != ("enum-range", "undefined")]


def _differences(op: NnrtOperator, expectation: NnrtExpectation, answer: NnrtAnswer) -> list[Difference]:
    found: dict[tuple[str, str], Sequence[str]] = {}
    for stage, result in zip(expectation.stages, answer.results, strict=False):
        if result.code is None:
            break
        for rule, kind in _wrong_parts(op, stage, result):
            found.setdefault((rule, kind), [other for other in stage.regions if other != rule])
        # The later steps assume that the builder took the expected turn here.
        if stage.call == "Build" and (result.code == 0) != (stage.status == OK):
            break
    return [(rule, kind, others) for (rule, kind), others in found.items()]


def _faulty_stage(expectation: NnrtExpectation, answer: NnrtAnswer) -> Stage:
    """The stage to blame for a crash, a hang or a sanitizer's report."""
    stage = expectation.stages[: len(answer.results)][-1 if answer.status in FATAL else 0]
    # A parameter that is missing or empty can cause a crash, whatever else is wrong.
    causes = [rule for rule in stage.doubts if rule.endswith(("-omitted", "-data"))]
    return replace(stage, regions=[*stage.regions, *causes]) if causes else stage


def _wrong_parts(op: NnrtOperator, stage: Stage, result: CallResult) -> Iterator[tuple[str, str]]:
    succeeded = result.primitive is not None if stage.call == "GetPrimitive" else result.code == 0
    if stage.status != OK:
        if succeeded:
            yield stage.rule, "accepts-invalid"
        elif stage.codes and result.code not in stage.codes:
            yield stage.rule, "wrong-status"
    elif not succeeded:
        if not stage.may_refuse:
            yield stage.rule, "rejects-valid"
    elif stage.primitive and result.primitive:
        for name, (value, rule, _) in stage.primitive.items():
            if name in result.primitive and result.primitive[name] != jsonable(value):
                kind = "wrong-format" if name == "format" else "wrong-value"
                yield rule, "overflow" if op.rule(rule).overflow else kind


def has_other_wrong_field(expected: Json, observed: Json, was: Json) -> bool:
    """Whether a field that both runs could read now holds a new wrong value."""
    for steps in zip(*(answer.get("steps", ()) for answer in (expected, observed, was)), strict=False):
        right, now, before = (step.get("primitive") or {} for step in steps)
        if any(
            now[name] not in (right[name], before[name]) for name in right.keys() & now.keys() & before.keys()
        ):
            return True
    return False
