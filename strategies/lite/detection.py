"""Generators for ROIPooling and DetectionPostProcess."""

import numpy as np

from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    case,
    given,
    numbers,
)
from nnconform.strategies.kernel.windows import pair
from nnconform.strategies.lite.variations import generator


@generator("ROIPooling")
def roi_pooling(draw: Draw, dtype: str) -> KernelCase:
    batch, (height, width) = 2 if draw.boolean(30) else 1, pair(draw, 1, 9, 20)
    stride, beyond = draw.choice((1, 2, 16)), 3 if draw.boolean(20) else 0
    is_square, regions = not draw.boolean(), []
    height = width if is_square else height
    for _ in range(draw.integer(1, 4)):
        across, down = (
            sorted(pair(draw, -beyond * stride, (size - 1 + beyond) * stride, 0)) for size in (width, height)
        )
        down = across if is_square else down
        regions.append([draw.integer(0, batch - 1), across[0], down[0], across[1], down[1]])
    return case(
        numbers(draw, (batch, height, width, draw.integer(1, 5)), dtype, *draw.choice(((0, 9), (-9, 9)))),
        given(regions, dtype, constant=draw.boolean(20)),
        pooled_h=draw.integer(1, 4),
        pooled_w=draw.integer(1, 4),
        scale=1 / stride,
    )


@generator("DetectionPostProcess")
def detection_post_process(draw: Draw, dtype: str) -> KernelCase:
    anchors, classes = draw.integer(1, 10), draw.integer(1, 3)
    columns = classes + (not draw.boolean(25))
    ranks = np.argsort(numbers(draw, (anchors * columns,), dtype).data, kind="stable")
    scores = given((ranks.reshape(1, anchors, columns) + 1) / 64, dtype, constant=False)
    return case(
        numbers(draw, (1, anchors, 4), dtype),
        scores,
        numbers(draw, (anchors, 4), dtype, 0.25, 0.75, constant=True),
        outputs=4,
        format="NHWC",
        scale=draw.choice(([5.0, 5.0, 10.0, 10.0], [4.0, 5.0, 8.0, 10.0])),
        nms_iou_threshold=draw.choice((0.61, 0.31, 0.11)),
        nms_score_threshold=draw.choice((0.003, 0.102)),
        max_detections=draw.integer(1, 6),
        detections_per_class=draw.integer(1, 4),
        max_classes_per_detection=1,
        num_classes=classes,
        use_regular_nms=draw.boolean(),
    )
