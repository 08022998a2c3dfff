"""The kernels that copy, index and create."""

import numpy as np

from kernel_counterparts import counterpart, run


def int64(values):
    return np.array(values, np.int64)


@counterpart("Range")
def range_(case, *bounds):
    if len(bounds) == 1:
        bounds = [np.int32(case.params[name]) for name in ("start_", "limit_", "delta_")]
    return run("Range", *(np.reshape(bound, ()) for bound in bounds))


@counterpart("TileFusion")
def tile(case, x, multiples):
    return None if case.params or multiples.size != x.ndim else run("Tile", x, int64(multiples))


@counterpart("DepthToSpace")
def depth_to_space(case, x):
    block, mode = case.params["block_size_"], ("DCR", "CRD")[case.params["mode_"]]
    return run("DepthToSpace", x.transpose(0, 3, 1, 2), blocksize=block, mode=mode)[0].transpose(0, 2, 3, 1)


@counterpart("BatchToSpace", "BatchToSpaceND")
def batch_to_space(case, x, blocks=None, crops=None):
    """With the batch as its channels, an image goes through DepthToSpace."""
    high, wide = case.params["block_shape_"] if blocks is None else blocks.tolist()
    top, bottom, left, right = case.params["crops_"] if crops is None else crops.ravel().tolist()
    if high != wide:
        return None
    whole = run("DepthToSpace", x.transpose(3, 0, 1, 2), blocksize=high)[0].transpose(1, 2, 3, 0)
    return whole[:, top : whole.shape[1] - bottom, left : whole.shape[2] - right]


@counterpart("Reshape")
def reshape(case, x, target=None):
    return run("Reshape", x, int64(target)) if x.size and target is not None else None


@counterpart("Flatten")
def flatten(case, x):
    return run("Flatten", x, axis=case.params.get("axis_", 0))


@counterpart("Transpose")
def transpose(case, x, order):
    return run("Transpose", x, perm=order.tolist()) if order.size == x.ndim else None


@counterpart("ReverseV2")
def reverse(case, x):
    axes = case.params["axis_"]
    return run("Slice", x, *map(int64, ([-1] * len(axes), [-(2**40)] * len(axes), axes, [-1] * len(axes))))


@counterpart("Concat")
def concat(case, *inputs):
    return run("Concat", *inputs, axis=case.params["axis_"])


@counterpart("Stack")
def stack(case, *inputs):
    axis = case.params["axis_"]
    return run("Concat", *(run("Unsqueeze", x, int64([axis]))[0] for x in inputs), axis=axis)


@counterpart("Splice")
def splice(case, x):
    return run("Gather", x, int64(case.params["forward_indexes_"]), axis=1)[0].reshape(
        len(x), -1, case.params["output_dim_"]
    )


@counterpart("Where")
def where(case, condition, *branches):
    if not branches:
        return run("NonZero", condition)[0].T
    return None if branches[0].dtype == bool else run("Where", condition, *branches)


@counterpart("NonZero")
def non_zero(case, x, *_):
    return run("NonZero", x)


@counterpart("SliceFusion")
def slice_(case, x, begins, sizes):
    ends = np.where(sizes < 0, 2**30, begins + sizes)
    return run("Slice", x, int64(begins), int64(ends), int64(case.params["axis_"]))


@counterpart("Crop")
def crop(case, x, reference):
    axes = range(case.params["axis_"] % x.ndim, x.ndim)
    starts = np.broadcast_to(int64(case.params["offset_"] or [0]), len(axes))
    return run("Slice", x, starts.copy(), starts + reference.shape[axes[0] :], int64(axes))


@counterpart("StridedSlice")
def strided_slice(case, x, *lists):
    """ONNX clamps a reverse slice's start to the first element, where NumPy takes nothing."""
    if len(lists) < 3 or any(case.params.values()) or not all(each.size for each in (x, *lists)):
        return None
    starts, ends, *axes, steps = map(int64, lists)
    axes = axes[0] if axes else int64(range(len(starts)))
    if ((steps < 0) & ((starts < -int64(x.shape)[axes]) | (ends >= 2**31 - 1))).any():
        return None
    return run("Slice", x, starts, ends, axes, steps)


@counterpart("PadFusion")
def pad(case, x, paddings, value=None):
    pairs, mode = paddings.reshape(-1, 2), case.params["pad_mode_"]
    if mode == 2 or not x.size or pairs.min() < 0 or (mode and (pairs.max(1) >= x.shape).any()):
        return None
    value = np.float32(case.params["constant_value_"]) if value is None else value
    return run("Pad", x, int64(pairs.T.ravel()), value, mode=("constant", "reflect")[mode])


@counterpart("Gather")
def gather(case, x, indices, axis):
    return run("Gather", x, indices, axis=axis.item())


@counterpart("GatherD")
def gather_d(case, x, axis, indices):
    return run("GatherElements", x, indices, axis=axis.item())


@counterpart("GatherNd")
def gather_nd(case, x, indices):
    return run("GatherND", x, int64(indices))


@counterpart("OneHot")
def one_hot(case, indices, depth, values, off=None):
    if not indices.size or not indices.ndim or (off is not None and indices.min() < 0):
        return None
    values = values if off is None else np.array([off, values])
    return run("OneHot", int64(indices), int64(depth), values.astype(np.float32), axis=case.params["axis_"])


@counterpart("Unique")
def unique(case, x):
    if not x.size:
        return None
    values, _, inverse = run("Unique", x.astype(np.float32), outputs=3, sorted=0)
    return [values, inverse]


@counterpart("Tril", "Triu")
def triangle(case, x, diagonal=0):
    return run("Trilu", x.astype(np.float64), int64(diagonal), upper=int(case.op.endswith("u")))


@counterpart("Fill", "FillV2")
def fill(case, *inputs):
    value, dims = inputs[::-1] if case.op.endswith("2") else inputs
    return run("Expand", value.reshape(()), int64(dims))


@counterpart("Shape", "Size")
def describe(case, x):
    return run(case.op.removeprefix("kernel."), x)


@counterpart("CropAndResize")
def crop_and_resize(case, x, boxes, indices, size):
    attributes = {
        "mode": ("bilinear", "nearest")[case.params["method_"]],
        "extrapolation_value": case.params["extrapolation_value_"],
    }
    arguments = x.transpose(0, 3, 1, 2), boxes, indices, size
    crops = run("CropAndResize", *arguments, domain="com.microsoft", opset=1, **attributes)[0]
    return crops.transpose(0, 2, 3, 1)


@counterpart("NonMaxSuppression")
def non_max_suppression(case, boxes, scores, *limits):
    limits = [int64(limits[0]), *limits[1:]] if limits else []
    return run("NonMaxSuppression", boxes, scores, *limits, center_point_box=case.params["center_point_box_"])
