"""Operators that write or add elements at given indices."""

from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import INT32S, INTEGERS, sized
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CONVENTION, DIM_INFERRED_AGAIN, EMPTY_CONSTANT, NARROWED
from nnconform.oracles.shape.specs.indexing import UNUSUAL_INDICES, check_index_dtype
from nnconform.oracles.shape.specs.integer_inputs import one_integer, one_integer_rules

_OUTPUT_SHAPE_RULES: dict[str, str | Rule] = {
    "shape-not-integers": "A shape tensor that does not hold integers is refused.",
    "shape-not-int32": Rule("A shape of another integer type may be refused, but not misread.", CONVENTION),
    "shape-not-1d": "A shape tensor that is not 1-D may be refused; otherwise it is read flat.",
    "negative-dim": "A negative dim in the shape is refused.",
    "degenerate-output": "A shape that is empty or holds a 0 may be refused.",
}
_UPDATE_RULES: dict[str, str | Rule] = {
    "indices-shape": "Indices of rank 0, or of more coordinates than the output has axes, are refused.",
    "updates-shape": "For indices of shape [..., n], the updates have the shape [...] followed by the "
    "output's dims from axis n on.",
    "vector-indices": Rule(
        "1-D indices may be refused; otherwise they are one index, or one coordinate each.",
        "MindSpore and tf.scatter_nd refuse them; ONNX ScatterND reads them as one index",
    ),
    "unusual-indices": UNUSUAL_INDICES,
}


def _output_shape(call: Call, given: Tensor, *, constant: bool) -> Shape:
    call.require("shape-not-integers", given.dtype in INTEGERS)
    dims = () if not given.size else call.constant(given) if constant else call.values(given)
    call.may_refuse("shape-not-int32", given.dtype not in INT32S)
    call.may_refuse("shape-not-1d", given.rank != 1)
    call.require("negative-dim", min(dims, default=0) >= 0)
    call.may_refuse("degenerate-output", not dims or 0 in dims)
    return dims


def _check_updates(call: Call, indices: Tensor, updates: Tensor, dims: Shape) -> None:
    check_index_dtype(call, indices)
    if indices.rank == 1:
        call.may_refuse("vector-indices")
        if dims and updates.shape == indices.shape + dims[1:]:
            return
    call.require("indices-shape", indices.rank and indices.shape[-1] <= len(dims))
    call.require("updates-shape", updates.shape == indices.shape[:-1] + dims[indices.shape[-1] :])


@operator(
    "ScatterNd",
    inputs=3,
    exact_inputs=True,
    authority="mindspore.ops.scatter_nd; tf.scatter_nd",
    shared=("unknown-value", "empty-input", "rank-above-8"),
    screened={"shape-not-int32": NARROWED},
    rules={
        "shape": "The output has the shape in input 2 and the type of the updates.",
        **_OUTPUT_SHAPE_RULES,
        **_UPDATE_RULES,
    },
)
def scatter_nd(call: Call) -> Sequence[Tensor]:
    indices, updates, given = call.inputs
    dims = _output_shape(call, given, constant=False)
    _check_updates(call, indices, updates, dims)
    return [updates.like(dims)]


@operator(
    "ScatterNdUpdate",
    inputs=3,
    exact_inputs=True,
    authority="mindspore.ops.ScatterNdUpdate; ONNX ScatterND",
    shared=("empty-input",),
    rules={
        "shape": "The output has the shape and the type of the first input.",
        "updates-dtype": "Updates of another type than the first input are refused.",
        **_UPDATE_RULES,
    },
)
def scatter_nd_update(call: Call) -> Sequence[Tensor]:
    x, indices, updates = call.inputs
    call.require("updates-dtype", sized(updates.dtype) == sized(x.dtype))
    call.may_refuse("updates-dtype", updates.dtype != x.dtype)
    _check_updates(call, indices, updates, x.shape)
    return [x.like()]


@operator(
    "UnsortedSegmentSum",
    struct="UnsortedSegmentSumParameter",
    inputs=3,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.unsorted_segment_sum; tf.math.unsorted_segment_sum",
    shared=("unknown-value", "empty-input", "rank-above-8"),
    screened={**DIM_INFERRED_AGAIN, "empty-count": EMPTY_CONSTANT},
    rules={
        "shape": "The segment count in input 2 takes the place of the dims that the ids cover.",
        "ids-not-a-prefix": "Ids whose shape is not a prefix of the input's are refused.",
        "scalar-ids": "A scalar id covers no dim as in TensorFlow, or is refused.",
        "negative-count": "A negative segment count is refused.",
        "zero-count": "A segment count of 0 gives an empty output as in TensorFlow, or is refused.",
        "unusual-indices": UNUSUAL_INDICES,
        **one_integer_rules("count"),
    },
)
def unsorted_segment_sum(call: Call) -> Sequence[Tensor]:
    x, ids, given = call.inputs
    count = one_integer(call, given, "count")
    call.require("negative-count", count >= 0)
    call.require("ids-not-a-prefix", x.shape[: ids.rank] == ids.shape)
    call.may_refuse("scalar-ids", not ids.rank)
    call.may_refuse("zero-count", count == 0)
    check_index_dtype(call, ids)
    return [x.like((count, *x.shape[ids.rank :]))]


@operator(
    "SparseToDense",
    inputs=(3, 4),
    authority="tf.raw_ops.SparseToDense",
    shared=("unknown-value", "empty-input", "rank-above-8"),
    rules={
        "shape": "The output has the shape in input 1.",
        "values-dtype": "The output has the type of the values, whatever the type of the shape.",
        "indices-shape": "The indices are [count, output rank], or a scalar or vector for a 1-D output.",
        "values-shape": "There is one value, or one for each index, and the default is not empty.",
        "unusual-default": "A default that is missing, or is not one value of the same type, may be refused.",
        "unusual-indices": UNUSUAL_INDICES,
        **_OUTPUT_SHAPE_RULES,
    },
)
def sparse_to_dense(call: Call) -> Sequence[Tensor]:
    indices, given, values, *default = call.inputs
    dims = _output_shape(call, given, constant=True)
    count, coordinates = (*indices.shape, 1, 1)[:2]
    call.require("indices-shape", indices.rank <= 2 and coordinates == len(dims))
    call.require("values-shape", values.shape in ((), (1,), (count,)) and all(each.size for each in default))
    call.may_refuse("unusual-default", not default or default[0].size > 1 or default[0].dtype != values.dtype)
    check_index_dtype(call, indices)
    dtype = values.dtype if values.dtype == given.dtype else call.decide("values-dtype", sized(values.dtype))
    return [Tensor(dims, dtype, ANY)]
