"""Generators for SpaceToDepth and SpaceToBatch."""

from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    case,
    distinct,
    given,
)
from nnconform.strategies.kernel.windows import pair
from nnconform.strategies.lite.variations import generator


@generator("SpaceToDepth")
def space_to_depth(draw: Draw, dtype: str) -> KernelCase:
    block, (height, width) = draw.integer(2, 4), pair(draw, 1, 5, 0)
    dims = (draw.integer(1, 3), height * block, width * block, draw.choice((1, 2, 3, 4, 5, 9)))
    return case(distinct(draw, dims, dtype), block_size=block, format="NHWC")


def _padded_image(draw: Draw, dtype: str) -> tuple[Operand, list[int], list[list[int]]]:
    """An image, its blocks, and the paddings that make the blocks fit."""
    blocks, sizes, paddings = list(pair(draw, 1, 3)), [], []
    is_padded = draw.boolean(60)
    for block in blocks:
        whole = block * draw.integer(1, 4)
        before = draw.integer(0, whole - 1) if is_padded else 0
        after = draw.integer(0, whole - 1 - before) if is_padded else 0
        sizes.append(whole - before - after)
        paddings.append([before, after])
    return distinct(draw, (draw.integer(1, 3), *sizes, draw.integer(1, 5)), dtype), blocks, paddings


@generator("SpaceToBatch")
def space_to_batch(draw: Draw, dtype: str) -> KernelCase:
    x, blocks, paddings = _padded_image(draw, dtype)
    return case(x, block_size=blocks, paddings=paddings)


@generator("SpaceToBatchND")
def space_to_batch_nd(draw: Draw, dtype: str) -> KernelCase:
    x, blocks, paddings = _padded_image(draw, dtype)
    if not draw.boolean():
        return case(x, block_shape=blocks, paddings=paddings)
    constant = not draw.boolean(20)
    return case(x, given(blocks, constant=constant), given(paddings, constant=constant))
