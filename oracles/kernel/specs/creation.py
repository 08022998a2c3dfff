"""Kernels that make a tensor from a description, or describe one."""

import numpy as np

from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.operator import kernel

_FILLED = {"values": "Every element is the value."}


@kernel(
    "Fill", shape="Fill", dtypes="float32 int32 bool float16", authority="tf.fill", copies=True, rules=_FILLED
)
def fill(call: KernelCall, value: Array, dims: Array) -> Array:
    return np.full(call.shape, value)


@kernel(
    "FillV2",
    shape="FillV2",
    dtypes="float32 int32 bool float16",
    authority="mindspore.ops.FillV2",
    copies=True,
    rules={"values": "Every element is the value, which is input 1."},
)
def fill_v2(call: KernelCall, dims: Array, value: Array) -> Array:
    return np.full(call.shape, value)


@kernel(
    "OnesLike",
    shape="Common",
    dtypes="float32 int32 float16",
    authority="numpy.ones_like",
    copies=True,
    rules={"values": "Every element is 1."},
)
def ones_like(call: KernelCall, x: Array) -> Array:
    return np.ones_like(x)


@kernel(
    "ZerosLike",
    shape="Common",
    dtypes="float32 int32 float16",
    authority="numpy.zeros_like",
    copies=True,
    rules={"values": "Every element is 0."},
)
def zeros_like(call: KernelCall, x: Array) -> Array:
    return np.zeros_like(x)


@kernel(
    "Shape",
    shape="Shape",
    dtypes="float32 int32 int64 int8 uint8 bool float16",
    authority="tf.shape",
    copies=True,
    rules={"values": "The output lists the input's dims."},
)
def shape(call: KernelCall, x: Array) -> Array:
    return np.array(x.shape, np.int32)


@kernel(
    "Size",
    shape="Size",
    dtypes="float32 int32 float16",
    authority="tf.size",
    copies=True,
    rules={"values": "The output is the input's number of elements."},
)
def size(call: KernelCall, x: Array) -> Array:
    return np.array(x.size, np.int32)


@kernel(
    "Rank",
    shape="Rank",
    dtypes="float32 float16",
    authority="tf.rank",
    copies=True,
    rules={"values": "The output is the input's number of axes, in the type that inference gave it."},
)
def rank(call: KernelCall, x: Array) -> Array:
    call.also_right(np.array(x.ndim, x.dtype))
    return np.array(x.ndim, np.int32)
