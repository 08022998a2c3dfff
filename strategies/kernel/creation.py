"""Generators for the kernels that make a tensor from a description, or describe one."""

from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    generator,
    given,
    numbers,
)


def _value_and_dims(draw: Draw, dtype: str) -> tuple[Operand, Operand]:
    value = numbers(draw, (1,) * draw.boolean(), dtype, constant=not draw.boolean(30))
    return value, given(any_shape(draw, empty=2), constant=not draw.boolean(30))


@generator("Fill")
def fill(draw: Draw, dtype: str) -> KernelCase:
    return case(*_value_and_dims(draw, dtype))


@generator("FillV2")
def fill_v2(draw: Draw, dtype: str) -> KernelCase:
    return case(*_value_and_dims(draw, dtype)[::-1])


@generator("OnesLike", "ZerosLike", "Shape", "Size", "Rank")
def any_tensor(draw: Draw, dtype: str) -> KernelCase:
    return case(numbers(draw, any_shape(draw, empty=3), dtype))
