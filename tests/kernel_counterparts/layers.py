from collections import defaultdict

import numpy as np
from counterparts.images import window_attributes

from kernel_counterparts import counterpart
from kernel_counterparts.fused import activated, finite, one


def channels_first(x):
    return np.moveaxis(x, 3, 1)


def finished(case, nchw, bias=0):
    return activated(np.moveaxis(nchw, 1, 3) + np.float32(bias), case.params.get("act_type_"))


def has_gaps(params, kernel):
    """With SAME and a stride above the kernel, ONNX Runtime departs from the ONNX text."""
    return params["pad_mode_"] == 1 and (kernel[0] < params["stride_h_"] or kernel[1] < params["stride_w_"])


@counterpart("MaxPoolFusion", "AvgPoolFusion")
@finite
def pooling(case, x):
    params = defaultdict(int, case.params)
    op_type, kernel = (
        "MaxPool" if "Max" in case.op else "AveragePool",
        [params["window_h_"], params["window_w_"]],
    )
    if x.ndim != 4 or has_gaps(params, kernel):
        return None
    if params["global_"]:
        return finished(case, one(f"Global{op_type}", channels_first(x)))
    attributes = window_attributes(params) | {"kernel_shape": kernel, "ceil_mode": params["round_type_"] == 1}
    return finished(case, one(op_type, channels_first(x), **attributes))


@counterpart("Conv2DFusion")
def conv2d(case, x, weight, bias=0):
    params = defaultdict(int, case.params)
    is_dilated = params["dilation_h_"] * params["dilation_w_"] > 1
    if has_gaps(params, weight.shape[1:3]) or (
        is_dilated and params["pad_mode_"] == 1
    ):  # It has no such SAME.
        return None
    attributes = window_attributes(params) | {"group": params["group_"]}
    return finished(case, one("Conv", channels_first(x), channels_first(weight), **attributes), bias)


@counterpart("Conv2dTransposeFusion")
def conv2d_transpose(case, x, weight, bias=0):
    params = defaultdict(int, case.params)
    if has_gaps(params, weight.shape[1:3]):
        return None
    extra = [params["output_padding_h_"], params["output_padding_w_"]]
    attributes = window_attributes(params) | {"group": params["group_"], "output_padding": extra}
    return finished(case, one("ConvTranspose", channels_first(x), channels_first(weight), **attributes), bias)


@counterpart("MatMulFusion")
@finite
def matmul(case, a, b, bias=0):
    a, b = (each.mT if case.params.get(f"{name}_transpose_") else each for name, each in (("a", a), ("b", b)))
    return activated(one("MatMul", a, b) + bias, case.params.get("act_type_"))


@counterpart("FullConnection")
@finite
def full_connection(case, x, weight, *bias):
    y = activated(
        one("Gemm", x.reshape(-1, weight.shape[1]), weight, *bias, transB=1), case.params["act_type_"]
    )
    return y.reshape(*x.shape[: case.params["axis_"]], -1) if case.params.get("use_axis_") else y
