"""What the specs of computing kernels share: fused activations, biases and the limits of int32."""

import numpy as np
from msgspec.structs import replace

from nnconform.core.dtypes import INT32_MAX, INT32_MIN
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output

NO_ACTIVATION, RELU, RELU6 = 0, 1, 3
FLOAT32_MAX = float(np.finfo(np.float32).max)
NOT_FINITE_RULES = ("nan", "infinity")
EDGE_RULES = (*NOT_FINITE_RULES, "empty-tensor")
ACTIVATION_RULE = Rule(
    "A fused ReLU raises the result to at least 0, and a fused ReLU6 also lowers it to at most 6.",
    "TensorFlow Lite's fused activations",
)


def defined_if(holds: object) -> None:
    """Ends the spec for a call that the operator does not define, as NumPy's own refusals do."""
    if not holds:
        raise ValueError


def activated(call: KernelCall, field: str, output: Output) -> Output:
    """After the activation that the field names. Runtimes differ on what a fused one makes of NaN."""
    kind = call.param(field)
    if kind == NO_ACTIVATION:
        return output
    defined_if(kind in (RELU, RELU6))
    if call.is_in("values"):  # A form that the spec has named says more.
        call.form("activation")
    free = np.isnan(output.values) if output.free is None else output.free | np.isnan(output.values)
    return replace(
        output, values=np.clip(output.values, 0, 6 if kind == RELU6 else None), also=None, free=free
    )


def within_int32(values: Array) -> Output:
    """An integer result, which is open where int32 cannot hold it. Floats pass through."""
    if values.dtype.kind != "i":
        return Output(values)
    beyond = (values < INT32_MIN) | (values > INT32_MAX)
    return Output(values, free=beyond, overflows=bool(beyond.any()))


def overflowing(values: Array) -> Array:
    """With an infinity where float32 has one."""
    return np.where(np.abs(values) > FLOAT32_MAX, values * np.inf, values)


def is_beyond_float32(values: Array) -> Array:
    """For a sum of squares on the way to a result. Where it overflows, the result is open."""
    return np.asarray(np.isfinite(values) & (values > FLOAT32_MAX))
