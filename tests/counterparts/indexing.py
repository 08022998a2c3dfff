import numpy as np

from counterparts import array, counterpart, only_if, run_onnx
from nnconform.core.dtypes import INT32_MIN


@counterpart("Gather", refuses=["axis-out-of-range", "axis-beyond-int32"])
def gather(case):
    x, indices, axis = case.inputs
    only_if(x.rank and not case.params)
    only_if(axis.data[0] != INT32_MIN)  # NumPy takes this axis to mean "flattened".
    return [np.take(array(x), array(indices, "int64"), int(axis.data[0]))]


@counterpart("GatherNd", refuses=["index-too-long"])
def gather_nd(case):
    x, indices = case.inputs
    only_if(x.size and indices.shape[-1:] != (0,))
    return run_onnx("GatherND", array(x), array(indices, "int64"))


@counterpart("EmbeddingLookup", refuses=["scalar-table", "unequal-rows"])
def embedding_lookup(case):
    *tables, ids = case.inputs
    rows = np.concatenate([array(table, tables[0].dtype) for table in tables])
    return [np.take(rows, array(ids, "int64"), 0)]


@counterpart("OneHot", refuses=["negative-depth", "axis-out-of-range", "missing-values"], dtypes=False)
def one_hot(case):
    indices, depth, *values = case.inputs
    only_if(indices.rank and indices.size)
    off_and_on = np.concatenate([array(each, "float32").ravel() for each in reversed(values)])
    count = np.array(depth.data[:1], "int64")
    return run_onnx("OneHot", array(indices, "int64"), count, off_and_on, axis=case.params["axis_"])


@counterpart("InvertPermutation", dtypes=False)
def invert_permutation(case):
    return [np.argsort(array(case.inputs[0]))]
