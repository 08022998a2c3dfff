import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


@counterpart("SpaceToDepth", refuses=["indivisible-space", "input-rank"], dtypes=False)
def space_to_depth(case):
    x, block = array(case.inputs[0], "float32"), case.params["block_size_"]
    if case.inputs[0].format == "NCHW" or x.ndim != 4:
        return run_onnx("SpaceToDepth", x, blocksize=block)
    (y,) = run_onnx("SpaceToDepth", x.transpose(0, 3, 1, 2), blocksize=block)
    return [y.transpose(0, 2, 3, 1)]


def operands(case, blocks_field, borders_field):
    """The input, and an axis, a block and a pair of paddings or crops for each spatial axis."""
    only_if(case.inputs[0].format == "NHWC")
    given = [array(each, "int64") for each in case.inputs[1:]]
    blocks, borders = given or (case.params[blocks_field], case.params[borders_field])
    only_if(max(blocks) < 100 and np.max(borders) < 100)
    pairs = np.reshape(borders, (-1, 2))
    return array(case.inputs[0]), zip(range(1, 9), blocks, pairs, strict=False)


@counterpart("SpaceToBatch", "SpaceToBatchNd", refuses=["indivisible-space", "negative-padding"])
def space_to_batch(case):
    x, spatial = operands(case, "block_sizes_", "paddings_")
    for axis, block, pair in spatial:
        x = np.pad(x, [pair if each == axis else (0, 0) for each in range(x.ndim)])
        phases = [x.take(np.arange(phase, x.shape[axis], block), axis) for phase in range(block)]
        x = np.concatenate(phases)
    return [x]


@counterpart("BatchToSpace", refuses=["indivisible-batch"])
def batch_to_space(case):
    x, spatial = operands(case, "block_shape_", "crops_")
    for axis, block, (before, after) in spatial:
        # The pieces belong interleaved, which gives the same shape as end to end.
        x = np.concatenate(np.split(x, block), axis)
        x = x.take(np.arange(before, x.shape[axis] - after), axis)
    return [x]
