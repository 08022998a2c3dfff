"""Generators for Resize, CropAndResize and ROIPooling."""

import math

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar
from nnconform.strategies.shape.image_layout import IMAGE_FLAWS, image, new_sides

_SCALES = (2.0, 1.0, 3.0, 1.5, 4.0, 1.25, 2.5, 2.0, 8.0, 16.0, 5.0, 6.0, 32.0)
"""Exact in float16 too."""
_RESIZE_FORMS = {
    **dict.fromkeys(("size", "aspect-ratio"), ("attributes", "sizes")),
    **dict.fromkeys(("scale", "shrink", "inexact", "long"), ("scales",)),
    **dict.fromkeys(("dtype", "all-axes", "count", "matrix"), ("sizes", "scales")),
    "zoom": ("zoom",),
    "overflow": ("attributes", "scales", "zoom"),
}


def _image_dims(draw: Draw, odd: str) -> Shape:
    dims = edges.image_shape(draw)
    return edges.with_dim(dims, draw.integer(0, 3), 0) if odd == "empty" else dims


def _new_sizes(draw: Draw, odd: str, dims: Shape) -> list[int]:
    sizes = new_sides(draw, dims)
    if odd == "size":
        sizes[draw.integer(0, 1)] = edges.not_positive(draw)
    return sizes


def _scales(draw: Draw, odd: str) -> list[float]:
    scales = [draw.choice(_SCALES[:3] if odd else _SCALES) for _ in range(2)]
    if draw.boolean(30):
        scales[1] = scales[0]
    unusual = {
        "scale": (0.0, -1.0, -0.5, math.nan, math.inf),
        "shrink": (0.5, 0.25, 0.125, 0.75),
        "inexact": (0.7, 0.9, 1.3, 2.1),
        "overflow": (1.5, 1.0, 1.75, 2.0, 60000.0),
    }
    if odd in unusual:
        scales = [1.0, 1.0] if odd == "overflow" else scales
        scales[draw.integer(0, 1)] = scale = draw.choice(unusual[odd])
        if odd == "shrink" and draw.boolean():
            scales = [scale, scale]
    return scales


def _sizes_or_scales(draw: Draw, odd: str, form: str, dims: Shape) -> Tensor:
    is_scales = form == "scales"
    values: list[float] = [*(_scales(draw, odd) if is_scales else _new_sizes(draw, odd, dims))]
    if odd == "all-axes" or draw.boolean():
        values = [1, *values, 1] if is_scales else [dims[0], *values, dims[3]]
    if odd == "all-axes":
        values[draw.choice((0, 3))] *= 2
    elif odd == "count":
        values = (values * 3)[: draw.choice((3, 0, 5, 1 if is_scales else 6))]
    if odd == "dtype":
        dtype = draw.choice(("float", "float64") if is_scales else ("int64", "int64", "int", "uint32"))
    elif is_scales:
        dtype = "float16" if odd != "inexact" and draw.boolean(20) else "float32"
    else:
        dtype = "int32"
    return constant(values, dtype, (1, len(values)) if odd == "matrix" else None)


@generator("Resize")
def resize(draw: Draw) -> Case:
    odd = flaw(draw, *IMAGE_FLAWS, *_RESIZE_FORMS, "empty", "empty", "overflow", percent=45)
    form = draw.choice(_RESIZE_FORMS.get(odd, ("attributes", "sizes", "scales", "zoom")))
    dims = _image_dims(draw, odd)
    if odd == "inexact":
        dims = (dims[0], 10 * dims[1], 10 * dims[2], dims[3])
    elif odd == "long":
        dims = edges.with_dim((1, 1, 1, 1), draw.integer(1, 2), 2**24 + draw.integer(-1, 3))
    elif odd == "overflow" and form != "attributes":
        dims = edges.with_dim(
            (1, 1, 1, 1), draw.integer(1, 2), draw.choice((2**30 + 1, 3 * 2**29, INT32_MAX, INT32_MAX - 1))
        )
    x = image(draw, dims, odd)
    keeps_ratio = {"preserve_aspect_ratio_": True} if odd == "aspect-ratio" else {}
    if form == "attributes":
        sizes = _new_sizes(draw, odd, dims)
        if odd == "overflow":
            sizes[draw.integer(0, 1)] = draw.choice(edges.PAST_INT32)
        return case(x, new_height_=sizes[0], new_width_=sizes[1], **keeps_ratio)
    if form == "zoom":
        return case(
            x, scalar(draw, draw.choice((0, -1, -3)) if odd == "zoom" else edges.count(draw, 1, 4, 16))
        )
    return case(x, _sizes_or_scales(draw, odd, form, dims), **keeps_ratio)


@generator("CropAndResize")
def crop_and_resize(draw: Draw) -> Case:
    odd = flaw(
        draw,
        *IMAGE_FLAWS,
        "boxes",
        "indices",
        "count",
        "size",
        "float",
        "int64",
        "empty",
        "large",
        percent=40,
    )
    dims = _image_dims(draw, odd)
    x = image(draw, dims, odd)
    count = edges.count(draw, 0 if odd == "empty" else 1, 6, 300)
    box_dims = (
        draw.choice(((count, 5), (count, 2), (count,), (count, 4, 2), ())) if odd == "boxes" else (count, 4)
    )
    boxes = constant((0.5,) * math.prod(box_dims), "float32", box_dims)
    indices = Tensor((edges.other_than(draw, count) if odd == "indices" else count,), "int32")
    sizes = [edges.large(draw), 1] if odd == "large" else _new_sizes(draw, odd, dims)
    if odd == "count":
        sizes = (sizes * 2)[: draw.choice((3, 1, 0, 4))]
    return case(x, boxes, indices, constant(sizes, {"float": "float32", "int64": "int64"}.get(odd, "int32")))


@generator("ROIPooling")
def roi_pooling(draw: Draw) -> Case:
    odd = flaw(draw, *IMAGE_FLAWS, "regions", "caffe-regions", "size", "empty", "large", percent=40)
    dims = _image_dims(draw, odd)
    x = image(draw, dims, odd)
    count = edges.large(draw) if odd == "large" else edges.size(draw)
    regions: Shape = (count, 5, 1, 1) if odd == "caffe-regions" else (count, 5)
    if odd == "regions":
        regions = draw.choice(((count, 4), (count, 6), (count,), (1, count + 1, 5), ()))
    height, width = _new_sizes(draw, odd, (count, 7, 7, dims[3]))
    return case(x, Tensor(regions), pooledH_=height, pooledW_=width, scale_=draw.choice((1.0, 0.0625)))
