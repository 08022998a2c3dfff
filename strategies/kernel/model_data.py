"""Data that models produce and even draws do not: extreme sizes, a large mean, masks and constant rows."""

import math
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from nnconform.oracles.kernel.case import Operand
from nnconform.oracles.kernel.operator import PREFIX, Kernel
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import numbers

MODEL_DATA_PERCENT = 20
_TAKE_NO_ACTIVATION = {PREFIX + name for name in ("Range", "RaggedRange", "NonMaxSuppression")}
_ONLY_FINITE = {
    PREFIX + name for name in ("Conv2DFusion", "Conv2dTransposeFusion", "CropAndResize", "LRN", "Unique")
}
"""Implementations spread what is not finite in different ways."""
_MOST_PLACES = 4
_MOST_DISTINCT = 4096
"""For Unique, which may compare each element with all the values before it, and would seem to hang."""


def _redrawn(draw: Draw, x: Operand, low: float, high: float) -> Operand:
    return numbers(draw, x.shape, x.dtype, low, high, constant=x.constant, format=x.format)


def _up_to(draw: Draw, x: Operand, largest: float) -> Operand:
    return _redrawn(draw, x, -largest if (x.data < 0).any() else largest / 100, largest)


def near_zero(draw: Draw, x: Operand) -> Operand:
    return _up_to(draw, x, 10.0 ** -draw.integer(2, draw.choice((12, 30))))


def far_from_zero(draw: Draw, x: Operand) -> Operand:
    """From logits in the tens to what a diverging layer gives."""
    return _up_to(draw, x, 10.0 ** draw.choice((2, draw.integer(3, 9), draw.integer(10, 30))))


def subnormal(draw: Draw, x: Operand) -> Operand:
    return _up_to(draw, x, draw.choice((1e-39, 3e-38, 1e-42)))


def large_mean(draw: Draw, x: Operand) -> Operand:
    return _redrawn(draw, x, *draw.choice(((0, 255), (20, 24), (248, 252), (1998, 2002), (50000, 50004))))


def constant_rows(draw: Draw, x: Operand) -> Operand:
    """As padding tokens and blank images give."""
    data, value = x.data.copy(), draw.choice((x.data.flat[0], x.data.flat[0], 0.0, -0.0))
    rows = data.reshape(-1, x.shape[-1] if x.shape else 1)
    first = draw.integer(0, len(rows) - 1)
    rows[slice(None) if draw.boolean(35) else slice(first, first + draw.integer(1, len(rows)))] = value
    return replace(x, data=data)


def masked(draw: Draw, x: Operand, value: float = -math.inf) -> Operand:
    """Some rows have the value before or after a place, as attention's masks leave them."""
    data = x.data.copy()
    rows = data.reshape(-1, x.shape[-1] if x.shape else 1)
    for _ in range(draw.integer(1, _MOST_PLACES)):
        row = rows[draw.integer(0, len(rows) - 1)]
        place = draw.integer(1, max(len(row) - 1, 1))
        row[slice(place) if draw.boolean() else slice(place, None)] = value
    return replace(x, data=data)


def not_finite(draw: Draw, x: Operand) -> Operand:
    """With several NaNs, or what overflowed."""
    data, value = x.data.copy(), draw.choice((math.nan, math.nan, math.inf))
    for _ in range(draw.integer(2, _MOST_PLACES)):
        start = draw.integer(0, data.size - 1)
        data.reshape(-1)[start : start + draw.choice((1, 2, 9))] = value
    return replace(x, data=data)


def with_outlier(draw: Draw, x: Operand, value: float) -> Operand:
    """One element, often the last, has the value. A long sum or search that skips it is plainly wrong."""
    data = x.data.copy()
    data.reshape(-1)[-1 if draw.boolean() else draw.integer(0, data.size - 1)] = value
    return replace(x, data=data)


def as_in_a_model(draw: Draw, op: Kernel, x: Operand) -> Operand:
    """Input 0 with data of one of these kinds, if the spec defines the kernel for it."""
    if x.dtype != "float32" or not x.data.size or op.name in _TAKE_NO_ACTIVATION:
        return x
    if op.name == PREFIX + "Unique" and x.data.size > _MOST_DISTINCT:
        return x
    kinds: list[Callable[[Draw, Operand], Operand]]
    kinds = [near_zero, far_from_zero, far_from_zero, constant_rows, constant_rows, large_mean, subnormal]
    if op.name not in _ONLY_FINITE:
        kinds += [masked, not_finite]
    return draw.choice(kinds)(draw, x) if np.isfinite(x.data).all() else x
