"""Activation functions, Clip and PReLU."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnconform.core.dtypes import FLOAT32_EXACT, INT32_MAX, INT32_MIN, float32
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.specs.fused import (
    EDGE_RULES,
    FLOAT32_MAX,
    NOT_FINITE_RULES,
    RELU,
    RELU6,
    defined_if,
)
from nnconform.oracles.kernel.specs.unary import error_function
from nnconform.oracles.kernel.subnormals import LEAST_NORMAL
from nnconform.oracles.kernel.tolerances import (
    EXPONENTIAL,
    POLYNOMIAL,
    ROUNDED,
    SATURATION,
    Tolerance,
    but_for_small_results,
    exponent_growth,
    keeping_small_results,
    small_results,
)
from nnconform.oracles.shape.rules import CONVENTION

HARD_TANH, GELU = 16, 19
_NO_RANGE = Rule("A lower bound that is not under the upper gives the upper, or is refused.", "ONNX Clip")
_FLUSHED = EXPONENTIAL.relative * EXPONENTIAL.floor
"""Below this, exp may give 0 or the least value that it can."""
_HARD_SIGMOID = ROUNDED._replace(floor=0.5)
_HARD_SWISH = ROUNDED._replace(of="its magnitude or of min(|x|, 3) / 2, whichever is more")
_NEAR_ZERO = keeping_small_results(POLYNOMIAL)
_GELU = keeping_small_results(Tolerance(1.5e-5, 4e-3, of="its magnitude, of min(|x|, 1)"))
"""1 + erf cancels below 0, in every library. The short polynomials for erf are off by 2.5e-5."""
_SATURATED = f"Where tanh's argument is from 3.5 to 7 in size, tanh may be off by {SATURATION:g}"


class Function(NamedTuple):
    rule: str
    formula: str
    tolerance: Tolerance | None
    apply: Callable[[Array, KernelCall], Array | Output]

    @property
    def small_results_rule(self) -> str:
        """Empty if they have no bound of their own."""
        return f"small-{self.rule}" if self.tolerance and self.tolerance.if_small < math.inf else ""


def _alpha(call: KernelCall) -> float:
    return float32(call.param("alpha_"))


def _attribute_bounds(call: KernelCall) -> list[float]:
    return [float32(call.param("min_val_")), float32(call.param("max_val_"))]


def _clipped(call: KernelCall, x: Array, low: float, high: float) -> Array:
    call.may_refuse("no-range", low >= high)
    return np.minimum(np.maximum(x, low), high)


def _decaying(values: Array, x: Array) -> Output:
    """A result that falls as exp(x) does below 0."""
    return Output(values, np.abs(values) * exponent_growth(np.minimum(x, 0)))


def _sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _swish(x: Array, _: KernelCall) -> Output:
    output = _decaying(x * _sigmoid(x), x)
    output.slack = np.abs(x) * _FLUSHED
    return output


def _hard_sigmoid(x: Array) -> Array:
    return np.asarray(np.clip(x + 3, 0, 6) / 6)


def _hard_swish(x: Array, _: KernelCall) -> Output:
    values = x * _hard_sigmoid(x)
    return Output(values, np.maximum(values, np.minimum(np.abs(x), 3) / 2))


def _tanh(x: Array) -> Output:
    return Output(np.tanh(x), slack=np.where((np.abs(x) > 3.5) & (np.abs(x) < 7), SATURATION, 0))


def _gelu(x: Array, step: Output) -> Output:
    """`step` rises from -1 to 1."""
    values = x * (1 + step.values) / 2
    return Output(values, np.maximum(values, np.minimum(np.abs(x), 1)), slack=np.abs(x) / 2 * step.slack)


FUNCTIONS = {
    RELU: Function("values", "ReLU is max(x, 0)", None, lambda x, _: np.maximum(x, 0)),
    2: Function(
        "sigmoid", "Sigmoid is 1 / (1 + exp(-x))", EXPONENTIAL, lambda x, _: _decaying(_sigmoid(x), x)
    ),
    RELU6: Function("relu6", "ReLU6 is min(max(x, 0), 6)", None, lambda x, _: np.clip(x, 0, 6)),
    4: Function(
        "elu",
        "ELU is x above 0, and alpha_ * (exp(x) - 1) elsewhere",
        _NEAR_ZERO,
        lambda x, call: np.where(x > 0, x, _alpha(call) * np.expm1(x)),
    ),
    5: Function(
        "leaky-relu",
        "Leaky ReLU is x above 0, and alpha_ * x elsewhere",
        ROUNDED,
        lambda x, call: np.where(x > 0, x, _alpha(call) * x),
    ),
    9: Function(
        "softplus",
        "Softplus is log(1 + exp(x))",
        _NEAR_ZERO,
        lambda x, _: Output(np.logaddexp(x, 0), slack=_FLUSHED),
    ),
    10: Function(
        "tanh",
        f"Tanh is the hyperbolic tangent. {_SATURATED}",
        _NEAR_ZERO,
        lambda x, _: _tanh(x),
    ),
    12: Function("hard-swish", "Hard swish is x * ReLU6(x + 3) / 6", _HARD_SWISH, _hard_swish),
    13: Function(
        "hard-sigmoid", "Hard sigmoid is ReLU6(x + 3) / 6", _HARD_SIGMOID, lambda x, _: _hard_sigmoid(x)
    ),
    HARD_TANH: Function(
        "hard-tanh",
        "Hard tanh is min(max(x, min_val_), max_val_)",
        None,
        lambda x, call: _clipped(call, x, *_attribute_bounds(call)),
    ),
    18: Function("swish", "Swish is x * sigmoid(x)", EXPONENTIAL, _swish),
    GELU: Function(
        "gelu",
        "GELU is x * (1 + erf(x / sqrt(2))) / 2",
        _GELU,
        lambda x, _: _gelu(x, Output(error_function(x / math.sqrt(2)))),
    ),
}
_APPROXIMATE_GELU = Function(
    "approximate-gelu",
    f"With approximate_, GELU is x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x ** 3))) / 2. {_SATURATED}",
    _GELU,
    lambda x, _: _gelu(x, _tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))),
)
_ALL = (*FUNCTIONS.values(), _APPROXIMATE_GELU)


@kernel(
    "Activation",
    shape="Common",
    struct="ActivationParameter",
    dtypes="float32 uint32 float16",
    authority="mindspore.ops.relu and the other activations; their ONNX operators",
    tolerances={each.rule: each.tolerance for each in _ALL},
    shared=EDGE_RULES,
    rules={
        **{each.rule: f"{each.formula}." for each in _ALL},
        **{
            each.small_results_rule: small_results(f"`{each.rule}`")
            for each in _ALL
            if each.small_results_rule
        },
        "no-range": _NO_RANGE,
        "least-normal-bound": "A min_val_ of the least normal float32 keeps every result above 0.",
        "integers": Rule("A kernel that is registered for an integer type computes ReLU in it.", CONVENTION),
    },
)
def activation(call: KernelCall, x: Array) -> Output:
    kind = call.param("type_")
    defined_if(kind == RELU or (kind in FUNCTIONS and x.dtype.kind == "f"))
    function = _APPROXIMATE_GELU if kind == GELU and call.param("approximate_") else FUNCTIONS[kind]
    call.form(function.rule)
    call.unusual("integers", x.dtype.kind != "f")
    call.unusual("least-normal-bound", kind == HARD_TANH and _attribute_bounds(call)[0] == LEAST_NORMAL)
    result = function.apply(x, call)
    output = result if isinstance(result, Output) else Output(result)
    if function.small_results_rule and function.tolerance:
        output.roughly = but_for_small_results(function.small_results_rule, function.tolerance)
    if (
        kind == HARD_TANH
    ):  # Converters write float32's ends for a missing bound, so an infinity may pass them.
        output.also = np.where(np.abs(output.values) == FLOAT32_MAX, x, output.values)
    return output


@kernel(
    "Clip",
    shape="Common",
    struct="ClipParameter",
    dtypes="float32 int32",
    authority="ONNX Clip",
    shared=EDGE_RULES,
    rules={
        "values": "Each element is min(max(x, lower), upper). Inputs 1 and 2 replace min_val_ and max_val_.",
        "no-range": _NO_RANGE,
        "bound-above-2^24": "An int32 bound that float32 cannot hold applies exactly.",
        "unbounded-integers": "An upper bound of the largest int32 or more changes no integer.",
    },
)
def clip(call: KernelCall, x: Array, lower: Array | None = None, upper: Array | None = None) -> Output:
    bounds = zip(_attribute_bounds(call), (lower, upper), strict=True)
    low, high = (attribute if given is None else given.item() for attribute, given in bounds)
    if x.dtype.kind == "f":
        return Output(_clipped(call, x, low, high))
    low, high = (min(max(bound, INT32_MIN), INT32_MAX) for bound in (low, high))
    call.region("unbounded-integers", high == INT32_MAX)
    call.unusual("bound-above-2^24", any(FLOAT32_EXACT < abs(bound) < INT32_MAX for bound in (low, high)))
    # No authority says how a fractional bound applies to integers.
    inwards = np.minimum(np.maximum(x, math.ceil(low)), math.floor(high))
    return Output(_clipped(call, x, int(low), int(high)), also=inwards)


@kernel(
    "PReLUFusion",
    shape="Common",
    struct="PReluParameter",
    dtypes="float32 float16",
    authority="ONNX PRelu; TensorFlow Lite PRELU",
    tolerance=ROUNDED,
    shared=NOT_FINITE_RULES,
    rules={
        "values": "Each element is x above 0, and slope * x elsewhere, with one slope for all.",
        "per-channel": "With a slope for each channel, the channel is an image's last axis.",
        "per-channel-at-another-rank": "Slopes apply along the last axis of an input that is not 4-D too.",
    },
)
def prelu(call: KernelCall, x: Array, slopes: Array) -> Array:
    if slopes.size != 1:
        defined_if(call.inputs[0].format == "NHWC" and slopes.size == x.shape[-1])
        call.form("per-channel" if x.ndim == 4 else "per-channel-at-another-rank")
    return np.where(x > 0, x, x * slopes.reshape(-1 if slopes.size != 1 else ()))
