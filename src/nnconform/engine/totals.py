"""Adds up what searches found, from any worker or shard, into one run's results."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from nnconform import __version__
from nnconform.core.results import Disagreement, Example, Finding, Fold, OperatorRun, Pin, Results
from nnconform.core.tiers import tier_of
from nnconform.domains import find_operator, operators
from nnconform.engine.checker import pin_for
from nnconform.engine.disagreements import smallest_disagreements
from nnconform.engine.evidence import add_runs
from nnconform.engine.findings import with_remarks
from nnconform.engine.folding import fold_echoes
from nnconform.engine.gaps import gaps_in
from nnconform.engine.guide import Guidance, KeptCase, carried_over
from nnconform.engine.plan import Plan
from nnconform.engine.search import SearchResult, Shrinkable, label_of

Subject = tuple[str, str]
"""An oracle and an operator."""


class OperatorTotals:
    """All that is known about one operator on one oracle."""

    def __init__(self, subject: Subject, plan: Plan) -> None:
        target = plan.targets[subject[0]]
        self.run = OperatorRun(oracle=subject[0], op=subject[1])
        self.shrinkables: dict[str, Shrinkable] = {}
        self.unconfirmed: set[str] = set()
        self.kept: list[KeptCase] = []
        self.edges: set[int] = set()
        self._entries = {entry.id: entry for entry in target.pins(subject[1])}
        self._unadopted = set(target.unadopted)
        self._pinned: dict[str, Finding] = {}
        self._pins: dict[str, Pin] = {}
        self._hits: Counter[str] = Counter()
        self._typical: dict[str, Example] = {}
        self._ordinary: set[str] = set()
        self._witnessed: dict[str, str] = {}
        self._first_seen: dict[str, float] = {}
        self._settled: tuple[list[Finding], list[Fold]] | None = None

    def add(self, result: SearchResult, seconds: float = 0.0) -> None:
        add_runs(self.run, result.run)
        self._hits.update(result.hits)
        self._typical = result.typical | self._typical
        self._ordinary |= result.ordinary
        self._witnessed = result.witnessed | self._witnessed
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

    def have(self) -> dict[str, int]:
        pinned = [*self._pinned, *(label_of(each.id, each) for each in self._pinned.values())]
        return {key: each.size for key, each in self.shrinkables.items()} | dict.fromkeys(pinned, 0)

    def findings(self) -> list[Finding]:
        return self._settle()[0]

    def folds(self) -> list[Fold]:
        return self._settle()[1]

    def _settle(self) -> tuple[list[Finding], list[Fold]]:
        if self._settled is None:
            found = [self._as_it_stands(shrinkable) for shrinkable in self.shrinkables.values()]
            kept, folds = fold_echoes([*self._pinned.values(), *found])
            self._settled = list(map(self._complete, kept)), folds
        return self._settled

    def _as_it_stands(self, shrinkable: Shrinkable) -> Finding:
        """A finding is no longer new once a known fault has shown at its site."""
        finding = shrinkable.finding
        if cause := next(filter(None, map(self._witnessed.get, shrinkable.sites)), None):
            return replace(finding, was=None, symptom_of="" if finding.id in self._entries else cause)
        return finding

    def _complete(self, finding: Finding) -> Finding:
        entry, label = self._entries.get(finding.symptom_of or finding.id), label_of(finding.id, finding)
        known = entry is not None and finding.was is None
        if entry:
            finding = with_remarks(finding, entry) if known else replace(finding, reason=entry.reason)
        typical = finding.typical or self._typical.get(label)
        finding = replace(
            finding,
            known=known,
            undefined=finding.undefined or bool(finding.symptom_of),
            unadopted=not (known or finding.was or self._unadopted.isdisjoint((finding.op, finding.id))),
            typical=None if typical and typical.case == finding.case else typical,
            ordinary=finding.ordinary or label in self._ordinary,
            hits=self._hits[label],
            first_seen=self._first_seen.get(finding.id, 0.0),
        )
        finding.tier = tier_of(finding).word
        return finding

    def to_shrink(self) -> list[Shrinkable]:
        """The shrinkables behind findings that are new, and can still get smaller."""
        new = {each.id: each.case for each in self.findings() if not each.known}
        return [
            each
            for each in self.shrinkables.values()
            if each.size and new.get(each.finding.id) is each.finding.case
        ]

    def pins(self) -> list[Pin]:
        """A pin that conforms is not fixed while another case shows its finding."""
        still_found = {finding.id for finding in self.findings()}
        return [pin for pin in self._pins.values() if pin.id not in still_found]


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
            pins += [pin_for(entry, name, "skipped") for entry in target.known if entry.op in untestable]
        findings = [finding for each in totals for finding in each.findings()]
        results = Results(
            version=__version__,
            command=self._command,
            started=self._started,
            seconds=round(self.seconds, 2),
            seeds=[self._seed],
            complete=complete,
            shards=[self._shard] * (self._shard[1] > 1),
            left_out=[op for op in operators() if op not in asked_for],
            fail_on=self.plan.fail_on,
            cases=sum(run.cases for run in runs),
            notes=[*self.plan.notes, *(note for each in totals for note in _notes(each))],
            oracles=[target.record for target in self.plan.targets.values()],
            operators=runs,
            findings=sorted(findings, key=lambda finding: (finding.id, finding.oracle)),
            pins=pins,
            folded=[fold for each in totals for fold in each.folds()],
            disagreements=self._disagreements,
        )
        results.gaps = gaps_in(results)
        return results


def _notes(totals: OperatorTotals) -> list[str]:
    return [
        f"{finding_id} showed on {totals.run.oracle} and not on a replay, which a known fault or a busy "
        "machine explains."
        for finding_id in sorted(totals.unconfirmed - {each.id for each in totals.findings()})
    ]
