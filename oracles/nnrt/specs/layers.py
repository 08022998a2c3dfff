"""Normalisations, dense and recurrent layers, and detection."""

import math

from nnconform.oracles.nnrt.builder import SEVERAL
from nnconform.oracles.nnrt.operation import Operation
from nnconform.oracles.nnrt.operator import builder
from nnconform.oracles.nnrt.parameter import LIST, Param, activation, flag, real
from nnconform.oracles.nnrt.signature import Outline
from nnconform.oracles.nnrt.values import (
    AXIS,
    COUNT,
    EPSILON,
    FORWARD_AXIS,
    NOT_NEGATIVE,
    POSITIVE,
    PROBABILITY,
    Values,
    axes,
    between,
    one_of,
    usually,
)

_AXIS_OR_LAST = axes(lowest_usual=-1)

# For training, the header leaves the mean and the variance empty.
builder(
    "BATCH_NORM",
    3,
    "X c, c, c, c, c -> X c",
    real("epsilon", 7, EPSILON),
    primitive="FusedBatchNorm",
    inputs=(3, 5),
)
builder("INSTANCE_NORM", 67, "n c X, c, c -> n c X", real("epsilon", 88, EPSILON))
builder("BIAS_ADD", 5, "X c, c -> X c", spec=lambda op: op.fits(len(op.x.shape) <= 5))
builder("SOFTMAX", 30, "X -> X", Param("axis", 46, AXIS, stated="int64"))
builder("LOG_SOFTMAX", 95, "X -> X", Param("axis", 144, _AXIS_OR_LAST))
builder(
    "L2_NORMALIZE",
    94,
    "X -> X",
    Param("axis", 141, _AXIS_OR_LAST, LIST, default=(0,)),
    real("epsilon", 142, EPSILON, default=1e-6),
    activation(143),
    primitive="L2NormalizeFusion",
    spec=lambda op: op.may_refuse("unusual-value", len(op["axis"]) > 1),
)
builder(
    "LRN",
    96,
    "n h w c -> n h w c",
    Param("depth_radius", 145, NOT_NEGATIVE),
    *(real("bias", 146), real("alpha", 147), real("beta", 148)),
    Param("norm_region", 149, one_of("ACROSS_CHANNELS", mindir={}), dtype="int32"),
    primitive="LRN",
    layouts=["NHWC"],
)


def layer_norm(op: Operation) -> None:
    op.may_refuse("elementwise-affine", "elementwise_affine" in op.values)
    axis = op["begin_norm_axis"]
    op.fits(op["begin_params_axis"] == axis)
    normalised, gamma, beta = op.dims["X"][axis:], *op.static("GB")
    op.fits(min(normalised) > 0)
    op.require("gamma-shape", gamma == beta == normalised)


_INNER_AXIS = Values("range", "outside [1, rank)", lambda value, rank: 1 <= value < rank)
builder(
    "LAYER_NORM",
    49,
    "X, G, B -> X",
    Param("begin_norm_axis", 66, _INNER_AXIS, stated="int32", scalar=True),
    real("epsilon", 67, EPSILON, stated="float32", scalar=True),
    Param("begin_params_axis", 68, axes(lowest_usual=1), stated="int32", scalar=True),
    flag("elementwise_affine", 69, presence="optional"),
    primitive="LayerNormFusion",
    spec=layer_norm,
    own_rules={
        "gamma-shape": "A gamma or beta that lacks the shape of the normalised dims gets code 2.",
        "elementwise-affine": "`elementwise_affine` has only a tensor type, and may be refused.",
    },
)


def scale(op: Operation) -> None:
    op.fits(op.dims["X"][op["axis"] :][: len(op.dims["S"])] == op.dims["S"])


builder(
    "SCALE",
    26,
    "X, S, S -> X",
    Param("axis", 45, FORWARD_AXIS),
    activation(44),
    primitive="ScaleFusion",
    spec=scale,
)


def matmul(op: Operation) -> list[Outline]:
    left, right = op.dims["A"], op.dims["B"]
    op.fits(min(len(left), len(right)) >= 2 and left[:-2] == right[:-2])
    rows, inner = left[-2:][:: -1 if op["transpose_a"] else 1]
    other_inner, columns = right[-2:][:: -1 if op["transpose_b"] else 1]
    op.fits(inner == other_inner)
    return [(*left[:-2], rows, columns)]


builder(
    "MATMUL",
    19,
    "A, B -> C",
    *(flag("transpose_a", 33, stated="bool"), flag("transpose_b", 34, stated="bool"), activation(35)),
    primitive="MatMulFusion",
    spec=matmul,
)


def full_connection(op: Operation) -> None:
    op.require("input-count", len(op.inputs) == 3 or not op.values.get("has_bias"))
    has_axis = "axis" in op.values
    op.may_refuse("axis-use", op.values.get("use_axis", has_axis) != has_axis)
    (shape,), axis = op.static("X"), op.values.get("axis", 1)
    op.fits(math.prod(shape[axis:]) == op.dims["k"] and axis == 1 < len(shape))
    op.dims["n"] = shape[0]


builder(
    "FULL_CONNECTION",
    15,
    "X, o k, o -> n o",
    Param("axis", 31, FORWARD_AXIS, presence="optional"),
    activation(32),
    flag("has_bias", 111),
    flag("use_axis", 112, presence="optional"),
    spec=full_connection,
    own_rules={
        "axis-use": "An axis that is not to be used, or the use of one that is not given, may be refused."
    },
    inputs=(2, 3),
)


def lstm(op: Operation) -> None:
    directions = op["num_directions"]
    op.require("directions-agree", directions == (2 if op["bidirectional"] else 1))
    hidden, layers = op["hidden_size"], op["num_layers"] * directions
    op.require("sizes-agree", [op["input_size"], hidden, layers] == op.static("ihl"))
    op.fits(op.static("gb") == [4 * hidden, 8 * hidden] and op["proj_size"] < hidden)
    projected = op["proj_size"] if op["proj_size"] > 0 else hidden
    op.dims.update(p=projected, d=directions * projected)


builder(
    "LSTM",
    75,
    "t n i, l g i, l g h, l b, l n h, l n h -> t n d, l n p, l n h",
    *(flag("bidirectional", 93), flag("has_bias", 94)),
    *(
        Param("input_size", 95, POSITIVE),
        Param("hidden_size", 96, POSITIVE),
        Param("num_layers", 97, POSITIVE),
    ),
    Param("num_directions", 98, Values("range", "other than 1 and 2", between(1, 2))),
    real("dropout", 99, PROBABILITY),
    real("zoneout_cell", 100, PROBABILITY, default=0),
    real("zoneout_hidden", 101, PROBABILITY, default=0),
    Param("proj_size", 102, usually(0), default=0),
    primitive="LSTM",
    spec=lstm,
    own_rules={
        "directions-agree": "A `num_directions` that contradicts `bidirectional` gets code 2.",
        "sizes-agree": "An input size, hidden size or number of layers that the inputs lack gets code 2.",
    },
)


def detection_post_process(op: Operation) -> None:
    op.fits(len(op["scale"]) == 4 and op.dims["k"] - op["num_classes"] in (0, 1))
    op.dims["m"] = op["max_detections"] * op["max_classes_per_detection"]


builder(
    "DETECTION_POST_PROCESS",
    92,
    "1 b 4, 1 b k, b 4 -> 1 m 4, 1 m, 1 m, 1",
    Param("input_size", 131, COUNT),
    real("scale", 132, usually(1e-30), shape=LIST),
    *(real("nms_iou_threshold", 133, usually(0, 1)), real("nms_score_threshold", 134, usually(0, 1))),
    *(Param("max_detections", 135, COUNT), Param("detections_per_class", 136, COUNT)),
    *(Param("max_classes_per_detection", 137, COUNT), Param("num_classes", 138, COUNT)),
    *(flag("use_regular_nms", 139), flag("out_quantized", 140)),
    spec=detection_post_process,
    dtypes=["float32"],
)

builder("ASSERT", 78, "bool:1, X -> bool:1", Param("summarize", 106, usually(0)), inputs=SEVERAL[1:])
