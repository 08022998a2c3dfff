import numpy as np

from counterparts import array, counterpart, only_if
from nnconform.core.dtypes import INT32_MIN


@counterpart("CastGatherReduceFusion", refuses=["axis-out-of-range", "nothing-to-sum"])
def cast_gather_reduce(case):
    table, indices, axis = case.inputs
    only_if(axis.data[0] != INT32_MIN)  # NumPy takes this axis to mean "flattened".
    return [np.sum(np.take(array(table), array(indices), axis.data[0]), 1, keepdims=True)]


@counterpart("ReduceConcatFusion", refuses=["input-rank", "other-dims"])
def reduce_concat(case):
    return [np.concatenate([np.sum(array(each, "float32"), 1, keepdims=True) for each in case.inputs], 2)]


@counterpart("SplitReduceConcatFusion", refuses=["axis-out-of-range"])
def split_reduce_concat(case):
    x, axis, sizes = array(case.inputs[0]), case.params["split_dim_"], case.params["split_sizes_"]
    pieces = np.split(np.moveaxis(x, axis, 0), np.cumsum(sizes[:-1], dtype=int) if any(sizes) else len(sizes))
    return [np.moveaxis(np.concatenate([np.sum(piece, 0, keepdims=True) for piece in pieces]), 0, axis)]
