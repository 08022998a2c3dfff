"""Convolution, pooling, resampling and normalisation, with their gradients."""

import numpy as np
from mindspore import nn, ops
from mindspore.ops.operations import _grad_ops as grad_ops

from authority.calls import call, floats, in_layout, integers, nchw, numbers, only_if, run, typed

_PAD_MODES = {0: "pad", 1: "same", 2: "valid"}


def pair(params, name):
    return params[f"{name}_h_"], params[f"{name}_w_"]


def pads(params):
    return tuple(params[f"pad_{side}_"] for side in "udlr")


def convolution(params, filters, kernel):
    """The attributes that MindSpore's convolutions share. NNACL takes a kernel of -1 from the weight."""
    only_if(params["pad_mode_"] in _PAD_MODES)
    return {
        "out_channel": filters,
        "kernel_size": tuple(kernel) if params["kernel_h_"] == -1 else pair(params, "kernel"),
        "pad_mode": _PAD_MODES[params["pad_mode_"]],
        "pad": 0 if params["pad_mode_"] == 1 else pads(params),
        "stride": pair(params, "stride"),
        "dilation": pair(params, "dilation"),
    }


@call("Conv2d", "DepthwiseConv2d")
def conv2d(case):
    x, weight = map(nchw, case.inputs[:2])
    only_if(isinstance(case.outputs, int))
    if case.op == "DepthwiseConv2d":
        only_if(x.ndim == 4 and len(weight) == x.shape[1] * case.params["channel_multiplie_"])
    group = case.params["group_"] if case.op == "Conv2d" else x.shape[1]
    only_if(group and weight.ndim)
    kernel = (*weight.shape, 1, 1, 1)[2:4]
    (y,) = run(ops.Conv2D, x, weight, group=group, **convolution(case.params, len(weight), kernel))
    for bias in case.inputs[2:]:
        (y,) = run(ops.BiasAdd, y, floats(bias))
    return [in_layout(y, case.inputs[0])]


@call("Deconv2d")
def deconv2d(case):
    """The layer, since the primitive is told its output's shape."""
    x, weight = map(nchw, case.inputs[:2])
    params, group = case.params, case.params["group_"]
    only_if(group and x.ndim == weight.ndim == 4 and params["pad_mode_"] in _PAD_MODES)
    only_if(params["kernel_h_"] == -1 or pair(params, "kernel") == weight.shape[2:])
    attributes = convolution(params, weight.shape[1] * group, weight.shape[2:])
    settings = {
        "in_channels": len(weight),
        "out_channels": attributes.pop("out_channel"),
        "padding": attributes.pop("pad"),
        "output_padding": (params.get("output_padding_h_", 0), params.get("output_padding_w_", 0)),
    }
    (y,) = run(nn.Conv2dTranspose, x, group=group, weight_init="zeros", **settings, **attributes)
    for bias in case.inputs[2:]:
        (y,) = run(ops.BiasAdd, y, floats(bias))
    return [in_layout(y, case.inputs[0])]


def nchw_sizes(sizes):
    dims = numbers(sizes)
    return (dims[0], dims[3], *dims[1:3]) if len(dims) == 4 and sizes.format in ("NHWC", "KHWC") else dims


@call("Conv2dGradFilter", "Conv2dGradInput")
def conv2d_grad(case):
    dy, other = map(nchw, case.inputs[:2])
    dims = nchw_sizes(case.inputs[2])
    is_filter = case.op == "Conv2dGradFilter"
    weight = (*dims, 1, 1, 1, 1) if is_filter else other.shape
    attributes = convolution(case.params, weight[0], weight[2:4])
    attributes["dilation"] = (1, 1, *attributes["dilation"])
    if case.params["pad_mode_"] == 0:
        attributes["pad_list"] = attributes["pad"]
    primitive = grad_ops.Conv2DBackpropFilter if is_filter else ops.Conv2DBackpropInput
    return [
        in_layout(
            run(primitive, dy, other, dims, group=case.params["group_"], **attributes)[0], case.inputs[0]
        )
    ]


@call("Pooling")
def pooling(case):
    x, params = nchw(case.inputs[0]), case.params
    only_if(x.ndim == 4 and not params.get("global_") and params["pad_mode_"] in _PAD_MODES)
    window = {"kernel_size": pair(params, "window"), "strides": pair(params, "stride")}
    if params["pad_mode_"] == 1:
        (y,) = run(ops.MaxPool, x, pad_mode="same", **window)
    else:
        up, down, left, right = pads(params)
        only_if((up, left) == (down, right) and params["round_type_"] in (1, 2))
        rounds_up = params["round_type_"] == 1
        y, _ = run(ops.MaxPoolWithArgmaxV2, x, pads=(up, left), ceil_mode=rounds_up, **window)
    return [in_layout(y, case.inputs[0])] * case.output_count


@call("PoolingGrad")
def pooling_grad(case):
    params = case.params
    only_if(not params["global_"] and params["pad_mode_"] in _PAD_MODES)
    is_same = params["pad_mode_"] == 1
    only_if(is_same or (not any(pads(params)) and params["round_type_"] == 2))
    window = {"kernel_size": pair(params, "window"), "strides": pair(params, "stride")}
    (dx,) = run(
        grad_ops.MaxPoolGrad, *map(nchw, case.inputs), pad_mode="same" if is_same else "valid", **window
    )
    return [in_layout(dx, case.inputs[0])]


@call("Resize")
def resize(case):
    x, *given = case.inputs
    size = integers(given[0]) if given else (case.params["new_height_"], case.params["new_width_"])
    only_if(len(size) not in (1, 4))  # Caffe's zoom, and ONNX's four sizes.
    return [in_layout(run(ops.ResizeBilinearV2, nchw(x), size)[0], x)]


@call("ResizeGrad")
def resize_grad(case):
    dy, original = case.inputs
    if original.data is None:
        return [in_layout(run(grad_ops.ResizeBilinearGrad, nchw(dy), nchw(original))[0], dy)]
    return [in_layout(run(grad_ops.ResizeNearestNeighborGrad, nchw(dy), numbers(original))[0], dy)]


@call("CropAndResize")
def crop_and_resize(case):
    x, boxes, indices, size = case.inputs
    only_if(x.format == "NHWC")
    return run(ops.CropAndResize, floats(x), floats(boxes), typed(indices, "int32"), numbers(size))


@call("GridSampler")
def grid_sampler(case):
    return run(ops.grid_sample, *map(floats, case.inputs))


@call("CommonWithNHWC")
def local_response_norm(case):
    (x,) = case.inputs
    return [in_layout(run(ops.LRN, nchw(x))[0], x)]


@call("LayerNorm")
def layer_norm(case):
    only_if(len(case.inputs) == 3)
    axes = {name: case.params[f"{name}_"] for name in ("begin_norm_axis", "begin_params_axis")}
    return run(ops.LayerNorm, *map(floats, case.inputs), **axes)[: case.output_count]


@call("LayerNormGrad")
def layer_norm_grad(case):
    axes = {name: case.params[f"{name}_"] for name in ("begin_norm_axis", "begin_params_axis")}
    return run(grad_ops.LayerNormGrad, *map(floats, case.inputs), **axes)


@call("GroupNorm")
def group_norm(case):
    x, *affine = case.inputs
    only_if(x.format == "NCHW")
    return run(ops.group_norm, floats(x), case.params["num_groups_"], *map(floats, affine))


@call("FusedBatchNorm")
def batch_norm(case):
    only_if(len(case.inputs) == 5 and case.output_count <= 5)
    x, *per_channel = case.inputs
    only_if(x.rank <= 2 or x.rank == 4 or x.format == "NCHW")
    y, *rest = run(ops.BatchNorm, nchw(x), *map(floats, per_channel))
    return [in_layout(y, x), *rest][: case.output_count]


@call("BnGrad")
def batch_norm_grad(case):
    dy, x, *per_channel = case.inputs
    only_if(x.rank <= 2 or x.rank == 4 or x.format == "NCHW")
    dx, *rest = run(grad_ops.BatchNormGrad, nchw(dy), nchw(x), *map(floats, per_channel), is_training=True)
    return [in_layout(dx, x), *rest]


@call("BiasGrad")
def bias_grad(case):
    dy = floats(case.inputs[0])
    return run(grad_ops.BiasAddGrad, np.moveaxis(dy, -1, 1).copy() if dy.ndim > 2 else dy)
