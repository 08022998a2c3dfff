"""Tries some nodes of a model on Lite, with the reference's values as their inputs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from nnconform.core.model_results import CRASHES, NOT_CONVERTED, NOT_RUN, WORKS, WRONG
from nnconform.importers.bounds import Bounds, OutputError, magnitude
from nnconform.importers.lite.cutting import Cutter
from nnconform.importers.lite.feeding import CannotFeed, in_order
from nnconform.importers.lite.ms_file import MsModel
from nnconform.importers.lite.subject import Cut, Piece, Recording, Seen, Subject
from nnconform.importers.lite.trial import Failure, Lite
from nnconform.importers.made_up import Array
from nnconform.importers.values import is_finite, is_float

STAGES = {NOT_CONVERTED: 0, CRASHES: 1, NOT_RUN: 1, WRONG: 2, WORKS: 3}
"""How far a model gets with each answer."""
_CANCELLATION = 1e-6
"""A sum that cancels is only as exact as its terms: this share of the largest input."""


class Attempt(NamedTuple):
    cut: Cut
    answer: str
    words: str = ""
    comparisons: Sequence[OutputError] = ()
    outputs: Mapping[str, Array] = {}
    """Lite's, if they are wrong."""
    converted: MsModel | None = None
    feeds: Mapping[str, Array] = {}

    @property
    def fails(self) -> bool:
        return self.answer != WORKS

    @property
    def stage(self) -> int:
        return STAGES[self.answer]


class Attempts:
    def __init__(self, lite: Lite, subject: Subject, recording: Recording, bounds: Bounds) -> None:
        self._lite, self._subject = lite, subject
        # The user's bounds are for the model's outputs, whose scale says nothing of a node's.
        self._bounds, self._own_bounds = bounds, Bounds(show_data=bounds.show_data)
        self.cutter = Cutter(recording)
        self.out: set[Seen] = set()
        """The nodes that are known to fail, whose right outputs stand in for them."""

    def on(
        self, nodes: Iterable[Seen], *, dynamic: bool = True, noise: Mapping[str, float] | None = None
    ) -> Attempt | None:
        """With `noise`, only the model's outputs are judged. None if the nodes cannot be cut out."""
        group = self.cutter.with_constants(set(nodes) - self.out, self.out)
        if not group:
            return None
        cut = self.cutter.cut(group, dynamic=dynamic)
        if not cut.outputs or any(is_finite(v.exact) and not is_finite(v.data) for v in cut.inputs.values()):
            return None
        try:
            return self.on_piece(cut, self._subject.piece(cut), noise)
        except CannotFeed:
            return None

    def on_piece(self, cut: Cut, piece: Piece, noise: Mapping[str, float] | None = None) -> Attempt:
        converted = self._lite.convert(piece.model)
        if isinstance(converted, Failure):
            return Attempt(cut, converted.answer, converted.words)
        if converted.nodes:
            wanted = dict(zip(piece.outputs, cut.outputs.values(), strict=True))
            ran = self._lite.run(converted, piece.model.kind, piece.feeds, wanted)
        elif len(cut.inputs) == len(cut.outputs) == 1:
            # Lite loads no empty model. Inside a larger one, what the converter drops passes its input on.
            ran = dict(zip(piece.outputs, piece.feeds.values(), strict=True))
        else:
            return Attempt(cut, WORKS)
        if isinstance(ran, Failure):
            return Attempt(cut, ran.answer, ran.words, converted=converted, feeds=piece.feeds)
        got = dict(zip(cut.outputs, in_order(ran, piece.outputs), strict=True))
        comparisons = self._compare(cut, got, noise)
        if all(each.result.right for each in comparisons):
            return Attempt(cut, WORKS)
        outputs = {name: data for name, data in got.items() if data is not None}
        return Attempt(cut, WRONG, "", comparisons, outputs, converted, piece.feeds)

    def _compare(
        self, cut: Cut, got: Mapping[str, Array | None], noise: Mapping[str, float] | None
    ) -> list[OutputError]:
        is_random = any(seen.is_random for seen in cut.nodes)
        wanted = {name: value for name, value in cut.outputs.items() if not (is_random and value.doubt)}
        if noise is not None:
            return [self._bounds.compare(n, wanted[n], got[n], noise[n]) for n in wanted if n in noise]
        largest = max((magnitude(v.data) for v in cut.inputs.values() if is_float(v.data)), default=0)
        return [
            self._own_bounds.compare(
                name, value, got[name], _CANCELLATION * largest if is_float(value.data) else 0
            )
            for name, value in wanted.items()
        ]
