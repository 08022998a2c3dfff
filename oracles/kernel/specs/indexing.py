"""Kernels that look elements up by index, or choose them by their place or value."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.operator import Spec, kernel
from nnconform.oracles.shape.rules import CONVENTION

_NEGATIVE_INDEX = Rule("A negative index counts from the end.", "ONNX; numpy.take")
_STRAY_INDEX = (
    "An index outside its axis may give anything, but no memory is touched that is not the kernel's."
)


def _check_indices(call: KernelCall, indices: Array, lengths: Any) -> bool:
    """Returns whether any is negative."""
    if ((indices >= lengths) | (indices < np.negative(lengths))).any():
        call.unspecified("index-out-of-range")
    return bool(indices.min(initial=0) < 0)


@kernel(
    "Gather",
    shape="Gather",
    dtypes="float32 int32 bool float16",
    authority="numpy.take",
    copies=True,
    shared=("empty-tensor",),
    rules={
        "values": "Each index picks a slice along the axis.",
        "negative-axis": "A negative axis counts from the end.",
        "negative-index": _NEGATIVE_INDEX,
        "index-out-of-range": _STRAY_INDEX,
    },
)
def gather(call: KernelCall, x: Array, indices: Array, given: Array) -> Array:
    axis = int(given.flat[0])
    is_negative = _check_indices(call, indices, x.shape[axis])
    call.region("negative-axis", axis < 0)
    call.region("negative-index", is_negative)
    return x.take(indices.astype(np.int64), axis)


@kernel(
    "GatherD",
    shape="GatherD",
    dtypes="float32 int32 float16",
    authority="mindspore.ops.gather_elements; ONNX GatherElements",
    copies=True,
    rules={
        "values": "Each index stands for its own coordinate along the axis.",
        "short-indices": "The indices may be shorter than the input along the other axes.",
        "negative-index": _NEGATIVE_INDEX,
        "index-out-of-range": _STRAY_INDEX,
    },
)
def gather_d(call: KernelCall, x: Array, given: Array, indices: Array) -> Array:
    axis = int(given.flat[0]) % x.ndim
    call.region("negative-index", _check_indices(call, indices, x.shape[axis]))
    covered = x[*(slice(None if each == axis else dim) for each, dim in enumerate(indices.shape))]
    call.region("short-indices", covered.shape != x.shape)
    return np.take_along_axis(covered, indices, axis)


@kernel(
    "GatherNd",
    shape="GatherNd",
    dtypes="float32 int32 bool float16",
    authority="tf.gather_nd; ONNX GatherND",
    copies=True,
    rules={
        "values": "Each row of the indices is the leading coordinates of a slice.",
        "negative-index": Rule(
            "A negative index counts from the end, or is refused.", "ONNX GatherND; tf.gather_nd refuses it"
        ),
        "index-out-of-range": _STRAY_INDEX,
    },
)
def gather_nd(call: KernelCall, x: Array, indices: Array) -> Array:
    call.may_refuse("negative-index", _check_indices(call, indices, x.shape[: indices.shape[-1]]))
    return np.broadcast_to(x[*np.moveaxis(indices, -1, 0)], call.shape)


@kernel(
    "OneHot",
    shape="OneHot",
    dtypes="int32",
    authority="tf.one_hot; ONNX OneHot",
    copies=True,
    shared=("empty-tensor",),
    rules={
        "values": Rule(
            "Inputs 2 and 3 are the on and the off value; an index outside [0, depth) is all off.",
            "tf.one_hot",
        ),
        "onnx-form": Rule(
            "Input 2 alone is the off and the on value; a negative index wraps.", "ONNX OneHot"
        ),
        "int64-indices": "The indices may be int64.",
        "integer-values": Rule("On and off values that are not floats may be refused.", CONVENTION),
    },
)
def one_hot(call: KernelCall, indices: Array, given: Array, values: Array, off: Array | None = None) -> Array:
    depth = int(given.flat[0])
    call.unusual("int64-indices", indices.dtype == np.int64)
    call.may_refuse("integer-values", values.dtype.kind != "f")
    if off is None:
        call.form("onnx-form")
        indices = np.where(indices < 0, indices + depth, indices)
    on_value, off_value = (values.flat[1], values.flat[0]) if off is None else (values.flat[0], off.flat[0])
    hot = np.where(indices[..., None] == np.arange(depth), on_value, off_value).astype(values.dtype)
    return np.asarray(np.moveaxis(hot, -1, call.param("axis_")))


@kernel(
    "Unique",
    shape="Unique",
    dtypes="float32 int32 float16",
    authority="tf.unique",
    copies=True,
    sizes_outputs=lambda _: True,
    rules={
        "values": "The outputs are the values in order of first appearance, and each element's place there."
    },
)
def unique(call: KernelCall, x: Array) -> list[Array]:
    if x.ndim != 1:
        raise ValueError("only the shape function can say whether this is flattened")
    _, firsts, places = np.unique(x, return_index=True, return_inverse=True, equal_nan=False)
    order = np.argsort(firsts)
    return [x[firsts[order]], np.argsort(order)[places].astype(np.int32)]


def _triangle(name: str, side: str) -> Callable[[Spec], Spec]:
    return kernel(
        name,
        shape="TriuTril",
        dtypes="float32 int32 int64 int16 int8 uint8 bool float64 float16",
        authority=f"numpy.{name.lower()}",
        copies=True,
        rules={"values": f"The elements {side} the diagonal that input 1 names, or the main one, are 0."},
    )


def _diagonal(x: Array, given: Array | None) -> int:
    beyond = sum(x.shape[-2:])
    return 0 if given is None else min(max(int(given.flat[0]), -beyond), beyond)


@_triangle("Tril", "above")
def tril(call: KernelCall, x: Array, diagonal: Array | None = None) -> Array:
    return np.tril(x, _diagonal(x, diagonal))


@_triangle("Triu", "below")
def triu(call: KernelCall, x: Array, diagonal: Array | None = None) -> Array:
    return np.triu(x, _diagonal(x, diagonal))
