"""Finds the nodes that make a model fail.

Each node is tried alone. One that fails is tried again among its neighbours, since being cut out can itself
be what fails. Then the model is tried without the nodes found and, if it still fails, stretch by stretch.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from nnconform.core.model_results import WRONG
from nnconform.importers.lite.attempts import STAGES, Attempt, Attempts
from nnconform.importers.lite.subject import Recording, Seen
from nnconform.importers.values import Place

_STRETCH = 40
_GROSS = 10
"""Rounding adds up over a stretch, so its error only counts at so many times the bound."""
_ONLY_HOLD_DATA = ("Constant", "Identity", "DequantizeLinear", "DEQUANTIZE")


class Blame(NamedTuple):
    seen: Seen
    attempt: Attempt
    partners: Sequence[Seen] = ()
    """The nodes before it that it only fails together with."""
    needs_dynamic_sizes: bool = False


class BlameSearch:
    def __init__(
        self, attempts: Attempts, recording: Recording, answer: str, progress: Callable[[str], None]
    ) -> None:
        """What the whole model gets through, by its answer, is no fault of a piece that does not."""
        self.attempts, self._cutter, self._out = attempts, attempts.cutter, attempts.out
        self._recording, self._stage, self._progress = recording, STAGES[answer], progress
        self.blames: list[Blame] = []
        self.right: set[Place] = set()
        self.rest: Attempt | None = None
        """The model without the nodes that fail."""

    def each_node(self, known: Collection[Place]) -> None:
        """`known` are the nodes whose fault needs no search."""
        nodes, passed_over = self._recording.nodes, self._cutter.quantisers_of_others()
        self._leave_out(known)
        suspects: list[Blame] = []
        for done, seen in enumerate(nodes):
            self._progress(f"trying node {done + 1:,} of {len(nodes):,} alone")
            is_output = any(name in self._recording.outputs for name in seen.outputs)
            if seen in self._out or seen in passed_over or (seen.is_constant and not is_output):
                continue
            attempt = self.attempts.on(self._cutter.own_group(seen))
            if attempt and attempt.stage < self._stage:
                # It does not stand alone. Its neighbours can clear it, and a stretch can still blame it.
                among = self.attempts.on(self._cutter.surroundings(seen, self._out, with_users=True))
                attempt = attempt._replace(answer=among.answer) if among and not among.fails else None
            if attempt and attempt.fails:
                suspects.append(Blame(self._at_fault(seen, attempt), attempt))
            elif attempt:
                self.right.update(each.place for each in attempt.cut.nodes)
        self._confirm(suspects)

    def _leave_out(self, places: Collection[Place]) -> None:
        """Also the If or Loop that holds such a node, since it only passes the fault on."""
        holders = {place[:length] for place in places for length in range(1, len(place) + 1)}
        self._out.update(seen for seen in self._recording.nodes if seen.place in holders)

    def _at_fault(self, seen: Seen, attempt: Attempt) -> Seen:
        """The node itself, unless it works once a constant that it takes is computed beforehand."""
        group = self._cutter.own_group(seen)
        for other in attempt.cut.nodes:
            if other not in group and other.op_type not in _ONLY_HOLD_DATA:
                self._out.add(other)
                again = self.attempts.on(group)
                self._out.remove(other)
                if again and not again.fails:
                    self.right.add(seen.place)
                    return other
        return seen

    def _confirm(self, suspects: Sequence[Blame]) -> None:
        suspected = {blame.seen for blame in suspects}
        for done, (seen, attempt, *_) in enumerate(suspects):
            self._progress(f"trying failed node {done + 1:,} of {len(suspects):,} among its neighbours")
            if seen in self._out:
                continue
            # A later node could hide a wrong value, but not a failure to convert or to run.
            around = self._cutter.surroundings(
                seen, suspected | self._out, with_users=attempt.answer != WRONG
            )
            is_no_more = seen.is_constant or around <= set(attempt.cut.nodes)
            among = attempt if is_no_more else self.attempts.on(around) or attempt
            if among.fails:
                words = among.words if among.answer == attempt.answer else attempt.words
                self._blame(seen, attempt._replace(words=words))
            else:
                suspected.remove(seen)
                self.right.add(seen.place)

    def _blame(self, seen: Seen, attempt: Attempt, partners: Sequence[Seen] = ()) -> None:
        at_fixed_sizes = self.attempts.on(attempt.cut.nodes, dynamic=False) if attempt.cut.dynamic else None
        self.blames.append(Blame(seen, attempt, partners, bool(at_fixed_sizes and not at_fixed_sizes.fails)))
        self._leave_out([seen.place])

    def the_rest(self, noise: Mapping[str, float]) -> None:
        """Finds what only fails together, through a fusion or a change of layout."""
        self._try_the_rest(noise)
        if not self.rest or not self.rest.fails:
            return
        found, nodes = len(self.blames), self._remaining()
        for start in range(0, max(len(nodes) - _STRETCH // 2, 1), _STRETCH // 2):
            self._progress(f"trying the nodes from {start + 1:,} of {len(nodes):,} together")
            while self._blame_group(group := self._shortest(nodes[start : start + _STRETCH])):
                self._blame_the_like(group, nodes)
        if len(self.blames) > found:
            self._try_the_rest(noise)

    def _remaining(self) -> list[Seen]:
        failing = (seen for seen in self._out if not seen.is_constant)
        gone = self._out | {each for seen in failing for each in self._cutter.own_group(seen)}
        return [s for s in self._recording.nodes if len(s.place) == 1 and not s.is_constant and s not in gone]

    def _try_the_rest(self, noise: Mapping[str, float]) -> None:
        self._progress("trying the model without the nodes that fail")
        rest = self.attempts.on(self._remaining(), noise=noise)
        self.rest = rest if rest and rest.stage >= self._stage else None

    def _failure_of(self, nodes: Sequence[Seen]) -> Attempt | None:
        """Of these nodes together, if they get as far as the rest of the model does."""
        attempt = self.attempts.on(each for seen in nodes for each in self._cutter.own_group(seen))
        if not attempt or not attempt.fails or (self.rest and attempt.stage < self.rest.stage):
            return None
        # Lite can lose a computed size that is made an output, which it is not inside the model.
        on_data = (each for each in attempt.comparisons if attempt.cut.outputs[each.result.name].sources)
        return attempt if attempt.answer != WRONG or any(each.excess > _GROSS for each in on_data) else None

    def _shortest(self, stretch: Sequence[Seen]) -> Sequence[Seen]:
        """The first part of a stretch that fails, without the nodes at either end that it does not need."""
        nodes = [seen for seen in stretch if seen not in self._out]
        if not self._failure_of(nodes):
            return ()
        end = bisect_left(range(len(nodes)), True, key=lambda count: bool(self._failure_of(nodes[:count])))
        start = bisect_left(range(1, end), True, key=lambda first: not self._failure_of(nodes[first:end]))
        return nodes[start:end]

    def _blame_group(self, group: Sequence[Seen]) -> bool:
        """If it fails. It goes by its last node, as a fused operator does."""
        if attempt := self._failure_of(group):
            self._blame(group[-1], attempt, group[:-1])
        return bool(attempt)

    def _blame_the_like(self, group: Sequence[Seen], nodes: Sequence[Seen]) -> None:
        """A model repeats its blocks, so the same types in a row are the likeliest to fail too."""
        types = [seen.op_type for seen in group]
        for first in range(len(nodes) - len(group) + 1):
            alike = nodes[first : first + len(group)]
            if [seen.op_type for seen in alike] == types and self._out.isdisjoint(alike):
                self._blame_group(alike)
