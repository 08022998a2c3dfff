"""The operators that take a tensor apart, or make one from a shape."""

from itertools import accumulate

import numpy as np

from nnconform.core.dtypes import DTYPE_NAMES, float32
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import NUMPY_TYPES, Array
from nnconform.oracles.kernel.specs.fused import defined_if
from nnconform.oracles.lite.operator import lite
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION


@lite(
    "Split",
    dtypes="float32 int32",
    authority="ONNX Split",
    copies=True,
    rules={
        "values": "The outputs are the input's pieces along the axis, in order.",
        "uneven-pieces": "Without sizes, an axis that does not divide evenly has a smaller last piece.",
        "empty-piece": "A size may be 0.",
    },
)
def split(call: KernelCall, x: Array, given: Array | None = None) -> list[Array]:
    axis = call.param("axis")
    sizes = [shape[axis] for shape in call.shapes]
    call.unusual("empty-piece", 0 in sizes)
    call.region("uneven-pieces", given is None and not call.param("size_splits") and len(set(sizes)) > 1)
    return np.split(x, list(accumulate(sizes[:-1])), axis)


@lite(
    "SplitWithOverlap",
    dtypes="float32",
    authority=CODE_ONLY,
    copies=True,
    rules={
        "values": "Each output is its share of the axis, with extend_top before it and extend_bottom after."
    },
)
def split_with_overlap(call: KernelCall, x: Array) -> list[Array]:
    axis, count = call.param("split_dim"), call.output_count
    margins = zip(call.array("extend_top", count), call.array("extend_bottom", count), strict=True)
    pieces, border = [], 0
    for shape, (top, bottom) in zip(call.shapes, margins, strict=True):
        start = border - top
        pieces.append(x.take(np.arange(start, start + shape[axis]), axis))
        border = start + shape[axis] - bottom
    return pieces


@lite(
    "Unstack",
    dtypes="float32 int32",
    authority="tf.unstack",
    copies=True,
    rules={"values": "Output i is the input's slice i along the axis."},
)
def unstack(call: KernelCall, x: Array) -> list[Array]:
    return list(np.moveaxis(x, call.param("axis"), 0))


@lite(
    "BroadcastTo",
    dtypes="float32 int32 bool",
    authority="ONNX Expand; mindspore.ops.broadcast_to",
    copies=True,
    rules={
        "values": "The input is repeated along each axis that it lacks, or on which it has one element.",
        "scalar-input": "A scalar fills the output.",
    },
)
def broadcast_to(call: KernelCall, x: Array, target: Array | None = None) -> Array:
    call.region("scalar-input", not x.ndim)
    return np.broadcast_to(x, call.shape)


@lite(
    "ConstantOfShape",
    dtypes="int32",
    authority="ONNX ConstantOfShape",
    copies=True,
    rules={
        "values": "Every element is the value, in the type data_type.",
        "bool": Rule("A bool output may be refused.", CONVENTION),
    },
)
def constant_of_shape(call: KernelCall, dims: Array) -> Array:
    (value,), dtype = call.param("value"), DTYPE_NAMES.get(call.param("data_type"), "")
    defined_if(dtype in NUMPY_TYPES)
    call.may_refuse("bool", dtype == "bool")
    return np.full(call.shape, float32(value)).astype(NUMPY_TYPES[dtype])


@lite(
    "Select",
    dtypes="bool",
    authority="mindspore.ops.select",
    copies=True,
    rules={
        "values": "Each element comes from input 1 where the condition holds, and else from input 2.",
        "one-condition": "A condition of one value picks a whole input.",
    },
)
def select(call: KernelCall, condition: Array, if_true: Array, if_false: Array) -> Array:
    defined_if(if_true.shape == if_false.shape and (condition.size == 1 or condition.shape == if_true.shape))
    if condition.size == 1:
        call.form("one-condition")
        return if_true if condition.item() else if_false
    return np.where(condition, if_true, if_false)
