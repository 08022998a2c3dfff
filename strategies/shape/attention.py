"""Generators for the fused transformer blocks."""

import math

from nnconform.core.case import Case, Shape, Tensor
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator
from nnconform.strategies.shape.mismatch import mismatched
from nnconform.strategies.sizes import HEADS


@generator("Attention")
def attention(draw: Draw) -> Case:
    odd = flaw(draw, "mismatch", "mismatch", "rank", "heads", "wide", "width", "mixed", percent=35)
    heads, head_size = (
        draw.choice(HEADS) if draw.boolean(35) else (edges.count(draw, 1, 3, 64), edges.size(draw, 128))
    )
    width = heads * head_size + (odd == "width")
    batch: Shape = (edges.batch(draw),) if draw.boolean(70) else ()
    longest = min(edges.room(*batch, width), math.isqrt(edges.room(*batch)))
    length = edges.size(draw, longest) if odd or not draw.boolean(12) else draw.choice((0, edges.large(draw)))
    query = key = (*batch, length, width)
    if cross := odd == "mixed" or draw.boolean(40):
        key_batch = (2,) * (not batch) if odd == "mixed" else batch
        key = (*key_batch, edges.size(draw, longest), width)
    weights: list[Shape] = [(width, width), (width, 2 * width)] if cross else [(width, 3 * width)]
    shapes = [query, key, key, *weights, (width, width), (3 * width,), (width,)]
    if draw.boolean():
        shapes.append((*query[:-1], key[-2]))
    if odd == "mismatch":
        shapes = mismatched(draw, shapes, range(4))
    elif odd == "rank":
        shapes[draw.integer(0, 1)] = edges.plain_shape(draw, edges.other_rank(draw, 2, 3))
    elif odd == "heads":
        bad = edges.not_positive(draw)
        heads, head_size = draw.choice(((bad, head_size), (heads, bad)))
    elif odd == "wide":
        heads, head_size = draw.choice(((65536, 65536), (46341, 46341), (65537, 65536), (2, 2**30)))
    dtype = draw.choice(edges.MOSTLY_FLOATS)
    return case(
        *(Tensor(dims, dtype) for dims in shapes),
        outputs=3 if draw.boolean(40) else 1,
        head_num_=heads,
        head_size_=head_size,
        cross_=cross,
    )


def _layer(draw: Draw, least: int) -> Case:
    """Only the first input bears on the shape, so vectors stand for the layer's weights."""
    rank = edges.rank(draw) if draw.boolean(25) else draw.integer(2, 3)
    x = edges.tensor(draw, edges.shape(draw, rank), edges.MOSTLY_FLOATS)
    return case(x, *[x.like(x.shape[-1:])] * (least - 1 + draw.integer(0, 5)))


@generator("EncoderLayer")
def encoder_layer(draw: Draw) -> Case:
    return _layer(draw, 9)


@generator("DecoderLayer")
def decoder_layer(draw: Draw) -> Case:
    return _layer(draw, 16)
