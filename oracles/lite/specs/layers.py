"""InstanceNorm, L2Normalize, GLU and AdderNet's convolution."""

import math

import numpy as np

from nnconform.core.dtypes import float32
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.specs.fused import ACTIVATION_RULE, activated, defined_if, is_beyond_float32
from nnconform.oracles.kernel.specs.normalisation import standardised
from nnconform.oracles.kernel.specs.windows import patches, placed_windows
from nnconform.oracles.kernel.tolerances import AMPLIFIED, LONG_SUM, ROUNDED, growth
from nnconform.oracles.lite.operator import lite
from nnconform.oracles.shape.rules import CONVENTION

_UNDERFLOWS = 1e-37


@lite(
    "InstanceNorm",
    dtypes="float32",
    authority="ONNX InstanceNormalization",
    tolerance=AMPLIFIED,
    rules={
        "values": "Over each channel of each item, an element is (x - mean) / sqrt(variance + epsilon), "
        "times the channel's scale, plus its bias.",
        "channels-last": "A 4-D input that is tagged NHWC has its channels last.",
        "three-dims": "An input may have one dim after its channels.",
        "large-mean": "A mean far above the standard deviation leaves at least a digit of the result.",
    },
)
def instance_norm(call: KernelCall, x: Array, scale: Array, bias: Array) -> Output:
    channels_last = x.ndim == 4 and call.inputs[0].format == "NHWC"
    if channels_last:
        call.form("channels-last")
    call.region("three-dims", x.ndim == 3)
    planes = np.moveaxis(x, -1, 1) if channels_last else x
    per_channel = [each.reshape(planes.shape[1], *[1] * (x.ndim - 2)) for each in (scale, bias)]
    y = standardised(call, planes, math.prod(planes.shape[2:]), *per_channel)[0]
    if not channels_last:
        return y
    values, magnitudes, free, slack = (
        np.moveaxis(np.asarray(each), 1, -1) for each in (y.values, y.scale, y.free, y.slack)
    )
    return Output(values, magnitudes, free=free, slack=slack)


@lite(
    "L2NormalizeFusion",
    dtypes="float32",
    authority="tf.math.l2_normalize; mindspore.ops.L2Normalize",
    tolerance=LONG_SUM._replace(of="its magnitude, times what the number of squares adds"),
    rules={
        "values": "Each element is x / sqrt(max(s, epsilon)), where s sums the squares over the axes.",
        "all-axes": "Over all axes, the whole tensor is one vector.",
        "small-norm": "Where s is under 1e-6 or under epsilon, epsilon is still the only lower bound.",
        "inner-axis": Rule("Axes other than the last one, or all, may be refused.", CONVENTION),
        "activation": ACTIVATION_RULE,
    },
)
def l2_normalize(call: KernelCall, x: Array) -> Output:
    given, epsilon = call.param("axis"), float32(call.param("epsilon"))
    defined_if(given and all(-x.ndim <= axis < x.ndim for axis in given))
    axes = tuple(axis % x.ndim for axis in given)
    squares = np.square(x).sum(axes, keepdims=True)
    defined_if(epsilon > 0 or squares.all())
    call.unusual("small-norm", squares.min() < max(epsilon, 1e-6))
    if len(axes) > 1:
        call.form("all-axes")
    call.may_refuse("inner-axis", axes != (x.ndim - 1,) and len(axes) < x.ndim)
    values = x / np.sqrt(np.maximum(squares, epsilon))
    scale = np.abs(values) * growth(x.size // squares.size, "float32")
    return activated(call, "act_type_", Output(values, scale, free=is_beyond_float32(squares)))


@lite(
    "GLU",
    dtypes="float32",
    authority="mindspore.ops.glu",
    tolerance=ROUNDED._replace(relative=2e-5, of="the magnitude of a"),
    rules={"values": "With the halves a and b along the axis, each element is a * sigmoid(b)."},
)
def glu(call: KernelCall, x: Array) -> Output:
    a, b = np.split(x, 2, call.param("axis"))
    gate = 1 / (1 + np.exp(-b))
    # A gate that underflows may be 0 or the least float, and times infinity that is NaN or infinity.
    return Output(a * gate, np.abs(a), free=np.isinf(a) & (gate < _UNDERFLOWS))


@lite(
    "AdderFusion",
    dtypes="float32",
    authority="AdderNet (Chen and others, 2020)",
    tolerance=LONG_SUM,
    heavy=True,
    rules={
        "values": "Each element is minus the sum of |x - w| over its window and a filter, plus that filter's "
        "bias. Padding counts as 0.",
        "same": Rule("With SAME, the padding is what gives ceil(size / stride) windows.", "Lite's schema"),
        "activation": ACTIVATION_RULE,
    },
)
def adder(call: KernelCall, x: Array, weight: Array, bias: Array | None = None) -> Output:
    call.region("same", call.param("pad_mode") == "SAME")
    defined_if(call.param("group") == 1 and call.is_constant(1))
    unfolded = patches(x, placed_windows(call, weight.shape[1:3], dilated=True), call.shape[1:3])
    distances = np.stack([np.abs(unfolded - each).sum((3, 4, 5)) for each in weight], -1)
    added = 0 if bias is None else bias.ravel()
    scale = (distances + np.abs(added)) * growth(weight[0].size + 1, "float32")
    return activated(call, "act_type_", Output(added - distances, scale))
