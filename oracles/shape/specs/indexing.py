"""Operators that look elements up by index."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import INTEGERS, sized
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import MANY, operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION, EMPTY_CONSTANT
from nnconform.oracles.shape.specs.integer_inputs import checked_axis, one_integer, one_integer_rules

UNUSUAL_INDICES = Rule("Indices that are not int32 or int64 may be refused.", CONVENTION)
_QUANTISED_WEIGHT, _QUANTISED_DYNAMICALLY = 4, 6


def check_index_dtype(call: Call, indices: Tensor) -> None:
    call.may_refuse("unusual-indices", indices.dtype not in ("int32", "int64"))


@operator(
    "Gather",
    struct="GatherParameter",
    inputs=3,
    empty_is_valid=True,
    authority="mindspore.ops.gather; numpy.take; ONNX Gather",
    shared=("unknown-value", "empty-input", "rank-above-8", "reuse-at-another-rank"),
    rules={
        "shape": "The shape of the indices takes the place of the axis that input 2 names.",
        "dequantised": Rule(
            "An int8 or int16 table gives float32 under weight or dynamic quantisation.", CODE_ONLY
        ),
        "axis-out-of-range": "An axis outside the input's rank is refused.",
        "index-out-of-range": Rule(
            "Indices that are known to lie outside the axis may be refused.",
            "numpy.take refuses them; tf.gather on a GPU gives zeros",
        ),
        "unusual-indices": UNUSUAL_INDICES,
        **one_integer_rules("axis"),
    },
)
def gather(call: Call) -> Sequence[Tensor]:
    x, indices, given = call.inputs
    axis = checked_axis(call, one_integer(call, given, "axis"), x.rank)
    check_index_dtype(call, indices)
    length = x.shape[axis]
    stray = any(not -length <= index < length for index in indices.data or ())
    call.may_refuse("index-out-of-range", stray or (indices.size and not length))
    dtype = x.dtype
    if dtype in ("int8", "int16") and call.param("quant_type_") in (
        _QUANTISED_WEIGHT,
        _QUANTISED_DYNAMICALLY,
    ):
        dtype = call.decide("dequantised", "float32")
    return [x.like(x.shape[:axis] + indices.shape + x.shape[axis + 1 :], dtype)]


@operator(
    "GatherNd",
    inputs=2,
    exact_inputs=True,
    authority="mindspore.ops.gather_nd; ONNX GatherND; tf.gather_nd",
    shared=("empty-input", "rank-above-8", "reuse-at-another-rank"),
    rules={
        "shape": "Indices of shape [..., n] pick from the first n axes, and the other axes follow.",
        "scalar-indices": Rule(
            "Indices of rank 0 are one coordinate, or are refused.",
            "mindspore.ops.gather_nd takes them; ONNX GatherND and tf.gather_nd do not",
        ),
        "index-too-long": "An index of more coordinates than the input has axes is refused.",
        "unusual-indices": UNUSUAL_INDICES,
    },
)
def gather_nd(call: Call) -> Sequence[Tensor]:
    x, indices = call.inputs
    call.may_refuse("scalar-indices", not indices.rank)
    *batch, coordinates = indices.shape or (1,)
    call.require("index-too-long", coordinates <= x.rank)
    check_index_dtype(call, indices)
    return [x.like((*batch, *x.shape[coordinates:]))]


@operator(
    "EmbeddingLookup",
    inputs=range(2, MANY + 1),
    empty_is_valid=True,
    authority="tf.nn.embedding_lookup",
    shared=("empty-input", "rank-above-8"),
    rules={
        "shape": "The ids, which come last, give their shape followed by the shape of a table's row.",
        "scalar-table": "A table of rank 0 is refused.",
        "unequal-rows": "Tables that differ in more than their first dim are refused.",
        "no-rows": "Ids for tables that have no rows may be refused.",
        "mixed-dtypes": "Tables of different types may be refused.",
        "unusual-indices": UNUSUAL_INDICES,
    },
)
def embedding_lookup(call: Call) -> Sequence[Tensor]:
    *tables, ids = call.inputs
    first = tables[0]
    call.require("scalar-table", all(table.rank for table in tables))
    call.require("unequal-rows", all(table.shape[1:] == first.shape[1:] for table in tables))
    call.may_refuse("no-rows", ids.size and not any(table.shape[0] for table in tables))
    call.may_refuse("mixed-dtypes", any(sized(table.dtype) != sized(first.dtype) for table in tables))
    check_index_dtype(call, ids)
    return [first.like(ids.shape + first.shape[1:])]


@operator(
    "OneHot",
    struct="OneHotParameter",
    inputs=(3, 4),
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.one_hot; tf.one_hot; ONNX OneHot",
    shared=("unknown-value", "empty-input", "rank-above-8", "reuse-at-another-rank"),
    screened={"empty-depth": EMPTY_CONSTANT},
    rules={
        "shape": "The depth is inserted at axis_ into the shape of the indices; input 2 gives the type.",
        "axis-out-of-range": "An axis outside the output's rank is refused.",
        "axis-under-minus-1": "An axis under -1 counts from the end as in ONNX, or is refused.",
        "negative-depth": "A negative depth is refused.",
        "zero-depth": "A depth of 0 gives an empty output as in TensorFlow, or is refused.",
        "missing-values": "There is an on value and an off value: one in each of two inputs, or both in one.",
        "unusual-values": "Surplus on and off values, or ones of different types, may be refused.",
        "unusual-indices": UNUSUAL_INDICES,
        **one_integer_rules("depth"),
    },
)
def one_hot(call: Call) -> Sequence[Tensor]:
    indices, given, *values = call.inputs
    depth = one_integer(call, given, "depth")
    axis = checked_axis(call, call.param("axis_"), indices.rank + 1)
    needed, dtype = 2 // len(values), values[0].dtype
    call.require("negative-depth", depth >= 0)
    call.require("missing-values", all(each.size >= needed for each in values))
    call.may_refuse("unusual-values", any(each.size > needed or each.dtype != dtype for each in values))
    call.may_refuse("axis-under-minus-1", call.param("axis_") < -1)
    call.may_refuse("zero-depth", depth == 0)
    check_index_dtype(call, indices)
    return [Tensor((*indices.shape[:axis], depth, *indices.shape[axis:]), dtype, ANY)]


@operator(
    "InvertPermutation",
    inputs=1,
    empty_is_valid=True,
    authority="tf.math.invert_permutation",
    shared=("empty-input",),
    rules={
        "shape": "The inverse has the length of the permutation.",
        "not-1d": "An input that is not 1-D is refused.",
        "not-integers": "An input that does not hold integers is refused.",
        "not-int32": Rule("Another integer type than int32 may be refused.", CONVENTION),
        "not-a-permutation": "A constant that is not a permutation may be refused before the kernel runs.",
    },
)
def invert_permutation(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    call.require("not-1d", x.rank == 1)
    call.require("not-integers", x.dtype in INTEGERS)
    call.may_refuse("not-int32", x.dtype != "int32")
    call.may_refuse("not-a-permutation", x.data and sorted(x.data) != list(range(x.size)))
    return [x.like()]
