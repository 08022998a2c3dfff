"""Convolution and its transpose."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.operator import Wrapper, kernel
from nnconform.oracles.kernel.specs.fused import ACTIVATION_RULE, activated, defined_if
from nnconform.oracles.kernel.specs.windows import patches, placed_windows
from nnconform.oracles.kernel.tolerances import (
    LONG_SUM,
    WINOGRAD,
    scale_of_sum,
)
from nnconform.oracles.shape.rules import CONVENTION
from nnconform.oracles.shape.specs.sliding_window import SAME, Window

_MOST_UNFOLDED = 1 << 20
"""So many elements of an image's patches are multiplied at a time, to save memory."""
_TOLERANCE = LONG_SUM._replace(
    of=f"{LONG_SUM.of}; where Winograd's method applies, also within up to {WINOGRAD:g} of the largest "
    "input's magnitude times the sum of the filter's"
)

_convolution = partial(kernel, dtypes="float32", tolerance=_TOLERANCE, heavy=True)
_RULES: dict[str, str | Rule] = {
    "depthwise": "With a group for each channel, each channel has one filter of its own.",
    "variable-weight": Rule("A weight that is not constant is used, or refused.", CONVENTION),
    "variable-bias": Rule("A bias that is not constant is added, or refused.", CONVENTION),
    "activation": ACTIVATION_RULE,
}


def _check_operands(call: KernelCall, x: Array, weight: Array) -> None:
    # Implementations multiply padding by weights, or mix the pixels of a tile, and so spread NaN differently.
    defined_if(call.param("group_") and np.isfinite(x).all() and np.isfinite(weight).all())
    defined_if(call.inputs[1].format in ("NHWC", "KHWC"))
    call.may_refuse("variable-weight", not call.is_constant(1))
    call.may_refuse("variable-bias", len(call.inputs) == 3 and not call.is_constant(2))


def _filtered(
    call: KernelCall,
    apply: Callable[[Array, Array], Array],
    x: Array,
    weight: Array,
    bias: Array | None,
    by_winograd: bool,
) -> Output:
    """`weight` is [group, row, column, input channel, output channel]."""
    added = 0 if bias is None else bias.ravel()
    values, magnitudes = apply(x, weight) + added, apply(np.abs(x), np.abs(weight)) + np.abs(added)
    output = Output(values, scale_of_sum(values, magnitudes, weight[0, ..., 0].size + 1, call.dtype))
    if by_winograd:
        # Each channel's transform errs on its own. Adding the transformed channels up costs the rest.
        share = min(weight.shape[3] ** -0.5 + 0.25, 1)
        output.slack = WINOGRAD * share * np.abs(x).max() * np.abs(weight).sum((1, 2, 3)).ravel()
    return output


def _grouped_product(pixels: Array, weight: Array) -> Array:
    """[..., group * inputs] by [group, inputs, outputs] gives [..., group * outputs]."""
    groups, inputs, outputs = weight.shape
    if inputs == outputs == 1:
        return pixels * weight.ravel()
    products = pixels.reshape(-1, groups, inputs).swapaxes(0, 1) @ weight
    return products.swapaxes(0, 1).reshape(*pixels.shape[:-1], groups * outputs)


def _convolved(x: Array, weight: Array, windows: Sequence[Window], sizes: Sequence[int]) -> Array:
    unfolded = patches(x, windows, sizes)
    if len(weight) == 1:
        axis = int(np.argmax(unfolded.shape[:3]))
        slabs = np.array_split(unfolded, unfolded.size // _MOST_UNFOLDED + 1, axis)
        return np.concatenate([np.tensordot(slab, weight[0], 3) for slab in slabs], axis)
    total = np.zeros((len(x), *sizes, len(weight) * weight.shape[4]))
    for row, column in product(*map(range, weight.shape[1:3])):
        total += _grouped_product(unfolded[:, :, :, row, column], weight[:, row, column])
    return total


def _misses_the_image(window: Window) -> bool:
    """Whether at some position every tap lies in the padding."""
    if not window.before and not window.after:
        return False
    taps = np.add.outer(np.arange(window.fitting) * window.stride, np.arange(window.kernel) * window.dilation)
    return not ((taps >= window.before) & (taps < window.before + window.size)).any(1).all()


@_convolution(
    "Conv2DFusion",
    shape="Conv2d",
    authority="mindspore.nn.Conv2d; ONNX Conv",
    wrapper=Wrapper("ConvolutionBaseStruct", lambda case: {"infershape_done_": True}),
    rules={
        "values": "Each element is the sum of its window's products with a filter, plus that filter's bias.",
        "pointwise": "A 1x1 kernel multiplies each pixel by a matrix.",
        "grouped": "With groups, each filter sees the channels of its own group.",
        "grouped-batch": "Groups apply to every image of a batch.",
        "grouped-with-few-pixels": "Groups apply also with more threads than the image has pixels.",
        "window-in-padding": "A window that holds nothing but padding gives the bias.",
        "window-exceeds-image": "A window may reach into the padding on both sides of the image.",
        "square-window": "A square window on several channels, without stride or dilation, sums alike.",
        "dynamic-shape": Rule(
            "A kernel that is created for unknown sizes gives the same values.", CONVENTION
        ),
        **_RULES,
    },
)
def conv2d(call: KernelCall, x: Array, weight: Array, bias: Array | None = None) -> Output:
    _check_operands(call, x, weight)
    groups = call.param("group_")
    filters, height, width, depth = weight.shape
    windows = placed_windows(call, (height, width), dilated=True)
    by_winograd = height == width > 1 and all(each.stride == each.dilation == 1 for each in windows)
    if groups > 1:
        is_depthwise = groups == filters and depth == 1
        call.form("depthwise" if is_depthwise else "grouped")
        if not is_depthwise:
            call.region("grouped-batch", len(x) > 1)
            call.unusual("grouped-with-few-pixels", x.shape[1] * x.shape[2] < call.threads)
    elif height == width == 1:
        call.form("pointwise")
    if call.param("dynamic_shape_"):
        call.unusual("dynamic-shape")
    else:
        call.unusual("window-in-padding", any(map(_misses_the_image, windows)))
        call.region("window-exceeds-image", any(each.extent > each.size for each in windows))
    call.region("square-window", by_winograd and depth > 1)
    by_group = np.moveaxis(weight.reshape(groups, -1, height, width, depth), 1, -1)
    apply = partial(_convolved, windows=windows, sizes=call.shape[1:3])
    return activated(call, "act_type_", _filtered(call, apply, x, by_group, bias, by_winograd))


def _scattered(x: Array, weight: Array, windows: Sequence[Window], sizes: Sequence[int]) -> Array:
    """Each pixel adds its products to a window of a canvas, of which the output is a part."""
    starts = [max(each.before, 0) for each in windows]
    origins = [start - each.before for start, each in zip(starts, windows, strict=True)]
    spans = [(each.size - 1) * each.stride + 1 for each in windows]
    height, width = (
        max(origins[axis] + spans[axis] + windows[axis].extent, starts[axis] + sizes[axis]) for axis in (0, 1)
    )
    canvas = np.zeros((len(x), height, width, len(weight) * weight.shape[4]))
    rows, columns = windows
    for row, column in product(*map(range, weight.shape[1:3])):
        top, left = origins[0] + row * rows.dilation, origins[1] + column * columns.dilation
        hit = canvas[:, top : top + spans[0] : rows.stride, left : left + spans[1] : columns.stride]
        hit += _grouped_product(x, weight[:, row, column])
    return canvas[:, starts[0] : starts[0] + sizes[0], starts[1] : starts[1] + sizes[1]]


@_convolution(
    "Conv2dTransposeFusion",
    shape="Deconv2d",
    authority="mindspore.nn.Conv2dTranspose; ONNX ConvTranspose",
    rules={
        "values": "Each pixel adds its products with the filters to a window of the output, which starts as "
        "the bias. The pads are cut off.",
        "strided": "With a stride, the windows of neighbouring pixels lie that far apart.",
        "window-exceeds-output": "The pads may cut a depthwise window off on both sides of the output.",
        "dilated": "With a dilation, a filter's taps lie that far apart.",
        "dilated-depthwise": Rule("A dilation with several groups may be refused.", CONVENTION),
        "output-padding": "Output padding adds rows and columns at the end.",
        "same-with-gaps": "With SAME and a stride above the kernel, the first window starts at the edge or "
        "half the gap from it.",
        **_RULES,
    },
)
def conv2d_transpose(call: KernelCall, x: Array, weight: Array, bias: Array | None = None) -> Output:
    _check_operands(call, x, weight)
    groups = call.param("group_")
    _, height, width, depth = weight.shape
    windows = placed_windows(call, (height, width), dilated=True)
    is_strided, is_dilated = (
        any(each.stride > 1 for each in windows),
        any(each.dilation > 1 for each in windows),
    )
    is_depthwise = groups == x.shape[3] and depth == 1
    if is_depthwise:
        call.form("depthwise")
    pairs = zip(windows, call.shape[1:3], strict=True)
    call.unusual("window-exceeds-output", is_depthwise and any(each.extent > size for each, size in pairs))
    call.region("strided", is_strided and not is_dilated and not is_depthwise)
    call.may_refuse("dilated-depthwise", is_dilated and groups > 1)
    call.region("dilated", is_dilated and groups == 1)
    call.region("output-padding", call.param("output_padding_h_") or call.param("output_padding_w_"))
    by_group = np.moveaxis(weight.reshape(groups, -1, height, width, depth), 1, 3)

    def answer(placed: Sequence[Window]) -> Output:
        apply = partial(_scattered, windows=placed, sizes=call.shape[1:3])
        return activated(
            call, "act_type_", _filtered(call, apply, x, by_group, bias, is_strided and not is_dilated)
        )

    if call.param("pad_mode_") != SAME:
        return answer(windows)
    first, *others = product(*map(_same_placements, windows))
    call.region("same-with-gaps", others)
    for placed in others:
        call.also_right(answer(placed))
    return answer(first)


def _same_placements(window: Window) -> list[Window]:
    surplus = window.extent - window.stride
    pads = {surplus // 2} if surplus >= 0 else {0, surplus // 2, -(-surplus // 2)}
    return [window._replace(before=pad) for pad in sorted(pads, reverse=True)]
