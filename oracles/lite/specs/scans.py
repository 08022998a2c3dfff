"""CumSum, TopK and ReverseSequence, which work along one axis."""

import numpy as np

from nnconform.core.dtypes import FLOAT32_EXACT
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.specs.fused import defined_if
from nnconform.oracles.kernel.subnormals import underflows
from nnconform.oracles.kernel.tolerances import LONG_SUM, scale_of_sum
from nnconform.oracles.lite.operator import lite


@lite(
    "CumSum",
    dtypes="float32 int32",
    authority="ONNX CumSum",
    tolerance=LONG_SUM,
    rules={
        "values": "Each element is the sum of those up to it along the axis.",
        "exclusive": "An exclusive sum leaves out the element itself.",
        "reverse": "A reverse sum runs from the end of the axis.",
    },
)
def cum_sum(call: KernelCall, x: Array, given_axis: Array) -> Output:
    axis, exclusive, reverse = given_axis.item(), call.param("exclusive"), call.param("reverse")
    call.region("reverse", reverse)
    call.region("exclusive", exclusive)

    def running(terms: Array) -> Array:
        step = -1 if reverse else 1
        terms = np.moveaxis(terms, axis, 0)[::step]
        if exclusive:
            terms = np.concatenate([np.zeros_like(terms[:1]), terms[:-1]])
        return np.moveaxis(np.cumsum(terms, 0)[::step], 0, axis)

    # An exclusive sum may be the inclusive one less the element.
    magnitudes = running(np.abs(x)) + np.nan_to_num(np.abs(x), posinf=0)
    return Output(running(x), scale_of_sum(magnitudes, magnitudes, x.shape[axis], "float32"))


@lite(
    "TopKFusion",
    dtypes="float32 int32",
    authority="ONNX TopK; tf.math.top_k",
    copies=True,
    rules={
        "values": "The outputs are the k largest elements along the axis, largest first, and their indices.",
        "above-2^24": "Integers that float32 cannot hold are compared and copied exactly.",
        "ties": "Of equal elements, the one with the lower index comes first.",
        "inner-axis": "The axis need not be the last.",
        "unsorted": "Without sorted, they may come in the order of their indices.",
        "largest-unset": Rule(
            "A largest of 0 gives the smallest elements, or the largest.",
            "ONNX TopK means the smallest; Lite's converter leaves it 0 for TensorFlow's TopKV2 too",
        ),
    },
)
def top_k(call: KernelCall, x: Array, k: Array) -> list[Array]:
    axis = call.param("axis")
    gaps = np.diff(np.sort(x.astype(float), axis), axis=axis)
    # A build that flushes subnormals may take elements so close for equal.
    defined_if(not np.isnan(x).any() and not underflows(gaps).any())
    call.unusual("above-2^24", x.dtype.kind == "i" and np.abs(x.astype(np.int64)).max() > FLOAT32_EXACT)
    call.region("inner-axis", axis % x.ndim != x.ndim - 1)
    call.region("ties", not (gaps > 0).all())
    call.region("unsorted", not call.param("sorted"))
    call.region("largest-unset", not call.param("largest"))
    signs = (-1.0,) if call.param("largest") else (-1.0, 1.0)
    orders = [
        np.argsort(sign * x.astype(float), axis, kind="stable").take(range(k.flat[0]), axis) for sign in signs
    ]
    if not call.param("sorted"):
        orders += [np.sort(each, axis) for each in orders]
    first, *others = ([np.take_along_axis(x, each, axis), each.astype(np.int32)] for each in orders)
    for answer in others:
        call.also_right(*answer)
    return first


@lite(
    "ReverseSequence",
    dtypes="float32",
    authority="tf.reverse_sequence; ONNX ReverseSequence",
    copies=True,
    rules={
        "values": "For item i along batch_dim, the first lengths[i] elements along seq_dim are reversed.",
        "batch-after-sequence": "The batch axis may come after the sequence axis.",
    },
)
def reverse_sequence(call: KernelCall, x: Array, lengths: Array) -> Array:
    axes = call.param("batch_dim"), call.param("seq_dim")
    call.region("batch-after-sequence", axes[0] > axes[1])
    defined_if(min(axes) >= 0 and ((lengths >= 0) & (lengths <= x.shape[axes[1]])).all())
    y = x.copy()
    for item, length in zip(np.moveaxis(y, axes, (0, 1)), lengths, strict=True):
        item[:length] = item[:length][::-1]
    return y
