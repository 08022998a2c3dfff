import numpy as np

from counterparts import array, counterpart, only_if, run_onnx
from counterparts.images import channels_first, in_layout, window_attributes

_REFUSED = ["stride-under-1", "dilation-under-1", "kernel-mismatch", "channel-mismatch"]
_TOO_LARGE = ["kernel-exceeds-input", "dilated-kernel-exceeds-input"]


def convolve(x, weight, params, group):
    attributes = window_attributes(params)
    if params["kernel_h_"] != -1:
        attributes["kernel_shape"] = [params["kernel_h_"], params["kernel_w_"]]
    # ONNX Runtime has no SAME with dilation, so the kernel is dilated here.
    if params["pad_mode_"] == 1 and max(attributes["dilations"]) > 1:
        only_if(min(attributes["dilations"]) > 0)
        only_if(tuple(attributes.pop("kernel_shape", weight.shape[2:])) == weight.shape[2:])
        down, across = attributes.pop("dilations")
        weight = np.kron(weight, np.ones((down, across), "float32"))
        weight = weight[:, :, down - 1 :, across - 1 :]
    (y,) = run_onnx("Conv", x, weight, group=group, **attributes)
    return y


@counterpart(
    "Conv2d",
    refuses=[
        *_REFUSED,
        *_TOO_LARGE,
        *("single-channel-input", "dense-weight-with-groups", "indivisible-channels", "indivisible-filters"),
    ],
    dtypes=False,
)
def conv2d(case):
    only_if(case.params["group_"] and case.outputs == 1)
    y = convolve(*map(channels_first, case.inputs[:2]), case.params, case.params["group_"])
    return [in_layout(y, case.inputs[0].format)]


@counterpart("DepthwiseConv2d", refuses=[*_REFUSED, *_TOO_LARGE], dtypes=False)
def depthwise_conv2d(case):
    x, weight = map(channels_first, case.inputs[:2])
    y = convolve(x, weight, case.params, x.shape[1])
    by_multiplier = y.reshape(len(y), x.shape[1], case.params["channel_multiplie_"], *y.shape[2:])
    return [in_layout(by_multiplier.reshape(y.shape), case.inputs[0].format)]


@counterpart(
    "Deconv2d",
    refuses=[*_REFUSED, "pads-exceed-output", "indivisible-channels", "output-padding-too-large"],
    dtypes=False,
)
def deconv2d(case):
    params = case.params
    x, weight = map(channels_first, case.inputs[:2])
    attributes = window_attributes(params)
    only_if(params["group_"])
    # With SAME, ONNX Runtime departs from the ONNX text where the kernel is smaller than the stride.
    only_if(params["pad_mode_"] != 1 or all(np.greater_equal(weight.shape[2:], attributes["strides"])))
    if params["kernel_h_"] != -1:
        attributes["kernel_shape"] = [params["kernel_h_"], params["kernel_w_"]]
    extra = [params.get("output_padding_h_", 0), params.get("output_padding_w_", 0)]
    # ONNX Runtime wants output padding under the stride, also where the dilation is larger.
    limits = zip(extra, attributes["strides"], attributes["dilations"], strict=True)
    only_if(not any(0 < stride <= padding < dilation for padding, stride, dilation in limits))
    bias = [array(tensor, "float32") for tensor in case.inputs[2:]]
    (y,) = run_onnx(
        "ConvTranspose", x, weight, *bias, group=params["group_"], output_padding=extra, **attributes
    )
    return [in_layout(y, case.inputs[0].format)]
