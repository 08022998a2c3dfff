"""Generators for the operators that write at given indices."""

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar, tensor
from nnconform.strategies.shape.integer_inputs import indices, one_integer

_UPDATE_FLAWS = ("scalar", "long", "updates", "updates", "vector", "indices")
_SHAPE_FLAWS = ("int64", "int64", "float32", "matrix", "negative", "rank")


def _misshapen(draw: Draw, dims: Shape) -> Shape:
    """The shape with one dim changed, dropped or added."""
    if not dims or draw.boolean(25):
        return dims[:-1] if dims else (2,)
    axis = draw.integer(0, len(dims) - 1)
    return edges.with_dim(dims, axis, edges.other_than(draw, dims[axis]))


def _indices_and_updates(draw: Draw, broken: str, dims: Shape) -> tuple[Tensor, Shape]:
    coordinates = draw.integer(max(1, len(dims) - MAX_RANK + 1), len(dims))
    room = MAX_RANK - max(len(dims) - coordinates, 1)
    rank = 0 if broken == "vector" else min(draw.choice((1, 1, 2, 3)), room)
    rank = min(edges.count(draw, rank, rank, 7), room) if rank else 0
    batch = tuple([draw.integer(0 if not broken and draw.boolean(3) else 1, 4) for _ in range(rank)])
    if batch and draw.boolean(35):
        batch = (*batch[:-1], edges.size(draw, edges.room(*batch, *dims[coordinates:])))
    updates = batch + dims[coordinates:]
    if broken == "long":
        coordinates, updates = len(dims) + draw.integer(1, 2), batch
    picks = indices(draw, () if broken == "scalar" else (*batch, coordinates), odd=broken == "indices")
    return picks, _misshapen(draw, updates) if broken == "updates" else updates


def _output_dims(draw: Draw, broken: str) -> Shape:
    return (2,) * (MAX_RANK + 1) if broken == "rank" else edges.operand_shape(draw, broken, 1)


def _shape_tensor(draw: Draw, broken: str, dims: Shape) -> Tensor:
    if broken == "negative":
        # The first dim is always indexed, so the updates stay right.
        dims = edges.with_dim(dims, 0, edges.negative(draw))
    dtype = broken if broken in ("int64", "float32") else "int32"
    return constant(dims, dtype, (1, len(dims)) if broken == "matrix" else None)


@generator("ScatterNd")
def scatter_nd(draw: Draw) -> Case:
    broken = flaw(draw, *_UPDATE_FLAWS, *_SHAPE_FLAWS, percent=35)
    dims = _output_dims(draw, broken)
    picks, updates = _indices_and_updates(draw, broken, dims)
    return case(picks, tensor(draw, updates), _shape_tensor(draw, broken, dims))


@generator("ScatterNdUpdate")
def scatter_nd_update(draw: Draw) -> Case:
    broken = flaw(draw, *_UPDATE_FLAWS, "dtype")
    x = tensor(draw, edges.operand_shape(draw, broken, 1))
    picks, updates = _indices_and_updates(draw, broken, x.shape)
    return case(x, picks, x.like(updates, edges.other_dtype(draw, x.dtype) if broken == "dtype" else None))


@generator("UnsortedSegmentSum")
def unsorted_segment_sum(draw: Draw) -> Case:
    broken = flaw(draw, *["tensor"] * 3, "ids", "deep", "scalar", "rank", "negative", "zero", "indices")
    ranks = {"rank": (MAX_RANK, MAX_RANK), "deep": (1, MAX_RANK - 1)}.get(broken, (1, MAX_RANK))
    x = tensor(draw, edges.operand_shape(draw, broken, *ranks), edges.NUMBER_DTYPES)
    covered = () if broken in ("scalar", "rank") else x.shape[: edges.count(draw, 1, 2, x.rank)]
    if broken == "ids":
        axis = draw.integer(0, len(covered) - 1)
        covered = edges.with_dim(covered, axis, edges.other_than(draw, covered[axis]))
    elif broken == "deep":
        covered = (*x.shape, 1)
    count = 0 if broken == "zero" else edges.edge_size(draw, 0 if broken else 8)
    given = one_integer(draw, edges.negative(draw) if broken == "negative" else count, odd=broken == "tensor")
    return case(x, indices(draw, covered, odd=broken == "indices"), given)


@generator("SparseToDense")
def sparse_to_dense(draw: Draw) -> Case:
    broken = flaw(draw, *_SHAPE_FLAWS, "coordinates", "cube", "values", "default", "indices", percent=35)
    dims = _output_dims(draw, broken)
    count = 0 if not broken and draw.boolean(4) else edges.size(draw)
    layout: Shape = (count, len(dims))
    if broken in ("coordinates", "cube"):
        layout = (*layout, 1) if broken == "cube" else (count, edges.other_than(draw, len(dims)))
    elif len(dims) == 1:
        layout = layout[: draw.choice((2, 1, 0))]
        count = count if layout else 1
    values = tensor(
        draw, (count + draw.integer(1, 2),) if broken == "values" else draw.choice(((count,), (count,), ()))
    )
    default = [] if broken == "default" else [scalar(draw, 0, values.dtype)]
    picks = Tensor(layout, "int64") if broken == "int64" else indices(draw, layout, odd=broken == "indices")
    return case(picks, _shape_tensor(draw, broken, dims), values, *default)
