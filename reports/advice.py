"""Whether the later build of a comparison is safe to take, and what limits that answer."""

from collections.abc import Iterator
from typing import NamedTuple

from nnconform.core.errors import COULD_NOT_RUN, NEW_FINDINGS, NOTHING_NEW
from nnconform.reports.builds import REFERENCE
from nnconform.reports.diff import NOT_MET, NOT_REPLAYED, Comparison, State
from nnconform.reports.overview import Verdict, caveats, gaps
from nnconform.reports.wording import counted

_MOST_CAVEATS = 10


class Advice(NamedTuple):
    verdict: Verdict
    exit_status: int


def quoted(name: str) -> str:
    """Runs have names such as old and new, which would otherwise read as words of the sentence."""
    return f'"{name}"'


def advise(comparison: Comparison) -> Advice:
    build, after = _later_build(comparison), comparison.after
    if harms := " and ".join(_harms(comparison)):
        return Advice(Verdict("Not safe to take", "bad", f"{build} {harms}."), NEW_FINDINGS)
    if not after.cases or gaps(after):
        extent = "only part of what was asked for" if after.cases else "no cases"
        return Advice(Verdict("Not known to be safe", "unsure", f"{build} ran {extent}."), COULD_NOT_RUN)
    if unadopted := comparison.of(State.UNADOPTED):
        found = counted(len(unadopted), "finding")
        reason = f"{build} has nothing new but {found} that its baseline is too old to judge."
        return Advice(Verdict("Safe as far as was compared", "unsure", reason), NOTHING_NEW)
    reason = f"{build} has no new finding, and has lost no operator."
    if caveats(after) or _builds_left_out(comparison):
        return Advice(Verdict("Safe as far as was tested", "unsure", reason), NOTHING_NEW)
    return Advice(Verdict("Safe to take", "good", reason), NOTHING_NEW)


def _later_build(comparison: Comparison) -> str:
    libraries = [pair for pair in comparison.pairs if pair.later.name != REFERENCE]
    if len(libraries) == 1 and libraries[0].later.name != libraries[0].earlier.name:
        return libraries[0].later.name
    return f"the library in {quoted(comparison.names[1])}"


def _harms(comparison: Comparison) -> Iterator[str]:
    if lost := comparison.lost:
        yield f"has lost {counted(len(lost), 'operator')}"
    if new := comparison.of(State.NEW):
        yield f"has {counted(len(new), 'new finding')} (at worst: {new[0].tier.value.lower()})"


def _builds_left_out(comparison: Comparison) -> list[str]:
    compared = {pair.earlier.name for pair in comparison.pairs} | {REFERENCE}
    return [oracle.name for oracle in comparison.before.oracles if oracle.name not in compared]


def notes(comparison: Comparison) -> list[str]:
    first, second = map(quoted, comparison.names)
    lines = []
    for name, run in ((second, comparison.after), (first, comparison.before)):
        if not run.cases:
            lines.append(f"{name} has no cases, so it proves nothing.")
        lines += [f"In {name}: {caveat}" for caveat in caveats(run)[:_MOST_CAVEATS]]
    lines += [f"{second} has no build in place of {name}." for name in _builds_left_out(comparison)]
    for pair in comparison.pairs:
        if pair.earlier.machine != pair.later.machine:
            lines.append(
                f"{pair.later.name} is built for {pair.later.machine}, and is compared with a build for "
                f"{pair.earlier.machine}. So what is new or not seen may be due to the machine."
            )
    if any(change.before == NOT_MET and not change.finding.was for change in comparison.changes):
        lines.append(
            f"Where {first} {NOT_MET}, its cases may have missed it. To be sure, make {second} again "
            "with the earlier library as --baseline-oracle."
        )
    if any(change.after == NOT_REPLAYED for change in comparison.changes):
        lines.append(f"To learn what is fixed, make {second} again with --baseline={comparison.names[0]}.")
    return lines
