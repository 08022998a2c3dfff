"""Generators for the gradients of convolution, pooling and resizing."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.oracles.shape.specs.pooling import CEIL, FLOOR
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator
from nnconform.strategies.shape.image_layout import IMAGE_FLAWS, image, new_sides
from nnconform.strategies.shape.sliding_window import LONG_AXES, SAME, WINDOW_FLAWS, geometry

_SIZES_FLAWS = ("float", "int64", "count", "negative")


def _sizes(draw: Draw, odd: str, sizes: Sequence[int]) -> Tensor:
    if odd == "count":
        dims = draw.choice(((len(sizes) + 1,), (len(sizes) - 1,), (len(sizes), 2), (len(sizes), 0), ()))
        return constant([*sizes, *sizes][: Tensor(dims).size], dims=dims)
    if odd == "negative":
        sizes = edges.with_dim(sizes, draw.integer(0, len(sizes) - 1), edges.negative(draw))
    return constant(sizes, {"float": "float32", "int64": "int64"}.get(odd, "int32"))


def _mismatched(draw: Draw, dims: Shape, axes: Sequence[int] = range(4)) -> Shape:
    axis = draw.choice(axes)
    return edges.with_dim(dims, axis, 2 * dims[axis] + 2)


def _convolution_gradient(draw: Draw, *, of_filter: bool) -> Case:
    odd = flaw(draw, *_SIZES_FLAWS, "channels-first", "other-layout", "input-rank", "mismatch", percent=40)
    windows = geometry(draw, "", dilated=True)
    batch, channels, filters = windows.batch, windows.channels, edges.size(draw, 2048)
    groups = math.gcd(channels, filters) if draw.boolean(25) else 1
    x = (batch, windows.rows.size, windows.columns.size, channels)
    weight = (filters, windows.rows.kernel, windows.columns.kernel, channels // groups)
    forward = (batch, *windows.counts(), filters)
    dy = image(draw, _mismatched(draw, forward) if odd == "mismatch" else forward, odd)
    operand, (n, h, w, c) = (
        (dy.like(x, format="NHWC"), weight) if of_filter else (dy.like(weight, format="KHWC"), x)
    )
    sizes = _sizes(draw, odd, (n, h, w, c))
    if odd == "channels-first":
        sizes = replace(constant((n, c, h, w)), format=draw.choice(("NCHW", "KCHW")))
    return case(dy, operand, sizes, group_=groups, **windows.conv_params())


@generator("Conv2dGradFilter")
def conv2d_grad_filter(draw: Draw) -> Case:
    return _convolution_gradient(draw, of_filter=True)


@generator("Conv2dGradInput")
def conv2d_grad_input(draw: Draw) -> Case:
    return _convolution_gradient(draw, of_filter=False)


@generator("PoolingGrad")
def pooling_grad(draw: Draw) -> Case:
    odd = flaw(draw, *IMAGE_FLAWS, *WINDOW_FLAWS, *LONG_AXES, "no-window", "global", "mismatch", percent=45)
    windows = geometry(draw, odd, dilated=False)
    if not odd and draw.boolean(30):
        windows.mode, windows.rows.stride, windows.columns.stride = SAME, 1, 1
    batch, channels = windows.batch, windows.channels
    x = image(draw, (batch, windows.rows.size, windows.columns.size, channels), odd)
    height, width = (1, 1) if odd in ("global", "stride") else windows.counts()
    height, width = min(height, INT32_MAX), min(width, INT32_MAX)
    y = x.like(
        (batch, channels, height, width) if odd == "other-layout" else (batch, height, width, channels)
    )
    if odd == "no-window":
        windows.chosen.kernel = draw.choice((0, -1))
    dy = y.like(_mismatched(draw, y.shape)) if odd == "mismatch" else y
    rounding = CEIL if not odd and windows.is_exact() and draw.boolean() else FLOOR
    return case(x, y, dy, global_=odd == "global", round_type_=rounding, **windows.pool_params())


@generator("ResizeGrad")
def resize_grad(draw: Draw) -> Case:
    odd = flaw(draw, *IMAGE_FLAWS, *_SIZES_FLAWS, "mismatch", percent=35)
    batch, _, _, channels = dims = edges.image_shape(draw)
    dy = image(draw, dims, odd)
    height, width = new_sides(draw, dims)
    if odd in (*_SIZES_FLAWS, "other-layout") or (odd != "mismatch" and draw.boolean()):
        return case(dy, _sizes(draw, odd, (height, width)))
    dims = (batch, height, width, channels)
    return case(dy, dy.like(_mismatched(draw, dims, (0, 3)) if odd == "mismatch" else dims))
