"""Generators for Conv2d, DepthwiseConv2d and Deconv2d."""

from nnconform.core.case import Case, Json, OutputSlot, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import flaw, generator
from nnconform.strategies.shape.image_layout import IMAGE_FLAWS, image
from nnconform.strategies.shape.sliding_window import (
    EXPLICIT,
    LONG_AXES,
    SAME,
    VALID,
    WINDOW_FLAWS,
    Geometry,
    geometry,
)

_FILTER_ODDITIES = (
    *IMAGE_FLAWS,
    *WINDOW_FLAWS,
    *(
        "dilation",
        "weight-rank",
        "weight-layout",
        "kernel-mismatch",
        "no-kernel",
        "bias",
        "channels",
        "no-batch",
    ),
)
_FORWARD_ODDITIES = (*_FILTER_ODDITIES, *LONG_AXES, "kernel-exceeds", "dilated-exceeds", "huge-pads", "empty")


def _weight(draw: Draw, odd: str, dtype: str, *khwc: int) -> Tensor:
    k, h, w, c = khwc
    if odd == "weight-layout":
        dims, layout = draw.choice((((k, c, h, w), "KCHW"), ((h, w, c, k), "HWCK"), ((c, h, w, k), "CHWK")))
        return Tensor(dims, dtype, layout)
    if odd == "weight-rank":
        return Tensor(draw.choice(((k, h, w, c, 2), (k, h), (k, h, w))), dtype, "KHWC")
    return Tensor(khwc, dtype, draw.choice(("KHWC", "KHWC", "NHWC")), () if odd == "no-kernel" else None)


def _filter_case(
    draw: Draw,
    odd: str,
    windows: Geometry,
    channels: int,
    weight: tuple[int, int],
    filters: int,
    params: Json,
) -> Case:
    """`weight` is the first and the last dim of the weight, and `filters` the length of a right bias."""
    rows, columns = windows.rows, windows.columns
    if odd == "no-kernel":
        windows.chosen.kernel = 0
    batch = 0 if odd == "no-batch" else windows.batch
    x = image(draw, (batch, rows.size, columns.size, channels), odd, ("NCHW", "NC4HW4", "NC8HW8"))
    inputs = [x, _weight(draw, odd, x.dtype, weight[0], rows.kernel, columns.kernel, weight[1])]
    if odd == "input-rank" and x.rank != 2 and draw.boolean():
        inputs[1] = inputs[1].like((weight[0], *(rows.kernel,) * (x.rank - 2), weight[1]))
    if odd == "bias" or draw.boolean(35):
        length = edges.other_than(draw, filters) if odd == "bias" else filters
        inputs.append(Tensor((length,), "int32" if x.dtype in ("int8", "uint8") else x.dtype))
    if odd == "kernel-mismatch":
        windows.chosen.kernel = edges.other_than(draw, windows.chosen.kernel)
    params |= windows.conv_params()
    if odd != "kernel-mismatch" and draw.boolean(30):
        params["kernel_h_"] = params["kernel_w_"] = -1
    return Case("", params, inputs, [OutputSlot(format="NC4HW4")] if odd == "blocked-output" else 1)


def _forward_geometry(draw: Draw, odd: str) -> Geometry:
    windows = geometry(draw, odd, dilated=True)
    axis = windows.chosen
    if odd == "huge-pads":
        windows.mode = EXPLICIT
        for each in (windows.rows, windows.columns):
            each.size += each.extent
        axis.before = axis.after = INT32_MAX
        axis.stride = draw.choice((1, 4, 1, INT32_MAX))
    elif odd == "wide-kernel":
        axis.size, axis.kernel, axis.dilation = 40_000, draw.choice((10_000, 9_999, 12_000)), 1
        windows.batch, windows.channels = 1, min(windows.channels, 3)
    return windows


def _filter_count(draw: Draw, windows: Geometry, groups: int = 1) -> int:
    """For each group, and so few that neither the weight nor the output is huge."""
    rows, columns = windows.rows, windows.columns
    weight, output = rows.kernel * columns.kernel * windows.channels, windows.batch * rows.size * columns.size
    return edges.size(draw, edges.room(groups, max(weight, output)))


@generator("Conv2d")
def conv2d(draw: Draw) -> Case:
    odd = flaw(
        draw,
        *_FORWARD_ODDITIES,
        *("single-channel", "dense-weight", "indivisible-channels", "indivisible-filters"),
        *("unset-group", "negative-group", "wide-kernel", "blocked-output", "weight-rank", "long"),
        percent=52,
    )
    windows = _forward_geometry(draw, odd)
    if odd in LONG_AXES:
        return _filter_case(draw, odd, windows, 1, (1, 1), 1, {"group_": 1})
    grouped = odd.startswith(("dense", "indivisible")) or (odd != "single-channel" and draw.boolean(35))
    groups, depth = 1, windows.channels
    if grouped:
        groups = max(depth, 2) if draw.boolean(35) else edges.count(draw, 2, 4, 64)
        depth = max(depth // groups, 1)
    channels = groups * depth
    filters = channels if draw.boolean(25) else groups * _filter_count(draw, windows, groups)
    if odd == "channels":
        channels = groups * edges.other_than(draw, depth)
    elif odd == "single-channel":
        channels, depth = 1, depth + 1
    elif odd == "dense-weight":
        channels = depth = draw.choice((groups, channels))
    elif odd == "indivisible-channels":
        channels += 1
    elif odd == "indivisible-filters":
        filters += 1
    group = {"unset-group": 0, "negative-group": -groups}.get(odd, groups)
    return _filter_case(draw, odd, windows, channels, (filters, depth), filters, {"group_": group})


@generator("DepthwiseConv2d")
def depthwise_conv2d(draw: Draw) -> Case:
    odd = flaw(draw, *_FORWARD_ODDITIES, "multiplier", "no-multiplier", percent=50)
    windows = _forward_geometry(draw, odd)
    channels = windows.channels
    multiplier = edges.count(draw, 2, 3, 8) if odd == "multiplier" else 1
    filters = channels * multiplier
    weight = (edges.other_than(draw, filters) if odd == "channels" else filters, 1)
    params = {"channel_multiplie_": edges.not_positive(draw) if odd == "no-multiplier" else multiplier}
    return _filter_case(draw, odd, windows, channels, weight, filters, params)


def _transposed_geometry(draw: Draw, odd: str) -> tuple[Geometry, int]:
    """The windows, and the output padding of the chosen axis."""
    windows = geometry(draw, odd, dilated=True)
    axis = windows.chosen
    for each in (windows.rows, windows.columns):
        if (each.size - 1) * each.stride < each.before + each.after:
            each.size += each.before + each.after
        if odd in ("pads-exceed", "same-extra", "valid-extra"):
            each.before = each.after = 0
        if odd and windows.mode == VALID and each.dilation > 1:
            each.dilation = 1
    extra = 0
    if odd == "pads-exceed":
        windows.mode = EXPLICIT
        axis.before = axis.size * axis.stride + axis.extent
    elif odd in ("same-extra", "valid-extra"):
        windows.mode, axis.stride, extra = SAME if odd == "same-extra" else VALID, draw.integer(2, 4), 1
    elif odd in ("negative-extra", "large-extra"):
        extra = -1 if odd == "negative-extra" else max(axis.stride, axis.dilation) + draw.integer(0, 2)
    elif odd == "long":
        axis.size = min(INT32_MAX // axis.stride + draw.integer(-3, 1), INT32_MAX)
    elif not odd and windows.mode == EXPLICIT:
        extra = draw.integer(0, max(axis.stride, axis.dilation) - 1)
    return windows, extra


@generator("Deconv2d")
def deconv2d(draw: Draw) -> Case:
    odd = flaw(
        draw,
        *_FILTER_ODDITIES,
        *(
            "long",
            "long",
            "long",
            "pads-exceed",
            "same-extra",
            "valid-extra",
            "negative-extra",
            "large-extra",
        ),
        *("grouped", "unset-group", "negative-group", "indivisible-channels"),
        percent=50,
    )
    windows, extra = _transposed_geometry(draw, odd)
    growth = windows.rows.stride * windows.columns.stride
    channels, depth = windows.channels, 1 if odd == "long" else _filter_count(draw, windows, growth)
    groups = 1
    if odd == "grouped":
        groups = edges.count(draw, 2, 4, 32)
        channels, depth = max(channels // groups, 1) * groups, depth // groups + 2
    elif odd == "indivisible-channels":
        groups = channels + 1
    elif draw.boolean(25):
        groups, depth = channels, 1
    params = {
        "group_": {"unset-group": 0, "negative-group": -groups}.get(odd, groups),
        "output_padding_h_" if windows.chosen is windows.rows else "output_padding_w_": extra,
    }
    if not odd and windows.mode == EXPLICIT and draw.boolean():
        other = windows.columns if windows.chosen is windows.rows else windows.rows
        params = dict.fromkeys(("output_padding_h_", "output_padding_w_"), extra % other.stride) | params
    weight = (edges.other_than(draw, channels) if odd == "channels" else channels, depth)
    return _filter_case(draw, odd, windows, channels, weight, groups * depth, params)
