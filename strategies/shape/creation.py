"""Generators for fills, random numbers and sequences."""

import math

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import DTYPES, INT32_MAX, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar, tensor
from nnconform.strategies.shape.core import float_range, integer_range


def _outside_int32(draw: Draw) -> int:
    return -(2**32) + 2 if draw.boolean(20) else draw.choice(edges.PAST_INT32)


def _shape_tensor(draw: Draw, usual_dtypes: tuple[str, ...] = ("int32",)) -> Tensor:
    odd = flaw(draw, "negative", "float", "long", "outside", "int64", "narrow", "not-1d", percent=40)
    if not odd:
        return constant(edges.any_shape(draw), draw.choice(usual_dtypes))
    count = MAX_RANK + draw.integer(1, 3) if odd == "long" else draw.integer(1, 4)
    dims = (
        edges.plain_shape(draw, count) if odd == "int64" else tuple(draw.integer(1, 5) for _ in range(count))
    )
    if odd == "negative":
        dims = edges.with_dim(dims, draw.integer(0, count - 1), edges.negative(draw))
    elif odd == "outside":
        return constant(edges.with_dim(dims, draw.integer(0, count - 1), _outside_int32(draw)), "int64")
    elif odd == "not-1d":
        return constant(dims, dims=() if count == 1 else draw.choice(((1, count), (count, 1))))
    elif odd == "narrow":
        return constant(dims, draw.choice(("int8", "int16", "uint32", "int", "uint8", "uint64")))
    return constant(dims, {"float": "float32", "int64": "int64"}.get(odd, "int32"))


def _fill_inputs(draw: Draw) -> tuple[Tensor, Tensor]:
    """A value and the dims to fill."""
    value: Shape = draw.choice(((), (), (1,)))
    if not draw.boolean(10):
        return tensor(draw, value), _shape_tensor(draw)
    dims = edges.plain_shape(draw, draw.integer(1, 3))
    value = draw.choice((dims[-1:], (dims[-1] + 1,), (2, *dims), (0,)))
    return tensor(draw, value), constant(dims)


@generator("Fill")
def fill(draw: Draw) -> Case:
    return case(*_fill_inputs(draw))


@generator("FillV2")
def fill_v2(draw: Draw) -> Case:
    return case(*reversed(_fill_inputs(draw)))


@generator("ConstantOfShape")
def constant_of_shape(draw: Draw) -> Case:
    dtype = draw.choice(edges.DATA_DTYPES)
    return case(_shape_tensor(draw, ("int32", "int64")), data_type_=DTYPES[dtype].id)


@generator("RandomStandardNormal", "UniformReal")
def random_of_shape(draw: Draw) -> Case:
    return case(_shape_tensor(draw))


@generator("RandomNormal")
def random_normal(draw: Draw) -> Case:
    return case(tensor(draw, edges.any_shape(draw), edges.MOSTLY_FLOATS))


@generator("LinSpace")
def lin_space(draw: Draw) -> Case:
    odd = flaw(
        draw,
        *("negative", "zero", "vector", "mixed", "float", "int64", "narrow", "outside", "counts"),
        percent=40,
    )
    dtype = draw.choice(("float32", "float32", "float16", "float64"))
    bounds = [scalar(draw, draw.choice((0.0, 1.0, -1.0, 0.5, 100.0)), dtype) for _ in range(2)]
    if odd == "mixed":
        bounds[1] = scalar(draw, 1)
    elif odd == "vector":
        bounds[draw.integer(0, 1)] = constant([1.0] * draw.choice((2, 3, 0)), dtype)
    elif draw.boolean(30):
        bounds = [bound.like() for bound in bounds]
    count = edges.edge_size(draw)
    if odd == "counts":
        return case(*bounds, constant([count] * draw.choice((2, 0))))
    if odd == "narrow":
        return case(*bounds, scalar(draw, draw.integer(1, 100), draw.choice(("int8", "int16"))))
    if odd in ("negative", "zero", "outside"):
        count = 0 if odd == "zero" else edges.negative(draw) if odd == "negative" else _outside_int32(draw)
    count_dtype = {"float": "float32", "int64": "int64", "outside": "int64"}.get(odd, "int32")
    return case(*bounds, scalar(draw, count, count_dtype))


def _plain_row(draw: Draw, is_float: bool) -> tuple[float, float, float]:
    start, delta = draw.integer(-5, 5), draw.choice((1, 2, 3, -1, -2))
    span = edges.count(draw, -1, 30, 2**16)
    return start, start + (span if delta > 0 else -span), delta / 2 if is_float else delta


def _ragged_rows(draw: Draw, is_float: bool, broken: str) -> list[tuple[float, float, float]]:
    if broken == "total":
        return [(0, draw.choice((2**30, INT32_MAX - 127)), 1)] * draw.integer(2, 4)
    rows = [_plain_row(draw, is_float) for _ in range(edges.count(draw, 1, 4, 32))]
    index = draw.integer(0, len(rows) - 1)
    if broken == "zero":
        rows[index] = (0, 1, 0)
    elif broken == "not-finite" and is_float:
        odd = draw.choice((math.nan, math.inf, -math.inf))
        rows[index] = draw.choice(((odd, 1, 1), (0, odd, 1), (0, 1, odd)))
    elif broken == "far":
        far = 3e38 if is_float else 2 * 10**9
        rows[index] = draw.choice(((-far, far, far // 2), (-far, far, 1), (far, 0, 1)))
    elif not broken and draw.boolean(45):
        rows[index] = float_range(draw) if is_float else integer_range(draw)
    return rows


@generator("RaggedRange")
def ragged_range(draw: Draw) -> Case:
    broken = flaw(
        draw, "zero", "not-finite", "far", "total", "rank", "rows", "mixed", "type", "empty", percent=40
    )
    dtype = draw.choice(("int32", "float32"))
    if broken == "type":
        dtype = draw.choice(("int64", "float64", "int", "float", "bool"))
    is_float = dtype.startswith("float")
    rows = [(False, True, True)] if dtype == "bool" else _ragged_rows(draw, is_float, broken)
    columns = list(zip(*rows, strict=True))
    inputs = [
        constant(column[:1], dtype, ()) if draw.boolean(25) else constant(column, dtype) for column in columns
    ]
    index = draw.integer(0, 2)
    if broken == "rank":
        inputs[index] = constant(columns[index] * 2, dtype, (len(rows), 2))
    elif broken == "rows":
        inputs[index - 1] = constant(columns[index - 1], dtype)
        inputs[index] = constant([1] * edges.other_than(draw, len(rows)), dtype)
    elif broken == "mixed":
        other = draw.choice(("int32" if is_float else "float32", "int64", "int8"))
        inputs[index] = constant([1] * len(rows), other)
    elif broken == "empty":
        inputs = [
            constant((), dtype) if i == index or bound.shape else bound for i, bound in enumerate(inputs)
        ]
    return case(*inputs, outputs=2)
