"""Generators for arithmetic and logic."""

import math

import numpy as np
from msgspec.structs import replace

from nnconform.core.dtypes import INT32_MAX, INT32_MIN
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    generator,
    multiples,
    numbers,
    with_specials,
)
from nnconform.strategies.kernel.large import elements
from nnconform.strategies.kernel.operands import (
    at_times_not_finite,
    fused_activation,
    operand_pair,
    thinned,
    whole_pair,
    wide_integers,
    without_zeros,
)
from nnconform.strategies.kernel.windows import pair


def _terms(draw: Draw, dtype: str) -> list[Operand]:
    if dtype != "int32":
        return at_times_not_finite(draw, operand_pair(draw, dtype, 5 if dtype != "bool" else None))
    operands = operand_pair(draw, dtype, draw.choice((5, 50, 46340)))
    return [wide_integers(draw, each) for each in operands] if draw.boolean(15) else operands


@generator("AddFusion", "SubFusion", "MulFusion")
def fused(draw: Draw, dtype: str) -> KernelCase:
    return case(*_terms(draw, dtype), activation_type_=0 if dtype == "bool" else fused_activation(draw))


@generator("Maximum", "Minimum", "SquaredDifference")
def plain(draw: Draw, dtype: str) -> KernelCase:
    return case(*_terms(draw, dtype))


@generator("Eltwise")
def eltwise(draw: Draw, dtype: str) -> KernelCase:
    return case(*_terms(draw, dtype), eltwise_mode_=draw.integer(0, 2))


def _float_division(draw: Draw, dtype: str) -> list[Operand]:
    dividend, divisor = operand_pair(draw, dtype, draw.choice((9, 200)))
    if draw.boolean(25):  # Whole quotients, at which a floor steps.
        single = draw.integer(1, 120)
        divisor = multiples(draw, divisor.shape, dtype, 1, 1, single, constant=divisor.constant)
        dividend = multiples(draw, dividend.shape, dtype, -200, 200, single, constant=dividend.constant)
    divisor = with_specials(draw, without_zeros(divisor), (0,), 4)
    return at_times_not_finite(draw, [dividend, divisor])


def _integer_division(draw: Draw, dtype: str) -> list[Operand]:
    dividend, divisor = operand_pair(draw, dtype)
    if elements(draw):
        largest, signs = draw.choice((50, 50, INT32_MAX)), draw.choice(((1, 9), (1, 9), (-9, -1)))
        return [
            numbers(draw, dividend.shape, dtype, draw.choice((0, -largest)), largest),
            numbers(draw, divisor.shape, dtype, *signs, constant=divisor.constant),
        ]
    divisor = without_zeros(numbers(draw, divisor.shape, dtype, -9, 9, constant=divisor.constant))
    edge = draw.choice(("positive", "wide", "zero", "least")) if draw.boolean(50) else ""
    if edge == "zero":
        if draw.boolean():  # In a vector's body, and not in its tail.
            dividend, divisor = numbers(draw, (), dtype), without_zeros(numbers(draw, (32,), dtype, -9, 9))
        return [dividend, with_specials(draw, divisor, (0,))]
    if edge == "least":
        return [with_specials(draw, dividend, (INT32_MIN,)), with_specials(draw, divisor, (-1,))]
    if edge == "wide":
        dividend = wide_integers(draw, dividend)
    if edge and draw.boolean(70):
        return [replace(each, data=np.asarray(np.abs(each.data))) for each in (dividend, divisor)]
    return [dividend, divisor]


@generator("RealDiv", "FloorDiv", "FloorMod", "Mod")
def division(draw: Draw, dtype: str) -> KernelCase:
    return case(*(_integer_division if dtype == "int32" else _float_division)(draw, dtype))


@generator("DivFusion")
def fused_division(draw: Draw, dtype: str) -> KernelCase:
    return case(*division(draw, dtype).inputs, activation_type_=fused_activation(draw, 25))


@generator("LogicalAnd", "LogicalOr")
def logical(draw: Draw, dtype: str) -> KernelCase:
    low, high = (0, 1) if dtype == "bool" or draw.boolean() else (-3, 2)
    return case(*whole_pair(draw, dtype, low, high))


@generator("AddN")
def add_n(draw: Draw, dtype: str) -> KernelCase:
    broadcasts = draw.boolean(20)
    # With more threads than elements, a library may take another path.
    is_tiny = broadcasts and not elements(draw) and draw.boolean(70)
    dims = pair(draw, 1, 2, 0) if is_tiny else any_shape(draw)
    terms = [
        numbers(draw, [1 if broadcasts and draw.boolean(40) else dim for dim in dims], dtype)
        for _ in range(draw.integer(2, 5))
    ]
    return case(*(terms if broadcasts else at_times_not_finite(draw, terms)))


@generator("BiasAdd")
def bias_add(draw: Draw, dtype: str) -> KernelCase:
    # Many long rows are added several at a time.
    dims = (draw.integer(6, 60), draw.integer(64, 81)) if draw.boolean(10) else any_shape(draw, 1)
    last = dims[-draw.integer(1, len(dims)) :] if draw.boolean(25) else dims[-1:]
    bias = numbers(
        draw, thinned(draw, dims) if draw.boolean(8) else last, dtype, constant=not draw.boolean(30)
    )
    return case(*at_times_not_finite(draw, [numbers(draw, dims, dtype), bias]))


@generator("ScaleFusion")
def scale(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1)
    start = draw.integer(0, len(dims) - 1)
    scaled = dims[start : start + draw.choice((1, 1, 1, 2, 8, 0))]
    per_channel = [
        numbers(draw, scaled, dtype, -3, 3, constant=not draw.boolean(20)) for _ in range(draw.integer(1, 2))
    ]
    return case(
        *at_times_not_finite(draw, [numbers(draw, dims, dtype, -3, 3), *per_channel]),
        axis_=start - len(dims) * draw.boolean(30),
        activation_type_=fused_activation(draw),
    )


@generator("PowFusion")
def power(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw)
    form = draw.choice(("row", "single-base") if draw.boolean(8) else ("single", "each"))
    exponents = {"single": (1,) * min(len(dims), draw.integer(0, 2)), "row": dims[-1:]}.get(form, dims)
    is_whole = not draw.boolean()
    y = (multiples if is_whole else numbers)(draw, exponents, dtype, draw.choice((0, -4)), 4, constant=True)
    scale, shift = (draw.choice((2.0, 0.5)), draw.choice((0.0, 0.25))) if draw.boolean(30) else (1.0, 0.0)
    x = without_zeros(numbers(draw, (1,) if form == "single-base" else dims, dtype, -3 * is_whole, 3))
    if math.prod(exponents) == 1:
        x = with_specials(draw, x, (0, -1.5), 10)
        x, y = at_times_not_finite(draw, [x, y])
    elif is_whole and dtype == "float32" and draw.boolean(15):
        y = Operand(np.abs(y.data).astype(np.int32), "int32")
    return case(x, replace(y, constant=not draw.boolean(20)), scale_=scale, shift_=shift)
