"""Generators for the operators that work along an axis."""

from nnconform.core.case import Case
from nnconform.core.dtypes import INT32_MAX
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar, tensor
from nnconform.strategies.shape.integer_inputs import one_integer

_REDUCE_ALL = 7


def _up_to(draw: Draw, dim: int) -> int:
    """A count from 1 to `dim`, or 0 for an empty axis."""
    return dim if dim < 2 or draw.boolean(25) else edges.size(draw, dim)


def _above(draw: Draw, dim: int) -> int:
    return draw.choice((dim + 1, 2 * dim, INT32_MAX))


@generator("Reduce")
def reduce(draw: Draw) -> Case:
    broken = flaw(draw, "axis", "axis", "beyond", "repeat", "matrix", "float", "count", percent=25)
    x = tensor(draw, edges.operand_shape(draw, broken, 1 if broken else 0))
    form = draw.choice(("listed",) * 3 + (("to-end",) if broken else ("to-end", "missing", "empty")))
    to_end = broken == "count" or (form == "to-end" and broken != "repeat")
    params: dict[str, int] = {"keep_dims_": draw.boolean(15 if to_end else 50), "reduce_to_end_": to_end}
    if x.dtype == "bool":
        params["mode_"] = _REDUCE_ALL
    if form in ("missing", "empty"):
        return case(x, *([constant(())] if form == "empty" else []), outputs=1, **params)
    rank = max(x.rank, 1)
    chosen = edges.sample(draw, range(rank), 1 if to_end else draw.integer(1, rank))
    axes = [axis - rank if draw.boolean(30) else axis for axis in chosen]
    dtype = "int32" if broken else edges.index_dtype(draw)
    if broken == "axis":
        axes[draw.integer(0, len(axes) - 1)] = edges.bad_axis(draw, rank)
    elif broken == "beyond":
        axes[0], dtype = axes[0] + draw.choice((-(2**32), 2**32)), "int64"
    elif broken in ("repeat", "count"):
        axes.append(chosen[0] if broken == "repeat" else (chosen[0] + 1) % rank)
    dims = (1, len(axes)) if broken == "matrix" else () if len(axes) == 1 and draw.boolean(30) else None
    return case(x, constant(axes, "float32" if broken == "float" else dtype, dims), outputs=1, **params)


@generator("ArgMinMax")
def arg_min_max(draw: Draw) -> Case:
    broken = flaw(draw, "axis", "under", "above", "empty", percent=25)
    dims = edges.operand_shape(draw, broken, 1 if broken or draw.boolean(80) else 0)
    axis = edges.axis(draw, len(dims))
    count = max(_up_to(draw, dims[axis]), 1) if dims and not broken and draw.boolean(30) else 1
    if broken == "axis":
        axis = edges.bad_axis(draw, len(dims))
    elif broken == "empty":
        dims = edges.with_dim(dims, axis, 0)
    elif broken:
        count = _above(draw, dims[axis]) if broken == "above" else edges.not_positive(draw)
    return case(
        tensor(draw, dims, edges.NUMBER_DTYPES),
        outputs=draw.choice((1, 1, 2)),
        axis_=axis,
        topk_=count,
        keep_dims_=draw.boolean(),
        out_value_=draw.boolean(30),
    )


@generator("TopK")
def top_k(draw: Draw) -> Case:
    broken = flaw(draw, "tensor", "tensor", "tensor", "axis", "negative", "above", "zero")
    dims = edges.operand_shape(draw, broken, 1)
    axis = -1 if draw.boolean(40) else edges.axis(draw, len(dims))
    k = 0 if broken == "zero" else _up_to(draw, dims[axis])
    if broken == "axis":
        dims = () if draw.boolean(15) else dims
        axis = edges.bad_axis(draw, len(dims))
    elif broken in ("negative", "above"):
        k = _above(draw, dims[axis]) if broken == "above" else edges.negative(draw)
    given = one_integer(draw, k, odd=broken == "tensor")
    return case(tensor(draw, dims, edges.NUMBER_DTYPES), given, outputs=2, axis_=axis, sorted_=draw.boolean())


@generator("Cumsum")
def cumsum(draw: Draw) -> Case:
    broken = flaw(draw, "axis", "axis", "missing", percent=15)
    x = tensor(draw, edges.operand_shape(draw, broken, 1 if broken else 0), edges.NUMBER_DTYPES)
    if broken == "missing":
        return case(x)
    if broken:
        return case(x, scalar(draw, edges.bad_axis(draw, x.rank)))
    return case(x, scalar(draw, edges.axis(draw, x.rank), edges.index_dtype(draw)))


@generator("Unique")
def unique(draw: Draw) -> Case:
    dims = edges.plain_shape(draw, edges.other_rank(draw, 1)) if draw.boolean(15) else edges.shape(draw, 1)
    return case(tensor(draw, dims), outputs=2)
