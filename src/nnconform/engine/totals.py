"""Adds up what searches found, from any worker or shard, into one run's results."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from nnconform import __version__
from nnconform.core.operator import STATE_RULE
from nnconform.core.results import ChangedPin, Disagreement, Finding, Fold, OperatorRun, Results
from nnconform.core.standing import Fate
from nnconform.core.tiers import tier_of
from nnconform.domains import DOMAINS, find_operator, shared_rules
from nnconform.engine.disagreements import smallest_disagreements
from nnconform.engine.evidence import add_runs
from nnconform.engine.guide import Guidance, KeptCase, carried_over
from nnconform.engine.pins import pin_for
from nnconform.engine.plan import Plan
from nnconform.engine.search_results import Group, SearchResult, Shrinkable, Tally, settled_by
from nnconform.engine.verdict import of_run
from nnconform.engine.verdict.gaps import gaps_in

Subject = tuple[str, str]
"""An oracle and an operator."""


class _Settled(NamedTuple):
    findings: list[Finding]
    pins: list[ChangedPin]
    folds: list[Fold]


class OperatorTotals:
    """All that is known about one operator on one oracle."""

    def __init__(self, subject: Subject, plan: Plan) -> None:
        oracle, op = subject
        self.run = OperatorRun(oracle=oracle, op=op)
        self.shrinkables: dict[Group, Shrinkable] = {}
        self.unconfirmed: set[str] = set()
        self.kept: list[KeptCase] = []
        self.edges: set[int] = set()
        self._known = plan.targets[oracle].known_faults(op)
        self._pinned: dict[str, Finding] = {}
        self._pins: dict[str, ChangedPin] = {}
        self._tallies: dict[Group, Tally] = {}
        self._first_seen: dict[str, float] = {}
        self._settled: _Settled | None = None

    def add(self, result: SearchResult, seconds: float = 0.0) -> None:
        add_runs(self.run, result.run)
        for tally in result.tallies:
            self._tallies.setdefault(tally.group, Tally(tally.group)).add(tally)
        self.unconfirmed |= result.unconfirmed
        self._pinned |= {finding.id: finding for finding in result.pinned}
        self._pins |= {pin.id: pin for pin in result.pins}
        for shrinkable in result.shrinkables:
            self._first_seen.setdefault(shrinkable.finding.id, round(seconds, 2))
            held = self.shrinkables.get(shrinkable.key)
            if held is None or (shrinkable.size, shrinkable.tape or []) < (held.size, held.tape or []):
                self.shrinkables[shrinkable.key] = shrinkable
        self._settled = None

    def settle(self, before: Shrinkable, shrunk: Shrinkable) -> None:
        self.shrinkables[before.key] = self.shrinkables[shrunk.key] = shrunk
        self._settled = None

    def have(self) -> dict[Group, int]:
        sizes = {key: each.size for key, each in self.shrinkables.items()}
        for finding in self._pinned.values():
            sizes |= settled_by(finding)
        return sizes

    def findings(self) -> list[Finding]:
        return self._as_it_stands().findings

    def pins(self) -> list[ChangedPin]:
        return self._as_it_stands().pins

    def folds(self) -> list[Fold]:
        return self._as_it_stands().folds

    def _as_it_stands(self) -> _Settled:
        if self._settled is None:
            found = [*self._pinned.values(), *(each.finding for each in self.shrinkables.values())]
            kept, folds = of_run.settle(self._known, map(self._with_tally, found))
            findings, pins = of_run.reconcile(kept, self._pins.values())
            self._settled = _Settled(
                [replace(each, tier=tier_of(each).word) for each in findings], pins, folds
            )
        return self._settled

    def _with_tally(self, finding: Finding) -> Finding:
        group = Group.of(finding.id, finding.verdict)
        tally = self._tallies.get(group) or Tally(group)
        typical = finding.typical or tally.typical
        return replace(
            finding,
            typical=None if typical and typical.case == finding.case else typical,
            ordinary=finding.ordinary or tally.ordinary,
            hits=tally.hits,
            first_seen=self._first_seen.get(finding.id, 0.0),
        )

    def to_shrink(self) -> list[Shrinkable]:
        """The shrinkables behind findings that are new, and can still get smaller."""
        new = {each.id: each.case for each in self.findings() if not each.known}
        return [
            each
            for each in self.shrinkables.values()
            if each.size and new.get(each.finding.id) is each.finding.case
        ]


class RunTotals:
    def __init__(
        self,
        plan: Plan,
        command: str,
        seed: int,
        started: float | None = None,
        shard: tuple[int, int] = (1, 1),
    ) -> None:
        self.plan, self._command, self._seed, self._shard = plan, command, seed, shard
        self._clock = time.monotonic() if started is None else started
        self._started = datetime.now(UTC).isoformat(timespec="seconds")
        self.operators: dict[Subject, OperatorTotals] = {}
        self._disagreements: list[Disagreement] = []
        self._edges: dict[str, set[int]] = {name: set() for name in plan.targets}
        # An operator that the run never gets to must show as that, and not go missing.
        for name, target in plan.targets.items():
            for op in target.ops:
                self.of((name, op)).run.rules = dict.fromkeys(find_operator(op).rules, 0)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._clock

    def of(self, subject: Subject) -> OperatorTotals:
        if subject not in self.operators:
            self.operators[subject] = OperatorTotals(subject, self.plan)
        return self.operators[subject]

    def add(self, result: SearchResult) -> None:
        self.of((result.run.oracle, result.run.op)).add(result, self.seconds)
        if result.disagreements:
            self._disagreements = smallest_disagreements([*self._disagreements, *result.disagreements])

    def learn(self, subject: Subject, given: Sequence[KeptCase], learnt: Guidance) -> bool:
        """Takes in what a guided job kept. Returns whether it reached an edge new to its operator."""
        totals, history = self.of(subject), self.plan.targets[subject[0]].record.edges
        totals.kept = carried_over(totals.kept, given, learnt)
        is_further = not learnt.edges <= totals.edges
        totals.edges |= learnt.edges
        if not learnt.edges <= (reached := self._edges[subject[0]]):
            reached |= learnt.edges
            history.append((round(self.seconds, 2), len(reached)))
        return is_further

    def results(self, *, complete: bool, by_name: bool = False) -> Results:
        """`by_name` is for a finished pytest run, where an operator that drew no case was deselected."""
        totals = [each for _, each in sorted(self.operators.items())]
        runs = [each.run for each in totals if each.run.cases or each.run.unfit or not by_name]
        asked_for = {run.op for run in runs}
        pins = [pin for each in totals for pin in each.pins()]
        for name, target in self.plan.targets.items():
            untestable = {*target.record.absent, *target.record.untested}
            asked_for |= untestable
            pins += [pin_for(entry, name, Fate.SKIPPED) for entry in target.known if entry.op in untestable]
        findings = [finding for each in totals for finding in each.findings()]
        shards = [self._shard] if self._shard[1] > 1 else []
        records = [target.record for target in self.plan.targets.values()]
        results = Results(
            version=__version__,
            command=self._command,
            started=self._started,
            seconds=round(self.seconds, 2),
            seeds=[self._seed],
            complete=complete,
            shards=shards,
            left_out=[op for op in self.plan.possible_ops if op not in asked_for],
            shared_rules={domain.name: shared_rules(domain) for domain in DOMAINS},
            unmet=self.plan.unmet,
            fail_on=self.plan.fail_on,
            cases=sum(run.cases for run in runs),
            comparisons=sum(run.comparisons for run in runs),
            notes=[*self.plan.notes, *(note for each in totals for note in _notes(each))],
            oracles=[replace(record, shards=shards if complete else []) for record in records],
            operators=runs,
            findings=sorted(findings, key=lambda finding: (finding.id, finding.oracle)),
            pins=pins,
            folded=[fold for each in totals for fold in each.folds()],
            disagreements=self._disagreements,
        )
        results.gaps = gaps_in(results)
        return results


def _notes(totals: OperatorTotals) -> list[str]:
    found = totals.findings()
    if any(finding.rule == STATE_RULE for finding in found):
        return []
    return [
        f"{finding_id} showed on {totals.run.oracle} and not on a replay, which a known fault or a busy "
        "machine explains."
        for finding_id in sorted(totals.unconfirmed - {finding.id for finding in found})
    ]
