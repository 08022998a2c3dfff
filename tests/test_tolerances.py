"""Each tolerance from both sides: plain float32 and float16 code passes, and a few times its error fails."""

import json
import math

import numpy as np
import pytest
from kernel_support import findings_of, release
from support import DATA

from nnconform.core.tiers import Tier, tier_of
from nnconform.domains import find_operator
from nnconform.files.cases import parse_case
from nnconform.oracles.kernel.case import KernelCase, Operand

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
both_types = pytest.mark.parametrize("dtype", ["float32", "float16"])
WAVE = np.concatenate([np.linspace(-9, 9, 721), np.geomspace(1e-3, 1, 99), -np.geomspace(1e-3, 1, 99)])
REPORTS = [json.loads(line) for line in (DATA / "public_kernel_reports.jsonl").read_text().splitlines()]


def expect(name, *inputs, **params):
    operands = [Operand(x, x.dtype.name, constant=index > 0) for index, x in enumerate(inputs)]
    return find_operator(f"kernel.{name}").expect(KernelCase(f"kernel.{name}", params, operands))


def wrong(expected, values):
    (right,), (output,) = expected.right, expected.outputs
    return right.wrong(np.asarray(values, output.dtype).reshape(output.shape), expected.tolerance)


def erf(x):
    return np.vectorize(math.erf)(x).astype(x.dtype)


def exp(x):
    """As vector libraries do it: the argument is scaled in its own type."""
    return np.exp2(x * math.log2(math.e))


def in_turn(terms):
    """One accumulator of the terms' own type."""
    return np.cumsum(terms, -1, dtype=terms.dtype)[..., -1]


def activation(kind, **params):
    return "Activation", {"type_": kind, **params}


FUNCTIONS = {
    # The operator, plain code, and the relative errors that must fail in float32 and in float16.
    "square": (("Square", {}), lambda x: x * x, 1e-6, 4e-3),
    "reciprocal": (("Reciprocal", {}), lambda x: 1 / x, 1e-6, 4e-3),
    "erf": (("Erf", {}), erf, 5e-6, 1e-2),
    "log": (("Log", {}), np.log, 5e-6, 1e-2),
    "sin": (("Sin", {}), np.sin, 1e-5, 2e-2),
    "cos": (("Cos", {}), np.cos, 1e-5, 2e-2),
    "exp": (("ExpFusion", {"base_": -1, "scale_": 1}), exp, 2e-5, 1e-2),
    "sigmoid": (activation(2), lambda x: 1 / (1 + exp(-x)), 2e-5, 1e-2),
    "elu": (activation(4, alpha_=1), lambda x: np.where(x > 0, x, np.expm1(x)), 2e-5, 1e-2),
    "softplus": (activation(9), lambda x: np.log1p(exp(x)), 2e-5, 1e-2),
    "tanh": (activation(10), np.tanh, 2e-4, 1e-2),
    "hard swish": (activation(12), lambda x: x * np.clip(x / 6 + 0.5, 0, 1), 3e-6, 1e-2),
    "hard sigmoid": (activation(13), lambda x: np.clip(x / 6 + 0.5, 0, 1), 2e-6, 6e-3),
    "swish": (activation(18), lambda x: x / (1 + exp(-x)), 2e-5, 1e-2),
    "gelu": (activation(19), lambda x: x * (1 + erf(x / math.sqrt(2))) / 2, 5e-5, 1e-2),
    "approximate gelu": (
        activation(19, approximate_=True),
        lambda x: x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))) / 2,
        1e-4,
        1e-2,
    ),
}


@both_types
@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_function_of_one_element(function, dtype):
    (name, params), plain, *too_much = FUNCTIONS[function]
    x = WAVE.astype(dtype)
    expected, values = expect(name, x, **params), plain(x)
    assert values.dtype == dtype
    assert not wrong(expected, values).any()
    exact = expected.right[0].values
    spoilt = exact * (1 + too_much[dtype == "float16"])
    assert wrong(expected, spoilt)[(np.abs(exact) > 0.3) & np.isfinite(exact)].all()
    assert wrong(expected, -exact)[np.abs(exact) > 0.02].all()


@pytest.mark.parametrize(
    ("function", "x"),
    [
        ("erf", 2e-12),
        ("tanh", 1e-07),
        ("softplus", -18),
        ("elu", -2e-08),
        ("sin", 1e-07),
        ("gelu", 1e-07),
        ("approximate gelu", -1e-07),
        ("log", 1.0000001),
    ],
)
def test_a_small_result_keeps_four_digits_under_a_rule_of_its_own(function, x):
    (name, params), *_ = FUNCTIONS[function]
    expected = expect(name, np.array([x], "float32"), **params)
    (right,) = expected.right
    assert not wrong(expected, right.values * (1 + 5e-5)).any()
    assert wrong(expected, right.values * (1 + 5e-4)).all()
    rule, coarse = right.roughly
    assert find_operator(f"kernel.{name}").rule(rule).unusual
    assert not right.wrong(np.zeros(1, "float32"), coarse).any()
    assert right.wrong(np.full(1, 1e-5, "float32"), coarse).all()


def rows_of(kind, length, dtype, seed=0):
    rows = np.random.RandomState(seed).uniform(-2, 2, (50, length))
    changed = {
        "mixed": rows,
        "sorted": np.sort(rows),
        "positive": abs(rows),
        "constant": rows[:, :1] + 0 * rows,
    }
    return changed[kind].astype(dtype)


@pytest.mark.parametrize("kind", ["mixed", "sorted", "positive", "constant"])
@pytest.mark.parametrize(
    ("dtype", "length"),
    [("float32", 7), ("float32", 768), ("float32", 20000), ("float16", 7), ("float16", 64)],
)
def test_a_sum_passes_in_any_order(kind, dtype, length):
    rows = rows_of(kind, length, dtype)
    expected = expect("ReduceFusion", rows, np.array([1], "int32"), mode_=4)
    for total in (in_turn(rows), in_turn(rows[:, ::-1]), rows.sum(-1)):
        assert not wrong(expected, total).any()


@pytest.mark.parametrize("kind", ["sorted", "constant"])
@pytest.mark.parametrize(("dtype", "length"), [("float32", 768), ("float32", 20000), ("float16", 64)])
def test_a_sum_fails_with_ten_times_the_error_of_its_worst_order(kind, dtype, length):
    rows = rows_of(kind, length, dtype)
    expected = expect("ReduceFusion", rows, np.array([1], "int32"), mode_=4)
    exact = expected.right[0].values
    assert wrong(expected, exact + 10 * (in_turn(rows) - exact)).any()


def test_a_deep_convolution_may_not_lose_one_product():
    random = np.random.RandomState(0)
    x, weight = random.uniform(-3, 3, (1, 6, 6, 384)), random.uniform(-2, 2, (8, 3, 3, 384))
    x, weight = x.astype("float32"), weight.astype("float32")
    steps = dict.fromkeys(("stride_h_", "stride_w_", "dilation_h_", "dilation_w_", "group_"), 1)
    expected = expect("Conv2DFusion", x, weight, kernel_h_=3, kernel_w_=3, **steps)
    windows = np.moveaxis(np.lib.stride_tricks.sliding_window_view(x[0], (3, 3), (0, 1)), 2, -1)
    values = in_turn((windows[:, :, None] * weight).reshape(4, 4, 8, -1))
    assert not wrong(expected, values).any()
    assert wrong(expected, values + 0.1).all()


@pytest.mark.parametrize(("dtype", "depth", "too_much"), [("float32", 768, 3e-3), ("float16", 64, 0.8)])
def test_a_matrix_product(dtype, depth, too_much):
    a, b = rows_of("mixed", depth, dtype), rows_of("mixed", depth, dtype, seed=1)
    expected, values = expect("MatMulFusion", a, b, b_transpose_=True), in_turn(a[:, None] * b)
    assert not wrong(expected, values).any()
    assert wrong(expected, values + too_much).all()


@pytest.mark.parametrize(
    ("dtype", "length", "too_much"),
    [("float32", 10, 5e-5), ("float32", 30522, 5e-3), ("float16", 10, 0.03), ("float16", 300, 0.15)],
)
def test_the_softmaxes(dtype, length, too_much):
    x = rows_of("mixed", length, dtype)[:8] * 2
    shifted = x - x.max(-1, keepdims=True)
    total = in_turn(exp(shifted))[:, None]
    expected, values = expect("Softmax", x, axis_=-1), exp(shifted) / total
    assert not wrong(expected, values).any()
    assert wrong(expected, values * (1 + too_much))[values > 5e-3 if dtype == "float16" else ...].all()
    expected, values = expect("LogSoftmax", x, axis_=-1), shifted - np.log(total)
    assert not wrong(expected, values).any()
    assert wrong(expected, values + 2 * too_much).all()


def layer_norm(x):
    ones = np.ones(x.shape[1], x.dtype)
    return expect(
        "LayerNormFusion", x, ones, 0 * ones, begin_norm_axis_=1, begin_params_axis_=1, epsilon_=1e-5
    )


@pytest.mark.parametrize(
    ("dtype", "length", "too_much"), [("float32", 8, 5e-5), ("float32", 768, 2e-4), ("float16", 32, 0.05)]
)
def test_a_layer_norm_may_take_its_variance_in_one_pass(dtype, length, too_much):
    x = rows_of("mixed", length, dtype)
    mean, mean_square = (in_turn(each)[:, None] / length for each in (x, x * x))
    values = (x - mean) / np.sqrt(mean_square - mean * mean + 1e-5)
    assert not wrong(layer_norm(x), values).any()
    assert wrong(layer_norm(x), values + too_much).all()


@pytest.mark.parametrize(("mean", "spread"), [(1000.1, 0), (2.3, 0), (250, 1), (50000, 1)])
def test_a_large_mean_excuses_no_more_than_a_few_percent(mean, spread):
    x = (mean + spread * rows_of("mixed", 768, "float32")).astype("float32")
    centred = x - x[:, :1]
    centred -= centred.mean(-1, keepdims=True)
    values = centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)
    assert layer_norm(x).rule == "large-mean"
    assert not wrong(layer_norm(x), values).any()
    assert wrong(layer_norm(x), values + 0.08).all()


@both_types
def test_a_power_and_a_local_response_norm(dtype):
    x, too_much = rows_of("positive", 64, dtype) + 0.5, 3e-4 if dtype == "float32" else 0.05
    expected, values = expect("PowFusion", x, np.array(2.5, dtype), scale_=1), exp(np.log(x) * 2.5)
    assert not wrong(expected, values).any()
    assert wrong(expected, values * (1 + min(too_much, 1e-5 if dtype == "float32" else 1))).all()
    running = np.cumsum(np.pad(x * x, ((0, 0), (3, 2))), -1, dtype=dtype)
    expected = expect("LRN", x[None, None], depth_radius_=2, bias_=2, alpha_=0.125, beta_=0.75)
    values = x * (2 + 0.125 * (running[:, 5:] - running[:, :-5])) ** -0.75
    assert not wrong(expected, values).any()
    assert wrong(expected, values * (1 + too_much)).all()


def test_a_subnormal_input_is_its_value_or_0():
    expected = expect("Log", np.array([1e-40, 1e-40, 2], "float32"))
    assert expected.rule == "subnormal"
    assert not wrong(expected, [math.log(1e-40), -math.inf, math.log(2)]).any()
    assert wrong(expected, [-88.03, math.nan, 0]).all()
    ranked = expect("ArgMaxFusion", np.array([1e-40, 3e-40, 2e-40, -1], "float32"), topk_=2, out_value_=True)
    assert not wrong(ranked, [1e-40, 3e-40]).any()
    assert wrong(ranked, [-1, 1e-30]).all()


def test_lrn_may_flush_a_subnormal_factor_but_no_other():
    x = np.array([1e19, 1e18], "float32").reshape(1, 1, 2, 1)
    expected = expect("LRN", x, depth_radius_=1, bias_=1, alpha_=1, beta_=1)
    assert not wrong(expected, [1e-19, 1e-18]).any()
    assert wrong(expected, [0, 0]).ravel().tolist() == [False, True]
    assert wrong(expected, [-1e-19, 2e-18]).all()


@pytest.mark.parametrize("report", REPORTS, ids=[each["note"]["why"][:40] for each in REPORTS])
def test_a_publicly_reported_case_has_its_right_values(report):
    expected = find_operator(report["op"]).expect(parse_case(report))
    if not report["op"].startswith("kernel."):
        assert [list(output.shape) for output in expected.outputs] == [report["note"]["right"]]
        return
    given = np.array(report["note"]["right"], float)  # Of a long output, the first ones.
    rest = expected.right[0].values.ravel()[len(given) :]
    assert not wrong(expected, [*given, *rest]).any()
    spoilt = np.nan_to_num(given) * 1.1 + np.where(given < 0, -1, 1)
    assert wrong(expected, [*spoilt, *rest]).sum() == len(given)


def test_the_release_is_flagged_on_just_the_reported_faults_that_it_has():
    tiers = {}
    with release("2.7.0rc1") as library:
        for report in REPORTS:
            findings = findings_of(library, parse_case(report))
            assert {each.kind for each in findings} == {report["note"]["kind"]} - {"conforms"}, report[
                "note"
            ]["why"]
            tiers |= {each.id: tier_of(each) for each in findings}
    assert tiers["kernel.Activation/small-softplus/wrong-value"] is Tier.VALID


def test_a_range_may_add_its_step_in_lanes_but_exact_steps_stay_exact():
    bounds = np.array([0.3, 5, 0.03], "float32")
    expected = expect("Range", *map(np.asarray, bounds))
    lanes = np.full((40, 4), 4 * bounds[2])
    lanes[0] = bounds[0] + np.arange(4) * bounds[2]
    assert not wrong(expected, np.cumsum(lanes, 0).ravel()[:157]).any()
    assert wrong(expected, expected.right[0].values * (1 + 3e-5)).all()
    whole = expect("Range", *map(np.asarray, np.array([0, 1e5, 1], "float32")))
    assert wrong(whole, np.arange(1e5) + 1).all()
