"""The gradients of convolution, pooling and resizing."""

from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import INT32S, INTEGERS
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CONVENTION, DIM_INFERRED_AGAIN, EMPTY_CONSTANT, NARROWED
from nnconform.oracles.shape.specs.image_layout import IMAGE_RULES, from_nhwc, image_dims, image_like, to_nhwc
from nnconform.oracles.shape.specs.pooling import rounded_up, starting_inside
from nnconform.oracles.shape.specs.sliding_window import (
    PAD_FIELDS,
    SAME,
    SAME_RULES,
    WINDOW_RULES,
    Window,
    checked_windows,
    given_windows,
    same_sizes,
)

_SIZES_RULES: dict[str, str | Rule] = {
    "sizes-dtype": "Sizes that are not integers are refused.",
    "sizes-not-int32": Rule(
        "Sizes of another integer type are read correctly or refused.", CONVENTION, screened=NARROWED
    ),
    "size-count": "Too many or too few sizes are refused.",
    "negative-size": "A negative size is refused, or deferred as not known yet.",
}
_CONVOLUTION_RULES: dict[str, str | Rule] = {
    **_SIZES_RULES,
    "empty-sizes": Rule("An empty tensor of sizes is refused.", screened=EMPTY_CONSTANT),
    "sizes-channels-first": Rule("Sizes tagged NCHW or KCHW are given in that order.", CONVENTION),
    "other-layout": Rule("Any other layout than NHWC may be refused.", CONVENTION),
    "gradient-mismatch": "The operands are 4-D, and dy has the shape of the forward convolution's output.",
}


def _sizes(call: Call, given: Tensor, count: int) -> Shape:
    call.require("sizes-dtype", given.dtype in INTEGERS)
    call.may_refuse("sizes-not-int32", given.dtype not in INT32S)
    call.require("size-count", given.shape == (count,))
    sizes = call.constant(given)
    call.may_defer("negative-size", min(sizes) < 0)
    call.require("negative-size", min(sizes) >= 0)
    return sizes


def _convolution_operands(call: Call) -> tuple[Shape, Shape, Shape]:
    """The dims of the gradient and of the other operand, and the sizes asked for, all channels last."""
    dy, other, given = call.inputs
    call.require("empty-sizes", given.size)
    sizes = _sizes(call, given, 4)
    call.require("gradient-mismatch", dy.rank == other.rank == 4)
    call.region("sizes-channels-first", given.format in ("NCHW", "KCHW"))
    call.may_refuse(
        "other-layout", dy.format != "NHWC" or given.format not in ("NHWC", "KHWC", "NCHW", "KCHW")
    )
    return to_nhwc(dy.shape, dy.format), to_nhwc(other.shape, other.format), to_nhwc(sizes, given.format)


def _could_give(call: Call, window: Window, size: int) -> bool:
    if min(window.stride, window.dilation) < 1:
        return True
    if call.param("pad_mode_") == SAME:
        return size == -(-window.size // window.stride)
    return size in (window.fitting, window.unpadded().fitting)


def _check_convolution(call: Call, dy: Shape, x: Shape, weight: Shape) -> None:
    windows = given_windows(call, x[1:3], weight[1:3], dilated=True)
    fits = all(_could_give(call, window, size) for window, size in zip(windows, dy[1:3], strict=True))
    call.require("gradient-mismatch", fits and dy[::3] == (x[0], weight[0]))


@operator(
    "Conv2dGradFilter",
    struct="ConvParameter",
    inputs=3,
    authority="tf.raw_ops.Conv2DBackpropFilter",
    shared=("unknown-value",),
    rules={"shape": "From (dy, x, filter sizes), the output has the filter's sizes.", **_CONVOLUTION_RULES},
)
def conv2d_grad_filter(call: Call) -> Sequence[Tensor]:
    dy, x, weight = _convolution_operands(call)
    call.may_refuse("other-layout", call.inputs[1].format != "NHWC")
    _check_convolution(call, dy, x, weight)
    return [image_like(call.inputs[0], *weight)]


@operator(
    "Conv2dGradInput",
    struct="ConvParameter",
    inputs=3,
    authority="tf.raw_ops.Conv2DBackpropInput",
    shared=("unknown-value",),
    rules={
        "shape": "From (dy, weight, input sizes), the output has the input's sizes.",
        **_CONVOLUTION_RULES,
    },
)
def conv2d_grad_input(call: Call) -> Sequence[Tensor]:
    dy, weight, x = _convolution_operands(call)
    _check_convolution(call, dy, x, weight)
    return [image_like(call.inputs[0], *x)]


def _pooled_sizes(call: Call, sizes: Sequence[int]) -> list[tuple[int, ...]]:
    """For the height and the width, the sizes that the forward pooling may have given."""
    if call.param("global_"):
        call.may_refuse("global")
        return [(1,), (1,)]
    windows = checked_windows(call, sizes, (call.param("window_h_"), call.param("window_w_")), dilated=False)
    if call.param("pad_mode_") == SAME:
        return [(size,) for size in same_sizes(call, windows, only_pads_show=True)]
    return [
        (each.fitting, each.unpadded().fitting, rounded_up(each), starting_inside(each)) for each in windows
    ]


@operator(
    "PoolingGrad",
    struct="PoolingParameter",
    inputs=3,
    rewrites=PAD_FIELDS,
    authority="tf.raw_ops.MaxPoolGrad",
    screened=DIM_INFERRED_AGAIN,
    rules={
        **IMAGE_RULES,
        **WINDOW_RULES,
        **SAME_RULES,
        "shape": "From (x, y, dy), the output has the shape of x.",
        "same": "With SAME too, the output has the shape of x.",
        "global": Rule("The gradient of global pooling may be refused.", CONVENTION),
        "gradient-mismatch": "y is 4-D, and dy has the shape of the forward pooling's output.",
    },
)
def pooling_grad(call: Call) -> Sequence[Tensor]:
    x, y, dy = call.inputs
    batch, *sizes, channels = image_dims(call, x)
    heights, widths = _pooled_sizes(call, sizes)
    forward = {
        from_nhwc((batch, height, width, channels), x.format) for height in heights for width in widths
    }
    call.require("gradient-mismatch", y.rank == 4 and dy.shape in forward)
    return [x.like()]


@operator(
    "ResizeGrad",
    struct="ResizeGradParameter",
    inputs=2,
    authority="tf.raw_ops.ResizeBilinearGrad and ResizeNearestNeighborGrad",
    shared=("unknown-value",),
    rules={
        **IMAGE_RULES,
        **_SIZES_RULES,
        "shape": "From (dy, x), the output has the shape of x.",
        "sizes": "From (dy, [H, W]), the output is dy with that height and width.",
        "gradient-mismatch": Rule(
            "dy and x agree on the batch and the channels.",
            "the forward resize keeps both; MindSpore's and TensorFlow's gradients do not check it",
        ),
    },
)
def resize_grad(call: Call) -> Sequence[Tensor]:
    dy, original = call.inputs
    batch, _, _, channels = image_dims(call, dy)
    if original.rank == 4:
        call.require("gradient-mismatch", to_nhwc(original.shape, dy.format)[::3] == (batch, channels))
        return [dy.like(original.shape)]
    call.form("sizes")
    return [image_like(dy, batch, *_sizes(call, original, 2), channels)]
