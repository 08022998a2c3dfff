"""Operators on sparse tensors, which are held as coordinates, values and a dense shape."""

import math
from typing import Any

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.specs.fused import defined_if
from nnconform.oracles.kernel.tolerances import LONG_SUM
from nnconform.oracles.lite.operator import lite
from nnconform.oracles.lite.specs.scatter import added_at
from nnconform.oracles.shape.rules import CONVENTION


def _are_inside(indices: Array, dims: Any) -> bool:
    return bool(((indices >= 0) & (indices < dims)).all())


@lite(
    "SparseToDense",
    dtypes="int32",
    authority="tf.raw_ops.SparseToDense",
    copies=True,
    rules={
        "values": "The output holds each value at its index, and the default elsewhere.",
        "one-value": "A single value stands at every index.",
        "scalar-value": "That value may be a scalar.",
        "variable-values": Rule(
            "Values or a default that are not constant are used, or refused.", CONVENTION
        ),
        "vector-indices": "For a 1-D output, the indices may be a vector or a scalar.",
    },
)
def sparse_to_dense(call: KernelCall, indices: Array, dims: Array, values: Array, default: Array) -> Array:
    rows = indices.reshape(-1, dims.size)
    defined_if(_are_inside(rows, dims) and len(np.unique(rows, axis=0)) == len(rows))
    call.may_refuse("variable-values", not call.is_constant(2) or not call.is_constant(3))
    call.region("scalar-value", not values.ndim)
    call.region("vector-indices", indices.ndim < 2)
    call.region("one-value", values.size < len(rows))
    dense = np.full(call.shape, default.item(), values.dtype)
    dense[*rows.T] = values
    return dense


@lite(
    "SparseReshape",
    dtypes="int32",
    authority="tf.sparse.reshape",
    copies=True,
    rules={
        "values": "Each index names the same element in the new shape, which is output 1.",
        "wildcard": "A -1 in the new shape stands for what is left.",
    },
)
def sparse_reshape(call: KernelCall, indices: Array, old: Array, new: Array) -> list[Array]:
    call.region("wildcard", -1 in new)
    size = math.prod(old.tolist())
    dims = np.where(new == -1, size // abs(math.prod(new.tolist())), new)
    defined_if(math.prod(dims.tolist()) == size)
    moved = np.unravel_index(np.ravel_multi_index(tuple(indices.T), old.tolist()), dims.tolist())
    return [np.stack(moved, 1).astype(indices.dtype), dims]


@lite(
    "SparseSegmentSum",
    dtypes="float32 int32",
    authority="tf.sparse.segment_sum",
    tolerance=LONG_SUM,
    sizes_outputs=lambda _: True,
    rules={
        "values": "Row i is the sum of the input's rows whose indices have the segment id i.",
        "missing-segment": "An id that is left out gives a row of 0, or is refused.",
    },
)
def sparse_segment_sum(call: KernelCall, x: Array, indices: Array, ids: Array) -> Output:
    defined_if(_are_inside(indices, len(x)) and _are_inside(ids, 2**16) and (np.diff(ids) >= 0).all())
    call.may_refuse("missing-segment", len(set(ids.tolist())) <= ids[-1])
    return added_at(np.zeros((ids[-1] + 1, *x.shape[1:]), x.dtype), ids, x[indices], ids.size)


@lite(
    "SparseFillEmptyRows",
    dtypes="float32 int32",
    authority="tf.sparse.fill_empty_rows",
    copies=True,
    sizes_outputs=lambda _: True,
    rules={
        "values": "Each empty row gets the default in its first column. The outputs are the indices and the "
        "values in the order of their rows, which rows were empty, and where each given value now stands."
    },
)
def sparse_fill_empty_rows(
    call: KernelCall, indices: Array, values: Array, dims: Array, default: Array
) -> list[Array]:
    defined_if(_are_inside(indices, dims) and dims[0] < 2**16)
    is_empty = ~np.isin(np.arange(dims[0]), indices[:, 0])
    added = np.zeros((is_empty.sum(), dims.size), indices.dtype)
    added[:, 0] = np.flatnonzero(is_empty)
    every_index = np.concatenate([indices, added])
    every_value = np.concatenate([values, np.full(len(added), default.item(), values.dtype)])
    order = np.argsort(every_index[:, 0], kind="stable")
    places = np.argsort(order)[: len(indices)].astype(indices.dtype)
    return [every_index[order], every_value[order], is_empty, places][: call.output_count]
