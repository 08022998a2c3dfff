import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


@counterpart("Concat", refuses=["axis-out-of-range", "mixed-ranks", "mixed-dims", "mixed-dtypes"])
def concat(case):
    only_if(case.params["axis_"] != -(2**31))  # NumPy's own code for "no axis"
    return [np.concatenate(list(map(array, case.inputs)), case.params["axis_"], casting="no")]


@counterpart("Stack", refuses=["axis-out-of-range", "mixed-shapes", "mixed-dtypes"])
def stack(case):
    return [np.stack(list(map(array, case.inputs)), case.params["axis_"], casting="no")]


@counterpart("Unstack", refuses=["axis-out-of-range"])
def unstack(case):
    return list(np.moveaxis(array(case.inputs[0]), case.params["axis_"], 0))


@counterpart("Split", refuses=["axis-out-of-range", "size-sum", "size-count", "too-many-pieces"])
def split(case):
    x, axis, count = array(case.inputs[0]), case.params["split_dim_"], case.outputs
    sizes = case.params["split_sizes_"][: case.params["split_count_"]]
    sizes = array(case.inputs[1], "int64") if len(case.inputs) == 2 else np.array(sizes, "int64")
    if not sizes.size:
        return run_onnx("Split", x, outputs=count, axis=axis, num_outputs=count)
    if -1 not in sizes:
        return run_onnx("Split", x, sizes, outputs=count, axis=axis)
    only_if(len(sizes) == count and -x.ndim <= axis < x.ndim)
    # ONNX has no -1, so the pieces on either side of it are cut off from the two ends.
    rest = sizes.tolist().index(-1)
    from_end = x.shape[axis] - np.cumsum(sizes[:rest:-1])
    return np.split(x, [*np.cumsum(sizes[:rest]), *from_end[::-1]], axis)
