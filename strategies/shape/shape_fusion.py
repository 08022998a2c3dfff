"""The generator for ShapeFusion."""

import math

from msgspec.structs import replace

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import FLOAT32_EXACT, INT32_MAX, INT32_MIN, float32
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, tensor

_DIVISORS = (3, 7, 10, 41, 47, 55, 61, 97)
"""Times its own reciprocal in float32, each from 41 on gives less than 1."""

_PLAIN_TERMS = tuple(
    (float32(first / divisor), float32(second / divisor))
    for divisor in (1, 1, 1, 2, 3, 4, 7, 10)
    for first in (1, 2, 3, -1, 5, -2)
    for second in (0, 1, 2, -1, 12)
)

_AT_THE_LIMITS: tuple[tuple[int, float, float], ...] = (
    # A dim, its coefficient and a constant. First values that fit int32,
    *((INT32_MAX, 1, 0), (INT32_MAX, 1, -1), (INT32_MAX - 1, 1, 1), (2**30 - 1, 2, -1)),
    *((INT32_MAX, -1, -1), (2**30, -2, 0), (1, 0, INT32_MIN)),
    # then values that do not,
    *((INT32_MAX, 1, 1), (2**30, 1, 2**30), (2**30, -2, -1), (INT32_MAX, -1, -2)),
    *((65536, 65536, 0), (2, 1e30, 0), (1, 0, 2**31)),
    # and values that fit although a term does not.
    *((2**30 + 1, 2, -4), (2**30, 4, -(2**32)), (3, -1, 2**31), (2**30 + 1, -2, 4)),
)


def _plain_row(draw: Draw, width: int) -> list[float]:
    """What a Gather of the shape leaves, alone or with a Mul, an Add or a Div after it."""
    row = [0.0] * width
    index = draw.integer(0, width - 1)
    if draw.boolean(60):
        row[draw.integer(0, width - 1)], row[index] = draw.choice(_PLAIN_TERMS)
    else:
        row[index] = 1.0
    return row


def _plain_matrix(draw: Draw, width: int) -> Tensor:
    rows = draw.choice((None, 1, 2, 1, None, 3))
    values = _plain_row(draw, width)
    for _ in range(1, rows or 1):
        values += _plain_row(draw, width)
    dtype = "float" if draw.boolean(8) else "float32"
    return Tensor((rows, width) if rows else (width,), dtype, "NHWC", tuple(values))


def _edge(draw: Draw) -> tuple[int, float, float]:
    """A dim, its coefficient and a constant, at which float32 or int32 arithmetic goes wrong."""
    style = draw.choice(("quotient", "large", "limit", "limit"))
    if style == "quotient":
        divisor = draw.choice(_DIVISORS)
        return divisor * draw.integer(1, 4), draw.choice((1, 2, -1)) / divisor, draw.integer(0, 1)
    if style == "large":
        dim = draw.choice((FLOAT32_EXACT + 1, FLOAT32_EXACT, edges.large(draw)))
        return dim, draw.choice((1, -1, 1 / 2, 1 / 3, 2 / 7, 5 / 41)), 0
    return draw.choice(_AT_THE_LIMITS)


def _edge_case(draw: Draw) -> Case:
    dim, coefficient, offset = _edge(draw)
    rank = draw.integer(1, 4)
    axis = draw.integer(0, rank - 1)
    row = [coefficient if each == axis else 0 for each in range(rank)] + [offset]
    matrix = constant(row, "float32", (1, rank + 1) if draw.boolean() else None)
    return case(tensor(draw, edges.with_dim((1,) * rank, axis, dim)), matrix)


def _odd_matrix(draw: Draw, width: int, broken: str) -> Tensor:
    width += {"narrow": -1, "wide": 1}.get(broken, 0)
    shapes: tuple[Shape, ...] = ((), (1, 1, width)) if broken == "rank" else ((width,), (2, width))
    shape = (0, width) if broken == "no-rows" else draw.choice(shapes)
    values: list[float] = [1] * math.prod(shape)
    if broken == "not-finite":
        values[draw.integer(0, len(values) - 1)] = draw.choice((math.nan, math.inf, -math.inf))
    dtype = draw.choice(("int32", "float16", "float64")) if broken == "dtype" else "float32"
    return constant(values, dtype, shape)


@generator("ShapeFusion")
def shape_fusion(draw: Draw) -> Case:
    if draw.boolean(25):
        return _edge_case(draw)
    dims = edges.plain_shape(draw, edges.rank(draw))
    width = len(dims) + 1
    matrices = [_plain_matrix(draw, width) for _ in range(draw.choice((1, 1, 1, 1, 1, 2, 3)))]
    odd = flaw(draw, "narrow", "wide", "rank", "dtype", "not-finite", "no-rows", "count", "empty", "reused")
    if odd == "empty" and dims:
        dims = edges.with_dim(dims, draw.integer(0, len(dims) - 1), 0)
    elif odd not in ("", "count", "empty", "reused"):
        matrices[-1] = _odd_matrix(draw, width, odd)
    x = tensor(draw, dims)
    if odd == "count":
        count = len(matrices) + draw.choice((1, -1))
        return case(x, *matrices, outputs=count) if draw.boolean(70) else case(x, outputs=0)
    if odd == "reused":
        # Enough rows to outgrow the slack that malloc leaves after a small buffer.
        rows = draw.choice((4, 8, 12))
        longer = [constant([1] * rows * width, each.dtype, (rows, width)) for each in matrices]
        earlier, later = (longer, matrices) if draw.boolean(30) else (matrices, longer)
        return replace(case(x, *later, outputs=len(later)), before=[[x, *earlier]])
    return case(x, *matrices, outputs=len(matrices))
