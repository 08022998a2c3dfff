"""Convolutions and pools."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from nnconform.core.dtypes import FORMAT_NAMES
from nnconform.oracles.nnrt.builder import Field
from nnconform.oracles.nnrt.operation import Operation
from nnconform.oracles.nnrt.operator import builder
from nnconform.oracles.nnrt.parameter import LIST, Param, activation, flag
from nnconform.oracles.nnrt.values import POSITIVE, one_of, usually

_PAD_MODE = one_of("SAME", "VALID", mindir={0: "PAD", 1: "SAME", 2: "VALID"})
_SAME = 0
_PADDING_RULES = {"padding-form": "Both a pad mode and a pad list, or neither, may be refused."}


def _pair(name: str, tensor_type: int) -> Param:
    return Param(name, tensor_type, POSITIVE, (2,))


def _padding(mode: int, name: str, pads: int) -> tuple[Param, Param]:
    return (
        Param("pad_mode", mode, _PAD_MODE, dtype="int8", presence="optional"),
        Param(name, pads, usually(0), (4,), presence="optional"),
    )


def _leave_two_forms_open(op: Operation, name: str) -> None:
    """With both a mode and a list, the primitive may hold either."""
    if "pad_mode" in op.values and name in op.values:
        op.primitive.pop("pad_mode", None)
        op.primitive.pop(name, None)


def _pads(op: Operation, name: str) -> tuple[int, int] | None:
    """What is added to the height and to the width, or None for "same"."""
    has_mode, has_list = "pad_mode" in op.values, name in op.values
    _leave_two_forms_open(op, name)
    op.may_refuse("padding-form", has_mode == has_list)
    if has_mode:
        return None if op["pad_mode"] == _SAME else (0, 0)
    op.holds("pad_mode", "PAD")
    top, bottom, left, right = op[name]
    return top + bottom, left + right


def _slide(op: Operation, pads: Any, spans: Sequence[int], strides: Sequence[int], round_up: int = 0) -> None:
    for letter, size, pad, span, stride in zip(
        "pq", op.static("hw"), pads or (0, 0), spans, strides, strict=True
    ):
        room = size + pad - span if pads else size - 1
        op.fits(room >= 0)
        op.dims[letter] = (room + (stride - 1) * bool(round_up and pads)) // stride + 1


def pool(op: Operation) -> None:
    pads = _pads(op, "pad")
    if op["global"]:
        op.dims.update(p=1, q=1)
    else:
        _slide(op, pads, op["kernel_size"], op["strides"], op["round_mode"])


def _pool(name: str, number: int, first: int, round_mode: int, **more: Any) -> None:
    builder(
        name,
        number,
        "n h w c -> n p q c",
        _pair("kernel_size", first),
        _pair("strides", first + 1),
        *_padding(first + 2, "pad", first + 3),
        activation(first + 4),
        Param("round_mode", round_mode, one_of("FLOOR", "CEIL"), dtype="int32"),
        flag("global", round_mode + 1),
        spec=pool,
        own_rules=_PADDING_RULES,
        layouts=["NHWC"],
        **more,
    )


_pool("AVG_POOL", 2, 2, 109, primitive="AvgPoolFusion", fields={"format": Field(FORMAT_NAMES, fixed="NHWC")})
_pool("MAX_POOL", 21, 36, 114, primitive="MaxPoolFusion")


def _convolve(op: Operation, *, depthwise: bool = False) -> tuple[Any, list[int]]:
    """The checks of all three convolutions. Returns the pads, and the spans of the dilated kernel."""
    _leave_two_forms_open(op, "pad_list")  # Also if the shapes turn out not to fit.
    weight = op.inputs[1].shape
    op.require("weight-rank", len(weight) == 4)
    op.holds("kernel_size", list(weight[1:3]))
    op.holds("out_channel", weight[0])
    height, width, channels = op.static("hwc")
    dilation = op.values.get("dilation", (1, 1))
    op.require("dilation-fits", dilation[0] <= height and dilation[1] <= width)
    group = channels if depthwise else op.values.get("group", 1)
    op.require("group-divides", channels % group == 0)
    if depthwise:
        op.holds("group", channels)
    pads = _pads(op, "pad_list")
    filters, per_group = op.static("oi")
    op.fits(per_group * group == channels and filters % group == 0)
    return pads, [(size - 1) * step + 1 for size, step in zip(op.static("yx"), dilation, strict=True)]


def conv2d(op: Operation, *, depthwise: bool = False) -> None:
    pads, spans = _convolve(op, depthwise=depthwise)
    # Only with a pad list does the header ask for as many filters as groups.
    op.fits(depthwise or "pad_mode" in op.values or op["group"] in (1, op.dims["o"]))
    _slide(op, pads, spans, op["stride"])


def conv2d_transpose(op: Operation) -> None:
    extra = op.values.get("output_paddings", (0, 0))
    op.require("output-paddings-length", len(extra) <= 2)
    if len(extra) == 1:
        extra *= 2
        op.primitive.pop("output_paddings", None)  # It may hold the value once or twice.
    if strides := op.values.get("stride"):
        op.require("output-paddings-fit", extra[0] < strides[0] and extra[1] < strides[1])
    pads, spans = _convolve(op)
    for at, (letter, size) in enumerate(zip("pq", op.static("hw"), strict=True)):
        stride = op["stride"][at]
        op.dims[letter] = extra[at] + ((size - 1) * stride + spans[at] - pads[at] if pads else size * stride)
        op.fits(op.dims[letter] > 0)


_CONVOLUTION_RULES = {
    **_PADDING_RULES,
    "weight-rank": "A weight that is not 4-D gets code 2.",
    "dilation-fits": "A dilation above the input's height or width gets code 2.",
    "primitive-kernel-size": "The primitive's `kernel_size` is the weight's height and width.",
    "primitive-out-channel": "The primitive's `out_channel` is the weight's first dim.",
}
_GROUP_RULE = {"group-divides": "A group that does not divide the input's channels gets code 2."}
_WEIGHT_FIELDS = {"kernel_size": Field(is_list=True), "out_channel": Field()}
_CONVOLUTION = "n h w c, o y x i, o -> n p q o"

builder(
    "CONV2D",
    8,
    _CONVOLUTION,
    *(_pair("stride", 11), _pair("dilation", 13), *_padding(14, "pad_list", 12)),
    *(activation(15), Param("group", 16, POSITIVE)),
    primitive="Conv2DFusion",
    spec=conv2d,
    own_rules=_CONVOLUTION_RULES | _GROUP_RULE,
    fields=_WEIGHT_FIELDS,
    layouts=["NHWC"],
)
builder(
    "CONV2D_TRANSPOSE",
    9,
    _CONVOLUTION,
    *(_pair("stride", 17), _pair("dilation", 19), *_padding(21, "pad_list", 18)),
    *(Param("output_paddings", 20, usually(0), LIST), activation(22), Param("group", 23, POSITIVE)),
    primitive="Conv2dTransposeFusion",
    spec=conv2d_transpose,
    own_rules={
        **_CONVOLUTION_RULES,
        **_GROUP_RULE,
        "output-paddings-length": "More than two output paddings get code 2.",
        "output-paddings-fit": "An output padding that is not less than its stride gets code 2.",
    },
    fields=_WEIGHT_FIELDS,
    layouts=["NHWC"],
)
builder(
    "DEPTHWISE_CONV2D_NATIVE",
    10,
    _CONVOLUTION,
    *(_pair("stride", 24), _pair("dilation", 26), *_padding(27, "pad_list", 25), activation(28)),
    primitive="Conv2DFusion",
    spec=partial(conv2d, depthwise=True),
    own_rules=_CONVOLUTION_RULES | {"primitive-group": "The primitive's `group` is the input's channels."},
    fields=_WEIGHT_FIELDS | {"group": Field()},
    layouts=["NHWC"],
)
