"""Generators for the operators that keep, replace or pick single elements."""

from nnconform.core.case import Case, Tensor
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar, tensor
from nnconform.strategies.shape.integer_inputs import indices
from nnconform.strategies.shape.scatter import scatter_nd_update

generator("CustomTensorScatterMax")(scatter_nd_update)


def _not_one_integer(draw: Draw) -> Tensor:
    return draw.choice((constant(()), constant((0, 0)), constant((0,), "float32")))


@generator("CustomIsInf")
def is_inf(draw: Draw) -> Case:
    return case(tensor(draw, edges.any_shape(draw)))


@generator("CustomMaskedFill")
def masked_fill(draw: Draw) -> Case:
    broken = flaw(draw, "smaller", "larger", "incompatible", "mask", "value")
    x = tensor(draw, edges.operand_shape(draw, broken, 1 if broken else 0), edges.NUMBER_DTYPES)
    mask = Tensor(x.shape, "int32" if broken == "mask" else "bool")
    if broken in ("smaller", "larger", "incompatible"):
        axis, dim = edges.axis(draw, x.rank), edges.size(draw) + 1
        own, masked = {"smaller": (dim, 1), "larger": (1, dim), "incompatible": (dim, dim + 1)}[broken]
        x, mask = x.like(edges.with_dim(x.shape, axis, own)), mask.like(edges.with_dim(x.shape, axis, masked))
    return case(x, mask, constant((0, 0), x.dtype) if broken == "value" else scalar(draw, 0, x.dtype))


@generator("TriuTril")
def triu_tril(draw: Draw) -> Case:
    broken = flaw(draw, "rank", "diagonal", percent=20)
    x = tensor(draw, edges.operand_shape(draw, broken, *((0, 1) if broken == "rank" else (2,))))
    if broken == "diagonal":
        return case(x, _not_one_integer(draw))
    return case(x, scalar(draw, draw.integer(-3, 3), edges.index_dtype(draw))) if draw.boolean() else case(x)


@generator("GatherD")
def gather_d(draw: Draw) -> Case:
    broken = flaw(draw, "rank", "axis", "longer", "scalar", "tensor", "indices")
    ranks = {"scalar": (0, 0), "longer": (2, 4), "rank": (1, 4)}.get(broken, (1,))
    dims = edges.operand_shape(draw, broken, *ranks)
    axis = edges.axis(draw, len(dims))
    picked = tuple([draw.integer(1, dim) if dim and draw.boolean(25) else dim for dim in dims])
    if dims and dims[axis]:
        picked = edges.with_dim(picked, axis, edges.size(draw))
    if broken == "rank":
        picked = picked[1:] if draw.boolean() else (*picked, 2)
    elif broken == "longer":
        beside = (axis + 1) % len(dims)
        picked = edges.with_dim(picked, beside, dims[beside] + draw.integer(1, 3))
    elif broken == "axis":
        axis = edges.bad_axis(draw, len(dims))
    operands = (
        _not_one_integer(draw) if broken == "tensor" else scalar(draw, axis),
        indices(draw, picked, odd=broken == "indices"),
    )
    if not broken and draw.boolean(10):
        return case(tensor(draw, dims, ("int8", "int16")), *operands, quant_type_=4)
    return case(tensor(draw, dims), *operands)
