"""Checks findings on one oracle: confirms new ones, and replays the pins of known ones."""

import math
from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from nnconform.core.case import AnyCase
from nnconform.core.divergence import KINDS, Divergence
from nnconform.core.expectation import Expectation
from nnconform.core.operator import STATE_RULE, AnyOperator
from nnconform.core.outcome import FATAL, HANG
from nnconform.core.results import Example, Finding, Pin
from nnconform.domains import consequence
from nnconform.engine.findings import is_wrong_in_another_way, with_remarks, write_up
from nnconform.engine.known import KnownFaults, is_undefined, may_explain
from nnconform.engine.runner import IMPATIENT_MS, JudgedCase, Runner
from nnconform.engine.sequences import shortest_sequence
from nnconform.files.baseline import Entry, PinnedCase
from nnconform.files.cases import parse_case
from nnconform.files.migrations import withdrawal
from nnconform.oracles.native.oracle import Oracle


class Checker:
    def __init__(self, oracle: Oracle, known: KnownFaults | None = None) -> None:
        self.oracle = oracle
        self.runner = Runner(oracle)
        self.known = known or KnownFaults()

    @cached_property
    def _second(self) -> Runner:
        """The library in another process, at other addresses, and with the full time limit."""
        return Runner(self.oracle)

    def close(self) -> None:
        self.runner.close()
        self.known.close()
        if "_second" in self.__dict__:
            self._second.close()

    def judge(
        self,
        op: AnyOperator,
        cases: Sequence[AnyCase],
        deadline: float = math.inf,
        expectations: Sequence[Expectation] = (),
    ) -> list[JudgedCase]:
        """Against the spec, and then against the baseline's library."""
        judged_cases = self.runner.judge(op, cases, deadline, expectations)
        self.known.compare(op, judged_cases)
        return judged_cases

    def _judge_alone(self, op: AnyOperator, case: AnyCase) -> JudgedCase:
        (judged,) = self._second.judge(op, [case])
        self.known.compare(op, [judged])
        return judged

    def _write_up(self, judged: JudgedCase, divergence: Divergence) -> Finding:
        finding = write_up(self._second, judged, divergence)
        finding.consequence = consequence(self._second, finding)
        return finding

    def confirm(self, op: AnyOperator, first: JudgedCase, finding_id: str) -> Finding | None:
        """The finding, if its case shows it again when run alone in another process."""
        again = self._judge_alone(op, first.case)
        before, now = first.showing(finding_id), again.showing(finding_id)
        if before is None or now is None:
            return None
        if before.symptom_of:  # A pin's symptom is known as that only where the pin is replayed.
            now.symptom_of, now.was = before.symptom_of, None
        if now.kind == HANG:
            self.runner.process.hang_ms = IMPATIENT_MS
        finding = self._write_up(again, now)
        rests_on_unused_memory = again.outcome.poisoned is not None and not finding.poisoned
        finding.repeatable = before.answer.to_json() == now.answer.to_json() and not rests_on_unused_memory
        return finding

    def _after(self, op: AnyOperator, earlier: Sequence[AnyCase], alone: JudgedCase) -> Finding | None:
        """The finding about state, if the earlier cases make this one diverge as it does not alone."""
        last = self._second.judge(op, [*earlier, alone.case])[-1]
        added = [each for each in last.divergences if not alone.showing(each.id(op.name))]
        if not added:
            return None
        finding = self._about_state(last, min(added, key=lambda each: KINDS.index(each.kind)))
        finding.earlier_cases = [case.to_json() for case in earlier]
        return finding

    def _about_state(self, judged: JudgedCase, divergence: Divergence) -> Finding:
        kind = divergence.kind if divergence.kind in FATAL else "unstable"
        place = divergence.report if divergence.report and not divergence.check else None
        finding = write_up(self._second, judged, Divergence(STATE_RULE, kind, divergence.answer, (), place))
        finding.poisoned = False
        return finding

    def trace_state(
        self, op: AnyOperator, earlier: Sequence[AnyCase], first: JudgedCase, finding_id: str
    ) -> Finding | None:
        """For a divergence that does not replay alone. None if a known fault or a busy host explains it."""
        divergence, entry = first.showing(finding_id), self.known.entries.get(finding_id)
        if not divergence or divergence.symptom_of or (entry and (is_undefined(entry) or not entry.observed)):
            return None
        (alone,) = self._second.judge(op, [first.case])
        if whole := self._after(op, earlier, alone):
            shortest = shortest_sequence(earlier, lambda cases: self._after(op, cases, alone) is not None)
            finding = self._after(op, shortest, alone) or whole
            finding.shrunk = finding is not whole
            causes = (
                self.known.fault_behind(op, each)
                for judged in self.judge(op, shortest)
                for each in judged.divergences
            )
            finding.symptom_of = next(filter(None, causes), "")
            return finding
        if divergence.kind == HANG or divergence.others:
            return None
        return replace(self._about_state(first, divergence), repeatable=False)

    def replay(self, op: AnyOperator, entry: Entry) -> tuple[Finding | Pin, list[JudgedCase]]:
        """The known finding if one of its pinned cases still shows it, and otherwise what became of it."""
        if why := withdrawal(entry.id):
            return replace(pin_for(entry, self.oracle.name, "withdrawn"), reason=why), []
        pinned = [PinnedCase(entry.case, entry.observed), *filter(None, [entry.typical])]
        cases = [parse_case(each.case) for each in pinned]
        earlier = [parse_case(case) for case in entry.earlier_cases]
        if not self._can_replay(op, entry, [*earlier, *cases]):
            return pin_for(entry, self.oracle.name, "skipped"), []
        judged_cases = [self._judge_alone(op, case) for case in cases]
        if entry.rule == STATE_RULE:
            again = self._after(op, earlier, judged_cases[0])
            if again and again.id == entry.id:
                return with_remarks(replace(again, known=True, shrunk=True), entry), []
            return pin_for(entry, self.oracle.name, "superseded" if again else "fixed"), []
        for judged in judged_cases:
            self._blame_symptoms(entry, judged)
        shown = [
            (judged, divergence, pin)
            for pin, judged in zip(pinned, judged_cases, strict=True)
            if (divergence := judged.showing(entry.id))
        ]
        if not shown:
            divergences = (each for judged in judged_cases for each in judged.divergences)
            otherwise_wrong = any(each.rule == entry.rule or each.report for each in divergences)
            return pin_for(
                entry, self.oracle.name, "superseded" if otherwise_wrong else "fixed"
            ), judged_cases
        findings = [self._pinned_finding(entry, *each) for each in shown]
        finding = next((each for each in findings if each.was), findings[0])
        if len(findings) == 2 and finding is findings[0]:
            typical = findings[1]
            finding.typical = Example(typical.case, typical.expected, typical.observed)
            finding.ordinary |= typical.ordinary
        return replace(finding, reason=entry.reason) if finding.was else with_remarks(
            finding, entry
        ), judged_cases

    def _can_replay(self, op: AnyOperator, entry: Entry, cases: Sequence[AnyCase]) -> bool:
        if entry.needs_sanitizer and not self.oracle.binary.can_report(entry.id.rpartition("/")[2]):
            return False
        is_reachable = entry.rule not in self.runner.function(op).unreachable_rules
        return is_reachable and all(self.runner.can_run(op, case) for case in cases)

    def _blame_symptoms(self, entry: Entry, judged: JudgedCase) -> None:
        """Whatever the pin of an undefined fault does on this build is that fault."""
        for each in judged.divergences:
            is_known = each.id(entry.op) in self.known.entries
            if not is_known and (each.rule == entry.rule or each.check) and may_explain(entry, each):
                each.symptom_of, each.was, each.sites = entry.id, None, ()

    def _pinned_finding(
        self, entry: Entry, judged: JudgedCase, divergence: Divergence, pin: PinnedCase
    ) -> Finding:
        finding = self._write_up(judged, divergence)
        finding.repeatable = pin.observed is not None and judged.outcome.poisoned in (None, divergence.answer)
        if not is_undefined(entry) and is_wrong_in_another_way(finding, pin.observed):
            finding.was = pin.observed
        elif divergence.sites:
            finding.was = None
        finding.known, finding.shrunk = finding.was is None, finding.case == entry.case
        return finding


def pin_for(entry: Entry, oracle: str, state: str) -> Pin:
    return Pin(id=entry.id, oracle=oracle, op=entry.op, state=state, case=entry.case, reason=entry.reason)
