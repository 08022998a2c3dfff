"""Generators for the operators that look elements up."""

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar, tensor
from nnconform.strategies.shape.integer_inputs import indices, one_integer


def _batch(draw: Draw, broken: str, other_dims: int, most: int = MAX_RANK) -> Shape:
    """The dims that the indices add to the output's other dims; too many for the flaw "rank"."""
    room = MAX_RANK - other_dims
    if broken == "rank":
        return tuple([draw.integer(1, 2) for _ in range(min(room + 1, most))])
    rank = min(draw.choice((1, 2, 1, 0, 3, MAX_RANK)), room, most)
    if broken or draw.boolean(45):
        return tuple([draw.integer(1, 3) for _ in range(rank)])
    return edges.shape(draw, rank)


@generator("Gather")
def gather(draw: Draw) -> Case:
    broken = flaw(draw, "tensor", "tensor", "tensor", "axis", "rank", "indices", "stray")
    dims = edges.operand_shape(draw, broken, 2 if broken == "rank" else 0 if broken == "axis" else 1)
    axis = edges.bad_axis(draw, len(dims)) if broken == "axis" else edges.axis(draw, len(dims))
    if broken == "stray":
        picks = constant((0, draw.choice((dims[axis], -dims[axis] - 1))))
    elif not broken and draw.boolean(15):
        picks = constant(
            [
                draw.integer(-dims[axis], dims[axis] - 1) if dims[axis] else 0
                for _ in range(draw.integer(1, 4))
            ],
            edges.index_dtype(draw),
        )
    else:
        picks = indices(draw, _batch(draw, broken, max(len(dims) - 1, 0)), odd=broken == "indices")
    given = one_integer(draw, axis, odd=broken == "tensor")
    if draw.boolean(15):
        x = tensor(draw, dims, ("int8", "int16", "float16"))
        return case(x, picks, given, quant_type_=draw.choice((4, 6, 5)))
    return case(tensor(draw, dims), picks, given)


@generator("GatherNd")
def gather_nd(draw: Draw) -> Case:
    broken = flaw(draw, "scalar", "long", "rank", "indices", percent=25)
    x = tensor(draw, edges.operand_shape(draw, broken, 3 if broken == "rank" else 1))
    coordinates = 1 if broken == "rank" else draw.integer(0 if not broken and draw.boolean(5) else 1, x.rank)
    batch = _batch(draw, broken, x.rank - coordinates, MAX_RANK - 1)
    if broken == "long":
        coordinates = x.rank + draw.choice((1, 2, 100))
    return case(
        x, indices(draw, () if broken == "scalar" else (*batch, coordinates), odd=broken == "indices")
    )


@generator("EmbeddingLookup")
def embedding_lookup(draw: Draw) -> Case:
    broken = flaw(draw, "scalar", "rows", "table-rank", "rank", "dtype", "indices", percent=25)
    first = tensor(draw, edges.operand_shape(draw, broken, 2 if broken else 1))
    row = first.shape[1:]
    tables = [first, *[first.like((edges.size(draw), *row)) for _ in range(edges.count(draw, 0, 1, 12))]]
    if broken == "scalar":
        tables[draw.integer(0, len(tables) - 1)] = first.like(())
    elif broken == "rows":
        axis = draw.integer(1, first.rank - 1)
        tables.append(
            first.like(edges.with_dim(first.shape, axis, edges.other_than(draw, first.shape[axis])))
        )
    elif broken == "table-rank":
        tables.append(first.like(first.shape[:-1]))
    elif broken == "dtype":
        tables.append(first.like(dtype=edges.other_dtype(draw, first.dtype)))
    return case(*tables, indices(draw, _batch(draw, broken, len(row)), odd=broken == "indices"))


@generator("OneHot")
def one_hot(draw: Draw) -> Case:
    broken = flaw(
        draw, *["tensor"] * 4, "axis", "negative", "zero", "few", "many", "rank", "indices", percent=35
    )
    dims = (
        edges.plain_shape(draw, MAX_RANK)
        if broken == "rank"
        else edges.operand_shape(draw, broken, 0, MAX_RANK - 1)
    )
    rank = len(dims) + 1
    axis = draw.integer(-1, rank - 1) if broken or draw.boolean(85) else edges.axis(draw, rank)
    depth = 0 if broken == "zero" else edges.edge_size(draw, 0 if broken else 8)
    dtype = draw.choice((*edges.NUMBER_DTYPES, "bool"))
    values = [constant((0, 1), dtype)] if draw.boolean(40) else [scalar(draw, on, dtype) for on in (1, 0)]
    if broken in ("few", "many"):
        values[-1] = constant([0] * (values[-1].size + (1 if broken == "many" else -1)), dtype)
    return case(
        indices(draw, dims, odd=broken == "indices"),
        one_integer(draw, edges.negative(draw) if broken == "negative" else depth, odd=broken == "tensor"),
        *values,
        axis_=edges.bad_axis(draw, rank) if broken == "axis" else axis,
    )


@generator("InvertPermutation")
def invert_permutation(draw: Draw) -> Case:
    broken = flaw(draw, "rank", "float32", "int64", "repeat", percent=20)
    if broken == "rank":
        return case(Tensor(edges.plain_shape(draw, edges.other_rank(draw, 1)), "int32"))
    if broken == "repeat":
        order = edges.sample(draw, range(length := draw.integer(2, 8)), length)
        order[draw.integer(1, length - 1)] = draw.choice((order[0], length, -1))
        return case(constant(order))
    if broken or draw.boolean():
        length = edges.count(draw, 1, 16, 64)
        return case(constant(edges.sample(draw, range(length), length), broken or "int32"))
    return case(tensor(draw, edges.shape(draw, 1), ("int32",)))
