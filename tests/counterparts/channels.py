import numpy as np

from counterparts import array, counterpart, only_if, run_onnx
from nnconform.core.dtypes import FORMAT_NAMES


def axis_letters(layout):
    return "nchw" if layout.startswith("NC") else layout.replace("K", "N").lower()


@counterpart("FormatTranspose")
def format_transpose(case):
    (x,) = case.inputs
    only_if(x.rank == 4)
    target = FORMAT_NAMES[case.params["dst_format_"]]
    return [np.einsum(f"{axis_letters(x.format)}->{axis_letters(target)}", array(x))]


@counterpart("GroupNorm", refuses=["input-rank", "indivisible-channels", "groups-under-1"], dtypes=False)
def group_norm(case):
    x = case.inputs[0]
    only_if(len(case.inputs) == 3 and x.format == "NCHW" and x.size and x.rank != 2)
    operands = [array(each, "float32") for each in case.inputs]
    return run_onnx("GroupNormalization", *operands, num_groups=case.params["num_groups_"], opset=21)


@counterpart(
    "GridSampler", refuses=["input-rank", "grid-rank", "grid-batch", "coordinate-count"], dtypes=False
)
def grid_sampler(case):
    return run_onnx("GridSample", *(array(each, "float32") for each in case.inputs), opset=20)
