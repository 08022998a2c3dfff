"""Operands of the kernels that compute: shapes that broadcast, and values at the edges of their types."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import Shape
from nnconform.core.dtypes import INT32_MAX, INT32_MIN
from nnconform.oracles.kernel.case import Operand
from nnconform.oracles.kernel.specs.fused import NO_ACTIVATION, RELU, RELU6
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    NOT_FINITE,
    any_shape,
    length,
    multiples,
    numbers,
    with_specials,
)

EMPTY_PERCENT = 2
_NOT_FINITE_PERCENT = 8


def fused_activation(draw: Draw, percent: int = 30) -> int:
    return draw.choice((RELU, RELU6)) if draw.boolean(percent) else NO_ACTIVATION


def thinned(draw: Draw, dims: Shape) -> Shape:
    """A shape that broadcasts to `dims`: with some dims 1, and perhaps without the first ones."""
    kept = dims[draw.integer(0, len(dims)) :] if draw.boolean() else dims
    return tuple([1 if draw.boolean(35) else dim for dim in kept])


def broadcasting_shapes(draw: Draw) -> tuple[Shape, Shape]:
    if draw.boolean(EMPTY_PERCENT):  # No rows, each of which would meet the same vector.
        row = (length(draw),)
        return (0, *row), row
    dims = any_shape(draw, empty=EMPTY_PERCENT)
    thin = draw.choice(("", "second", "first", "both"))
    return (
        thinned(draw, dims) if thin in ("first", "both") else dims,
        thinned(draw, dims) if thin in ("second", "both") else dims,
    )


def operand_pair(draw: Draw, dtype: str, largest: float | None = None) -> list[Operand]:
    """Two operands that broadcast. Either may be constant."""
    shapes = broadcasting_shapes(draw)
    constant = draw.choice((None, None, 1, 0))
    low = None if largest is None else -largest
    return [
        numbers(draw, dims, dtype, low, largest, constant=index == constant)
        for index, dims in enumerate(shapes)
    ]


def whole_pair(draw: Draw, dtype: str, low: int, high: int, step: float = 1) -> list[Operand]:
    """Likewise, with few values: from `low` to `high` times `step`."""
    shapes = broadcasting_shapes(draw)
    constant = draw.choice((None, None, 1, 0))
    return [
        multiples(draw, dims, dtype, low, high, step, constant=index == constant)
        for index, dims in enumerate(shapes)
    ]


def wide_integers(draw: Draw, operand: Operand) -> Operand:
    """Of the same shape, with values from the whole range of int32 and its ends."""
    spread = numbers(draw, operand.shape, operand.dtype, INT32_MIN, INT32_MAX, constant=operand.constant)
    return with_specials(draw, spread, (INT32_MAX, INT32_MIN), 20)


def without_zeros(operand: Operand) -> Operand:
    return replace(operand, data=np.where(operand.data == 0, operand.data.dtype.type(7), operand.data))


def at_times_not_finite(
    draw: Draw, operands: Sequence[Operand], specials: Sequence[float] = NOT_FINITE
) -> list[Operand]:
    """In a few draws, one of the float32 operands holds a NaN or an infinity."""
    changed = list(operands)
    if operands[0].dtype == "float32" and draw.boolean(_NOT_FINITE_PERCENT):
        index = draw.integer(0, len(changed) - 1)
        changed[index] = with_specials(draw, changed[index], specials)
    return changed
