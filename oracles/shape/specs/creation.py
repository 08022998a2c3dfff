"""Operators that make a tensor from a description: fills, random numbers and sequences."""

from collections.abc import Container, Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import DTYPE_NAMES, FLOATS, INT32_MAX, INT32_MIN, INT32S, INTEGERS, MAX_RANK, sized
from nnconform.core.expectation import ANY, Decided
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CONVENTION, NARROWED, NO_KERNEL
from nnconform.oracles.shape.specs.core import RANGE_RULES, range_length
from nnconform.oracles.shape.specs.integer_inputs import (
    NARROW_RULES,
    mark_narrow,
    one_integer,
    one_integer_rules,
)
from nnconform.oracles.shape.specs.shapes import broadcast

_SHAPE_RULES: dict[str, str | Rule] = {
    "shape": "The output has the dims that the shape tensor lists; an empty list gives a scalar.",
    "shape-dtype": "A shape tensor that does not hold integers is refused.",
    "other-integer-shape": Rule(
        "A shape tensor of an unusual integer type may be refused, but not misread.",
        CONVENTION,
        screened=NARROWED,
    ),
    "shape-not-1d": "A shape tensor that is not 1-D may be refused; otherwise it is read flat.",
    "negative-dim": "A negative dim is refused.",
    "dim-outside-int32": Rule(
        "A dim that int32 cannot hold is refused.",
        "TensorC holds int32 dims",
        overflow=True,
        screened=NARROWED,
    ),
}
_SHAPE_SHARED = ("unknown-value", "rank-above-8", "empty-input")
_FILL_RULES: dict[str, str | Rule] = {
    **_SHAPE_RULES,
    **NARROW_RULES,
    "several-values": Rule(
        "A value of several elements may be refused; otherwise it broadcasts.", "numpy.full"
    ),
    "value-shape": "A value that is not one element and does not broadcast to the output is refused.",
}


def _requested_shape(call: Call, given: Tensor, usual_dtypes: Container[str] = INT32S) -> Shape:
    call.may_refuse("other-integer-shape", given.dtype in INTEGERS and given.dtype not in usual_dtypes)
    call.may_refuse("shape-not-1d", given.rank != 1)
    dims = call.values(given)
    call.require("shape-dtype", given.dtype in INTEGERS)
    call.require("rank-above-8", len(dims) <= MAX_RANK)
    call.require("dim-outside-int32", all(INT32_MIN <= dim <= INT32_MAX for dim in dims))
    call.require("negative-dim", min(dims, default=0) >= 0)
    return dims


def _filled(call: Call, value: Tensor, given: Tensor) -> Sequence[Tensor]:
    mark_narrow(call, given)
    dims = _requested_shape(call, given)
    if value.size != 1:
        padded = (1,) * (value.rank - len(dims)) + dims
        call.require("value-shape", broadcast(value.shape, padded) == padded)
        call.may_refuse("several-values")
    return [Tensor(dims, value.dtype, ANY)]


@operator(
    "Fill",
    inputs=2,
    exact_inputs=True,
    authority="tf.fill; numpy.full",
    shared=_SHAPE_SHARED,
    rules=_FILL_RULES,
)
def fill(call: Call) -> Sequence[Tensor]:
    value, given = call.inputs
    return _filled(call, value, given)


@operator(
    "FillV2",
    inputs=2,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.FillV2; numpy.full",
    shared=_SHAPE_SHARED,
    rules=_FILL_RULES,
)
def fill_v2(call: Call) -> Sequence[Tensor]:
    given, value = call.inputs
    return _filled(call, value, given)


@operator(
    "ConstantOfShape",
    struct="ConstantOfShapeParameter",
    inputs=1,
    exact_inputs=True,
    empty_is_valid=True,
    authority="ONNX ConstantOfShape",
    shared=_SHAPE_SHARED,
    rules=_SHAPE_RULES
    | {
        "other-dtype": Rule(
            "A data_type_ other than float32, float16, int32 and bool may be refused.", "Lite's model loader"
        )
    },
)
def constant_of_shape(call: Call) -> Sequence[Tensor]:
    dims = _requested_shape(call, call.inputs[0], ("int32", "int64"))
    dtype = DTYPE_NAMES.get(call.param("data_type_"), ANY)
    call.may_refuse("other-dtype", dtype not in ("float32", "float16", "int32", "bool"))
    return [Tensor(dims, dtype, ANY)]


@operator(
    "RandomStandardNormal",
    inputs=1,
    empty_is_valid=True,
    authority="mindspore.ops.StandardNormal",
    shared=_SHAPE_SHARED,
    rules=_SHAPE_RULES | NARROW_RULES,
)
@operator(
    "UniformReal",
    inputs=1,
    empty_is_valid=True,
    authority="mindspore.ops.UniformReal",
    shared=_SHAPE_SHARED,
    rules=_SHAPE_RULES | NARROW_RULES,
)
def random_of_shape(call: Call) -> Sequence[Tensor]:
    mark_narrow(call, call.inputs[0])
    return [Tensor(_requested_shape(call, call.inputs[0]), "float32", ANY)]


@operator(
    "RandomNormal",
    inputs=1,
    empty_is_valid=True,
    authority="ONNX RandomNormalLike",
    shared=("empty-input",),
    rules={
        "shape": "The output has the shape of the input.",
        "not-float": "A type that is not a float may be refused; the output has that type or float32.",
    },
)
def random_normal(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    if x.dtype in FLOATS:
        return [x.like()]
    call.may_refuse("not-float")
    return [x.like(dtype=call.decide("not-float", "float32", also=(sized(x.dtype),)))]


@operator(
    "LinSpace",
    inputs=3,
    authority="mindspore.ops.LinSpace; TensorFlow LinSpace",
    screened=NO_KERNEL,
    shared=("unknown-value", "empty-input"),
    rules={
        "shape": "The output is a vector of `num` values, of the type of the start.",
        "bound-not-scalar": "The start and the stop each hold one value.",
        "mixed-dtypes": "A stop of another type than the start may be refused.",
        **one_integer_rules("count"),
        "negative-count": "A negative count is refused.",
        "zero-count": Rule("A count of 0 gives an empty vector, or is refused.", "numpy.linspace"),
    },
)
def lin_space(call: Call) -> Sequence[Tensor]:
    start, stop, given = call.inputs
    count = one_integer(call, given, "count", constant=False)
    call.require("bound-not-scalar", start.size == stop.size == 1)
    call.require("negative-count", count >= 0)
    call.may_refuse("zero-count", count == 0)
    call.may_refuse("mixed-dtypes", start.dtype != stop.dtype)
    return [Tensor((count,), start.dtype, ANY)]


def _total(call: Call, lengths: Sequence[int]) -> int:
    """The sum of the rows' lengths, each of which may allow a second answer."""
    choices = [(length, *getattr(length, "alternatives", ())) for length in lengths]
    least, most = sum(map(min, choices)), sum(map(max, choices))
    call.require("dim-above-int32", max(lengths, default=0) <= INT32_MAX)
    call.require("total-above-int32", least <= INT32_MAX)
    rounded = next((length for length in lengths if isinstance(length, Decided)), None)
    if rounded is None:
        return least
    call.may_refuse("total-above-int32", most > INT32_MAX)
    rule = "total-above-int32" if most > INT32_MAX else rounded.rule
    return call.decide(rule, least, also=range(least, most + 1))


@operator(
    "RaggedRange",
    inputs=3,
    outputs=2,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.RaggedRange; tf.ragged.range",
    shared=("unknown-value", "dim-above-int32", "empty-input"),
    rules={
        "shape": "The outputs are rows + 1 splits, and the values of each row's range end to end.",
        "float-rounding": Rule(
            "A float32 range may be counted in float32 or in double.", "tf.range; numpy.arange"
        ),
        **RANGE_RULES,
        "total-above-int32": Rule(
            "Rows that together hold more than 2^31-1 values are refused.", "TensorC holds int32 dims", True
        ),
        "starts-rank": "The starts are a scalar or a vector.",
        "limits-or-deltas-rank": "The limits and the deltas are each a scalar or a vector.",
        "row-count": "The inputs that are vectors have one length; only a scalar broadcasts.",
        "mixed-dtypes": Rule(
            "The starts, limits and deltas have one type.",
            "mindspore.ops.RaggedRange; tf.raw_ops.RaggedRange",
        ),
        "other-dtype": Rule("Types other than int32 and float32 may be refused.", CONVENTION),
        "not-a-number": "A type that is not a real number is refused.",
    },
)
def ragged_range(call: Call) -> Sequence[Tensor]:
    starts, limits, deltas = call.inputs
    data = [call.values(bound) for bound in call.inputs]
    call.require("starts-rank", starts.rank <= 1)
    call.require("limits-or-deltas-rank", limits.rank <= 1 and deltas.rank <= 1)
    row_counts = {bound.shape[0] for bound in call.inputs if bound.shape}
    call.require("row-count", len(row_counts) <= 1)
    call.require("mixed-dtypes", sized(starts.dtype) == sized(limits.dtype) == sized(deltas.dtype))
    call.require("not-a-number", starts.dtype in INTEGERS or starts.dtype in FLOATS)
    call.may_refuse("other-dtype", any(bound.dtype not in ("int32", "float32") for bound in call.inputs))
    rows = max(row_counts, default=1)
    columns = [values if len(values) == rows else values * rows for values in data]
    lengths = [
        range_length(call, start, limit, delta, starts.dtype)
        for start, limit, delta in zip(*columns, strict=True)
    ]
    splits = Tensor((call.decide("shape", rows + 1),), "int32", ANY)
    return [splits, Tensor((_total(call, lengths),), starts.dtype, ANY)]
