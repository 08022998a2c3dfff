import numpy as np

from counterparts import array, counterpart, run_onnx


def target_of(case, length_field):
    if len(case.inputs) == 2:
        return array(case.inputs[1], "int64").ravel()
    return np.array(case.params["shape_"][: case.params[length_field]], "int64")


@counterpart("Reshape", refuses=["several-wildcards", "element-count", "indivisible", "nothing-to-copy"])
def reshape(case):
    x, target = array(case.inputs[0]), target_of(case, "shape_dim_")
    return run_onnx("Reshape", x, target) if x.size else [x.reshape(target)]


@counterpart("Flatten", refuses=["axis-out-of-range"])
def flatten(case):
    return run_onnx("Flatten", array(case.inputs[0]), axis=case.params["axis_"])


@counterpart("BroadcastTo", refuses=["incompatible", "negative-dim"])
def broadcast_to(case):
    x, target = array(case.inputs[0]), target_of(case, "shape_size_")
    # Broadcasting both ways, a 1 keeps the input's dim just as MindSpore's -1 does.
    return [x * np.ones(np.where(target == -1, 1, target), x.dtype)]
