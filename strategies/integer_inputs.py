"""Tensors that hold an axis, a count, a type id or indices."""

from collections.abc import Iterable

from nnconform.case import Shape, Tensor
from nnconform.dtypes import MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import constant, scalar


def one_integer(draw: Draw, value: int, *, odd: bool) -> Tensor:
    """The value as one int32 or, if `odd`, in one of the ways that a library may misread."""
    if not odd:
        return scalar(draw, value)
    way = draw.choice(("int64", "float32", "int8", "empty", "several", "beyond"))
    if way in ("empty", "several"):
        return constant([value] * (0 if way == "empty" else 2))
    if way == "beyond":
        return scalar(draw, value + draw.choice((2**32, -(2**32))), "int64")
    return scalar(draw, value, way if -128 <= value < 128 else "int64")


def indices(draw: Draw, dims: Iterable[int], *, odd: bool = False) -> Tensor:
    """Indices without data; if `odd`, of a type that no kernel takes."""
    return Tensor(tuple(dims), draw.choice(("int16", "float32")) if odd else edges.index_dtype(draw))


def shape_for(draw: Draw, broken: str, low: int = 0, high: int = MAX_RANK) -> Shape:
    """Any shape for a valid case, and a plain one for a case that has a flaw."""
    rank = edges.rank(draw, low, high)
    return edges.plain_shape(draw, rank) if broken else edges.shape(draw, rank)
