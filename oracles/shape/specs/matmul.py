"""Matmul and FullConnection."""

import math
from collections.abc import Sequence
from itertools import zip_longest

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import INT32_MAX, sized
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION
from nnconform.oracles.shape.specs.shapes import broadcast

_DYNAMIC_QUANTISATION = 6


def _batch_dim(call: Call, a: int, b: int) -> int:
    if {a, b} == {0, 1}:
        return call.decide("empty-batch", 0)
    if a != b and 1 not in (a, b):
        call.require("empty-batch-mismatch", a and b)
        call.require("batch-mismatch", max(a, b) % min(a, b) == 0)
        call.may_refuse("dividing-batches")
    return max(a, b)


def _check_matmul_bias(call: Call, bias: Tensor, product: Shape) -> None:
    if bias.rank and bias.shape[-1] not in (1, product[-1]):
        call.refuse("bias-length" if bias.rank == 1 else "bias-row-length")
    padded = (1,) * (bias.rank - len(product)) + product
    call.require("bias-mismatch", broadcast(padded, bias.shape) == padded)
    call.may_refuse("bias-above-rank-6", bias.rank > 6)
    call.may_refuse("broadcast-bias", bias.shape != product[-1:])


def _product_like(call: Call, a: Tensor, b: Tensor, dims: Sequence[int]) -> Tensor:
    activation = b if b.data is None else a
    dtype = activation.dtype
    if dtype == "int8" and call.param("quant_type_") == _DYNAMIC_QUANTISATION:
        dtype = call.decide("dynamic-quantisation", "float32")
    elif sized(a.dtype) != sized(b.dtype):
        call.may_refuse("mixed-dtypes")
        if (a.data is None) == (b.data is None):
            dtype = call.decide("mixed-dtypes", sized(dtype), also=(sized(a.dtype), sized(b.dtype)))
    return activation.like(dims, dtype)


@operator(
    "Matmul",
    struct="MatMulParameter",
    inputs=(2, 3),
    empty_is_valid=True,
    authority="numpy.matmul; ONNX MatMul",
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "After transposes, [..., M, K] times [..., K, N] is [..., M, N]; batch dims broadcast.",
        "two-vectors": "Two vectors give a scalar.",
        "vector-times-matrix": "[K] times [..., K, N] is [..., N].",
        "vector-rank": "The dim of 1 that makes a vector a matrix does not stay in the product.",
        "matrix-times-vector": "[..., M, K] times [K] is [..., M].",
        "transposed-vector": "No authority defines a transpose flag on a vector.",
        "empty-batch": "A batch dim of 0 broadcasts against 1 to 0.",
        "dividing-batches": Rule(
            "Batch dims of which one divides the other give the larger, or are refused.", CODE_ONLY
        ),
        "scalar-operand": "An operand of rank 0 is refused.",
        "inner-size": "The columns of A equal the rows of B.",
        "vector-length": "A vector on the right has as many elements as A has columns.",
        "batch-mismatch": "Batch dims that neither broadcast nor divide each other are refused.",
        "empty-batch-mismatch": "A batch dim of 0 against one above 1 is refused.",
        "bias-length": Rule("A 1-D bias has N elements, or one.", "ONNX Gemm"),
        "bias-row-length": Rule("The last dim of a bias of higher rank is N or 1.", "ONNX Gemm"),
        "bias-mismatch": Rule("The other dims of a bias broadcast to the product's.", "ONNX Gemm"),
        "broadcast-bias": Rule("A bias that is not [N] may be refused.", CONVENTION),
        "bias-above-rank-6": Rule("A bias of rank 7 or 8 is taken like any other, or refused.", CONVENTION),
        "mixed-dtypes": Rule(
            "Operands of two types may be refused; otherwise one that is not constant decides.", CONVENTION
        ),
        "dynamic-quantisation": Rule("int8 with dynamic quantisation gives float32.", CONVENTION),
    },
)
def matmul(call: Call) -> Sequence[Tensor]:
    a, b, *bias = call.inputs
    call.require("scalar-operand", a.rank and b.rank)
    flip_a, flip_b = call.param("a_transpose_"), call.param("b_transpose_")
    if (flip_a and a.rank == 1) or (flip_b and b.rank == 1):
        call.unspecified("transposed-vector")
    rows, inner = (1, *a.shape)[-2:]
    b_inner, columns = b.shape[-2:] if b.rank > 1 else (b.size, 1)
    if flip_a:
        rows, inner = inner, rows
    if flip_b:
        b_inner, columns = columns, b_inner
    call.require("vector-length" if b.rank == 1 < a.rank else "inner-size", inner == b_inner)
    pairs = zip_longest(a.shape[-3::-1], b.shape[-3::-1], fillvalue=1)
    batch = [_batch_dim(call, *pair) for pair in pairs][::-1]
    if a.rank == 1:
        call.form("two-vectors" if b.rank == 1 else "vector-times-matrix")
    call.region("matrix-times-vector", b.rank == 1 < a.rank)
    if bias:
        _check_matmul_bias(call, bias[0], (*batch, rows, columns))
    product = _product_like(call, a, b, batch + [rows] * (a.rank > 1) + [columns] * (b.rank > 1))
    if (a.rank == 1) != (b.rank == 1):
        call.near_miss("vector-rank", product.like([*batch, rows, columns]))
    return [product]


@operator(
    "FullConnection",
    struct="MatMulParameter",
    inputs=(2, 3),
    authority="TensorFlow Lite FULLY_CONNECTED; Caffe InnerProduct layer",
    shared=("empty-input", "dim-above-int32", "rank-above-8", "huge-tensor", "reuse-at-another-rank"),
    rules={
        "shape": "With a weight [N, K], the input is cut into rows of K, which gives [rows, N].",
        "from-axis": "With use_axis_, the dims from axis_ on hold K elements and are replaced by N.",
        "unusual-axis": "An axis of 0, a negative one, or one equal to the rank may be refused.",
        "scalar-input": "A scalar input may be refused; otherwise it is one row of one element.",
        "axis-out-of-range": "An axis beyond the input's rank is refused.",
        "inner-size": "The dims from the axis on hold exactly K elements.",
        "partial-row": "Without an axis, the number of elements is a multiple of K.",
        "no-features": "Without an axis, K of 0 leaves the number of rows open and is refused.",
        "weight-rank": "A weight that is not 2-D is refused.",
        "missing-bias": Rule("With has_bias_, a call without a third input is refused.", CONVENTION),
        "unannounced-bias": Rule("Without has_bias_, a third input may be refused.", CONVENTION),
        "bias-length": "A 1-D bias has N elements, or one.",
        "bias-size": "A bias of higher rank holds N elements, or one.",
        "broadcast-bias": Rule("A bias that is not [N] may be refused.", CONVENTION),
    },
)
def full_connection(call: Call) -> Sequence[Tensor]:
    x, weight, *bias = call.inputs
    call.require("weight-rank", weight.rank == 2)
    units, features = weight.shape
    if call.param("has_bias_"):
        call.require("missing-bias", bias)
        call.require("bias-length" if bias[0].rank == 1 else "bias-size", bias[0].size in (units, 1))
        call.may_refuse("broadcast-bias", bias[0].shape != (units,))
    else:
        call.may_refuse("unannounced-bias", bias)
    call.may_refuse("scalar-input", x.rank == 0)
    if not call.param("use_axis_"):
        call.require("no-features", features)
        call.require("partial-row", x.size % features == 0)
        return [x.like([x.size // features, units])]
    call.form("from-axis")
    axis = call.param("axis_")
    call.require("axis-out-of-range", abs(axis) <= x.rank)
    given = math.prod(x.shape[axis:])
    call.require("huge-tensor" if given > INT32_MAX else "inner-size", given == features)
    call.may_refuse("unusual-axis", axis < 1 or axis == x.rank < 8)
    return [x.like([*x.shape[:axis], units])]
