"""Elementwise operators whose inputs broadcast against each other."""

import math
import struct
from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import DTYPES, INT32_MAX, MAX_RANK, sized
from nnconform.core.expectation import ANY, EVERYTHING
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import MANY, operator
from nnconform.oracles.shape.rules import CONVENTION
from nnconform.oracles.shape.specs.shapes import broadcast

_ANY_SHAPE = ("empty-input", "reuse-at-another-rank")
_INCOMPATIBLE = Rule("Shapes that do not broadcast are refused.", "NumPy broadcasting")
_RANK_8 = Rule("Tensors of 8 dims broadcast like any others.", "NumPy broadcasting; TensorC holds 8 dims")
_MIXED_DTYPES = Rule(
    "Operands of different types may be refused, and the type of their result is open.",
    "ONNX refuses them; MindSpore and NumPy promote them in different ways",
)
_KERNEL_FIELDS = ("ndim_", "in_shape0_", "in_shape1_", "out_shape_", "broadcasting_", "out_elements_num_")
_BINARY_RULES: dict[str, str | Rule] = {
    "shape": "The output has the shape that the two inputs broadcast to.",
    "rank-8": _RANK_8,
    "incompatible-shapes": _INCOMPATIBLE,
    "mixed-dtypes": _MIXED_DTYPES,
    "kernel-parameters": Rule(
        "Afterwards the struct holds the three shapes at one rank, whether they differ, and the output's "
        "element count, as the kernels read them.",
        CONVENTION,
    ),
}


def _broadcast_shape(call: Call, operands: Sequence[Tensor]) -> Shape:
    dims = broadcast(*[operand.shape for operand in operands])
    if dims is None:
        call.refuse("incompatible-shapes")
    return dims


def _common_dtype(call: Call, operands: Sequence[Tensor]) -> str:
    if len({sized(operand.dtype) for operand in operands}) == 1:
        return operands[0].dtype
    call.may_refuse("mixed-dtypes")
    return call.decide("mixed-dtypes", sized(operands[0].dtype), also=EVERYTHING)


def _common_format(operands: Sequence[Tensor]) -> str:
    """The tag of the activations of the highest rank. Those of constants and lower ranks mean nothing."""
    rank = max(operand.rank for operand in operands)
    tags = {operand.format for operand in operands}
    if len(tags) > 1:
        tags = {operand.format for operand in operands if operand.data is None and operand.rank == rank}
    return tags.pop() if len(tags) == 1 else ANY


def _unanimous_format(operands: Sequence[Tensor]) -> str:
    return operands[0].format if len({operand.format for operand in operands}) == 1 else ANY


@operator(
    "Arithmetic",
    struct="ArithmeticParameter",
    inputs=2,
    empty_is_valid=True,
    rewrites=_KERNEL_FIELDS,
    authority="mindspore.ops.add and the other binary operators; NumPy broadcasting",
    shared=_ANY_SHAPE,
    rules=_BINARY_RULES,
)
def arithmetic(call: Call) -> Sequence[Tensor]:
    dims = _broadcast_shape(call, call.inputs)
    call.region("rank-8", len(dims) == MAX_RANK)
    a, b = [(1,) * (len(dims) - operand.rank) + operand.shape for operand in call.inputs]
    for field, shape in (("in_shape0_", a), ("in_shape1_", b), ("out_shape_", dims)):
        call.rewrites(field, [call.decide("kernel-parameters", dim) for dim in shape])
    call.rewrites("ndim_", call.decide("kernel-parameters", len(dims)))
    call.rewrites("broadcasting_", call.decide("kernel-parameters", int(a != b)))
    if (count := math.prod(dims)) <= INT32_MAX:
        call.rewrites("out_elements_num_", call.decide("kernel-parameters", count))
    return [Tensor(dims, _common_dtype(call, call.inputs), _common_format(call.inputs))]


@operator(
    "ArithmeticCompare",
    struct="ArithmeticParameter",
    inputs=2,
    empty_is_valid=True,
    rewrites=_KERNEL_FIELDS,
    authority="mindspore.ops.less and the other comparisons; NumPy broadcasting",
    shared=_ANY_SHAPE,
    rules={**_BINARY_RULES, "mixed-dtypes": Rule("Operands of different types may be refused.", "ONNX Less")},
)
def arithmetic_compare(call: Call) -> Sequence[Tensor]:
    return [arithmetic(call)[0].like(dtype="bool")]


@operator(
    "Addn",
    inputs=range(1, MANY + 1),
    authority="mindspore.ops.addn; ONNX Sum",
    shared=("empty-input",),
    rules={
        "shape": "The output has the shape that the inputs broadcast to.",
        "unequal-shapes": Rule(
            "Inputs of one rank and different shapes broadcast, or are refused.",
            "ONNX Sum takes them; mindspore.ops.addn and tf.add_n do not",
        ),
        "single-input": Rule("A single input may be refused.", CONVENTION),
        "mixed-ranks": Rule(
            "Inputs of different ranks broadcast, or are refused.", "ONNX Sum takes them; tf.add_n does not"
        ),
        "one-against-zero": Rule("A dim of 1 broadcasts against a dim of 0 to give 0.", "NumPy broadcasting"),
        "incompatible-shapes": _INCOMPATIBLE,
        "incompatible-later-inputs": "Inputs that each fit the first one, but not each other, are refused.",
        "incompatible-ranks": "Inputs of different ranks that do not broadcast are refused.",
        "mixed-dtypes": _MIXED_DTYPES,
    },
)
def addn(call: Call) -> Sequence[Tensor]:
    shapes = [term.shape for term in call.inputs]
    one_rank = len(set(map(len, shapes))) == 1
    dims = broadcast(*shapes)
    if dims is None:
        call.require("incompatible-ranks", one_rank)
        call.require("incompatible-shapes", all(broadcast(shapes[0], shape) is not None for shape in shapes))
        call.refuse("incompatible-later-inputs")
    call.may_refuse("single-input", len(shapes) == 1)
    call.may_refuse("mixed-ranks", not one_rank)
    call.may_refuse("unequal-shapes", one_rank and len(set(shapes)) > 1)
    if one_rank and 0 in dims:
        columns = zip(dims, *shapes, strict=True)
        dims = tuple(call.decide("one-against-zero", 0) if {*each} == {0, 1} else each[0] for each in columns)
    return [Tensor(dims, _common_dtype(call, call.inputs), _unanimous_format(call.inputs))]


@operator(
    "Power",
    struct="PowParameter",
    inputs=(1, 2),
    empty_is_valid=True,
    authority="mindspore.ops.pow; numpy.power; ONNX Pow",
    shared=_ANY_SHAPE,
    unusual={
        "exponent-of-higher-rank": "A single exponent is nearly always a scalar.",
        "exponent-under-4-bytes": "Most models are converted from float32, with a float32 exponent.",
    },
    rules={
        "shape": "The output has the shape that the base and the exponent broadcast to.",
        "attribute-form": Rule("With the exponent in power_, the base keeps its shape.", "Caffe Power layer"),
        "exponent-of-higher-rank": "A single exponent of higher rank than the base raises the output's rank.",
        "exponent-under-4-bytes": "An exponent may be smaller than a float32: one float16, or empty.",
        "general-broadcast": Rule(
            "An exponent that is neither a single value nor of the base's shape may be refused.", CONVENTION
        ),
        "computed-exponent": Rule("An exponent that is not constant may be deferred.", CONVENTION),
        "incompatible-shapes": _INCOMPATIBLE,
        "mixed-dtypes": _MIXED_DTYPES,
    },
)
def power(call: Call) -> Sequence[Tensor]:
    if len(call.inputs) == 1:
        call.form("attribute-form")
        return [call.inputs[0].like()]
    base, exponent = call.inputs
    if exponent.data is None:
        call.may_defer("computed-exponent")
    else:
        call.region(
            "exponent-under-4-bytes", exponent.size * struct.calcsize(DTYPES[exponent.dtype].code) < 4
        )
    dims = _broadcast_shape(call, call.inputs)
    call.may_refuse("general-broadcast", exponent.size != 1 and exponent.shape != base.shape)
    y = Tensor(dims, _common_dtype(call, call.inputs), _common_format(call.inputs))
    if exponent.size == 1 and exponent.rank > base.rank:
        call.near_miss("exponent-of-higher-rank", y.like(base.shape, format=ANY))
    return [y]


@operator(
    "Where",
    inputs=(1, 3),
    empty_is_valid=True,
    authority="mindspore.ops.where; tf.where; ONNX Where",
    shared=_ANY_SHAPE,
    rules={
        "shape": "The output has the shape that the condition and both branches broadcast to.",
        "rank-8": _RANK_8,
        "condition-alone": Rule(
            "A condition alone gives the int32 coordinates of its true elements, so its values are needed.",
            "tf.where",
        ),
        "constant-condition-alone": Rule(
            "A constant condition alone gives [true elements, rank], or is deferred.", "tf.where"
        ),
        "condition-not-bool": "A condition that is not bool may be refused.",
        "incompatible-shapes": _INCOMPATIBLE,
        "mixed-dtypes": _MIXED_DTYPES,
    },
)
def where(call: Call) -> Sequence[Tensor]:
    condition, *branches = call.inputs
    call.may_refuse("condition-not-bool", condition.dtype != "bool")
    if branches:
        dims = _broadcast_shape(call, call.inputs)
        call.region("rank-8", len(dims) == MAX_RANK)
        return [Tensor(dims, _common_dtype(call, branches), _unanimous_format(branches))]
    if condition.data is None and condition.size:
        call.defer("condition-alone")
    call.may_defer("constant-condition-alone")
    return [Tensor((sum(map(bool, condition.data or ())), condition.rank), "int32", ANY)]
