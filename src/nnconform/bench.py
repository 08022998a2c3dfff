"""One oracle on the bench: runs and judges cases, confirms findings, replays pins."""

import math
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from nnconform.baseline import Entry, PinnedCase
from nnconform.case import AnyCase
from nnconform.casefile import parse_case
from nnconform.catalog import AnyOperator
from nnconform.evidence import example, is_ordinary, is_wrong_in_another_way, write_up
from nnconform.judge import Divergence, judge
from nnconform.oracles.expectation import Expectation
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.native.shape_function import BadParameter
from nnconform.outcome import HANG, Outcome
from nnconform.results import Finding, Pin

_IMPATIENT_MS = 25


class Trial(Struct, gc=False):
    case: AnyCase
    expectation: Expectation
    outcome: Outcome
    divergences: list[Divergence]

    def showing(self, finding_id: str) -> Divergence | None:
        return next((each for each in self.divergences if each.id(self.case.op) == finding_id), None)


def try_cases(
    library: Library,
    op: AnyOperator,
    cases: Sequence[AnyCase],
    deadline: float = math.inf,
    expectations: Sequence[Expectation] = (),
) -> list[Trial]:
    outcomes = library.run(op, cases, deadline)
    return [
        Trial(case, expectation, outcome, judge(op, case, expectation, outcome))
        for case, expectation, outcome in zip(
            cases, expectations or map(op.expect, cases), outcomes, strict=False
        )
    ]


class Bench:
    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.library = Library(oracle)

    @cached_property
    def _second(self) -> Library:
        """The library in another process, at other addresses, and with the full time limit."""
        return Library(self.oracle)

    def close(self) -> None:
        self.library.close()
        if "_second" in self.__dict__:
            self._second.close()

    def can_run(self, op: AnyOperator, case: AnyCase) -> bool:
        try:
            self.library.function(op).encode(case)
        except BadParameter:
            return False
        return True

    def confirm(self, op: AnyOperator, first: Trial, finding_id: str) -> Finding | None:
        """The finding, if its case shows it again when run alone in another process."""
        (again,) = try_cases(self._second, op, [first.case])
        before, now = first.showing(finding_id), again.showing(finding_id)
        if before is None or now is None:
            return None
        if now.kind == HANG:
            self.library.process.hang_ms = _IMPATIENT_MS  # Later hangs only need to be counted.
        finding = write_up(self.oracle, op, again.case, again.expectation, again.outcome, now)
        rests_on_unused_memory = again.outcome.poisoned is not None and not finding.poisoned
        finding.repeatable = before.answer.to_json() == finding.observed and not rests_on_unused_memory
        return finding

    def replay(self, op: AnyOperator, entry: Entry) -> tuple[Finding | Pin, list[Trial]]:
        """The known finding if one of its pinned cases still shows it, and otherwise what became of it."""
        pinned = [PinnedCase(entry.case, entry.observed), *filter(None, [entry.typical])]
        cases = [parse_case(each.case) for each in pinned]
        needs_sanitizer = entry.id.count("/") == 3 and not self.oracle.binary.sanitizers
        unreachable = entry.id.split("/")[1] in self.library.unreachable_rules(op)
        if needs_sanitizer or unreachable or not all(self.can_run(op, case) for case in cases):
            return pin_for(entry, self.oracle.name, "skipped"), []
        trials = [try_cases(self._second, op, [case])[0] for case in cases]
        shown = []
        for pin, trial in zip(pinned, trials, strict=True):
            if divergence := trial.showing(entry.id):
                finding = write_up(self.oracle, op, trial.case, trial.expectation, trial.outcome, divergence)
                finding.repeatable = pin.observed is not None and trial.outcome.poisoned in (
                    None,
                    divergence.answer,
                )
                finding.was = pin.observed if is_wrong_in_another_way(finding, pin.observed) else None
                shown.append((finding, trial, divergence))
        if not shown:
            rule = entry.id.split("/")[1]
            otherwise_wrong = any(each.rule == rule or each.report for t in trials for each in t.divergences)
            return pin_for(entry, self.oracle.name, "superseded" if otherwise_wrong else "fixed"), trials
        finding = next((each for each, _, _ in shown if each.was), shown[0][0])
        finding.known, finding.shrunk = finding.was is None, finding.case == entry.case
        finding.reason, finding.screened = entry.reason, entry.screened
        if len(shown) == 2 and finding is shown[0][0]:
            _, trial, divergence = shown[1]
            finding.typical = example(op, trial.case, trial.expectation, divergence)
            finding.ordinary |= not finding.poisoned and is_ordinary(trial.case, trial.expectation)
        return finding, trials


def pin_for(entry: Entry, oracle: str, state: str) -> Pin:
    return Pin(id=entry.id, oracle=oracle, op=entry.op, state=state, case=entry.case, reason=entry.reason)
