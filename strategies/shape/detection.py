"""Generators for PriorBox, NonMaxSuppression and DetectionPostProcess."""

import math

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, scalar
from nnconform.strategies.shape.image_layout import IMAGE_FLAWS, image
from nnconform.strategies.sizes import IMAGE_SIDES

_RATIOS = (2.0, 3.0, 0.5, 1.0, 1 / 3, 0.3333, 1.5, 4.0)


@generator("PriorBox")
def prior_box(draw: Draw) -> Case:
    odd = flaw(
        draw, *IMAGE_FLAWS, "length", "no-min", "max-count", "ratio", "tiny", "empty", "large", percent=40
    )
    batch, *sides, channels = edges.image_shape(draw)
    if odd in ("empty", "large"):
        sides = edges.sample(draw, (1, 0 if odd == "empty" else edges.large(draw)), 2)
    features = image(draw, (1, *sides, 1) if odd == "large" else (batch, *sides, channels), odd)
    min_count = 0 if odd == "no-min" else edges.count(draw, 1, 3, MAX_RANK - (odd == "max-count"))
    max_count = min_count + 1 if odd == "max-count" else min_count * draw.integer(0, 1)
    ratios = [draw.choice(_RATIOS) for _ in range(edges.count(draw, 0, 3, MAX_RANK))]
    if odd in ("ratio", "tiny"):
        ratios[:1] = [1e-7 if odd == "tiny" else draw.choice((0.0, -2.0, math.nan))]
    lengths = {"min_sizes_size": min_count, "max_sizes_size": max_count, "aspect_ratios_size": len(ratios)}
    if odd == "length":
        lengths[draw.choice(tuple(lengths))] = draw.choice((MAX_RANK + 1, -1, 100))
    return case(
        *(features, Tensor((batch, *(draw.choice(IMAGE_SIDES),) * 2, 3), features.dtype))[
            : draw.integer(1, 2)
        ],
        min_sizes=[30 * (i + 1) for i in range(min_count)],
        max_sizes=[30 * (i + 2) for i in range(max_count)],
        aspect_ratios=ratios,
        flip=draw.boolean(),
        **lengths,
    )


@generator("NonMaxSuppression")
def non_max_suppression(draw: Draw) -> Case:
    odd = flaw(draw, "boxes", "scores", "operands", "unbatched", percent=25)
    batch, classes, count = edges.fitted([edges.batch(draw), edges.size(draw), edges.size(draw)])
    boxes = Tensor(draw.choice(((batch, count, 5), (count, 4))) if odd == "boxes" else (batch, count, 4))
    scores = Tensor((batch, classes, edges.other_than(draw, count) if odd == "scores" else count))
    if odd == "operands":
        return case(boxes, scores, outputs=2) if draw.boolean() else case(boxes)
    if odd == "unbatched":
        boxes, scores = Tensor((count, 4)), Tensor((count,))
    limits = [
        scalar(draw, edges.count(draw, 0, 10, 4096)),
        scalar(draw, 0.5, "float32"),
        scalar(draw, 0.1, "float32"),
    ]
    dtype = draw.choice(edges.MOSTLY_FLOATS)
    return case(boxes.like(dtype=dtype), scores.like(dtype=dtype), *limits[: draw.choice((1, 3, 0, 2, 3))])


@generator("DetectionPostProcess")
def detection_post_process(draw: Draw) -> Case:
    odd = flaw(
        draw,
        *(
            "boxes",
            "scores",
            "anchors",
            "batch",
            "count",
            "classes",
            "negative",
            "zero",
            "keypoints",
            "large",
        ),
        percent=40,
    )
    count, classes = 1917 if draw.boolean(10) else edges.size(draw), edges.size(draw, 2048)
    batch = edges.batch(draw) + 1 if odd == "batch" else 1
    boxes: Shape = (batch, count, 16 if odd == "keypoints" else 4)
    scores: Shape = (batch, count, classes + draw.choice((2, 3) if odd == "classes" else (0, 1)))
    anchors: Shape = (edges.other_than(draw, count) if odd == "count" else count, 4)
    if odd == "boxes":
        boxes = draw.choice(((1, count, 3), (1, count), (*boxes, 2), (count,)))
    elif odd == "scores":
        scores = draw.choice(((*scores, 2), scores[1:]))
    elif odd == "anchors":
        anchors = draw.choice(((count, 2), (count,), (count, 4, 2), ()))
    limits = [edges.size(draw, 4096), edges.count(draw, 1, 3, 100)]
    if odd in ("negative", "zero"):
        limits[draw.integer(0, 1)] = edges.negative(draw) if odd == "negative" else 0
    elif odd == "large":
        limits[0] = draw.choice(edges.PAST_INT32) if draw.boolean() else edges.large(draw)
    dtype = draw.choice(edges.NUMBER_DTYPES)
    return case(
        *(Tensor(dims, dtype) for dims in (boxes, scores, anchors)),
        outputs=4,
        num_classes_=classes,
        max_detections_=limits[0],
        max_classes_per_detection_=limits[1],
    )
