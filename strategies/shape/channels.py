"""Generators for the operators that move, group, sample or convolve channels."""

from nnconform.core.case import Case, OutputSlot, Shape, Tensor
from nnconform.core.dtypes import FORMATS
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, tensor
from nnconform.strategies.shape.mismatch import mismatched

_LAYOUTS = ("NHWC", "NCHW", "NC4HW4", "NC8HW8")
_FILTER_LAYOUTS = ("KHWC", "KCHW", "CKHW", "CHWK", "HWKC", "HWCK")


@generator("FormatTranspose")
def format_transpose(draw: Draw) -> Case:
    odd = flaw(draw, "rank", "rank", "source", "target", "stale", "id")
    dims = (
        edges.shape(draw, edges.other_rank(draw, 4))
        if odd == "rank"
        else edges.operand_shape(draw, odd, 4, 4)
    )
    x = tensor(draw, dims, edges.MOSTLY_FLOATS, _FILTER_LAYOUTS if odd == "source" else _LAYOUTS)
    target = FORMATS[draw.choice(_FILTER_LAYOUTS if odd == "target" else _LAYOUTS)]
    return case(
        x,
        src_format_=FORMATS[draw.choice(_LAYOUTS) if odd == "stale" else x.format],
        dst_format_=draw.choice((len(FORMATS), 100)) if odd == "id" else target,
    )


@generator("GroupNorm")
def group_norm(draw: Draw) -> Case:
    broken = flaw(draw, "groups", "vector", "indivisible", "scale", "per-group", "bare", "rank", "layout")
    groups = draw.choice((2, 4, 8, 32) if broken else (1, 2, 4, 8, 32))
    channels = groups * draw.integer(2 if broken else 1, 8) + (broken == "indivisible")
    rank = draw.choice((2, 3, 5)) if broken == "rank" else 4
    dims = edges.with_dim(
        edges.operand_shape(draw, broken, rank, rank), -1 if broken == "layout" else 1, channels
    )
    if broken == "vector":
        dims = dims[1 : draw.integer(1, 2)]
    x = tensor(draw, dims, edges.MOSTLY_FLOATS, ("NHWC",) if broken == "layout" else ("NCHW",))
    affine: list[Shape] = [(groups if broken == "per-group" else channels,)] * 2
    if broken in ("scale", "bare"):
        affine = mismatched(draw, affine) if broken == "scale" else affine[: draw.integer(0, 1)]
    return case(
        x,
        *map(x.like, affine),
        num_groups_=edges.not_positive(draw) if broken == "groups" else groups,
        affine_=bool(affine),
    )


@generator("GridSampler")
def grid_sampler(draw: Draw) -> Case:
    broken = flaw(draw, "matrix", "unusual-rank", "rank", "batch", "coordinates", "dtype")
    rank = draw.choice({"matrix": (2,), "unusual-rank": (3, 6, 8)}.get(broken, (4, 4, 5)))
    x = tensor(
        draw, edges.operand_shape(draw, broken, rank, rank), edges.MOSTLY_FLOATS, ("NCHW", "NCHW", "NHWC")
    )
    spatial = rank - 2 + (draw.choice((1, -1)) if broken == "rank" else 0)
    grid = (
        edges.other_than(draw, x.shape[0]) if broken == "batch" else x.shape[0],
        *edges.plain_shape(draw, spatial),
        edges.other_than(draw, spatial) if broken == "coordinates" else spatial,
    )
    return case(x, x.like(grid, "int32" if broken == "dtype" else None))


@generator("Conv3d")
def conv3d(draw: Draw) -> Case:
    broken = flaw(draw, "rank", "unstored", percent=15)
    batch, channels, filters = (edges.size(draw) for _ in range(3))
    kernel, sizes = edges.plain_shape(draw, 3), edges.plain_shape(draw, 3)
    space = [size + extent - 1 for size, extent in zip(sizes, kernel, strict=True)]
    x = tensor(draw, (batch, channels, *space[broken == "rank" :]), edges.MOSTLY_FLOATS, ("NCDHW",))
    bias = [Tensor((filters,), x.dtype)] if draw.boolean() else []
    stored = OutputSlot(None if broken == "unstored" else (batch, filters, *sizes), x.dtype, x.format)
    return Case("", {}, (x, x.like((filters, channels, *kernel)), *bias), [stored])
