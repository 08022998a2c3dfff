"""Builders that join, split and reshape tensors."""

import math

from nnconform.core.dtypes import INT32_MAX
from nnconform.oracles.nnrt.operation import Operation
from nnconform.oracles.nnrt.operator import builder
from nnconform.oracles.nnrt.parameter import LIST, Param
from nnconform.oracles.nnrt.signature import Outline, broadcasts
from nnconform.oracles.nnrt.values import AXIS, COUNT, FORWARD_AXIS, POSITIVE, Values, axes, between

_SIZES = Values("range", "under -1 or past int32", between(-1, INT32_MAX), between(1))

builder("SHAPE", 27, "X -> int32:#X")
builder("RANK", 98, "X -> int32:()")
builder("TRANSPOSE", 41, "X, int32:#X -> ?X")


def _around(op: Operation) -> tuple[tuple[int, ...], int, tuple[int, ...]]:
    """The dims before the axis, its own, and those after it."""
    shape = op.dims["X"]
    axis = op["axis"] % len(shape)
    return shape[:axis], shape[axis], shape[axis + 1 :]


def concat(op: Operation) -> list[Outline]:
    before, _, after = _around(op)
    sizes, axis = [], len(before)
    for tensor in op.inputs:
        op.fits(
            len(tensor.shape) == len(op.x.shape) and tensor.shape == (*before, tensor.shape[axis], *after)
        )
        sizes.append(tensor.shape[axis])
    op.fits(len(sizes) > 1 and min(sizes) > 0)
    return [(*before, sum(sizes), *after)]


def stack(op: Operation) -> list[Outline]:
    shape = op.dims["X"]
    op.fits(len(op.inputs) > 1 and all(tensor.shape == shape for tensor in op.inputs))
    axis = op["axis"] % (len(shape) + 1)
    return [(*shape[:axis], len(op.inputs), *shape[axis:])]


builder("CONCAT", 7, "X... -> Y", Param("axis", 10, FORWARD_AXIS), spec=concat)
builder("STACK", 36, "X... -> Y", Param("axis", 53, axes(extra=1)), spec=stack)


def split(op: Operation) -> list[Outline]:
    count, sizes = op["output_num"], op.values.get("size_splits")
    op.require("output-count", op.output_count in (None, count))
    op.require("size-splits-length", sizes is None or len(sizes) == count)
    before, size, after = _around(op)
    op.fits(size > 0 and min(sizes or (1,)) >= 0)
    if sizes:
        op.require("size-splits-sum", sum(sizes) == size)
    else:
        op.require("even-split", size % count == 0)
    return [(*before, part, *after) for part in sizes or [size // count] * count]


builder(
    "SPLIT",
    32,
    "X -> Y...",
    Param("axis", 49, FORWARD_AXIS),
    Param("output_num", 50, POSITIVE, stated="int64"),
    Param("size_splits", 51, _SIZES, LIST, presence="may-be-empty"),
    spec=split,
    own_rules={
        "size-splits-length": "`size_splits` with another length than `output_num` gets code 2.",
        "size-splits-sum": "`size_splits` that do not add up to the dim get code 2.",
        "even-split": "Without `size_splits`, an `output_num` that does not divide the dim gets code 2.",
    },
)


def unstack(op: Operation) -> list[Outline]:
    before, size, after = _around(op)
    op.fits(size > 0)
    op.require("output-count", op.output_count in (None, size))
    return [before + after] * size


builder("UNSTACK", 57, "X -> Y...", Param("axis", 78, AXIS, default=0), spec=unstack)


def squeeze(op: Operation) -> list[Outline]:
    shape = op.dims["X"]
    removed = {axis % len(shape) for axis in op["axis"]}
    op.fits(len(removed) == len(op["axis"]) and all(shape[axis] == 1 for axis in removed))
    return [tuple(dim for axis, dim in enumerate(shape) if axis not in removed)]


def unsqueeze(op: Operation) -> list[Outline]:
    rank = len(op.x.shape) + len(op["axis"])
    op.require("axis-range", all(-rank <= axis < rank for axis in op["axis"]))
    op.checks.region("several-axes", len(op["axis"]) > 1)
    added, dims = {axis % rank for axis in op["axis"]}, iter(op.dims["X"])
    op.fits(len(added) == len(op["axis"]))
    return [tuple(1 if axis in added else next(dims) for axis in range(rank))]


builder("SQUEEZE", 35, "X -> Y", Param("axis", 52, AXIS, LIST, stated="int64"), spec=squeeze)
builder(
    "UNSQUEEZE",
    55,
    "X -> Y",
    # The header's range leaves out the place after the last dim, which other frameworks allow.
    Param("axis", 77, Values(usual=AXIS.allowed), LIST),
    spec=unsqueeze,
    own_rules={
        "axis-range": "A value of `axis` that names no dim of the output gets code 2.",
        "several-axes": "`axis` may be an array of several.",
    },
)


def expand_dims(op: Operation) -> list[Outline]:
    shape, (axis, *more) = op.x.shape, op.constant(1)
    op.require("axis-range", more or -len(shape) - 1 <= axis <= len(shape))
    axis %= len(shape) + 1
    return [(*shape[:axis], 1, *shape[axis:])]


builder(
    "EXPAND_DIMS",
    13,
    "X, =int32:() -> Y",
    spec=expand_dims,
    own_rules={"axis-range": "A constant axis outside [-rank - 1, rank] gets code 2."},
)


def reshape(op: Operation) -> list[Outline]:
    target, (shape,) = op.constant(1), op.static("X")
    op.fits(min(target) > 0 and math.prod(target) == math.prod(shape))
    return [target]


def flatten(op: Operation) -> None:
    (shape,) = op.static("X")
    op.dims.update(p=math.prod(shape[: op["axis"]]), q=math.prod(shape[op["axis"] :]))


_CUT = Values("range", "outside [-rank, rank]", lambda value, rank: abs(value) <= rank)
builder("RESHAPE", 45, "X, =int32:r -> Y", spec=reshape)
builder("FLATTEN", 64, "X -> p q", Param("axis", 79, _CUT), spec=flatten)


def broadcast_to(op: Operation) -> list[Outline]:
    target, (shape,) = op["shape"], op.static("X")
    op.fits(min(target) > 0)
    # ONNX's Expand also lets a 1 in the target give way to the input's dim.
    pairs = zip(reversed(shape), reversed(target), strict=False)
    op.require("shape-broadcasts", all(1 in pair or pair[0] == pair[1] for pair in pairs))
    op.fits(broadcasts(shape, target))
    return [target]


builder(
    "BROADCAST_TO",
    69,
    "X -> Y",
    Param("shape", 87, _SIZES, LIST),
    spec=broadcast_to,
    own_rules={"shape-broadcasts": "A shape that is not compatible with the input's gets code 2."},
)


def tile(op: Operation) -> None:
    op.require("dims-length", len(op["dims"]) >= len(op.x.shape))
    op.fits(len(op["dims"]) == len(op.x.shape))


builder(
    "TILE",
    40,
    "X, int32:#X -> ?X",
    Param("dims", 128, COUNT, LIST),
    primitive="TileFusion",
    spec=tile,
    own_rules={"dims-length": "Fewer `dims` than the input has get code 2."},
)
