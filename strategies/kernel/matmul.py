"""Generators for the matrix products."""

from typing import NamedTuple

from nnconform.core.case import Shape
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    NOT_FINITE,
    case,
    generator,
    length,
    numbers,
    with_specials,
)
from nnconform.strategies.kernel.large import any_fitting, cost_of_layer, dim, elements
from nnconform.strategies.kernel.operands import EMPTY_PERCENT, at_times_not_finite, fused_activation, thinned
from nnconform.strategies.sizes import CLASSES, HEADS, SEQUENCES, VOCABULARIES, WIDTHS, log_scale


def _sizes(draw: Draw) -> tuple[int, int, int]:
    """Rows, depth and columns. One row, one column, many columns and long depths have their own code."""
    rows, depth, columns = (1 if draw.boolean(15) else length(draw) for _ in range(3))
    if draw.boolean(EMPTY_PERCENT):
        return draw.choice(((0, depth, columns), (rows, 0, columns), (rows, depth, 0)))
    if not draw.boolean(10):
        return rows, depth, columns
    if draw.boolean():
        if draw.boolean(25):
            return (
                (65, 1530, min(columns, 9)) if draw.boolean(20) else (rows, draw.integer(511, 520), columns)
            )
        return 1, draw.choice((1500, 1500, 1501, 1507, 3000, 1499)), min(columns, 13)
    return draw.choice((1, rows)), min(depth, 17), draw.integer(120, 200)


class _Product(NamedTuple):
    batch: int
    rows: int
    depth: int
    columns: int

    def cost(self) -> float:
        inputs = self.batch * self.depth * (self.rows + self.columns)
        outputs = self.batch * self.rows * self.columns
        return cost_of_layer(inputs, outputs, outputs * self.depth)


def _projection(draw: Draw) -> _Product:
    """Of a prompt's tokens, or of the one that is being generated."""
    tokens, width = draw.choice((1, *[dim(draw, 8, 1024, SEQUENCES)] * 3)), dim(draw, 16, 2048, WIDTHS)
    depth, columns = draw.choice(((width, width), (width, width), (width, 4 * width), (4 * width, width)))
    return _Product(1, tokens, depth, columns)


def _attention(draw: Draw) -> _Product:
    (heads, size), tokens = draw.choice(HEADS), dim(draw, 1, 1024, SEQUENCES)
    return _Product(heads, tokens, *draw.choice(((size, tokens), (tokens, size))))


def _any_product(draw: Draw) -> _Product:
    return _Product(draw.choice((1, log_scale(draw, 1, 4096))), *(dim(draw, 1, 4096) for _ in range(3)))


def _one_long_side(draw: Draw) -> _Product:
    """Many boxes, a long sum or a vocabulary."""
    sides = [dim(draw, 1, 128), dim(draw, 1, 128)]
    sides.insert(draw.integer(0, 2), dim(draw, 256, 2**18, (*CLASSES, *VOCABULARIES)))
    return _Product(1, *sides)


def _large_product(draw: Draw) -> _Product:
    return any_fitting(
        draw, _projection, (_attention, _any_product, _one_long_side, _one_long_side), _Product.cost
    )


def _operands(draw: Draw, dtype: str, a: Shape, b: Shape, bias: Shape | None) -> list[Operand]:
    operands = [
        numbers(draw, a, dtype, constant=draw.boolean(10)),
        numbers(draw, b, dtype, constant=not draw.boolean(45)),
    ]
    if bias is not None:
        operands.append(numbers(draw, bias, dtype, -4, 4, constant=not draw.boolean(5)))
    if operands[0].constant or max(b, default=0) > 500:
        return operands
    if 1 in b[-2:]:  # What a dot product leaves in its unused lanes shows if it is not finite.
        return [operands[0], with_specials(draw, operands[1], NOT_FINITE, 30), *operands[2:]]
    return at_times_not_finite(draw, operands)


@generator("MatMulFusion")
def matmul(draw: Draw, dtype: str) -> KernelCase:
    batch: Shape
    if elements(draw):
        count, rows, depth, columns = _large_product(draw)
        batch = draw.choice(((count,), (1, count))) if count > 1 or draw.boolean() else ()
    else:
        rows, depth, columns = _sizes(draw)
        rank = draw.choice((0, 0, 1, 1, 2, 3))
        batch = tuple(draw.integer(1, 9 if rank == 1 else 3) for _ in range(rank))
    if draw.boolean(3):
        a, b = draw.choice((((), ()), ((rows,), ()), ((), (columns,))))
        return case(numbers(draw, (*a, depth), dtype), numbers(draw, (depth, *b), dtype))
    left, right = (thinned(draw, batch) if draw.boolean(percent) else batch for percent in (20, 50))
    flip_a, flip_b = draw.boolean(30), draw.boolean(40)
    a = left + ((depth, rows) if flip_a else (rows, depth))
    b = right + ((columns, depth) if flip_b else (depth, columns))
    bias = draw.choice((None, (columns,), None, (columns,), (1, columns), (1,), ()))
    operands = _operands(draw, dtype, a, b, bias)
    return case(*operands, a_transpose_=flip_a, b_transpose_=flip_b, act_type_=fused_activation(draw))


@generator("FullConnection")
def full_connection(draw: Draw, dtype: str) -> KernelCase:
    if elements(draw):
        count, rows, depth, units = _large_product(draw)
        leading, pieces = (count, rows) if count > 1 else (rows,), 0
    else:
        rows, depth, units = _sizes(draw)
        depth = depth or 1  # Without a depth, nothing says how many rows the input has.
        leading = (draw.integer(1, 3), rows) if draw.boolean(25) else (rows,)
        pieces = draw.integer(1, 3) if draw.boolean(25) else 0
    features = (depth, pieces) if pieces else (depth,)
    has_bias = draw.boolean()
    weight = (units, depth * (pieces or 1))
    operands = _operands(draw, dtype, leading + features, weight, (units,) if has_bias else None)
    axis = {"use_axis_": True, "axis_": len(leading)} if draw.boolean(30) else {}
    return case(*operands, has_bias_=has_bias, act_type_=fused_activation(draw), **axis)
