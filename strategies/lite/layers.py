"""Generators for InstanceNorm, L2Normalize, GLU and AdderNet's convolution."""

from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.lite.table import RELATIONS
from nnconform.oracles.shape.specs.sliding_window import Window
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    length,
    numbers,
    shape,
)
from nnconform.strategies.kernel.operands import fused_activation
from nnconform.strategies.kernel.windows import fitted, pad_mode, pair, window_params
from nnconform.strategies.lite.variations import generator


@generator("InstanceNorm")
def instance_norm(draw: Draw, dtype: str) -> KernelCase:
    batch, channels = draw.integer(1, 3), length(draw) % 20 + 1
    layout = draw.choice(("NCHW", "NHWC"))
    space = shape(draw, 1 if layout == "NCHW" and draw.boolean(30) else 2)
    dims = (batch, channels, *space) if layout == "NCHW" else (batch, *space, channels)
    low, high = (1000, 1000.5) if draw.boolean(5) else draw.choice(((-2, 2), (0, 9)))
    constant = not draw.boolean(15)
    return case(
        numbers(draw, dims, dtype, low, high, format=layout),
        *(numbers(draw, (channels,), dtype, constant=constant) for _ in range(2)),
        epsilon=draw.choice((1e-5, 1e-3, 0.25)),
    )


@generator("L2NormalizeFusion", grows=True)
def l2_normalize(draw: Draw, dtype: str) -> KernelCase:
    dims, largest = any_shape(draw, 1, 5), 1e-4 if draw.boolean(8) else 2
    rank = len(dims)
    return case(
        numbers(draw, dims, dtype, -largest, largest),
        axis=draw.choice(([-1], [rank - 1], [-1], list(range(rank)), [draw.integer(0, rank - 1)])),
        epsilon=draw.choice((1e-6, 1e-12, 1e-4, 0.25)),
        activation_type=draw.choice(("RELU", "RELU6")) if draw.boolean(15) else "NO_ACTIVATION",
    )


@generator("GLU", grows=True)
def glu(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1, 6)
    axis = edges.axis(draw, len(dims))
    return case(numbers(draw, edges.with_dim(dims, axis, 2 * dims[axis]), dtype, -8, 8), axis=axis)


@generator("AdderFusion")
def adder(draw: Draw, dtype: str) -> KernelCase:
    mode, kernel, dilations = pad_mode(draw), pair(draw, 1, 3), pair(draw, 1, 2)
    axes = zip(pair(draw, 1, 7, 0), kernel, pair(draw, 1, 2), dilations, strict=True)
    windows = [fitted(draw, Window(*axis, 0, 0), mode, axis[1] - 1) for axis in axes]
    channels, filters = draw.integer(1, 5), draw.integer(1, 13)
    params = window_params(windows, mode) | {"act_type_": fused_activation(draw, 15), "group_": 1}
    sizes = {
        "kernel_size": list(kernel),
        "dilation": list(dilations),
        "in_channel": channels,
        "out_channel": filters,
    }
    return case(
        numbers(draw, (draw.integer(1, 2), windows[0].size, windows[1].size, channels), dtype),
        numbers(draw, (filters, *kernel, channels), dtype, constant=True, format="KHWC"),
        numbers(draw, (filters,), dtype, 0, 20, constant=True),
        **RELATIONS["AdderFusion"].to_fields(params) | sizes,
    )
