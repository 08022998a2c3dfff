"""Arithmetic and logic on operands that broadcast against each other."""

from functools import partial, reduce

import numpy as np

from nnconform.core.dtypes import FLOAT32_EXACT, INT32_MIN, float32
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.specs.fused import (
    ACTIVATION_RULE,
    EDGE_RULES,
    NOT_FINITE_RULES,
    activated,
    defined_if,
    overflowing,
    within_int32,
)
from nnconform.oracles.kernel.subnormals import underflows
from nnconform.oracles.kernel.tolerances import (
    AMPLIFIED,
    LONG_SUM,
    ROUNDED,
    SUM,
    exponent_growth,
    scale_of_sum,
)
from nnconform.oracles.shape.rules import CONVENTION

PRODUCT, TOTAL, LARGEST = range(3)

_binary = partial(
    kernel, shape="Arithmetic", dtypes="float32 int32", shared=EDGE_RULES, lite_has_its_own=True
)
_FUSED: dict[str, str | Rule] = {
    "integers": "An int32 result is exact, and open where it overflows.",
    "activation": ACTIVATION_RULE,
    "integer-activation": Rule("A fused activation on int32 may be refused.", CONVENTION),
}
_INTEGER_DIVISION: dict[str, str | Rule] = {
    "above-2^24": "Integers that float32 cannot hold are divided exactly too.",
    "least-by-minus-1": "The least int32 over -1 has a remainder of 0 and an open quotient, or is refused.",
    "zero-divisor": Rule("An integer divisor of 0 is refused.", "tf.math.floordiv; torch.floor_divide"),
}
_WHOLE_QUOTIENT = "A float quotient at or near a whole number is rounded at most once before the floor."
_FLOATS_AS_TRUTH = "A float other than 0 counts as true, and the result is the float 0 or 1."


def _fused(call: KernelCall, values: Array) -> Output:
    if values.dtype.kind == "i":
        call.may_refuse("integer-activation", call.param("activation_type_"))
        call.form("integers")
    return activated(call, "activation_type_", within_int32(values))


@_binary(
    "AddFusion",
    dtypes="float32 int32 bool",
    authority="numpy.add",
    tolerance=ROUNDED,
    rules={
        "values": "Each element is a + b.",
        **_FUSED,
        "bools": "Bools add up to their or, or are refused.",
    },
)
def add(call: KernelCall, a: Array, b: Array) -> Output:
    call.may_refuse("bools", call.dtype == "bool")
    return _fused(call, a + b)


@_binary(
    "SubFusion",
    authority="numpy.subtract",
    tolerance=ROUNDED,
    rules={"values": "Each element is a - b.", **_FUSED},
)
def subtract(call: KernelCall, a: Array, b: Array) -> Output:
    defined_if(call.dtype != "bool")
    return _fused(call, a - b)


@_binary(
    "MulFusion",
    authority="numpy.multiply",
    tolerance=ROUNDED,
    rules={"values": "Each element is a * b.", **_FUSED},
)
def multiply(call: KernelCall, a: Array, b: Array) -> Output:
    return _fused(call, a * b)


def _divides_integers(call: KernelCall, a: Array, b: Array) -> bool:
    """Whether the operands are integers. If so, names their regions under `_INTEGER_DIVISION`."""
    if a.dtype.kind == "f":
        return False
    if 0 not in call.shape:
        call.require("zero-divisor", b.all())
        if max(np.abs(a).max(), np.abs(b).max()) > FLOAT32_EXACT:
            if ((a == INT32_MIN) & (b == -1)).any():
                call.unusual("least-by-minus-1")
                call.may_refuse("least-by-minus-1")
            call.unusual("above-2^24")
    call.form("integers")
    return True


@_binary(
    "DivFusion",
    authority="ONNX Div",
    tolerance=ROUNDED,
    rules={
        "values": "Each element is a / b.",
        **_FUSED,
        "integers": "An int32 quotient is rounded towards 0.",
        **_INTEGER_DIVISION,
    },
)
def divide(call: KernelCall, a: Array, b: Array) -> Output:
    if not _divides_integers(call, a, b):
        return _fused(call, a / b)
    call.region("integers")
    return _fused(call, (a - np.fmod(a, b)) // b)


@_binary(
    "RealDiv",
    dtypes="float32",
    authority="numpy.divide",
    tolerance=ROUNDED,
    rules={"values": "Each element is a / b."},
)
def real_divide(call: KernelCall, a: Array, b: Array) -> Output:
    return activated(call, "activation_type_", Output(a / b))


def _floor_of_rounded(call: KernelCall, a: Array, b: Array) -> Array:
    quotient = a / b
    call.region("whole-quotient", (np.abs(quotient - np.rint(quotient)) < 1e-6 * np.abs(quotient)).any())
    return np.floor(quotient.astype(np.float32)).astype(np.float64)


@_binary(
    "FloorDiv",
    authority="numpy.floor_divide; tf.math.floordiv",
    rules={
        "values": "Each element is the floor of a / b, which may be rounded to float32 first.",
        "whole-quotient": _WHOLE_QUOTIENT,
        "integers": "An int32 quotient is exact.",
        "negative-quotient": "A negative int32 quotient is rounded down, not towards 0.",
        **_INTEGER_DIVISION,
    },
)
def floor_divide(call: KernelCall, a: Array, b: Array) -> Output:
    quotient = a // b
    if not _divides_integers(call, a, b):
        return Output(_floor_of_rounded(call, a, b), also=quotient, free=underflows(a / b))
    call.region("negative-quotient", (quotient < 0).any())
    return within_int32(quotient)


@_binary(
    "FloorMod",
    authority="numpy.mod; mindspore.ops.floor_mod",
    tolerance=SUM,
    rules={
        "values": "Each element is a - floor(a / b) * b, where a / b may be rounded to float32 first.",
        "whole-quotient": _WHOLE_QUOTIENT,
        "integers": "An int32 remainder is exact, and has the divisor's sign.",
        **_INTEGER_DIVISION,
    },
)
def floor_mod(call: KernelCall, a: Array, b: Array) -> Output:
    if _divides_integers(call, a, b):
        return Output(a % b)
    remainder = a % b
    rounded = a - _floor_of_rounded(call, a, b) * b
    return Output(remainder, np.abs(a) + np.abs(a - remainder), also=rounded, free=underflows(a / b))


@_binary(
    "Mod",
    authority="numpy.fmod; ONNX Mod with fmod",
    tolerance=ROUNDED,
    rules={
        "values": "Each element is the remainder of a / b that has the dividend's sign.",
        "integers": "An int32 remainder is exact.",
        **_INTEGER_DIVISION,
    },
)
def mod(call: KernelCall, a: Array, b: Array) -> Array:
    _divides_integers(call, a, b)
    return np.fmod(a, b)


@_binary("Maximum", authority="numpy.maximum", rules={"values": "Each element is the larger of a and b."})
def maximum(call: KernelCall, a: Array, b: Array) -> Array:
    return np.maximum(a, b)


@_binary("Minimum", authority="numpy.minimum", rules={"values": "Each element is the smaller of a and b."})
def minimum(call: KernelCall, a: Array, b: Array) -> Array:
    return np.minimum(a, b)


@_binary(
    "SquaredDifference",
    dtypes="float32",
    authority="tf.math.squared_difference",
    tolerance=ROUNDED,
    rules={"values": "Each element is (a - b) ** 2."},
)
def squared_difference(call: KernelCall, a: Array, b: Array) -> Array:
    return np.asarray((a - b) ** 2)


@_binary(
    "Eltwise",
    dtypes="float32",
    authority="Caffe Eltwise layer",
    tolerance=ROUNDED,
    rules={"values": "Each element is the product, the sum or the larger of a and b, by eltwise_mode_."},
)
def eltwise(call: KernelCall, a: Array, b: Array) -> Array:
    mode = call.param("eltwise_mode_")
    defined_if(mode in (PRODUCT, TOTAL, LARGEST) and not call.param("activation_type_"))
    return a * b if mode == PRODUCT else a + b if mode == TOTAL else np.maximum(a, b)


def _truth(call: KernelCall, a: Array, values: Array) -> Array:
    call.unusual("floats", a.dtype.kind == "f")
    return values.astype(a.dtype)


@_binary(
    "LogicalAnd",
    dtypes="bool float32 int32",
    authority="numpy.logical_and",
    shared=("empty-tensor",),
    rules={
        "values": "Each element is true if both a and b are.",
        "floats": _FLOATS_AS_TRUTH,
        "integers": "An integer other than 0 counts as true, and the result is 0 or 1.",
    },
)
def logical_and(call: KernelCall, a: Array, b: Array) -> Array:
    call.unusual("integers", a.dtype.kind == "i")
    return _truth(call, a, np.logical_and(a, b))


@_binary(
    "LogicalOr",
    dtypes="bool float32",
    authority="numpy.logical_or",
    shared=("empty-tensor",),
    rules={"values": "Each element is true if a or b is.", "floats": _FLOATS_AS_TRUTH},
)
def logical_or(call: KernelCall, a: Array, b: Array) -> Array:
    return _truth(call, a, np.logical_or(a, b))


@kernel(
    "AddN",
    shape="Addn",
    dtypes="float32 float16",
    authority="ONNX Sum",
    tolerance=LONG_SUM,
    shared=NOT_FINITE_RULES,
    rules={
        "values": "Each element is the sum of the inputs' elements.",
        "broadcast": Rule("Inputs of different shapes broadcast, or are refused.", "ONNX Sum; tf.add_n"),
    },
)
def add_n(call: KernelCall, first: Array, *others: Array) -> Output:
    call.may_refuse("broadcast", any(each.shape != first.shape for each in others))
    magnitudes = reduce(np.add, map(np.abs, others), np.abs(first))
    total = reduce(np.add, others, first)
    return Output(total, scale_of_sum(total, magnitudes, len(others) + 1, call.dtype))


@kernel(
    "BiasAdd",
    shape="Arithmetic",
    dtypes="float32",
    authority="tf.nn.bias_add",
    tolerance=ROUNDED,
    shared=NOT_FINITE_RULES,
    rules={
        "values": "The bias is added along the input's last dims.",
        "broadcast": "A bias that does not have the input's last dims broadcasts, or is refused.",
    },
)
def bias_add(call: KernelCall, x: Array, bias: Array) -> Array:
    call.may_refuse("broadcast", not bias.ndim or x.shape[-bias.ndim :] != bias.shape)
    return x + bias


@kernel(
    "ScaleFusion",
    shape="Common",
    struct="ScaleParameter",
    dtypes="float32 float16",
    authority="Caffe Scale layer",
    tolerance=SUM,
    shared=NOT_FINITE_RULES,
    rules={
        "values": "Each element is x * scale + offset, where both have the input's dims from axis_ on.",
        "variable-scale": "The scale may be computed by another node.",
        "activation": ACTIVATION_RULE,
    },
)
def scale(call: KernelCall, x: Array, factors: Array, offsets: Array | None = None) -> Output:
    axis = call.param("axis_")
    start = axis + x.ndim * (axis < 0)
    defined_if(0 <= start < x.ndim and x.shape[start:][: factors.ndim] == factors.shape)
    call.region("variable-scale", not call.is_constant(1))
    aligned = factors.shape + (1,) * (x.ndim - start - factors.ndim)
    products = x * factors.reshape(aligned)
    added = 0 if offsets is None else offsets.reshape(aligned)
    return activated(call, "activation_type_", Output(products + added, np.abs(products) + np.abs(added)))


@kernel(
    "PowFusion",
    shape="Power",
    dtypes="float32 float16",
    authority="numpy.power; Caffe Power layer",
    tolerance=AMPLIFIED,
    shared=NOT_FINITE_RULES,
    rules={
        "values": "Each element is (scale_ * x + shift_) ** y, where x and y broadcast.",
        "exponent-per-element": "An exponent of the base's shape gives each element its own.",
        "integer-exponent": Rule("An exponent of an integer type is read as such, or refused.", "ONNX Pow"),
    },
)
def power(call: KernelCall, x: Array, y: Array) -> Output:
    if y.size > 1 and y.shape == x.shape:
        call.form("exponent-per-element")
    defined_if(x.dtype.kind == "f")
    if y.dtype.kind == "i":
        call.region("integer-exponent")
        call.may_refuse("integer-exponent")
    scaled, shift = float32(call.param("scale_")) * x, float32(call.param("shift_"))
    base = scaled + shift if shift else scaled
    cancelled = np.nan_to_num((np.abs(scaled) + abs(shift)) / np.abs(base), nan=1)
    values = overflowing(base**y)
    # Where the base is all rounding error, even its sign is open.
    is_open = (cancelled > 1e4) | (underflows(base) & (base != x))
    condition = exponent_growth(np.log(np.abs(values))) + np.abs(y) * cancelled
    # Adding a shift of 0 makes -0 positive, and a negative power may be 1 over a subnormal.
    unsigned = np.where(base == 0, 0.0**y, values)
    return Output(values, np.abs(values) * condition, unsigned, is_open | underflows(1 / values))
