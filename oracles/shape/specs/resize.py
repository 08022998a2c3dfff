"""Resize, CropAndResize and ROIPooling: images brought to a given size."""

import math
from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import FLOAT32_EXACT, FLOATS, INT32_MAX, INT32S, INTEGERS, float32
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION, NARROWED
from nnconform.oracles.shape.specs.image_layout import IMAGE_RULES, image_dims, image_like


def _sized(call: Call, old: int, new: int) -> int:
    call.require("size-under-1", new >= 1 or new == old)
    return new


def _scaled(call: Call, old: int, scale: float) -> int:
    call.require("scale-not-positive", 0 < scale < math.inf)
    exact = old * scale
    call.require("dim-above-int32", exact < 2 * INT32_MAX)
    if exact % 1 == 0 and max(old, exact) > FLOAT32_EXACT:
        return call.decide("size-above-2^24", int(exact))
    # ONNX Runtime multiplies in float32 and PyTorch in double, so 10 * 0.7f is 7 or 6.
    product = float32(float32(old) * scale)
    smaller, larger = sorted((math.floor(exact), math.floor(product)))
    call.may_refuse("scaled-to-nothing", old and not smaller)
    if smaller <= INT32_MAX < larger:
        return call.decide("size-above-2^24", smaller)
    if smaller != larger:
        return call.decide("float-rounding", smaller, also=(larger,))
    return call.decide("scale-rounded-down", smaller) if product % 1 >= 0.5 else smaller


def _resized_by_tensor(call: Call, dims: Shape, given: Tensor) -> list[int]:
    is_scales = given.dtype in FLOATS
    call.may_refuse("other-dtype", given.dtype not in ("int32", "float32", "float16"))
    call.require("other-dtype", is_scales or given.dtype in INTEGERS)
    values = call.values(given)
    call.require("size-count", given.size in (2, 4) or (given.size == 1 and not is_scales))
    call.may_refuse("sizes-not-1d", given.rank > 1)
    batch, height, width, channels = dims
    if given.size == 1:
        call.form("zoom")
        call.require("zoom-under-1", values[0] >= 1)
        return [batch, *(size and (size - 1) * values[0] + 1 for size in (height, width)), channels]
    call.form("scales" if is_scales else "sizes")
    resize = _scaled if is_scales else _sized
    unchanged = (1, 1) if is_scales else (batch, channels)
    if given.size == 4 and values[::3] != unchanged:
        call.may_refuse("batch-or-channels-resized")
        batch, channels = resize(call, batch, values[0]), resize(call, channels, values[3])
    new_height, new_width = values[1:3] if given.size == 4 else values
    return [batch, resize(call, height, new_height), resize(call, width, new_width), channels]


@operator(
    "Resize",
    struct="ResizeParameter",
    inputs=(1, 2),
    authority="ONNX Resize; tf.image.resize",
    shared=("unknown-value", "empty-input", "dim-above-int32"),
    rules={
        **IMAGE_RULES,
        "shape": Rule(
            "With one input, H and W become new_height_ and new_width_.", "Lite's schema for Resize"
        ),
        "sizes": "Integers in input 1 are the new [H, W] or [N, H, W, C].",
        "scales": "Floats in input 1 multiply [H, W] or [N, H, W, C].",
        "scale-rounded-down": Rule(
            "A scaled size is rounded down, also from a half or more.",
            "ONNX Resize; torch.nn.functional.interpolate",
        ),
        "float-rounding": "A product that is not a whole number may be worked out in float32 or in double.",
        "size-above-2^24": Rule(
            "A whole product is exact, also where float32 cannot hold it: a scale of 1 changes no size.",
            "ONNX Resize; torch.nn.functional.interpolate",
        ),
        "scaled-to-nothing": "A size that is scaled to less than 1 becomes 0, or is refused.",
        "zoom": Rule("A single integer z makes a size (size - 1) * z + 1.", "DeepLab's Caffe Interp layer"),
        "batch-or-channels-resized": "Four values that change N or C are obeyed or refused.",
        "aspect-ratio": "With preserve_aspect_ratio_, the image may be fitted into the new size instead.",
        "other-dtype": Rule(
            "Sizes or scales that are not int32, float32 or float16 are read correctly or refused.",
            CONVENTION,
            screened="The converter narrows int64 sizes to int32, and float64 scales to float32.",
        ),
        "sizes-not-1d": Rule(
            "Values of higher rank may be refused; otherwise they are read flat.", CONVENTION
        ),
        "size-count": Rule("Input 1 holds two or four values, or one integer.", CODE_ONLY),
        "size-under-1": "A new size under 1 is refused, unless that axis is empty already.",
        "scale-not-positive": "A scale that is not a finite number above 0 is refused.",
        "zoom-under-1": Rule("A zoom factor under 1 is refused.", "DeepLab's Caffe Interp layer"),
    },
)
def resize(call: Call) -> Sequence[Tensor]:
    x, *given = call.inputs
    dims = image_dims(call, x)
    _, old_height, old_width, _ = dims
    if given:
        batch, height, width, channels = _resized_by_tensor(call, dims, given[0])
    else:
        batch, channels = dims[::3]
        height = _sized(call, old_height, call.param("new_height_"))
        width = _sized(call, old_width, call.param("new_width_"))
    if call.param("preserve_aspect_ratio_") and old_height and old_width:
        call.region("aspect-ratio")
        scale = min(height / old_height, width / old_width)
        call.also_allow(image_like(x, batch, round(old_height * scale), round(old_width * scale), channels))
    return [image_like(x, batch, height, width, channels)]


@operator(
    "CropAndResize",
    inputs=4,
    authority="mindspore.ops.crop_and_resize; tf.image.crop_and_resize",
    shared=("unknown-value", "empty-input"),
    rules={
        **IMAGE_RULES,
        "shape": "B boxes, cropped from [N, H, W, C] to a crop size (h, w), give [B, h, w, C].",
        "boxes-not-constant": Rule("Without the boxes' data, the call may wait for run time.", CONVENTION),
        "no-images": Rule("An empty batch of images may give no crops, whatever the boxes.", CODE_ONLY),
        "boxes-shape": "Boxes that are not [B, 4] are refused.",
        "box-indices-shape": "Box indices that are not [B] are refused.",
        "crop-size-count": "A crop size that does not hold two values is refused.",
        "crop-size-under-1": "A crop height or width under 1 is refused.",
        "crop-size-dtype": "A crop size that is not made of integers is refused.",
        "crop-size-not-int32": Rule(
            "A crop size of another integer type is read correctly or refused.", CONVENTION, screened=NARROWED
        ),
    },
)
def crop_and_resize(call: Call) -> Sequence[Tensor]:
    x, boxes, indices, crop_size = call.inputs
    call.may_defer("boxes-not-constant", boxes.data is None)
    batch, _, _, channels = image_dims(call, x)
    sizes = call.values(crop_size)
    call.require("boxes-shape", boxes.shape[1:] == (4,))
    call.require("box-indices-shape", indices.shape == boxes.shape[:1])
    call.require("crop-size-dtype", crop_size.dtype in INTEGERS)
    call.may_refuse("crop-size-not-int32", crop_size.dtype not in INT32S)
    call.require("crop-size-count", crop_size.size == 2)
    call.require("crop-size-under-1", min(sizes) >= 1)
    crops = boxes.shape[0] if batch else call.decide("no-images", boxes.shape[0], also=(0,))
    return [image_like(x, crops, *sizes, channels)]


@operator(
    "ROIPooling",
    struct="ROIPoolingParameter",
    inputs=2,
    authority="ONNX MaxRoiPool; Fast R-CNN's Caffe ROIPooling layer",
    shared=("empty-input",),
    rules={
        **IMAGE_RULES,
        "shape": "R regions of [N, H, W, C] give [R, pooledH_, pooledW_, C].",
        "regions-shape": "Regions that are not R rows of five values are refused.",
        "regions-not-2d": "Regions shaped as in Caffe, such as [R, 5, 1, 1], may be refused.",
        "pooled-size-under-1": "A pooled height or width under 1 is refused.",
    },
)
def roi_pooling(call: Call) -> Sequence[Tensor]:
    x, regions = call.inputs
    channels = image_dims(call, x)[3]
    call.require("regions-shape", math.prod(regions.shape[1:]) == 5)
    call.may_refuse("regions-not-2d", regions.rank != 2)
    height, width = call.param("pooledH_"), call.param("pooledW_")
    call.require("pooled-size-under-1", min(height, width) >= 1)
    return [image_like(x, regions.shape[0], height, width, channels)]
