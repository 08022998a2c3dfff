"""Converts one model and runs it, and says in words how that failed."""

import re
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnconform.core.dtypes import INT32_MAX, INT32_MIN
from nnconform.core.model_results import CRASHES, NOT_CONVERTED, NOT_RUN
from nnconform.core.outcome import HANG, OK, REJECT
from nnconform.importers.file_kinds import FileKind
from nnconform.importers.lite.converter import Conversion, Converter
from nnconform.importers.lite.ms_file import Damaged, MsModel, MsTensor
from nnconform.importers.made_up import Array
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

    def run(self, model: MsModel, kind: FileKind, feeds: Mapping[str, Any]) -> dict[str, Array] | Failure:
        """`feeds` are as the original model takes them."""
        if len(feeds) != len(model.inputs) and not all(model.name_of(each) in feeds for each in model.inputs):
            return Failure(NOT_RUN, f"the converted model takes {len(model.inputs)} inputs, not {len(feeds)}")
        if not model.nodes and kind != FileKind.MS:
            return Failure(
                NOT_RUN, "the converter removes every node, and Lite loads no empty model", is_on_loading=True
            )
        arrays = graph_inputs(model, kind, feeds)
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


def in_order(tensors: Mapping[str, Array], names: Sequence[str]) -> list[Array | None]:
    """By name, or by place if the converter has renamed some."""
    if len(tensors) == len(names) and not all(name in tensors for name in names):
        return list(tensors.values())
    return [tensors.get(name) for name in names]


class CannotFeed(Exception):
    """The input of this name is of a type that our driver cannot hand to Lite."""


def graph_inputs(model: MsModel, kind: FileKind, feeds: Mapping[str, Any]) -> list[Array]:
    names = list(map(model.name_of, model.inputs))
    arrays = []
    for name, index, data in zip(names, model.inputs, in_order(feeds, names), strict=True):
        tensor = model.tensors[index]
        if tensor.dtype not in NUMPY_TYPES or not isinstance(data, np.ndarray) or data.dtype.kind in "OSU":
            raise CannotFeed(name)
        arrays.append(_as_input(tensor, data, kind))
    return arrays


def _as_input(tensor: MsTensor, data: Array, kind: FileKind) -> Array:
    """The converter narrows types, and makes an ONNX input of rank 4 NHWC. A user's program has to follow."""
    if kind == FileKind.ONNX and data.ndim == 4 and tensor.format == "NHWC":
        turned = np.moveaxis(data, 1, -1)
        data = turned if _fits(tensor, turned) or not _fits(tensor, data) else data
    if data.dtype == np.int64 and tensor.dtype == "int32":
        data = np.clip(data, INT32_MIN, INT32_MAX)
    if data.ndim == 0 and tensor.dims == (1,):
        data = data.reshape(1)
    with np.errstate(all="ignore"):
        return np.asarray(data, NUMPY_TYPES[tensor.dtype])


def _fits(tensor: MsTensor, data: Array) -> bool:
    return all(dim in (size, -1) for dim, size in zip(tensor.dims, data.shape, strict=False))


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
