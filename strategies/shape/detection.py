"""Generators for PriorBox, NonMaxSuppression and DetectionPostProcess."""

import math

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, scalar
from nnconform.strategies.shape.image_layout import IMAGE_FLAWS, image

_RATIOS = (2.0, 3.0, 0.5, 1.0, 1 / 3, 0.3333, 1.5, 4.0)


@generator("PriorBox")
def prior_box(draw: Draw) -> Case:
    odd = flaw(
        draw, *IMAGE_FLAWS, "length", "no-min", "max-count", "ratio", "tiny", "empty", "large", percent=40
    )
    sides = [edges.size(draw), edges.size(draw)]
    if odd in ("empty", "large"):
        sides = edges.sample(draw, (1, 0 if odd == "empty" else edges.large(draw)), 2)
    features = image(draw, (1, *sides, 1 if odd == "large" else edges.size(draw)), odd)
    min_count = 0 if odd == "no-min" else draw.integer(1, 3)
    max_count = min_count + 1 if odd == "max-count" else min_count * draw.integer(0, 1)
    ratios = [draw.choice(_RATIOS) for _ in range(draw.choice((1, 2, 0, 3, MAX_RANK)))]
    if odd in ("ratio", "tiny"):
        ratios[:1] = [1e-7 if odd == "tiny" else draw.choice((0.0, -2.0, math.nan))]
    lengths = {"min_sizes_size": min_count, "max_sizes_size": max_count, "aspect_ratios_size": len(ratios)}
    if odd == "length":
        lengths[draw.choice(tuple(lengths))] = draw.choice((MAX_RANK + 1, -1, 100))
    return case(
        *(features, Tensor((1, 300, 300, 3)))[: draw.integer(1, 2)],
        min_sizes=[30, 60, 111][:min_count],
        max_sizes=[60, 111, 162, 213][:max_count],
        aspect_ratios=ratios,
        flip=draw.boolean(),
        **lengths,
    )


@generator("NonMaxSuppression")
def non_max_suppression(draw: Draw) -> Case:
    odd = flaw(draw, "boxes", "scores", "operands", "unbatched", percent=25)
    batch, classes, count = draw.integer(1, 2), draw.integer(1, 5), edges.size(draw)
    boxes = Tensor(draw.choice(((batch, count, 5), (count, 4))) if odd == "boxes" else (batch, count, 4))
    scores = Tensor((batch, classes, count + (odd == "scores")))
    if odd == "operands":
        return case(boxes, scores, outputs=2) if draw.boolean() else case(boxes)
    if odd == "unbatched":
        boxes, scores = Tensor((count, 4)), Tensor((count,))
    limits = [
        scalar(draw, draw.choice((10, 0, 1, 200))),
        scalar(draw, 0.5, "float32"),
        scalar(draw, 0.1, "float32"),
    ]
    return case(boxes, scores, *limits[: draw.choice((1, 3, 0, 2, 3))])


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
    count, classes = draw.choice((4, 1, 4, 6, 1917, 4)), draw.choice((2, 1, 20, 90))
    batch = draw.integer(2, 3) if odd == "batch" else 1
    boxes: Shape = (batch, count, 16 if odd == "keypoints" else 4)
    scores: Shape = (batch, count, classes + draw.choice((2, 3) if odd == "classes" else (0, 1)))
    anchors: Shape = (edges.other_than(draw, count) if odd == "count" else count, 4)
    if odd == "boxes":
        boxes = draw.choice(((1, count, 3), (1, count), (*boxes, 2), (count,)))
    elif odd == "scores":
        scores = draw.choice(((*scores, 2), scores[1:]))
    elif odd == "anchors":
        anchors = draw.choice(((count, 2), (count,), (count, 4, 2), ()))
    limits = [draw.choice((10, 1, 3, 100)), draw.integer(1, 3)]
    if odd in ("negative", "zero"):
        limits[draw.integer(0, 1)] = edges.negative(draw) if odd == "negative" else 0
    elif odd == "large":
        limits[0] = draw.choice(edges.PAST_INT32) if draw.boolean() else edges.large(draw)
    dtype = draw.choice(("float32", "float32", "int8", "uint8"))
    return case(
        *(Tensor(dims, dtype) for dims in (boxes, scores, anchors)),
        outputs=4,
        num_classes_=classes,
        max_detections_=limits[0],
        max_classes_per_detection_=limits[1],
    )
