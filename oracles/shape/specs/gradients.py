"""Gradients of elementwise and normalisation operators. Each has the shape of what it is taken for."""

from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION, INFERRED_AGAIN, NO_LOADER
from nnconform.oracles.shape.specs.shapes import broadcast
from nnconform.oracles.shape.specs.training import (
    FLOAT_RULES,
    RESHAPED_RULES,
    Rules,
    either_dtype,
    layout,
    prefer_floats,
    require_elements,
    shaped_like,
    stored_outputs,
)

_GRADIENT_SHAPE: Rules = {"gradient-shape": "The incoming gradient has the shape of the forward result."}
_UNARY_RULES: Rules = {"shape": "The gradient has the shape of the input.", **_GRADIENT_SHAPE, **FLOAT_RULES}
_BINARY_RULES: Rules = {
    "shape": "Each operand's gradient has that operand's shape.",
    "gradient-shape": "The operands broadcast, and the incoming gradient has the shape that results.",
    **FLOAT_RULES,
}
_KERNEL_FIELDS = ("ndim_", "in_shape0_", "in_shape1_", "out_shape_")
_KERNEL_RULES: Rules = {
    "kernel-shapes": Rule(
        "Afterwards the struct holds the rank and the three shapes, the operands' padded with leading ones.",
        CODE_ONLY,
    )
}


@operator(
    "ActivationGrad",
    inputs=2,
    authority="the gradients of MindSpore's activations",
    shared=("empty-input",),
    rules=_UNARY_RULES,
)
@operator(
    "CommonGrad",
    inputs=2,
    authority="the gradients of mindspore.ops.abs, log, neg and pow",
    shared=("empty-input",),
    rules=_UNARY_RULES,
)
def unary_grad(call: Call) -> Sequence[Tensor]:
    first, second = call.inputs
    call.require("gradient-shape", first.shape == second.shape)
    prefer_floats(call, first, second)
    return [shaped_like(first, second)]


@operator(
    "DropoutGrad",
    inputs=2,
    authority="the gradient of mindspore.ops.Dropout",
    shared=("empty-input",),
    rules={
        "shape": "The gradient has the shape of the incoming one.",
        "mask-size": Rule("The mask has a value for each element of the gradient.", CODE_ONLY),
        **RESHAPED_RULES,
        **FLOAT_RULES,
    },
)
def dropout_grad(call: Call) -> Sequence[Tensor]:
    dy, mask = call.inputs
    require_elements(call, "mask-size", dy.shape, mask)
    prefer_floats(call, dy, mask)
    return [shaped_like(dy)]


def _operand_gradients(call: Call, dy: Tensor, x1: Tensor, x2: Tensor) -> Sequence[Tensor]:
    call.require("gradient-shape", broadcast(x1.shape, x2.shape) == dy.shape)
    prefer_floats(call, dy, x1, x2)
    return [
        Tensor(
            x.shape,
            dy.dtype if x.dtype == dy.dtype else either_dtype(call, "other-dtype", dy, x),
            layout(x, dy),
        )
        for x in (x1, x2)
    ]


def _kernel_shapes(call: Call, rule: str, first: Shape, second: Shape, result: Shape) -> None:
    rank = len(result)
    call.rewrites("ndim_", call.decide(rule, rank))
    for field, shape in zip(_KERNEL_FIELDS[1:], (first, second, result), strict=True):
        call.rewrites(field, [call.decide(rule, dim) for dim in (1,) * (rank - len(shape)) + shape])


@operator(
    "AddSubGrad",
    struct="ArithmeticParameter",
    inputs=3,
    outputs=2,
    rewrites=_KERNEL_FIELDS,
    authority="the gradients of mindspore.ops.add and sub; NumPy broadcasting",
    shared=("empty-input", "reuse-at-another-rank"),
    screened=NO_LOADER,
    rules=_BINARY_RULES | _KERNEL_RULES,
)
def add_sub_grad(call: Call) -> Sequence[Tensor]:
    dy, x1, x2 = call.inputs
    gradients = _operand_gradients(call, dy, x1, x2)
    _kernel_shapes(call, "kernel-shapes", x1.shape, x2.shape, dy.shape)
    return gradients


@operator(
    "MaxMinGrad",
    struct="ArithmeticParameter",
    inputs=3,
    outputs=2,
    rewrites=_KERNEL_FIELDS,
    authority="the gradients of mindspore.ops.maximum and minimum; NumPy broadcasting",
    shared=("empty-input", "reuse-at-another-rank"),
    rules=_BINARY_RULES | _KERNEL_RULES,
)
def max_min_grad(call: Call) -> Sequence[Tensor]:
    x1, x2, dy = call.inputs
    gradients = _operand_gradients(call, dy, x1, x2)
    _kernel_shapes(call, "kernel-shapes", x1.shape, x2.shape, dy.shape)
    return gradients


@operator(
    "ArithmeticGrad",
    struct="ArithmeticParameter",
    inputs=3,
    outputs=2,
    rewrites=_KERNEL_FIELDS,
    authority="the gradients of mindspore.ops.mul and div; NumPy broadcasting",
    shared=("empty-input",),
    screened=NO_LOADER,
    rules={
        **_BINARY_RULES,
        "stored-format": Rule(
            "A layout tag, which the kernel does not read, may be left as the model stores it.", CODE_ONLY
        ),
        "two-way-broadcast": Rule("Operands that are both stretched may be refused.", CODE_ONLY),
        "kernel-shapes": Rule(
            "Where one operand is stretched, the struct afterwards holds the rank and the shapes of the "
            "larger operand, the smaller one and the result.",
            CODE_ONLY,
        ),
        "kernel-shapes-from-inputs": Rule(
            "The kernel's shapes are right also where the outputs do not hold their shapes beforehand.",
            CONVENTION,
        ),
    },
)
def arithmetic_grad(call: Call) -> Sequence[Tensor]:
    dy, x1, x2 = call.inputs
    gradients = _operand_gradients(call, dy, x1, x2)
    smaller, larger = (x1, x2) if x1.size < x2.size else (x2, x1)
    call.may_refuse("two-way-broadcast", dy.size not in (x1.size, x2.size))
    if larger.shape == dy.shape and 0 < smaller.size < larger.size <= INT32_MAX:
        preset = [slot.shape for slot in call.outputs_before()] == [x1.shape, x2.shape]
        rule = "kernel-shapes" if preset else "kernel-shapes-from-inputs"
        _kernel_shapes(call, rule, larger.shape, smaller.shape, dy.shape)
    return [
        gradient
        if gradient.format is ANY
        else gradient.like(format=call.decide("stored-format", gradient.format, also=(stored.format,)))
        for gradient, stored in zip(gradients, stored_outputs(call), strict=True)
    ]


@operator(
    "BiasGrad",
    inputs=1,
    authority="the gradient of mindspore.ops.BiasAdd",
    shared=("empty-input",),
    screened=INFERRED_AGAIN,
    rules={
        "shape": "The gradient is a vector with one value for each channel, which is the last axis.",
        "channels-first": Rule(
            "NCHW input may be refused, or have its channels second as in MindSpore or last as in Lite.",
            "mindspore.ops.BiasAdd; Lite's schema for BiasAddGrad, which has no format",
        ),
        "scalar-input": "A scalar has no channels and is refused.",
        "other-rank": "Ranks outside 2 to 5 may be refused.",
        **FLOAT_RULES,
    },
)
def bias_grad(call: Call) -> Sequence[Tensor]:
    (dy,) = call.inputs
    call.require("scalar-input", dy.rank)
    channels = dy.shape[-1]
    if layout(dy) == "NCHW":
        call.may_refuse("channels-first")
        channels = call.decide("channels-first", dy.shape[1], also=(channels,))
    call.may_refuse("other-rank", not 2 <= dy.rank <= 5)
    prefer_floats(call, dy)
    return [dy.like([channels], format=ANY)]


@operator(
    "BnGrad",
    inputs=6,
    outputs=3,
    authority="the gradient of mindspore.ops.BatchNorm",
    shared=("empty-input",),
    screened=INFERRED_AGAIN,
    rules={
        "shape": "The gradients have the shapes of the input, the scale and the bias.",
        **_GRADIENT_SHAPE,
        "channel-count": "The input has a channel axis, and the scale and the saved statistics have one "
        "value for each channel.",
        "other-rank": "Ranks other than 2 and 4 may be refused.",
        "not-nhwc": Rule("A layout other than NHWC may be refused.", CONVENTION),
        **RESHAPED_RULES,
        **FLOAT_RULES,
    },
)
def batch_norm_grad(call: Call) -> Sequence[Tensor]:
    dy, x, scale, mean, variance, _reserve = call.inputs
    call.require("channel-count", x.rank >= 2)
    call.require("gradient-shape", dy.shape == x.shape)
    channels = x.shape[1 if x.format.startswith("NC") else -1]
    require_elements(call, "channel-count", (channels,), scale, mean, variance)
    call.may_refuse("other-rank", x.rank not in (2, 4))
    call.may_refuse("not-nhwc", layout(x, dy) != "NHWC" and x.rank > 2)
    prefer_floats(call, dy, x, scale)
    return [shaped_like(x, dy), scale.like(format=ANY), scale.like(format=ANY)]


@operator(
    "LayerNormGrad",
    struct="LayerNormGradParameter",
    inputs=5,
    outputs=3,
    authority="the gradient of mindspore.ops.LayerNorm",
    shared=("empty-input", "reuse-at-another-rank"),
    screened=INFERRED_AGAIN,
    rules={
        "shape": "The input's gradient has its shape; gamma's and beta's, its dims from begin_params_axis_.",
        **_GRADIENT_SHAPE,
        "axis-out-of-range": "A begin_norm_axis_ or begin_params_axis_ outside the rank is refused.",
        "axis-below-minus-1": "An axis below -1 counts from the end, or is refused as in MindSpore.",
        "operand-size": "The variance and the mean have a value for each normalised block, and gamma one for "
        "each position in the dims from begin_params_axis_.",
        **RESHAPED_RULES,
        **FLOAT_RULES,
    },
)
def layer_norm_grad(call: Call) -> Sequence[Tensor]:
    x, dy, variance, mean, gamma = call.inputs
    norm_axis, params_axis = axes = call.param("begin_norm_axis_"), call.param("begin_params_axis_")
    call.require("axis-out-of-range", all(-x.rank <= axis < x.rank for axis in axes))
    call.require("gradient-shape", dy.shape == x.shape)
    statistics = x.shape[:norm_axis] + (1,) * len(x.shape[norm_axis:])
    require_elements(call, "operand-size", statistics, variance, mean)
    require_elements(call, "operand-size", x.shape[params_axis:], gamma)
    call.may_refuse("axis-below-minus-1", min(axes) < -1)
    prefer_floats(call, x, dy, gamma)
    dtype = x.dtype if gamma.dtype == x.dtype else either_dtype(call, "other-dtype", gamma, x)
    dx, dgamma = shaped_like(x, dy), Tensor(x.shape[params_axis:], dtype, ANY)
    if gamma.shape != dgamma.shape:
        call.also_allow(dx, dgamma.like(gamma.shape), dgamma.like(gamma.shape))
    return [dx, dgamma, dgamma]
