import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


@counterpart("CustomIsInf")
def is_inf(case):
    return [np.isinf(array(case.inputs[0]))]


@counterpart("CustomMaskedFill", refuses=["incompatible-mask"])
def masked_fill(case):
    x, mask, value = map(array, case.inputs)
    return [np.where(mask, value.flat[0], x)]


@counterpart("CustomTensorScatterMax", refuses=["indices-shape", "updates-shape"], dtypes=False)
def tensor_scatter_max(case):
    x, indices, updates = case.inputs
    only_if(x.size)
    operands = array(x, "float32"), array(indices, "int64"), array(updates, "float32")
    return run_onnx("ScatterND", *operands, reduction="max")


@counterpart("TriuTril", refuses=["input-rank"], dtypes=False)
def triu_tril(case):
    x, *diagonal = case.inputs
    return run_onnx("Trilu", array(x, "float32"), *(array(each, "int64") for each in diagonal))


@counterpart("GatherD", refuses=["indices-rank", "axis-out-of-range", "indices-exceed-input"])
def gather_d(case):
    x, axis, indices = case.inputs
    only_if(axis.size and not case.params)
    return run_onnx("GatherElements", array(x), array(indices, "int64"), axis=int(axis.data[0]))
