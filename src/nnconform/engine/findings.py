"""Writes a divergence up as a finding."""

from msgspec.structs import replace

from nnconform.core.case import AnyCase, Json
from nnconform.core.divergence import Divergence
from nnconform.core.expectation import Expectation
from nnconform.core.operator import AnyOperator
from nnconform.core.outcome import Outcome
from nnconform.core.results import Finding, Location, Remarks
from nnconform.domains import domain_of
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.native.symbols import symbolize


def write_up(
    oracle: Oracle,
    op: AnyOperator,
    case: AnyCase,
    expectation: Expectation,
    outcome: Outcome,
    divergence: Divergence,
) -> Finding:
    domain = domain_of(op.name)
    shown, rule = domain.example(op, case, expectation, divergence), op.rule(divergence.rule)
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
        screened=bool(rule.screened),
        screened_because=rule.screened,
        location=_location(oracle, divergence),
        ordinary=not poisoned and domain.is_ordinary(case, expectation),
        poisoned=poisoned,
        also_under=list(divergence.others),
    )


def with_remarks(finding: Finding, source: Remarks) -> Finding:
    return replace(finding, **{name: said for name, said in source.remarks().items() if said})


def _location(oracle: Oracle, divergence: Divergence) -> Location | None:
    if (report := divergence.report) is None:
        return None
    function, file, line = symbolize(oracle.library, report.offset)
    if report.file:
        file, line = report.file, report.line
    # Without debug information, the name is only that of the nearest exported symbol.
    return Location(report.check, function, file, line) if report.check or file else None


def is_wrong_in_another_way(finding: Finding, was: Json | None) -> bool:
    """Whether a pinned case has a wrong part that it did not have. A part that was mended does not count."""
    if not was or not finding.repeatable or finding.kind == "unstable" or finding.location:
        return False
    return domain_of(finding.op).is_wrong_in_another_way(finding, was)
