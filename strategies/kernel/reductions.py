"""Generators for the reductions, the softmaxes and NLLLoss."""

import math

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import Json, Shape
from nnconform.core.dtypes import FLOAT32_EXACT
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.oracles.kernel.specs.fused import FLOAT32_MAX
from nnconform.oracles.kernel.specs.reductions import ALL, L2, MAX, MEAN, MIN, PRODUCT, SUM
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    NOT_FINITE,
    any_shape,
    case,
    generator,
    given,
    length,
    multiples,
    numbers,
    shape,
    with_specials,
)
from nnconform.strategies.kernel.large import elements
from nnconform.strategies.kernel.model_data import masked, with_outlier
from nnconform.strategies.kernel.operands import EMPTY_PERCENT, at_times_not_finite, wide_integers

_MODES = (SUM, MEAN, *(mode for mode in range(L2 + 1) if mode not in (SUM, ALL)))


def _of_one_sign_at_times(draw: Draw, dims: Shape, dtype: str) -> Operand:
    """A search for an extreme that starts from the wrong value shows only if all have one sign."""
    x = numbers(draw, dims, dtype, *draw.choice(((-9, 9), (-9, 9), (-9, -1), (1, 9))))
    return with_outlier(draw, x, draw.choice((10000, -10000))) if elements(draw) and draw.boolean() else x


def _long_factors(draw: Draw, dims: Shape, dtype: str) -> Operand:
    """For a product, or for whether all are true: one element decides it."""
    if dtype == "float32":
        spread = min(50 / math.prod(dims), 0.2)
        return with_outlier(draw, numbers(draw, dims, dtype, 1 - spread, 1 + spread), -3)
    return with_outlier(draw, multiples(draw, dims, dtype, 1, 1), 0 if dtype == "bool" else -3)


def _reduced_data(draw: Draw, dims: Shape, dtype: str, mode: int) -> Operand:
    if mode in (PRODUCT, ALL) and elements(draw):
        return _long_factors(draw, dims, dtype)
    if dtype == "bool":
        return Operand(np.asarray(numbers(draw, dims, "int32", 0, 9).data > 0), dtype)
    if mode == PRODUCT and dtype == "float32":  # So that no partial product leaves float32.
        logarithms = numbers(draw, dims, dtype, -0.3, 0.3).data
        return Operand(
            np.asarray(np.exp2(logarithms).round(2) * np.where(logarithms < -0.2, -1, 1), dtype), dtype
        )
    if dtype == "int32" and mode == MEAN and draw.boolean(30):
        return numbers(draw, dims, dtype, FLOAT32_EXACT, 2 * FLOAT32_EXACT)
    x = _of_one_sign_at_times(draw, dims, dtype)
    return wide_integers(draw, x) if dtype == "int32" and draw.boolean(40 if mode in (MAX, MIN) else 8) else x


@generator("ReduceFusion")
def reduce(draw: Draw, dtype: str) -> KernelCase:
    dims, mode = any_shape(draw, empty=EMPTY_PERCENT), ALL if dtype == "bool" else draw.choice(_MODES)
    rank, to_end = len(dims), bool(dims) and draw.boolean(20)
    if rank and draw.boolean(35 if to_end else 10):  # An axis of length 1 may be taken for a copy.
        dims = (*dims[1:], 1)
    x = _reduced_data(draw, dims, dtype, mode)
    params: Json = {"mode_": mode, "keep_dims_": not to_end and draw.boolean()}
    if to_end:
        coeff = draw.choice((0.0, 1.0, 0.5, -2.0)) if dtype == "float32" or draw.boolean(10) else 0.0
        params |= {"reduce_to_end_": True, "coeff": coeff * (dtype != "bool")}
    elif rank and dtype == "float32" and mode in (MAX, MIN):
        x = with_specials(draw, x, NOT_FINITE, 30)
    elif rank:
        (x,) = at_times_not_finite(draw, [x])
    if not to_end and (not rank or draw.boolean(10)):
        return case(x, given([]), **params) if rank and draw.boolean(20) else case(x, **params)
    count = draw.integer(min(2, rank), rank) if not to_end and draw.boolean() else 1
    axes = [axis - rank * draw.boolean(30) for axis in edges.sample(draw, range(rank), count)]
    listed = given(axes, edges.index_dtype(draw), constant=not draw.boolean(6))
    made = case(x, listed, **params)
    if not listed.constant and draw.boolean():
        made.before = [[x, replace(listed, data=(listed.data + 1) % rank)]]
    return made


@generator("ArgMaxFusion", "ArgMinFusion")
def extreme(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 5 if draw.boolean(12) else 1)
    axis = edges.axis(draw, len(dims))
    x = _of_one_sign_at_times(draw, dims, dtype)
    if draw.boolean(25):
        x = wide_integers(draw, x) if dtype == "int32" else multiples(draw, dims, dtype, -9, 9)
    count, outputs = draw.integer(1, dims[axis]) if draw.boolean(40) else 1, 1 + draw.boolean(25)
    return case(
        *at_times_not_finite(draw, [x], (math.inf, -math.inf)),
        outputs=outputs,
        axis_=axis,
        topk_=count,
        keep_dims_=draw.boolean(),
        out_value_=draw.boolean(40),
    )


@generator("Softmax", "LogSoftmax")
def softmax(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1, 6, empty=EMPTY_PERCENT)
    # Logits far from 0 overflow unless their maximum is taken off first.
    x = numbers(draw, dims, dtype, *draw.choice(((-4, 4), (-60, 60), (-1010, -1000), (1000, 1010))))
    if x.data.size and dtype == "float32" and draw.boolean(20):
        x = masked(draw, x, draw.choice((-math.inf, -1e4, -1e9, -FLOAT32_MAX)))
    elif elements(draw) and draw.boolean():
        x = with_outlier(draw, x, x.data.max() + 10)
    if draw.boolean(15):
        return case(x, axis_=edges.axis(draw, len(dims)))
    axis = draw.integer(0, len(dims) - 1) if draw.boolean() else -1
    if elements(draw) and draw.boolean():
        axis = dims.index(max(dims))
    return case(*at_times_not_finite(draw, [x]), axis_=axis)


@generator("NLLLoss")
def nll_loss(draw: Draw, dtype: str) -> KernelCase:
    batch, classes = shape(draw, 2) if elements(draw) else (length(draw), draw.integer(1, 9))
    logits = numbers(draw, (batch, classes), dtype, -9, 0)
    weights = numbers(draw, (classes,), dtype, 0.25, 4, constant=True)
    labels = numbers(draw, (batch,), edges.index_dtype(draw), 0, classes - 1)
    labels = with_specials(draw, labels, (classes, -1), 5 * (labels.dtype == "int32"))
    return case(logits, labels, weights, outputs=2, reduction_type_=draw.integer(0, 2))
