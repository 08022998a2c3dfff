"""Generators for Slice, StridedSlice, Crop and Pad."""

from nnconform.core.dtypes import INT32_MAX
from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.shape.specs.strided_slice import MASKS
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    distinct,
    generator,
    given,
    numbers,
    resized,
    shape,
)
from nnconform.strategies.kernel.from_shapes import from_shape_generator
from nnconform.strategies.kernel.large import elements


def _span(draw: Draw, dim: int) -> tuple[int, int]:
    """A start and a length within a dim. Half of them are the whole dim."""
    if not dim or not draw.boolean():
        return 0, dim
    start = draw.integer(0, dim - 1)
    return start, draw.integer(1, dim - start)


@generator("SliceFusion")
def slice_(draw: Draw, dtype: str) -> KernelCase:
    dims = shape(draw, 4) if draw.boolean(20) else any_shape(draw, 1, 6, empty=2)
    axes = edges.sample(draw, range(len(dims)), len(dims)) if draw.boolean(15) else list(range(len(dims)))
    spans = [_span(draw, dims[axis]) for axis in axes]
    sizes = [-1 if draw.boolean(15) else 0 if draw.boolean(1) else size for _, size in spans]
    constant = not draw.boolean(20)
    begins = given([start for start, _ in spans], constant=constant)
    return case(distinct(draw, dims, dtype), begins, given(sizes, constant=constant), axis_=axes)


@generator("Crop")
def crop(draw: Draw, dtype: str) -> KernelCase:
    dims = shape(draw, draw.choice((2, 3, 1, 5)) if draw.boolean(20) else 4)
    axis = draw.integer(max(len(dims) - 4, 0), len(dims) - 1)
    spans = [_span(draw, dim) for dim in dims[axis:]]
    offsets = [start for start, _ in spans]
    if draw.boolean(25):
        offsets = [min(offsets)] * draw.integer(0, 1)
    reference = numbers(draw, (*dims[:axis], *(size for _, size in spans)), dtype)
    axis -= len(dims) * draw.boolean(12)
    return case(
        distinct(draw, dims, dtype), reference, axis_=axis, offset_=offsets, offset_size_=len(offsets)
    )


def _stride_entry(draw: Draw, dim: int, may_reverse: bool) -> tuple[int, int, int]:
    start, size = _span(draw, dim)
    stride = draw.integer(2, 3) if draw.boolean(20) else 1
    if may_reverse and draw.boolean():
        return start + size - 1, start - 1 - dim, -stride
    end = draw.choice((dim + 1, INT32_MAX - 8)) if draw.boolean(3) else start + size
    return start - dim * draw.boolean(15), end, stride


@generator("StridedSlice")
def strided_slice(draw: Draw, dtype: str) -> KernelCase:
    if draw.boolean(20):
        return from_shape_generator(draw, "StridedSlice", dtype)
    dims = any_shape(draw, 1, 7, empty=2)
    is_cube = not elements(draw) and draw.boolean(20)
    if is_cube:  # Slicing the wrong axis of a cube keeps the output's size.
        dims = (draw.integer(2, 3),) * draw.integer(2, 4)
    x, may_reverse = distinct(draw, dims, dtype), draw.boolean(20)
    entries = [_stride_entry(draw, dim, may_reverse) for dim in dims]
    form, constant = (
        draw.choice(("masks", "masks", "onnx", "masks", "onnx", "attribute")),
        not draw.boolean(15),
    )
    if form == "onnx":
        axes = edges.sample(draw, range(len(dims)), draw.integer(1, len(dims)))
        starts, stops, steps = zip(*(entries[axis] for axis in axes), strict=True)
        return case(x, *(given(each, constant=constant) for each in (starts, stops, axes, steps)))
    roles = [draw.choice((0, 1, 4)) if draw.boolean(25) else -1 for _ in dims]  # Each is a place in MASKS.
    if form == "attribute":
        roles = [-1] * len(dims)
    elif is_cube or draw.boolean(45):
        at, role = draw.integer(0, len(dims) - 1), draw.choice((3, 2))
        taken = draw.integer(0, 2) if role == 2 else 0
        entries[at : at + taken], roles[at : at + taken] = [(0, 1, 1)], [role]
    elif draw.boolean(15):
        del entries[draw.integer(1, len(dims)) :]
    if 0 in dims:
        roles = [-1 if role == 4 else role for role in roles]
    entries = [(e[0], e[0] + 1, 1) if role == 4 else e for e, role in zip(entries, roles, strict=False)]
    begins, ends, strides = map(list, zip(*entries, strict=True))
    if form == "attribute":
        if draw.boolean(30):
            begins[-1], ends[-1], strides[-1] = -dims[-1], -dims[-1] // 2, 1
        drawn = case(x, begins_=begins, ends_=ends, strides_=strides, num_axes_=len(dims))
        drawn.before = [resized(draw, [x])] if draw.boolean(40) else ()  # Inference rewrites these fields.
        return drawn
    masks = dict.fromkeys(MASKS, 0)
    for place, role in enumerate(roles[: len(entries)]):
        masks[MASKS[role]] |= (role >= 0) << place
    inputs = [given(each, constant=constant) for each in (begins, ends, strides)]
    return case(x, *inputs, **{name: mask for name, mask in masks.items() if mask})


@generator("PadFusion")
def pad(draw: Draw, dtype: str) -> KernelCase:
    mode = draw.choice((0, 1, 2, 0))
    dims = any_shape(draw, 1, 6, empty=4 * (not mode))
    oddity = edges.flaw(draw, "wide" if mode else "negative", percent=8)
    paddings = [[0, 0] for _ in dims]
    for _ in range(draw.integer(1, 3)):
        axis = draw.integer(0, len(dims) - 1)
        widest = max(dims[axis] // 4, 1) if elements(draw) else 4
        most = min(dims[axis] - (mode == 1), widest) if mode and not oddity else widest
        paddings[axis] = [draw.integer(0, most), draw.integer(0, most)]
    if oddity == "negative":
        paddings[-1][draw.integer(0, 1)] = -min(dims[-1], 1)
    listed = paddings if draw.boolean() else [width for pair in paddings for width in pair]
    inputs = [distinct(draw, dims, dtype), given(listed, constant=not draw.boolean(15))]
    value = 0.0 if mode else draw.choice((0.0, -1.5, 1000.0, 0.0, 2.0**-18))
    if mode or not draw.boolean(30):
        return case(*inputs, pad_mode_=mode, constant_value_=value)
    return case(*inputs, given(value, dtype, constant=not draw.boolean(30)), pad_mode_=mode)
