"""Finds the nodes that make a model fail, by trying pieces of it on Lite with the reference's values.

Each node is tried alone. One that fails is tried again among its neighbours, since being cut out can itself
be what fails. Then the model is tried without the nodes found and, if it still fails, stretch by stretch.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from nnconform.core.model_results import CRASHES, NOT_CONVERTED, NOT_RUN, WORKS, WRONG
from nnconform.importers.bounds import Bounds, Comparison, magnitude
from nnconform.importers.lite.cutting import Cutter
from nnconform.importers.lite.ms_file import MsModel
from nnconform.importers.lite.subject import Cut, Piece, Recording, Seen, Subject
from nnconform.importers.lite.trial import CannotFeed, Failure, Lite, in_order
from nnconform.importers.made_up import Array
from nnconform.importers.values import Place, is_finite, is_float

_STAGES = {NOT_CONVERTED: 0, CRASHES: 1, NOT_RUN: 1, WRONG: 2, WORKS: 3}
_STRETCH, _GROSS = 40, 10
_CANCELLATION = 1e-6
"""A sum that cancels is only as exact as its terms: this share of the largest input."""
_ONLY_HOLD_DATA = ("Constant", "Identity", "DequantizeLinear", "DEQUANTIZE")


class Attempt(NamedTuple):
    cut: Cut
    answer: str
    words: str = ""
    comparisons: Sequence[Comparison] = ()
    outputs: Mapping[str, Array] = {}
    converted: MsModel | None = None
    feeds: Mapping[str, Array] = {}

    @property
    def fails(self) -> bool:
        return self.answer != WORKS


class Blame(NamedTuple):
    seen: Seen
    attempt: Attempt
    partners: Sequence[Seen] = ()
    """The nodes before it that it only fails together with."""
    needs_dynamic_sizes: bool = False


class Search:
    def __init__(
        self,
        lite: Lite,
        subject: Subject,
        recording: Recording,
        bounds: Bounds,
        progress: Callable[[str], None],
    ) -> None:
        self._lite, self._subject, self._recording, self._progress = lite, subject, recording, progress
        # The user's bounds are for the model's outputs, whose scale says nothing of a node's.
        self._bounds, self._own_bounds = bounds, Bounds(show_data=bounds.show_data)
        self._cutter = Cutter(recording)
        self._out: set[Seen] = set()
        """The nodes that are known to fail, whose right outputs stand in for them."""
        self.blames: list[Blame] = []
        self.right: set[Place] = set()
        self.unfed: set[Place] = set()
        self.rest: Attempt | None = None
        """The model without the nodes that fail."""

    def try_piece(self, cut: Cut, piece: Piece, noise: Mapping[str, float] | None = None) -> Attempt:
        """With `noise`, the outputs that it names are judged as the model's, and no others."""
        converted = self._lite.convert(piece.model)
        if isinstance(converted, Failure):
            return Attempt(cut, converted.answer, converted.words)
        if converted.nodes:
            ran = self._lite.run(converted, piece.model.kind, piece.feeds)
        elif len(cut.inputs) == len(cut.outputs) == 1:
            # Lite loads no empty model. Inside a larger one, what the converter drops passes its input on.
            ran = dict(zip(piece.outputs, piece.feeds.values(), strict=True))
        else:
            return Attempt(cut, WORKS)
        if isinstance(ran, Failure):
            return Attempt(cut, ran.answer, ran.words, converted=converted, feeds=piece.feeds)
        got = dict(zip(cut.outputs, in_order(ran, piece.outputs), strict=True))
        floats = (value.data for value in cut.inputs.values() if is_float(value.data))
        floor = _CANCELLATION * max(map(magnitude, floats), default=0)
        random = any(value.doubt for seen in cut.nodes for value in seen.outputs.values()) and not any(
            value.doubt for value in cut.inputs.values()
        )
        comparisons = []
        for name, wanted in cut.outputs.items():
            if wanted.doubt and (random or (len(cut.nodes) > 1 and noise is not None)):
                continue
            if noise is None:
                allowed = floor if is_float(wanted.data) else 0
                comparisons.append(self._own_bounds.compare(name, wanted, got[name], allowed))
            elif name in noise:
                comparisons.append(self._bounds.compare(name, wanted, got[name], noise[name]))
        answer = WORKS if all(each.result.right for each in comparisons) else WRONG
        outputs = {name: data for name, data in got.items() if data is not None and answer == WRONG}
        return Attempt(cut, answer, "", comparisons, outputs, converted, piece.feeds)

    def _try(
        self, nodes: Iterable[Seen], dynamic: bool = True, noise: Mapping[str, float] | None = None
    ) -> Attempt:
        cut = self._cutter.cut(self._cutter.ancestors(nodes, self._out, only_constant=True), dynamic=dynamic)
        if any(is_finite(each.exact) and not is_finite(each.data) for each in cut.inputs.values()):
            raise CannotFeed("a value past the range of float16")
        if not cut.outputs:
            return Attempt(cut, WORKS)
        return self.try_piece(cut, self._subject.piece(cut), noise)

    def each_node(self, answer: str, known: Collection[Place]) -> None:
        """`answer` is the whole model's, and `known` are the nodes whose fault needs no search."""
        nodes, passed_over = self._recording.nodes, self._cutter.quantisers_of_others()
        self._out |= {seen for seen in nodes if any(_holds(seen.place, place) for place in known)}
        suspects: list[Blame] = []
        for done, seen in enumerate(nodes):
            self._progress(f"trying node {done + 1:,} of {len(nodes):,} alone")
            is_output = any(name in self._recording.outputs for name in seen.outputs)
            if seen in self._out or seen in passed_over or (seen.is_constant and not is_output):
                continue
            try:
                attempt = self._try(self._cutter.own_group(seen) - self._out)
            except CannotFeed:
                self.unfed.add(seen.place)
                continue
            # What the whole model got through is no fault of this node.
            if attempt.fails and _STAGES[attempt.answer] >= _STAGES[answer]:
                suspects.append(Blame(self._at_fault(seen, attempt), attempt))
            else:
                self.right.update(each.place for each in attempt.cut.nodes)
        self._confirm(suspects)

    def _at_fault(self, seen: Seen, attempt: Attempt) -> Seen:
        """The node itself, unless it works once a constant that it takes is computed beforehand."""
        group = self._cutter.own_group(seen) - self._out
        for other in attempt.cut.nodes:
            if other not in group and other.op_type not in _ONLY_HOLD_DATA:
                self._out.add(other)
                if not self._try(group).fails:
                    self.right.add(seen.place)
                    return other
                self._out.remove(other)
        return seen

    def _confirm(self, suspects: Sequence[Blame]) -> None:
        """An inner node comes before the If or Loop that holds it, which then only passes its fault on."""
        suspected = {blame.seen for blame in suspects}
        for done, blame in enumerate(suspects):
            self._progress(f"trying failed node {done + 1:,} of {len(suspects):,} among its neighbours")
            if any(_holds(blame.seen.place, each.seen.place) for each in self.blames):
                self._out.add(blame.seen)
            elif (among := self._among_others(blame, suspected)).fails:
                is_nearer = among.words and among.answer == blame.attempt.answer
                self._blame(
                    blame._replace(attempt=blame.attempt._replace(words=among.words)) if is_nearer else blame
                )
            else:
                suspected.remove(blame.seen)
                self.right.add(blame.seen.place)

    def _among_others(self, blame: Blame, suspected: set[Seen]) -> Attempt:
        # A later node could hide a wrong value, but not a failure to convert or to run.
        with_users = blame.attempt.answer != WRONG
        around = self._cutter.surroundings(blame.seen, suspected | self._out, with_users)
        try:
            is_no_more = blame.seen.is_constant or around <= set(blame.attempt.cut.nodes)
            return blame.attempt if is_no_more else self._try(around)
        except CannotFeed:
            return blame.attempt

    def _blame(self, blame: Blame) -> None:
        cut = blame.attempt.cut
        self.blames.append(
            blame._replace(
                needs_dynamic_sizes=bool(cut.dynamic) and not self._try(cut.nodes, dynamic=False).fails
            )
        )
        self._out |= {seen for seen in self._recording.nodes if _holds(seen.place, blame.seen.place)}

    def the_rest(self, answer: str, noise: Mapping[str, float]) -> None:
        """Finds what only fails together, through a fusion or a change of layout."""
        self._try_the_rest(answer, noise)
        if not self.rest or not self.rest.fails:
            return
        found, nodes, stage = len(self.blames), self._remaining(), _STAGES[self.rest.answer]
        for start in range(0, max(len(nodes) - _STRETCH // 2, 1), _STRETCH // 2):
            self._progress(f"trying the nodes from {start + 1:,} of {len(nodes):,} together")
            while group := self._shortest(
                [each for each in nodes[start : start + _STRETCH] if each not in self._out], stage
            ):
                if not self._blame_group(group, stage):
                    break
                # A model repeats its blocks, so the same types in a row are the likeliest to fail too.
                for first in range(len(nodes) - len(group) + 1):
                    alike = nodes[first : first + len(group)]
                    if [e.op_type for e in alike] == [
                        e.op_type for e in group
                    ] and not self._out.intersection(alike):
                        self._blame_group(alike, stage)
        if len(self.blames) > found:
            self._try_the_rest(answer, noise)

    def _remaining(self) -> list[Seen]:
        failing = (seen for seen in self._out if not seen.is_constant)
        gone = self._out | {each for seen in failing for each in self._cutter.own_group(seen)}
        return [s for s in self._recording.nodes if len(s.place) == 1 and not s.is_constant and s not in gone]

    def _try_the_rest(self, answer: str, noise: Mapping[str, float]) -> None:
        self._progress("trying the model without the nodes that fail")
        try:
            rest = self._try(nodes, noise=noise) if (nodes := self._remaining()) else None
        except CannotFeed:
            rest = None
        self.rest = rest if rest and _STAGES[rest.answer] >= _STAGES[answer] else None

    def _together(self, nodes: Sequence[Seen], stage: int) -> Attempt | None:
        """The attempt, if it fails at that stage or later. Rounding adds up, so only gross errors count."""
        whole = {each for seen in nodes for each in self._cutter.own_group(seen)} - self._out
        try:
            attempt = self._try(whole) if whole else None
        except CannotFeed:
            return None
        if not attempt or not attempt.fails or _STAGES[attempt.answer] < stage:
            return None
        return (
            attempt
            if attempt.answer != WRONG or any(e.excess > _GROSS for e in attempt.comparisons)
            else None
        )

    def _shortest(self, nodes: Sequence[Seen], stage: int) -> Sequence[Seen]:
        """The first stretch of these that fails, without the nodes at either end that it does not need."""
        if not self._together(nodes, stage):
            return ()
        end = bisect_left(
            range(len(nodes)), True, key=lambda count: bool(self._together(nodes[:count], stage))
        )
        start = bisect_left(
            range(1, end), True, key=lambda first: not self._together(nodes[first:end], stage)
        )
        return nodes[start:end]

    def _blame_group(self, group: Sequence[Seen], stage: int) -> bool:
        """It goes by its last node, as a fused operator does."""
        if attempt := self._together(group, stage):
            self._blame(Blame(group[-1], attempt, group[:-1]))
        return bool(attempt)


def _holds(outer: Place, inner: Place) -> bool:
    """True also for the node itself."""
    return inner[: len(outer)] == outer
