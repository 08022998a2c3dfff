"""The comparison of two runs, for the terminal."""

from collections.abc import Iterator

from nnconform.core.errors import printable, some
from nnconform.reports.advice import advise, notes, quoted
from nnconform.reports.diff import Comparison, State
from nnconform.reports.terminal import brief_rows
from nnconform.reports.wording import counted

_MOST_DESCRIBED = 10


def comparison_text(comparison: Comparison) -> str:
    return "\n".join(map(printable, _lines(comparison)))


def _lines(comparison: Comparison) -> Iterator[str]:
    verdict = advise(comparison).verdict
    yield f"{verdict.title}: {verdict.reason}"
    for pair in comparison.pairs:
        for verb, ops in (("lost", pair.lost), ("gained", pair.gained)):
            if ops:
                yield f"{pair.later.name} has {verb} {counted(len(ops), 'operator')}: {', '.join(ops)}"
    for number, change in enumerate(comparison.of(State.NEW)):
        yield f"new: {change.finding.id} on {change.build}"
        if number < _MOST_DESCRIBED:
            yield from brief_rows(change.finding)
    for change in comparison.of(State.FIXED):
        yield f"fixed: {change.finding.id} on {change.build}"
    for change in comparison.of(State.UNCHANGED):
        if change.finding.partly_fixed:
            yield f"partly fixed: {change.finding.id} on {change.build}"
    not_seen = comparison.of(State.NOT_SEEN)
    for why in dict.fromkeys(change.after for change in not_seen):
        ids = dict.fromkeys(change.finding.id for change in not_seen if change.after == why)
        yield f"not seen, as {quoted(comparison.names[1])} {why}: {some(list(ids), 3)}"
    yield from (f"Note: {note}" for note in notes(comparison))
    compared = "; ".join(f"{pair.earlier.name} -> {pair.later.name}" for pair in comparison.pairs)
    yield f"{compared}: {', '.join(f'{count} {state}' for state, count in comparison.counts.items())}"
