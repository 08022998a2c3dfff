"""Generators for the functions of one element."""

from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import any_shape, case, generator, numbers


@generator("ExpFusion")
def exp(draw: Draw, dtype: str) -> KernelCase:
    base, scale = draw.choice((-1.0, 2.0, 0.5, 10.0)), draw.choice((1.0, 0.5, -2.0))
    shift = draw.choice((1.0, -0.5)) if draw.boolean(25) else 0.0
    return case(numbers(draw, any_shape(draw), dtype, -8, 8), base_=base, scale_=scale, shift_=shift)
