"""Moves images and windows between NNACL's conventions and ONNX's."""

import numpy as np

from counterparts import array, only_if

_AXIS_ORDER = {
    "KHWC": "NHWC",
    "KCHW": "NCHW",
    "NC4HW4": "NCHW",
    "NC8HW8": "NCHW",
    "HWCK": "HWCN",
    "CHWK": "CHWN",
}


def channels_first(tensor):
    only_if(tensor.rank == 4 and tensor.size)
    return np.einsum(f"{_AXIS_ORDER.get(tensor.format, tensor.format)}->NCHW", array(tensor, "float32"))


def in_layout(nchw, layout):
    return np.einsum(f"NCHW->{_AXIS_ORDER.get(layout, layout)}", nchw)


def window_attributes(params):
    attributes = {"strides": [params["stride_h_"], params["stride_w_"]]}
    if "dilation_h_" in params:
        attributes["dilations"] = [params["dilation_h_"], params["dilation_w_"]]
    pads = [params[name] for name in ("pad_u_", "pad_l_", "pad_d_", "pad_r_")]
    only_if(max(pads) < 1000)
    if params["pad_mode_"] == 0:
        return attributes | {"pads": pads}
    return attributes | {"auto_pad": {1: "SAME_UPPER", 2: "VALID"}[params["pad_mode_"]]}
