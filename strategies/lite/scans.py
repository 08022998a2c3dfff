"""The generator for CumSum."""

from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import any_shape, case, given, numbers
from nnconform.strategies.lite.variations import generator


@generator("CumSum")
def cum_sum(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1)
    axis = given([draw.integer(-len(dims), len(dims) - 1)])
    return case(numbers(draw, dims, dtype), axis, exclusive=draw.boolean(), reverse=draw.boolean())
