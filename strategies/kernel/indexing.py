"""Generators for the kernels that look elements up or choose them."""

import math
from collections.abc import Sequence

import numpy as np

from nnconform.core.dtypes import INT32_MAX, INT32_MIN
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel import large
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    distinct,
    generator,
    given,
    multiples,
    numbers,
    shape,
    with_specials,
)
from nnconform.strategies.kernel.large import elements, share
from nnconform.strategies.sizes import log_scale


def _indices(draw: Draw, dims: Sequence[int], dim: int, dtype: str, stray: int = 4) -> Operand:
    """Into an axis of `dim` elements: mostly from its start, and at times from its end or outside it."""
    indices = numbers(draw, dims, dtype, -dim * draw.boolean(15), dim - 1, constant=draw.boolean(30))
    return with_specials(draw, indices, (dim, -dim - 1, 2**20), stray)


@generator("Gather")
def gather(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1, 6)
    axis = draw.integer(0, len(dims) - 1)
    picks: tuple[int, ...]
    if elements(draw):
        count = draw.choice((dims[axis] + 1, log_scale(draw, 1, 2 * dims[axis])))
        picks = draw.choice(((count,), (1, count), (2, -(-count // 2))))
    else:
        picks = any_shape(draw, 0, 2, empty=3)
    indices = _indices(draw, picks, dims[axis], edges.index_dtype(draw))
    return case(distinct(draw, dims, dtype), indices, given([axis - len(dims) * draw.boolean(10)]))


@generator("GatherD")
def gather_d(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1)
    axis = edges.axis(draw, len(dims))
    beside = [draw.integer(1, dim) for dim in dims] if draw.boolean(25) else dims
    count = draw.integer(1, dims[axis] if elements(draw) else 5)
    indices = _indices(draw, edges.with_dim(beside, axis, count), dims[axis], edges.index_dtype(draw))
    return case(distinct(draw, dims, dtype), given(axis), indices)


@generator("GatherNd")
def gather_nd(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1, 6)
    rows = tuple(draw.integer(1, 5) for _ in range(draw.integer(0, 2)))
    kind, count = edges.index_dtype(draw), draw.integer(1, len(dims))
    if elements(draw):
        picks = log_scale(draw, 1, -(-math.prod(dims[:count]) // count))
        return case(distinct(draw, dims, dtype), _indices(draw, (picks, count), min(dims[:count]), kind))
    columns = [_indices(draw, rows, dim, kind, stray=2) for dim in dims[:count]]
    indices = Operand(np.stack([column.data for column in columns], -1), kind, columns[0].constant)
    return case(distinct(draw, dims, dtype), indices)


@generator("OneHot")
def one_hot(draw: Draw, dtype: str) -> KernelCase:
    depth = large.dim(draw, 2, elements(draw)) if elements(draw) and draw.boolean() else draw.integer(1, 9)
    dims = any_shape(share(draw, depth), 0, 5, empty=3)
    beyond = 2 * draw.boolean(30)
    indices = numbers(draw, dims, edges.index_dtype(draw), -(depth + 2) * bool(beyond), depth - 1 + beyond)
    kind = draw.choice(("int32", "float16")) if draw.boolean(6) else "float32"
    off, on = draw.choice(((0, 1), (-1, 5), (3, 0)))
    constant = not draw.boolean(20)
    values = [[off, on]] if draw.boolean() else [on, off]
    operands = [given(value, kind, constant=constant) for value in values]
    return case(indices, given(depth, constant=constant), *operands, axis_=draw.integer(-1, len(dims)))


@generator("Unique")
def unique(draw: Draw, dtype: str) -> KernelCase:
    # A library may compare each element with all the values before it.
    most = log_scale(draw, 1, max(2**23 // elements(draw), 1)) if elements(draw) else draw.choice((3, 1, 50))
    dims = shape(draw, 1, empty=2)
    return case(multiples(draw, dims, dtype, -most, most, 1 if dtype == "int32" else 0.25), outputs=2)


@generator("Tril", "Triu")
def triangle(draw: Draw, dtype: str) -> KernelCase:
    x = distinct(draw, any_shape(draw, 2, empty=2), dtype)
    if not draw.boolean(70):
        return case(x)
    most = max(x.shape[-2:]) if elements(draw) and draw.boolean(30) else 4
    diagonal = draw.choice((INT32_MAX, INT32_MIN, 70)) if draw.boolean(8) else draw.integer(-most, most)
    return case(x, given(diagonal, edges.index_dtype(draw), constant=not draw.boolean(30)))
