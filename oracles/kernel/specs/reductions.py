"""Operators that reduce or rank the elements along an axis, the softmaxes and NLLLoss."""

import math
from functools import partial

import numpy as np
from msgspec.structs import replace

from nnconform.core.dtypes import FLOAT32_EXACT, INT32_MAX, float32
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.specs.fused import EDGE_RULES, defined_if, is_beyond_float32
from nnconform.oracles.kernel.subnormals import LEAST_NORMAL
from nnconform.oracles.kernel.tolerances import (
    EXPONENTIAL,
    LONG_SUM,
    POLYNOMIAL,
    ROUNDED,
    exponent_growth,
    growth,
    scale_of_sum,
)
from nnconform.oracles.shape.rules import CONVENTION
from nnconform.oracles.shape.specs import losses

MEAN, MAX, MIN, PRODUCT, SUM, SUM_OF_SQUARES, SUM_OF_MAGNITUDES, ALL, L2 = range(9)
_NEVER_SET = "No converter sets a coefficient other than 1."
_FORMS = ("mean", "max", "min", "product", "values", "sum-of-squares", "sum-of-magnitudes", "all", "l2")


def _reduced_axes(call: KernelCall, rank: int, given: Array | None) -> tuple[int, ...]:
    if given is None or not given.size or not rank:
        return tuple(range(rank))
    axes = sorted({axis % rank for axis in given.ravel().tolist()})
    return tuple(range(axes[0], rank) if call.param("reduce_to_end_") else axes)


def _product(rows: Array, dtype: str) -> Output:
    values = rows.prod(-1)
    if rows.dtype.kind != "f":
        return Output(values)
    sizes, limits = np.abs(rows), np.finfo(dtype)
    grown, shrunk = np.maximum(sizes, 1).prod(-1), np.minimum(sizes, 1).prod(-1, where=sizes != 0)
    # In some order, a partial product leaves the type's range although later factors would bring it back.
    is_open = ((grown > limits.max) & (sizes < 1).any(-1)) | ((shrunk < limits.tiny) & (grown > 1))
    scale = np.abs(values) * growth(rows.shape[-1], dtype)
    return Output(values, scale, free=is_open & np.isfinite(rows).all(-1))


def _reduced(rows: Array, mode: int, dtype: str) -> Output:
    """Along the last axis, in floats or in integers that may wrap."""
    count = rows.shape[-1]
    if mode in (MAX, MIN):
        if not count:
            return Output(np.full(rows.shape[:-1], -np.inf if mode == MAX else np.inf))
        return Output(rows.max(-1) if mode == MAX else rows.min(-1), scale=0.0)
    if mode == PRODUCT:
        return _product(rows, dtype)
    terms = np.abs(rows) if mode == SUM_OF_MAGNITUDES else rows if mode in (SUM, MEAN) else rows * rows
    total = terms.sum(-1)
    scale = scale_of_sum(total, np.abs(terms).sum(-1, np.float64), count, dtype)
    if mode == L2:
        root, underflown = np.sqrt(total), math.sqrt(count * LEAST_NORMAL)
        return Output(root, root * growth(count, dtype), free=is_beyond_float32(total), slack=underflown)
    return Output(total / count, scale / count) if mode == MEAN else Output(total, scale)


def _reduced_integers(call: KernelCall, rows: Array, mode: int) -> Output:
    call.form("integer-mean" if mode == MEAN else "integers")
    call.may_refuse("integers-with-a-fraction", mode == L2)
    sizes = np.abs(rows.astype(np.float64))
    if mode == PRODUCT:
        worst = np.maximum(sizes, 1).prod(-1)
    else:
        worst = (sizes * sizes if mode in (SUM_OF_SQUARES, L2) else sizes).sum(-1) * (mode not in (MAX, MIN))
    overflows = (worst > INT32_MAX).any()
    call.may_refuse("integer-overflow", overflows)
    call.unusual("mean-above-2^24", mode == MEAN and not overflows and (worst > FLOAT32_EXACT).any())
    exact = _reduced(rows, mode, call.dtype).values
    is_open = overflows | ~np.isfinite(exact)
    return Output(
        np.trunc(exact).astype(np.int64), also=np.floor(exact), free=is_open, overflows=bool(overflows)
    )


@kernel(
    "ReduceFusion",
    shape="Reduce",
    dtypes="float32 int32 bool",
    authority="numpy.sum and the other reductions; Caffe Reduction layer",
    tolerance=LONG_SUM,
    shared=EDGE_RULES,
    rules={
        "values": "Mode 4 gives the sum over the axes.",
        "mean": "Mode 0 gives the mean.",
        "max": "Mode 1 gives the largest element, exactly.",
        "min": "Mode 2 gives the smallest element, exactly.",
        "product": "Mode 3 gives the product.",
        "sum-of-squares": "Mode 5 gives the sum of the squares.",
        "sum-of-magnitudes": "Mode 6 gives the sum of the magnitudes.",
        "all": "Mode 7 gives whether all the bools are true.",
        "l2": "Mode 8 gives the root of the sum of the squares.",
        "coefficient": Rule(
            "With reduce_to_end_, a coeff other than 0 multiplies the result.",
            screened=_NEVER_SET,
            unusual=_NEVER_SET,
        ),
        "scalar-input": "A scalar is reduced as a list of one element is.",
        "variable-axes": Rule("Axes that are not constant are obeyed, or refused.", CONVENTION),
        "integers": "Every mode is exact for int32.",
        "integer-mean": Rule(
            "An int32 mean is that of all the elements, rounded down or towards 0.", "tf.reduce_mean"
        ),
        "mean-above-2^24": "An int32 mean is exact also where float32 cannot hold the sum.",
        "integers-with-a-fraction": Rule("For int32, mode 8 and a coefficient may be refused.", CONVENTION),
        "integer-overflow": "Where a partial result can exceed int32, the output is open or refused.",
    },
)
def reduce(call: KernelCall, x: Array, axes: Array | None = None) -> Output:
    mode = call.param("mode_")
    defined_if(0 <= mode <= L2 and (mode == ALL) == (call.dtype == "bool"))
    reduced = _reduced_axes(call, x.ndim, axes)
    call.unusual("scalar-input", not x.ndim)
    last = range(x.ndim - len(reduced), x.ndim)
    rows = np.moveaxis(x, reduced, last).reshape(*call.shape, math.prod(x.shape[axis] for axis in reduced))
    call.form(_FORMS[mode])
    if axes is not None and not axes.size:
        call.may_always_refuse()  # Lite gives an empty constant no data, which the kernel does take.
    if axes is not None and not call.is_constant(1):
        call.unusual("variable-axes")
        call.may_refuse("variable-axes")
        call.region(_FORMS[mode] if x.dtype.kind != "i" else "integer-mean" if mode == MEAN else "integers")
    if mode == ALL:
        return Output(np.asarray(rows.all(-1)))
    factor = float32(call.param("coeff")) if call.param("reduce_to_end_") else 0
    if x.dtype.kind != "f":
        call.may_refuse("integers-with-a-fraction", factor)
        output = _reduced_integers(call, rows, mode)
        return output if factor in (0, 1) else replace(output, free=np.array(True), overflows=True)
    output = _reduced(rows, mode, call.dtype)
    if factor in (0, 1):
        return output
    call.region("coefficient")
    rounded = np.abs(output.values) if mode in (MAX, MIN) else output.scale
    return replace(output, values=output.values * factor, scale=abs(factor) * np.asarray(rounded))


_extreme = partial(
    kernel,
    shape="ArgMinMax",
    dtypes="float32 int32 float16",
    authority="numpy.argmax and argmin; Caffe ArgMax layer",
    shared=("infinity",),
    rules={
        "values": "The output is the first index of the extreme or, with out_value_, the extreme itself. "
        "Two outputs are the indices and then the values.",
        "top-several": "With topk_ above 1, so many come in order, the most extreme first. Ties are open.",
        "top-several-above-rank-4": "A topk_ above 1 works along any axis of a tensor of 5 dims or more.",
        "two-outputs-with-out-value": "With out_value_, two outputs are the same as without, or are refused.",
    },
)


def _ranked(call: KernelCall, x: Array, sign: int) -> list[Output]:
    x = np.atleast_1d(x)
    axis, count = call.param("axis_"), call.param("topk_")
    # Frameworks disagree on where NaN ranks.
    unordered = np.isnan(x).any(axis, keepdims=True).repeat(count, axis)
    open_indices = unordered
    if count == 1:
        indices = np.argmin(sign * x, axis, keepdims=True)
    else:
        call.form("top-several")
        call.unusual("top-several-above-rank-4", x.ndim > 4)
        order = np.argsort(sign * x, axis, kind="stable")
        indices = order.take(range(count), axis)
        ranked = np.take_along_axis(x, order, axis)
        tied = (ranked == np.roll(ranked, 1, axis)) | (ranked == np.roll(ranked, -1, axis))
        open_indices = unordered | tied.take(range(count), axis)
    places = Output(indices.reshape(call.shape), free=open_indices.reshape(call.shape))
    values = Output(
        np.take_along_axis(x, indices, axis).reshape(call.shape), free=unordered.reshape(call.shape)
    )
    if call.output_count == 2:
        call.may_refuse("two-outputs-with-out-value", call.param("out_value_"))
        return [places, values]
    return [values if call.param("out_value_") else places]


@_extreme("ArgMaxFusion")
def arg_max(call: KernelCall, x: Array) -> list[Output]:
    return _ranked(call, x, -1)


@_extreme("ArgMinFusion")
def arg_min(call: KernelCall, x: Array) -> list[Output]:
    return _ranked(call, x, 1)


_SOFTMAX_RULES: dict[str, str | Rule] = {
    "negative-axis": "An axis under -1 counts from the end, as -1 does.",
    "undefined-row": Rule("A row that has no finite maximum gives NaN, or is refused.", CONVENTION),
}


def _log_softmax(call: KernelCall, x: Array) -> tuple[Array, float]:
    """The values, and the relative error that adding up a row can leave."""
    axis = call.param("axis_")
    call.region("negative-axis", axis < -1)
    rows = np.atleast_1d(x)
    shifted = rows - rows.max(axis, keepdims=True, initial=-np.inf)
    values = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
    call.may_refuse("undefined-row", np.isnan(values).any())
    return values.reshape(x.shape), LONG_SUM.at(call.dtype) * float(growth(rows.shape[axis], call.dtype))


@kernel(
    "Softmax",
    shape="SoftMax",
    dtypes="float32 float16",
    authority="mindspore.ops.softmax; ONNX Softmax",
    tolerance=EXPONENTIAL._replace(of=f"{EXPONENTIAL.of}, plus the error of the sum,"),
    shared=EDGE_RULES,
    rules={"values": "Each element is exp(x) over the sum of exp(x) along axis_.", **_SOFTMAX_RULES},
)
def softmax(call: KernelCall, x: Array) -> Output:
    logarithms, summing = _log_softmax(call, x)
    values = np.exp(logarithms)
    return Output(values, values * exponent_growth(logarithms), slack=values * summing)


@kernel(
    "LogSoftmax",
    shape="LogSoftmax",
    dtypes="float32 float16",
    authority="mindspore.ops.log_softmax; ONNX LogSoftmax",
    tolerance=POLYNOMIAL._replace(of="1, plus its own rounding and the relative error of the sum"),
    shared=EDGE_RULES,
    rules={
        "values": "Each element is x less the logarithm of the sum of exp(x) along axis_.",
        **_SOFTMAX_RULES,
    },
)
def log_softmax(call: KernelCall, x: Array) -> Output:
    values, summing = _log_softmax(call, x)
    return Output(values, 1.0, slack=ROUNDED.at(call.dtype) * np.abs(values) + summing)


@kernel(
    "NLLLoss",
    shape="NLLLoss",
    dtypes="float32",
    authority="mindspore.ops.NLLLoss; ONNX NegativeLogLikelihoodLoss",
    tolerance=LONG_SUM,
    rules={
        "values": "A row's loss is minus its label's logit times that label's weight. The losses are kept, "
        "summed, or summed and divided by output 1, which is the sum of those weights.",
        "int64-labels": "Labels of int64 are read as such, or refused.",
        "label-out-of-range": "A label that is no class is refused.",
    },
)
def nll_loss(call: KernelCall, logits: Array, labels: Array, weights: Array) -> list[Output]:
    defined_if(labels.dtype.kind == "i")
    rows, labels = np.atleast_2d(logits), labels.ravel()
    call.require("label-out-of-range", ((labels >= 0) & (labels < len(weights))).all())
    call.may_refuse("int64-labels", call.inputs[1].dtype == "int64")
    chosen = weights[labels]
    each = -rows[np.arange(labels.size), labels] * chosen
    total = Output(chosen.sum(), scale_of_sum(chosen.sum(), np.abs(chosen).sum(), labels.size, call.dtype))
    reduction = call.param("reduction_type_")
    if reduction == losses.NO_REDUCTION:
        return [Output(each.reshape(call.shape)), total]
    loss = each.sum()
    scale = scale_of_sum(loss, np.abs(each).sum(), labels.size, call.dtype)
    if reduction == losses.MEAN:
        loss /= total.values
        scale = (scale + np.abs(loss) * total.scale) / np.abs(total.values)
    return [Output(loss, scale), total]
