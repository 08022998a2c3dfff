"""Generators for pooling."""

import math

from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.kernel.specs.pooling import AVERAGE_POOL, MAX_POOL
from nnconform.oracles.shape.specs.pooling import CEIL, FLOOR
from nnconform.oracles.shape.specs.sliding_window import EXPLICIT, Window
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import case, generator, length, numbers
from nnconform.strategies.kernel.operands import at_times_not_finite, fused_activation
from nnconform.strategies.kernel.windows import fitted, pad_mode, pair, window_params


def _pooling(draw: Draw, dtype: str, pool_mode: int) -> KernelCase:
    is_global = draw.boolean(12)
    mode = EXPLICIT if is_global else pad_mode(draw)
    axes = zip(pair(draw, 1, 11, 30), pair(draw, 1, 4), pair(draw, 1, 3), strict=True)
    windows = [
        fitted(draw, Window(size, kernel, stride, 1, 0, 0), mode, 0 if is_global else kernel - 1)
        for size, kernel, stride in axes
    ]
    last = draw.choice(((), (2, 2))) if draw.boolean(5) else (length(draw),)
    dims = (draw.integer(1, 3), windows[0].size, windows[1].size, *last)
    # Among negative pixels, padding that counts as 0 shows.
    x = numbers(draw, dims, dtype, *draw.choice(((-9, 9), (-9, -1))))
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
