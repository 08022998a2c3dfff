"""The answers of the kernels that compute, where ONNX Runtime cannot confirm them."""

import numpy as np
import pytest
from kernel_support import findings_of
from support import compile_library, need_release

from nnconform.domains import domain_of, find_operator, struct_names
from nnconform.engine.runner import Runner
from nnconform.files.cases import parse_case
from nnconform.oracles.native.oracle import resolve
from nnconform.strategies.draw import RandomDraw

INT32_MIN = -(2**31)


def expect(name, *inputs, **params):
    operands = [{"dtype": x.dtype.name, "shape": list(x.shape), "data": x.ravel().tolist()} for x in inputs]
    constants = [operand | {"constant": True} for operand in operands[1:]]
    case = parse_case({"op": f"kernel.{name}", "params": params, "inputs": [operands[0], *constants]})
    return find_operator(case.op).expect(case)


def allows(expected, values):
    (right,), (output,) = expected.right, expected.outputs
    return not right.wrong(np.array(values, output.dtype).reshape(output.shape), expected.tolerance).any()


def floats(*values):
    return np.array(values, np.float32)


def ints(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize(
    ("name", "inputs", "params", "right", "wrong"),
    [
        ("FloorDiv", (ints(-7), ints(2)), {}, [-4], [-3]),
        ("FloorDiv", (floats(1), floats(0.1)), {}, [9], [11]),
        ("FloorDiv", (floats(1), floats(0.1)), {}, [10], [8]),
        ("FloorDiv", (floats(-21), floats(7)), {}, [-3], [-4]),
        ("FloorMod", (floats(45), floats(15)), {}, [0], [15]),
        ("Mod", (ints(INT32_MIN), ints(-1)), {}, [0], [-1]),
        ("AddFusion", (ints(2**31 - 1, 1), ints(1)), {}, [5, 2], [INT32_MIN, 3]),
        ("Maximum", (floats(np.nan, 1), floats(0)), {}, [np.nan, 1], [0, 1]),
        ("ExpFusion", (floats(88.7, 89),), {"base_": -1, "scale_": 1}, [3.32598e38, np.inf], [np.inf] * 2),
        ("PowFusion", (floats(-0.0, -0.0), floats(-1)), {"scale_": 1}, [-np.inf, np.inf], [0, np.inf]),
        ("ReduceFusion", (ints(1, 2, -6, -4),), {"mode_": 0}, [-2], [-3]),
        ("ReduceFusion", (floats(),), {"mode_": 1}, [-np.inf], [0]),
        ("ArgMaxFusion", (floats(5, 9, 5, 1),), {"topk_": 2}, [1, 2], [0, 1]),
        ("ArgMaxFusion", (floats(5, 1, 5),), {"topk_": 1}, [0], [2]),
    ],
)
def test_an_edge_has_the_right_answer(name, inputs, params, right, wrong):
    expected = expect(name, *inputs, **params)
    assert allows(expected, right)
    assert not allows(expected, wrong)


def test_a_long_sum_may_round_at_every_term_but_not_lose_one():
    terms = np.full(2000, 0.1, np.float32)
    expected = expect("ReduceFusion", terms, mode_=4)
    assert allows(expected, np.cumsum(terms)[-1])
    assert not allows(expected, terms[1:].sum())


@pytest.mark.parametrize(
    "name",
    ["Conv2DFusion", "Conv2dTransposeFusion", "MatMulFusion", "FullConnection", "AvgPoolFusion", "Softmax"],
)
def test_an_element_that_is_off_by_a_hundredth_of_the_largest_is_wrong(name):
    op = find_operator(f"kernel.{name}")
    caught = []
    for expected in domain_of(op.name).draw_batch(RandomDraw(name), op, 100).expectations:
        values = expected.right[0].values
        if "float16" not in expected.regions and np.isfinite(values).all() and values.any():
            spoilt = values + np.abs(values).max() / 100
            caught.append(expected.right[0].wrong(spoilt.astype(np.float32), expected.tolerance).all())
    assert len(caught) > 60
    assert np.mean(caught) > 0.9


@pytest.mark.parametrize(
    ("name", "inputs", "params"),
    [
        ("Abs", [INT32_MIN], {}),
        ("Neg", [INT32_MIN], {}),
        ("AddFusion", [INT32_MIN, -1], {"activation_type_": 1}),
        ("DivFusion", [INT32_MIN, -1], {}),
        ("FloorDiv", [INT32_MIN, -1], {}),
        ("ReduceFusion", [INT32_MIN], {"mode_": 5}),
    ],
)
def test_an_integer_result_that_overflows_is_known_to(name, inputs, params):
    assert expect(name, *map(ints, inputs), **params).overflows
    assert not expect(name, *(ints(5) for _ in inputs), **params).overflows


OVERFLOWING = """
#include "nnacl/kernel.h"
#include <stdlib.h>
static int succeed(KernelBase *kernel) { return 0; }
static int compute(KernelBase *kernel) {
  int *y = kernel->out_[0]->data_, a = *(int *)kernel->in_[0]->data_, b = *(int *)kernel->in_[1]->data_;
  *y = kernel->param_->type_ == 99 ? a * b : kernel->param_->type_ == 152 ? a - b : a + b;
  volatile int twice = *y == 2000000000 ? *y * 2 : 0;
  return 0;
}
static int infer(const TensorC *const *in, size_t count, TensorC **out, size_t outputs, void *parameter) {
  out[0]->data_type_ = in[0]->data_type_;
  return 0;
}
void *GetInferFunc(int type) { return infer; }
bool SupportKernelC(int type, int dtype) { return type == 5 || type == 99 || type == 152; }
KernelBase *CreateKernel(OpParameter *parameter, TensorC **in, size_t inputs, TensorC **out, size_t outputs,
                         int dtype, ExecEnv *env) {
  KernelBase *kernel = malloc(sizeof *kernel);
  *kernel = (KernelBase){.Prepare = succeed, .Resize = succeed, .Release = succeed, .Compute = compute,
                         .param_ = parameter, .in_ = in, .in_size_ = inputs, .out_ = out};
  return kernel;
}
"""


def test_a_sanitizer_reports_an_overflow_only_where_the_result_is_defined(tmp_path):
    include = need_release() / "include"
    (tmp_path / "kernels.c").write_text(OVERFLOWING)
    library = compile_library(
        tmp_path / "lib.so", tmp_path / "kernels.c", "-fsanitize=undefined", include=include
    )

    def found(name, *values):
        inputs = [{"dtype": "int32", "shape": [], "data": [value]} for value in values]
        return [each.id for each in findings_of(running, parse_case({"op": name, "inputs": inputs}))]

    with Runner(resolve(str(library), include, struct_names())) as running:
        assert found("kernel.MulFusion", 2**30, 4) == found("kernel.SubFusion", INT32_MIN, 1) == []
        assert found("kernel.MulFusion", 10**9, 2) == [
            "kernel.MulFusion/integers/overflow/signed-integer-overflow"
        ]
