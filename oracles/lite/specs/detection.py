"""ROIPooling and DetectionPostProcess."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnconform.core.dtypes import float32
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.specs.detection import non_max_suppression
from nnconform.oracles.kernel.specs.fused import defined_if
from nnconform.oracles.kernel.tolerances import AMPLIFIED
from nnconform.oracles.lite.operator import lite

_FARTHEST = 1e18
"""Of a corner. Beyond it, the areas of two boxes overflow float32."""


def _bins(first: int, last: int, count: int, dim: int, divide: Callable[[int, int], Any]) -> list[slice]:
    size = divide(max(last - first + 1, 1), count)
    edges = np.arange(count + 1, dtype=type(size)) * size
    starts, stops = (
        np.clip(each + first, 0, dim).astype(int) for each in (np.floor(edges[:-1]), np.ceil(edges[1:]))
    )
    return list(map(slice, starts, stops))


def _pooled_regions(call: KernelCall, x: Array, regions: Array, divide: Callable[[int, int], Any]) -> Array:
    pooled, (_, height, width, _) = np.zeros(call.shape), call.shape
    corners = regions[:, 1:] * float32(call.param("scale"))
    rounded = np.trunc(corners + np.copysign(0.5, corners)).astype(int).tolist()
    for number, (left, top, right, bottom) in enumerate(rounded):
        image = x[int(regions[number, 0])]
        columns = _bins(left, right, width, x.shape[2], divide)
        for row, down in enumerate(_bins(top, bottom, height, x.shape[1], divide)):
            for column, across in enumerate(columns):
                if (pixels := image[down, across]).size:
                    pooled[number, row, column] = pixels.max((0, 1))
    return pooled


@lite(
    "ROIPooling",
    dtypes="float32",
    authority="ONNX MaxRoiPool; Fast R-CNN's Caffe ROIPooling layer",
    heavy=True,
    rules={
        "values": "A region is an image's number and x1, y1, x2, y2, which are scaled and rounded. It is cut "
        "into bins, and each bin gives its largest pixel.",
        "x-then-y": "In a region, x counts the columns and y the rows.",
        "several-images": "The regions may lie in any image of the batch.",
        "outside-image": "A bin that lies outside the image gives 0.",
    },
)
def roi_pooling(call: KernelCall, x: Array, regions: Array) -> Output:
    regions = regions.reshape(-1, 5)
    defined_if(call.inputs[0].format == "NHWC" and np.isin(regions[:, 0], range(len(x))).all())
    corners = regions[:, 1:] * call.param("scale")
    call.region("x-then-y", (corners[:, ::2] != corners[:, 1::2]).any())
    call.region("outside-image", (corners < 0).any() or (corners > np.tile(x.shape[2:0:-1], 2) - 1).any())
    call.region("several-images", len(x) > 1)
    # A bin's edge that is a whole number may be rounded past it.
    in_float = _pooled_regions(call, x, regions, lambda a, b: np.float32(a) / np.float32(b))
    in_double = _pooled_regions(call, x, regions, lambda a, b: a / b)
    by_reciprocal = _pooled_regions(call, x, regions, lambda a, b: np.float32(a) * (1 / np.float32(b)))
    is_in_doubt = (by_reciprocal != in_float) & (by_reciprocal != in_double)
    # Caffe's search starts from the least finite float, and passes over NaN.
    return Output(in_float, also=in_double, free=is_in_doubt | ~(np.minimum(in_float, in_double) > -np.inf))


def _decoded(call: KernelCall, offsets: Array, anchors: Array) -> Array:
    """From y, x, height and width to two corners."""
    h_scale, w_scale, x_scale, y_scale = call.array("scale", 4)
    centres = offsets[:, :2] / (y_scale, x_scale) * anchors[:, 2:] + anchors[:, :2]
    halves = np.exp(offsets[:, 2:4] / (h_scale, w_scale)) * anchors[:, 2:] / 2
    return np.concatenate([centres - halves, centres + halves], 1)


def _survivors(call: KernelCall, boxes: Array, scores: Array, most: int) -> list[tuple[int, int]]:
    """The column and the box of each score that suppression within its column leaves."""
    least = np.nextafter(float32(call.param("nms_score_threshold")), -np.inf)
    limits = map(np.array, (most, call.param("nms_iou_threshold"), least))
    return [
        (column, box) for _, column, box in non_max_suppression(call, boxes[None], scores.T[None], *limits)
    ]


@lite(
    "DetectionPostProcess",
    dtypes="float32",
    authority="TensorFlow Lite's TFLite_Detection_PostProcess",
    tolerance=AMPLIFIED._replace(relative=1e-5, floor=1.0, of="its magnitude"),
    heavy=True,
    rules={
        "values": "Each box is decoded against its anchor, and has its best class. The outputs are the "
        "corners, classes, scores and number of those that suppression leaves, best first. The rest is open.",
        "regular": "With use_regular_nms, each class is suppressed apart, and the best of all are kept.",
    },
)
def detection_post_process(
    call: KernelCall, offsets: Array, all_scores: Array, anchors: Array
) -> list[Output]:
    scores, most = all_scores[0, :, -call.param("num_classes") :], call.param("max_detections")
    defined_if(call.param("max_classes_per_detection") == 1 and np.unique(scores).size == scores.size)
    boxes = _decoded(call, offsets[0], anchors)
    defined_if(np.abs(boxes).max() < _FARTHEST)
    if call.param("use_regular_nms"):
        call.form("regular")
        kept = _survivors(call, boxes, scores, call.param("detections_per_class"))
    else:
        kept = [
            (scores[box].argmax(), box) for _, box in _survivors(call, boxes, scores.max(1)[:, None], most)
        ]
    kept = sorted(kept, key=lambda each: -scores[each[1], each[0]])[:most]
    classes, chosen = np.array(kept + [(0, 0)] * (most - len(kept))).T
    unused = np.arange(most) >= len(kept)
    return [
        Output(boxes[None, chosen], free=unused[:, None]),
        Output(classes[None].astype(float), free=unused),
        Output(scores[None, chosen, classes], free=unused),
        Output(np.array([float(len(kept))])),
    ]
