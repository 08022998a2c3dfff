"""The tolerances of the kernels that compute, and the answers that ONNX Runtime cannot confirm."""

import numpy as np
import pytest

from nnconform.domains import domain_of, find_operator
from nnconform.files.cases import parse_case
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


def test_a_one_pass_variance_is_allowed_until_it_leaves_no_digit():
    def one_pass(x):
        with np.errstate(invalid="ignore"):
            return (x - x.mean()) / np.sqrt((x * x).mean() - x.mean() ** 2 + np.float32(1e-5))

    for mean, is_right in ((20, True), (3000, False)):
        x = floats(0.1, 0.5, 0.3, 0.8) + np.float32(mean)
        expected = expect("LayerNormFusion", x, np.ones_like(x), np.zeros_like(x), epsilon_=1e-5)
        assert allows(expected, one_pass(x)) == is_right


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
