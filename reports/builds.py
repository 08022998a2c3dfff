"""What differs between the builds of a run, and between a build and its baseline's machine."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from nnconform.core.case import Json
from nnconform.core.results import ChangedPin, Disagreement, OracleRun, Results
from nnconform.core.standing import Fate

REFERENCE = "reference"
OTHER_MACHINE = "other machine"
"""In place of fixed: a case that was wrong on one machine and is right on another proves no fix."""
FATE_HEADINGS = {
    Fate.FIXED: "Fixed: the pinned case now conforms",
    OTHER_MACHINE: "Not known to be fixed: the pinned case conforms, but the baseline is another machine's",
    Fate.SUPERSEDED: "Not fixed: the pinned case is now wrong under another id",
    Fate.SKIPPED: "Not checked: the pinned case could not be run, or was right by chance",
    Fate.WITHDRAWN: "Withdrawn: the suite no longer holds it to be a fault",
}


def labels(results: Results) -> dict[str, str]:
    """A short name for each build, by oracle. It is empty if there is no doubt which build has a finding."""
    faulty = {finding.oracle for finding in results.findings}
    libraries = [oracle for oracle in results.oracles if oracle.name != REFERENCE or oracle.name in faulty]
    if len(libraries) < 2:
        return {}
    machines_differ = len({oracle.machine for oracle in libraries}) == len(libraries)
    return {oracle.name: oracle.machine if machines_differ else oracle.name for oracle in libraries}


def _has_foreign_baseline(oracle: OracleRun) -> bool:
    return oracle.baseline_machine not in ("", oracle.machine)


def machine_warnings(results: Results) -> list[str]:
    return [
        f"{oracle.name} is built for {oracle.machine}, but its baseline is for {oracle.baseline_machine}. "
        "So what is new, or no longer shows, may be due to the machine."
        for oracle in results.oracles
        if _has_foreign_baseline(oracle)
    ]


def pins_by_fate(results: Results, oracle: str | None = None) -> dict[str, list[ChangedPin]]:
    """Of one oracle or of all, under each key of FATE_HEADINGS."""
    foreign = {each.name for each in results.oracles if _has_foreign_baseline(each)}
    pins: dict[str, list[ChangedPin]] = {fate: [] for fate in FATE_HEADINGS}
    for pin in results.pins:
        if oracle in (None, pin.oracle):
            is_unproven = pin.state == Fate.FIXED and pin.oracle in foreign
            pins[OTHER_MACHINE if is_unproven else pin.state].append(pin)
    return pins


def without_unproven_fixes(results: Results) -> Results:
    """A pinned case that is right on another machine is no more half a fix than a whole one."""
    foreign = {each.name for each in results.oracles if _has_foreign_baseline(each)}
    findings = [
        replace(each, partly_fixed=False) if each.oracle in foreign else each for each in results.findings
    ]
    return replace(results, findings=findings)


def by_id(pins: Iterable[ChangedPin]) -> list[list[ChangedPin]]:
    same_id: dict[str, list[ChangedPin]] = {}
    for pin in pins:
        same_id.setdefault(pin.id, []).append(pin)
    return list(same_id.values())


class Side(NamedTuple):
    """One build's part in a disagreement."""

    oracle: str
    observed: Json
    is_wrong: bool | None
    """None if the run did not record it."""
    findings: list[str]
    """The ids under which the run reports this answer."""


def sides(results: Results, disagreement: Disagreement) -> Iterator[Side]:
    for oracle, observed in disagreement.observed.items():
        own = {
            each.id: each for each in results.findings if (each.oracle, each.op) == (oracle, disagreement.op)
        }
        under_its_rule = [each.id for each in own.values() if each.rule == disagreement.rule]
        shown = disagreement.shows.get(oracle)
        if shown is None:
            yield Side(oracle, observed, None, under_its_rule)
        elif not shown:
            yield Side(oracle, observed, False, [])
        else:
            folded_into = {fold.id: fold.into for fold in results.folded if fold.oracle == oracle}
            ids = dict.fromkeys(folded_into.get(each, each) for each in shown)
            yield Side(oracle, observed, True, [each for each in ids if each in own] or under_its_rule)
