import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


def scatter(target, indices, updates):
    only_if(target.size)
    return run_onnx("ScatterND", target, array(indices, "int64"), array(updates))


@counterpart("ScatterNd", refuses=["indices-shape", "updates-shape", "negative-dim"])
def scatter_nd(case):
    indices, updates, dims = case.inputs
    only_if(indices.rank != 1)
    return scatter(np.zeros(dims.data, updates.dtype), indices, updates)


@counterpart("ScatterNdUpdate", refuses=["indices-shape", "updates-shape", "updates-dtype"])
def scatter_nd_update(case):
    x, indices, updates = case.inputs
    return scatter(array(x), indices, updates)


@counterpart("UnsortedSegmentSum", refuses=["negative-count", "ids-not-a-prefix"])
def unsorted_segment_sum(case):
    x, ids, count = array(case.inputs[0]), array(case.inputs[1], "int64"), int(case.inputs[2].data[0])
    only_if(count < 100 and ids.ndim <= x.ndim)
    membership = np.eye(count, dtype=x.dtype)[ids]
    covered = list(range(ids.ndim))
    return [np.tensordot(membership, x, (covered, covered))]


@counterpart("SparseToDense", refuses=["negative-dim", "values-shape"])
def sparse_to_dense(case):
    indices, dims, values = case.inputs[:3]
    dense = np.zeros(dims.data, values.dtype)
    coordinates = array(indices, "int64").reshape(-1, dense.ndim)
    dense[tuple(coordinates.T)] = array(values)
    return [dense]
