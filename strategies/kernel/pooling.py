"""Generators for pooling."""

import math
from typing import NamedTuple

from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.kernel.specs.pooling import AVERAGE_POOL, MAX_POOL
from nnconform.oracles.shape.specs.pooling import CEIL, FLOOR
from nnconform.oracles.shape.specs.sliding_window import EXPLICIT, Window
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import case, generator, length, numbers
from nnconform.strategies.kernel.large import elements, fitting
from nnconform.strategies.kernel.model_data import with_outlier
from nnconform.strategies.kernel.operands import at_times_not_finite, fused_activation
from nnconform.strategies.kernel.windows import fitted, large_image, pad_mode, pair, window_params
from nnconform.strategies.sizes import log_scale


class _Layer(NamedTuple):
    batch: int
    windows: list[Window]
    channels: tuple[int, ...]
    is_global: bool

    def cost(self) -> float:
        rows, columns = self.windows
        inputs = self.batch * rows.size * columns.size * math.prod(self.channels)
        overlap = 1 if self.is_global else rows.kernel / rows.stride * columns.kernel / columns.stride
        return inputs * max(overlap / 4, 1)


def _small_layer(draw: Draw) -> _Layer:
    axes = zip(pair(draw, 1, 11, 30), pair(draw, 1, 4), pair(draw, 1, 3), strict=True)
    windows = [Window(size, kernel, stride, 1, 0, 0) for size, kernel, stride in axes]
    channels = draw.choice(((), (2, 2))) if draw.boolean(5) else (length(draw),)
    return _Layer(draw.integer(1, 3), windows, channels, draw.boolean(12))


def _large_layer(draw: Draw) -> _Layer:
    batch, *sizes, channels = large_image(draw)
    wide = log_scale(draw, 4, 1024 if 1 in sizes else 64)
    kernel, stride = draw.choice(
        ((2, 2), (3, 2), (3, 1), (wide, wide), (wide, wide // 2), (wide % 10 + 4, 1))
    )
    windows = [Window(size, min(kernel, size), min(stride, size), 1, 0, 0) for size in sizes]
    return _Layer(batch, windows, (channels,), not draw.integer(0, 3))


def _pooling(draw: Draw, dtype: str, pool_mode: int) -> KernelCase:
    layer = fitting(draw, _large_layer, _Layer.cost) if elements(draw) else _small_layer(draw)
    is_global = layer.is_global
    mode = EXPLICIT if is_global else pad_mode(draw)
    windows = [fitted(draw, each, mode, 0 if is_global else each.kernel - 1) for each in layer.windows]
    dims = (layer.batch, windows[0].size, windows[1].size, *layer.channels)
    # Among negative pixels, padding that counts as 0 shows.
    x = numbers(draw, dims, dtype, *draw.choice(((-9, 9), (-9, -1))))
    if elements(draw) and draw.boolean():
        x = with_outlier(draw, x, 10000)
    kernel = (
        {"global_": True} if is_global else {"window_h_": windows[0].kernel, "window_w_": windows[1].kernel}
    )
    return case(
        *at_times_not_finite(draw, [x], (math.inf, -math.inf)),
        pool_mode_=pool_mode,
        round_type_=CEIL if mode == EXPLICIT and draw.boolean(30) else FLOOR,
        act_type_=fused_activation(draw, 20),
        **window_params(windows, mode),
        **kernel,
    )


@generator("MaxPoolFusion")
def max_pool(draw: Draw, dtype: str) -> KernelCase:
    return _pooling(draw, dtype, MAX_POOL)


@generator("AvgPoolFusion")
def average_pool(draw: Draw, dtype: str) -> KernelCase:
    return _pooling(draw, dtype, AVERAGE_POOL)
