"""Generators for Reshape, Transpose, ReverseV2 and BatchToSpace."""

import math

from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    NOT_FINITE,
    any_shape,
    case,
    distinct,
    generator,
    given,
    length,
    shape,
    with_specials,
)
from nnconform.strategies.kernel.from_shapes import from_shape_generator
from nnconform.strategies.kernel.large import elements, share


@generator("Reshape")
def reshape(draw: Draw, dtype: str) -> KernelCase:
    if draw.boolean(30):
        return from_shape_generator(draw, "Reshape", dtype)
    dims = any_shape(draw)
    x = with_specials(draw, distinct(draw, dims, dtype), NOT_FINITE, 5 * (dtype == "float32"))
    target = draw.choice(([-1], dims[::-1], [1, math.prod(dims)]))
    return case(x, given(target, constant=not draw.boolean(30)))


@generator("Transpose")
def transpose(draw: Draw, dtype: str) -> KernelCase:
    style = draw.choice(("any",) * 8 + ("matrices",) * 5 + ("deep", "deep", "four-axes"))
    if style == "matrices":  # These become a swap of two fused axes, which is done in tiles.
        order = draw.choice(([0, 2, 1], [0, 3, 1, 2], [0, 2, 3, 1], [1, 0], [0, 1, 3, 2]))
        leading = [draw.integer(1, 3) for _ in order[2:]]
        dims = shape(draw, len(order)) if elements(draw) else (*leading, length(draw), length(draw))
    elif style == "four-axes":
        dims, order = shape(draw, 3), draw.choice(([0, 3, 1, 2], [0, 2, 3, 1]))
    else:
        if style == "deep":
            rank = draw.integer(5, 8)
            dims = shape(draw, rank) if elements(draw) else tuple(2 + draw.boolean(10) for _ in range(rank))
        else:
            dims = any_shape(draw, 1, empty=3)
        order = edges.sample(draw, range(len(dims)), len(dims))
    permutation = given(order, "int64" if draw.boolean(3) else "int32", constant=not draw.boolean(15))
    return case(distinct(draw, dims, dtype), permutation)


@generator("ReverseV2")
def reverse(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1, 6, empty=3)
    axes = edges.sample(draw, range(len(dims)), draw.integer(1, min(len(dims), 4)))
    axes = [axis - len(dims) * draw.boolean(25) for axis in axes]
    drawn = case(distinct(draw, dims, dtype), axis_=axes, num_axis_=len(axes))
    if draw.boolean(15):  # An earlier run with fewer elements than threads.
        drawn.before = [[distinct(draw, (1,) * (len(dims) - 1) + (draw.integer(1, 3),), dtype)]]
    return drawn


@generator("BatchToSpace", "BatchToSpaceND")
def batch_to_space(draw: Draw, dtype: str) -> KernelCase:
    blocks = [draw.integer(1, 3), draw.integer(1, 3)]
    if elements(draw):
        batch, *image = shape(share(draw, math.prod(blocks)), 4)
    else:
        batch, *image = draw.integer(1, 3), draw.integer(1, 4), draw.integer(1, 4), draw.integer(1, 5)
    dims = batch * math.prod(blocks), *image
    crops = [0] * 4
    for axis in range(2 * draw.boolean(60)):
        spare = dims[axis + 1] * blocks[axis] - 1
        crops[2 * axis] = draw.integer(0, spare)
        crops[2 * axis + 1] = draw.integer(0, spare - crops[2 * axis])
    x = distinct(draw, dims, dtype)
    if not draw.boolean():
        return case(x, block_shape_=blocks, crops_=crops)
    constant = not draw.boolean(20)
    return case(x, given(blocks, constant=constant), given([crops[:2], crops[2:]], constant=constant))
