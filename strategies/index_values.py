"""What the generators of the layout operators share: their operands and their index tensors."""

from collections.abc import Iterable, Sequence

from nnconform.case import Shape, Tensor
from nnconform.dtypes import MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw

INDEX_FLAWS = ("dtype", "dtype", "inexact")
_OTHER_DTYPES = ("int64", "int64", "int64", "int8", "float32", "float", "int", "uint32")


def operand_shape(draw: Draw, broken: str, low: int = 0, high: int = MAX_RANK) -> Shape:
    """A shape with edges for a valid case, and a plain one for a case with a flaw."""
    rank = edges.rank(draw, low, high)
    return edges.plain_shape(draw, rank) if broken else edges.shape(draw, rank)


def index_tensor(draw: Draw, values: Sequence[int], broken: str, dims: Iterable[int] | None = None) -> Tensor:
    """An int32 constant, unless `broken` is one of INDEX_FLAWS."""
    if broken == "dtype":
        dtype = draw.choice(_OTHER_DTYPES)
        lowest = 0 if dtype == "uint32" else -128
        return edges.constant(values, dtype if all(lowest <= v < 128 for v in values) else "int64", dims)
    if broken == "inexact" and values:
        dtype, error = draw.choice((("int64", 2**32), ("int64", -(2**32)), ("float", 0.5)))
        return edges.constant([values[0] + error, *values[1:]], dtype, dims)
    return edges.constant(values, "int32", dims)


def from_either_end(draw: Draw, axes: Iterable[int], rank: int) -> list[int]:
    return [axis - rank if draw.boolean(30) else axis for axis in axes]


def place(draw: Draw, values: Sequence[object]) -> int:
    return draw.integer(0, len(values) - 1)
