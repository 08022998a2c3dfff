"""The specs and generators of Lite's operators, held against the shape specs and ONNX Runtime."""

from contextlib import suppress

import lite_counterparts
import numpy as np
import pytest
from test_kernel_specs import odd_variants

from nnconform.core.errors import Invalid
from nnconform.domains import domain_of, find_operator, select
from nnconform.files.cases import parse_case
from nnconform.oracles.kernel.case import NUMPY_TYPES
from nnconform.oracles.lite.case import quant_of
from nnconform.oracles.lite.operator import IN_INT8, WEIGHTS
from nnconform.oracles.lite.table import RELATIONS
from nnconform.oracles.lite.untested import UNTESTED
from nnconform.oracles.shape.operator import OPERATORS as SHAPE_SPECS
from nnconform.strategies.draw import RandomDraw, TapeDraw

DOMAIN = domain_of("lite.")
OPERATORS = select(["lite.*"])
every_operator = pytest.mark.parametrize("op", OPERATORS, ids=lambda op: op.name)


def drawn(op, count):
    draw = RandomDraw(op.name)
    for _ in range(count):
        draw.tape = []
        case = DOMAIN.draw_case(draw, op)
        yield case, draw.tape, op.expect(case)


def text(case):
    return DOMAIN.presenter.call_text(case.to_json())


def expect(primitive, inputs, outputs=1, **fields):
    case = parse_case({"op": f"lite.{primitive}", "params": fields, "inputs": inputs, "outputs": outputs})
    return find_operator(case.op).expect(case)


def tensor(data, dtype="float32", **fields):
    return {"dtype": dtype, "shape": list(np.shape(data)), "data": np.ravel(data).tolist(), **fields}


def int8(data, scale=1.0, zero_point=0):
    return tensor(data, "int8", quant=[[scale, zero_point]])


def as_int8(scale=1.0, zero_point=0):
    return [{"dtype": "int8", "quant": [[scale, zero_point]]}]


def values(expected):
    return [each.values.tolist() for each in expected.right]


def test_the_tables_name_operators_that_exist():
    tested = {op.primitive for op in OPERATORS}
    assert len(tested) >= 130
    assert not tested & set(UNTESTED)
    assert {*IN_INT8, *WEIGHTS} <= tested
    assert {relation.shape for relation in RELATIONS.values()} <= {"", *SHAPE_SPECS}
    assert all(op.relation.shape == op.kernel.shape_name for op in OPERATORS)


@every_operator
def test_generated_cases_are_valid_and_reach_every_rule(op):
    unreached = set(op.rules)
    for number, (case, _, expected) in enumerate(drawn(op, 5000)):
        assert expected.rule != "invalid-call", text(case)
        assert all(
            op.rule(rule).statement.endswith(".") and op.rule(rule).authority for rule in expected.regions
        )
        unreached -= set(expected.reached)
        if not unreached and number >= 40:
            break
    assert not unreached


@every_operator
def test_a_case_comes_back_from_its_tape_and_from_its_json(op):
    for case, tape, expected in drawn(op, 6):
        assert repr(DOMAIN.draw_case(TapeDraw(tape), op)) == repr(case)
        parsed = parse_case(case.to_json())
        assert repr(parsed.inputs) == repr(list(case.inputs))
        assert op.expect(parsed).regions == expected.regions


@pytest.mark.parametrize("op", [op for op in OPERATORS if op.has_own_spec or op.int8], ids=lambda op: op.name)
def test_an_odd_case_gets_an_expectation_or_an_error(op):
    draw, judged = RandomDraw(op.name), 0
    for case, _, _ in drawn(op, 4):
        stored = case.to_json()
        if all("data" in operand for operand in stored["inputs"]):
            for variant in odd_variants(stored, draw):
                with suppress(Invalid):
                    assert op.expect(parse_case(variant)).to_json()["status"]
                    judged += 1
    assert judged or op.kernel.heavy


def agrees(right, seen, expected):
    return all(
        np.squeeze(output.values).shape == np.squeeze(array).shape
        and not output.wrong(
            array.astype(NUMPY_TYPES[given.dtype]).reshape(output.values.shape), expected.tolerance
        ).any()
        for output, given, array in zip(right, expected.outputs, seen, strict=True)
    )


def count_agreements(name, counterpart, count, is_wanted):
    agreed = 0
    for case, _, expected in drawn(find_operator(name), count):
        if expected.status == "ok" and is_wanted(case, expected):
            seen = counterpart(case, *(operand.data for operand in case.inputs))
            if seen is not None:
                answers = (expected.right, *expected.also_right)
                assert any(agrees(right, seen, expected) for right in answers), f"{text(case)} gives {seen}"
                agreed += 1
    return agreed


@pytest.mark.parametrize(("name", "counterpart"), lite_counterparts.FLOAT.items())
def test_spec_agrees_with_onnx_runtime(name, counterpart):
    def is_wanted(case, expected):
        return not any(map(quant_of, case.inputs)) and "large-mean" not in expected.regions

    assert count_agreements(name, counterpart, 400 if name == "lite.Resize" else 100, is_wanted) >= 20


@pytest.mark.parametrize(("name", "counterpart"), lite_counterparts.INT8.items())
def test_int8_agrees_with_onnx_runtime(name, counterpart):
    assert count_agreements(name, counterpart, 150, lambda _, expected: "int8" in expected.reached) >= 15


def test_int8_allows_its_steps_and_no_more():
    expected = expect("AddFusion", [int8([10, 100], 0.5, 2), int8([4, 100], 0.25)], as_int8(0.5, -3))
    assert values(expected) == [[7, 127]]
    wrong = [
        expected.right[0].wrong(np.int8(seen), None).tolist() for seen in ([6, 127], [8, 126], [9, -128])
    ]
    assert wrong == [[False, False], [False, True], [True, True]]


def test_int8_has_ids_of_its_own():
    one, row = int8([1]), int8([1, 2])
    assert expect("MulFusion", [one, one], as_int8()).rule == "int8"
    assert expect("MulFusion", [one, one], as_int8(), activation_type="RELU").rule == "int8-activation"
    assert expect("MulFusion", [one, row], as_int8()).rule == "int8-broadcast"
    moved = expect("Unsqueeze", [row], as_int8(2.0), axis=[0])
    assert (moved.rule, moved.may_refuse, moved.is_unusual) == ("int8-other-scale", True, True)


def test_a_rounding_that_a_scale_leaves_in_doubt_is_open():
    assert expect("Floor", [int8([30, 31], 0.1)], as_int8()).right[0].free.tolist() == [True, False]
    assert not expect("Floor", [int8([32, 31], 0.125)], as_int8()).right[0].free.any()


@pytest.mark.parametrize(("transpose_b", "product"), [(False, [[4, 60]]), (True, [[3, 70]])])
def test_int8_weights_have_a_scale_for_each_column(transpose_b, product):
    weight = tensor([[1, 2], [3, 4]], "int8", quant=[[1, 0], [10, 0]], constant=True)
    assert values(expect("MatMulFusion", [tensor([[1, 1]]), weight], transpose_b=transpose_b)) == [product]


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        ([tensor([1, 2, 3], "int8", quant=[[1, 0], [2, 0]])], as_int8()),
        ([int8([1])], 1),
        ([int8([1])], [{"dtype": "float32", "quant": [[1, 0]]}]),
        ([int8([1])], as_int8() * 2),
    ],
)
def test_scales_that_do_not_fit_their_tensors_are_not_judged(inputs, outputs):
    assert expect("Abs", inputs, outputs).rule == "invalid-call"


def test_operators_that_onnx_lacks_on_examples_worked_by_hand():
    def ints(data):
        return tensor(data, "int32", constant=True)

    assert values(expect("InvertPermutation", [tensor([2, 0, 1], "int32")])) == [[1, 2, 0]]
    rows = tensor([[1, 2], [10, 20], [100, 200]])
    assert values(expect("SparseSegmentSum", [rows, ints([0, 2, 1]), ints([0, 0, 1])])) == [
        [[101, 202], [10, 20]]
    ]
    reshaped = expect("SparseReshape", [ints([[0, 2], [1, 0]]), ints([2, 3]), ints([-1, 2])], 2)
    assert values(reshaped) == [[[1, 0], [1, 1]], [3, 2]]
    filled = expect(
        "SparseFillEmptyRows", [ints([[0, 1], [2, 1]]), tensor([5, 6]), ints([3, 2]), tensor(9)], 4
    )
    assert values(filled) == [[[0, 1], [1, 0], [2, 1]], [5, 9, 6], [False, True, False], [0, 2]]
    clipped = expect("EmbeddingLookupFusion", [tensor([[6, 8], [0, 1]]), ints([1, 0])], max_norm=5)
    assert values(clipped) == [[[0, 1], [3, 4]]]
    margins = {"ratio": [1, 1], "extend_top": [0, 1], "extend_bottom": [2, 0]}
    pieces = expect("SplitWithOverlap", [tensor([1, 2, 3, 4, 5, 6])], 2, number_split=2, **margins)
    assert values(pieces) == [[1, 2, 3, 4, 5], [3, 4, 5, 6]]
    window = {"stride": [1, 1], "dilation": [1, 1], "group": 1}
    distance = expect("AdderFusion", [tensor([[[[1, 5]]]]), tensor([[[[3, 4]]]], constant=True)], **window)
    assert values(distance) == [[[[[-3]]]]]


def test_an_infinity_stays_in_the_sums_that_it_belongs_to():
    x, first = tensor([1, np.inf, 2]), tensor([0], "int32", constant=True)
    assert values(expect("CumSum", [x, first], exclusive=True)) == [[0, 1, np.inf]]
    rows, ids = (tensor(each, "int32") for each in ([0, 1, 2], [0, 1, 2]))
    assert values(expect("SparseSegmentSum", [x, rows, ids])) == [[1, np.inf, 2]]


def test_a_norm_whose_squares_overflow_is_open():
    x, one = tensor([[[[1e20], [-1e20]]]]), tensor([1])
    assert expect("InstanceNorm", [x, one, one], epsilon=0.001).right[0].free.all()
    normalised = expect("L2NormalizeFusion", [tensor([[1e20, 1], [3, 4]])], axis=[1], epsilon=1e-6)
    assert normalised.right[0].free.ravel().tolist() == [True, False]


@pytest.mark.parametrize(("x", "is_in_doubt"), [([1e7, -1e7], True), ([1e7, 1e7], False), ([1, -1], False)])
def test_a_gate_is_in_doubt_only_where_large_inputs_cancel(x, is_in_doubt):
    weights = [tensor(np.ones(shape), constant=True) for shape in ((1, 3, 2), (1, 3, 1), (1, 6))]
    (y, _) = expect("GRU", [tensor([[x]]), *weights, tensor([[[0]]])], 2).right
    assert y.slack > 1 if is_in_doubt else y.slack < 1e-5


@pytest.mark.parametrize("name", ["AvgPoolFusion", "GLU", "CumSum"])
def test_generated_cases_have_the_data_that_models_produce(name):
    reached = {
        rule for *_, expected in drawn(find_operator(f"lite.{name}"), 400) for rule in expected.reached
    }
    assert reached >= {"nan", "subnormal"}


@pytest.mark.parametrize(
    ("name", "index"), [("Activation", 0), ("QuantDTypeCast", 0), ("AddFusion", 1), ("FullConnection", 1)]
)
def test_generated_int8_inputs_reach_both_ends_of_the_range(name, index):
    op, draw = find_operator(f"lite.{name}"), RandomDraw(name)
    inputs = [DOMAIN.draw_case(draw, op).inputs[index] for _ in range(200)]
    quantised = [each.data for each in inputs if getattr(each, "quant", ())]
    assert sum(127 in data for data in quantised) > len(quantised) / 5
    assert any(-128 in data for data in quantised)


def test_detection_keeps_the_better_of_two_boxes_that_overlap():
    anchors = tensor([[0.5, 0.5, 1, 1], [0.5, 0.5, 1, 0.875], [5, 5, 2, 2]])
    scores = tensor([[[0.125, 0.5], [0.75, 0.0625], [0.25, 0.375]]])
    fields = {
        "scale": [1, 1, 1, 1],
        "nms_iou_threshold": 0.5,
        "num_classes": 2,
        "max_classes_per_detection": 1,
    }
    expected = expect(
        "DetectionPostProcess", [tensor(np.zeros((1, 3, 4))), scores, anchors], 4, max_detections=2, **fields
    )
    assert values(expected) == [[[[0, 0.0625, 1, 0.9375], [4, 4, 6, 6]]], [[0, 1]], [[0.75, 0.375]], [2]]


@pytest.mark.parametrize("name", ["Conv2DFusion", "Conv2dTransposeFusion", "AdderFusion", "LSTM"])
def test_a_field_that_repeats_a_dim_follows_it_and_is_not_lowered_alone(name):
    op, draw = find_operator(f"lite.{name}"), RandomDraw(name)
    field = "input_size" if name == "LSTM" else "in_channel"
    for _ in range(40):
        case = DOMAIN.draw_case(draw, op).to_json()
        assert DOMAIN.numbers.changed(case, {}) == case
        assert ("params", field) not in DOMAIN.numbers.of(case)
        last_dim = ("inputs", 0, "shape", len(case["inputs"][0]["shape"]) - 1)
        assert DOMAIN.numbers.changed(case, {last_dim: 1})["params"][field] == 1
