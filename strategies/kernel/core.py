"""Generators for Range, RaggedRange, Tile and DepthToSpace."""

from nnconform.core.dtypes import INT32_MAX
from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import any_shape, case, distinct, generator, given, length


def _bounds(draw: Draw, dtype: str, count: int) -> tuple[float, float, float]:
    """A start, limit and delta that give about `count` steps."""
    sign = -1 if draw.boolean(30) else 1
    if dtype != "int32":
        start, delta = draw.choice((0, 1, -2.5, 0.3, 100.25)), sign * draw.choice((1, 0.5, 0.1, 2.5, 0.03))
        return start, start + max(count - 0.5, 0) * delta, delta
    start, step = draw.choice((0, 1, -7, 2**24 + 1, -(2**30))), draw.choice((1, 2, 3, 1000, 100003))
    shortfall = draw.integer(0, 1)
    if draw.boolean(5):  # The step after the last one leaves int32.
        return sign * (INT32_MAX - count * step), sign * (INT32_MAX - 1 + (count == 0)), sign * step
    return start, start + sign * max(count * step - shortfall, 0), sign * step


@generator("Range")
def range_(draw: Draw, dtype: str) -> KernelCase:
    count = 0 if draw.boolean(4) else length(draw)
    if draw.boolean(20):
        start, limit, delta = _bounds(draw, "int32", count)
        return case(distinct(draw, (1,), dtype), start_=start, limit_=limit, delta_=delta)
    constant, as_vector = not draw.boolean(30), draw.boolean(30)
    bounds = _bounds(draw, dtype, count)
    return case(*(given([each] if as_vector else each, dtype, constant=constant) for each in bounds))


@generator("RaggedRange")
def ragged_range(draw: Draw, dtype: str) -> KernelCase:
    rows = [_bounds(draw, dtype, draw.integer(0, 9)) for _ in range(draw.integer(1, 4))]
    columns: list[object] = list(zip(*rows, strict=True))
    if draw.boolean(30):
        start, _, delta = rows[0]
        ends = [start + draw.integer(0, 5) * (delta if abs(start) < 2**29 else 0) for _ in rows]
        columns = [start if draw.boolean() else [start] * len(rows), ends, delta]
    constant = not draw.boolean(30)
    return case(*(given(column, dtype, constant=constant) for column in columns), outputs=2)


@generator("TileFusion")
def tile(draw: Draw, dtype: str) -> KernelCase:
    x = distinct(draw, any_shape(draw, 1, empty=2), dtype)
    rank = x.data.ndim
    form = draw.choice(("all",) * 6 + ("listed", "chosen", "chosen", "fewer"))
    count = rank if form in ("all", "listed") else draw.integer(int(form == "chosen"), rank)
    multiples = [1] * count
    for _ in range(draw.integer(1, 3) if count else 0):
        multiples[draw.integer(0, count - 1)] = 0 if draw.boolean(2) else draw.integer(2, 4)
    operand = given(multiples, constant=not draw.boolean(20))
    if form in ("all", "fewer"):
        return case(x, operand)
    axes = edges.sample(draw, range(rank), count) if form == "chosen" else list(range(rank))
    return case(x, operand, dims_=axes, dims_size_=count)


@generator("DepthToSpace")
def depth_to_space(draw: Draw, dtype: str) -> KernelCase:
    block, depth = draw.integer(2, 4), draw.choice((1, 2, 3, 4, 5, 8, 9))
    dims = draw.integer(1, 3), draw.integer(1, 4), draw.integer(1, 4), depth * block**2
    return case(
        distinct(draw, dims, dtype), block_size_=block, mode_=2 if draw.boolean(3) else draw.integer(0, 1)
    )
