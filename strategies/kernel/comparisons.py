"""Generators for the comparisons."""

import numpy as np
from msgspec.structs import replace

from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import case, generator
from nnconform.strategies.kernel.operands import at_times_not_finite, operand_pair

_FAR = {"int32": (1, 2**31 - 4), "int64": (2**32, 1), "float32": (2**-23, 1)}
"""A factor and an offset that give neighbours which a narrower type, or an epsilon, would take for equal."""


@generator("Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual")
def comparison(draw: Draw, dtype: str) -> KernelCase:
    if dtype == "bool":
        return case(*operand_pair(draw, dtype))
    factor, offset = _FAR[dtype] if draw.boolean(30) else (1, 0)
    operands = [
        replace(each, data=np.asarray(each.data * factor + offset, dtype), dtype=dtype)
        for each in operand_pair(draw, "int64", 2)
    ]
    return case(*at_times_not_finite(draw, operands))
