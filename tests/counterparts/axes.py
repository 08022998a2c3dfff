import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


@counterpart("Transpose", refuses=["permutation-length", "axis-out-of-range", "repeated-axis"])
def transpose(case):
    x, order = array(case.inputs[0]), array(case.inputs[1], "int64").ravel().tolist()
    only_if(not case.params and (x.ndim, len(order)) != (3, 4))
    return [np.transpose(x, order or None)]


@counterpart("Squeeze", refuses=["axis-out-of-range"])
def squeeze(case):
    x = array(case.inputs[0])
    if len(case.inputs) == 2:
        return [np.squeeze(x, tuple(array(case.inputs[1], "int64")))]
    return [np.squeeze(x, tuple(case.params["axis_"]) or None)]


@counterpart("Unsqueeze", refuses=["axis-out-of-range", "repeated-axis"])
def unsqueeze(case):
    return run_onnx("Unsqueeze", array(case.inputs[0]), np.array(case.params["dims_"], "int64"))


@counterpart("ExpandDims", refuses=["axis-out-of-range"])
def expand_dims(case):
    only_if(not case.params)
    return [np.expand_dims(array(case.inputs[0]), array(case.inputs[1], "int64").ravel().tolist())]
