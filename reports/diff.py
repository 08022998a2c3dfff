"""What changed between two runs."""

from collections.abc import Iterator
from typing import NamedTuple

from nnconform.core.errors import printable
from nnconform.core.results import Finding, OracleRun, Results
from nnconform.files.migrations import current_id
from nnconform.reports import overview
from nnconform.reports.ranking import by_harm
from nnconform.reports.terminal import describe
from nnconform.reports.wording import counted

_MOST_DESCRIBED = 10
_REFERENCE = "reference"
_NOT_REPLAYED = "its case was not replayed"
_PIN_REASONS = {
    "superseded": "its case is now wrong in another way",
    "skipped": "its case could not be run",
    "withdrawn": "the suite no longer holds it to be a fault",
}


class Comparison(NamedTuple):
    before: Results
    after: Results
    names: tuple[str, str]
    """What the user called the two runs."""
    pairs: list[tuple[str, str]]
    """The names of the oracles that were compared: the earlier run's, then the later's."""
    new: list[Finding]
    unadopted: list[Finding]
    unchanged: list[Finding]
    fixed: list[Finding]
    not_seen: dict[str, list[Finding]]
    """By the reason why they do not count as fixed."""

    @property
    def counts(self) -> dict[str, int]:
        return {
            "new": len(self.new),
            **({"unadopted": len(self.unadopted)} if self.unadopted else {}),
            "fixed": len(self.fixed),
            "unchanged": len(self.unchanged),
            "not seen": sum(map(len, self.not_seen.values())),
        }

    @property
    def verdict(self) -> tuple[str, str]:
        """Its title and its tone."""
        if self.new:
            return counted(len(self.new), "new finding"), "bad"
        if not self.after.cases:
            return "Nothing was tested", "unsure"
        if overview.caveats(self.after):
            return "Nothing new in what ran", "unsure"
        return "Nothing new", "good"

    @property
    def notes(self) -> list[str]:
        notes = []
        for which, run in (("first", self.before), ("second", self.after)):
            notes += [f"The {which} run has no cases, so it proves nothing."] * (not run.cases)
            notes += [f"The {which} run did not finish."] * (not run.complete)
            limits = [each for each in overview.caveats(run) if each != overview.INCOMPLETE]
            notes += [f"The {which} run: {each}" for each in limits[:_MOST_DESCRIBED]]
        if _NOT_REPLAYED in self.not_seen:
            notes.append("To learn what is fixed, make the second run with --baseline set to the first.")
        return notes


def _counterparts(before: list[OracleRun], after: list[OracleRun]) -> dict[str, str]:
    """For each later oracle, the earlier one of that name, or else the likest that is left."""
    earlier = {oracle.name for oracle in before}
    chosen = {oracle.name: oracle.name for oracle in after if oracle.name in earlier}
    for oracle in sorted(after, key=lambda each: each.name == _REFERENCE):
        is_reference = oracle.name == _REFERENCE
        candidates = [each for each in before if not (is_reference and each.name in chosen.values())]
        if oracle.name not in chosen and candidates:
            chosen[oracle.name] = max(
                candidates,
                key=lambda each: (
                    each.sha256 == oracle.sha256,
                    each.name != _REFERENCE,
                    each.machine == oracle.machine,
                    each.name not in chosen.values(),
                ),
            ).name
    return chosen


def _is_unchanged(old: Finding | None, now: Finding) -> bool:
    if old is None:
        return False
    # Two runs can both differ from their baseline, and in the same way.
    return now.was is None or (old.was, old.case, old.observed) == (now.was, now.case, now.observed)


def _current_id(finding: Finding) -> str:
    """A rule may have been renamed since the earlier run."""
    return current_id(finding.id, finding.case)


def compare(before: Results, after: Results, names: tuple[str, str] = ("A", "B")) -> Comparison:
    earlier_of = _counterparts(before.oracles, after.oracles)
    pairs = [(earlier, later) for later, earlier in earlier_of.items()]
    result = Comparison(before, after, names, pairs, [], [], [], [], {})
    old = {(finding.oracle, _current_id(finding)): finding for finding in before.findings}
    for finding in by_harm(after.findings):
        earlier = earlier_of.get(finding.oracle, "")
        counterpart = old.get((earlier, _current_id(finding))) or old.get((earlier, finding.symptom_of))
        if _is_unchanged(counterpart, finding):
            result.unchanged.append(finding)
        else:
            (result.unadopted if finding.unadopted else result.new).append(finding)

    fates: dict[tuple[str, str], str] = {(pin.oracle, pin.id): pin.state for pin in after.pins}
    fates |= {(finding.oracle, _current_id(finding)): "found" for finding in after.findings}
    for finding in by_harm(before.findings):
        builds = [later for earlier, later in pairs if earlier == finding.oracle]
        states = [
            fates.get((name, _current_id(finding))) or fates.get((name, finding.id), "") for name in builds
        ]
        if "fixed" in states:
            result.fixed.append(finding)
        elif not states:
            result.not_seen.setdefault("the second run has no such oracle", []).append(finding)
        elif "found" not in states:
            result.not_seen.setdefault(_PIN_REASONS.get(states[0], _NOT_REPLAYED), []).append(finding)
    return result


def comparison_text(comparison: Comparison) -> str:
    described = [f"new: {describe(finding)}" for finding in comparison.new[:_MOST_DESCRIBED]]
    return "\n".join([*described, *map(printable, _lines(comparison))])


def _lines(comparison: Comparison) -> Iterator[str]:
    yield from (f"new: {each.id} on {each.oracle}" for each in comparison.new[_MOST_DESCRIBED:])
    yield from (f"fixed: {each.id} on {each.oracle}" for each in comparison.fixed)
    for reason, findings in comparison.not_seen.items():
        yield from (f"not seen: {each.id} on {each.oracle} ({reason})" for each in findings[:_MOST_DESCRIBED])
        if len(findings) > _MOST_DESCRIBED:
            yield f"not seen: {len(findings) - _MOST_DESCRIBED} more like these"
    yield from (f"Note: {note}" for note in comparison.notes)
    compared = "; ".join(f"{earlier} -> {later}" for earlier, later in comparison.pairs)
    yield f"{compared}: {', '.join(f'{count} {state}' for state, count in comparison.counts.items())}"
