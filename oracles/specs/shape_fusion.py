"""ShapeFusion: a Shape operator and the integer arithmetic fused after it."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from nnconform.case import Shape, Tensor
from nnconform.dtypes import FLOAT32_EXACT, FLOAT32S, FLOATS, INT32_MAX, INT32_MIN, float32
from nnconform.oracles.call import Call
from nnconform.oracles.nnacl_operator import MANY, operator
from nnconform.oracles.rules import CONVENTION, Rule


@lru_cache(maxsize=4096)
def simple_fraction(coefficient: float) -> Fraction:
    """The fraction with a small denominator that a float32 stands for: 1/41 for 0.024390243."""
    for bits in range(2, 25, 2):
        fraction = Fraction(coefficient).limit_denominator(1 << bits)
        if float32(float(fraction)) == coefficient:
            return fraction
    return Fraction(coefficient)


def _apply_row(call: Call, row: Sequence[float], dims: Shape) -> int:
    call.require("not-finite", all(map(math.isfinite, row)))
    whole = all(coefficient % 1 == 0 for coefficient in row)
    terms: list[Fraction | int] = [
        (int(coefficient) if whole else simple_fraction(coefficient)) * dim
        for coefficient, dim in zip(row, (*dims, 1), strict=True)
        if coefficient
    ]
    total = sum(terms)
    # (a + b) / 2 and a / 2 + b / 2 share a matrix, and Div may round down or towards zero.
    low = sum(map(math.floor, terms))
    high = max(sum(map(math.trunc, terms)), math.trunc(total))
    call.require("value-above-int32", low <= INT32_MAX and high >= INT32_MIN)
    call.may_refuse("term-above-int32", not whole and (high > INT32_MAX or low < INT32_MIN))
    gains = sum(math.ceil(term) for term in terms if term > 0)
    losses = sum(math.floor(term) for term in terms if term < 0)
    if gains > INT32_MAX or losses < INT32_MIN:
        call.may_refuse("term-above-int32")
        rule = "term-above-int32"
    elif any(abs(term) > FLOAT32_EXACT for term in terms) or any(
        dim > FLOAT32_EXACT for coefficient, dim in zip(row, dims, strict=False) if coefficient
    ):
        rule = "value-above-2^24"
    elif whole:
        rule = "whole-coefficients"
    else:
        rule = (
            "exact-quotient"
            if any(_divides_evenly(c, dim) for c, dim in zip(row, dims, strict=False))
            else "fraction"
        )
    return call.decide(rule, math.trunc(total), also=range(low, high + 1) if low < high else ())


def _divides_evenly(coefficient: float, dim: int) -> bool:
    """Whether a fraction that float32 cannot hold exactly meets a dim that makes it whole."""
    fraction = simple_fraction(coefficient)
    return fraction != coefficient and dim > 0 and dim % fraction.denominator == 0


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
    width = x.rank + 1
    outputs = []
    for matrix in matrices:
        call.require("matrix-dtype", matrix.dtype in FLOATS)
        call.may_refuse("matrix-not-float32", matrix.dtype not in FLOAT32S)
        call.require("matrix-rank", matrix.rank in (1, 2))
        call.require("matrix-too-narrow", matrix.shape[-1] >= width)
        call.require("matrix-too-wide", matrix.shape[-1] == width)
        call.may_refuse("no-rows", matrix.size == 0)
        data = call.constant(matrix)
        values = [_apply_row(call, data[at : at + width], x.shape) for at in range(0, len(data), width)]
        outputs.append(Tensor(matrix.shape[:-1], "int32", x.format, tuple(values)))
    return outputs
