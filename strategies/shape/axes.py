"""Generators for Transpose, Squeeze, Unsqueeze and ExpandDims."""

from nnconform.core.case import Case
from nnconform.core.dtypes import MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, tensor
from nnconform.strategies.shape.integer_inputs import INDEX_FLAWS, from_either_end, index_tensor, place

_LAYOUT_ORDERS = ((0, 2, 3, 1), (0, 3, 1, 2))


def _quantization(draw: Draw) -> dict[str, int]:
    return {"quant_type_": 4} if draw.boolean(4) else {}


@generator("Transpose")
def transpose(draw: Draw) -> Case:
    flaws = ("negative", "none", "four", "matrix", "length", "axis", "repeat")
    broken = flaw(draw, *INDEX_FLAWS, *flaws, percent=40)
    if broken == "four" or (not broken and draw.boolean(20)):
        dims, order = edges.plain_shape(draw, 3 if broken else 4), list(draw.choice(_LAYOUT_ORDERS))
    else:
        dims = edges.operand_shape(draw, broken, 2 if broken else 0)
        order = edges.sample(draw, range(len(dims)), len(dims))
    rank = len(dims)
    if broken == "negative":
        order[place(draw, order)] -= rank
        order = [axis - rank if axis >= 0 and draw.boolean(30) else axis for axis in order]
    elif broken == "none":
        order = []
    elif broken == "length":
        order = list(reversed(range(draw.choice((rank - 1, rank + 1, rank + 2, 19, 20, 21)))))
    elif broken == "axis":
        order[place(draw, order)] = edges.bad_axis(draw, rank)
    elif broken == "repeat":
        kept, lost = edges.sample(draw, range(rank), 2)
        order[lost] = order[kept]
    given = index_tensor(draw, order, broken, (1, rank) if broken == "matrix" else None)
    return case(tensor(draw, dims), given, outputs=1, **_quantization(draw))


@generator("Squeeze")
def squeeze(draw: Draw) -> Case:
    flaws = ("unsorted", "unsorted", "repeat", "scalar", "many", "axis", "not-1")
    broken = flaw(draw, *INDEX_FLAWS, *flaws, percent=40)
    dims = list(edges.operand_shape(draw, broken, 2 if broken else 0))
    rank = len(dims)
    fewest = 2 if broken else 0
    axes = sorted(edges.sample(draw, range(rank), edges.count(draw, fewest, 2, rank)))
    for axis in axes:
        dims[axis] = 1
    if broken == "unsorted":
        axes.reverse()
    elif broken == "repeat":
        axes.insert(draw.integer(0, len(axes)), draw.choice(axes))
    elif broken == "many":
        axes += axes[-1:] * draw.choice((7, 8, 200))
    elif broken == "not-1":
        dims[draw.choice(axes)] = edges.size(draw, 8) + 1
    elif broken == "scalar":
        dims, axes, rank = [], [0], 1
    axes = from_either_end(draw, axes, rank)
    if broken == "axis":
        axes[place(draw, axes)] = edges.bad_axis(draw, rank)
    x = tensor(draw, dims)
    if broken in INDEX_FLAWS or draw.boolean(35):
        return case(x, index_tensor(draw, axes, broken))
    squeezed = case(x, axis_=axes[:MAX_RANK], axis_size_=len(axes))
    if not broken and 0 < rank < MAX_RANK and draw.boolean(10):
        squeezed.before = [[x.like((1, *dims) if draw.boolean() else (1,) * (rank + 1))]]
    return squeezed


@generator("Unsqueeze")
def unsqueeze(draw: Draw) -> Case:
    broken = flaw(draw, "unsorted", "unsorted", "none", "count", "axis", "repeat", "rank", percent=40)
    count = draw.integer(2, 4) if broken or draw.boolean(40) else 1
    if broken == "rank":
        dims = edges.plain_shape(draw, draw.integer(MAX_RANK - count + 1, MAX_RANK))
    else:
        dims = edges.operand_shape(draw, broken, 0, MAX_RANK - count)
    rank = len(dims) + count
    axes = sorted(edges.sample(draw, range(rank), count), reverse=broken == "unsorted")
    if broken == "repeat":
        axes[draw.integer(1, count - 1)] = axes[0]
    axes = from_either_end(draw, axes, rank)
    if broken == "axis":
        axes[place(draw, axes)] = edges.bad_axis(draw, rank)
    elif broken == "none":
        axes, count = [], 0
    elif broken == "count":
        axes, count = [0, 1, 2, 3], draw.choice((5, 6, -1))
    return case(tensor(draw, dims), dims_=axes, num_dim_=count)


@generator("ExpandDims")
def expand_dims(draw: Draw) -> Case:
    broken = flaw(draw, *INDEX_FLAWS, "axis", "axis", "none", "several")
    dims = edges.operand_shape(draw, broken, 0, MAX_RANK - 2 * bool(broken))
    axis = (edges.bad_axis if broken == "axis" else edges.axis)(draw, len(dims) + 1)
    axes = [] if broken == "none" else [axis]
    if broken == "several":
        axes = [edges.axis(draw, len(dims) + 2) for _ in range(2)]
    given = index_tensor(draw, axes, broken, () if len(axes) == 1 and draw.boolean() else None)
    return case(tensor(draw, dims), given, outputs=1, **_quantization(draw))
