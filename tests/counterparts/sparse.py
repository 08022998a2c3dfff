import numpy as np

from counterparts import array, counterpart, only_if


@counterpart("SparseReshape", refuses=["coordinate-count"], dtypes=False)
def sparse_reshape(case):
    indices, old, new = case.inputs
    only_if(old.data and new.data and indices.size)
    dims = np.broadcast_to(False, old.data).reshape(new.data).shape
    places = np.ravel_multi_index(array(indices).T, old.data)
    return [np.stack(np.unravel_index(places, dims), 1), np.array(dims)]


@counterpart("SparseSegmentSum")
def sparse_segment_sum(case):
    x, indices, ids = map(array, case.inputs)
    sums = [np.sum(x[indices[ids == segment]], 0, x.dtype) for segment in range(len(np.bincount(ids)))]
    return [np.stack(sums)]


@counterpart("SparseFillEmptyRows", dtypes=False)
def sparse_fill_empty_rows(case):
    indices, values, dense, default = map(array, case.inputs)
    is_empty = np.bincount(indices[:, 0], minlength=dense[0]) == 0
    added = np.pad(np.argwhere(is_empty), ((0, 0), (0, len(dense) - 1)))
    filled = np.concatenate([indices, added])
    places = np.argsort(np.argsort(filled[:, 0], kind="stable"))[: len(indices)]
    outputs = [filled, np.append(values, np.repeat(default, len(added))), is_empty, places]
    return outputs[: case.output_count]
