"""`nnconform model` on Lite 2.0.0 itself: the answer, and its cause."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from onnx_models import check, command, need_lite, on_lite, one_node, running_lite, save, with_weights
from support import COMMAND, assert_one_line_error

from nnconform.importers.lite.converter import Converter
from nnconform.importers.lite.trial import Lite
from nnconform.oracles.native.toolchain import converter_program
from nnconform.reports import model as report

lite = pytest.fixture(running_lite, scope="module")
CONV = "Conv<kernel_shape=[3,3], strides=[1,1], dilations=[1,1]>"


def affected(results):
    return {node.node: node.findings[0].kind for node in results.affected}


def test_a_model_that_works_passes_and_shows_its_error(tmp_path):
    need_lite()
    graph = f"(float[n,3,h,w] x) => (float[] y) {{ c = {CONV}(x, k)  y = Relu(c) }}"
    done = command("model", save(tmp_path, with_weights(graph, k=(4, 3, 3, 3))))
    first, second, *_ = done.stdout.splitlines()
    assert done.returncode == 0
    assert first.startswith("model.onnx works on mindspore-lite==2.0.0") and "--oracle=FOLDER" in second
    assert done.stdout.count("within the") == 5 and "x=2,3,128,128" in done.stdout


@pytest.mark.parametrize("dims", ["2,3,5,7", "2,3,5,3", "2,3,3,4", "2,3,3,3", "n,n,n,n"])
@pytest.mark.parametrize("order", ["0,1,3,2", "0,3,1,2", "0,2,3,1"])
def test_an_image_is_fed_in_the_layout_that_the_converter_chose(lite, tmp_path, dims, order):
    model = one_node(f"float[{dims}] x", f"t = Transpose<perm=[{order}]>(x); Neg(t)")
    assert on_lite(lite, save(tmp_path, model))[1].answer == "works"


@pytest.mark.parametrize(
    ("node", "order"),
    [(f"{CONV}(x, k)", [0, 2, 3, 1]), ("t = Transpose<perm=[0,3,1,2]>(x); Neg(t)", [0, 3, 1, 2])],
)
def test_a_note_says_how_to_transpose_an_input(lite, tmp_path, node, order):
    model = one_node("float[2,3,3,4] x", node, weights={"k": (4, 3, 3, 3)})
    (note,) = on_lite(lite, save(tmp_path, model))[1].notes
    assert f"takes x transposed by {order}" in note


def test_every_node_that_does_not_convert_is_named(lite, tmp_path):
    graph = """(float[1,2,8] x) => (float[] y) { [a] p = Acos(x)  [b] q = Relu(p)  [c] r = Acos(x)
        [d] s = MaxPool<kernel_shape=[2]>(q)  [e] t = Sinh(r)  [f] y = Concat<axis=2>(s, t) }"""
    _, results = on_lite(lite, save(tmp_path, graph))
    assert (results.answer, results.exit_status) == ("does-not-convert", 1)
    assert affected(results) == dict.fromkeys("acde", "does-not-convert")
    assert all(node.checked for node in results.nodes)


@pytest.mark.parametrize(
    ("inputs", "node", "weights", "answer", "words"),
    [
        ("bool[3,1] c, float[3,4] x", "Where(c, x, w)", {"w": (4,)}, "does-not-run", "where_fp32.cc"),
        (
            "float[n,8] x",
            "h = Cast<to=10>(x); s = Add(h, h); Cast<to=1>(s)",
            {},
            "crashes",
            "crashes while running",
        ),
        ("float[2,3] x", "ArgMax<axis=1>(x)", {}, "wrong", "int32[2], where int64[2, 1] is right"),
        ("float[2,3] x", "RandomNormalLike(x)", {}, "unknown", "random numbers"),
    ],
)
def test_the_answer_comes_first(lite, tmp_path, inputs, node, weights, answer, words):
    _, results = on_lite(lite, save(tmp_path, one_node(inputs, node, 17, weights)))
    assert (results.answer, results.exit_status) == (answer, 2 if answer == "unknown" else 1)
    assert words in next(report.terminal(results))


def test_wrong_nodes_are_ranked_by_their_effect_and_those_after_them_are_not_named(lite, tmp_path):
    graph = """(float[4,8] x) => (float[] y) <float little = {0.05}> {
        [large_error] a = Elu(x)  [passes_on] b = Mul(a, little)  [small_error] c = HardSigmoid(x)
        [sum] y = Add(b, c) }"""
    _, results = on_lite(lite, save(tmp_path, graph))
    effects = {node.node: node.findings[0].effect for node in results.affected}
    assert (
        effects.keys() == {"large_error", "small_error"}
        and effects["small_error"] > effects["large_error"] > 1
    )
    text = "\n".join(report.terminal(results))
    assert text.index("small_error") < text.index("large_error")
    assert "The rest of the model works" in text


def test_a_wrong_shape_is_blamed_and_not_the_node_that_it_stops(lite, tmp_path):
    graph = """(float[n,4] x) => (float[] y) { [pick] a = ArgMax<axis=1>(x)  c = Cast<to=1>(a)
        [join] y = Concat<axis=1>(c, x) }"""
    _, results = on_lite(lite, save(tmp_path, graph))
    assert (results.answer, affected(results)) == ("does-not-run", {"pick": "wrong-shape"})


def test_a_node_that_the_converter_drops_is_named(lite, tmp_path):
    _, results = on_lite(
        lite, save(tmp_path, "(float[2,3] x) => (float[] y) { i = Identity(x)  [a] t = Atan(i)  y = Neg(t) }")
    )
    assert [(node.node, node.findings[0].rule) for node in results.affected] == [("a", "dropped")]


def test_a_failure_that_is_mended_in_later_source_says_so(lite, tmp_path):
    _, results = on_lite(lite, save(tmp_path, one_node("float[2,3] x", "ArgMin(x)")))
    assert "2.7.0 has a parser for ArgMin" in "\n".join(report.terminal(results))


def test_the_users_bounds_override_ours(lite, tmp_path):
    path = save(tmp_path, one_node("float[4,8] x", "HardSigmoid(x)"))
    answers = [
        on_lite(lite, path, **bounds)[1].answer
        for bounds in ({}, {"atol": 0.1}, {"atol": 0.01}, {"rtol": 0.01})
    ]
    assert answers == ["wrong", "works", "wrong", "wrong"]


def test_a_mask_does_not_hide_an_error_beside_it(lite, tmp_path):
    model = one_node("float[4,8] x", "h = HardSigmoid(x); Add(h, m)", 17, {"m": np.float32([0] * 7 + [-1e9])})
    assert on_lite(lite, save(tmp_path, model))[1].answer == "wrong"


def test_a_sum_that_cancels_raises_no_alarm(lite, tmp_path):
    model = one_node(
        "float[4,64] x",
        "n = LayerNormalization<axis=1>(x, w, b); ReduceSum(n, a)",
        17,
        {"w": np.ones(64, np.float32), "b": np.zeros(64, np.float32), "a": [1]},
    )
    assert on_lite(lite, save(tmp_path, model))[1].answer == "works"


@pytest.mark.parametrize(("zero", "rules"), [(np.uint8(128), []), (np.int8(0), [("add", "quantisers")])])
def test_a_quantised_model_is_judged_in_steps(lite, tmp_path, zero, rules):
    graph = """(float[4,9] x) => (float[] y) <float s = {0.04}, float t = {0.07}> {
        q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  [add] c = Add(d, d)
        p = QuantizeLinear(c, t, z)  y = DequantizeLinear(p, t, z) }"""
    _, results = on_lite(lite, save(tmp_path, with_weights(graph, 13, z=zero)))
    assert (results.answer, results.runs[0].outputs[0].unit) == ("wrong" if rules else "works", "steps")
    assert [(node.node, node.findings[0].rule) for node in results.affected] == rules


def test_float16_works_at_fixed_sizes_and_not_at_dynamic_ones(tmp_path):
    need_lite()
    graph = "(float[n,8] x) => (float[] y) { [half] h = Cast<to=10>(x)  p = Pow(h, e)  y = Cast<to=1>(p) }"
    path = save(tmp_path, with_weights(graph, e=np.float16(2)))
    assert check(path, "--input=x=2,8", "--fixed-sizes").returncode == 0
    assert check(path, "--input=x=2,8").states == ["affected", "passed", "passed"]
    assert_one_line_error(check(path, "--fixed-sizes"), "--input")


def test_a_branch_that_no_input_took_is_named(lite, tmp_path):
    graph = """(float[2,3] x) => (float[] y) <bool flag = {1}> { r = Tanh(x)  [choice] y = If(flag) <
        then_branch = a () => (float[2,3] p) { p = Relu(r) },
        else_branch = b () => (float[2,3] q) { [hidden] q = Acos(r) }> }"""
    _, results = on_lite(lite, save(tmp_path, graph))
    assert (results.untaken, affected(results)) == (
        ["the else_branch of choice"],
        {"hidden": "does-not-convert"},
    )


def test_an_input_that_keeps_a_model_from_converting_is_named(lite, tmp_path):
    _, results = on_lite(lite, save(tmp_path, one_node("float[2] x, float[2] spare", "Relu(x)")))
    assert (results.answer, results.notes[-1].endswith("Remove spare.")) == ("does-not-convert", True)


def test_a_loop_that_the_converter_never_ends_on_is_named(lite, tmp_path):
    graph = """(float[1] x) => (float[1] y) <bool go = {1}, float most = {100}> { [loop] l = Loop("", go, x) <
        body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
            a = Abs(v)  w = Add(a, most)  d = Less(w, most) }>  y = Relu(l) }"""
    with Converter(lite.library.oracle) as converter:
        _, results = on_lite(Lite(lite.library, converter, seconds=1), save(tmp_path, graph))
    assert (results.said, affected(results)) == (
        "the converter does not end in 1 s",
        {"loop": "does-not-convert"},
    )


def test_external_weights_reach_the_converter(lite, tmp_path):
    model = one_node("float[2,64] x", "MatMul(x, w)", 17, {"w": (64, 8)})
    path = save(tmp_path, model, save_as_external_data=True, location="weights.bin")
    assert on_lite(lite, path)[1].answer == "works"


def release_with(folder, converter):
    """An unpacked release as users have it, made of 2.0.0's libraries and a script."""
    libraries = Path(need_lite().library).parent
    (folder / "runtime/lib").mkdir(parents=True)
    for library in libraries.glob("lib*"):
        (folder / "runtime/lib" / library.name).symlink_to(library)
    (folder / "runtime/lib/libmindspore-lite.so").symlink_to(need_lite().library)
    script = folder / "tools/converter/converter/converter_lite"
    script.parent.mkdir(parents=True)
    script.write_text(f'#!/bin/sh\n[ "$1" = --help ] && echo --modelFile && exit\n{converter}\n')
    script.chmod(0o755)
    return f"--oracle={folder}"


def test_a_users_release_is_asked_through_its_converter_lite(tmp_path):
    library = Path(need_lite().library)
    oracle = release_with(
        tmp_path / "release",
        f'echo "$@" > {tmp_path}/arguments\n'
        f"echo 2 9 99 model.onnx | LD_LIBRARY_PATH={library.parent} {converter_program()} {library}",
    )
    done = command("model", save(tmp_path, one_node("float[2,3] x", "Tanh(x)")), oracle)
    assert (done.returncode, "your own Lite" in done.stdout.splitlines()[1]) == (0, True)
    assert (tmp_path / "arguments").read_text().split() == [
        "--fmk=ONNX",
        "--modelFile=model.onnx",
        "--outputFile=converted",
    ]


def test_a_converter_that_never_ends_is_stopped(tmp_path):
    oracle = release_with(tmp_path / "release", "while :; do :; done")
    done = check(save(tmp_path, one_node("float[2,3] x", "Tanh(x)")), oracle, "--time-limit=1")
    assert (done.returncode, done.states, "does not end in 1 s" in done.stderr) == (1, ["affected"], True)


def test_ctrl_c_ends_a_conversion_at_once(tmp_path):
    oracle = release_with(
        tmp_path / "release", f"echo $$ > {tmp_path}/next; mv {tmp_path}/next {tmp_path}/pid; exec sleep 600"
    )
    path = save(tmp_path, one_node("float[2,3] x", "Tanh(x)"))
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [*COMMAND, "model", path, oracle], stderr=subprocess.PIPE, text=True, preexec_fn=restore
    ) as process:
        while not (tmp_path / "pid").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read().splitlines()[-1]) == (2, "nnconform: interrupted")
    assert not Path("/proc", (tmp_path / "pid").read_text().strip()).exists()


@pytest.mark.skipif(not os.environ.get("NNCONFORM_DOWNLOAD_MODELS"), reason="set NNCONFORM_DOWNLOAD_MODELS=1")
def test_published_models(tmp_path):
    from huggingface_hub import hf_hub_download

    assert check(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")).returncode == 0
    quantised = check(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"))
    assert {"DynamicQuantizeLinear", "MatMulInteger"} <= {
        n["op_type"] for n in quantised.nodes if n["affected"]
    }
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        f"--target={tmp_path}",
        "rapidocr-onnxruntime",
    ]
    subprocess.run(pip, check=True)
    done = check(next(tmp_path.rglob("*_det_infer.onnx")), f"--fix={tmp_path / 'fixed.onnx'}")
    assert {node["op_type"] for node in done.nodes if node["affected"]} == {"HardSigmoid"}
    assert check(tmp_path / "fixed.onnx").returncode == 0
