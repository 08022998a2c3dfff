"""Operators that read or write by index, and those on sparse tensors."""

import numpy as np
from mindspore import ops
from mindspore.ops.operations import sparse_ops

from authority.calls import (
    Variable,
    call,
    floats,
    in_one_type,
    integer,
    integers,
    longs,
    numbers,
    only_if,
    run,
    typed,
)


@call("Gather")
def gather(case):
    x, indices, axis = case.inputs
    return run(ops.gather, floats(x), longs(indices), integer(axis))


@call("GatherD")
def gather_d(case):
    x, axis, indices = case.inputs
    return run(ops.GatherD, floats(x), integer(axis), longs(indices))


@call("GatherNd")
def gather_nd(case):
    return run(ops.gather_nd, floats(case.inputs[0]), longs(case.inputs[1]))


@call("EmbeddingLookup")
def embedding_lookup(case):
    only_if(len(case.inputs) == 2 and case.inputs[0].rank <= 2)
    return run(ops.EmbeddingLookup, floats(case.inputs[0]), longs(case.inputs[1]), 0)


@call("OneHot")
def one_hot(case):
    indices, depth, *values = case.inputs
    only_if(len(values) == 2)
    on_and_off = [floats(each).reshape(() if each.size == 1 else each.shape) for each in values]
    return run(ops.OneHot, longs(indices), integer(depth), *on_and_off, axis=case.params["axis_"])


@call("InvertPermutation")
def invert_permutation(case):
    only_if(case.inputs[0].rank == 1)
    return [np.array(run(ops.InvertPermutation, numbers(case.inputs[0])))]


@call("ScatterNd")
def scatter_nd(case):
    indices, updates, dims = case.inputs
    return run(ops.scatter_nd, longs(indices), floats(updates), numbers(dims))


@call("ScatterNdUpdate")
def scatter_nd_update(case):
    x, indices, updates = case.inputs
    target, values = in_one_type(x, updates)
    return run(ops.ScatterNdUpdate, Variable(target), longs(indices), values)


@call("CustomTensorScatterMax")
def tensor_scatter_max(case):
    x, indices, updates = case.inputs
    target, values = in_one_type(x, updates)
    return run(ops.TensorScatterMax, target, longs(indices), values)


@call("UnsortedSegmentSum")
def unsorted_segment_sum(case):
    x, ids, count = case.inputs
    return run(ops.UnsortedSegmentSum, floats(x), longs(ids), integer(count))


@call("CustomMaskedFill")
def masked_fill(case):
    x, mask, value = case.inputs
    only_if(value.size == 1)
    return run(ops.masked_fill, floats(x), typed(mask), floats(value).reshape(()))


@call("SparseToDense")
def sparse_to_dense(case):
    indices, dims, values = case.inputs[:3]
    # MindSpore's takes a matrix of indices and a value for each; the shorter forms are TensorFlow's.
    only_if(indices.rank >= 2 and values.shape not in ((), (1,)))
    return run(ops.SparseToDense, longs(indices), floats(values), numbers(dims))


@call("SparseReshape")
def sparse_reshape(case):
    indices, old, new = case.inputs
    only_if(all(each.data is not None or each.rank != 1 for each in (old, new)))
    return run(sparse_ops.SparseReshape, longs(indices), longs(old), longs(new))


@call("SparseSegmentSum")
def sparse_segment_sum(case):
    x, indices, ids = case.inputs
    return run(sparse_ops.SparseSegmentSum, floats(x), longs(indices), longs(ids))


@call("SparseFillEmptyRows")
def sparse_fill_empty_rows(case):
    indices, values, dense, default = case.inputs
    only_if(len(integers(dense)) == 2)
    fill = floats(default).reshape(() if default.size == 1 else default.shape)
    outputs = run(sparse_ops.SparseFillEmptyRows, longs(indices), floats(values), longs(dense), fill)
    return outputs[: case.output_count]
