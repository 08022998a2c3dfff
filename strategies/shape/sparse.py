"""Generators for the operators on sparse tensors."""

import math
from itertools import accumulate

from nnconform.core.case import Case, Shape, Tensor
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar, tensor
from nnconform.strategies.shape.mismatch import mismatched

_VALUE_DTYPES = ("float32", "float32", "int32")


def _dense_shape(draw: Draw, dims: Shape, dtype: str) -> Tensor:
    given = constant(dims, dtype)
    return given.like() if draw.boolean(25) else given


@generator("SparseReshape")
def sparse_reshape(draw: Draw) -> Case:
    broken = flaw(draw, "indices", "old", "new", "deep", "coordinates", "elements", "int64")
    dtype = "int64" if broken == "int64" else "int32"
    old = edges.plain_shape(draw, edges.rank(draw, 1))
    cut = draw.integer(0, len(old))
    new = draw.choice(((math.prod(old[:cut]), *old[cut:]), (*old[:cut], -1), (math.prod(old),)))
    if broken == "elements":
        new = (math.prod(old) + 1,)
    count = edges.size(draw) if broken else edges.shape(draw, 1)[0]
    layout: Shape = (count, edges.other_than(draw, len(old)) if broken == "coordinates" else len(old))
    if broken == "indices":
        layout = draw.choice(((count,), (), (*layout, 1)))
    shapes = [_dense_shape(draw, dims, dtype) for dims in (old, new)]
    if broken in ("old", "new"):
        shapes[broken == "new"] = Tensor(draw.choice(((1, len(old)), ())), dtype)
    elif broken == "deep":
        shapes[1] = Tensor((1,) * draw.choice((8, 7)), dtype)
    return case(Tensor(layout, dtype), *shapes, outputs=2)


@generator("SparseSegmentSum")
def sparse_segment_sum(draw: Draw) -> Case:
    broken = flaw(draw, "scalar", "ids", "ids", "gap", "negative", "int64", percent=25)
    rank = 0 if broken == "scalar" else draw.choice((2, 2, 1, 3))
    x = tensor(draw, [edges.size(draw, 1024) for _ in range(rank)], _VALUE_DTYPES)
    dtype = "int64" if broken == "int64" else "int32"
    steps = [draw.integer(0, 1) for _ in range(draw.integer(0, 7))]
    ids = constant(accumulate(steps, initial={"gap": 2, "negative": -1}.get(broken, 0)), dtype)
    if broken == "ids":
        return case(x, *map(ids.like, mismatched(draw, [ids.shape] * 2)))
    return case(x, ids.like(), ids if broken in ("gap", "negative") or draw.boolean() else ids.like())


@generator("SparseFillEmptyRows")
def sparse_fill_empty_rows(draw: Draw) -> Case:
    broken = flaw(draw, "indices", "values", "default", "row", "int64", percent=25)
    dtype = "int64" if broken == "int64" else "int32"
    dims = edges.plain_shape(draw, draw.choice((2, 2, 2, 1, 3)))
    count = draw.integer(1, 6)
    points = sorted([draw.integer(0, dim - 1) for dim in dims] for _ in range(count))
    if broken == "row":
        points[-1][0] = dims[0]
    indices = constant([each for point in points for each in point], dtype, (count, len(dims)))
    if broken == "indices":
        indices = indices.like(draw.choice(((count,), (count, len(dims) + 1), (count, len(dims), 1))))
    elif broken != "row" and draw.boolean():
        indices = indices.like()
    values = tensor(draw, (count + (broken == "values"),), _VALUE_DTYPES)
    default = constant((0, 0), values.dtype) if broken == "default" else scalar(draw, 0, values.dtype)
    return case(indices, values, constant(dims, dtype), default, outputs=draw.choice((4, 3)))
