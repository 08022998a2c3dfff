"""Building blocks for kernel cases: sizes around the SIMD widths, and data that shows a misplaced element.

A tensor's data costs one draw, whatever its size. That draw shrinks to 0, which gives small whole numbers.
Long data comes from a formula. To keep it, a generator changes only a few runs of the elements afterwards.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import Shape
from nnconform.oracles.kernel.case import MOST_LISTED, NUMPY_TYPES, Array, KernelCase, Operand
from nnconform.oracles.kernel.formula import Formula
from nnconform.oracles.kernel.operator import PREFIX
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.large import elements, large_shape

Generator = Callable[[Draw, str], KernelCase]
"""Takes the dtype that the case is to have."""
GENERATORS: dict[str, Generator] = {}
NOT_FINITE = (math.nan, math.inf, -math.inf)

_LENGTHS = (7, 8, 9, 12, 13, 15, 16, 17, 23, 24, 25, 29, 31, 32, 33, 47, 48, 49, 63, 64, 65)
_STARTS, _POOL = 1000, MOST_LISTED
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
    """Small dims and one `length`, most often the last. It is empty in `empty` percent of draws.

    In a large case it has that case's number of elements.
    """
    if not rank:
        return ()
    if elements(draw):
        return large_shape(draw, rank)
    dims = [draw.integer(1, 4 if rank <= 4 else 2) for _ in range(rank - 1)]
    dims.insert(draw.integer(0, rank - 1) if draw.boolean(30) else rank - 1, length(draw))
    if empty and draw.boolean(empty):
        dims[draw.integer(0, rank - 1)] = 0
    return tuple(dims)


def any_shape(draw: Draw, low: int = 0, high: int = 8, empty: int = 0) -> Shape:
    """Mostly of rank 1 to 4. Shrinks to a vector."""
    usual = min(max(low, 1), high), max(low, min(high, 4))
    if elements(draw) and draw.boolean(45):  # Images have most kinds of large shape.
        return shape(draw, usual[1])
    return shape(draw, draw.integer(low, high) if draw.boolean(15) else draw.integer(*usual), empty)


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
    return (np.arange(_POOL + _STARTS) % _period(dtype) + 1).astype(NUMPY_TYPES[dtype])


def _period(dtype: str) -> int:
    # The short ones are primes, so that a shift by a row or a plane shows. 123 would look unwritten.
    return {1: 113, 2: 2039}.get(NUMPY_TYPES[dtype].itemsize, 1 << 24)


def _cut(pool: Array, start: int, dims: Sequence[int]) -> Array:
    return pool[start : start + math.prod(dims)].reshape(dims)


def _by_formula(formula: Formula, dims: Sequence[int], dtype: str, constant: bool, format: str) -> Operand:
    return Operand(formula.array(dims, NUMPY_TYPES[dtype]), dtype, constant, format, formula)


def _formula(seed: int, dtype: str, low: float, high: float) -> Formula:
    """Its floats are so finely spaced that a million of them seldom hold a 0 or a tie."""
    if NUMPY_TYPES[dtype].kind != "f":
        return Formula(seed, math.ceil(low), math.floor(high))
    step = float(f"1e{math.floor(math.log10(high - low)) - 8}")
    return Formula(seed, math.ceil(low / step), math.floor(high / step), step)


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
    if math.prod(dims) > MOST_LISTED:
        return _by_formula(_formula(start, dtype, *bounds), dims, dtype, constant, format)
    return Operand(_cut((_spread if start else _whole)(dtype, *bounds), start, dims), dtype, constant, format)


def multiples(
    draw: Draw,
    dims: Sequence[int],
    dtype: str,
    low: int,
    high: int,
    step: float = 1,
    *,
    constant: bool = False,
) -> Operand:
    """From `low` to `high` times `step`, which is 1 unless they are floats."""
    formula = Formula(draw.integer(0, _STARTS - 1), low, high, step)
    return _by_formula(formula, dims, dtype, constant, "NHWC")


def distinct(
    draw: Draw,
    dims: Sequence[int],
    dtype: str,
    first: int = 0,
    *,
    constant: bool = False,
    format: str = "NHWC",
) -> Operand:
    """For kernels that move elements: `first` + 1, `first` + 2 and so on, at times scaled.

    Long data is in no order, and seldom holds a value twice.
    """
    if dtype == "bool":
        return numbers(draw, dims, dtype, constant=constant, format=format)
    fills_every_byte = draw.boolean(30)
    if math.prod(dims) > MOST_LISTED:
        low = -(2**31) if fills_every_byte and dtype in ("float32", "int32", "int64") else 1
        return _by_formula(Formula(first, low, _period(dtype)), dims, dtype, constant, format)
    data = _cut(_counting(dtype), first % _STARTS, dims)
    if fills_every_byte:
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
    place = slice(None) if draw.boolean(25) else draw.integer(0, max(data.size, 64)) % data.size
    with np.errstate(over="ignore"):
        data.reshape(-1)[place] = special
    return replace(operand, data=data)


def rearranged(operand: Operand, dims: Sequence[int]) -> Operand:
    """With these dims, and with values like its own in another order."""
    if operand.origin and math.prod(dims) > MOST_LISTED:
        formula = replace(operand.origin, seed=operand.origin.seed + 1)
        return _by_formula(formula, dims, operand.dtype, operand.constant, operand.format)
    return replace(operand, data=np.resize(np.flip(operand.data), dims))


def resized(draw: Draw, inputs: Sequence[Operand]) -> list[Operand]:
    """The variable inputs with their data in another order, and mostly with one size changed throughout."""
    old = draw.choice([dim for each in inputs if not each.constant for dim in each.shape] or [0])
    new = draw.choice((old + 1, max(old // 2, 1), old, 1, 2 * old + 1))
    if max(each.shape.count(old) for each in inputs) > 3:
        new = min(new, old + 1)
    return [
        each if each.constant else rearranged(each, [new if dim == old else dim for dim in each.shape])
        for each in inputs
    ]
