"""Converts one model and runs it, and says in words how that failed."""

import math
import re
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnconform.core.model_results import CRASHES, NOT_CONVERTED, NOT_RUN
from nnconform.core.outcome import HANG, OK, REJECT
from nnconform.importers.bounds import Bounds
from nnconform.importers.file_kinds import FileKind
from nnconform.importers.lite.converter import Conversion, Converter
from nnconform.importers.lite.feeding import Order, feedings, in_order
from nnconform.importers.lite.ms_file import Damaged, MsModel
from nnconform.importers.made_up import Array
from nnconform.importers.values import Value
from nnconform.oracles.kernel.case import NUMPY_TYPES
from nnconform.oracles.lite import runtime
from nnconform.oracles.native.cache import digest
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.toolchain import HOST

_STAGES = {
    runtime.BUILD: "loading it",
    runtime.RESIZE: "resizing it to the inputs",
    runtime.INPUTS: "taking its inputs",
    runtime.PREDICT: "running it",
    runtime.RELEASE: "releasing it",
}
_LOGGED_ON_SUCCESS = re.compile("prim is nullptr|MindSpore Lite version")
_MOST_CACHED_BYTES = 1 << 16
_EMULATION, _MOST_SECONDS = 30, 3600


class Failure(NamedTuple):
    answer: str
    words: str
    unsupported: tuple[str, ...] = ()
    is_on_loading: bool = False


Ran = dict[str, Array] | Failure


class ModelBytes(NamedTuple):
    kind: FileKind
    content: bytes
    nodes: int
    beside: Mapping[str, Path] = {}
    """The files of its external weights, by the names that it has for them."""

    @property
    def size(self) -> int:
        return len(self.content) + sum(file.stat().st_size for file in self.beside.values())


class Lite:
    def __init__(self, library: Library, converter: Converter | None, seconds: float | None = None) -> None:
        self.library, self._converter, self._seconds = library, converter, seconds
        self._small: dict[str, MsModel | Failure] = {}

    @property
    def converter_name(self) -> str:
        return self._converter.name if self._converter else ""

    def convert(self, model: ModelBytes) -> MsModel | Failure:
        """Small models are remembered, since many nodes of a model are alike."""
        if model.size > _MOST_CACHED_BYTES or model.beside:
            return self._convert(model)
        if (key := digest([model.content])) not in self._small:
            self._small[key] = self._convert(model)
        return self._small[key]

    def _convert(self, model: ModelBytes) -> MsModel | Failure:
        assert self._converter
        self._converter.place_weights(model.beside)
        seconds = self._seconds or 10 + model.size / 2e6 + model.nodes / 10
        conversion = self._converter.convert(model.kind, model.content, seconds)
        if conversion.content is None:
            return Failure(
                NOT_CONVERTED, _converter_words(conversion, seconds), tuple(conversion.unsupported)
            )
        try:
            return MsModel(conversion.content)
        except Damaged:
            return Failure(NOT_CONVERTED, "the converter writes a damaged file")

    def run(
        self,
        model: MsModel,
        kind: FileKind,
        feeds: Mapping[str, Any],
        wanted: Mapping[str, Value | None] = {},
    ) -> Ran:
        """`feeds` are as the original model takes them."""
        return self.run_in_any_layout(model, kind, feeds, wanted)[0]

    def run_in_any_layout(
        self, model: MsModel, kind: FileKind, feeds: Mapping[str, Any], wanted: Mapping[str, Value | None]
    ) -> tuple[Ran, dict[str, Order]]:
        """Also says which inputs had to be transposed.

        Where an input's dims fit several layouts, its tag in the file can be wrong. Then `wanted`, the right
        outputs, tell which layout the converter chose.
        """
        if len(feeds) != len(model.inputs) and not all(model.name_of(each) in feeds for each in model.inputs):
            words = f"the converted model takes {len(model.inputs)} inputs, not {len(feeds)}"
            return Failure(NOT_RUN, words), {}
        if not model.nodes and kind != FileKind.MS:
            words = "the converter removes every node, and Lite loads no empty model"
            return Failure(NOT_RUN, words, is_on_loading=True), {}
        best, *others = feedings(model, kind, feeds)
        ran = self._predict(model, best.arrays)
        for other in others:
            if not wanted or _excess(ran, wanted) <= 1 or (isinstance(ran, Failure) and ran.is_on_loading):
                break
            again = self._predict(model, other.arrays)
            # A wrong layout is far off. Only a clear gain tells it from a fault of the model's.
            if _excess(again, wanted) < _excess(ran, wanted) / 10:
                best, ran = other, again
        return ran, best.transposed

    def _predict(self, model: MsModel, arrays: Sequence[Array]) -> Ran:
        seconds = self._seconds or self._run_seconds(model, arrays)
        answer = runtime.run_model(self.library, model.content, arrays, seconds=seconds)
        if answer.status != OK:
            return _runtime_failure(answer, seconds)._replace(is_on_loading=answer.stage == runtime.BUILD)
        named = zip(model.outputs, enumerate(answer.outputs), strict=False)
        return {
            model.name_of(tensor): answer.array(index)
            for tensor, (index, output) in named
            if output.dtype in NUMPY_TYPES and min(output.shape, default=0) >= 0
        }

    def _run_seconds(self, model: MsModel, inputs: Sequence[Array]) -> float:
        seconds = 5 + len(model.nodes) / 4 + (len(model.content) + sum(each.nbytes for each in inputs)) / 2e5
        is_emulated = self.library.oracle.binary.machine != HOST
        return min(seconds * _EMULATION if is_emulated else seconds, _MOST_SECONDS)


def _excess(ran: Ran, wanted: Mapping[str, Value | None]) -> float:
    if isinstance(ran, Failure):
        return math.inf
    pairs = zip(wanted.values(), in_order(ran, list(wanted)), strict=True)
    comparable = ((right, got) for right, got in pairs if right and isinstance(right.data, np.ndarray))
    return max((Bounds().compare("", right, got).excess for right, got in comparable), default=0)


def _converter_words(conversion: Conversion, seconds: float) -> str:
    if conversion.ran_out_of_time:
        return f"the converter does not end in {seconds:.0f} s"
    if conversion.unsupported:
        return f"the converter does not support {', '.join(conversion.unsupported)}"
    if conversion.signal:
        return f"the converter crashes ({signal.strsignal(conversion.signal)})"
    errors = (each for each in runtime.logged_errors(conversion.log) if not _LOGGED_ON_SUCCESS.search(each))
    said = next(errors, "") or "".join(conversion.log.strip().splitlines()[-1:])
    return f"the converter refuses it ({said[:300]})" if said else "the converter refuses it"


def _runtime_failure(answer: runtime.LiteAnswer, seconds: float) -> Failure:
    doing = _STAGES[answer.stage]
    if answer.status == HANG:
        return Failure(NOT_RUN, f"Lite does not finish {doing} in {seconds:.0f} s")
    if answer.status != REJECT:
        return Failure(CRASHES, f"Lite crashes while {doing}")
    if answer.stage == runtime.INPUTS:
        wanted = ", ".join(f"{each.dtype}{list(each.shape)}" for each in answer.outputs)
        return Failure(NOT_RUN, f"the converted model wants other inputs: {wanted}")
    said = f" ({answer.errors[0][:300]})" if answer.errors else ""
    return Failure(NOT_RUN, f"Lite gives an error while {doing}{said}")
