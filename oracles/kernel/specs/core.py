"""Range, RaggedRange, Tile and DepthToSpace."""

from typing import Any

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import NUMPY_TYPES, Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.tolerances import (
    ROUNDED,
)
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.specs.core import range_length

_STEPS = ROUNDED._replace(of="|start| + |i * delta|, times 1 + i / 8 unless every value is exact")
_EITHER_WAY = "In floats, delta may also be added i times, as ONNX Runtime and TensorFlow do."


def _steps(start: Any, delta: Any, count: int, dtype: str) -> tuple[Array, Array, Array]:
    """The exact values, the scale of their errors, and what adding delta again and again gives."""
    offsets = np.arange(count) * delta
    values, scale = start + offsets, abs(start) + abs(offsets)
    if (values.astype(NUMPY_TYPES[dtype]) != values).any():  # A compiler may add the steps in several lanes.
        scale = scale * (1 + np.arange(count) / 8)
    terms = np.concatenate([[start], np.full(count, delta)])[:count]
    return values, scale, np.cumsum(terms, dtype=NUMPY_TYPES[dtype])


@kernel(
    "Range",
    shape="Range",
    dtypes="int32 float32 float16",
    authority="numpy.arange; ONNX Range",
    tolerance=_STEPS,
    shared=("empty-tensor",),
    rules={
        "values": f"Element i is start + i * delta. {_EITHER_WAY}",
        "attribute-form": Rule("With one dummy input, the bounds are start_ and delta_.", "Lite's schema"),
        "float-dummy": Rule("The type of the dummy input does not matter, or is refused.", "Lite's schema"),
    },
)
def range_(call: KernelCall, start: Array, limit: Array | None = None, delta: Array | None = None) -> Output:
    if delta is None:
        call.form("attribute-form")
        call.unusual("float-dummy", call.dtype != "int32")
        call.may_refuse("float-dummy", call.dtype != "int32")
        start, delta = np.array(call.param("start_")), np.array(call.param("delta_"))
    return Output(
        *_steps(start.flat[0], delta.flat[0], call.shape[0], "int32" if limit is None else call.dtype)
    )


@kernel(
    "RaggedRange",
    shape="RaggedRange",
    dtypes="int32 float32",
    authority="tf.ragged.range",
    tolerance=_STEPS,
    rules={
        "values": f"The rows' ranges follow each other, and the splits say where each starts. {_EITHER_WAY}",
        "scalar-bounds": "A scalar start, limit or delta holds for every row.",
    },
)
def ragged_range(call: KernelCall, starts: Array, limits: Array, deltas: Array) -> list[Array | Output]:
    call.region("scalar-bounds", len({each.ndim for each in (starts, limits, deltas)}) > 1)
    splits, rows = [0], [_steps(0, 1, 0, call.dtype)]
    for start, limit, delta in zip(*np.broadcast_arrays(*np.atleast_1d(starts, limits, deltas)), strict=True):
        count = range_length(Call((), {}, 1), start.item(), limit.item(), delta.item(), call.dtype)
        splits.append(splits[-1] + count)
        rows.append(_steps(start, delta, count, call.dtype))
    values, scale, also = map(np.concatenate, zip(*rows, strict=True))
    return [np.array(splits), Output(values, scale, also)]


@kernel(
    "TileFusion",
    shape="Tile",
    dtypes="float32 int32 uint8 bool float16",
    authority="mindspore.ops.tile; numpy.tile",
    copies=True,
    shared=("empty-tensor",),
    rules={
        "values": "The input is repeated along each axis as often as its multiple says.",
        "one-axis": "With one multiple above 1, the input is repeated along that axis alone.",
        "chosen-axes": Rule("With dims_, multiple i applies to axis dims_[i].", "Caffe Tile layer"),
        "fewer-multiples": "Fewer multiples than axes apply to the last axes.",
    },
)
def tile(call: KernelCall, x: Array, given: Array) -> Array:
    multiples = given.ravel().tolist()
    if count := call.param("dims_size_"):
        by_axis = {axis % x.ndim: multiples[i] for i, axis in enumerate(call.array("dims_", count))}
        call.region("chosen-axes", list(by_axis) != list(range(x.ndim)))
        multiples = [by_axis.get(axis, 1) for axis in range(x.ndim)]
    call.unusual("fewer-multiples", len(multiples) < x.ndim)
    if sum(multiple > 1 for multiple in multiples) == 1:
        call.form("one-axis")
    return np.tile(x, multiples)


@kernel(
    "DepthToSpace",
    shape="DepthToSpace",
    dtypes="float32 float16",
    authority="ONNX DepthToSpace",
    copies=True,
    rules={
        "values": "In mode 0 (DCR), the channels are read as [block, block, depth], one pixel a block.",
        "crd": "In mode 1 (CRD), the channels are read as [depth, block, block].",
        "other-mode": "A mode other than 0 and 1 is refused.",
    },
)
def depth_to_space(call: KernelCall, x: Array) -> Array:
    block, mode = call.param("block_size_"), call.param("mode_")
    call.require("other-mode", mode in (0, 1))
    channels_first = call.inputs[0].format.startswith("NC")
    n, h, w, c = (x := x.transpose(0, 2, 3, 1) if channels_first else x).shape
    depth = c // block**2
    if mode:
        call.form("crd")
        blocks = x.reshape(n, h, w, depth, block, block).transpose(0, 1, 4, 2, 5, 3)
    else:
        blocks = x.reshape(n, h, w, block, block, depth).transpose(0, 1, 3, 2, 4, 5)
    spread = blocks.reshape(n, h * block, w * block, depth)
    return spread.transpose(0, 3, 1, 2) if channels_first else spread
