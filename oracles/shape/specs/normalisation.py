"""Softmax and the normalisation layers."""

import math
from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import FLOATS, sized
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION
from nnconform.oracles.shape.specs.shapes import broadcast

_SOFTMAX_RULES: dict[str, str | Rule] = {
    "shape": "The output has the shape of the input.",
    "axis-equals-rank": "An axis equal to the rank, one past the last, is refused.",
    "axis-out-of-range": "Any other axis outside [-rank, rank) is refused.",
    "scalar-input": Rule("A scalar with axis 0 or -1 stays a scalar, or is refused.", "torch.softmax"),
    "other-dtype": Rule("A type that is neither a float nor int8 may be refused.", CONVENTION),
}


@operator(
    "SoftMax",
    struct="SoftmaxParameter",
    inputs=1,
    empty_is_valid=True,
    authority="mindspore.ops.Softmax; ONNX Softmax",
    shared=("empty-input", "reuse-at-another-rank"),
    rules=_SOFTMAX_RULES,
)
def softmax(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    axis, rank = call.param("axis_"), x.rank or 1
    call.require("axis-equals-rank", not 0 < x.rank == axis)
    call.require("axis-out-of-range", -rank <= axis < rank)
    call.may_refuse("scalar-input", x.rank == 0)
    call.may_refuse("other-dtype", x.dtype not in FLOATS and x.dtype != "int8")
    return [x.like()]


@operator(
    "LogSoftmax",
    struct="SoftmaxParameter",
    inputs=1,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.LogSoftmax; ONNX LogSoftmax",
    shared=("empty-input", "reuse-at-another-rank"),
    rules=_SOFTMAX_RULES | {"rank-above-5": Rule("An input of more than 5 dims may be refused.", CONVENTION)},
)
def log_softmax(call: Call) -> Sequence[Tensor]:
    outputs = softmax(call)
    call.may_refuse("rank-above-5", outputs[0].rank > 5)
    return outputs


@operator(
    "LayerNorm",
    struct="LayerNormParameter",
    inputs=(1, 2, 3),
    outputs=(1, 3),
    exact_inputs=True,
    empty_is_valid=True,
    rewrites=("begin_norm_axis_",),
    for_floats=True,
    authority="mindspore.ops.LayerNorm; ONNX LayerNormalization",
    shared=("empty-input", "reuse-at-another-rank"),
    unusual={"statistics-rank": "Only a graph for training uses the mean and the variance."},
    rules={
        "shape": "The first output has the shape of the input.",
        "statistics": "The mean and the variance have the input's dims before begin_norm_axis_.",
        "statistics-rank": "The mean and the variance keep a 1 for each normalised dim.",
        "statistics-dtype": "The mean and the variance are float32, or of the input's type.",
        "norm-axis-out-of-range": "A begin_norm_axis_ outside [-rank, rank) is refused.",
        "params-axis-out-of-range": "A begin_params_axis_ outside [-rank, rank) is refused.",
        "scale-shape": "A scale or bias that neither has the dims from begin_params_axis_ on, nor "
        "broadcasts to the input, is refused.",
        "reshaped-scale": "A scale or bias that has to be broadcast or reshaped may be refused.",
        "no-bias": "A scale without a bias may be refused.",
        "rank-above-4": Rule("An input of more than 4 dims may be refused.", CONVENTION),
        "nothing-to-normalise": "An input whose normalised dims hold no elements may be refused.",
        "kernel-axis": Rule("Afterwards begin_norm_axis_ names the same axis, from either end.", CONVENTION),
    },
)
def layer_norm(call: Call) -> Sequence[Tensor]:
    x, *affine = call.inputs
    norm_axis, params_axis = call.param("begin_norm_axis_"), call.param("begin_params_axis_")
    call.require("params-axis-out-of-range", -x.rank <= params_axis < x.rank)
    call.require("norm-axis-out-of-range", -x.rank <= norm_axis < x.rank)
    scaled = x.shape[params_axis:]
    odd = [each for each in affine if each.shape != scaled]
    call.require(
        "scale-shape",
        all(each.size == math.prod(scaled) or broadcast(each.shape, x.shape) == x.shape for each in odd),
    )
    call.may_refuse("reshaped-scale", odd)
    call.may_refuse("no-bias", len(affine) == 1)
    call.may_refuse("rank-above-4", x.rank > 4)
    call.may_refuse("nothing-to-normalise", 0 in x.shape[norm_axis:])
    kept = norm_axis % x.rank
    call.rewrites("begin_norm_axis_", call.decide("kernel-axis", kept, also=(kept - x.rank,)))
    if call.output_count == 1:
        return [x.like()]
    dtype = call.decide("statistics-dtype", "float32", also=(sized(x.dtype),))
    squeezed = Tensor(tuple(call.decide("statistics", dim) for dim in x.shape[:kept]), dtype, ANY)
    call.near_miss("statistics-rank", x.like(), squeezed, squeezed)
    statistic = squeezed.like(squeezed.shape + (1,) * (x.rank - kept))
    return [x.like(), statistic, statistic]


_CHANNEL_RULES: dict[str, str | Rule] = {
    "input-rank": "An input of fewer than 2 dims, which has no channel axis, is refused.",
    "channel-count": "Each further input holds one value for each channel.",
    "channels-elsewhere": Rule(
        "Where only the channel axis of the other layout fits, the call may be refused.", CONVENTION
    ),
    "not-a-vector": "Per-channel values that are not 1-D may be refused.",
}


def _check_channels(call: Call, channels_last: bool) -> None:
    x, *per_channel = call.inputs
    call.require("input-rank", x.rank >= 2)
    count = per_channel[0].size
    agree = all(each.size == count for each in per_channel)
    # Only a 4-D tensor's tag says for certain where its channels are, and converters leave it stale.
    call.require("channel-count", agree and count in (x.shape[1], x.shape[-1]))
    call.may_refuse("channels-elsewhere", count != x.shape[-1 if channels_last else 1])
    call.may_refuse("not-a-vector", any(each.rank != 1 for each in per_channel))


@operator(
    "InstanceNorm",
    inputs=3,
    for_floats=True,
    authority="ONNX InstanceNormalization",
    shared=("empty-input",),
    rules={
        "shape": "The output has the shape of the input.",
        "packed-channels": Rule("An NC4HW4 input gives an NHWC output, with the channels last.", CODE_ONLY),
        **_CHANNEL_RULES,
        "other-rank": Rule("An input that is neither 3-D nor 4-D may be refused.", CONVENTION),
    },
)
def instance_norm(call: Call) -> Sequence[Tensor]:
    x = call.inputs[0]
    _check_channels(call, channels_last=x.rank == 4 and x.format == "NHWC")
    call.may_refuse("other-rank", x.rank not in (3, 4))
    if x.format != "NC4HW4":
        return [x.like()]
    call.form("packed-channels")
    batch, channels, *space = x.shape
    return [x.like((batch, *space, channels), format="NHWC")]


@operator(
    "FusedBatchNorm",
    inputs=5,
    outputs=range(1, 7),
    for_floats=True,
    authority="mindspore.ops.BatchNorm; ONNX BatchNormalization",
    shared=("empty-input",),
    rules={
        "shape": "The first output has the shape of the input.",
        "per-channel-outputs": Rule(
            "Outputs 1 to 4 are like the scale, the offset, the mean and the variance.", CODE_ONLY
        ),
        "placeholder-output": Rule("A sixth output holds one element.", CODE_ONLY),
        **_CHANNEL_RULES,
        "input-rank": "A scalar is refused, and so is a vector unless the other inputs hold one value "
        "each, or as many as it does.",
        "other-rank": Rule("An input that is neither 2-D nor 4-D may be refused.", CONVENTION),
    },
)
def fused_batch_norm(call: Call) -> Sequence[Tensor]:
    x, *per_channel = call.inputs
    # ONNX takes a vector for a batch of one channel, and Lite's kernel for the channels of one item.
    if x.rank != 1 or {each.size for each in per_channel} not in ({1}, {x.size}):
        _check_channels(call, channels_last=x.format == "NHWC")
    call.may_refuse("other-rank", x.rank not in (2, 4))
    outputs = [x.like()]
    for each in per_channel[: call.output_count - 1]:
        outputs.append(each.like([call.decide("per-channel-outputs", dim) for dim in each.shape], format=ANY))
    if call.output_count == 6:
        outputs.append(x.like([call.decide("placeholder-output", 1)], format=ANY))
    return outputs
