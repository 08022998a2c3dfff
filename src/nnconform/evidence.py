"""Writes a divergence up as a finding."""

import math
from collections.abc import Iterator
from typing import Any

from nnconform.case import AnyCase, Case, Json
from nnconform.catalog import AnyOperator
from nnconform.dtypes import INT32_MAX
from nnconform.judge import Divergence
from nnconform.oracles.expectation import Expectation
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.native.symbols import symbolize
from nnconform.outcome import OK, Outcome, describe_outputs
from nnconform.results import Example, Finding, Location

_ORDINARY_LIMIT = 20_000
_MODEL_SIZED = 16


def example(op: AnyOperator, case: AnyCase, expectation: Expectation, divergence: Divergence) -> Example:
    expected = expectation.to_json()
    if witness := divergence.witness:
        outputs = describe_outputs(list(op.expect(witness).outputs))
        expected["witness"] = {"case": witness.to_json(), **outputs}
    return Example(case.to_json(), expected, divergence.answer.to_json())


def write_up(
    oracle: Oracle,
    op: AnyOperator,
    case: AnyCase,
    expectation: Expectation,
    outcome: Outcome,
    divergence: Divergence,
) -> Finding:
    shown, rule = example(op, case, expectation, divergence), op.rule(divergence.rule)
    poisoned = divergence.answer is outcome.poisoned
    return Finding(
        id=divergence.id(op.name),
        oracle=oracle.name,
        op=op.name,
        rule=divergence.rule,
        kind=divergence.kind,
        case=shown.case,
        expected=shown.expected,
        observed=shown.observed,
        statement=rule.statement,
        authority=rule.authority,
        location=_location(oracle, divergence),
        ordinary=not poisoned and is_ordinary(case, expectation),
        poisoned=poisoned,
        also_under=list(divergence.others),
    )


def _location(oracle: Oracle, divergence: Divergence) -> Location | None:
    if (report := divergence.report) is None:
        return None
    function, file, line = symbolize(oracle.library, report.offset)
    if report.file:
        file, line = report.file, report.line
    # Without debug information, the name is only that of the nearest exported symbol.
    return Location(report.check, function, file, line) if report.check or file else None


def _numbers(case: Case) -> Iterator[Any]:
    for value in (case.params or {}).values():
        yield from value if isinstance(value, list | tuple) else (value or 0,)
    for tensor in case.inputs or ():
        yield from (tensor and tensor.data) or ()


def _dims(case: AnyCase) -> list[int] | None:
    """The dims of a case without extremes, or None."""
    if not isinstance(case, Case) or not case.inputs:
        return None
    dims: list[int] = []
    for tensor in case.inputs:
        if tensor is None or tensor.rank > 5 or math.prod(tensor.shape) > INT32_MAX >> 3:
            return None
        dims += tensor.shape
    if dims and not 0 < min(dims) <= max(dims) <= _ORDINARY_LIMIT:
        return None
    return dims if all(abs(number) <= _ORDINARY_LIMIT for number in _numbers(case)) else None


def is_ordinary(case: AnyCase, expectation: Expectation) -> bool:
    """Whether a case is valid, must be supported, and has no extreme sizes."""
    return expectation.status == OK and not expectation.may_refuse and _dims(case) is not None


def is_model_sized(case: AnyCase) -> bool:
    return max(_dims(case) or [0]) >= _MODEL_SIZED


def is_wrong_in_another_way(finding: Finding, was: Json | None) -> bool:
    """Whether a pinned case has a wrong part that it did not have. A part that was mended does not count."""
    if not was or not finding.repeatable or finding.kind == "unstable" or finding.location:
        return False
    if not was.get("status") == finding.observed["status"] == OK:
        return False
    if finding.expected["status"] != OK and finding.rule in ("input-count", "output-count", "null-argument"):
        return False
    before, right = dict(_parts(was)), dict(_parts(finding.expected))
    return any(value not in (before.get(path), right.get(path)) for path, value in _parts(finding.observed))


def _parts(value: Any, path: tuple[object, ...] = ()) -> Iterator[tuple[tuple[object, ...], object]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(item, (*path, key))
    else:
        yield path, value.lower() if isinstance(value, str) else value
