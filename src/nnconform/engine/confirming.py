"""Turns a divergence into a finding, once it has shown again in another process."""

from collections.abc import Sequence

from msgspec.structs import replace

from nnconform.core.case import AnyCase
from nnconform.core.divergence import KINDS, Divergence
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import STATE_RULE, AnyOperator
from nnconform.core.outcome import FATAL, HANG
from nnconform.core.results import Finding
from nnconform.core.standing import KNOWN, NEW, Standing, Verdict
from nnconform.domains import consequence
from nnconform.engine.checker import Checker
from nnconform.engine.findings import write_up
from nnconform.engine.runner import IMPATIENT_MS
from nnconform.engine.sequences import shortest_sequence
from nnconform.engine.verdict.known_faults import KnownFaults
from nnconform.engine.verdict.of_case import undefined_fault_behind, verdict_after, verdict_of


def write_up_in_full(checker: Checker, judged: JudgedCase, divergence: Divergence) -> Finding:
    finding = write_up(checker.second, judged, divergence)
    return replace(finding, consequence=consequence(checker.second, finding))


def confirm(
    checker: Checker, known: KnownFaults, first: JudgedCase, finding_id: str, verdict: Verdict
) -> Finding | None:
    """The finding, if its case shows it again when run alone. It is new only if it is so both times."""
    (again,) = checker.judge_afresh(known.op, [first.case])
    before, now = first.showing(finding_id), again.showing(finding_id)
    if before is None or now is None:
        return None
    if now.kind == HANG:
        checker.runner.process.hang_ms = IMPATIENT_MS
    if verdict.standing is Standing.NEW:
        verdict = verdict_of(known, again, now)
    finding = write_up_in_full(checker, again, now).with_verdict(verdict)
    rests_on_unused_memory = again.outcome.poisoned is not None and not finding.poisoned
    is_same_answer = before.answer.to_json() == now.answer.to_json()
    return replace(finding, repeatable=is_same_answer and not rests_on_unused_memory)


def state_id(op: str, divergence: Divergence) -> str:
    """The id that a divergence gets if it only shows after other calls."""
    return _on_state_rule(divergence).id(op)


def _on_state_rule(divergence: Divergence) -> Divergence:
    kind = divergence.kind if divergence.kind in FATAL else "unstable"
    place = None if divergence.check else divergence.report
    return Divergence(STATE_RULE, kind, divergence.answer, (), place)


def _about_state(checker: Checker, judged: JudgedCase, divergence: Divergence) -> Finding:
    return replace(write_up(checker.second, judged, _on_state_rule(divergence)), poisoned=False)


def _added(op: AnyOperator, last: JudgedCase, alone: JudgedCase) -> Divergence | None:
    """The worst divergence that a case has after others, and does not have alone."""
    added = [each for each in last.divergences if not alone.showing(each.id(op.name))]
    return min(added, key=lambda each: KINDS.index(each.kind), default=None)


def after(
    checker: Checker, known: KnownFaults, earlier: Sequence[AnyCase], alone: JudgedCase
) -> Finding | None:
    """The finding about state, if the earlier cases make this one diverge as it does not alone."""
    sequence = checker.judge_afresh(known.op, [*earlier, alone.case])
    if not (divergence := _added(known.op, sequence[-1], alone)):
        return None
    finding = _about_state(checker, sequence[-1], divergence)
    finding = finding.with_verdict(verdict_after(known, finding.id, sequence, divergence))
    return replace(finding, earlier_cases=[case.to_json() for case in earlier])


def trace_state(
    checker: Checker, known: KnownFaults, earlier: Sequence[AnyCase], first: JudgedCase, seen: Divergence
) -> Finding | None:
    """For a divergence that does not replay alone. None if a known fault or a busy host explains it."""
    op, entry = known.op, known.entries.get(seen.id(known.op.name))
    if undefined_fault_behind(known, first, seen) or (entry and entry.observed is None):
        return None
    if any(fault.is_undefined for fault in known.on_rules(seen.others)):
        return None  # What such a fault reads depends on the calls before it.
    (alone,) = checker.second.judge(op, [first.case])
    if any(undefined_fault_behind(known, alone, each) for each in alone.divergences):
        return None  # So does the place where its stray write lands.

    def shows_it(cases: Sequence[AnyCase]) -> bool:
        return _added(op, checker.second.judge(op, [*cases, first.case])[-1], alone) is not None

    if whole := after(checker, known, earlier, alone):
        shortest = after(checker, known, shortest_sequence(earlier, shows_it), alone)
        return replace(shortest, shrunk=True) if shortest else whole
    if seen.kind == HANG or seen.others or verdict_of(known, first, seen).standing is not Standing.NEW:
        return None
    finding = replace(_about_state(checker, first, seen), repeatable=False)
    return finding.with_verdict(KNOWN if finding.id in known.entries else NEW)
