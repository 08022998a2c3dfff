"""Checks the free-form parts of a results.json, which its schema does not cover."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from nnconform.core.case import Json
from nnconform.core.divergence import KINDS
from nnconform.core.errors import Invalid
from nnconform.core.results import CONSEQUENCES, REACHES, Finding, Results
from nnconform.core.tiers import TIER_WORDS
from nnconform.domains import operators, presenter_of
from nnconform.files.cases import parse_case


@contextmanager
def _reading(what: str, name: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, msgspec.ValidationError):
        raise Invalid(f"the {what} {name[:80]!r} is damaged") from None


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _check_case(op: str, case: Json) -> None:
    _require(case["op"] == op)
    if op in operators():
        parse_case(case)
    else:  # Another release wrote the file, so only its text can be asked for.
        presenter_of(op).call_text(case)


def _check_answers(op: str, expected: Json, observations: Iterable[Json]) -> None:
    presenter = presenter_of(op)
    msgspec.convert(expected, presenter.expected_type)
    for observed in observations:
        msgspec.convert(observed, presenter.observed_type)


def _check_finding(finding: Finding) -> None:
    _require(finding.kind in KINDS and finding.consequence in CONSEQUENCES and finding.reach in REACHES)
    _require(finding.id.startswith(f"{finding.op}/") and finding.id.count("/") >= 2)
    for example in filter(None, [finding, finding.typical]):
        _check_case(finding.op, example.case)
        _check_answers(finding.op, example.expected, [example.observed])
    _check_answers(finding.op, finding.expected, filter(None, [finding.was]))
    for case in finding.earlier_cases:
        _check_case(case["op"], case)


def check_results(results: Results) -> None:
    """Raises Invalid, naming the first damaged part."""
    oracles = {oracle.name for oracle in results.oracles}
    with _reading("field", "fail_on"):
        _require(results.fail_on in ("", *TIER_WORDS))
    for run in results.operators:
        with _reading("evidence of", run.op):
            _require(run.oracle in oracles and all(0 <= bits <= 64 for bits in run.sizes))
    for finding in results.findings:
        with _reading("finding", finding.id):
            _require(finding.oracle in oracles)
            _check_finding(finding)
    for pin in results.pins:
        with _reading("pin", pin.id):
            _check_case(pin.op, pin.case)
    for each in results.disagreements:
        with _reading("disagreement", f"{each.op}/{each.rule}"):
            _check_case(each.op, each.case)
            _check_answers(each.op, each.expected, each.observed.values())
