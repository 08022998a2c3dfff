"""The ways around Lite's faults, each on Lite 2.0.0 itself, and `--fix`."""

import re

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx_models import check, on_lite, one_node, parse, running_lite, save, with_weights
from support import assert_one_line_error

from nnconform.importers import defaults
from nnconform.importers.lite import fixing
from nnconform.importers.lite.rewrites.site import WAYS

lite = pytest.fixture(running_lite, scope="module")
ROW, IMAGE, SIGNAL = "float[3,5] x", "float[1,2,4,4] x", "float[1,2,6] x"
WINDOW = "kernel_shape=[2,2], strides=[1,1]"
DOUBLE = np.array([1, 1, 2, 2], np.float32)
FAULTS = [
    # The rule, the inputs, the node, the opset and the weights.
    ("absent-attribute", ROW, "ArgMax<axis=1>(x)", 17, {}),
    ("absent-attribute", ROW, "LeakyRelu(x)", 17, {}),
    ("absent-attribute", ROW, "Elu(x)", 17, {}),
    ("absent-attribute", ROW, "LayerNormalization(x, w, w)", 17, {"w": (5,)}),
    ("absent-attribute", IMAGE, 'Resize<mode="linear">(x, , s)', 17, {"s": DOUBLE}),
    ("absent-attribute", IMAGE, "Conv(x, w)", 17, {"w": (3, 2, 2, 2)}),
    ("absent-attribute", "float[2,3,4] x", "Transpose(x)", 17, {}),
    ("absent-attribute", "int64[4] x", "OneHot(x, d, v)", 17, {"d": np.int64(9), "v": np.float32([0, 1])}),
    ("alpha", ROW, "HardSigmoid(x)", 17, {}),
    ("alpha", ROW, "HardSigmoid(x)", 9, {}),
    ("omitted-min", ROW, "Clip(x, , high)", 17, {"high": np.float32(1)}),
    ("bounds", "int32[3,5] x", "Clip(x, low, high)", 17, {"low": np.int32(-1), "high": np.int32(3)}),
    ("fmod", "int32[3,5] x", "Mod(x, d)", 17, {"d": np.int32([3])}),
    ("halves", ROW, "Round(x)", 17, {}),
    ("integers", "int32[3,5] x, int32[3,5] d", "Div(x, d)", 17, {}),
    ("integers", ROW, "Pow(x, e)", 17, {"e": np.int64([2] * 5 * 3).reshape(3, 5)}),
    ("broadcast", "bool[n,1] c, float[n,5] x", "Where(c, x, w)", 17, {"w": (5,)}),
    ("broadcast", ROW, "Pow(x, e)", 17, {"e": np.float32([1, 2, 3, 2, 1])}),
    ("operand-count", ROW, "Max(x, w, v)", 17, {"w": (5,), "v": (5,)}),
    ("unsupported", ROW, "Mean(x, w, v)", 17, {"w": (5,), "v": (5,)}),
    ("slope", "float[2,3,5] x", "PRelu(x, w)", 17, {"w": (5,)}),
    *(
        ("unsupported", ROW, f"{name}(x)", 22, {})
        for name in (
            "HardSwish",
            "IsNaN",
            "IsInf",
            "Sign",
            "Softsign",
            "Selu",
            "Celu",
            "Mish",
            "ThresholdedRelu",
            "Sinh",
            "Cosh",
            "Size",
            "ArgMin",
            "ReduceL1",
            "ReduceLogSum",
            "ReduceLogSumExp",
        )
    ),
    ("unsupported", ROW, "Swish(x)", 24, {}),
    ("dropped", ROW, "Tan(x)", 17, {}),
    ("unsupported", ROW, "GreaterOrEqual(x, w)", 17, {"w": (5,)}),
    ("unsupported", "bool[3,5] a, bool[3,5] b", "Xor(a, b)", 17, {}),
    ("unsupported", ROW, "CastLike(x, like)", 17, {"like": np.int32(0)}),
    ("negative-axis", "float[2,3,4] x", "Flatten<axis=-1>(x)", 17, {}),
    ("old-opset", "float[2,3,4] x", "Softmax(x)", 11, {}),
    ("start", "float[2,3,4] x", "Shape<start=1>(x)", 17, {}),
    (
        "select_last_index",
        ROW,
        "d = Concat<axis=1>(x, x); ArgMax<axis=1, keepdims=0, select_last_index=1>(d)",
        17,
        {},
    ),
    ("largest", ROW, "TopK<largest=0>(x, k)", 17, {"k": [2]}),
    ("exclusive", ROW, "CumSum<exclusive=1, reverse=1>(x, a)", 17, {"a": np.int64(1)}),
    ("negative-values", "float[2,40] x", "ReduceMax<axes=[0]>(x)", 17, {}),
    ("pads", ROW, 'Pad<mode="edge">(x, p)', 17, {"p": [2, 0, 0, 3]}),
    ("pads", ROW, "Pad(x, p)", 17, {"p": [1, -1, 0, 2]}),
    ("pads", "int32[3,5] x", "Pad(x, p, , a)", 18, {"p": [1, 2], "a": [1]}),
    ("types", "int64[4] x", "OneHot<axis=0>(x, d, v)", 17, {"d": np.int64(9), "v": [0, 1]}),
    ("absent-attribute", "int64[2] x", "ConstantOfShape(x)", 17, {}),
    ("unsorted-axes", ROW, "Unsqueeze(x, a)", 17, {"a": [3, 0]}),
    ("num_outputs", ROW, "Split<axis=1, num_outputs=2>(x)", 18, {}),
    ("one-axis", SIGNAL, "MaxPool<kernel_shape=[2], strides=[2]>(x)", 17, {}),
    ("rank", SIGNAL, "GlobalMaxPool(x)", 17, {}),
    ("auto_pad", IMAGE, f'MaxPool<{WINDOW}, auto_pad="SAME_LOWER">(x)', 17, {}),
    ("count_include_pad", IMAGE, f"AveragePool<{WINDOW}, pads=[1,1,1,1], count_include_pad=1>(x)", 17, {}),
    ("factors", ROW, "Gemm<alpha=0.5, transB=1>(x, w, b)", 17, {"w": (4, 5), "b": (4,)}),
    ("vector", "float[2,3,5] x", "MatMul(x, w)", 17, {"w": (5,)}),
    ("inputs", ROW, "LayerNormalization<axis=1>(x, w)", 17, {"w": (5,)}),
    ("unsupported", ROW, "RMSNormalization(x, w)", 23, {"w": (5,)}),
    ("rank", SIGNAL, "InstanceNormalization<epsilon=0.001>(x, w, w)", 17, {"w": (2,)}),
    ("unsupported", IMAGE, "GroupNormalization<num_groups=1>(x, w, w)", 21, {"w": (2,)}),
    ("unsupported", "float[2,3,4] x", "LpNormalization<axis=1, p=1>(x)", 17, {}),
    (
        "optional-inputs",
        "float[3,1,4] x",
        "LSTM<hidden_size=3>(x, w, r)",
        17,
        {"w": (1, 12, 4), "r": (1, 12, 3)},
    ),
    (
        "nearest_mode",
        IMAGE,
        'Resize<mode="nearest", coordinate_transformation_mode="half_pixel">(x, , s)',
        17,
        {"s": DOUBLE},
    ),
    ("sampling", SIGNAL, 'Resize<mode="linear">(x, , s)', 17, {"s": DOUBLE[1:] * 1.5}),
    ("empty-axes", ROW, "d = Neg(x); ReduceSum<noop_with_empty_axes=1>(d)", 17, {}),
]


@pytest.mark.parametrize(
    ("rule", "inputs", "node", "opset", "weights"), FAULTS, ids=[each[2] for each in FAULTS]
)
def test_a_fault_shows_on_lite_and_its_way_around_mends_it(
    lite, tmp_path, rule, inputs, node, opset, weights
):
    lite_check, results = on_lite(lite, save(tmp_path, one_node(inputs, node, opset, weights)))
    findings = results.nodes[-1].findings
    assert [(each.rule, each.fixable) for each in findings] == [(rule, True)]
    assert fixing.fix(lite_check, results, tmp_path / "fixed.onnx").answer == "works"


def test_every_way_around_has_such_a_fault():
    tried = {(re.match(r"(.*; )?(\w+)", node)[2], rule) for rule, _, node, *_ in FAULTS}
    tried |= {("Mean", "operand-count"), ("Tan", "unsupported")}
    assert [
        way.op_types for way in WAYS if not tried & {(each, way.cause.rule) for each in way.op_types}
    ] == []


@pytest.mark.parametrize(
    ("inputs", "node", "weights"),
    [
        (ROW, "ArgMax<axis=1>(x)", {}),
        (ROW, "Elu(x)", {}),
        (ROW, "LeakyRelu(x)", {}),
        (IMAGE, "LRN<size=3, alpha=1.0, beta=1.0>(x)", {}),
        (IMAGE, "Resize(x, , s)", {"s": DOUBLE}),
        (IMAGE, 'Resize<mode="cubic">(x, , s)', {"s": DOUBLE}),
    ],
)
def test_the_defaults_that_lite_is_said_to_take_are_those_that_it_takes(
    lite, tmp_path, inputs, node, weights
):
    model = one_node(inputs, node, 17, weights)
    subject = on_lite(lite, save(tmp_path, model))[0].subject
    (proto,) = model.graph.node
    given = {each.name: onnx.helper.get_attribute_value(each) for each in proto.attribute}
    given = {name: each.decode() if isinstance(each, bytes) else each for name, each in given.items()}
    for name, default in defaults.absent(proto.op_type, 17, given).items():
        proto.attribute.append(onnx.helper.make_attribute(name, default.lite))
    feeds = {"x": np.random.default_rng(0).standard_normal(subject.inputs[0].dims).astype(np.float32)}
    (as_read,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)
    (on_the_runtime,) = lite.run(lite.convert(subject.whole), subject.whole.kind, feeds).values()
    np.testing.assert_allclose(on_the_runtime, as_read, atol=1e-4)


def test_fix_writes_a_model_that_works_and_gives_the_same_outputs(tmp_path):
    path = save(tmp_path, f"({ROW}) => (float[] y) {{ h = HardSigmoid(x)  s = Softsign(h)  y = Sub(s, h) }}")
    fixed = tmp_path / "out/fixed.onnx"
    done = check(path, f"--fix={fixed}")
    assert (done.returncode, "That model works" in done.stderr) == (1, True)
    feeds = {"x": np.linspace(-5, 5, 15, dtype=np.float32).reshape(3, 5)}
    before, after = (onnxruntime.InferenceSession(each).run(None, feeds) for each in (path, fixed))
    np.testing.assert_allclose(after, before, atol=1e-6)
    assert check(fixed).returncode == 0


def test_fix_overwrites_nothing_but_its_own_output(tmp_path):
    path, other = save(tmp_path, f"({ROW}) => (float[] y) {{ y = Elu(x) }}"), tmp_path / "other.onnx"
    other.write_bytes(path.read_bytes())
    for target in (path, other):
        assert_one_line_error(check(path, f"--fix={target}"), "exists")
    assert other.read_bytes() == path.read_bytes()


def test_a_rewrite_that_holds_for_one_size_only_is_not_kept(lite, tmp_path):
    model = one_node("float[1,2,n] x", 'Resize<mode="linear">(x, , s)', 17, {"s": DOUBLE[1:] * 1.5})
    repair = fixing.fix(*on_lite(lite, save(tmp_path, model)), tmp_path / "fixed.onnx")
    assert (repair.applied, repair.left[0]) == ([], "1 Resize")
    assert "would change ONNX Runtime's outputs" in repair.left[1]


def test_fix_says_what_is_left(lite, tmp_path):
    path = save(tmp_path, f"({ROW}) => (float[] y) {{ e = Softsign(x)  y = Acos(e) }}")
    repair = fixing.fix(*on_lite(lite, path), tmp_path / "fixed.onnx")
    assert (repair.applied, repair.answer, repair.left) == (
        ["1 Softsign (unsupported)"],
        "does-not-convert",
        ["1 Acos"],
    )


def test_a_function_is_inlined(lite, tmp_path):
    model = parse(f"({ROW}) => (float[] y) {{ y = acme.Twice(x) }}")
    model.functions.append(
        onnx.parser.parse_function(
            '<domain: "acme", opset_import: ["" : 17]> Twice (a) => (b) { b = Add(a, a) }'
        )
    )
    repair = fixing.fix(*on_lite(lite, save(tmp_path, model)), tmp_path / "fixed.onnx")
    assert (repair.applied, repair.answer) == (["1 Twice (function)"], "works")


def test_a_fusion_that_reads_a_float16_epsilon_always_shows_and_is_mended(lite, tmp_path):
    graph = """(float[2,8] x) => (float[] y) { h = Cast<to=10>(x)
        mean = ReduceMean<axes=[-1]>(h)  d = Sub(h, mean)  p = Pow(d, two)  v = ReduceMean<axes=[-1]>(p)
        a = Add(v, epsilon)  r = Sqrt(a)  n = Div(d, r)  m = Mul(n, w)
        [last] b = Add(m, w)  y = Cast<to=1>(b) }"""
    model = with_weights(graph, two=np.float16(2), epsilon=np.float16(1e-4), w=np.ones(8, np.float16))
    lite_check, results = on_lite(lite, save(tmp_path, model))
    assert [(node.node, node.findings[0].rule) for node in results.affected] == [("last", "float16-epsilon")]
    assert len(results.affected[0].findings[0].together_with) >= 8
    assert fixing.fix(lite_check, results, tmp_path / "fixed.onnx").answer == "works"
