"""Generators for Concat, Stack, Splice, Where and NonZero."""

from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    any_shape,
    case,
    distinct,
    generator,
    numbers,
    shape,
)
from nnconform.strategies.kernel.large import elements, share
from nnconform.strategies.sizes import log_scale


@generator("Concat")
def concat(draw: Draw, dtype: str) -> KernelCase:
    others = draw.integer(0, 63 if elements(draw) and draw.boolean(20) else 3)
    dims = any_shape(share(draw, max(others // 2, 1)), 1, empty=2)
    axis = edges.axis(draw, len(dims))
    choices = (1, dims[axis], dims[axis] // 3 + 1) if elements(draw) else (1, 2, 3, dims[axis], 0)
    lengths = [dims[axis], *(draw.choice(choices) for _ in range(others))]
    inputs = [
        distinct(draw, edges.with_dim(dims, axis, dim), dtype, 100 * index, constant=draw.boolean(15))
        for index, dim in enumerate(lengths)
    ]
    return case(*(inputs[::-1] if draw.boolean(30) else inputs), axis_=axis)


@generator("Stack")
def stack(draw: Draw, dtype: str) -> KernelCase:
    count = draw.integer(1, 64 if elements(draw) and draw.boolean(20) else 4)
    dims = any_shape(share(draw, count), 0, 7, empty=4)
    inputs = [distinct(draw, dims, dtype, 100 * index) for index in range(count)]
    return case(*inputs, axis_=edges.axis(draw, len(dims) + 1))


@generator("Splice")
def splice(draw: Draw, dtype: str) -> KernelCase:
    context = sorted(edges.sample(draw, (0, 1, -1, 2, -2), draw.integer(1, 3)))
    rows = log_scale(draw, 1, 300) if elements(draw) else draw.integer(1, 4)
    (features,) = shape(share(draw, rows * len(context)), 1)
    indexes = [row + offset - context[0] for row in range(rows) for offset in context]
    return case(
        distinct(draw, (2 if draw.boolean(10) else 1, max(indexes) + 1, features), dtype),
        context_=context,
        context_dim_=len(context),
        forward_indexes_=indexes,
        forward_indexes_dim_=len(indexes),
        output_dim_=features * len(context),
    )


def _stretchable(draw: Draw, dims: tuple[int, ...]) -> tuple[int, ...]:
    style = draw.choice(("same", "same", "one", "some"))
    if style != "some":
        return dims if style == "same" else (1,) * draw.integer(0, min(len(dims), 1))
    return tuple(1 if draw.boolean() else dim for dim in dims[draw.integer(0, len(dims)) :])


@generator("Where")
def where(draw: Draw, dtype: str) -> KernelCase:
    if draw.boolean(20):
        return case(numbers(draw, any_shape(share(draw, 4), 1, 6, empty=3), dtype, 0, 1))
    dims = any_shape(draw, 0, 6, empty=3)
    if draw.boolean(15):  # Shapes of equally many elements that still have to be stretched.
        side = draw.integer(2, 4)
        shapes = [draw.choice(((side, 1), (1, side), (side,), ())) for _ in range(3)]
    else:
        shapes = [_stretchable(draw, dims) for _ in range(3)]
    condition = numbers(draw, shapes[0], "bool")
    return case(condition, distinct(draw, shapes[1], dtype), distinct(draw, shapes[2], dtype, 500))


@generator("NonZero")
def non_zero(draw: Draw, dtype: str) -> KernelCase:
    x = numbers(draw, shape(draw, 2 if draw.boolean(70) or elements(draw) else draw.integer(1, 4)), dtype)
    return case(x, x) if draw.boolean() else case(x)
