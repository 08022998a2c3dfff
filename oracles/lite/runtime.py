"""Runs .ms models on a Lite runtime: sessions to bytes, and bytes to answers."""

import os
import re
import struct
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nnconform.core.case import Json, Tensor
from nnconform.core.dtypes import DTYPE_NAMES, DTYPES
from nnconform.core.errors import BadParameter, CannotRun
from nnconform.core.outcome import OK, REJECT
from nnconform.oracles.kernel.answer import KernelAnswer
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.parameters import packer
from nnconform.oracles.native.process import INT, JOB_LITE, JOB_LITE_INTERFACE, LARGE_HEAP, Job, Record

BUILD, RESIZE, INPUTS, PREDICT, RELEASE = STAGES = ("Build", "Resize", "GetInputs", "Predict", "~Model")
_MAX_DIMS = 32
_MAX_REQUEST = 2**31 - 4096
_REQUEST = struct.Struct("<7i")
_PROGRESS = struct.Struct("<6i")
_HEADER = struct.Struct("<3i")
_DTYPE_IDS = {np.dtype(name): each.id for name, each in DTYPES.items() if each.code and name[-1] != "t"}
# With glog: [ERROR] ME(...):TIME [path/file.cc:12] Function] text. Without, it starts with a bare ERROR.
_ERROR_LINE = re.compile(r"^\[?ERROR\b.*?\[(?:[^\[\]]*/)?([^\[\]/]+):\d+\] (?:.*?\] ?)?(.*)$", re.MULTILINE)


class LiteAnswer(KernelAnswer, gc=False):
    """After a refusal in GetInputs, `outputs` are the inputs that the model wants."""

    errors: Sequence[str] = ()
    """After a refusal, the errors in the runtime's log, each with its source file. The first is the cause."""
    is_pool_replaced: bool = False
    """Whether the runtime has taken memory from the runner in place of its pool."""
    asked_for_avx512: bool = False
    """Whether the runtime came to a place where it would have chosen AVX-512 code."""
    held_blocks: int = 0
    """If growth is measured, the buffers that the runtime still holds once the model is gone."""

    def to_json(self) -> Json:
        fields = super().to_json()
        return fields | {"reason": self.errors[0]} if self.errors else fields


def require_interface(library: Library) -> None:
    if not library.oracle.binary.is_lite:
        raise CannotRun(f"{library.oracle.name} is no Lite runtime: it does not define mindspore::Model")
    ((*_, missing, _),) = library.process.run(Job(JOB_LITE_INTERFACE), [b""])
    if missing:
        raise CannotRun(
            f"{library.oracle.name} does not have the interface of Lite 2.x for Linux: "
            f"it lacks mindspore::{missing.decode()}"
        )


def session(model: bytes, predictions: Sequence[Sequence[Array]]) -> bytes:
    """A model, and the graph inputs of each prediction. Inputs of other shapes resize it first."""
    parts = [INT.pack(len(model)), INT.pack(len(predictions)), model]
    for inputs in predictions:
        parts.append(INT.pack(len(inputs)))
        for array in inputs:
            if array.ndim > _MAX_DIMS:
                raise BadParameter(f"inputs: Lite takes at most {_MAX_DIMS} dims")
            # Without float16 kernels, the runtime turns a float16 input into a float32 one.
            forms = (array, array.astype(np.float32)) if array.dtype == np.float16 else (array,)
            parts.append(INT.pack(len(forms)))
            for form in forms:
                header = _HEADER.pack(_DTYPE_IDS[form.dtype], form.ndim, form.nbytes)
                parts += (header, packer(form.ndim, "q").pack(*form.shape), form.tobytes())
    return b"".join(parts)


def guarded_request(
    threads: int, fresh: bytes, reused: bytes = b"", *, measures_growth: bool = False
) -> bytes:
    """One or two sessions, in which the runtime's memory is poisoned and guarded.

    Measuring growth resizes the model before each prediction.
    """
    return _REQUEST.pack(threads, True, False, measures_growth, 0, len(fresh), len(reused)) + fresh + reused


def allowing_avx512(request: bytes) -> bytes:
    """The same guarded request, in which the runtime may choose its AVX-512 code."""
    threads, is_guarded, _, *rest = _REQUEST.unpack_from(request)
    return _REQUEST.pack(threads, is_guarded, True, *rest) + request[_REQUEST.size :]


def run_model(
    library: Library,
    model: bytes,
    inputs: Sequence[Array],
    *,
    seconds: float,
    threads: int = 1,
    with_avx512: bool = True,
) -> LiteAnswer:
    """Runs a model of any size, with the runtime's own memory. Each step may take so many CPU-seconds."""
    if len(model) + 3 * sum(array.nbytes for array in inputs) > _MAX_REQUEST:
        raise CannotRun("the model and its inputs are too large: the limit is 2 GB")
    with tempfile.NamedTemporaryFile(prefix="nnconform-") as spill:
        path, steps = os.fsencode(spill.name) + b"\0", session(model, [inputs])
        request = _REQUEST.pack(threads, False, with_avx512, False, len(path), len(steps), 0) + path + steps
        (record,) = library.process.run(Job(JOB_LITE, LARGE_HEAP), [request], int(seconds * 1000))
        return decode(record, Path(spill.name).read_bytes())


def decode(record: Record, spilled: bytes | None = None) -> LiteAnswer:
    _, ending, code, modified, payload, reports = record
    answer = LiteAnswer(ending or (REJECT if code else OK), code, (), None, modified, reports)
    progress = _PROGRESS.unpack_from(payload.ljust(_PROGRESS.size, b"\0"))
    stage, modified_input, count, replaced, asked, answer.held_blocks = progress
    answer.stage, answer.is_pool_replaced = STAGES[stage], bool(replaced)
    answer.asked_for_avx512 = bool(asked)
    answer.modified = modified_input - 1 if modified_input else None
    outputs, contents, at, spilled_at = [], [], _PROGRESS.size, 0
    for _ in range(count):
        dtype, rank, size = _HEADER.unpack_from(payload, at)
        dims = packer(rank, "q").unpack_from(payload, at + _HEADER.size)
        at += _HEADER.size + 8 * rank
        outputs.append(Tensor(dims, DTYPE_NAMES.get(dtype) or f"type {dtype}"))
        if spilled is None:
            contents.append(payload[at : at + size])
            at += size
        else:
            contents.append(spilled[spilled_at : spilled_at + size])
            spilled_at += size
    answer.outputs, answer.contents = tuple(outputs), contents
    if answer.status == REJECT:
        answer.errors = logged_errors(payload[at:].decode(errors="replace"))
    return answer


def logged_errors(log: str) -> list[str]:
    return [f"{file}: {text.strip()}" for file, text in _ERROR_LINE.findall(log)]
