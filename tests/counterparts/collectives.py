import numpy as np

from counterparts import array, counterpart, only_if


def on_each_device(case):
    only_if(case.params["rank_size_"] <= 16)
    return [array(case.inputs[0])] * case.params["rank_size_"]


@counterpart("AllGather", refuses=["group-size"])
def all_gather(case):
    return [np.concatenate(on_each_device(case))]


@counterpart("ReduceScatter", refuses=["group-size", "scalar-input", "indivisible"])
def reduce_scatter(case):
    tensors = on_each_device(case)
    return np.split(np.moveaxis(np.stack(tensors).max(axis=0), 0, 0), len(tensors))[:1]
