"""Concat, Stack, Splice and Where: kernels that put an output together from several places."""

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.specs.reshaping import NO_SHAPE_FUNCTION
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION


@kernel(
    "Concat",
    shape="Concat",
    dtypes="float32 int32 bool",
    authority="numpy.concatenate",
    copies=True,
    shared=("empty-tensor",),
    rules={
        "values": "The inputs follow each other along the axis.",
        "bool": "Bool inputs are joined like any others.",
    },
)
def concat(call: KernelCall, first: Array, *rest: Array) -> Array:
    call.region("bool", first.dtype == bool)
    return np.concatenate((first, *rest), call.param("axis_"), dtype=first.dtype)


@kernel(
    "Stack",
    shape="Stack",
    dtypes="float32 int32",
    authority="numpy.stack",
    copies=True,
    shared=("empty-tensor",),
    rules={"values": "Input i is the output's slice i along the new axis."},
)
def stack(call: KernelCall, first: Array, *rest: Array) -> Array:
    return np.stack((first, *rest), call.param("axis_"), dtype=first.dtype)


@kernel(
    "Splice",
    shape="Splice",
    dtypes="float32 float16",
    authority=CODE_ONLY,
    copies=True,
    rules={
        "values": "Each output row is the frames that its forward indexes name, end to end.",
        "batch": "Every item of a batch is spliced, or the call is refused.",
    },
)
def splice(call: KernelCall, x: Array) -> Array:
    call.region("batch", len(x) > 1)
    return x[:, call.array("forward_indexes_", call.param("forward_indexes_dim_"))].reshape(call.shape)


@kernel(
    "Where",
    shape="Where",
    dtypes="float32 int32 bool float16",
    authority="numpy.where; tf.where",
    copies=True,
    sizes_outputs=lambda case: len(case.inputs) == 1,
    shared=("empty-tensor",),
    rules={
        "values": "Each element comes from input 1 where the condition holds, and else from input 2.",
        "broadcast": "The three inputs broadcast against each other.",
        "int32-broadcast": "The condition and int32 branches broadcast against each other.",
        "bool-branches": "The branches may be bool.",
        "condition-alone": "A condition alone gives the coordinates of its true elements, a row for each.",
    },
)
def where(call: KernelCall, condition: Array, x: Array | None = None, y: Array | None = None) -> Array:
    if x is None or y is None:
        call.form("condition-alone")
        return np.argwhere(condition).astype(np.int32)
    chosen = np.where(condition, x, y)
    call.region("bool-branches", x.dtype == bool)
    stretched = any(each.size not in (1, chosen.size) for each in (condition, x, y))
    call.region("int32-broadcast" if x.dtype == np.int32 else "broadcast", stretched)
    return chosen


@kernel(
    "NonZero",
    shape="",
    dtypes="bool",
    authority="ONNX NonZero",
    copies=True,
    is_inferred=False,
    screened=NO_SHAPE_FUNCTION,
    rules={
        "values": "The output has the coordinates of the true elements, a column for each.",
        "surplus-input": Rule("A second input is ignored, or refused.", CONVENTION),
    },
)
def non_zero(call: KernelCall, x: Array, unused: Array | None = None) -> Array:
    call.may_refuse("surplus-input", unused is not None)
    return np.argwhere(x).T.astype(np.int32)
