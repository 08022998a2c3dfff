"""Generators for Range, RaggedRange, Tile and DepthToSpace."""

from collections.abc import Sequence

from nnconform.core.dtypes import INT32_MAX
from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    distinct,
    generator,
    given,
    multiples,
    shape,
)
from nnconform.strategies.kernel.large import dim, elements, share
from nnconform.strategies.sizes import log_scale

_MOST_ROWS = 1024


def _bounds(draw: Draw, dtype: str, count: int) -> tuple[float, float, float]:
    """A start, limit and delta that give about `count` steps."""
    sign = -1 if draw.boolean(30) else 1
    if dtype != "int32":
        start, delta = draw.choice((0, 1, -2.5, 0.3, 100.25)), sign * draw.choice((1, 0.5, 0.1, 2.5, 0.03))
        return start, start + max(count - 0.5, 0) * delta, delta
    start, step = draw.choice((0, 1, -7, 2**24 + 1, -(2**30))), draw.choice((1, 2, 3, 1000, 100003))
    step = min(step, 2**29 // max(count, 1))
    shortfall = draw.integer(0, 1)
    if draw.boolean(5):  # The step after the last one leaves int32.
        return sign * (INT32_MAX - count * step), sign * (INT32_MAX - 1 + (count == 0)), sign * step
    return start, start + sign * max(count * step - shortfall, 0), sign * step


@generator("Range")
def range_(draw: Draw, dtype: str) -> KernelCase:
    count = 0 if draw.boolean(4) else shape(draw, 1)[0]
    if draw.boolean(20):
        start, limit, delta = _bounds(draw, "int32", count)
        return case(distinct(draw, (1,), dtype), start_=start, limit_=limit, delta_=delta)
    constant, as_vector = not draw.boolean(30), draw.boolean(30)
    bounds = _bounds(draw, dtype, count)
    return case(*(given([each] if as_vector else each, dtype, constant=constant) for each in bounds))


@generator("RaggedRange")
def ragged_range(draw: Draw, dtype: str) -> KernelCase:
    if elements(draw):
        count = log_scale(draw, 1, min(elements(draw), _MOST_ROWS))
        mean = -(-elements(draw) // count)
        starts, deltas = (multiples(draw, (count,), dtype, each, each, constant=True) for each in (0, 1))
        limits = multiples(draw, (count,), dtype, mean, mean + mean // 4, constant=True)
        return case(starts, limits, deltas, outputs=2)
    rows = [_bounds(draw, dtype, draw.integer(0, 9)) for _ in range(draw.integer(1, 4))]
    columns: list[object] = list(zip(*rows, strict=True))
    if draw.boolean(30):
        start, _, delta = rows[0]
        ends = [start + draw.integer(0, 5) * (delta if abs(start) < 2**29 else 0) for _ in rows]
        columns = [start if draw.boolean() else [start] * len(rows), ends, delta]
    constant = not draw.boolean(30)
    return case(*(given(column, dtype, constant=constant) for column in columns), outputs=2)


def _tile_multiples(draw: Draw, count: int, repeats: int) -> list[int]:
    """Small ones, or in a large case such that the output is about `repeats` times the input."""
    factors = [1] * count
    if count and elements(draw):
        first = draw.choice((1, log_scale(draw, 1, repeats)))
        for factor in (first, -(-repeats // first)):
            factors[draw.integer(0, count - 1)] *= factor
    elif count:
        for _ in range(draw.integer(1, 3)):
            factors[draw.integer(0, count - 1)] = 0 if draw.boolean(2) else draw.integer(2, 4)
    return factors


@generator("TileFusion")
def tile(draw: Draw, dtype: str) -> KernelCase:
    repeats = log_scale(draw, 2, 256) if elements(draw) else 1
    x = distinct(draw, any_shape(share(draw, repeats), 1, empty=2), dtype)
    rank = x.data.ndim
    form = draw.choice(("all",) * 6 + ("listed", "chosen", "chosen", "fewer"))
    count = rank if form in ("all", "listed") else draw.integer(int(form == "chosen"), rank)
    operand = given(_tile_multiples(draw, count, repeats), constant=not draw.boolean(20))
    if form in ("all", "fewer"):
        return case(x, operand)
    axes = edges.sample(draw, range(rank), count) if form == "chosen" else list(range(rank))
    return case(x, operand, dims_=axes, dims_size_=count)


@generator("DepthToSpace")
def depth_to_space(draw: Draw, dtype: str) -> KernelCase:
    block, depth = draw.integer(2, 4), draw.choice((1, 2, 3, 4, 5, 8, 9))
    pixels: Sequence[int] = draw.integer(1, 3), draw.integer(1, 4), draw.integer(1, 4)
    if elements(draw):
        block = dim(draw, 2, 8)
        *pixels, depth = shape(share(draw, block**2), 4)
    dims = *pixels, depth * block**2
    return case(
        distinct(draw, dims, dtype), block_size_=block, mode_=2 if draw.boolean(3) else draw.integer(0, 1)
    )
