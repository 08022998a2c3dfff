"""Writes a divergence up as a finding."""

from nnconform.core.divergence import Divergence
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import AnyOperator, rule_of
from nnconform.core.outcome import MEMORY
from nnconform.core.results import Finding, Location
from nnconform.domains import domain_of, find_operator
from nnconform.engine.runner import Runner
from nnconform.oracles.native.symbols import symbolize


def is_ordinary(op: AnyOperator, judged: JudgedCase, divergence: Divergence) -> bool:
    """Whether a model would meet it. Lite's memory is not poisoned, but any memory has its bounds."""
    needs_poison = divergence.answer is judged.outcome.poisoned and divergence.kind != MEMORY
    if needs_poison or rule_of(op, divergence.rule).unusual:
        return False
    return domain_of(op.name).is_ordinary(judged.case, judged.expectation)


def write_up(runner: Runner, judged: JudgedCase, divergence: Divergence) -> Finding:
    op = find_operator(judged.case.op)
    shown, rule = judged.example(divergence), rule_of(op, divergence.rule)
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
        ordinary=is_ordinary(op, judged, divergence),
        poisoned=divergence.answer is judged.outcome.poisoned,
        also_under=list(divergence.others),
    )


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
    if report and report.check:
        return Location(report.check, symbolize(oracle.library, report.offset)[0])
    return None
