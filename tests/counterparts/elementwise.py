import numpy as np

from counterparts import array, counterpart, only_if, run_onnx
from nnconform.core.dtypes import DTYPE_NAMES, sized


@counterpart("Common")
def absolute(case):
    return [np.abs(array(case.inputs[0]))]


@counterpart("CommonWithOneInput", dtypes=False)
def floor(case):
    return [np.floor(array(case.inputs[0]))]


@counterpart("CommonWithNHWC", dtypes=False)
def local_response_norm(case):
    x = array(case.inputs[0], "float32")
    only_if(x.ndim == 4 and x.size)
    (y,) = run_onnx("LRN", x.transpose(0, 3, 1, 2), size=3)
    return [y.transpose(0, 2, 3, 1)]


@counterpart("IsFinite")
def is_finite(case):
    return [np.isfinite(array(case.inputs[0]))]


@counterpart("Cast")
def cast(case):
    x, target = case.inputs
    only_if(x.dtype != "complex64")
    return [array(x).astype(sized(DTYPE_NAMES[target.data[0]]))]


@counterpart("Dropout")
def dropout(case):
    only_if(case.inputs[0].dtype.startswith("float"))
    return run_onnx("Dropout", array(case.inputs[0]), outputs=case.outputs)


@counterpart("Glu", refuses=["odd-dim", "axis-out-of-range"])
def glu(case):
    axis = case.params["axis_"]
    value, gate = np.split(np.moveaxis(array(case.inputs[0]), axis, 0), 2)
    return [np.moveaxis(value * gate, 0, axis)]


@counterpart("Shape", dtypes=False)
def shape(case):
    return run_onnx("Shape", array(case.inputs[0]))


@counterpart("Size", dtypes=False)
def size(case):
    return run_onnx("Size", array(case.inputs[0]))


@counterpart("Rank", dtypes=False)
def rank(case):
    return run_onnx("Size", *shape(case))
