"""The Reshape family, and the kernels that reorder elements: Transpose, ReverseV2 and BatchToSpace."""

import math

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.shape.rules import CODE_ONLY

NO_SHAPE_FUNCTION = "The operator has no shape function, so Lite cannot run it; importers emit another one."


def reshaped(call: KernelCall, x: Array, *_: Array) -> Array:
    return x.reshape(call.shape)


for _name, _dtypes, _authority in (
    ("Reshape", "float32 int32 bool float16", "numpy.reshape"),
    ("Flatten", "float32 int32 float16", "ONNX Flatten"),
    ("FlattenGrad", "float32 float16", "the gradient of mindspore.ops.Flatten"),
    ("Squeeze", "float32 int32 bool float16", "numpy.squeeze"),
    ("Unsqueeze", "float32 int32 int64 uint8 bool float16", "ONNX Unsqueeze"),
    ("ExpandDims", "float32 int32 int8 bool float16", "numpy.expand_dims"),
):
    _rules = {"values": "The output has the input's elements, in their order."}
    kernel(_name, shape=_name, dtypes=_dtypes, authority=_authority, copies=True, rules=_rules)(reshaped)


@kernel(
    "Transpose",
    shape="Transpose",
    dtypes="float32 int32 float16",
    authority="numpy.transpose",
    copies=True,
    shared=("empty-tensor",),
    rules={
        "values": "Axis i of the output is axis perm[i] of the input.",
        "rank-above-6": "An input of 7 or 8 axes is permuted like any other.",
        "int64-permutation": Rule("The permutation may be int64.", "mindspore.ops.transpose"),
        "four-axes-on-rank-3": Rule(
            "A permutation of four axes swaps the last two of a 3-D input, as inference has it.", CODE_ONLY
        ),
    },
)
def transpose(call: KernelCall, x: Array, order: Array) -> Array:
    call.region("rank-above-6", x.ndim > 6)
    call.region("int64-permutation", order.dtype == np.int64)
    if (x.ndim, order.size) == (3, 4):
        call.region("four-axes-on-rank-3")
        return x.swapaxes(1, 2)
    return x.transpose(order.ravel().tolist() or None)


@kernel(
    "ReverseV2",
    shape="Common",
    struct="ReverseParameter",
    dtypes="float32 int32",
    authority="mindspore.ops.ReverseV2; numpy.flip",
    copies=True,
    shared=("empty-tensor",),
    rules={
        "values": "The order of the elements is reversed along each axis that is named.",
        "uneven-tasks": "An input is reversed also where the threads get unequal shares of it.",
        "rank-above-4": "An input of more than 4 axes is reversed like any other, or refused.",
    },
)
def reverse(call: KernelCall, x: Array) -> Array:
    axes = call.array("axis_", min(call.param("num_axis_"), x.ndim + 1))
    call.may_refuse("rank-above-4", x.ndim > 4)
    call.region("uneven-tasks", x.ndim <= 4 and x.size > call.threads and x.size % call.threads)
    if not axes:
        raise ValueError("no axes")
    return np.flip(x, tuple(axes))


def batch_to_space(
    call: KernelCall, x: Array, blocks: Array | None = None, crops: Array | None = None
) -> Array:
    if blocks is None or crops is None:
        sizes, margins = call.array("block_shape_", 2), call.array("crops_", 4)
    else:
        call.form("tensor-form")
        sizes, margins = blocks.ravel().tolist(), crops.ravel().tolist()
    call.region("crops", any(margins))
    channels_first = call.inputs[0].format.startswith("NC")
    x = np.moveaxis(x, 1, -1) if channels_first else x
    count, batch = len(sizes), x.shape[0] // math.prod(sizes)
    spatial, rest = x.shape[1 : count + 1], x.shape[count + 1 :]
    # From [blocks..., batch, spatial..., rest] to [batch, spatial 0, block 0, spatial 1, block 1, ..., rest].
    interleaved = np.moveaxis(
        x.reshape(*sizes, batch, *x.shape[1:]), range(count), range(2, 2 * count + 1, 2)
    )
    whole = interleaved.reshape(batch, *(dim * size for dim, size in zip(spatial, sizes, strict=True)), *rest)
    kept = [slice(margins[2 * i], whole.shape[i + 1] - margins[2 * i + 1]) for i in range(count)]
    return np.moveaxis(whole[:, *kept], -1, 1) if channels_first else whole[:, *kept]


for _name in ("BatchToSpace", "BatchToSpaceND"):
    kernel(
        _name,
        shape="BatchToSpace",
        dtypes="float32 float16",
        authority="tf.batch_to_space",
        copies=True,
        is_inferred=_name == "BatchToSpace",
        screened=NO_SHAPE_FUNCTION * (_name == "BatchToSpaceND"),
        rules={
            "values": "The batch is read as [block height, block width, batch], and each image fills one "
            "place of every block.",
            "tensor-form": "The blocks and the crops may come as inputs 1 and 2.",
            "crops": "The crops are taken off each side of the enlarged image.",
        },
    )(batch_to_space)
