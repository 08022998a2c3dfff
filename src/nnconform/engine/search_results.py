"""What a search hands back. It travels from a worker, and adds up with that of other searches."""

from typing import NamedTuple

from msgspec import Struct

from nnconform.core.results import ChangedPin, Disagreement, Example, Finding, OperatorRun
from nnconform.core.standing import Standing, Verdict
from nnconform.strategies.draw import Tape

NO_TAPE = 2**62


class Group(NamedTuple):
    """The cases of one id that have the same verdict. A known case must never stand in for a new one."""

    id: str
    standing: Standing
    has_changed: bool
    others: tuple[str, ...] = ()
    """The other rules that they fall under, where those are kept apart too."""

    @classmethod
    def of(cls, finding_id: str, verdict: Verdict) -> "Group":
        return cls(finding_id, verdict.standing, verdict.was is not None)


def tape_size(tape: Tape | None) -> int:
    return NO_TAPE if tape is None else (len(tape) << 12) + sum(map(int.bit_length, tape)) + 1


class Shrinkable(Struct):
    """A confirmed finding, with what is needed to shrink it."""

    finding: Finding
    tape: Tape | None = None
    size: int = NO_TAPE
    """0 when there is nothing left to shrink. Without a tape, only the case's numbers can be lowered."""

    @property
    def key(self) -> Group:
        return Group.of(self.finding.id, self.finding.verdict)._replace(others=tuple(self.finding.also_under))


class Tally(Struct):
    """What the cases of one group were like."""

    group: Group
    hits: int = 0
    typical: Example | None = None
    ordinary: bool = False

    def add(self, more: "Tally") -> None:
        self.hits += more.hits
        self.typical = self.typical or more.typical
        self.ordinary = self.ordinary or more.ordinary


class SearchResult(Struct):
    """What some cases of one operator showed on one oracle."""

    run: OperatorRun
    shrinkables: list[Shrinkable] = []
    pinned: list[Finding] = []
    pins: list[ChangedPin] = []
    tallies: list[Tally] = []
    unconfirmed: set[str] = set()
    disagreements: list[Disagreement] = []


def settled_by(pinned: Finding) -> dict[Group, int]:
    """The groups for which no smaller case is wanted, since a pin shows them."""
    return {Group(pinned.id, Standing.KNOWN, False): 0, Group.of(pinned.id, pinned.verdict): 0}
