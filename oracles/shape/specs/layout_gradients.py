"""Gradients of Flatten and StridedSlice, which are told the forward input's shape by an operand."""

from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import INT32_MAX, INT32_MIN, INT32S, INTEGERS, MAX_RANK
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY
from nnconform.oracles.shape.specs.training import (
    FLOAT_RULES,
    RESHAPED_RULES,
    SHAPE_OPERAND_RULES,
    layout,
    prefer_floats,
    require_elements,
    shape_operand,
)

Bounds = Sequence[tuple[int, int, int]]
"""The begin, end and stride of each entry of an index."""


@operator(
    "FlattenGrad",
    inputs=2,
    authority="the gradient of mindspore.ops.Flatten",
    shared=("unknown-value", "empty-input", "rank-above-8"),
    rules={
        "shape": "The gradient has the shape that input 1 spells out.",
        "gradient-size": "The incoming gradient has as many elements as that shape.",
        **SHAPE_OPERAND_RULES,
        **RESHAPED_RULES,
        **FLOAT_RULES,
    },
)
def flatten_grad(call: Call) -> Sequence[Tensor]:
    dy, shape = call.inputs
    dims = shape_operand(call, shape)
    require_elements(call, "gradient-size", (dims[0] if dims else 1, Tensor(dims[1:]).size), dy)
    prefer_floats(call, dy)
    return [dy.like(dims, format=ANY)]


def _flagged(call: Call, mask: str, count: int) -> list[int]:
    bits = call.param(mask)
    return [entry for entry in range(count) if bits >> entry & 1] if bits else []


def _forward_shape(call: Call, dims: Shape, bounds: Bounds) -> Shape:
    """The shape of the slice. Where an entry is in several masks, an ellipsis wins, then a new axis."""
    open_begins, open_ends, ellipses, new_axes, shrunk = (
        _flagged(call, mask, len(bounds))
        for mask in ("begins_mask_", "ends_mask_", "ellipsisMask_", "newAxisMask_", "shrinkAxisMask_")
    )
    call.require("invalid-index", len(ellipses) <= 1)
    skipped = len(dims) - len(bounds) + len({*ellipses, *new_axes})
    call.require("invalid-index", skipped >= 0)
    result: list[int] = []
    axis = 0
    for entry, (begin, end, stride) in enumerate(bounds):
        if entry in ellipses:
            result += dims[axis : axis + skipped]
            axis += skipped
        elif entry in new_axes:
            result.append(1)
        else:
            call.require("invalid-index", stride)
            if entry in shrunk:
                call.require("invalid-index", -dims[axis] <= begin < dims[axis])
            else:
                taken = slice(
                    None if entry in open_begins else begin, None if entry in open_ends else end, stride
                )
                result.append(len(range(dims[axis])[taken]))
            axis += 1
    return (*result, *dims[axis:])


def _kernel_bounds(call: Call, dims: Shape, bounds: Bounds) -> None:
    """The kernel clamps the bounds that it finds in the struct, and never looks at the masks."""
    begins, ends, strides = ([call.decide("kernel-bounds", entry[i]) for entry in bounds] for i in range(3))
    for axis in _flagged(call, "begins_mask_", len(bounds)):
        begins[axis] = call.decide("kernel-masks", 0, also=range(INT32_MIN, 1 - dims[axis]))
    for axis in _flagged(call, "ends_mask_", len(bounds)):
        # After a negative begin, the kernel takes an end of 0 for the end of the axis.
        if ends[axis] or begins[axis] >= 0:
            ends[axis] = call.decide("kernel-masks", dims[axis], also=range(dims[axis], INT32_MAX + 1))
    call.rewrites("begins_", begins)
    call.rewrites("ends_", ends)
    call.rewrites("strides_", strides)


@operator(
    "StridedSliceGrad",
    struct="StridedSliceParameter",
    inputs=5,
    rewrites=("begins_", "ends_", "strides_"),
    authority="tf.raw_ops.StridedSliceGrad; mindspore.ops.StridedSlice",
    shared=("unknown-value", "empty-input", "rank-above-8"),
    unusual={
        "new-axis-position": "It takes several new axes, or one after indices that remove theirs.",
        "kernel-masks": "It takes a graph for training on the device that slices with an open end.",
    },
    rules={
        "shape": "The gradient has the shape that input 1 spells out.",
        "gradient-size": "The incoming gradient has as many elements as the forward slice.",
        "malformed-bounds": "Begin, end and strides are integer vectors of one length, at most 8.",
        "invalid-index": "The index is one that the forward slice takes: no stride of 0, no second ellipsis, "
        "no more entries than axes, and no single position outside its axis.",
        "new-axis": "A new axis in the forward slice does not change the gradient's shape.",
        "new-axis-position": "New axes are valid wherever the forward slice has at most 8 dims, also after "
        "indices that remove their axes.",
        "kernel-bounds": Rule("Afterwards the struct holds each axis's begin, end and stride.", CODE_ONLY),
        "kernel-masks": Rule("A masked begin or end reaches the kernel as the axis's own.", CODE_ONLY),
        **SHAPE_OPERAND_RULES,
        **RESHAPED_RULES,
        **FLOAT_RULES,
    },
)
def strided_slice_grad(call: Call) -> Sequence[Tensor]:
    dy, shape, *vectors = call.inputs
    count = vectors[0].size
    call.require("malformed-bounds", all(v.shape == (count,) and v.dtype in INTEGERS for v in vectors))
    call.require("malformed-bounds", count <= MAX_RANK)
    dims = shape_operand(call, shape)
    call.require("rank-above-8", len(dims) <= MAX_RANK)
    bounds = list(zip(*map(call.values, vectors), strict=True))
    require_elements(call, "gradient-size", _forward_shape(call, dims, bounds), dy)
    prefer_floats(call, dy)
    only_ranges = count == len(dims) and not call.param("ellipsisMask_") and not call.param("shrinkAxisMask_")
    all_int32 = all(vector.dtype in INT32S for vector in vectors)
    call.may_refuse("not-int32", shape.dtype in INT32S and not all_int32)
    if new_axes := _flagged(call, "newAxisMask_", count):
        near_rank_8 = max(count, dy.rank) + len(new_axes) > MAX_RANK
        call.region("new-axis-position", near_rank_8 or new_axes[-1] >= dy.rank)
        call.region("new-axis", not call.is_in())
    elif only_ranges and all_int32 and all(stride > 0 for _, _, stride in bounds):
        _kernel_bounds(call, dims, bounds)
    return [dy.like(dims, format=layout(dy) if dy.rank == len(dims) else ANY)]
