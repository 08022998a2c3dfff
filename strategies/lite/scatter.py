"""Generators for the operators that write, add or look up elements at given indices."""

import math
from collections.abc import Sequence

import numpy as np

from nnconform.core.case import Shape
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    distinct,
    given,
    length,
    numbers,
    shape,
    with_specials,
)
from nnconform.strategies.lite.variations import generator


def places(draw: Draw, dims: Sequence[int], count: int) -> list[list[int]]:
    """The coordinates of up to so many different elements."""
    size = math.prod(dims)
    start, step = draw.integer(0, size - 1), draw.choice((1, 101, -103))
    flat = dict.fromkeys((start + step * number) % size for number in range(count))
    return np.stack(np.unravel_index(list(flat), dims), 1).tolist()  # type: ignore[no-any-return]


def _indices_and_updates(draw: Draw, dims: Shape, dtype: str) -> tuple[Operand, Operand]:
    depth = draw.integer(1, len(dims))
    rows = places(draw, dims[:depth], length(draw))
    oddity = edges.flaw(draw, "repeated", "repeated", "negative", "stray", percent=30)
    if oddity == "repeated":
        rows.append(rows[0])
    elif oddity:
        rows[0][0] = rows[0][0] - dims[0] if oddity == "negative" else draw.choice((dims[0], 2**20))
    leading = (2, len(rows) // 2) if len(rows) % 2 == 0 and draw.boolean(30) else (len(rows),)
    indices = given(np.reshape(rows, (*leading, depth)), constant=draw.boolean(30))
    return indices, distinct(draw, (*leading, *dims[depth:]), dtype, 500, constant=draw.boolean(15))


@generator("ScatterNd")
def scatter_nd(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1, 5)
    return case(*_indices_and_updates(draw, dims, dtype), given(dims, constant=not draw.boolean(20)))


@generator("ScatterNdUpdate", "TensorScatterAdd")
def scatter_into(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1, 5)
    return case(
        distinct(draw, dims, dtype, constant=draw.boolean(25)), *_indices_and_updates(draw, dims, dtype)
    )


@generator("InvertPermutation")
def invert_permutation(draw: Draw, dtype: str) -> KernelCase:
    return case(given(np.argsort(numbers(draw, (length(draw),), "float32").data, kind="stable"), dtype))


@generator("EmbeddingLookupFusion")
def embedding_lookup(draw: Draw, dtype: str) -> KernelCase:
    dims, count = (draw.integer(1, 6), *shape(draw, draw.integer(1, 2))), 2 if draw.boolean(15) else 1
    tables = [numbers(draw, dims, dtype, constant=not draw.boolean(30)) for _ in range(count)]
    ids = numbers(draw, shape(draw, draw.integer(1, 2)), "int32", 0, count * dims[0] - 1)
    ids = with_specials(draw, ids, (-1, count * dims[0]), 4)
    return case(*tables, ids, max_norm=draw.choice((0.0, 0.0, 1.0, 100.0)))


@generator("UnsortedSegmentSum")
def unsorted_segment_sum(draw: Draw, dtype: str) -> KernelCase:
    dims, count = any_shape(draw, 1, 4), draw.integer(1, 5)
    ids = numbers(
        draw, dims[: 2 if draw.boolean(25) else 1], "int32", 0, count - 1, constant=draw.boolean(30)
    )
    return case(numbers(draw, dims, dtype), with_specials(draw, ids, (-1,), 8), given(count))
