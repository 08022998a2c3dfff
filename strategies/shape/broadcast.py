"""Generators for the operators that broadcast."""

import math

from nnconform.core.case import Case, Shape
from nnconform.core.dtypes import MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, tensor


def _stretching_to(draw: Draw, dims: Shape, *, same_rank: bool = False) -> Shape:
    """A shape that broadcasts to `dims`."""
    if not same_rank and draw.boolean(40):
        dims = dims[draw.integer(0, len(dims)) :]
    ones = draw.integer(0, 2 ** len(dims) - 1) if draw.boolean(60) else 0
    return tuple([1 if ones >> axis & 1 else dim for axis, dim in enumerate(dims)])


def _clashing(draw: Draw, dims: Shape) -> tuple[Shape, Shape, Shape]:
    """Shapes that differ in one dim: two that do not broadcast, and one with a 1 there."""
    dims = dims or (2,)
    axis = draw.integer(0, len(dims) - 1)
    dim = max(dims[axis], 2)
    other = draw.choice((dim + 1, 2 * dim))
    return edges.with_dim(dims, axis, dim), edges.with_dim(dims, axis, other), edges.with_dim(dims, axis, 1)


def _operand_shapes(draw: Draw, broken: str, count: int) -> list[Shape]:
    dims = edges.operand_shape(draw, broken)
    if broken == "clash":
        return edges.sample(draw, _clashing(draw, dims)[:count], count)
    return [_stretching_to(draw, dims) for _ in range(count)]


@generator("Arithmetic", "ArithmeticCompare")
def arithmetic(draw: Draw) -> Case:
    broken = flaw(draw, "clash", "clash", "dtype", percent=20)
    first, second = _operand_shapes(draw, broken, 2)
    a = tensor(draw, first)
    dtype = edges.other_dtype(draw, a.dtype) if broken == "dtype" else a.dtype
    operands = [a, tensor(draw, second, (dtype,))]
    if draw.boolean(25):
        index = draw.integer(0, 1)
        operands[index] = edges.filled(operands[index], 1)
    return case(*operands)


def _terms_of_mixed_rank(draw: Draw, dims: Shape) -> list[Shape]:
    dims = dims or (3,)
    style = draw.choice(("suffix", "leading-one", "ones", "flattened", "unrelated"))
    if style == "suffix":
        pair = [dims, dims[draw.integer(1, len(dims)) :]]
    elif style == "leading-one":
        pair = [(1, *dims[1:]), dims[1:]]
    elif style == "ones":
        pair = [(1,) * len(dims), (1,) * (len(dims) - 1)]
    else:
        matrix = (draw.integer(2, 5), draw.integer(2, 5))
        pair = [matrix, (math.prod(matrix) if style == "flattened" else matrix[1] + 1,)]
    return pair[::-1] if draw.boolean(35) else pair


@generator("Addn")
def addn(draw: Draw) -> Case:
    broken = flaw(draw, "ranks", "ranks", "ranks", "clash", "later", "zero", "dtype", "single", percent=35)
    dims = edges.operand_shape(draw, broken)
    if broken == "ranks":
        shapes = _terms_of_mixed_rank(draw, dims)
    elif broken in ("clash", "later", "zero"):
        one, other, fits_both = _clashing(draw, dims)
        empty = tuple([dim if dim == each else 0 for dim, each in zip(one, other, strict=True)])
        shapes = {"clash": [one, other], "later": [fits_both, one, other], "zero": [fits_both, empty]}[broken]
    else:
        count = 1 if broken == "single" else edges.count(draw, 2, 4, 32)
        stretch = count < 6 and draw.boolean(40)
        shapes = [_stretching_to(draw, dims, same_rank=True) if stretch else dims for _ in range(count)]
    first = tensor(draw, shapes[0], edges.NUMBER_DTYPES)
    dtype = edges.other_dtype(draw, first.dtype) if broken == "dtype" else None
    return case(first, *[first.like(shape, dtype) for shape in shapes[1:]])


@generator("Power")
def power(draw: Draw) -> Case:
    broken = flaw(draw, "clash", "general", "rank", "short", "computed", "dtype", percent=25)
    highest = MAX_RANK - 2 if broken == "rank" else MAX_RANK
    base = tensor(draw, edges.operand_shape(draw, broken, 0, highest), edges.NUMBER_DTYPES)
    if not broken and draw.boolean(25):
        return case(base, power_=draw.choice((2.0, 0.5, -1.0, 0.0, 1.0, 3.0)), scale_=draw.choice((1.0, 0.5)))
    dims: Shape = (1,) * draw.integer(0, min(base.rank, 2))
    if broken in ("clash", "general"):
        small = tuple([draw.integer(1, 3) for _ in range(draw.integer(1, 3))])
        one, other, fits_both = _clashing(draw, small)
        base, dims = base.like(one), other if broken == "clash" else fits_both
    elif broken == "rank":
        dims = (1,) * (base.rank + draw.integer(1, 2))
    elif broken == "short" and draw.boolean(70):
        base = base.like(dtype="float16")
    elif broken == "short":
        base, dims = base.like((0,)), (0,)
    elif 0 < base.size <= edges.MOST_DATA and draw.boolean():
        dims = base.shape
    exponent = base.like(dims, edges.other_dtype(draw, base.dtype) if broken == "dtype" else None)
    return case(base, exponent if broken == "computed" else edges.filled(exponent, 1), scale_=1.0)


@generator("Where")
def where(draw: Draw) -> Case:
    broken = flaw(draw, "clash", "clash", "dtype", "condition", "constant", percent=20)
    if broken == "constant":
        return case(constant([draw.boolean() for _ in range(6)], "bool", draw.choice(((6,), (2, 3)))))
    if not broken and draw.boolean(12):
        return case(tensor(draw, edges.any_shape(draw), ("bool", "bool", "float32", "int32")))
    condition, first, second = _operand_shapes(draw, broken, 3)
    x = tensor(draw, first)
    y = x.like(second, edges.other_dtype(draw, x.dtype) if broken == "dtype" else None)
    return case(tensor(draw, condition, edges.NUMBER_DTYPES if broken == "condition" else ("bool",)), x, y)
