"""The operators that write, add or look up elements at given indices."""

from collections.abc import Sequence

import numpy as np

from nnconform.core.dtypes import float32
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.specs.fused import defined_if, is_beyond_float32
from nnconform.oracles.kernel.tolerances import LONG_SUM, growth, scale_of_sum
from nnconform.oracles.lite.operator import lite

_STRAY_INDEX = (
    "An index outside its axis may give anything, but no memory is touched that is not the model's."
)
_INDEX_RULES: dict[str, str | Rule] = {
    "negative-index": Rule("A negative index counts from the end, or is refused.", "ONNX ScatterND"),
    "index-out-of-range": _STRAY_INDEX,
}
_REPEATS_ADD_UP = {"repeated-index": "Updates that have the same index add up."}


def _places(call: KernelCall, indices: Array, dims: Sequence[int]) -> tuple[Array, ...]:
    """The coordinates as a NumPy index, under `_INDEX_RULES`."""
    defined_if(indices.ndim > 1 and indices.shape[-1])
    lengths = np.array(dims[: indices.shape[-1]])
    if ((indices >= lengths) | (indices < -lengths)).any():
        call.unspecified("index-out-of-range")
    call.may_refuse("negative-index", (indices < 0).any())
    return tuple(np.moveaxis(indices, -1, 0))


def _hits(call: KernelCall, places: tuple[Array, ...]) -> Array:
    """How many updates each element gets."""
    hits = np.zeros(call.shape, int)
    np.add.at(hits, places, 1)
    call.region("repeated-index", hits.max(initial=0) > 1)
    return hits


def added_at(x: Array, places: Array | tuple[Array, ...], updates: Array, most_terms: int) -> Output:
    """For LONG_SUM. Updates that have the same place add up."""
    sums, magnitudes = x.copy(), np.array(np.abs(x))
    np.add.at(sums, places, updates)
    np.add.at(magnitudes, places, np.abs(updates))
    return Output(sums, scale_of_sum(magnitudes, magnitudes, most_terms, "float32"))


def _added(call: KernelCall, x: Array, indices: Array, updates: Array) -> Output:
    places = _places(call, indices, x.shape)
    return added_at(x, places, updates, _hits(call, places).max(initial=0) + 1)


@lite(
    "ScatterNd",
    dtypes="float32 int32",
    authority="tf.scatter_nd",
    tolerance=LONG_SUM,
    rules={
        "values": "The output is 0, but for the slices that the indices name, which hold the updates.",
        **_REPEATS_ADD_UP,
        **_INDEX_RULES,
    },
)
def scatter_nd(call: KernelCall, indices: Array, updates: Array, dims: Array) -> Output:
    return _added(call, np.zeros(call.shape, updates.dtype), indices, updates)


@lite(
    "TensorScatterAdd",
    dtypes="float32 int32",
    authority="tf.tensor_scatter_nd_add; ONNX ScatterND",
    tolerance=LONG_SUM,
    rules={
        "values": "The updates are added to the slices that the indices name.",
        **_REPEATS_ADD_UP,
        **_INDEX_RULES,
    },
)
def tensor_scatter_add(call: KernelCall, x: Array, indices: Array, updates: Array) -> Output:
    return _added(call, x, indices, updates)


@lite(
    "ScatterNdUpdate",
    dtypes="float32 int32",
    authority="ONNX ScatterND",
    copies=True,
    rules={
        "values": "The output is the input, with the updates in the slices that the indices name.",
        "repeated-index": "An element that several updates name is open.",
        **_INDEX_RULES,
    },
)
def scatter_nd_update(call: KernelCall, x: Array, indices: Array, updates: Array) -> Output:
    places, updated = _places(call, indices, x.shape), x.copy()
    updated[places] = updates
    return Output(updated, free=_hits(call, places) > 1)


@lite(
    "InvertPermutation",
    dtypes="int32",
    authority="tf.math.invert_permutation",
    copies=True,
    rules={"values": "Element x[i] of the output is i."},
)
def invert_permutation(call: KernelCall, x: Array) -> Array:
    defined_if(sorted(x.tolist()) == list(range(x.size)))
    return np.argsort(x).astype(x.dtype)


@lite(
    "EmbeddingLookupFusion",
    dtypes="float32",
    authority="tf.nn.embedding_lookup",
    tolerance=LONG_SUM._replace(of="its magnitude, times what the length of a row adds"),
    rules={
        "values": "Each id picks a row of the table.",
        "several-tables": "Several tables hold runs of ids or, as in TensorFlow, take the ids in turns.",
        "max-norm": "A row whose L2 norm is above a max_norm other than 0 is scaled down to it.",
        "index-out-of-range": _STRAY_INDEX,
    },
)
def embedding_lookup(call: KernelCall, first: Array, *others: Array) -> Output:
    *tables, ids = first, *others
    table, limit = np.concatenate(tables), float32(call.param("max_norm"))
    if ((ids < 0) | (ids >= len(table))).any():
        call.unspecified("index-out-of-range")
    call.region("max-norm", limit)
    call.region("several-tables", len(tables) > 1)

    def looked_up(rows: Array) -> Output:
        squares = np.square(rows).sum(tuple(range(1, rows.ndim)), keepdims=True)
        values = (rows * limit / np.maximum(np.sqrt(squares), limit) if limit else rows)[ids]
        is_open = is_beyond_float32(squares)[ids] if limit else None
        return Output(values, np.abs(values) * growth(rows[0].size, "float32"), free=is_open)

    if len(tables) > 1 and len(set(map(len, tables))) == 1:
        call.also_right(looked_up(np.stack(tables, 1).reshape(table.shape)))
    return looked_up(table)


@lite(
    "UnsortedSegmentSum",
    dtypes="float32 int32",
    authority="tf.math.unsorted_segment_sum",
    tolerance=LONG_SUM,
    rules={
        "values": "Segment i is the sum of the input's slices whose id is i, or 0 if there are none.",
        "negative-id": "A slice with a negative id is dropped.",
        "ids-of-several-dims": "The ids may cover several of the input's first dims.",
    },
)
def unsorted_segment_sum(call: KernelCall, x: Array, ids: Array, count: Array) -> Output:
    defined_if((ids < call.shape[0]).all())
    call.unusual("negative-id", (ids < 0).any())
    call.region("ids-of-several-dims", ids.ndim > 1)
    return added_at(np.zeros(call.shape, x.dtype), ids[ids >= 0], x[ids >= 0], ids.size)
