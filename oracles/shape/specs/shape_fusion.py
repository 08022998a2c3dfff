"""ShapeFusion: a Shape operator and the integer arithmetic fused after it."""

import math
from collections.abc import Sequence
from functools import lru_cache

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import FLOAT32_EXACT, FLOAT32S, FLOATS, INT32_MAX, INT32_MIN, float32
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import MANY, operator
from nnconform.oracles.shape.rules import CONVENTION


def simple_fraction(coefficient: float) -> tuple[int, int]:
    """The numerator and denominator that a float32 stands for: 1 and 41 for 0.024390243.

    That is the first convergent of its continued fraction that rounds to it.
    """
    dividend, divisor = abs(coefficient).as_integer_ratio()
    numerator, denominator, earlier_numerator, earlier_denominator = 1, 0, 0, 1
    while divisor:
        quotient, remainder = divmod(dividend, divisor)
        dividend, divisor = divisor, remainder
        numerator, earlier_numerator = quotient * numerator + earlier_numerator, numerator
        denominator, earlier_denominator = quotient * denominator + earlier_denominator, denominator
        if float32(numerator / denominator) == abs(coefficient):
            break
    return numerator if coefficient > 0 else -numerator, denominator


@lru_cache(maxsize=8192)
def _terms(row: tuple[float, ...]) -> list[tuple[int, int, int, bool]] | None:
    """Each coefficient that is not 0: its column, its fraction, and whether float32 had to round that."""
    if not all(map(math.isfinite, row)):
        return None
    fractions = {column: simple_fraction(value) for column, value in enumerate(row) if value}
    return [(column, a, b, a / b != row[column]) for column, (a, b) in fractions.items()]


def _apply_row(call: Call, row: tuple[float, ...], dims: Shape) -> int:
    """One output value. `dims` ends in a 1, which meets the row's constant."""
    if (terms := _terms(row)) is None:
        call.refuse("not-finite")
    gains = losses = rounded_losses = dividend = 0
    divisor = 1
    large = divides_evenly = False
    for column, numerator, denominator, rounded in terms:
        product = numerator * dims[column]
        term, remainder = divmod(product, denominator)
        dividend, divisor = dividend * denominator + product * divisor, divisor * denominator
        if term < 0:
            losses += term
            rounded_losses += remainder > 0
        else:
            gains += term
        # A rounded coefficient costs float32 one more bit.
        large = large or abs(product) << rounded > FLOAT32_EXACT
        divides_evenly = divides_evenly or (rounded and product != 0 and not remainder)
    total = dividend // divisor if dividend >= 0 else -(-dividend // divisor)
    # (a + b) / 2 and a / 2 + b / 2 share a matrix, and Div may round down or towards zero.
    low = gains + losses
    high = max(low + rounded_losses, total)
    call.require("value-above-int32", low <= INT32_MAX and high >= INT32_MIN)
    if max(gains, high) > INT32_MAX or losses < INT32_MIN:
        call.may_refuse(rule := "term-above-int32")
    elif large:
        call.region(rule := "value-above-2^24")
    else:
        rule = "whole-coefficients" if divisor == 1 else "exact-quotient" if divides_evenly else "fraction"
    return call.decide(rule, total, also=range(low, high + 1))


@operator(
    "ShapeFusion",
    inputs=range(2, MANY + 1),
    outputs=range(1, MANY + 1),
    empty_is_valid=True,
    output_data=True,
    authority="the unfused integer graph",
    shared=("unknown-value", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "A matrix [rows, rank + 1] gives an int32 vector of `rows` values, and [rank + 1] a scalar.",
        "whole-coefficients": "Each value is the dims times a row's coefficients, plus the row's last entry.",
        "fraction": "A fractional coefficient is a division, which may round each term or their sum.",
        "exact-quotient": "A division that leaves no remainder is exact: 41 times 1/41 is 1.",
        "value-above-2^24": "Dims and products too large for float32 are still exact.",
        "term-above-int32": Rule(
            "A row whose terms exceed int32 on the way to a value that fits may be refused.", overflow=True
        ),
        "value-above-int32": Rule("A value that does not fit int32 is refused.", overflow=True),
        "matrix-count": "There is one matrix for each output.",
        "matrix-dtype": "A matrix that is not floating-point is refused.",
        "matrix-not-float32": Rule("A float16 matrix is a build option, and may be refused.", CONVENTION),
        "matrix-rank": "A matrix that is neither 1-D nor 2-D is refused.",
        "matrix-too-narrow": "A matrix whose rows have fewer than rank + 1 entries is refused.",
        "matrix-too-wide": "A matrix whose rows have more than rank + 1 entries is refused.",
        "no-rows": "A matrix without rows gives an empty vector, or is refused.",
        "not-finite": "A coefficient that is infinite or NaN is refused.",
    },
)
def shape_fusion(call: Call) -> Sequence[Tensor]:
    x, *matrices = call.inputs
    call.require("matrix-count", len(matrices) == call.output_count)
    dims = (*x.shape, 1)
    width = len(dims)
    outputs = []
    for matrix in matrices:
        call.require("matrix-dtype", matrix.dtype in FLOATS)
        call.may_refuse("matrix-not-float32", matrix.dtype not in FLOAT32S)
        call.require("matrix-rank", matrix.rank in (1, 2))
        call.require("matrix-too-narrow", matrix.shape[-1] >= width)
        call.require("matrix-too-wide", matrix.shape[-1] == width)
        call.may_refuse("no-rows", matrix.size == 0)
        data = call.constant(matrix)
        values = [_apply_row(call, data[at : at + width], dims) for at in range(0, len(data), width)]
        outputs.append(Tensor(matrix.shape[:-1], "int32", x.format, tuple(values)))
    return outputs
