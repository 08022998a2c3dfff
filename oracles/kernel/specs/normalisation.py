"""The normalisation layers."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnconform.core.case import Shape
from nnconform.core.dtypes import float32
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.specs.fused import defined_if, is_beyond_float32
from nnconform.oracles.kernel.subnormals import underflows
from nnconform.oracles.kernel.tolerances import (
    AMPLIFIED,
    MOST_CANCELLED,
    SUM,
    growth,
    scale_of_sum,
)
from nnconform.oracles.shape.rules import CONVENTION

_VARIABLE_STATISTICS = Rule("Per-channel values that are not constant are used, or refused.", CONVENTION)
_LARGE_MEAN = (
    "A mean that is large beside the standard deviation, as a constant row's is, leaves each normalised "
    f"value z within {MOST_CANCELLED} * (1 + |z|)."
)
_NORMALISED = AMPLIFIED._replace(of="its terms' magnitudes, plus what a one-pass mean and variance can lose")


def _batch_normalised(call: KernelCall, x: Array, *per_channel: Array) -> Output:
    defined_if(all(each.size == x.shape[-1] for each in per_channel))
    defined_if(x.ndim != 4 or call.inputs[0].format == "NHWC")
    call.may_refuse("variable-statistics", not all(map(call.is_constant, range(1, len(call.inputs)))))
    scale, offset, mean, variance = (each.ravel() for each in per_channel)
    factor = scale / np.sqrt(variance + float32(call.param("epsilon_")))
    magnitudes = (np.abs(x) + np.abs(mean)) * np.abs(factor) + np.abs(offset)
    return Output((x - mean) * factor + offset, magnitudes)


@kernel(
    "BatchNorm",
    shape="Common",
    struct="BatchNormParameter",
    dtypes="float32 float16",
    authority="Caffe BatchNorm layer",
    tolerance=SUM,
    rules={
        "values": "Along the last axis, each element is (x - mean) / sqrt(variance + epsilon_).",
        "variable-statistics": _VARIABLE_STATISTICS,
    },
)
def batch_norm(call: KernelCall, x: Array, mean: Array, variance: Array) -> Output:
    return _batch_normalised(call, x, np.ones_like(mean), np.zeros_like(mean), mean, variance)


@kernel(
    "FusedBatchNorm",
    shape="FusedBatchNorm",
    struct="BatchNormParameter",
    dtypes="float32 float16",
    authority="mindspore.ops.BatchNorm; ONNX BatchNormalization",
    tolerance=SUM,
    rules={
        "values": "Along the last axis, each element is (x - mean) / sqrt(variance + epsilon_) * scale + "
        "offset. Further outputs are for training, and open.",
        "variable-statistics": _VARIABLE_STATISTICS,
    },
)
def fused_batch_norm(
    call: KernelCall, x: Array, scale: Array, offset: Array, mean: Array, variance: Array
) -> list[Output]:
    defined_if(not call.param("is_training_"))
    unused = [Output(np.zeros(shape), free=np.array(True)) for shape in call.shapes[1:]]
    return [_batch_normalised(call, x, scale, offset, mean, variance), *unused]


def standardised(call: KernelCall, x: Array, length: int, scale: Array, offset: Array) -> list[Output]:
    """Each run of `length` elements with a mean of 0 and a variance of 1, then their means and variances."""
    rows = x.reshape(-1, length)
    mean, variance = rows.mean(1, keepdims=True), rows.var(1, keepdims=True)
    spread, mean_square = variance + float32(call.param("epsilon_")), mean * mean + variance
    deviation, rounding = np.sqrt(spread), SUM.at(call.dtype)
    scores = (rows - mean) / deviation
    mean_error = rounding * scale_of_sum(mean, np.abs(rows).mean(1, keepdims=True), length, call.dtype)
    variance_error = rounding * growth(length, call.dtype) * mean_square + 2 * np.abs(mean) * mean_error
    shifted, stretched = mean_error / deviation, variance_error / (2 * spread)
    call.unusual("large-mean", ((stretched > MOST_CANCELLED) & (mean * mean > 9 * spread)).any())
    shifted, stretched = np.minimum(shifted, MOST_CANCELLED), np.minimum(stretched, MOST_CANCELLED)
    scaled, lost = scores.reshape(x.shape) * scale, (shifted + stretched * np.abs(scores)).reshape(x.shape)
    overflows = is_beyond_float32(mean_square * length)
    is_open = np.broadcast_to(overflows, rows.shape).reshape(x.shape)
    return [
        Output(scaled + offset, np.abs(scaled) + np.abs(offset), free=is_open, slack=lost * np.abs(scale)),
        Output(mean, free=overflows, slack=mean_error),
        Output(variance, free=overflows, slack=2 * stretched * spread),
    ]


def _reshaped(statistic: Output, shape: Shape) -> Output:
    values, free, slack = (
        np.asarray(each).reshape(shape) for each in (statistic.values, statistic.free, statistic.slack)
    )
    return Output(values, free=free, slack=slack)


@kernel(
    "LayerNormFusion",
    shape="LayerNorm",
    dtypes="float32 float16",
    authority="mindspore.ops.LayerNorm; ONNX LayerNormalization",
    tolerance=_NORMALISED,
    rules={
        "values": "Over the dims from begin_norm_axis_ on, each element is (x - mean) / sqrt(variance + "
        "epsilon_) * scale + bias. Outputs 1 and 2 are the mean and the variance.",
        "scale-across-rows": "With begin_params_axis_ before begin_norm_axis_, each row has its own scales.",
        "large-mean": _LARGE_MEAN,
    },
)
def layer_norm(call: KernelCall, x: Array, scale: Array, bias: Array) -> list[Output]:
    first, first_scaled = (call.param(field) % x.ndim for field in ("begin_norm_axis_", "begin_params_axis_"))
    call.unusual("scale-across-rows", math.prod(x.shape[first_scaled:first]) > 1)
    dims = x.shape[first_scaled:]
    y, *statistics = standardised(
        call, x, math.prod(x.shape[first:]), scale.reshape(dims), bias.reshape(dims)
    )
    shaped = [_reshaped(each, shape) for each, shape in zip(statistics, call.shapes[1:], strict=False)]
    return [y, *shaped]


@kernel(
    "GroupNormFusion",
    shape="GroupNorm",
    dtypes="float32",
    authority="mindspore.ops.group_norm; ONNX GroupNormalization",
    tolerance=_NORMALISED,
    rules={
        "values": "Over each group of an NCHW item's channels, each element is (x - mean) / sqrt(variance + "
        "epsilon_), times its channel's scale, plus its bias.",
        "other-rank": "An input with one or three dims after the channels is normalised alike.",
        "large-mean": _LARGE_MEAN,
    },
)
def group_norm(call: KernelCall, x: Array, scale: Array, bias: Array) -> Output:
    groups = call.param("num_groups_")
    defined_if(call.inputs[0].format == "NCHW" and groups > 0 and x.shape[1] % groups == 0)
    call.region("other-rank", x.ndim not in (2, 4))
    dims = (x.shape[1],) + (1,) * (x.ndim - 2)
    return standardised(call, x, math.prod(x.shape[1:]) // groups, scale.reshape(dims), bias.reshape(dims))[0]


@kernel(
    "LRN",
    shape="CommonWithNHWC",
    struct="LocalResponseNormParameter",
    dtypes="float32",
    authority="tf.nn.local_response_normalization",
    tolerance=AMPLIFIED,
    rules={
        "values": "Each element is x / (bias_ + alpha_ * s) ** beta_, where s is the sum of the squares of "
        "the channels within depth_radius_.",
        "wide-window": "A window that is at least as wide as the channels is cut off at their ends.",
        "no-radius": Rule("A depth_radius_ of 0 may be refused.", CONVENTION),
        "uneven-channels": f"A large channel outside the window costs at most {MOST_CANCELLED:.0%}.",
    },
)
def local_response_norm(call: KernelCall, x: Array) -> Output:
    bias, alpha, beta = (float32(call.param(field)) for field in ("bias_", "alpha_", "beta_"))
    channels = x.shape[-1]
    radius = min(call.param("depth_radius_"), channels)
    defined_if(call.inputs[0].format == "NHWC" and radius >= 0)
    call.may_refuse("no-radius", not radius)
    call.region("wide-window", 2 * radius + 1 >= channels)
    squares = np.zeros((*x.shape[:-1], channels + 2 * radius))
    squares[..., radius : radius + channels] = x * x
    base = bias + alpha * np.einsum("...i->...", sliding_window_view(squares, 2 * radius + 1, -1))
    # A running sum adds each square and takes it off again, and keeps the errors of the largest.
    cancelled = base.max(-1, keepdims=True) / base
    lost = abs(beta) * SUM.at(call.dtype) * (2 + math.sqrt(channels) / 2) * cancelled
    call.unusual("uneven-channels", (lost > MOST_CANCELLED).any())
    factor = base**-beta
    values = x * factor
    is_open = is_beyond_float32(squares.sum(-1, keepdims=True)) | is_beyond_float32(base)
    # A subnormal factor may be flushed to 0, though the product is normal.
    share = np.where(underflows(factor), 1.0, np.minimum(lost, MOST_CANCELLED))
    return Output(values, free=is_open, slack=np.abs(values) * share)
