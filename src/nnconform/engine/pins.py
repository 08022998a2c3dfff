"""Replays the pinned cases of a baseline's entry."""

from collections.abc import Sequence

from msgspec.structs import replace

from nnconform.core.case import AnyCase
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import STATE_RULE, AnyOperator
from nnconform.core.results import ChangedPin, Example, Finding
from nnconform.core.standing import Fate
from nnconform.engine.checker import Checker
from nnconform.engine.confirming import after, write_up_in_full
from nnconform.engine.verdict.known_faults import KnownFaults
from nnconform.engine.verdict.of_pin import fate_of, is_repeatable, verdict_of_pin
from nnconform.files.cases import parse_case
from nnconform.files.entries import Entry, PinnedCase

_TRIES_IF_UNREPEATABLE = 12


def pin_for(entry: Entry, oracle: str, fate: Fate) -> ChangedPin:
    reason = entry.withdrawn if fate is Fate.WITHDRAWN else entry.reason
    return ChangedPin(id=entry.id, oracle=oracle, op=entry.op, state=fate, case=entry.case, reason=reason)


def replay(
    checker: Checker, known: KnownFaults, entry: Entry
) -> tuple[Finding | ChangedPin, list[JudgedCase]]:
    """The finding if a pinned case still shows it, or else what became of it; and the cases that ran."""
    op, oracle = known.op, checker.oracle.name
    if entry.withdrawn:
        return pin_for(entry, oracle, Fate.WITHDRAWN), []
    pins = [PinnedCase(entry.case, entry.observed), *filter(None, [entry.typical])]
    cases = [parse_case(pin.case) for pin in pins]
    earlier = [parse_case(case) for case in entry.earlier_cases]
    if not _can_replay(checker, op, entry, [*earlier, *cases]):
        return pin_for(entry, oracle, Fate.SKIPPED), []
    judged_cases = [_run_pinned(checker, op, entry, case) for case in cases]
    if entry.rule == STATE_RULE:
        again = after(checker, known, earlier, judged_cases[0])
        if again and again.id == entry.id:
            return replace(again, shrunk=True), []
        return pin_for(entry, oracle, Fate.SUPERSEDED if again else Fate.FIXED), []

    findings = []
    for pin, judged in zip(pins, judged_cases, strict=True):
        if now := judged.showing(entry.id):
            finding = write_up_in_full(checker, judged, now)
            finding.repeatable = is_repeatable(pin.observed, judged, now)
            finding.shrunk = pin is pins[0]
            findings.append(finding.with_verdict(verdict_of_pin(entry, pin.observed, judged, now)))
    if not findings:
        return pin_for(entry, oracle, fate_of(known, entry, judged_cases)), judged_cases
    return _as_one(findings), judged_cases


def _run_pinned(checker: Checker, op: AnyOperator, entry: Entry, case: AnyCase) -> JudgedCase:
    """Garbage is sometimes the right value, so one right answer is no proof that it is fixed."""
    for _ in range(_TRIES_IF_UNREPEATABLE if entry.observed is None else 1):
        (judged,) = checker.judge_afresh(op, [case])
        if judged.showing(entry.id):
            break
    return judged


def _as_one(findings: Sequence[Finding]) -> Finding:
    """The smallest case with the typical one beside it, unless only the typical one has changed."""
    smallest, typical = findings[0], findings[-1]
    if smallest is typical or (typical.was and not smallest.was):
        return typical
    example = Example(typical.case, typical.expected, typical.observed)
    return replace(smallest, typical=example, ordinary=smallest.ordinary or typical.ordinary)


def _can_replay(checker: Checker, op: AnyOperator, entry: Entry, cases: Sequence[AnyCase]) -> bool:
    if entry.needs_sanitizer and not checker.oracle.binary.can_report(entry.id.rpartition("/")[2]):
        return False
    is_reachable = entry.rule not in checker.runner.function(op).unreachable_rules
    return is_reachable and all(checker.runner.can_run(op, case) for case in cases)
