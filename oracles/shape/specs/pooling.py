"""Pooling, which serves both MaxPool and AvgPool."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import MANY, operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION
from nnconform.oracles.shape.specs.image_layout import IMAGE_RULES, from_nhwc, to_nhwc
from nnconform.oracles.shape.specs.sliding_window import (
    PAD_FIELDS,
    SAME,
    SAME_RULES,
    VALID,
    WINDOW_RULES,
    Window,
    checked_windows,
    given_windows,
    mark_long_axes,
    same_sizes,
)

CEIL, FLOOR = 1, 2


def rounded_up(window: Window) -> int:
    """The number of windows if the last one may hang over the end."""
    return -((window.extent - window.padded) // window.stride) + 1


def starting_inside(window: Window) -> int:
    """The same, less a last window that would start past the input."""
    count = rounded_up(window)
    return count - (count > 1 and (count - 1) * window.stride >= window.before + window.size)


def _pooled_size(call: Call, window: Window) -> int:
    call.require("pad-covers-window", max(window.before, window.after) < window.kernel)
    rounds_up = call.param("round_type_") == CEIL
    size = rounded_up(window) if rounds_up else window.fitting
    call.require("window-exceeds-input", size >= 1)
    call.may_refuse("only-window-overhangs", not window.fitting)
    also: tuple[int, ...] = ()
    if call.param("pad_mode_") == VALID:
        bare = window.unpadded()
        counts = {window.fitting, bare.fitting, starting_inside(bare) if rounds_up else 0}
        also = tuple(count for count in counts if count > 0)
    if rounds_up and starting_inside(window) < size:
        return call.decide("last-window-in-padding", size - 1, also)
    return call.decide("valid", size, also) if set(also) - {size} else size


def _windowed_sizes(call: Call, sizes: Sequence[int]) -> list[int]:
    windows = checked_windows(call, sizes, (call.param("window_h_"), call.param("window_w_")), dilated=False)
    if call.param("pad_mode_") == SAME:
        return same_sizes(call, windows)
    call.require("rounding", call.param("round_type_") in (CEIL, FLOOR))
    if call.param("round_type_") == CEIL:
        call.form("ceil")
    pooled = [_pooled_size(call, each) for each in windows]
    call.require("dim-above-int32", max(pooled) <= INT32_MAX)
    mark_long_axes(call, windows)
    call.may_refuse("pad-above-50", max(map(call.param, PAD_FIELDS)) > 50)
    return pooled


def _global_size(call: Call, window: Window) -> int:
    is_same = call.param("pad_mode_") == SAME
    if not (is_same or window.before or window.after):
        return 1
    if window.stride < 1:
        call.may_refuse("global-padded-without-stride")
        return 1
    call.may_refuse("global-padded")
    sliding = (window.padded_same().fitting,) if is_same else (window.fitting, rounded_up(window))
    return call.decide("global-padded", 1, also=sliding)


@operator(
    "Pooling",
    struct="PoolingParameter",
    inputs=1,
    outputs=range(1, MANY + 1),
    rewrites=PAD_FIELDS,
    authority="ONNX MaxPool and AveragePool (opset 22); torch.nn.MaxPool2d",
    shared=("empty-input", "dim-above-int32"),
    rules={
        **WINDOW_RULES,
        **SAME_RULES,
        "shape": "A size becomes (size + pads - window) / stride + 1, rounded down.",
        "ceil": "In ceil mode the same quotient is rounded up.",
        "last-window-in-padding": Rule(
            "In ceil mode, a last window that would start past the input is dropped.",
            "ONNX MaxPool (opset 22); torch.nn.MaxPool2d; Caffe Pooling layer, which drops it only with pads",
        ),
        "only-window-overhangs": "In ceil mode, a window under a stride too large gives 1, or is refused.",
        "valid": "VALID may obey ceil mode and the pad fields, or ignore them as TensorFlow does.",
        "global": Rule("Global pooling gives a height and width of 1.", "ONNX GlobalMaxPool"),
        "global-padded": Rule(
            "Global pooling with pads or SAME gives 1, slides an image-sized window, or is refused.",
            CODE_ONLY,
        ),
        "global-padded-without-stride": Rule(
            "Global pooling with pads or SAME but no stride gives 1, or is refused.", "ONNX GlobalMaxPool"
        ),
        "other-rank": Rule(
            "At rank 3 or above 4, dims 1 and 2 are pooled, or the input is refused.", CODE_ONLY
        ),
        "other-layout": IMAGE_RULES["other-layout"],
        "more-outputs": Rule(
            "Further outputs, as for indices, get the same shape or are refused.", CONVENTION
        ),
        "pad-above-50": Rule("A pad above 50 may be refused.", "Lite's loader"),
        "input-rank": "An input of fewer than 3 dims is refused.",
        "rounding": Rule("Outside SAME, a window needs ceil or floor as its rounding.", CONVENTION),
        "window-exceeds-input": "A window so large that the formula gives no output is refused.",
        "pad-covers-window": Rule(
            "A pad as large as the window, which would pool nothing but padding, is refused.",
            "ONNX Runtime's MaxPool; torch.nn.MaxPool2d; Caffe Pooling layer",
        ),
    },
)
def pooling(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    call.require("input-rank", x.rank >= 3)
    call.may_refuse("other-rank", x.rank != 4)
    call.may_refuse("other-layout", x.format != "NHWC")
    call.may_refuse("more-outputs", call.output_count > 1)
    dims = to_nhwc(x.shape, x.format) if x.rank == 4 else x.shape
    sizes = dims[1:3]
    if call.param("global_"):
        call.form("global")
        call.may_refuse("rounding", call.param("round_type_") not in (CEIL, FLOOR))
        pooled = [_global_size(call, each) for each in given_windows(call, sizes, sizes, dilated=False)]
    else:
        pooled = _windowed_sizes(call, sizes)
    dims = (dims[0], *pooled, *dims[3:])
    y = x.like(from_nhwc(dims, x.format) if x.rank == 4 else dims)
    return [y] + [y.like(dtype=ANY)] * (call.output_count - 1)
