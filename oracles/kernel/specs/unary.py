"""Functions of one element."""

import math
from functools import partial

import numpy as np

from nnconform.core.dtypes import float32
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.specs.fused import EDGE_RULES, defined_if, overflowing, within_int32
from nnconform.oracles.kernel.tolerances import (
    ELEMENTARY,
    ESTIMATED,
    EXPONENTIAL,
    ROUNDED,
    but_for_small_results,
    exponent_growth,
    keeping_small_results,
    small_results,
)
from nnconform.oracles.shape.rules import CONVENTION

_unary = partial(kernel, shape="Common", dtypes="float32 float16", shared=EDGE_RULES)
_OUTSIDE_DOMAIN = Rule("An argument for which the result is NaN or a pole may be refused.", CONVENTION)
_NAN_OR_EMPTY = ("nan", "empty-tensor")
_PERIODIC = {"beyond-a-quarter-turn": "An argument beyond pi / 2 either way is reduced without loss."}
_SMALL_RESULTS = {"small-results": small_results("the function")}
_NEAR_ZERO = keeping_small_results(ELEMENTARY)
_BUT_FOR_SMALL_RESULTS = but_for_small_results("small-results", _NEAR_ZERO)
_TURNING = _NEAR_ZERO._replace(of="min(|x|, 1)")
"""Taking whole turns off the argument leaves an absolute error, also where the result is near 0."""


def error_function(x: Array) -> Array:
    return np.fromiter(map(math.erf, np.ravel(x).data), np.float64, np.size(x)).reshape(np.shape(x))


@_unary(
    "Abs", dtypes="float32 int32 float16", authority="numpy.abs", rules={"values": "Each element is |x|."}
)
def absolute(call: KernelCall, x: Array) -> Output:
    return within_int32(np.abs(x))


@_unary(
    "Neg", dtypes="float32 int32 float16", authority="numpy.negative", rules={"values": "Each element is -x."}
)
def negative(call: KernelCall, x: Array) -> Output:
    defined_if(call.dtype != "bool")
    return within_int32(-x)


@_unary("Ceil", authority="numpy.ceil", rules={"values": "Each element is rounded up."})
def ceil(call: KernelCall, x: Array) -> Array:
    return np.ceil(x)


@_unary(
    "Floor",
    shape="CommonWithOneInput",
    authority="numpy.floor",
    rules={"values": "Each element is rounded down."},
)
def floor(call: KernelCall, x: Array) -> Array:
    return np.floor(x)


@_unary(
    "Round",
    authority="mindspore.ops.round; ONNX Round; numpy.rint",
    rules={"values": "Each element is the nearest whole number.", "ties": "A tie goes to the even number."},
)
def round_(call: KernelCall, x: Array) -> Array:
    call.region("ties", (x % 1 == 0.5).any())
    return np.rint(x)


@_unary("Square", authority="numpy.square", tolerance=ROUNDED, rules={"values": "Each element is x * x."})
def square(call: KernelCall, x: Array) -> Array:
    return overflowing(x * x)


@_unary(
    "Sqrt",
    authority="numpy.sqrt",
    tolerance=ROUNDED,
    rules={"values": "Each element is the square root of x.", "outside-domain": _OUTSIDE_DOMAIN},
)
def sqrt(call: KernelCall, x: Array) -> Array:
    call.may_refuse("outside-domain", (x < 0).any())
    return np.sqrt(x)


@_unary(
    "Rsqrt",
    authority="mindspore.ops.rsqrt",
    tolerance=ROUNDED,
    rules={
        "values": "Each element is 1 over the square root of x.",
        "accuracy": "The result is not merely a processor's estimate, which has 8 to 12 right bits.",
        "outside-domain": _OUTSIDE_DOMAIN,
    },
)
def rsqrt(call: KernelCall, x: Array) -> Output:
    call.may_refuse("outside-domain", (x <= 0).any())
    return Output(1 / np.sqrt(x), roughly=("accuracy", ESTIMATED))


@_unary(
    "Reciprocal",
    authority="numpy.reciprocal",
    tolerance=ROUNDED,
    rules={"values": "Each element is 1 / x.", "outside-domain": _OUTSIDE_DOMAIN},
)
def reciprocal(call: KernelCall, x: Array) -> Array:
    call.may_refuse("outside-domain", not x.all())
    return 1 / x


@_unary(
    "Log",
    authority="numpy.log",
    tolerance=_NEAR_ZERO,
    rules={
        "values": "Each element is the natural logarithm of x.",
        "outside-domain": _OUTSIDE_DOMAIN,
        **_SMALL_RESULTS,
    },
)
def log(call: KernelCall, x: Array) -> Output:
    call.may_refuse("outside-domain", (x <= 0).any())
    return Output(np.log(x), roughly=_BUT_FOR_SMALL_RESULTS)


@_unary(
    "Log1p",
    dtypes="float32",
    authority="numpy.log1p",
    tolerance=ROUNDED,
    rules={"values": "Each element is the natural logarithm of 1 + x.", "outside-domain": _OUTSIDE_DOMAIN},
)
def log1p(call: KernelCall, x: Array) -> Array:
    call.may_refuse("outside-domain", (x <= -1).any())
    return np.log1p(x)


def _angles(call: KernelCall, x: Array) -> Array:
    call.region("beyond-a-quarter-turn", (np.abs(x) > math.pi / 2).any())
    return x


@_unary(
    "Sin",
    shared=_NAN_OR_EMPTY,
    authority="numpy.sin",
    tolerance=_TURNING,
    rules={"values": "Each element is sin x.", **_PERIODIC, **_SMALL_RESULTS},
)
def sin(call: KernelCall, x: Array) -> Output:
    return Output(np.sin(_angles(call, x)), np.minimum(np.abs(x), 1), roughly=_BUT_FOR_SMALL_RESULTS)


@_unary(
    "Cos",
    shared=_NAN_OR_EMPTY,
    authority="numpy.cos",
    tolerance=ELEMENTARY._replace(floor=1),
    rules={"values": "Each element is cos x.", **_PERIODIC},
)
def cos(call: KernelCall, x: Array) -> Array:
    return np.cos(_angles(call, x))


@_unary(
    "Erf",
    authority="ONNX Erf",
    tolerance=_NEAR_ZERO,
    rules={"values": "Each element is erf x.", **_SMALL_RESULTS},
)
def erf(call: KernelCall, x: Array) -> Output:
    return Output(error_function(x), roughly=_BUT_FOR_SMALL_RESULTS)


@_unary(
    "IsFinite",
    shape="IsFinite",
    dtypes="float32",
    authority="numpy.isfinite",
    rules={"values": "Each element is true unless x is NaN or an infinity."},
)
def is_finite(call: KernelCall, x: Array) -> Array:
    return np.isfinite(x)


@_unary(
    "LogicalNot",
    dtypes="bool float32 float16",
    authority="numpy.logical_not",
    shared=("empty-tensor",),
    rules={"values": "Each element is 1, in the input's type, where x is 0, and is 0 elsewhere."},
)
def logical_not(call: KernelCall, x: Array) -> Array:
    return np.logical_not(x).astype(x.dtype)


@_unary(
    "ExpFusion",
    struct="ExpParameter",
    authority="Caffe Exp layer; numpy.exp",
    tolerance=EXPONENTIAL,
    rules={
        "values": "Each element is base_ ** (scale_ * x + shift_), where a base_ of -1 stands for e.",
        "base": "With a base other than e, each element is base_ ** x.",
        "scale": "With a scale, each element is base_ ** (scale_ * x).",
        "shift": "With a shift, each element is base_ ** (x + shift_).",
        "scale-and-shift": "With both, the shift is added after scaling.",
        "largest-results": "A result above 1e38 that float32 holds is finite.",
    },
)
def exp(call: KernelCall, x: Array) -> Output:
    base, scale, shift = (float32(call.param(field)) for field in ("base_", "scale_", "shift_"))
    factor = 1 if base == -1 else math.log(base)
    values = overflowing(np.exp((scale * x + shift) * factor))
    call.unusual("largest-results", (values > 1e38).any())
    if scale != 1:
        call.form("scale-and-shift" if shift else "scale")
    elif shift or base != -1:
        call.form("shift" if shift else "base")
    return Output(values, values * exponent_growth((np.abs(scale * x) + abs(shift)) * factor))
