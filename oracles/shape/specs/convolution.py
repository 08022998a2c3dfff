"""Conv2d, DepthwiseConv2d and Deconv2d."""

from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION
from nnconform.oracles.shape.specs.image_layout import IMAGE_RULES, image_dims, image_like, to_nhwc
from nnconform.oracles.shape.specs.sliding_window import (
    EXPLICIT,
    PAD_FIELDS,
    SAME,
    SAME_RULES,
    WINDOW_RULES,
    Window,
    checked_windows,
    mark_long_axes,
    same_sizes,
)

_KERNEL_FIELDS = ("kernel_h_", "kernel_w_")
_SHARED = ("empty-input", "dim-above-int32")

_FILTER_RULES: dict[str, str | Rule] = {
    **IMAGE_RULES,
    **WINDOW_RULES,
    "weight-rank": "A weight that is not 4-D is refused.",
    "weight-layout": Rule(
        "A weight tagged neither KHWC nor NHWC may be refused; otherwise it is read in its tag's order.",
        CONVENTION,
    ),
    "kernel-mismatch": "A kernel size in the parameters is -1 or equals the weight's.",
    "kernel-from-weight": Rule("A kernel size of -1 is replaced by the weight's.", CONVENTION),
    "dilation-under-1": "A dilation under 1 is refused.",
    "bias-length": "A bias holds one value for each output channel.",
}
_FORWARD_RULES: dict[str, str | Rule] = {
    **_FILTER_RULES,
    **SAME_RULES,
    "shape": "A size becomes (size + pads - ((kernel - 1) * dilation + 1)) / stride + 1, rounded down.",
    "valid": Rule("VALID is the same formula without pads.", "TensorFlow's VALID padding"),
    "kernel-exceeds-input": "A kernel larger than the padded input is refused.",
    "dilated-kernel-exceeds-input": "A kernel that dilation makes larger than the padded input is refused.",
}


def _weight_dims(call: Call) -> Shape:
    weight = call.inputs[1]
    call.require("weight-rank", weight.rank == 4)
    call.may_refuse("weight-layout", weight.format not in ("KHWC", "NHWC"))
    return to_nhwc(weight.shape, weight.format)


def _kernel_windows(call: Call, sizes: Sequence[int], kernel: Sequence[int]) -> list[Window]:
    for field, size in zip(_KERNEL_FIELDS, kernel, strict=True):
        call.require("kernel-mismatch", call.param(field) in (-1, size))
        if call.param(field) == -1:
            call.rewrites(field, call.decide("kernel-from-weight", size))
    return checked_windows(call, sizes, kernel, dilated=True)


def _check_bias(call: Call, channels: int) -> None:
    call.require("bias-length", all(bias.size == channels for bias in call.inputs[2:]))


def _convolved_sizes(call: Call, windows: Sequence[Window], *, past_float32: bool = True) -> list[int]:
    mode = call.param("pad_mode_")
    if mode == SAME:
        return same_sizes(call, windows)
    call.require("kernel-exceeds-input", all(each.kernel <= each.padded for each in windows))
    call.require("dilated-kernel-exceeds-input", all(each.extent <= each.padded for each in windows))
    sizes = [each.fitting for each in windows]
    call.require("dim-above-int32", max(sizes) <= INT32_MAX)
    mark_long_axes(call, windows, past_float32=past_float32)
    if mode == EXPLICIT:
        return sizes
    call.form("valid")
    return [
        call.decide("valid-with-pads", size, also=(each.unpadded().fitting or size,))
        if each.before or each.after
        else size
        for size, each in zip(sizes, windows, strict=True)
    ]


def _check_groups(call: Call, channels: int, filters: int, depth: int) -> None:
    groups = call.param("group_")
    call.require("negative-group", groups >= 0)
    if not groups:
        call.may_refuse("unset-group")
        groups = filters if filters and channels == filters * depth else 1
    if channels != groups * depth:
        call.require("single-channel-input", channels != 1)
        call.require("dense-weight-with-groups", channels != depth)
        call.require("indivisible-channels", channels % groups == 0)
        call.refuse("channel-mismatch")
    call.require("indivisible-filters", filters % groups == 0)


@operator(
    "Conv2d",
    struct="ConvParameter",
    inputs=(2, 3),
    rewrites=(*PAD_FIELDS, *_KERNEL_FIELDS),
    authority="mindspore.nn.Conv2d; ONNX Conv",
    shared=(*_SHARED, "reuse-with-another-weight"),
    rules={
        **_FORWARD_RULES,
        "blocked-output": Rule(
            "An output already tagged NC4HW4 keeps the tag and is [N, C, H, W].", CODE_ONLY
        ),
        "kernel-from-10000": Rule("A kernel size of 10,000 or more may be refused.", CODE_ONLY),
        "unset-group": Rule(
            "A group of 0 means one group for each filter, or one in all, or is refused.", CODE_ONLY
        ),
        "negative-group": "A negative group count is refused.",
        "channel-mismatch": "The input has group times as many channels as each filter.",
        "single-channel-input": "An input of one channel needs one group and filters of one channel.",
        "dense-weight-with-groups": "With several groups, filters that span all input channels are refused.",
        "indivisible-channels": "The input channels are a multiple of the group count.",
        "indivisible-filters": "The output channels are a multiple of the group count.",
    },
)
def conv2d(call: Call) -> Sequence[Tensor]:
    x = call.inputs[0]
    batch, *sizes, channels = image_dims(call, x)
    filters, *kernel, depth = _weight_dims(call)
    _check_groups(call, channels, filters, depth)
    _check_bias(call, filters)
    windows = _kernel_windows(call, sizes, kernel)
    call.may_refuse("kernel-from-10000", max(kernel) >= 10_000)
    height, width = _convolved_sizes(call, windows, past_float32=call.param("pad_mode_") != EXPLICIT)
    if call.outputs_before()[0].format == "NC4HW4":
        call.region("blocked-output")
        x = x.like(format="NC4HW4")
    return [image_like(x, batch, height, width, filters)]


@operator(
    "DepthwiseConv2d",
    struct="ConvParameter",
    inputs=(2, 3),
    rewrites=(*PAD_FIELDS, *_KERNEL_FIELDS),
    authority="tf.nn.depthwise_conv2d; ONNX Conv",
    shared=_SHARED,
    screened="Nothing registers or calls this function: a depthwise convolution goes through Conv2d.",
    rules={
        **_FORWARD_RULES,
        "multiplier": "A channel multiplier above 1 multiplies the channels, or is refused.",
        "multiplier-under-1": "A channel multiplier under 1 is refused.",
        "channel-mismatch": "The weight holds one kernel for each output channel.",
    },
)
def depthwise_conv2d(call: Call) -> Sequence[Tensor]:
    x = call.inputs[0]
    batch, *sizes, channels = image_dims(call, x)
    filters, *kernel, depth = _weight_dims(call)
    multiplier = call.param("channel_multiplie_")
    call.require("multiplier-under-1", multiplier >= 1)
    call.may_refuse("multiplier", multiplier > 1)
    call.require("channel-mismatch", filters * depth == channels * multiplier)
    _check_bias(call, channels * multiplier)
    height, width = _convolved_sizes(call, _kernel_windows(call, sizes, kernel))
    return [image_like(x, batch, height, width, channels * multiplier)]


def _transposed_channels(call: Call, channels: int, depth: int) -> int:
    groups: int = call.param("group_")
    call.require("negative-group", groups >= 0)
    if not groups:
        call.may_refuse("unset-group")
        return call.decide("unset-group", depth, also=(depth * channels,))
    call.require("indivisible-channels", channels % groups == 0)
    if groups == 1 or (groups == channels and depth == 1):
        return groups * depth
    call.may_refuse("grouped")
    return call.decide("grouped", groups * depth)


def _transposed_same(call: Call, window: Window, extra: int, pad_field: str) -> int:
    size = window.size * window.stride
    if extra:
        call.may_refuse("same-with-output-padding")
        return call.decide("same-with-output-padding", size)
    surplus = window.extent - window.stride
    if surplus >= 0:
        call.rewrites(pad_field, call.decide("same-pads", surplus // 2))
    else:
        call.rewrites(pad_field, call.decide("same-pads", 0, also=(surplus // 2, -(-surplus // 2))))
    return size


def _transposed_size(call: Call, window: Window, extra: int) -> int:
    whole = (window.size - 1) * window.stride + window.extent + extra
    cropped = whole - window.before - window.after
    if call.param("pad_mode_") == EXPLICIT:
        call.require("pads-exceed-output", cropped >= 1)
        return cropped
    call.require("pads-exceed-output", whole >= 1)
    call.may_refuse("valid-with-output-padding", extra)
    as_tensorflow = whole + max(window.stride - window.extent, 0)
    rule = "valid-dilated" if window.extent > window.kernel else "valid"
    return call.decide(rule, whole, also=tuple({as_tensorflow, cropped} - {whole}))


@operator(
    "Deconv2d",
    struct="ConvParameter",
    inputs=(2, 3),
    rewrites=(*PAD_FIELDS, *_KERNEL_FIELDS),
    authority="mindspore.nn.Conv2dTranspose; ONNX ConvTranspose",
    shared=(*_SHARED, "reuse-with-another-weight"),
    screened={"negative-output-padding": "The loader refuses negative output padding."},
    rules={
        **_FILTER_RULES,
        "shape": "A size becomes (size - 1) * stride + (kernel - 1) * dilation + 1 - pads + output padding.",
        "same": "With SAME, a size becomes size * stride.",
        "same-pads": "With SAME, the top and left pads become (dilated kernel - stride) / 2, rounded down.",
        "same-with-output-padding": Rule(
            "With SAME, output padding changes no size, or is refused.",
            "mindspore.nn.Conv2dTranspose refuses it; ONNX ConvTranspose keeps size * stride",
        ),
        "valid": "VALID is the formula without pads; a kernel under the stride may count as the stride.",
        "valid-dilated": "With VALID, dilation widens the kernel as it does with explicit pads.",
        "valid-with-output-padding": "With VALID, output padding is added or refused.",
        "product-above-int32": Rule(
            "Where size * stride or kernel * dilation exceeds int32, an output that fits may be refused.",
            overflow=True,
        ),
        "grouped": "Groups multiply the weight's last dim; all but the depthwise form may be refused.",
        "unset-group": Rule(
            "A group of 0 means one group for each channel, or one in all, or is refused.", CODE_ONLY
        ),
        "negative-group": "A negative group count is refused.",
        "indivisible-channels": "The input channels are a multiple of the group count.",
        "channel-mismatch": "The weight's first dim equals the input channels.",
        "negative-output-padding": "Negative output padding is refused.",
        "output-padding-too-large": "Output padding is less than the stride; it may be accepted if it is "
        "less than the dilation.",
        "pads-exceed-output": "Pads that leave nothing of the output are refused.",
    },
)
def deconv2d(call: Call) -> Sequence[Tensor]:
    x = call.inputs[0]
    batch, *sizes, channels = image_dims(call, x)
    weight_channels, *kernel, depth = _weight_dims(call)
    call.require("channel-mismatch", weight_channels == channels)
    filters = _transposed_channels(call, channels, depth)
    if call.param("group_"):
        _check_bias(call, filters)
    windows = _kernel_windows(call, sizes, kernel)
    extras = (call.param("output_padding_h_"), call.param("output_padding_w_"))
    call.require("negative-output-padding", min(extras) >= 0)
    grown = []
    for window, extra, pad_field in zip(windows, extras, PAD_FIELDS[::2], strict=True):
        call.require("output-padding-too-large", extra < max(window.stride, window.dilation))
        if extra >= window.stride:
            call.may_always_refuse()  # ONNX Runtime holds it against the stride alone.
        if call.param("pad_mode_") == SAME:
            call.form("same")
            grown.append(_transposed_same(call, window, extra, pad_field))
        else:
            grown.append(_transposed_size(call, window, extra))
    call.require("dim-above-int32", max(grown) <= INT32_MAX)
    products = [max(each.size * each.stride, each.kernel * each.dilation) for each in windows]
    call.may_refuse("product-above-int32", max(products) > INT32_MAX)
    return [image_like(x, batch, *grown, filters)]
