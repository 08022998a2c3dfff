"""Operators on images. NNACL has the channels last, and takes a signal as an image of one row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnconform.core.case import Json
from nnconform.importers.nnacl.translations.elementwise import Translation
from nnconform.importers.node import Call, Node, NotChecked, Operand

_EXPLICIT, _SAME, _VALID = range(3)
_PAD_MODES = {"SAME_UPPER": _SAME, "SAME_LOWER": _SAME, "VALID": _VALID}
_CEIL, _FLOOR = 1, 2
MAXIMUM, AVERAGE = 1, 2
_COORDINATES = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")


def _image(operand: Operand) -> Operand:
    if operand.rank not in (3, 4):
        raise NotChecked("NNACL's operator takes one or two spatial axes only")
    return (operand.holding(operand.array[:, :, None]) if operand.rank == 3 else operand).channels_last()


def _pair(name: str, values: Sequence[int], row: int = 1) -> Json:
    return dict(zip((f"{name}_h_", f"{name}_w_"), (row, *values)[-2:], strict=True))


def _strides(node: Node) -> list[int]:
    return node.attribute("strides") or [1] * (node.x.rank - 2)


def _extents(node: Node, kernel: Sequence[int]) -> list[int]:
    dilations = node.attribute("dilations") or [1] * len(kernel)
    return [(size - 1) * dilation + 1 for size, dilation in zip(kernel, dilations, strict=True)]


def _same_pads(node: Node, kernel: Sequence[int], small: Operand, large: Operand) -> list[int]:
    """The whole padding of each axis under SAME. The window has a position for each pixel of `small`."""
    axes = zip(small.shape[2:], _strides(node), _extents(node, kernel), large.shape[2:], strict=True)
    return [max((count - 1) * stride + extent - size, 0) for count, stride, extent, size in axes]


def _window(node: Node, same_pads: Sequence[int]) -> Json:
    """The fields that convolutions and pooling share."""
    auto_pad, axes = node.attribute("auto_pad"), len(same_pads)
    node.lacks(
        "auto_pad",
        auto_pad == "SAME_LOWER" and any(pad % 2 for pad in same_pads),
        "its SAME puts the odd pad at the end, where SAME_LOWER puts it at the start",
        "Give explicit pads.",
    )
    pads = (None if auto_pad in _PAD_MODES else node.attribute("pads")) or [0] * 2 * axes
    (up, left), (down, right) = (0, *pads[:axes])[-2:], (0, *pads[axes:])[-2:]
    fields = {"pad_u_": up, "pad_d_": down, "pad_l_": left, "pad_r_": right}
    return {"pad_mode_": _PAD_MODES.get(auto_pad, _EXPLICIT), **_pair("stride", _strides(node)), **fields}


def _convolution(node: Node, small: Operand, large: Operand) -> Call:
    x, weight, *bias = node.inputs
    inputs, kernel = [_image(x), _image(weight).tagged("KHWC"), *bias], weight.shape[2:]
    fields = {
        **_pair("kernel", kernel),
        **_pair("dilation", node.attribute("dilations") or [1, 1]),
        **_window(node, _same_pads(node, kernel, small, large)),
        "group_": node.attribute("group", 1),
        "input_channel_": x.shape[1],
        "output_channel_": node.y.shape[1],
    }
    return Call(inputs, [_image(node.y)], fields)


def conv(node: Node) -> list[Call]:
    return [_convolution(node, node.y, node.x)]


def conv_transpose(node: Node) -> list[Call]:
    call, kernel = _convolution(node, node.x, node.y), node.inputs[1].shape[2:]
    extras = node.attribute("output_padding") or [0] * len(kernel)
    call.params |= _pair("output_padding", extras, row=0)
    axes = zip(node.x.shape[2:], _strides(node), _extents(node, kernel), extras, strict=True)
    unpadded = tuple((size - 1) * stride + extent + extra for size, stride, extent, extra in axes)
    same = tuple(size * stride for size, stride in zip(node.x.shape[2:], _strides(node), strict=True))
    node.lacks(
        "output_shape",
        node.attribute("output_shape")
        and not node.attribute("pads")
        and node.y.shape[2:] != (same if call.params["pad_mode_"] == _SAME else unpadded),
        "the size follows from the pads alone",
        "Give the pads and the output_padding that lead to this shape.",
    )
    return [call]


def pool(mode: int) -> Translation:
    def translate(node: Node) -> list[Call]:
        x, kernel = _image(node.x), node.attribute("kernel_shape")
        node.misreads(
            "kernel_shape",
            len(kernel) == 1,
            "it takes no window of one axis",
            "Unsqueeze the signal to an image of one row, and Squeeze the result.",
        )
        same_pads = _same_pads(node, kernel, node.y, node.x)
        fields = _window(node, same_pads) | _pair("window", kernel) | {"pool_mode_": mode}
        is_same = fields["pad_mode_"] == _SAME
        fields["pad_mode_"] = _SAME if is_same else _EXPLICIT
        fields["round_type_"] = _CEIL if node.attribute("ceil_mode") else _FLOOR
        node.lacks("dilations", _extents(node, kernel) != kernel, "its windows have no gaps")
        node.lacks("Indices", node.output(1), "it gives the maxima, and not their places")
        node.lacks(
            "count_include_pad",
            node.attribute("count_include_pad") and any(same_pads if is_same else node.attribute("pads", ())),
            "its average leaves the padding out of the count",
            "Pad with a Pad node, and pool without pads.",
        )
        return [Call([x], [_image(each) for each in (node.y, node.output(1)) if each], fields)]

    return translate


def global_pool(mode: int) -> Translation:
    fields = {"pool_mode_": mode, "global_": True, "round_type_": _FLOOR, "stride_h_": 1, "stride_w_": 1}
    return lambda node: [Call([_image(node.x)], [_image(node.y)], fields)]


def roi_pool(node: Node) -> list[Call]:
    height, width = node.attribute("pooled_shape")
    return [Call([_image(node.x), node.inputs[1]], [_image(node.y)], {"pooledH_": height, "pooledW_": width})]


def _for_every_axis(node: Node, given: Operand, others: Sequence[Any]) -> Operand:
    values = np.array(others, given.array.dtype)
    values[node.attribute("axes") or slice(None)] = given.array
    return given.holding(values)


def resize(node: Node) -> list[Call]:
    if node.x.rank != 4:
        raise NotChecked("NNACL's operator takes images of rank 4 only")
    if (sizes := node.input(3)) and sizes.array.size:
        target = _for_every_axis(node, sizes, node.x.shape)
        node.lacks(
            "keep_aspect_ratio_policy",
            tuple(target.array) != node.y.shape,
            "it stretches the image to the sizes",
            "Give the sizes that the policy leads to.",
        )
    else:
        scales = node.setting("scales", 2 if node.opset >= 11 else 1, np.float32)
        assert scales
        target = _for_every_axis(node, scales, [1] * 4)
    mode, shrinks = node.attribute("mode", "nearest"), np.any(np.less(node.y.shape, node.x.shape))
    node.lacks("antialias", node.attribute("antialias") and shrinks, "it does not filter")
    node.lacks("exclude_outside", node.attribute("exclude_outside") and mode == "cubic", "all samples count")
    node.lacks(
        "coordinate_transformation_mode",
        node.attribute("coordinate_transformation_mode", "half_pixel") not in _COORDINATES,
        "it knows half_pixel, align_corners and asymmetric only",
    )
    kept = [2, 3] if target.constant else [0, 2, 3, 1]
    return [Call([_image(node.x), target.holding(target.array[kept]).read()], [_image(node.y)])]


def depth_to_space(node: Node) -> list[Call]:
    fields = {"block_size_": node.attribute("blocksize"), "mode_": int(node.attribute("mode") == "CRD")}
    return [Call([_image(node.x)], [_image(node.y)], fields)]


def space_to_depth(node: Node) -> list[Call]:
    node.lacks("mode", node.attribute("mode") == "CRD" and node.x.shape[1] > 1, "its order is always DCR")
    return [Call([_image(node.x)], [_image(node.y)], {"block_size_": node.attribute("blocksize")})]


def grid_sample(node: Node) -> list[Call]:
    return [Call([node.x.tagged("NCHW"), node.inputs[1]], [node.y])]


def non_max_suppression(node: Node) -> list[Call]:
    boxes, scores, *limits = node.inputs
    inputs = [boxes, scores, *(limit.read() for limit in limits)]
    return [Call(inputs, [node.y], sized_by_kernel=True, no_kernel="Lite runs a kernel of its own for it")]


def lrn(node: Node) -> list[Call]:
    size = node.attribute("size")
    node.lacks("size", size % 2 == 0, "its window has an odd size, centred on the channel")
    fields = {
        "depth_radius_": size // 2,
        "alpha_": node.attribute("alpha", 1e-4) / size,
        "beta_": node.attribute("beta", 0.75),
        "bias_": node.attribute("bias", 1.0),
    }
    return [Call([_image(node.x)], [_image(node.y)], kernel_params=fields)]
