"""Generators for CumSum, TopK and ReverseSequence."""

import numpy as np

from nnconform.core.dtypes import FLOAT32_EXACT
from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    distinct,
    given,
    numbers,
)
from nnconform.strategies.lite.variations import generator


@generator("CumSum", grows=True)
def cum_sum(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1)
    axis = given([edges.axis(draw, len(dims))], constant=not draw.boolean(10))
    return case(numbers(draw, dims, dtype), axis, exclusive=draw.boolean(), reverse=draw.boolean())


@generator("TopKFusion")
def top_k(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1, 6)
    axis = edges.axis(draw, len(dims)) if draw.boolean(40) else -1
    x = numbers(draw, dims, dtype)
    if not draw.boolean(30):  # Without ties.
        ranks = np.argsort(x.data.ravel(), kind="stable").reshape(dims) - x.data.size // 2
        offset = 2 * FLOAT32_EXACT if dtype == "int32" and draw.boolean(25) else 0
        x = given(ranks + offset, dtype, constant=False)
    k = given([draw.integer(1, dims[axis])], constant=not draw.boolean(20))
    return case(x, k, outputs=2, axis=axis, sorted=not draw.boolean(15), largest=int(not draw.boolean(15)))


@generator("ReverseSequence")
def reverse_sequence(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 2, 5)
    batch_dim, seq_dim = edges.sample(draw, range(len(dims)), 2)
    lengths = numbers(draw, (dims[batch_dim],), "int32", 0, dims[seq_dim], constant=draw.boolean(40))
    return case(distinct(draw, dims, dtype), lengths, batch_dim=batch_dim, seq_dim=seq_dim)
