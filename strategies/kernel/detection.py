"""Generators for CropAndResize, PriorBox and NonMaxSuppression."""

from nnconform.core.case import Json
from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import case, distinct, generator, given, numbers, with_specials


@generator("CropAndResize")
def crop_and_resize(draw: Draw, dtype: str) -> KernelCase:
    dims = draw.integer(1, 3), draw.integer(1, 6), draw.integer(1, 6), draw.choice((1, 2, 3, 4, 5, 8, 9, 13))
    count, beyond = draw.integer(1, 3), 4 * draw.boolean(20)
    boxes = [[draw.integer(-beyond, 8 + beyond) / 8 for _ in range(4)] for _ in range(count)]
    indices = with_specials(draw, numbers(draw, (count,), "int32", 0, dims[0] - 1), (dims[0], -1), 3)
    size = [1 if draw.boolean(8) else draw.integer(2, 9) for _ in range(2)]
    return case(
        *(numbers(draw, dims, dtype), given(boxes, dtype, constant=draw.boolean(30)), indices, given(size)),
        method_=int(draw.boolean(12)),
        extrapolation_value_=draw.choice((0.0, -7.5)),
    )


@generator("PriorBox")
def prior_box(draw: Draw, dtype: str) -> KernelCase:
    features = numbers(draw, (1, draw.integer(1, 3), draw.integer(1, 3), 1), dtype)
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
    # Whole corners and thresholds such as 0.31 keep every overlap away from a tie.
    boxes = given(numbers(draw, (batch, count, 4), "int32", 1, 4).data, dtype, constant=False)
    scores = given(
        (distinct(draw, (batch, classes, count), "int16").data * 7 % 29 + 1) / 32, dtype, constant=False
    )
    limits = [
        given([draw.integer(1, 4)]),
        given([draw.choice((0.31, 0.013, 0.77))], dtype),
        given([0.3], dtype),
    ]
    return case(boxes, scores, *limits[: draw.integer(0, 3)], center_point_box_=int(draw.boolean(30)))
