"""A gradient has the shape of what it is taken for, so the forward operator must map that shape to dy's."""

import math

import numpy as np

from counterparts import MOST_ELEMENTS, counterpart, only_if, run_onnx
from counterparts.convolution import convolve
from counterparts.images import channels_first, in_layout
from counterparts.pooling import max_pool
from nnconform.core.case import Tensor


def sized_operand(sizes):
    only_if(min(sizes.data) > 0 and math.prod(sizes.data) <= MOST_ELEMENTS)
    return channels_first(Tensor(sizes.data, format=sizes.format))


def check_forward(y, dy):
    np.stack([y, channels_first(dy)])


@counterpart("Conv2dGradFilter", refuses=["gradient-mismatch"], dtypes=False)
def conv2d_grad_filter(case):
    dy, x, sizes = case.inputs
    weight = sized_operand(sizes)
    check_forward(convolve(channels_first(x), weight, case.params, case.params["group_"]), dy)
    return [in_layout(weight, dy.format)]


@counterpart("Conv2dGradInput", refuses=["gradient-mismatch"], dtypes=False)
def conv2d_grad_input(case):
    dy, weight, sizes = case.inputs
    x = sized_operand(sizes)
    check_forward(convolve(x, channels_first(weight), case.params, case.params["group_"]), dy)
    return [in_layout(x, dy.format)]


@counterpart("PoolingGrad", refuses=["gradient-mismatch"], dtypes=False)
def pooling_grad(case):
    x = channels_first(case.inputs[0])
    y = run_onnx("GlobalMaxPool", x)[0] if case.params["global_"] else max_pool(x, case.params)
    check_forward(y, case.inputs[2])
    return [in_layout(x, case.inputs[0].format)]


@counterpart("ResizeGrad", dtypes=False)
def resize_grad(case):
    dy, original = case.inputs
    size = np.array(original.data or original.shape[1:3], "int64")
    (dx,) = run_onnx("Resize", channels_first(dy), None, None, size, axes=[2, 3])
    return [in_layout(dx, dy.format)]
