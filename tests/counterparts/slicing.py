import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


@counterpart("Slice", refuses=["axis-out-of-range", "repeated-axis"])
def slice_(case):
    x, begins, sizes = array(case.inputs[0]), *(array(each, "int64") for each in case.inputs[1:])
    only_if(begins.size)
    ends = np.where(sizes == -1, np.iinfo("int64").max, begins + sizes)
    return run_onnx("Slice", x, begins, ends, np.array(case.params["axis_"][: len(begins)], "int64"))


@counterpart("Crop", refuses=["axis-out-of-range"])
def crop(case):
    x, reference = map(array, case.inputs)
    axis = np.lib.array_utils.normalize_axis_index(case.params["axis_"], x.ndim)
    offsets = np.broadcast_to(case.params["offset_"] or 0, x.ndim - axis)
    for each, (_, size) in enumerate(zip(x.shape, reference.shape, strict=True)):
        if each >= axis:
            x = x.take(offsets[each - axis] + np.arange(size), each)
    return [x]


@counterpart("Pad", refuses=["padding-count"])
def pad(case):
    x, paddings = array(case.inputs[0]), array(case.inputs[1], "int64")
    only_if(x.ndim)
    return [np.pad(x, paddings.reshape(x.ndim, 2))]
