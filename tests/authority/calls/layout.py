"""Operators that move elements."""

import numpy as np
from mindspore import ops

from authority.calls import call, floats, in_layout, in_one_type, integer, integers, nchw, only_if, run


@call("Tile")
def tile(case):
    x, multiples = case.inputs
    only_if(not case.params)
    return run(ops.tile, floats(x), tuple(multiples.data))


@call("ExpandDims")
def expand_dims(case):
    return run(ops.expand_dims, floats(case.inputs[0]), integer(case.inputs[1]))


@call("Squeeze")
def squeeze(case):
    x, *given = case.inputs
    only_if(given or case.params["axis_size_"] == len(case.params["axis_"]))
    return run(ops.Squeeze, floats(x), axis=integers(given[0]) if given else tuple(case.params["axis_"]))


@call("Transpose")
def transpose(case):
    x, order = case.inputs
    # An empty permutation, and one for 4 dims on 3, are NNACL's own forms.
    only_if(order.size and (x.rank, order.size) != (3, 4))
    return run(ops.transpose, floats(x), integers(order))


def target(case, length):
    return (
        integers(case.inputs[1]) if case.inputs[1:] else tuple(case.params["shape_"][: case.params[length]])
    )


@call("Reshape")
def reshape(case):
    x, dims = case.inputs[0], target(case, "shape_dim_")
    only_if(0 not in dims or not x.size)  # Copying a dim is ONNX's.
    return run(ops.reshape, floats(x), dims)


@call("BroadcastTo")
def broadcast_to(case):
    return run(ops.broadcast_to, floats(case.inputs[0]), target(case, "shape_size_"))


@call("Flatten")
def flatten(case):
    only_if(case.params["axis_"] == 1)
    return run(ops.Flatten, floats(case.inputs[0]))


@call("Concat")
def concat(case):
    return run(ops.Concat, in_one_type(*case.inputs), axis=case.params["axis_"])


@call("Stack")
def stack(case):
    return run(ops.Stack, in_one_type(*case.inputs), axis=case.params["axis_"])


@call("Unstack")
def unstack(case):
    return run(ops.Unstack, floats(case.inputs[0]), axis=case.params["axis_"], num=case.output_count)


@call("Split")
def split(case):
    x, *given = case.inputs
    params = case.params
    only_if(params["num_split_"] == case.output_count and params.get("split_sizes_") is not None)
    sizes = integers(given[0]) if given else tuple(params["split_sizes_"][: params["split_count_"]])
    if not sizes:
        return run(ops.Split, floats(x), axis=params["split_dim_"], output_num=case.output_count)
    only_if(len(sizes) == case.output_count and -1 not in sizes)  # SplitV has no CPU kernel.
    return run(ops.split, floats(x), sizes, params["split_dim_"])


@call("Slice")
def slice_(case):
    x, begins, sizes = case.inputs
    only_if(list(case.params["axis_"][: x.rank]) == list(range(x.rank)))
    return run(ops.slice, floats(x), integers(begins), integers(sizes))


def masks(params):
    fields = ("begins_mask_", "ends_mask_", "ellipsisMask_", "newAxisMask_", "shrinkAxisMask_")
    names = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
    return {name: params.get(field, 0) for name, field in zip(names, fields, strict=True)}


@call("StridedSlice")
def strided_slice(case):
    x, *given = case.inputs
    only_if(len(given) in (0, 3))  # The other forms are ONNX's.
    only_if(given or case.params["num_axes_"] == len(case.params["begins_"]))
    bounds = map(integers, given) if given else (case.params[key] for key in ("begins_", "ends_", "strides_"))
    return run(ops.StridedSlice, floats(x), *map(tuple, bounds), **masks(case.params))


@call("Pad")
def pad(case):
    x, given = case.inputs[:2]
    flat = integers(given)
    pairs = tuple(flat[start : start + 2] for start in range(0, len(flat), 2))
    return run(ops.Pad, floats(x), paddings=pairs)


@call("DepthToSpace", "SpaceToDepth")
def move_blocks(case):
    (x,) = case.inputs
    (y,) = run(getattr(ops, case.op), nchw(x), block_size=case.params["block_size_"])
    return [in_layout(y, x)]


def blocks_and_borders(case, blocks_field, borders_field):
    x, *given = case.inputs
    blocks, borders = (
        map(integers, given) if given else (case.params[blocks_field], case.params[borders_field])
    )
    only_if(x.rank == 4 and len(blocks) == case.params.get("m_", 2) == 2 and len(borders) == 4)
    return tuple(blocks), tuple(map(tuple, np.reshape(borders, (2, 2)).tolist()))


@call("SpaceToBatch", "SpaceToBatchNd")
def space_to_batch(case):
    blocks, paddings = blocks_and_borders(case, "block_sizes_", "paddings_")
    (y,) = run(ops.SpaceToBatchND, nchw(case.inputs[0]), block_shape=blocks, paddings=paddings)
    return [in_layout(y, case.inputs[0])]


@call("BatchToSpace")
def batch_to_space(case):
    blocks, crops = blocks_and_borders(case, "block_shape_", "crops_")
    (y,) = run(ops.BatchToSpaceND, nchw(case.inputs[0]), block_shape=blocks, crops=crops)
    return [in_layout(y, case.inputs[0])]


@call("TriuTril")
def triu(case):
    x, *diagonal = case.inputs
    return run(ops.triu, floats(x), *map(integer, diagonal))
