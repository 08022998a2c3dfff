"""Cast, and the conversions to and from quantised tensors."""

import numpy as np

from nnconform.core.dtypes import DTYPE_NAMES
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import NUMPY_TYPES, Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.specs.fused import FLOAT32_MAX, defined_if
from nnconform.oracles.kernel.subnormals import LEAST_NORMAL
from nnconform.oracles.kernel.tolerances import ROUNDED
from nnconform.oracles.lite.operator import lite
from nnconform.oracles.lite.quantisation import within_steps
from nnconform.oracles.shape.rules import CONVENTION

_USUAL = ("float32", "int32", "bool")


@lite(
    "Cast",
    dtypes="float32 int32 bool int64",
    optional_dtypes="uint8 int8",
    authority="ONNX Cast; numpy.astype",
    copies=True,
    rules={
        "values": "To a float, each element is the nearest value of that type.",
        "to-integer": "To an integer, a float is rounded towards 0, and is open if the type cannot hold it. "
        "An integer keeps its low bits.",
        "to-bool": "To bool, each element is true unless it is 0.",
        "to-float16": "A float16 output holds the nearest float16, in that type or widened to float32.",
        "other-pair": Rule(
            "A cast from or to a type other than float32, int32 and bool may be refused.", CONVENTION
        ),
    },
)
def cast(call: KernelCall, x: Array, type_id: Array) -> Output:
    target = DTYPE_NAMES.get(int(type_id.flat[0]), "")
    defined_if(target in NUMPY_TYPES)
    values = x.astype(NUMPY_TYPES[target])
    call.unusual("to-float16", target == "float16")
    call.may_refuse("other-pair", call.dtype not in _USUAL or target not in _USUAL)
    if values.dtype.kind == "f":
        return Output(values)
    call.form("to-bool" if target == "bool" else "to-integer")
    if target == "bool" or x.dtype.kind != "f":
        return Output(values)
    limits, whole = np.iinfo(values.dtype), np.trunc(x.astype(np.float64))
    return Output(values, free=np.asarray(~((whole >= limits.min) & (whole < limits.max + 1))))


@lite(
    "QuantDTypeCast",
    dtypes="float32",
    authority="ONNX QuantizeLinear and DequantizeLinear",
    copies=True,
    tolerance=ROUNDED,
    rules={
        "values": "From float32, the output stands for the input's numbers.",
        "to-float": "To float32, each element is (q - zero point) * scale.",
        "to-int8": "From int8 to int8, the output stands for the same numbers in its own steps.",
    },
)
def quant_dtype_cast(call: KernelCall, real: Array) -> Array:
    source, target = (DTYPE_NAMES.get(call.param(field)) for field in ("src_t", "dst_t"))
    defined_if({source, target} in ({"int8"}, {"int8", "float32"}) and real.dtype == np.float32)
    if source == "int8":
        call.form("to-int8" if target == "int8" else "to-float")
    return real


@lite(
    "DynamicQuant",
    dtypes="float32",
    authority="ONNX DynamicQuantizeLinear",
    copies=True,
    rules={
        "values": "The range from the least element to the largest is spread over int8, to within 2 steps.",
        "symmetric": Rule(
            "With symmetric, 0 stays 0 and the largest magnitude becomes 127, to within 2 steps.",
            "TensorFlow Lite's 8-bit quantisation specification",
        ),
    },
)
def dynamic_quant(call: KernelCall, x: Array) -> Output:
    # The model's interface does not show the scale that was chosen, and a range without 0 has two right ones.
    low, high = float(x.min()), float(x.max())
    defined_if(DTYPE_NAMES.get(call.param("dst_type")) == "int8" and low < 0 < high)
    defined_if(LEAST_NORMAL * 255 < high - low < FLOAT32_MAX)  # Or else float32 cannot hold the scale.
    defined_if(not call.param("activation_channel") and not call.param("prefer_axes"))
    if call.param("symmetric"):
        call.form("symmetric")
        return within_steps([x * 127 / max(-low, high)], 2, "int8")
    return within_steps([(x - low) * 255 / (high - low) - 128], 2, "int8")
