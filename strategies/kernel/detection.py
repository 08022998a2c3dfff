"""Generators for CropAndResize, PriorBox and NonMaxSuppression."""

import math

from nnconform.core.case import Json, Shape
from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    case,
    distinct,
    generator,
    given,
    multiples,
    numbers,
    shape,
    with_specials,
)
from nnconform.strategies.kernel.large import dim, elements, fitting, share
from nnconform.strategies.sizes import log_scale

_MOST_BOXES = 2**15


def _large_crops(draw: Draw) -> tuple[Shape, int, list[int]]:
    """An image's dims, a count of boxes, and the size of a crop."""
    image = draw.integer(1, 2), dim(draw, 4, 1024), dim(draw, 4, 1024), dim(draw, 1, 512)
    return image, log_scale(draw, 1, 64), [dim(draw, 2, 256), dim(draw, 2, 256)]


def _cost_of_crops(crops: tuple[Shape, int, list[int]]) -> float:
    image, count, size = crops
    return max(math.prod(image) * (1 + count * size[0] / 200), count * math.prod(size) * image[3])


@generator("CropAndResize")
def crop_and_resize(draw: Draw, dtype: str) -> KernelCase:
    if elements(draw):
        dims, count, size = fitting(draw, _large_crops, _cost_of_crops)
    else:
        channels = draw.choice((1, 2, 3, 4, 5, 8, 9, 13))
        dims, count = (
            (draw.integer(1, 3), draw.integer(1, 6), draw.integer(1, 6), channels),
            draw.integer(1, 3),
        )
        size = [1 if draw.boolean(8) else draw.integer(2, 9) for _ in range(2)]
    beyond = 4 if draw.boolean(20) else 0
    boxes = [[draw.integer(-beyond, 8 + beyond) / 8 for _ in range(4)] for _ in range(count)]
    indices = with_specials(draw, numbers(draw, (count,), "int32", 0, dims[0] - 1), (dims[0], -1), 3)
    return case(
        *(numbers(draw, dims, dtype), given(boxes, dtype, constant=draw.boolean(30)), indices, given(size)),
        method_=int(draw.boolean(12)),
        extrapolation_value_=draw.choice((0.0, -7.5)),
    )


@generator("PriorBox")
def prior_box(draw: Draw, dtype: str) -> KernelCase:
    cells = shape(share(draw, 32), 2) if elements(draw) else (draw.integer(1, 3), draw.integer(1, 3))
    features = numbers(draw, (1, *cells, 1), dtype)
    height, width = draw.integer(4, 8), draw.integer(4, 8)
    smallest = [draw.integer(1, 4) for _ in range(draw.integer(1, 2))]
    lists: Json = {
        "min_sizes": smallest,
        "max_sizes": [size + 2 for size in smallest] if draw.boolean() else [],
        "aspect_ratios": edges.sample(draw, (2.0, 3.0, 1.0, 0.5), draw.integer(0, 3)),
    }
    options: dict[str, Json] = {
        "clip": {"clip": True, "image_size_h": height, "image_size_w": width},
        "steps": {"step_h": 2.0, "step_w": 3.0, "image_size_h": height, "image_size_w": width},
        "image": {},
        "": {"image_size_h": height, "image_size_w": width},
    }
    params = lists | {f"{name}_size": len(values) for name, values in lists.items()}
    params |= options[edges.flaw(draw, "clip", "steps", "image", percent=40)]
    image = numbers(draw, (1, height, width, 1), dtype)
    return case(
        features, image, **params, flip=draw.boolean(), offset=0.5, variances=[0.125, 0.125, 0.25, 0.25]
    )


@generator("NonMaxSuppression")
def non_max_suppression(draw: Draw, dtype: str) -> KernelCase:
    batch, classes, count = draw.integer(1, 2), draw.integer(1, 2), draw.integer(1, 6)
    if elements(draw):
        count = min(-(-elements(draw) // (4 * batch)), _MOST_BOXES)
        scores = numbers(draw, (batch, classes, count), dtype, 0, 1)
    else:
        ranks = distinct(draw, (batch, classes, count), "int16").data * 7 % 29
        scores = given((ranks + 1) / 32, dtype, constant=False)
    # Whole corners and thresholds such as 0.31 keep every overlap away from a tie.
    boxes = multiples(draw, (batch, count, 4), dtype, 1, 4)
    limits = [
        given([draw.integer(1, 4)]),
        given([draw.choice((0.31, 0.013, 0.77))], dtype),
        given([0.3], dtype),
    ]
    return case(boxes, scores, *limits[: draw.integer(0, 3)], center_point_box_=int(draw.boolean(30)))
