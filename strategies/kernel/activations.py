"""Generators for the activation functions, Clip and PReLU."""

import numpy as np

from nnconform.core.case import Json
from nnconform.core.dtypes import FLOAT32_EXACT, INT32_MAX, INT32_MIN, float32
from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.kernel.specs.activations import FUNCTIONS, GELU, HARD_TANH
from nnconform.oracles.kernel.specs.fused import FLOAT32_MAX, RELU
from nnconform.oracles.kernel.subnormals import LEAST_NORMAL
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import any_shape, case, generator, given, numbers, shape
from nnconform.strategies.kernel.operands import at_times_not_finite, wide_integers
from nnconform.strategies.kernel.unary import arguments

_KINDS = (*FUNCTIONS, GELU, HARD_TANH)


def _float_bounds(draw: Draw) -> tuple[float, float]:
    """Converters write the type's ends for a missing bound, and models its least number to stay above 0."""
    return draw.choice((-1.0, 0.0, -FLOAT32_MAX, 1.0, LEAST_NORMAL)), draw.choice(
        (2.5, 6.0, FLOAT32_MAX, 1.0)
    )


@generator("Activation")
def activation(draw: Draw, dtype: str) -> KernelCase:
    if dtype == "uint32" and draw.boolean(20):
        return case(numbers(draw, any_shape(draw), dtype), type_=RELU)
    dtype = "float32" if dtype == "uint32" else dtype
    kind, largest = draw.choice(_KINDS), draw.choice((8, 8, 2, 100, 1e-3, 1e4, 25, 0.1))
    x = arguments(draw, dtype, -largest, largest)
    if kind == HARD_TANH:
        low, high = _float_bounds(draw)
        return case(x, type_=kind, min_val_=low, max_val_=high)
    if kind == GELU:
        return case(x, type_=kind, approximate_=draw.boolean())
    return case(x, type_=kind, alpha_=draw.choice((0.25, 1.0, 0.0, 2.0, -0.5)))


@generator("Clip")
def clip(draw: Draw, dtype: str) -> KernelCase:
    x = arguments(draw, dtype, -8, 8)
    low, high = _float_bounds(draw) if dtype == "float32" else (draw.integer(-5, 1), draw.integer(1, 5))
    if dtype == "int32" and draw.boolean(40):
        x = wide_integers(draw, x)
        low = draw.choice((low, INT32_MIN, -FLOAT32_EXACT - 1))
        high = draw.choice((high, INT32_MAX, FLOAT32_EXACT + 3, 10**9 + 1))
    dims, is_constant = (1,) * draw.boolean(), not draw.boolean(25)
    bounds = [given(np.full(dims, each), dtype, constant=is_constant) for each in (low, high)]
    count = draw.choice((0, 2, 1))
    limits = {"min_val_": float32(low), "max_val_": float32(high)}
    attributes: Json = {field: limits[field] for field in list(limits)[count:]}
    return case(x, *bounds[:count], **attributes)


@generator("PReLUFusion")
def prelu(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1) if draw.boolean(30) else shape(draw, 4)
    is_shared = not draw.boolean(70)
    slopes = numbers(draw, (1,) if is_shared else dims[-1:], dtype, constant=not draw.boolean(20))
    operands = [numbers(draw, dims, dtype), slopes]
    return case(
        *(at_times_not_finite(draw, operands) if len(dims) == 4 else operands), channel_shared_=is_shared
    )
