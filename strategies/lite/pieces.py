"""Generators for the operators that take a tensor apart, or make one from a shape."""

from nnconform.core.case import Json
from nnconform.core.dtypes import DTYPES
from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.lite.table import RELATIONS
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    distinct,
    given,
    numbers,
    shape,
)
from nnconform.strategies.kernel.operands import thinned
from nnconform.strategies.kernel.reshaping import reshape as kernel_reshape
from nnconform.strategies.kernel.slicing import strided_slice as kernel_strided_slice
from nnconform.strategies.lite.variations import generator


@generator("Split", grows=True)
def split(draw: Draw, dtype: str) -> KernelCase:
    dims, count = any_shape(draw, 1, 6), draw.integer(1, 4)
    axis, form = edges.axis(draw, len(dims)), draw.choice(("equal", "sizes", "sizes", "input", "uneven"))
    sizes = [dims[axis]] + [
        dims[axis] if form in ("equal", "uneven") else draw.integer(1, 4) for _ in range(count - 1)
    ]
    if form == "uneven":
        sizes[-1] = draw.integer(1, sizes[-1])
    elif form != "equal" and count > 1 and draw.boolean(6):
        sizes[draw.integer(0, count - 1)] = 0
    x = distinct(draw, edges.with_dim(dims, axis, sum(sizes)), dtype)
    fields: Json = {"output_num": count, "axis": axis}
    if draw.boolean(15):
        sizes[draw.integer(0, count - 1) if draw.boolean(30) else -1] = -1
    if form == "sizes":
        fields["size_splits"] = sizes
    return case(x, *([given(sizes)] if form == "input" else []), outputs=count, **fields)


@generator("SplitWithOverlap")
def split_with_overlap(draw: Draw, dtype: str) -> KernelCase:
    dims, count = shape(draw, 4), draw.integer(2, 4)
    axis, ratio = draw.integer(0, 3), [draw.integer(1, 3) for _ in range(count)]
    margins = [draw.integer(0, 2) for _ in range(count - 1)]
    return case(
        distinct(draw, edges.with_dim(dims, axis, 2 * sum(ratio) + draw.integer(0, 7)), dtype),
        outputs=count,
        split_dim=axis,
        number_split=count,
        ratio=ratio,
        extend_top=[0, *margins],
        extend_bottom=[*reversed(margins), 0],
    )


@generator("Unstack", grows=True)
def unstack(draw: Draw, dtype: str) -> KernelCase:
    dims, count = any_shape(draw, 1, 6), draw.integer(1, 5)
    axis = edges.axis(draw, len(dims))
    return case(distinct(draw, edges.with_dim(dims, axis, count), dtype), outputs=count, axis=axis)


@generator("BroadcastTo", grows=True)
def broadcast_to(draw: Draw, dtype: str) -> KernelCase:
    dims = any_shape(draw, 1, 7)
    x, target = distinct(draw, thinned(draw, dims), dtype), list(dims)
    if x.shape and draw.boolean(25):  # The input's own dim is kept.
        target[-draw.integer(1, len(x.shape))] = draw.choice((1, -1))
    return (
        case(x, shape=target) if draw.boolean(25) else case(x, given(target, constant=not draw.boolean(25)))
    )


@generator("ConstantOfShape")
def constant_of_shape(draw: Draw, dtype: str) -> KernelCase:
    target = "bool" if draw.boolean(10) else draw.choice(("float32", "int32"))
    value = draw.choice(
        (1.0, 0.0) if target == "bool" else (1.0, 0.0, -7.0, 2.5 if target == "float32" else 65536.0)
    )
    return case(given(any_shape(draw, 1)), data_type=DTYPES[target].id, value=[value])


@generator("Select", grows=True)
def select(draw: Draw, dtype: str) -> KernelCase:
    dims, dtype = any_shape(draw, 1), draw.choice(("float32", "int32"))
    condition = numbers(draw, draw.choice(((), (1,))) if draw.boolean(25) else dims, "bool")
    return case(
        condition, *(distinct(draw, dims, dtype, first, constant=draw.boolean(20)) for first in (0, 500))
    )


@generator("StridedSlice", grows=True)
def strided_slice(draw: Draw, dtype: str) -> KernelCase:
    """The kernel's cases, but the schema has no field for the bounds."""
    drawn = kernel_strided_slice(draw, dtype)
    inputs = list(drawn.inputs)
    if len(inputs) == 1:
        rank = inputs[0].data.ndim
        inputs += [
            given(list(drawn.params.get(name) or ())[:rank]) for name in ("begins_", "ends_", "strides_")
        ]
    return case(*inputs, **RELATIONS["StridedSlice"].to_fields(drawn.params))


@generator("Reshape", grows=True)
def reshape(draw: Draw, dtype: str) -> KernelCase:
    """The kernel's cases, but the schema has no field for the target."""
    drawn = kernel_reshape(draw, dtype)
    target = list(drawn.params.get("shape_") or ())[: drawn.params.get("shape_dim_", 0)]
    return case(*drawn.inputs) if len(drawn.inputs) > 1 else case(*drawn.inputs, given(target))
