"""Writes a divergence up as a finding."""

from msgspec.structs import replace

from nnconform.core.case import Json
from nnconform.core.divergence import Divergence
from nnconform.core.operator import AnyOperator, rule_of
from nnconform.core.outcome import FATAL
from nnconform.core.results import Example, Finding, Location, Remarks
from nnconform.domains import domain_of, find_operator
from nnconform.engine.runner import JudgedCase, Runner
from nnconform.oracles.native.symbols import symbolize


def example_of(judged: JudgedCase, divergence: Divergence) -> Example:
    expected = judged.expectation.to_json()
    if divergence.witness:
        expected["witness"] = divergence.witness.to_json()
    return Example(judged.case.to_json(), expected, divergence.answer.to_json())


def write_up(runner: Runner, judged: JudgedCase, divergence: Divergence) -> Finding:
    case, expectation = judged.case, judged.expectation
    op, domain = find_operator(case.op), domain_of(case.op)
    shown, rule = example_of(judged, divergence), rule_of(op, divergence.rule)
    poisoned = divergence.answer is judged.outcome.poisoned
    return Finding(
        id=divergence.id(op.name),
        oracle=runner.oracle.name,
        op=op.name,
        rule=divergence.rule,
        kind=divergence.kind,
        case=shown.case,
        expected=shown.expected,
        observed=shown.observed,
        statement=rule.statement,
        authority=rule.authority,
        screened=bool(rule.screens(divergence.kind)),
        screened_because=rule.screens(divergence.kind),
        location=_location(runner, op, divergence),
        ordinary=not poisoned and domain.is_ordinary(case, expectation),
        poisoned=poisoned,
        also_under=list(divergence.others),
        was=divergence.was,
        symptom_of=divergence.symptom_of,
    )


def with_remarks(finding: Finding, source: Remarks) -> Finding:
    """What the run saw for itself stands, and the baseline's remarks fill in the rest."""
    own = finding.remarks()
    return replace(finding, **{name: said for name, said in source.remarks().items() if not own[name]})


def _location(runner: Runner, op: AnyOperator, divergence: Divergence) -> Location | None:
    oracle, report = runner.oracle, divergence.report
    if report and (report.check or oracle.binary.has_debug_information):
        function, file, line = symbolize(oracle.library, report.offset)
        if report.file:
            file, line = report.file, report.line
        if file:
            return Location(report.check, function, file, line)
    if oracle.binary.has_debug_information:
        function, file, line = symbolize(oracle.library, domain_of(op.name).entry_point(runner, op))
        if file:
            return Location(divergence.check, function, file, line, whole_function=True)
    # Without debug information, the name is only that of the nearest exported symbol.
    return (
        Location(report.check, symbolize(oracle.library, report.offset)[0])
        if report and report.check
        else None
    )


def is_wrong_in_another_way(finding: Finding, was: Json | None) -> bool:
    """Whether a case has a wrong part that it did not have. A part that was mended does not count."""
    is_reported = finding.location is not None and finding.location.check != ""
    if not was or not finding.repeatable or finding.poisoned or finding.kind in FATAL or is_reported:
        return False
    if finding.kind == "unstable" and was.get("status") != finding.observed["status"]:
        return True
    return domain_of(finding.op).has_new_wrong_part(finding.expected, finding.observed, was)
