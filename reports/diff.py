"""What changed between two runs."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from nnconform.core.results import Finding, OracleRun, Results
from nnconform.core.standing import Fate, Standing
from nnconform.core.tiers import Tier, tier_of
from nnconform.files.migrations import current_id
from nnconform.reports.builds import REFERENCE, without_unproven_fixes
from nnconform.reports.ranking import by_harm

_HAS_IT = "has it"
NOT_MET = "did not show it"
_LACKS_OPERATOR = "lacks the operator"
NOT_REPLAYED = "did not replay its case"
_FATES: dict[str, str] = {
    Fate.SUPERSEDED: "gets its case wrong in another way",
    Fate.SKIPPED: "could not check its case",
    Fate.WITHDRAWN: "no longer holds it to be a fault",
}


class State(StrEnum):
    NEW = "new"
    UNADOPTED = "unadopted"
    FIXED = "fixed"
    UNCHANGED = "unchanged"
    NOT_SEEN = "not seen"


class Pair(NamedTuple):
    """Two builds that are compared."""

    earlier: OracleRun
    later: OracleRun
    lost: list[str]
    """The operators that the earlier one ran, and that the later one lacks or cannot test."""
    gained: list[str]

    @property
    def ran_side_by_side(self) -> bool:
        """Whether the later run's baseline library is the earlier build, and not some third one."""
        earlier, later = self.earlier, self.later
        was_overwritten = earlier.library == later.library and earlier.sha256 != later.sha256
        return later.baseline_oracle in (earlier.name, earlier.library) and not was_overwritten


class Change(NamedTuple):
    """One finding of one build."""

    state: State
    pair: Pair | None
    """None if the other run has no such build."""
    earlier: Finding | None
    later: Finding | None
    before: str
    """What can be said of the earlier run, as in "monday has it"."""
    after: str

    @property
    def finding(self) -> Finding:
        finding = self.later or self.earlier
        assert finding
        return finding

    @property
    def tier(self) -> Tier:
        return tier_of(self.finding)

    @property
    def build(self) -> str:
        """The later one, which is the one that a fix is in."""
        return self.pair.later.name if self.pair else self.finding.oracle


class Comparison(NamedTuple):
    before: Results
    after: Results
    names: tuple[str, str]
    """What the user called the two runs."""
    pairs: list[Pair]
    changes: list[Change]
    """Within a state, the most harmful first."""

    def of(self, state: str) -> list[Change]:
        return [change for change in self.changes if change.state == state]

    @property
    def counts(self) -> dict[str, int]:
        counts = {state: len(self.of(state)) for state in State}
        return {state: count for state, count in counts.items() if count or state is not State.UNADOPTED}

    @property
    def has_several_builds(self) -> bool:
        """Whether a row has to name its build."""
        libraries = {pair.later.name for pair in self.pairs if pair.later.name != REFERENCE}
        return len(libraries | {change.build for change in self.changes}) > 1

    @property
    def lost(self) -> list[str]:
        return sorted({op for pair in self.pairs for op in pair.lost})

    @property
    def gained(self) -> list[str]:
        return sorted({op for pair in self.pairs for op in pair.gained})


def _counterparts(before: list[OracleRun], after: list[OracleRun]) -> dict[str, OracleRun]:
    """For each later oracle, the earlier one of that name, or else the likest that is left."""
    earlier = {oracle.name: oracle for oracle in before}
    chosen = {oracle.name: earlier[oracle.name] for oracle in after if oracle.name in earlier}
    for oracle in sorted(after, key=lambda each: each.name == REFERENCE):
        unpaired = [each for each in before if each not in chosen.values()]
        candidates = unpaired if oracle.name == REFERENCE else before
        if oracle.name not in chosen and candidates:
            chosen[oracle.name] = max(
                candidates,
                key=lambda each: (
                    each.sha256 == oracle.sha256,
                    each.name != REFERENCE,
                    each.machine == oracle.machine,
                    each in unpaired,
                ),
            )
    return chosen


def _tested(results: Results, oracle: OracleRun) -> set[str]:
    ran = {run.op for run in results.operators if run.oracle == oracle.name and run.cases}
    return ran | {finding.op for finding in results.findings if finding.oracle == oracle.name}


def _pairs(before: Results, after: Results) -> Iterator[Pair]:
    earlier_of = _counterparts(before.oracles, after.oracles)
    for later in after.oracles:
        if earlier := earlier_of.get(later.name):
            lost = _tested(before, earlier) & {*later.absent, *later.untested}
            gained = _tested(after, later) & set(earlier.absent)
            yield Pair(earlier, later, sorted(lost), sorted(gained))


def _current_id(finding: Finding) -> str:
    """A rule may have been renamed since the earlier run."""
    return current_id(finding.id, finding.case)


def _is_unchanged(old: Finding, now: Finding) -> bool:
    # Two runs can both differ from their baseline, and in the same way.
    return now.was is None or (old.was, old.case, old.observed) == (now.was, now.case, now.observed)


def _of_later(finding: Finding, old: Finding | None, pair: Pair | None) -> Change:
    after = "has it partly fixed" if finding.partly_fixed else _HAS_IT
    if old and _is_unchanged(old, finding):
        return Change(State.UNCHANGED, pair, old, finding, _HAS_IT, after)
    if finding.known and pair and pair.ran_side_by_side:  # The earlier run only happened not to meet it.
        return Change(State.UNCHANGED, pair, old, finding, _HAS_IT, after)
    if pair is None:
        before = "has no such build"
    elif finding.was_right and pair.ran_side_by_side:
        before = "gets its case right"
    elif old:
        before = "has it in another way"
    else:
        before = _LACKS_OPERATOR if finding.op in pair.gained else NOT_MET
    state = State.UNADOPTED if finding.standing is Standing.UNADOPTED else State.NEW
    return Change(state, pair, old, finding, before, after)


def _of_earlier(finding: Finding, fate: str, pair: Pair | None) -> Change:
    """For a finding that the later build does not show."""
    if pair is None:
        after = "has no such build"
    elif finding.op in pair.lost:
        after = _LACKS_OPERATOR if finding.op in pair.later.absent else "cannot test the operator"
    elif fate != Fate.FIXED:
        after = _FATES.get(fate, NOT_REPLAYED)
    elif pair.earlier.machine != pair.later.machine:
        after = "gets its case right, but on another machine"
    else:
        return Change(State.FIXED, pair, finding, None, _HAS_IT, "gets its case right")
    return Change(State.NOT_SEEN, pair, finding, None, _HAS_IT, after)


def compare(before: Results, after: Results, names: tuple[str, str] = ("A", "B")) -> Comparison:
    after = without_unproven_fixes(after)
    pairs = list(_pairs(before, after))
    changes = []

    pair_of = {pair.later.name: pair for pair in pairs}
    old = {(finding.oracle, _current_id(finding)): finding for finding in before.findings}
    for finding in by_harm(after.findings):
        pair = pair_of.get(finding.oracle)
        build = pair.earlier.name if pair else ""
        counterpart = old.get((build, _current_id(finding))) or old.get((build, finding.symptom_of))
        changes.append(_of_later(finding, counterpart, pair))

    found = {(finding.oracle, _current_id(finding)) for finding in after.findings}
    fates: dict[tuple[str, str], str] = {(pin.oracle, pin.id): pin.state for pin in after.pins}
    for finding in by_harm(before.findings):
        own_pairs = [pair for pair in pairs if pair.earlier.name == finding.oracle]
        if not own_pairs:
            changes.append(_of_earlier(finding, "", None))
        for pair in own_pairs:
            key = (pair.later.name, _current_id(finding))
            if key not in found:
                fate = fates.get(key) or fates.get((pair.later.name, finding.id), "")
                changes.append(_of_earlier(finding, fate, pair))
    return Comparison(before, after, names, pairs, changes)
