"""Ways around the faults of activations and arithmetic."""

from functools import partial, reduce

import numpy as np
from onnx import numpy_helper

from nnconform.importers.lite.rewrites.site import Site, unsupported, way


@way(
    "HardSigmoid",
    "alpha",
    "Lite computes x / 6 + 0.5, whatever alpha and beta are.",
    "Write it as Mul, Add and Clip.",
)
def hard_sigmoid(s: Site) -> str:
    scaled = s.op("Mul", s.x, s.attributes.get("alpha", 0.2))
    return s.clip(s.op("Add", scaled, s.attributes.get("beta", 0.5)), 0, 1)


@unsupported("HardSwish", "Write it as x times a HardSigmoid whose alpha is 1/6.")
def hard_swish(s: Site) -> str:
    return s.op("Mul", s.x, s.op("HardSigmoid", s.x, alpha=1 / 6))


@way("Clip", "omitted-min", "The converter drops an omitted min, and takes max for it.", "Write it as Min.")
def clip_without_min(s: Site) -> str | None:
    return s.op("Min", s.x, s.inputs[2]) if not s.has(1) and s.has(2) else None


@way(
    "Clip",
    "bounds",
    "Lite clips only floats, between constants that are in order.",
    "Write it as Max and Min.",
)
def clip(s: Site) -> str:
    raised = s.op("Max", s.x, s.inputs[1]) if s.has(1) else s.x
    return s.op("Min", raised, s.inputs[2]) if s.has(2) else raised


@way(
    "Mod",
    "fmod",
    "Lite ignores fmod=0: its remainder has the sign of the dividend, not of the divisor.",
    "Write it as Mod(Mod(a, b) + b, b), with fmod=1.",
)
def mod(s: Site) -> str | None:
    if s.attributes.get("fmod"):
        return None
    return s.same(s.op("Add", s.same(fmod=1), s.inputs[1]), s.inputs[1], fmod=1)


@way(
    "Round",
    "halves",
    "Lite rounds a half away from zero, and ONNX to the even number.",
    "Round half of it at the halves, and double that.",
)
def round_to_even(s: Site) -> str:
    rounded = s.same()
    is_half = s.op("Equal", s.op("Abs", s.op("Sub", rounded, s.x)), 0.5)
    return s.op("Where", is_half, s.op("Mul", s.same(s.op("Mul", s.x, 0.5)), 2), rounded)


@way(
    "Div",
    "integers",
    "Lite has no Div for integers.",
    "Divide as floats and cast back, which is exact below 2^24.",
)
@way("Pow", "integers", "Lite's Pow takes floats only.", "Cast the operands to float, and the result back.")
def through_floats(s: Site) -> str | None:
    if all(s.data(index).dtype.kind == "f" for index in (0, 1)):
        return None
    operands = [_as_float(s, index) for index in (0, 1)]
    result = s.same(*operands)
    if s.result.dtype == np.float32:
        return result
    return s.cast(
        s.op("Round", result) if s.type == "Pow" and s.result.dtype.kind != "f" else result, s.result.dtype
    )


def _as_float(s: Site, index: int) -> str:
    if (constant := s.constant(index)) is not None:
        return s.name_of(constant.astype(np.float32))
    return s.inputs[index] if s.data(index).dtype == np.float32 else s.cast(s.inputs[index], np.float32)


@way(
    "Where Pow",
    "broadcast",
    "Lite broadcasts only an operand of one element here.",
    "Expand the operands to the result's shape first.",
)
def broadcast(s: Site) -> str | None:
    shape = s.result.shape
    small = [index for index in range(len(s.inputs)) if s.data(index).shape != shape]
    if not small:
        return None
    # Zeros of the result's shape, whatever the sizes are when the model runs.
    zero = numpy_helper.from_array(np.zeros(1, np.float32))
    shapes = (s.op("Shape", name) for name in s.inputs)
    zeros = reduce(partial(s.op, "Add"), [s.op("ConstantOfShape", each, value=zero) for each in shapes])
    target = s.op("Shape", zeros)
    return s.same(
        *(s.op("Expand", name, target) if index in small else name for index, name in enumerate(s.inputs))
    )


@way(
    "Sum Max Min Mean",
    "operand-count",
    "Lite's operator takes exactly two inputs, and it has no Mean.",
    "Combine them two at a time.",
)
def pairwise(s: Site) -> str:
    total = reduce(partial(s.op, s.type if s.type in ("Max", "Min") else "Add"), s.inputs)
    return s.op("Div", total, len(s.inputs)) if s.type == "Mean" else total


@way(
    "PRelu",
    "slope",
    "Lite takes one slope, or one for each channel of an image.",
    "Write it as Relu(x) + slope * Min(x, 0).",
)
def prelu(s: Site) -> str:
    return s.op("Add", s.op("Relu", s.x), s.op("Mul", s.inputs[1], s.op("Min", s.x, 0)))


@unsupported("IsNaN", "Write it as Not(Equal(x, x)).")
def is_nan(s: Site) -> str:
    return s.op("Not", s.op("Equal", s.x, s.x))


@unsupported("IsInf", "Compare it with the largest float.")
def is_inf(s: Site) -> str:
    signed = s.x if s.attributes.get("detect_positive", 1) else s.op("Neg", s.x)
    finds_both = s.attributes.get("detect_positive", 1) and s.attributes.get("detect_negative", 1)
    return s.op("Greater", s.op("Abs", s.x) if finds_both else signed, float(np.finfo(np.float32).max))


@unsupported("GreaterOrEqual", "Write it as LessOrEqual, with the operands swapped.")
def greater_or_equal(s: Site) -> str:
    return s.op("LessOrEqual", *reversed(s.inputs))


@unsupported("Xor", "Write it with Or, And and Not.")
def xor(s: Site) -> str:
    return s.op("And", s.op("Or", *s.inputs), s.op("Not", s.op("And", *s.inputs)))


@unsupported("Sign", "Write it as (x > 0) - (x < 0).")
def sign(s: Site) -> str:
    above, below = (s.cast(s.op(comparison, s.x, 0), s.result.dtype) for comparison in ("Greater", "Less"))
    return s.op("Sub", above, below)


@unsupported("CastLike", "Use Cast.")
def cast_like(s: Site) -> str:
    return s.cast(s.x, s.result.dtype)


@unsupported("Softsign", "Write it as x / (1 + Abs(x)).")
def softsign(s: Site) -> str:
    return s.op("Div", s.x, s.op("Add", s.op("Abs", s.x), 1))


@unsupported("Selu", "Write it as gamma times Elu.")
def selu(s: Site) -> str:
    elu = s.op("Elu", s.x, alpha=s.attributes.get("alpha", 1.6732632423543772))
    return s.op("Mul", elu, s.attributes.get("gamma", 1.0507009873554805))


@unsupported("Celu", "Write it as alpha * Elu(x / alpha).")
def celu(s: Site) -> str:
    alpha = s.attributes.get("alpha", 1.0)
    return s.op("Mul", s.op("Elu", s.op("Div", s.x, alpha), alpha=1.0), alpha)


@unsupported("Mish", "Write it as x * Tanh(Softplus(x)).")
def mish(s: Site) -> str:
    return s.op("Mul", s.x, s.op("Tanh", s.op("Softplus", s.x)))


@unsupported("Swish", "Write it as x * Sigmoid(alpha * x).")
def swish(s: Site) -> str:
    return s.op("Mul", s.x, s.op("Sigmoid", s.op("Mul", s.x, s.attributes.get("alpha", 1.0))))


@unsupported("ThresholdedRelu", "Write it as x * (x > alpha).")
def thresholded_relu(s: Site) -> str:
    return s.op("Mul", s.x, s.cast(s.op("Greater", s.x, s.attributes.get("alpha", 1.0)), s.result.dtype))


@unsupported("Tan", "Write it as Sin / Cos.")
def tan(s: Site) -> str:
    return s.op("Div", s.op("Sin", s.x), s.op("Cos", s.x))


@unsupported("Sinh Cosh", "Write it with Exp.")
def hyperbolic(s: Site) -> str:
    rising, falling = s.op("Exp", s.x), s.op("Exp", s.op("Neg", s.x))
    return s.op("Mul", s.op("Sub" if s.type == "Sinh" else "Add", rising, falling), 0.5)
