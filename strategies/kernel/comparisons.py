"""Generators for the comparisons."""

import numpy as np
from msgspec.structs import replace

from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import case, generator
from nnconform.strategies.kernel.large import elements
from nnconform.strategies.kernel.operands import at_times_not_finite, operand_pair, whole_pair

_CLOSE = {"int32": (2**31 - 6, 2**31 - 2, 1.0), "float32": (2**23 - 2, 2**23 + 2, 2**-23)}
"""Ranges and steps of neighbours that a narrower type, or an epsilon, would take for equal."""


@generator("Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual")
def comparison(draw: Draw, dtype: str) -> KernelCase:
    if dtype == "bool":
        return case(*operand_pair(draw, dtype))
    are_close = draw.boolean(30)
    low, high, step = _CLOSE[dtype] if are_close and dtype in _CLOSE else (-2, 2, 1)
    operands = whole_pair(draw, dtype, low, high, step)
    if are_close and dtype == "int64" and not elements(draw):  # Their lower halves are equal.
        operands = [replace(each, data=np.asarray(each.data * 2**32 + 1)) for each in operands]
    return case(*at_times_not_finite(draw, operands))
