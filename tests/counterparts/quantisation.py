import numpy as np

from counterparts import array, counterpart, only_if, run_onnx
from nnconform.core.dtypes import DTYPE_NAMES


@counterpart("QuantDtypeCast")
def quant_dtype_cast(case):
    x, target = array(case.inputs[0]), DTYPE_NAMES.get(case.params["dstT_"])
    if x.dtype == "float32" and target in ("int8", "uint8"):
        return run_onnx("QuantizeLinear", x, np.float32(1), np.zeros((), target), opset=21)
    only_if(x.dtype in ("int8", "uint8") and target == "float32")
    return run_onnx("DequantizeLinear", x, np.float32(1), opset=21)


@counterpart("DynamicQuant")
def dynamic_quant(case):
    only_if(DTYPE_NAMES.get(case.params["dst_type_"]) == "uint8" and case.inputs[0].dtype == "float32")
    return run_onnx("DynamicQuantizeLinear", array(case.inputs[0]), outputs=3)[:1]
