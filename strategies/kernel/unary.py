"""Generators for the functions of one element."""

from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import any_shape, case, generator, multiples, numbers, with_specials
from nnconform.strategies.kernel.operands import EMPTY_PERCENT, at_times_not_finite, wide_integers

_MAGNITUDES = (4, 1.5, 100, 1e-3, 1e5, 1e10, 1e-12, 1e30)


def arguments(draw: Draw, dtype: str, low: float, high: float) -> Operand:
    """Mostly in the range, and at times with a zero, a NaN or an infinity."""
    x = numbers(draw, any_shape(draw, empty=EMPTY_PERCENT), dtype, low, high)
    return at_times_not_finite(draw, [with_specials(draw, x, (0, -0.0), 5)])[0]


def _magnitude(draw: Draw, dtype: str) -> float:
    return draw.choice(_MAGNITUDES) if dtype == "float32" and draw.boolean() else _MAGNITUDES[0]


@generator("Abs", "Neg", "Ceil", "Floor", "Square", "Reciprocal", "Sin", "Cos", "Erf", "IsFinite")
def any_number(draw: Draw, dtype: str) -> KernelCase:
    largest = _magnitude(draw, dtype)
    x = arguments(draw, dtype, -largest, largest)
    return case(wide_integers(draw, x) if dtype == "int32" and draw.boolean() else x)


@generator("Round")
def round_(draw: Draw, dtype: str) -> KernelCase:
    # Adding 0.5 to the last two and taking the floor is wrong in float32.
    edges = (0.5, 2.5, -0.5, 1.5, -3.5, 0.49999997, 8388609.0)
    return case(with_specials(draw, any_number(draw, dtype).inputs[0], edges, 30 * (dtype == "float32")))


@generator("Sqrt", "Rsqrt", "Log", "Log1p")
def positive_number(draw: Draw, dtype: str) -> KernelCase:
    largest = _magnitude(draw, dtype)
    low, high = (0.999, 1.001) if draw.boolean(10) else (largest / 100, largest)
    return case(with_specials(draw, arguments(draw, dtype, low, high), (-0.5, -1, -2), 8))


@generator("LogicalNot")
def logical_not(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, empty=EMPTY_PERCENT)
    return case(numbers(draw, dims, dtype) if dtype == "bool" else multiples(draw, dims, dtype, -2, 2, 0.5))


@generator("ExpFusion")
def exp(draw: Draw, dtype: str) -> KernelCase:
    if not draw.boolean(60):
        largest = draw.choice((8, 80)) if dtype == "float32" else 8
        x = with_specials(draw, arguments(draw, dtype, -largest, largest), (88.7, 88, -87, 89, -120), 10)
        return case(x, base_=-1.0, scale_=1.0, shift_=0.0)
    return case(
        numbers(draw, any_shape(draw), dtype, -8, 8),
        base_=draw.choice((-1.0, -1.0, 2.0, 0.5, 10.0)),
        scale_=draw.choice((1.0, 1.0, 0.5, -2.0)),
        shift_=draw.choice((0.0, 0.0, 1.0, -0.5)),
    )
