"""Generators for SpaceToDepth, SpaceToBatch, SpaceToBatchNd and BatchToSpace."""

import math

from nnconform.core.case import Case, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, tensor
from nnconform.strategies.shape.image_layout import block_size
from nnconform.strategies.shape.integer_inputs import INDEX_FLAWS, index_tensor, place

_BLOCK_FLAWS = ("layout", "rank", "block", "count", "one-block", "negative", "indivisible", "long", "long")


def _image(draw: Draw, batch: int, space: list[int], channels: int, broken: str) -> Tensor:
    channels = 1 if broken == "long" else min(channels, edges.room(batch, *space))
    dims = [batch, channels, *space] if broken == "layout" else [batch, *space, channels]
    if broken == "rank":
        dims = [*dims, 1, 1, 1, 1][: edges.other_rank(draw, 4)]
    elif not broken and draw.boolean(12):
        dims[draw.choice((0, -1))] = draw.choice((0, 0, edges.large(draw)))
    return tensor(draw, dims, formats=("NCHW" if broken == "layout" else "NHWC",))


@generator("SpaceToDepth")
def space_to_depth(draw: Draw) -> Case:
    broken = flaw(draw, "layout", "rank", "block", "indivisible", "long", percent=35)
    block = block_size(draw)
    batch, *space, channels = edges.image_shape(draw)
    space = [side * block if side < block else side - side % block for side in space]
    if broken == "long":
        block = draw.choice((46340, 46341, 65536, 65537, 2**30))
        batch, space = draw.integer(1, 3), [block, block]
    elif broken == "indivisible":
        space[place(draw, space)] += draw.integer(1, max(block - 1, 1))
    elif broken == "block":
        block = draw.choice((0, -block, -block, edges.negative(draw)))
    return case(_image(draw, batch, space, channels, broken), block_size_=block)


def _blocks_and_borders(draw: Draw, count: int) -> tuple[list[int], list[int]]:
    blocks = (
        [block_size(draw)] * count
        if draw.boolean(35)
        else [edges.count(draw, 1, 4, 32) for _ in range(count)]
    )
    return blocks, [edges.count(draw, 0, 2, 64) for _ in range(2 * count)] if draw.boolean(75) else [
        0
    ] * 2 * count


def _spoil(draw: Draw, blocks: list[int], borders: list[int], broken: str) -> None:
    if broken == "block":
        blocks[place(draw, blocks)] = edges.not_positive(draw)
    elif broken == "negative":
        borders[place(draw, borders)] = edges.negative(draw)


def _tensor_form(draw: Draw, x: Tensor, blocks: list[int], borders: list[int], broken: str) -> Case:
    if broken == "count":
        blocks, borders = draw.choice(
            (([], borders), ([*blocks, 1], borders), (blocks, borders[:2]), (blocks, [*borders, 0, 0]))
        )
    elif broken == "one-block" and draw.boolean():
        borders = [*borders, 0, 0]
    block_flaw, border_flaw = (broken, "") if draw.boolean() else ("", broken)
    pairs = index_tensor(draw, borders, border_flaw, (len(borders) // 2, 2))
    return case(x, index_tensor(draw, blocks, block_flaw), pairs)


def _space_to_batch(draw: Draw, *, tensors: bool) -> Case:
    broken = flaw(draw, *_BLOCK_FLAWS, *INDEX_FLAWS[: 3 * tensors], percent=42)
    blocks, paddings = _blocks_and_borders(draw, 1 if broken == "one-block" else 2)
    batch, *space, channels = edges.image_shape(draw)
    if broken == "long":
        batch, space = 1, [1, 1]
        if draw.boolean():
            blocks = [draw.choice((65536, 65537, 46341, 46340))] * 2
        else:
            at = 2 * draw.integer(0, 1)
            blocks, paddings = [2, 2], [0] * 4
            blocks[at // 2] = draw.choice((4, 2, 1))
            paddings[at : at + 2] = INT32_MAX, draw.choice((0, INT32_MAX - 3))
    for i, block in enumerate(blocks):
        paddings[2 * i + 1] += -(space[i] + paddings[2 * i] + paddings[2 * i + 1]) % block
    if broken == "indivisible":
        at = place(draw, blocks)
        space[at] += 1
    _spoil(draw, blocks, paddings, broken)
    x = _image(draw, batch, space, channels, broken)
    if tensors:
        return _tensor_form(draw, x, blocks, paddings, broken)
    count = draw.choice((0, 3, 4)) if broken == "count" else len(blocks)
    return case(x, block_sizes_=(blocks + [2] * count)[: count or 2], paddings_=paddings, m_=count)


@generator("SpaceToBatch")
def space_to_batch(draw: Draw) -> Case:
    return _space_to_batch(draw, tensors=False)


@generator("SpaceToBatchNd")
def space_to_batch_nd(draw: Draw) -> Case:
    return _space_to_batch(draw, tensors=draw.boolean(60))


@generator("BatchToSpace")
def batch_to_space(draw: Draw) -> Case:
    broken = flaw(draw, *_BLOCK_FLAWS, *INDEX_FLAWS, "crop", "crop", percent=45)
    blocks, crops = _blocks_and_borders(draw, 1 if broken == "one-block" else 2)
    batch, *space, channels = edges.image_shape(draw)
    for i, block in enumerate(blocks):
        space[i] = max(space[i], (crops[2 * i] + crops[2 * i + 1]) // block + 1)
    batch, at = batch * math.prod(blocks), place(draw, blocks)
    if broken == "long":
        blocks, space, crops = [1, 1], [1, 1], [0] * 4
        batch = blocks[at] = draw.choice((2, 4, 8))
        space[at] = 2**31 // batch + draw.integer(-1, 1)
        crops[2 * at] = draw.choice((0, 0, 16))
    elif broken == "indivisible":
        blocks = [draw.integer(2, 4)] * 2
        batch = blocks[0] ** 2 + draw.choice((blocks[0], 1, -blocks[0]))
    elif broken == "crop":
        crops[2 * at : 2 * at + 2] = space[at] * blocks[at], draw.choice((0, 1, 5, INT32_MAX))
    _spoil(draw, blocks, crops, broken)
    x = _image(draw, batch, space, channels, broken)
    if broken in (*INDEX_FLAWS, "count", "one-block") or draw.boolean(40):
        return _tensor_form(draw, x, blocks, crops, broken)
    return case(x, block_shape_=blocks, crops_=crops)
