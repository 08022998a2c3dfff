"""Generators for the operators on one tensor."""

from nnconform.core.case import Case
from nnconform.core.dtypes import DTYPES, INT32_MAX
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, tensor
from nnconform.strategies.shape.integer_inputs import one_integer

_USUAL_DTYPES = ("float32", "float16", "int32", "int64", "int8", "uint8", "bool")
_UNUSUAL_DTYPES = tuple(sorted(set(edges.DATA_DTYPES) - set(_USUAL_DTYPES)))


@generator("CommonWithOneInput", "IsFinite", "Shape", "Size", "Rank")
def one_tensor(draw: Draw) -> Case:
    return case(tensor(draw, edges.any_shape(draw)))


@generator("Common")
def common(draw: Draw) -> Case:
    """One input as for Abs, or with the bounds of a Clip or the statistics of a BatchNorm."""
    x = tensor(draw, edges.any_shape(draw))
    count = draw.choice((0, 0, 0, 1, 2, 3, 4))
    if not count:
        return case(x)
    return case(x, *[tensor(draw, draw.choice(((), x.shape[-1:], x.shape)))] * count)


@generator("CommonWithNHWC")
def common_with_nhwc(draw: Draw) -> Case:
    broken = flaw(draw, "layout", "rank", percent=15)
    dims = (
        edges.plain_shape(draw, edges.other_rank(draw, 4))
        if broken == "rank"
        else edges.image_shape(draw)
        if draw.boolean(40)
        else edges.shape(draw, 4)
    )
    return case(tensor(draw, dims, formats=("NCHW", "NC4HW4", "KHWC") if broken == "layout" else ("NHWC",)))


@generator("Cast")
def cast(draw: Draw) -> Case:
    broken = flaw(draw, "tensor", "tensor", "id", "source", "target")
    x = tensor(
        draw, edges.operand_shape(draw, broken), _UNUSUAL_DTYPES if broken == "source" else _USUAL_DTYPES
    )
    target = DTYPES[draw.choice(_UNUSUAL_DTYPES if broken == "target" else _USUAL_DTYPES)].id
    if broken == "id":
        # 1 and 7 are ONNX's ids for float32 and int64.
        target = draw.choice((0, 1, 7, -1, 1000, INT32_MAX))
    return case(x, one_integer(draw, target, odd=broken == "tensor"))


@generator("Dropout")
def dropout(draw: Draw) -> Case:
    return case(tensor(draw, edges.any_shape(draw), edges.MOSTLY_FLOATS), outputs=draw.integer(1, 2))


@generator("Glu")
def glu(draw: Draw) -> Case:
    broken = flaw(draw, "axis", "odd", percent=20)
    dims = edges.operand_shape(draw, broken, 0 if broken == "axis" else 1)
    if broken == "axis":
        return case(tensor(draw, dims, edges.NUMBER_DTYPES), axis_=edges.bad_axis(draw, len(dims)))
    axis = draw.choice((-1, 0)) if draw.boolean(30) else edges.axis(draw, len(dims))
    even = dims[axis] - dims[axis] % 2 if dims[axis] != 1 else 2
    return case(
        tensor(draw, edges.with_dim(dims, axis, even - 1 if broken else even), edges.NUMBER_DTYPES),
        axis_=axis,
    )
