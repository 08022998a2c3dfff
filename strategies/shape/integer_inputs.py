"""Tensors that hold a shape, an axis, a count, a type id or indices."""

from collections.abc import Iterable, Sequence

from nnconform.core.case import Tensor
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import constant, scalar

INDEX_FLAWS = ("dtype", "dtype", "inexact")
_OTHER_DTYPES = (
    "int64",
    "int64",
    "int64",
    "int8",
    "float32",
    "float",
    "int",
    "uint32",
    "int16",
    "uint8",
    "uint64",
)


def index_tensor(draw: Draw, values: Sequence[int], broken: str, dims: Iterable[int] | None = None) -> Tensor:
    """An int32 constant, unless `broken` is one of INDEX_FLAWS."""
    if broken == "dtype":
        dtype = draw.choice(_OTHER_DTYPES)
        lowest = 0 if dtype.startswith("u") else -128
        return constant(values, dtype if all(lowest <= v < 128 for v in values) else "int64", dims)
    if broken == "inexact" and values:
        dtype, error = draw.choice((("int64", 2**32), ("int64", -(2**32)), ("float", 0.5)))
        return constant([values[0] + error, *values[1:]], dtype, dims)
    return constant(values, "int32", dims)


def from_either_end(draw: Draw, axes: Iterable[int], rank: int) -> list[int]:
    return [axis - rank if draw.boolean(30) else axis for axis in axes]


def place(draw: Draw, values: Sequence[object]) -> int:
    return draw.integer(0, len(values) - 1)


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
    return Tensor(
        tuple(dims),
        draw.choice(("int16", "float32", "int8", "uint8", "uint32", "uint64"))
        if odd
        else edges.index_dtype(draw),
    )
