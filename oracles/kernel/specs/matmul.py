"""Matrix products."""

from functools import partial

import numpy as np

from nnconform.core.case import Json
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array, KernelCase
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.operator import Wrapper, kernel
from nnconform.oracles.kernel.specs.fused import ACTIVATION_RULE, EDGE_RULES, activated, defined_if
from nnconform.oracles.kernel.tolerances import (
    LONG_SUM,
    scale_of_sum,
)
from nnconform.oracles.shape.rules import CONVENTION


def _as_lite_sets_them(case: KernelCase) -> Json:
    a, b, *_ = case.inputs
    return {
        "a_const_": a.constant,
        "b_const_": b.constant,
        "infer_shape_": True,
        "model_thread_nr_": case.threads,
    }


_product = partial(
    kernel,
    dtypes="float32",
    tolerance=LONG_SUM,
    shared=EDGE_RULES,
    wrapper=Wrapper("MatmulStruct", _as_lite_sets_them),
    heavy=True,
)
_RULES: dict[str, str | Rule] = {
    "constant-input": "Input 0 may be a constant.",
    "one-row": "One row may meet a matrix that is not constant, at any depth.",
    "one-column": "With one column, each element is the dot product of a row with it.",
    "variable-bias": Rule("A bias that is not constant is added, or refused.", CONVENTION),
    "activation": ACTIVATION_RULE,
}


def _multiplied(call: KernelCall, a: Array, b: Array, bias: Array | None) -> Output:
    call.unusual("constant-input", call.is_constant(0))
    call.region("one-row", a.shape[-2] == 1 and not call.is_constant(1))
    call.region("one-column", b.shape[-1] == 1)
    values, magnitudes = a @ b, np.abs(a) @ np.abs(b)
    if bias is not None:
        call.may_refuse("variable-bias", not call.is_constant(2))
        values, magnitudes = values + bias, magnitudes + np.abs(bias)
    scale = scale_of_sum(values, magnitudes, a.shape[-1] + 1, call.dtype)
    return activated(call, "act_type_", Output(values.reshape(call.shape), scale.reshape(call.shape)))


@_product(
    "MatMulFusion",
    shape="Matmul",
    authority="numpy.matmul; ONNX MatMul",
    rules={
        "values": "After the transposes, each element is a row of A times a column of B, plus the bias.",
        "batches": "Batch dims broadcast, and each pair of matrices is multiplied.",
        "vector": "A vector counts as one row on the left, and as one column on the right.",
        **_RULES,
    },
)
def matmul(call: KernelCall, a: Array, b: Array, bias: Array | None = None) -> Output:
    call.unusual("vector", min(a.ndim, b.ndim) == 1)
    if max(a.ndim, b.ndim) > 2:
        call.form("batches")
    left = a.mT if call.param("a_transpose_") else np.atleast_2d(a)
    right = b.mT if call.param("b_transpose_") else b if b.ndim > 1 else b[:, None]
    return _multiplied(call, left, right, bias)


@_product(
    "FullConnection",
    shape="FullConnection",
    authority="TensorFlow Lite FULLY_CONNECTED; Caffe InnerProduct layer",
    rules={
        "values": "Each element is a row of the input times a row of the weight, plus the bias.",
        **_RULES,
    },
)
def full_connection(call: KernelCall, x: Array, weight: Array, bias: Array | None = None) -> Output:
    defined_if(bias is None or call.param("has_bias_"))
    return _multiplied(call, x.reshape(-1, weight.shape[1]), weight.T, None if bias is None else bias.ravel())
