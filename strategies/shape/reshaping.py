"""Generators for Reshape, Flatten and BroadcastTo."""

import math

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import INT32_MAX, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator, tensor
from nnconform.strategies.shape.integer_inputs import INDEX_FLAWS, index_tensor, place

_TARGET_FLAWS = (*INDEX_FLAWS, "matrix", "long", "negative")


def _with_target(draw: Draw, x: Tensor, target: list[int], broken: str, length_field: str) -> Case:
    if broken == "long":
        target = [1] * (draw.choice((9, 10, 20)) - len(target)) + target
    if broken not in (*INDEX_FLAWS, "matrix") and draw.boolean(35):
        return case(x, shape_=target[:MAX_RANK], **{length_field: len(target)})
    return case(x, index_tensor(draw, target, broken, (1, len(target)) if broken == "matrix" else None))


def _factors(draw: Draw, dims: Shape) -> list[int]:
    """The dims, with one split in two where it can be, as a width is into heads."""
    axis = len(dims) - 1 if draw.boolean() else place(draw, dims)
    factor = math.gcd(dims[axis], draw.choice((2, 3, 12, 64, 64, 35)))
    return [*dims[:axis], dims[axis] // factor, factor, *dims[axis + 1 :]]


def _regrouped(draw: Draw, dims: Shape) -> list[int]:
    """Another shape of as many elements."""
    factors = _factors(draw, dims) if dims and draw.boolean(40) else list(dims)
    if len(dims) < len(factors) <= MAX_RANK and draw.boolean():
        return factors
    if 1 < len(factors) <= MAX_RANK and draw.boolean(35):
        start = place(draw, factors)
        end = draw.integer(start + 1, len(factors))
        target = [*factors[:start], math.prod(factors[start:end]), *factors[end:]]
    else:
        target = [1] * edges.rank(draw, 0 if math.prod(dims) == 1 else 1)
        for factor in factors if target else ():
            target[place(draw, target)] *= factor
    return target if max(target, default=0) <= INT32_MAX else list(dims)


@generator("Reshape")
def reshape(draw: Draw) -> Case:
    flaws = ("count", "indivisible", "wildcards", "copy", "wraps", "pending", "empty", "empty", "huge")
    broken = flaw(draw, *_TARGET_FLAWS, *flaws, percent=45)
    dims = edges.operand_shape(draw, broken)
    if broken == "pending":
        x = tensor(draw, (1,) * len(dims) if draw.boolean() else dims)
        return case(x, Tensor((draw.integer(1, 4),), "int32"))
    if broken == "empty":
        dims = tuple(edges.sample(draw, (0, 4, 2), draw.integer(1, 3)))
        dims = dims if 0 in dims else (0, *dims)
        target = [draw.choice((0, 2, 0, 4, -1, -5)) for _ in range(draw.integer(1, 3))]
        if draw.boolean(25):
            target = [-1, *[1] * (len(dims) - 1), 0, draw.choice((2, -5))]
    elif broken == "huge":
        dims = (draw.choice((65536, 65537, 2**30)), draw.choice((65536, 46341)))
        target = draw.choice(([-1], [-1, dims[1]], [dims[1], dims[0]], [dims[0], -1, 1]))
    elif broken == "wraps":
        dims = (draw.integer(1, 4), 65536)
        target = [*dims, 65537, draw.choice((1, -1))]
    else:
        target = _regrouped(draw, dims)
        if draw.boolean(25):
            target = [0 if dims[axis : axis + 1] == (dim,) else dim for axis, dim in enumerate(target)]
        if target and draw.boolean(45) and broken not in ("count", "inexact"):
            target[place(draw, target)] = -1
    if broken == "count":
        target = [*target[:-1], edges.other_than(draw, max([*target[-1:], 1]))]
    elif broken == "indivisible":
        target = [-1, math.prod(dims) // draw.integer(1, 3) + 1]
    elif broken in ("wildcards", "negative"):
        target = [
            *filter(None, target[:2]),
            *((-1, -1) if broken == "wildcards" else (-2, edges.negative(draw))),
        ]
    elif broken == "copy":
        dims = dims[:3]
        target = [*dims, 0, draw.choice((1, -1))]
    return _with_target(draw, tensor(draw, dims), target, broken, "shape_dim_")


@generator("Flatten")
def flatten(draw: Draw) -> Case:
    broken = flaw(draw, "axis", "axis", "huge", "edge-axis", "edge-axis", "edge-axis", percent=35)
    dims = edges.operand_shape(draw, broken, 0 if draw.boolean(15) else 1)
    rank = len(dims)
    axis = draw.integer(0, max(rank - 1, 0))
    if broken == "axis":
        axis = edges.bad_axis(draw, rank + 1)
    elif broken == "edge-axis":
        axis = draw.choice((rank, axis - rank))
    elif broken == "huge":
        dims, axis = (1, edges.large(draw), edges.large(draw), 1), draw.integer(0, 3)
    return case(tensor(draw, dims), axis_=axis)


@generator("BroadcastTo")
def broadcast_to(draw: Draw) -> Case:
    broken = flaw(draw, *_TARGET_FLAWS, "incompatible", "two-way", "short", "keep", "keep", "new", percent=45)
    target = list(
        edges.operand_shape(draw, broken, 1 if broken or draw.boolean(70) else 0, 7 if broken else 8)
    )
    rank = len(target) if draw.boolean() else draw.integer(0, len(target))
    dims = [1 if draw.boolean(40) else dim for dim in target[len(target) - rank :]]
    index = -draw.integer(1, rank or 1)
    if broken == "negative":
        target[index] = min(edges.negative(draw), -2)
    elif broken == "new":
        target = [-1, *target[-6:]]
        dims = dims[-6:]
    elif broken == "short":
        dims = [edges.count(draw, 1, 3, 64), *[1] * (len(target) - rank), *dims]
    elif dims and broken == "incompatible":
        dims[index], target[index] = edges.sample(
            draw, (target[index] + 1, draw.choice((target[index] + 2, 2 * target[index] + 2))), 2
        )
    elif dims and broken in ("two-way", "keep"):
        target[index] = 1 if broken == "two-way" else -1
    return _with_target(draw, tensor(draw, dims), target, broken, "shape_size_")
