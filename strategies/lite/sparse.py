"""Generators for the operators on sparse tensors."""

import math

import numpy as np

from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    distinct,
    given,
    numbers,
)
from nnconform.strategies.lite.scatter import places
from nnconform.strategies.lite.variations import generator


@generator("SparseToDense")
def sparse_to_dense(draw: Draw, dtype: str) -> KernelCase:
    dims, dtype = any_shape(draw, 1, 4), "float32"
    rows = np.array(sorted(places(draw, dims, draw.integer(1, 9))))
    if len(dims) == 1 and draw.boolean():
        indices = given(rows.reshape(() if len(rows) == 1 and draw.boolean() else -1), constant=False)
    else:
        indices = given(rows, constant=draw.boolean(20))
    constant = not draw.boolean(15)
    values = distinct(
        draw, draw.choice(((), (1,))) if draw.boolean(25) else (len(rows),), dtype, constant=constant
    )
    return case(indices, given(dims), values, given(draw.choice((0, -7)), dtype, constant=constant))


@generator("SparseReshape")
def sparse_reshape(draw: Draw, dtype: str) -> KernelCase:
    old = any_shape(draw, 1, 4)
    new = list(draw.choice(((math.prod(old),), old[::-1], (math.prod(old[1:]), 1, old[0]))))
    if draw.boolean(25):
        new[draw.integer(0, len(new) - 1)] = -1
    constant = not draw.boolean(30)
    indices = given(sorted(places(draw, old, draw.integer(1, 9))), constant=False)
    return case(indices, given(old, constant=constant), given(new, constant=constant), outputs=2)


@generator("SparseSegmentSum")
def sparse_segment_sum(draw: Draw, dtype: str) -> KernelCase:
    x, count = numbers(draw, any_shape(draw, 1, 4), dtype), draw.integer(1, 8)
    most = 2 if draw.boolean(15) else 1
    ids = np.cumsum([0, *(draw.integer(0, most) for _ in range(count - 1))])
    return case(x, numbers(draw, (count,), "int32", 0, x.shape[0] - 1), given(ids, constant=draw.boolean()))


@generator("SparseFillEmptyRows")
def sparse_fill_empty_rows(draw: Draw, dtype: str) -> KernelCase:
    dims = (draw.integer(1, 9), draw.integer(1, 4))
    rows = sorted(places(draw, dims, draw.integer(1, 6)))
    values = distinct(draw, (len(rows),), dtype)
    return case(given(rows, constant=False), values, given(dims), given(-7, dtype), outputs=4)
