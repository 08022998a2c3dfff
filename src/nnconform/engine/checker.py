"""Checks findings on one oracle: confirms new ones, and replays the pins of known ones."""

from functools import cached_property

from msgspec.structs import replace

from nnconform.core.operator import AnyOperator
from nnconform.core.outcome import HANG
from nnconform.core.results import Finding, Pin
from nnconform.domains import domain_of
from nnconform.engine.findings import is_wrong_in_another_way, with_remarks, write_up
from nnconform.engine.runner import JudgedCase, Runner
from nnconform.files.baseline import Entry, PinnedCase
from nnconform.files.cases import parse_case
from nnconform.oracles.native.oracle import Oracle

_IMPATIENT_MS = 25


class Checker:
    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.runner = Runner(oracle)

    @cached_property
    def _second(self) -> Runner:
        """The library in another process, at other addresses, and with the full time limit."""
        return Runner(self.oracle)

    def close(self) -> None:
        self.runner.close()
        if "_second" in self.__dict__:
            self._second.close()

    def confirm(self, op: AnyOperator, first: JudgedCase, finding_id: str) -> Finding | None:
        """The finding, if its case shows it again when run alone in another process."""
        (again,) = self._second.judge(op, [first.case])
        before, now = first.showing(finding_id), again.showing(finding_id)
        if before is None or now is None:
            return None
        if now.kind == HANG:
            self.runner.process.hang_ms = _IMPATIENT_MS  # Later hangs only need to be counted.
        finding = write_up(self.oracle, op, again.case, again.expectation, again.outcome, now)
        rests_on_unused_memory = again.outcome.poisoned is not None and not finding.poisoned
        finding.repeatable = before.answer.to_json() == finding.observed and not rests_on_unused_memory
        return finding

    def replay(self, op: AnyOperator, entry: Entry) -> tuple[Finding | Pin, list[JudgedCase]]:
        """The known finding if one of its pinned cases still shows it, and otherwise what became of it."""
        if why := domain_of(op.name).withdrawal(entry.id):
            return replace(pin_for(entry, self.oracle.name, "withdrawn"), reason=why), []
        pinned = [PinnedCase(entry.case, entry.observed), *filter(None, [entry.typical])]
        cases = [parse_case(each.case) for each in pinned]
        needs_sanitizer = entry.id.count("/") == 3 and not self.oracle.binary.sanitizers
        unreachable = entry.id.split("/")[1] in self.runner.function(op).unreachable_rules
        if needs_sanitizer or unreachable or not all(self.runner.can_run(op, case) for case in cases):
            return pin_for(entry, self.oracle.name, "skipped"), []
        judged_cases = [self._second.judge(op, [case])[0] for case in cases]
        shown = []
        for pin, judged in zip(pinned, judged_cases, strict=True):
            if divergence := judged.showing(entry.id):
                finding = write_up(
                    self.oracle, op, judged.case, judged.expectation, judged.outcome, divergence
                )
                finding.repeatable = pin.observed is not None and judged.outcome.poisoned in (
                    None,
                    divergence.answer,
                )
                finding.was = pin.observed if is_wrong_in_another_way(finding, pin.observed) else None
                shown.append((finding, judged, divergence))
        if not shown:
            rule = entry.id.split("/")[1]
            otherwise_wrong = any(
                each.rule == rule or each.report for t in judged_cases for each in t.divergences
            )
            return pin_for(
                entry, self.oracle.name, "superseded" if otherwise_wrong else "fixed"
            ), judged_cases
        finding = next((each for each, _, _ in shown if each.was), shown[0][0])
        finding.known, finding.shrunk = finding.was is None, finding.case == entry.case
        if len(shown) == 2 and finding is shown[0][0]:
            _, judged, divergence = shown[1]
            finding.typical = domain_of(op.name).example(op, judged.case, judged.expectation, divergence)
            finding.ordinary |= not finding.poisoned and domain_of(op.name).is_ordinary(
                judged.case, judged.expectation
            )
        return with_remarks(finding, entry), judged_cases


def pin_for(entry: Entry, oracle: str, state: str) -> Pin:
    return Pin(id=entry.id, oracle=oracle, op=entry.op, state=state, case=entry.case, reason=entry.reason)
