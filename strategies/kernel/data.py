"""Building blocks for kernel cases: sizes around the SIMD widths, and data that shows a misplaced element.

A tensor's data costs one draw, whatever its size. That draw shrinks to 0, which gives small whole numbers.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import Shape
from nnconform.oracles.kernel.case import NUMPY_TYPES, Array, KernelCase, Operand
from nnconform.oracles.kernel.operator import PREFIX
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import with_dim

Generator = Callable[[Draw, str], KernelCase]
"""Takes the dtype that the case is to have."""
GENERATORS: dict[str, Generator] = {}
NOT_FINITE = (math.nan, math.inf, -math.inf)

_LENGTHS = (7, 8, 9, 12, 13, 15, 16, 17, 23, 24, 25, 29, 31, 32, 33, 47, 48, 49, 63, 64, 65)
_STARTS, _POOL = 1000, 1 << 14
# The legacy generator's stream is frozen, so a seed gives the same cases with every NumPy.
_UNIFORM = np.random.RandomState(0).random_sample(_POOL + _STARTS)


def generator(*names: str) -> Callable[[Generator], Generator]:
    """Registers a generator for the kernels of these names."""

    def register(function: Generator) -> Generator:
        GENERATORS.update({PREFIX + name: function for name in names})
        return function

    return register


def case(*inputs: Operand, **params: Any) -> KernelCase:
    """`outputs` and `threads` may stand among the parameters. Without `threads`, they are drawn later."""
    outputs, threads = params.pop("outputs", 1), params.pop("threads", 0)
    return KernelCase("", params, inputs, outputs, threads)


def length(draw: Draw) -> int:
    """Short, or around a multiple of 4, 8 or 16 lanes."""
    return draw.choice(_LENGTHS) if draw.boolean(45) else draw.integer(1, 6)


def shape(draw: Draw, rank: int, empty: int = 0) -> Shape:
    """Small dims and one `length`, most often the last. It is empty in `empty` percent of draws."""
    if not rank:
        return ()
    dims = [draw.integer(1, 4 if rank <= 4 else 2) for _ in range(rank - 1)]
    dims.insert(draw.integer(0, rank - 1) if draw.boolean(30) else rank - 1, length(draw))
    if empty and draw.boolean(empty):
        dims[draw.integer(0, rank - 1)] = 0
    return tuple(dims)


def any_shape(draw: Draw, low: int = 0, high: int = 8, empty: int = 0) -> Shape:
    """Mostly of rank 1 to 4. Shrinks to a vector."""
    usual = min(max(low, 1), high), max(low, min(high, 4))
    return shape(draw, draw.integer(low, high) if draw.boolean(15) else draw.integer(*usual), empty)


def widened(draw: Draw, dims: Shape, percent: int) -> Shape:
    """In `percent` of draws, grown so large that a copying kernel shares it among its threads."""
    if not math.prod(dims) or not dims or not draw.boolean(percent):
        return dims
    axis = draw.integer(0, len(dims) - 1)
    return with_dim(dims, axis, dims[axis] * draw.integer(5000, 50000) // math.prod(dims) + 1)


@lru_cache(maxsize=256)
def _spread(dtype: str, low: float, high: float) -> Array:
    if NUMPY_TYPES[dtype].kind != "f":
        return np.floor(low + _UNIFORM * (high - low + 1)).astype(NUMPY_TYPES[dtype])
    digits = 2 - math.floor(math.log10(high - low))
    return np.clip(np.round(low + _UNIFORM * (high - low), digits), low, high).astype(NUMPY_TYPES[dtype])


@lru_cache(maxsize=256)
def _whole(dtype: str, low: float, high: float) -> Array:
    """The whole numbers of a range that lie nearest to 0, in an order that is no progression."""
    nearest = round(min(max(0, low), high))
    fitting: list[float] = [
        nearest + step for step in (1, -2, 3, 2, -1, 0, -3) if low <= nearest + step <= high
    ]
    return np.resize(np.array(fitting or [low], NUMPY_TYPES[dtype]), _POOL)


@lru_cache(maxsize=32)
def _counting(dtype: str) -> Array:
    # The periods are primes, so that a shift by a row or a plane shows. 123 would look unwritten.
    period = {1: 113, 2: 2039}.get(NUMPY_TYPES[dtype].itemsize, 1 << 24)
    return (np.arange(_POOL + _STARTS) % period + 1).astype(NUMPY_TYPES[dtype])


def _cut(pool: Array, start: int, dims: Sequence[int]) -> Array:
    size = math.prod(dims)
    return (pool[start : start + size] if size <= _POOL else np.resize(pool[start:-1], size)).reshape(dims)


def numbers(
    draw: Draw,
    dims: Sequence[int],
    dtype: str,
    low: float | None = None,
    high: float | None = None,
    *,
    constant: bool = False,
    format: str = "NHWC",
) -> Operand:
    """Values from `low` to `high`: by default floats of three digits to ±2, and integers to ±50."""
    kind = NUMPY_TYPES[dtype].kind
    usual = {"f": (-2, 2), "i": (-50, 50), "u": (0, 50), "b": (0, 1)}[kind]
    bounds = usual[0] if low is None else low, usual[1] if high is None else high
    start = draw.integer(0, _STARTS - 1)
    return Operand(_cut((_spread if start else _whole)(dtype, *bounds), start, dims), dtype, constant, format)


def distinct(
    draw: Draw,
    dims: Sequence[int],
    dtype: str,
    first: int = 0,
    *,
    constant: bool = False,
    format: str = "NHWC",
) -> Operand:
    """For kernels that move elements: `first` + 1, `first` + 2 and so on, at times scaled."""
    if dtype == "bool":
        return numbers(draw, dims, dtype, constant=constant, format=format)
    data = _cut(_counting(dtype), first % _STARTS, dims)
    if draw.boolean(30):  # So that every byte of an element matters.
        factor = {"float32": -1.001, "int32": -65793, "int64": -(2**40) - 65793}.get(dtype, 1)
        data = np.asarray(data * factor)
    return Operand(data, dtype, constant, format)


def given(values: Any, dtype: str = "int32", *, constant: bool = True, format: str = "NHWC") -> Operand:
    """An operand with these values, which may be a number or nested lists."""
    return Operand(np.array(values, NUMPY_TYPES[dtype]), dtype, constant, format)


def with_specials(draw: Draw, operand: Operand, specials: Iterable[Any], percent: int = 100) -> Operand:
    """In `percent` of draws, one of the special values takes the place of one element, or of all."""
    if not operand.data.size or not draw.boolean(percent):
        return operand
    data, special = operand.data.copy(), draw.choice(tuple(specials))
    with np.errstate(over="ignore"):
        data.reshape(-1)[slice(None) if draw.boolean(25) else draw.integer(0, 64) % data.size] = special
    return Operand(data, operand.dtype, operand.constant, operand.format)


def resized(draw: Draw, inputs: Sequence[Operand]) -> list[Operand]:
    """The variable inputs with their data in another order, and mostly with one size changed throughout."""
    old = draw.choice([dim for each in inputs if not each.constant for dim in each.shape] or [0])
    new = draw.choice((old + 1, max(old // 2, 1), old, 1, 2 * old + 1))
    if max(each.shape.count(old) for each in inputs) > 3:
        new = min(new, old + 1)
    return [
        each
        if each.constant
        else replace(
            each, data=np.resize(np.flip(each.data), [new if dim == old else dim for dim in each.shape])
        )
        for each in inputs
    ]
