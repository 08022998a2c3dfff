"""Operators on one tensor that keep its shape or describe it, and Glu, which halves it."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import DTYPE_NAMES, FLOATS, MAX_RANK, sized
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CONVENTION, EMPTY_CONSTANT
from nnconform.oracles.shape.specs.integer_inputs import checked_axis, one_integer, one_integer_rules

_ANY_SHAPE = ("empty-input", "reuse-at-another-rank")
_SAME_SHAPE = "The output has the shape of the first input."
_USUAL_DTYPES = frozenset({"bool", "int8", "uint8", "int32", "int64", "float16", "float32"})
_NUMBER_TYPE_IDS = range(30, 64)
"""MindSpore's number types, with room for the ones that newer releases add."""


@operator(
    "CommonWithOneInput",
    symbol="CommonInferShapeWithOneInput",
    inputs=1,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.floor; numpy.floor",
    shared=_ANY_SHAPE,
    rules={"shape": _SAME_SHAPE},
)
@operator(
    "Common",
    inputs=range(1, 6),
    empty_is_valid=True,
    authority="mindspore.ops.abs, relu, clamp, batch_norm and the other operators that keep a shape",
    shared=_ANY_SHAPE,
    rules={"shape": _SAME_SHAPE},
)
def common(call: Call) -> Sequence[Tensor]:
    return [call.inputs[0].like()]


@operator(
    "CommonWithNHWC",
    symbol="CommonInferShapeWithNHWC",
    inputs=1,
    empty_is_valid=True,
    authority="mindspore.ops.LRN; tf.nn.local_response_normalization",
    shared=("empty-input",),
    rules={
        "shape": _SAME_SHAPE,
        "other-layout": Rule("A layout other than NHWC may be refused.", CONVENTION),
        "not-4d": Rule(
            "An input that is not 4-D may be refused.", "TensorFlow refuses it; ONNX LRN does not"
        ),
    },
)
def common_with_nhwc(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    call.may_refuse("other-layout", x.format != "NHWC")
    call.may_refuse("not-4d", x.rank != 4)
    return [x.like()]


@operator(
    "IsFinite",
    inputs=1,
    empty_is_valid=True,
    authority="mindspore.ops.isfinite; numpy.isfinite",
    shared=_ANY_SHAPE,
    rules={"shape": "The output is a bool tensor of the input's shape."},
)
def is_finite(call: Call) -> Sequence[Tensor]:
    return [call.inputs[0].like(dtype="bool")]


@operator(
    "Cast",
    inputs=2,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.cast; ONNX Cast",
    shared=(*_ANY_SHAPE, "unknown-value"),
    screened={"empty-target": EMPTY_CONSTANT},
    rules={
        "shape": "The output has the input's shape, and the type whose MindSpore id is in input 1.",
        "unusual-dtype": Rule(
            "Types other than bool, int8, uint8, int32, int64, float16 and float32 may be refused.",
            CONVENTION,
        ),
        "not-a-type": "A target id that names no element type is refused.",
        **one_integer_rules("target"),
    },
)
def cast(call: Call) -> Sequence[Tensor]:
    x, given = call.inputs
    call.may_refuse("unusual-dtype", x.dtype not in _USUAL_DTYPES)
    type_id = one_integer(call, given, "target")
    call.require("not-a-type", type_id in DTYPE_NAMES or type_id in _NUMBER_TYPE_IDS)
    target = DTYPE_NAMES.get(type_id, ANY)
    call.may_refuse("unusual-dtype", target not in _USUAL_DTYPES and x.dtype in _USUAL_DTYPES)
    if given.dtype in FLOATS and target is not ANY:
        target = call.decide("float-target", target)
    return [x.like(dtype=target)]


@operator(
    "Dropout",
    inputs=1,
    outputs=(1, 2),
    empty_is_valid=True,
    for_floats=True,
    authority="mindspore.ops.Dropout; ONNX Dropout",
    shared=_ANY_SHAPE,
    rules={
        "shape": "The output, and the mask if there is one, have the input's shape.",
        "mask-dtype": "The mask has the input's type, or is bool as in ONNX.",
    },
)
def dropout(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    if call.output_count == 1:
        return [x.like()]
    return [x.like(), x.like(dtype=call.decide("mask-dtype", sized(x.dtype), also=("bool",)))]


@operator(
    "Glu",
    struct="GluParameter",
    inputs=1,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.glu; torch.nn.functional.glu",
    shared=_ANY_SHAPE,
    unusual={"axis-0": "Models halve their channels, not their batch."},
    rules={
        "shape": "The dim at axis_ is halved.",
        "axis-0": "Axis 0 is halved like any other.",
        "axis-out-of-range": "An axis outside the input's rank is refused.",
        "odd-dim": "An odd dim cannot be split in two, and is refused.",
    },
)
def glu(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    axis = checked_axis(call, call.param("axis_"), x.rank)
    call.require("odd-dim", x.shape[axis] % 2 == 0)
    half = x.shape[axis] // 2
    if call.param("axis_") == 0:
        call.region("axis-0", x.rank == MAX_RANK)
        half = call.decide("axis-0", half)
    return [x.like((*x.shape[:axis], half, *x.shape[axis + 1 :]))]


@operator(
    "Shape",
    inputs=1,
    exact_inputs=True,
    empty_is_valid=True,
    authority="tf.shape; ONNX Shape",
    shared=_ANY_SHAPE,
    rules={"shape": "The output is an int32 vector with an entry for each dim."},
)
def shape(call: Call) -> Sequence[Tensor]:
    return [Tensor((call.inputs[0].rank,), "int32", ANY)]


@operator(
    "Size",
    inputs=1,
    exact_inputs=True,
    empty_is_valid=True,
    authority="tf.size; ONNX Size",
    shared=_ANY_SHAPE,
    rules={"shape": "The output is an int32 scalar."},
)
def size(call: Call) -> Sequence[Tensor]:
    return [Tensor((), "int32", ANY)]


@operator(
    "Rank",
    inputs=1,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.rank; tf.rank",
    shared=_ANY_SHAPE,
    rules={
        "shape": "The output is one value: a scalar, or the vector of length 1 that Lite uses for one.",
        "output-dtype": "The output is int32, or has the input's type, which is what Lite's kernel writes.",
    },
)
def rank(call: Call) -> Sequence[Tensor]:
    dtype = call.decide("output-dtype", "int32", also=(sized(call.inputs[0].dtype),))
    call.also_allow(Tensor((1,), dtype, ANY))
    return [Tensor((), dtype, ANY)]
