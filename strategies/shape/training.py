"""Operands for the losses, gradients and optimisers."""

from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import INT32_MAX, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw

SHAPE_FLAWS = ("negative-dim", "scalar-shape", "matrix-shape", "float-shape")


def operand(draw: Draw, broken: str, low: int = 0, high: int = MAX_RANK) -> Tensor:
    """A case's leading tensor, with a rank from `low` to `high`. It has edges only in a valid case."""
    rank = edges.rank(draw, low, high)
    if broken:
        return Tensor(edges.plain_shape(draw, rank), "float16" if draw.boolean(15) else "float32")
    return edges.tensor(draw, edges.shape(draw, rank), edges.MOSTLY_FLOATS, edges.PLAIN_FORMATS)


def resized(draw: Draw, tensor: Tensor) -> Tensor:
    """The tensor with another number of elements."""
    if not tensor.rank or (tensor.rank < MAX_RANK and draw.boolean(20)):
        return tensor.like((2, *tensor.shape))
    axis = draw.integer(0, tensor.rank - 1)
    return tensor.like(edges.with_dim(tensor.shape, axis, edges.other_than(draw, tensor.shape[axis])))


def lengthened(draw: Draw, tensor: Tensor) -> Tensor:
    """The tensor with one dim longer, so that it cannot broadcast to its old shape."""
    if not tensor.rank:
        return tensor.like((2,))
    axis = draw.integer(0, tensor.rank - 1)
    return tensor.like(edges.with_dim(tensor.shape, axis, tensor.shape[axis] + draw.integer(1, 3)))


def sometimes_reshaped(draw: Draw, tensor: Tensor) -> Tensor:
    """The tensor, now and then with its elements in another shape."""
    if not draw.boolean(5) or tensor.size > INT32_MAX:
        return tensor
    return tensor.like((tensor.size, 1) if tensor.rank == 1 else (tensor.size,))


def squashed(draw: Draw, dims: Shape) -> Shape:
    """A shape that broadcasts to `dims`."""
    kept = dims[draw.integer(0, len(dims)) :] if draw.boolean() else dims
    ones = draw.integer(0, 2 ** len(kept) - 1)
    return tuple([1 if ones >> axis & 1 else dim for axis, dim in enumerate(kept)])


def broadcasting_pair(draw: Draw, dims: Shape) -> tuple[Shape, Shape]:
    """Two shapes that broadcast to exactly `dims`."""
    style = draw.choice(("equal", "one-way", "one-way", "two-way"))
    if style == "equal":
        return dims, dims
    smaller, larger = squashed(draw, dims), dims
    if style == "two-way":
        lead = len(dims) - len(smaller)
        larger = dims[:lead] + tuple(
            [dim if a == 1 else 1 for dim, a in zip(dims[lead:], smaller, strict=True)]
        )
    return (smaller, larger) if draw.boolean() else (larger, smaller)


def shape_operand(draw: Draw, dims: Sequence[int], broken: str) -> Tensor:
    """A constant that spells out `dims`, unless `broken` is among SHAPE_FLAWS."""
    if broken == "negative-dim":
        return edges.constant((edges.negative(draw), *dims[1:]))
    if broken == "scalar-shape":
        return edges.constant(dims[:1] or (1,), dims=())
    if broken == "matrix-shape":
        return edges.constant(dims, dims=(1, len(dims)))
    if broken == "float-shape":
        return edges.constant(dims, "float32")
    return edges.constant(dims, "int32" if broken else edges.index_dtype(draw))
