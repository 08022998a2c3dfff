"""Operators that reduce, rank or scan the elements along an axis."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import FLOATS, INT32_MAX, INT32_MIN, INT32S
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION, NARROWED
from nnconform.oracles.shape.specs.integer_inputs import checked_axis, one_integer, one_integer_rules

_AXIS_OUT_OF_RANGE = "An axis outside the input's rank is refused."
_SCALAR_INPUT = Rule(
    "A scalar with the axis 0 or -1 may be refused.", "NumPy and PyTorch take it; TensorFlow does not"
)


@operator(
    "Reduce",
    struct="ReduceParameter",
    inputs=(1, 2),
    empty_is_valid=True,
    authority="mindspore.ops.ReduceSum and the other reductions; numpy.sum",
    shared=("unknown-value", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "Each listed axis is dropped, or becomes 1 with keep_dims_.",
        "all-axes": "Without axes, or with an empty list, every axis is reduced.",
        "to-end": Rule(
            "With reduce_to_end_, the one listed axis and all after it are reduced.", "Caffe Reduction layer"
        ),
        "to-end-keeping-dims": Rule(
            "With both reduce_to_end_ and keep_dims_, the axes are kept or dropped.", "Caffe has no keep_dims"
        ),
        "to-end-axis-count": Rule("reduce_to_end_ with several axes is refused.", CODE_ONLY),
        "to-end-axis-out-of-range": Rule(_AXIS_OUT_OF_RANGE, "Caffe Reduction layer"),
        "axis-out-of-range": _AXIS_OUT_OF_RANGE,
        "axis-beyond-int32": Rule(
            "An axis that int32 cannot hold is refused, not truncated.", overflow=True, screened=NARROWED
        ),
        "repeated-axis": Rule(
            "An axis that is listed twice counts once, or is refused.",
            "ONNX Runtime takes it; NumPy does not",
        ),
        "scalar-input": _SCALAR_INPUT,
        "empty-axis": Rule("A reduction over no elements may be refused.", "numpy.max"),
        "unusual-axes": Rule("Axes that are not an int32 scalar or vector may be refused.", CONVENTION),
    },
)
def reduce(call: Call) -> Sequence[Tensor]:
    x, *given = call.inputs
    keep = call.param("keep_dims_")
    if not given or not given[0].size:
        call.form("all-axes")
        call.may_refuse("unusual-axes", given and given[0].rank > 1)
        axes: Sequence[int] = range(x.rank)
    else:
        axes = _listed_axes(call, given[0], x.rank)
    call.may_refuse("empty-axis", any(x.shape[axis] == 0 for axis in axes))
    dropped = x.like([dim for axis, dim in enumerate(x.shape) if axis not in axes])
    if keep and call.param("reduce_to_end_"):
        call.may_refuse("to-end-keeping-dims")
        call.also_allow(dropped)
    return [x.like([1 if axis in axes else dim for axis, dim in enumerate(x.shape)]) if keep else dropped]


def _listed_axes(call: Call, given: Tensor, rank: int) -> Sequence[int]:
    to_end = call.param("reduce_to_end_")
    values = call.constant(given)
    call.require("axis-beyond-int32", all(INT32_MIN <= value <= INT32_MAX for value in values))
    call.require("to-end-axis-count", not to_end or len(values) == 1)
    bound = max(rank, 1)
    in_range = all(-bound <= value < bound for value in values)
    call.require("to-end-axis-out-of-range" if to_end else "axis-out-of-range", in_range)
    call.may_refuse("unusual-axes", given.rank > 1 or given.dtype not in INT32S)
    if not rank:
        call.may_refuse("scalar-input")
        return ()
    axes = [int(value) % rank for value in values]
    call.may_refuse("repeated-axis", len(set(axes)) < len(axes))
    if to_end:
        call.form("to-end")
        return range(axes[0], rank)
    return axes


@operator(
    "ArgMinMax",
    struct="ArgMinMaxParameter",
    inputs=1,
    outputs=(1, 2),
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.ArgMaxWithValue; numpy.argmax",
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The axis is dropped, or becomes 1 with keep_dims_. The outputs are int32 indices and then "
        "values; a single one holds the values if out_value_ is set.",
        "top-several": Rule("With topk_ above 1, the axis has that length.", "Caffe ArgMax layer"),
        "topk-under-1": Rule("A topk_ under 1 is refused.", "Caffe ArgMax layer"),
        "topk-above-dim": Rule("A topk_ above the length of the axis is refused.", "Caffe ArgMax layer"),
        "empty-axis": "An empty axis has no extreme, and is refused.",
        "axis-out-of-range": _AXIS_OUT_OF_RANGE,
        "scalar-input": _SCALAR_INPUT,
    },
)
def arg_min_max(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    dims, count = list(x.shape or (1,)), call.param("topk_")
    axis = checked_axis(call, call.param("axis_"), len(dims))
    call.require("topk-under-1", count >= 1)
    call.require("empty-axis", dims[axis])
    call.require("topk-above-dim", count <= dims[axis])
    call.may_refuse("scalar-input", not x.rank)
    if count > 1:
        call.form("top-several")
    dims[axis : axis + 1] = [count] if x.rank and (count > 1 or call.param("keep_dims_")) else []
    indices, values = x.like(dims, "int32"), x.like(dims)
    if call.output_count == 2:
        return [indices, values]
    return [values if call.param("out_value_") else indices]


@operator(
    "TopK",
    struct="TopkParameter",
    inputs=2,
    outputs=2,
    empty_is_valid=True,
    authority="mindspore.ops.topk; ONNX TopK",
    shared=("unknown-value", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The values and their int32 indices have the input's shape, with k at axis_.",
        "zero-k": Rule(
            "A k of 0 gives empty outputs, or is refused.", "tf.math.top_k takes it; ONNX does not"
        ),
        "negative-k": "A negative k is refused.",
        "k-above-dim": "A k above the length of the axis is refused.",
        "axis-out-of-range": _AXIS_OUT_OF_RANGE,
        **one_integer_rules("k"),
    },
)
def top_k(call: Call) -> Sequence[Tensor]:
    x, given = call.inputs
    k = one_integer(call, given, "k", constant=False)
    axis = checked_axis(call, call.param("axis_"), x.rank)
    call.require("negative-k", k >= 0)
    call.require("k-above-dim", k <= x.shape[axis])
    call.may_refuse("zero-k", k == 0)
    dims = (*x.shape[:axis], k, *x.shape[axis + 1 :])
    return [x.like(dims), x.like(dims, "int32")]


@operator(
    "Cumsum",
    inputs=(1, 2),
    empty_is_valid=True,
    authority="mindspore.ops.cumsum; ONNX CumSum",
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The output has the input's shape.",
        "axis-out-of-range": "A constant axis outside the input's rank is refused.",
        "computed-axis": Rule("An axis that is not constant may be deferred or refused.", CONVENTION),
        "unusual-axis": Rule("An axis that is missing, or is not one int32, may be refused.", CONVENTION),
        "scalar-input": _SCALAR_INPUT,
    },
)
def cumsum(call: Call) -> Sequence[Tensor]:
    x, *given = call.inputs
    for axis in given:
        if axis.data is None:
            call.may_defer("computed-axis")
            call.may_refuse("computed-axis")
        elif axis.data and axis.dtype not in FLOATS:
            checked_axis(call, axis.data[0], max(x.rank, 1))
    call.may_refuse("unusual-axis", not given or given[0].size != 1 or given[0].dtype not in INT32S)
    if not x.rank:
        call.may_refuse("scalar-input")
        call.also_allow(x.like((1,)))
    return [x.like()]


@operator(
    "Unique",
    inputs=1,
    outputs=2,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.unique; tf.unique",
    shared=("empty-input",),
    rules={
        "shape": Rule(
            "The int32 indices have the input's length. The values are deferred, or get that length as an "
            "upper bound, which the kernel lowers.",
            CODE_ONLY,
        ),
        "not-1d": "An input that is not 1-D is refused or flattened: the unique values are always a vector.",
    },
)
def unique(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    call.may_always_defer()
    values = x.like((x.size,))
    if x.rank != 1:
        call.may_refuse("not-1d")
        call.also_allow(values, values.like(dtype="int32"))
    return [values, x.like(dtype="int32")]
