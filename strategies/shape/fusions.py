"""Generators for the operators that the runtime fuses from a sum and its neighbours."""

from nnconform.core.case import Case, OutputSlot, Tensor
from nnconform.core.dtypes import INT32_MAX, INT32_MIN, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar, tensor

_FLOAT32 = ("float32",)


@generator("CastGatherReduceFusion")
def cast_gather_reduce(draw: Draw) -> Case:
    broken = flaw(draw, "tensor", "axis", "vector", "deep", "unfused", "unfused")
    rank = {"vector": 1, "deep": MAX_RANK}.get(broken) or draw.choice((2, 2, 2, 1, 3))
    table = tensor(draw, edges.operand_shape(draw, broken, rank, rank), _FLOAT32)
    picked = draw.integer(0, 1) if broken == "vector" else draw.integer(1, 3) if broken == "unfused" else 2
    indices = Tensor(edges.plain_shape(draw, picked), edges.index_dtype(draw))
    if broken == "tensor":
        return case(table, indices, draw.choice((constant(()), constant((0, 0)), constant((0,), "int64"))))
    axis = edges.bad_axis(draw, rank) if broken == "axis" else edges.axis(draw, rank) if broken else 0
    return case(table, indices, scalar(draw, axis))


@generator("ReduceConcatFusion")
def reduce_concat(draw: Draw) -> Case:
    broken = flaw(draw, "matrices", "rank", "batch", "dtype", "width", "wide", "deep")
    batch = edges.size(draw) if broken else edges.shape(draw, 1)[0]
    width = draw.choice((16, 32, 64, 128))
    # The runtime fuses 20 sums or more, but fewer make the same call.
    count = draw.integer(2, 4) if broken else draw.choice((1, 2, 3, 20, 26))
    first = tensor(draw, (batch, 1 if broken or draw.boolean() else edges.size(draw), width), _FLOAT32)
    inputs = [first, *[first.like((batch, draw.integer(1, 8), width)) for _ in range(count - 1)]]
    if broken in ("matrices", "deep"):
        inputs = [each.like(each.shape[:2] if broken == "matrices" else (*each.shape, 2)) for each in inputs]
    elif broken == "wide":
        inputs = [first.like((1, 1, draw.choice((2**30, INT32_MAX))))] * count
    elif broken == "dtype":
        inputs[-1] = first.like(dtype=draw.choice(("float16", "int32")))
    elif broken:
        dims = {"rank": (batch, width), "batch": (batch + 1, 1, width), "width": (batch, 1, 5)}
        inputs[-1] = first.like(dims[broken])
    return case(*inputs)


@generator("SplitReduceConcatFusion")
def split_reduce_concat(draw: Draw) -> Case:
    broken = flaw(draw, "axis", "axis", "negative", "count", "sizes")
    dims = edges.operand_shape(draw, broken, 1)
    axis, count = draw.integer(max(len(dims) - 2, 0) if broken else 0, len(dims) - 1), draw.integer(1, 6)
    is_equal = draw.boolean(30)
    sizes = [edges.size(draw)] * count if is_equal else [edges.size(draw) for _ in range(count)]
    x = tensor(draw, edges.with_dim(dims, axis, sum(sizes) + (broken == "sizes")), _FLOAT32)
    if broken == "axis":
        axis = draw.choice((x.rank, MAX_RANK, INT32_MAX, INT32_MIN))
    params = {
        "split_dim_": axis - x.rank if broken == "negative" else axis,
        "num_split_": draw.choice((0, -1)) if broken == "count" else count,
        "split_sizes_": [0] * count if is_equal else sizes,
    }
    return Case("", params, (x,), [OutputSlot(dtype=x.dtype)])
