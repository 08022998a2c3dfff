"""Adds up what searches found, from any worker or shard, into one run's results."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from nnconform import __version__
from nnconform.core.results import Disagreement, Example, Finding, OperatorRun, Pin, Results
from nnconform.core.tiers import tier_of
from nnconform.domains import find_operator
from nnconform.engine.checker import pin_for
from nnconform.engine.findings import with_remarks
from nnconform.engine.plan import Plan
from nnconform.engine.search import SearchResult, Shrinkable

_HARMLESS_TO_OTHERS = frozenset({"rejects-valid", "wrong-status", "wrong-dtype", "wrong-format"})
_WRONG_ANSWERS = frozenset({"wrong-shape", "wrong-value", "overflow", "accepts-invalid"})
Subject = tuple[str, str]
"""An oracle and an operator."""


def _explains(cause: Finding, finding: Finding) -> bool:
    # Where a rule's answers are wrong anyway, one that is only wrong with poison is the same fault by luck.
    if finding.poisoned and cause.rule == finding.rule:
        return cause.kind in _WRONG_ANSWERS
    same_or_worse = cause.kind == finding.kind or cause.kind not in _HARMLESS_TO_OTHERS
    return cause.rule in finding.also_under and same_or_worse


def without_echoes(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each id of an operator, less those that only echo a finding on another rule.

    A case under several rules could blame the wrong one. It counts only if none of the others is at fault.
    """
    kept: dict[str, Finding] = {}
    for finding in sorted(findings, key=_precedence):
        is_echo = (
            not finding.known and not finding.was and any(_explains(each, finding) for each in kept.values())
        )
        if finding.id not in kept and not is_echo:
            kept[finding.id] = finding
    return list(kept.values())


def _precedence(finding: Finding) -> tuple[object, ...]:
    return (
        not finding.was,
        not finding.known,
        len(finding.also_under),
        finding.poisoned,
        not finding.shrunk,
        finding.id,
        finding.also_under,
    )


def add_runs(total: OperatorRun, more: OperatorRun) -> None:
    total.cases += more.cases
    total.hypothesis_cases += more.hypothesis_cases
    total.valid += more.valid
    total.unfit += more.unfit
    total.unspecified += more.unspecified
    total.rules = total.rules | {rule: total.rules.get(rule, 0) + count for rule, count in more.rules.items()}


class OperatorTotals:
    """All that is known about one operator on one oracle."""

    def __init__(self, subject: Subject, plan: Plan) -> None:
        self.run = OperatorRun(oracle=subject[0], op=subject[1])
        self.shrinkables: dict[str, Shrinkable] = {}
        self._entries = {entry.id: entry for entry in plan.targets[subject[0]].pins(subject[1])}
        self._pinned: dict[str, Finding] = {}
        self._pins: dict[str, Pin] = {}
        self._hits: Counter[str] = Counter()
        self._typical: dict[str, Example] = {}
        self._ordinary: set[str] = set()
        self._first_seen: dict[str, float] = {}
        self._findings: list[Finding] | None = None
        self.unconfirmed: set[str] = set()

    def add(self, result: SearchResult, seconds: float = 0.0) -> None:
        add_runs(self.run, result.run)
        self._hits.update(result.hits)
        self._typical = result.typical | self._typical
        self._ordinary |= result.ordinary
        self.unconfirmed |= result.unconfirmed
        self._pinned |= {finding.id: finding for finding in result.pinned}
        self._pins |= {pin.id: pin for pin in result.pins}
        for shrinkable in result.shrinkables:
            self._first_seen.setdefault(shrinkable.finding.id, round(seconds, 2))
            held = self.shrinkables.get(shrinkable.key)
            if held is None or (shrinkable.size, shrinkable.tape or []) < (held.size, held.tape or []):
                self.shrinkables[shrinkable.key] = shrinkable
        self._findings = None

    def settle(self, before: Shrinkable, shrunk: Shrinkable) -> None:
        self.shrinkables[before.key] = self.shrinkables[shrunk.key] = shrunk
        self._findings = None

    def have(self) -> dict[str, int]:
        return {key: shrinkable.size for key, shrinkable in self.shrinkables.items()} | dict.fromkeys(
            self._pinned, 0
        )

    def findings(self) -> list[Finding]:
        if self._findings is None:
            found = [
                shrinkable.finding
                for shrinkable in self.shrinkables.values()
                if shrinkable.finding.id not in self._pinned
            ]
            self._findings = list(map(self._complete, without_echoes([*self._pinned.values(), *found])))
        return self._findings

    def _complete(self, finding: Finding) -> Finding:
        entry = self._entries.get(finding.id)
        typical = finding.typical or self._typical.get(finding.id)
        finding = replace(
            with_remarks(finding, entry) if entry else finding,
            known=entry is not None and finding.was is None,
            typical=None if typical and typical.case == finding.case else typical,
            ordinary=finding.ordinary or finding.id in self._ordinary,
            hits=self._hits[finding.id],
            first_seen=self._first_seen.get(finding.id, 0.0),
        )
        finding.tier = tier_of(finding).word
        return finding

    def to_shrink(self) -> list[Shrinkable]:
        """The shrinkables behind findings that are new, and can still get smaller."""
        new = {
            (each.id, tuple(each.also_under)) for each in self.findings() if not each.known and not each.was
        }
        return [
            shrinkable
            for shrinkable in self.shrinkables.values()
            if shrinkable.tape is not None
            and (shrinkable.finding.id, tuple(shrinkable.finding.also_under)) in new
        ]

    def pins(self) -> list[Pin]:
        """A pin that conforms is not fixed while another case shows its finding."""
        still_found = {finding.id for finding in self.findings()}
        return [pin for pin in self._pins.values() if pin.id not in still_found]


class RunTotals:
    def __init__(self, plan: Plan, command: str, seed: int, started: float | None = None) -> None:
        self.plan, self._command, self._seed = plan, command, seed
        self._clock = time.monotonic() if started is None else started
        self._started = datetime.now(UTC).isoformat(timespec="seconds")
        self.operators: dict[Subject, OperatorTotals] = {}
        self._disagreements: list[Disagreement] = []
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

    def results(self, *, complete: bool) -> Results:
        operators = [operator for _, operator in sorted(self.operators.items())]
        findings = [finding for operator in operators for finding in operator.findings()]
        pins = [pin for operator in operators for pin in operator.pins()]
        for name, target in self.plan.targets.items():
            untestable = {*target.record.absent, *target.record.untested}
            pins += [pin_for(entry, name, "skipped") for entry in target.known if entry.op in untestable]
        notes = list(self.plan.notes)
        for run in (operator.run for operator in operators if operator.run.unfit):
            notes.append(
                f"{run.unfit:,} cases of {run.op} do not fit {run.oracle}'s headers, and were not run."
            )
        for operator in operators:
            for finding_id in sorted(operator.unconfirmed - {each.id for each in operator.findings()}):
                notes.append(
                    f"{finding_id} showed once on {operator.run.oracle}, but not when it was replayed."
                )
        return Results(
            version=__version__,
            command=self._command,
            started=self._started,
            seconds=round(self.seconds, 2),
            seeds=[self._seed],
            complete=complete,
            cases=sum(operator.run.cases for operator in operators),
            notes=notes,
            oracles=[target.record for target in self.plan.targets.values()],
            operators=[operator.run for operator in operators],
            findings=sorted(findings, key=lambda finding: (finding.id, finding.oracle)),
            pins=pins,
            disagreements=self._disagreements,
        )


def smallest_disagreements(disagreements: Sequence[Disagreement]) -> list[Disagreement]:
    """One for each operator, rule and pair of oracles."""
    groups = defaultdict(list)
    for each in disagreements:
        groups[each.op, each.rule, tuple(each.observed)].append(each)
    return [min(group, key=lambda each: len(str(each.case))) for _, group in sorted(groups.items())]
