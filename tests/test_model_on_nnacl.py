"""`nnconform model`, with an NNACL library: release 2.10.0, unless a test names another."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx_models import command, on_nnacl, one_node, parse, save
from support import HEADERS, assert_one_line_error, compile_library, need_release

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"
FLATTEN = "(float[2,3,4] x) => (float[] y) { [relu] r = Relu(x) [flat] y = Flatten<axis=-1>(r) }"
PADS_TO_EIGHT = """(float[tokens] x) => (float[] y) <int64[1] eight = {8}, int64[1] zero = {0}> {
    size = Shape(x)  more = Sub(eight, size)  pads = Concat<axis=0>(zero, more)  [pad] y = Pad(x, pads) }"""
MATMUL = "(float[batch,64] x) => (float[] y) { y = MatMul(x, w) }"


@pytest.fixture(autouse=True)
def release():
    need_release()


def test_an_affected_node_comes_with_the_known_reason(tmp_path):
    done = on_nnacl(save(tmp_path, FLATTEN))
    assert (done.returncode, done.states) == (1, ["passed", "affected"])
    assert [(node["node"], node["op_type"]) for node in done.nodes] == [("relu", "Relu"), ("flat", "Flatten")]
    (finding,) = done.findings
    assert (finding["id"], finding["onnx"]) == ("Flatten/negative-axis/rejects-valid", "float32[6, 4]")
    assert finding["known"]
    text = on_nnacl(tmp_path / "model.onnx", json=False).stdout
    for words in ("flat", "a refusal", finding["reason"], "fusions", "1 node affected"):
        assert words in text


def test_a_baseline_lends_its_way_around(tmp_path):
    case = {"op": "Flatten", "inputs": [{"shape": [1]}]}
    entry = {"id": "Flatten/negative-axis/rejects-valid", "workaround": "Count forwards.", "case": case}
    (tmp_path / "known.json").write_text(json.dumps({"findings": [entry]}))
    done = on_nnacl(save(tmp_path, FLATTEN), f"--baseline={tmp_path / 'known.json'}", json=False)
    assert (done.returncode, "Count forwards." in done.stdout) == (1, True)


def test_a_real_network_has_no_affected_node():
    done = on_nnacl(LIGHT / "light_shufflenet.onnx")
    assert (done.returncode, set(done.states), len(done.nodes)) == (0, {"passed"}, 446)


def test_an_answer_that_only_another_authority_allows_affects_the_model(tmp_path):
    bounds = "<float start={0.0}, float limit={0.3}, float step={0.1}>"
    (finding,) = on_nnacl(
        save(tmp_path, f"() => (float[] y) {bounds} {{ y = Range(start, limit, step) }}", 17)
    ).findings
    assert finding["id"] == "Range/shape/not-as-onnx"


def test_a_refusal_that_is_allowed_still_affects_the_model(tmp_path):
    model = "(float[2,2,2] x, int64[0,3] i) => (float[] y) { y = GatherND(x, i) }"
    done = on_nnacl(save(tmp_path, model), f"--save={tmp_path / 'cases.jsonl'}")
    assert [finding["id"] for finding in done.findings] == ["GatherNd/empty-input/allowed-refusal"]
    replay = command("check", tmp_path / "cases.jsonl")
    assert replay.returncode == 0
    assert "cases.jsonl:1: GatherNd was refused, which is allowed" in replay.stdout


@pytest.mark.parametrize(
    ("node", "opset", "attribute"),
    [
        ("Shape<start=1>(x)", 17, "start"),
        ("Shape<start=0, end=9>(x)", 17, None),
        ("Softmax<axis=1>(x)", 11, "axis"),
        ("Softmax<axis=3>(x)", 11, None),
        ("MaxPool<kernel_shape=[2,2], dilations=[2,2]>(x)", 17, "dilations"),
        ("MaxPool<kernel_shape=[1,1], dilations=[2,2]>(x)", 17, None),
        ('MaxPool<kernel_shape=[2,2], auto_pad="SAME_LOWER">(x)', 17, "auto_pad"),
        ('MaxPool<kernel_shape=[3,3], auto_pad="SAME_LOWER">(x)', 17, None),
        ("AveragePool<kernel_shape=[3,3], pads=[1,1,1,1], count_include_pad=1>(x)", 17, "count_include_pad"),
        ("AveragePool<kernel_shape=[3,3], count_include_pad=1>(x)", 17, None),
    ],
)
def test_an_attribute_without_a_field_counts_only_if_it_changes_the_answer(tmp_path, node, opset, attribute):
    done = on_nnacl(save(tmp_path, f"(float[1,2,5,5] x) => (float[] y) {{ y = {node} }}", opset))
    assert [finding["rule"] for finding in done.findings] == [attribute] * bool(attribute)
    assert done.states == ["affected" if attribute else "passed"]


def test_dynamic_dims_get_a_spread_of_sizes_unless_they_are_given(tmp_path):
    path = save(tmp_path, PADS_TO_EIGHT)
    (finding,) = on_nnacl(path).findings
    assert (finding["id"], finding["inputs"]) == ("Pad/negative-padding/wrong-status", ["x=21", "x=40"])
    np.save(tmp_path / "x.npy", np.zeros(9))
    given = ("x=3", "x=[ 8 ]", "x=9", f"x={tmp_path / 'x.npy'}")
    assert [on_nnacl(path, f"--input={each}").returncode for each in given] == [0, 0, 1, 1]


def test_a_size_that_the_model_does_not_take_raises_no_alarm(tmp_path):
    model = parse(PADS_TO_EIGHT.replace("y = Pad(x, pads)", "y = Pad(x, pads)  z = Expand(x, eight)"))
    done = on_nnacl(path := save(tmp_path, model))
    assert (done.returncode, set(done.states)) == (0, {"passed"})
    assert "x=21: left out" in done.stderr
    assert_one_line_error(on_nnacl(path, "--input=x=21"), "x=21", "Expand", "--input")


def test_a_model_that_needs_a_long_input_gets_one(tmp_path):
    done = on_nnacl(save(tmp_path, "(float[1,1,n] x, float[1,1,400] w) => (float[] y) { y = Conv(x, w) }"))
    assert done.states == ["passed"]
    assert "x=1,1,512 w=1,1,400: 0 affected" in done.stderr


def test_a_model_that_stops_on_made_up_data_is_no_pass(tmp_path):
    done = on_nnacl(
        save(tmp_path, "(float[6] x, int64[2] s) => (float[] y) { r = Relu(x)  y = Reshape(r, s) }")
    )
    assert (done.returncode, done.states) == (2, ["passed", "not checked"])


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("x", "NAME=1,3"),
        ("xx=1,64", "'x'"),
        ("x=1,63", "[batch, 64]"),
        ("x=64", "[batch, 64]"),
        ("x=-1,64", "expected sizes"),
        ("x=99999999999,64", "limit"),
        ("x=missing.npy", "No such file"),
    ],
)
def test_a_wrong_input_gets_one_line(tmp_path, option, words):
    assert_one_line_error(on_nnacl(save(tmp_path, MATMUL), f"--input={option}"), option, words)


def test_a_file_that_is_no_model_gets_one_line(tmp_path):
    whole = (LIGHT / "light_squeezenet.onnx").read_bytes()
    pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
    for content in (
        b"",
        b"not a model\n",
        pointer,
        whole[:5000],
        whole[:-2],
        whole.replace(b"Relu", b"Rel\xe9"),
    ):
        (tmp_path / "model.json").write_bytes(content)
        assert_one_line_error(on_nnacl(tmp_path / "model.json"), "model.json")
    assert_one_line_error(on_nnacl(tmp_path / "missing.onnx"), "missing.onnx")
    assert_one_line_error(on_nnacl(tmp_path), tmp_path)
    cycle = "(float[1] x) => (float[] a) { a = Add(x, b)  b = Relu(a) }"
    assert_one_line_error(on_nnacl(save(tmp_path, cycle)), "cycle")


def test_without_the_extra_one_line_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert_one_line_error(on_nnacl(save(tmp_path, FLATTEN)), "pip install 'nnconform[onnx]'")


def with_external_weights(folder):
    model = parse(MATMUL)
    model.graph.initializer.append(numpy_helper.from_array(np.ones((64, 8), np.float32), "w"))
    return save(folder, model, save_as_external_data=True, location="weights.bin")


def test_external_weights_are_read_and_must_be_whole(tmp_path):
    path = with_external_weights(tmp_path)
    assert on_nnacl(path).states == ["passed"]
    (tmp_path / "weights.bin").write_bytes(b"short")
    assert_one_line_error(on_nnacl(path), "weights.bin", "cut short")
    (tmp_path / "weights.bin").unlink()
    assert_one_line_error(on_nnacl(path), "weights.bin", "missing")


def test_external_weights_stay_inside_the_folder(tmp_path):
    path = with_external_weights(tmp_path / "inside")
    outside = (tmp_path / "inside/weights.bin").rename(tmp_path / "weights.bin")
    (tmp_path / "inside/link.bin").symlink_to(outside)
    model = onnx.load(path, load_external_data=False)
    for location in ("../weights.bin", str(outside), "link.bin"):
        model.graph.initializer[0].external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        assert_one_line_error(on_nnacl(path), "outside its folder")


def test_a_download_cache_of_links_is_read(tmp_path):
    with_external_weights(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for name in ("model.onnx", "weights.bin"):
        (tmp_path / "snapshot" / name).symlink_to(
            (tmp_path / "blobs" / name).rename(tmp_path / f"blobs/0{name}")
        )
    assert on_nnacl(tmp_path / "snapshot/model.onnx").states == ["passed"]


@pytest.mark.parametrize(
    ("graph", "opset", "states"),
    [
        ("(float[2,3,4] x, float[3] b) => (float[] y) { y = Add<broadcast=1, axis=1>(x, b) }", 6, "p"),
        ("(float[4] x) => (float[] y) { y = Slice<starts=[1], ends=[9223372036854775807]>(x) }", 9, "p"),
        ("(float[1,1,2,2] x) => (float[] y) { y = Upsample<scales=[1.,1.,2.,2.]>(x) }", 7, "p"),
        ("(float[1,3,4,4] x, float[3] s) => (float[] y) { y = PRelu(x, s) }", 6, "p"),
        ("(float[2,3] x) => (float[] y) { y = Reshape<shape=[6]>(x) }", 3, "p"),
        ("(float[2] x) => (float[] y) { y = Relu(x) }", 99, "p"),
        ("(float[2] x) => (float[] y) { y = Neg(r)  r = Relu(x) }", 17, "pp"),
        ("(bool[n] m, int8[n] a, double d) => (int8[] y) { y = Where(m, a, a)  e = Neg(d) }", 17, "pp"),
        ("(string[2] s, float x) => (string[] y) { y = Transpose(s)  z = Neg(x) }", 17, "np"),
        ("(seq(float[2]) s) => (float[] y) { c = ConcatFromSequence<axis=0>(s)  y = Relu(c) }", 17, "np"),
        ("(float[2] x) => (float[] y) { r = Relu(x)  c = acme.Relu(r)  y = Relu(c) }", 17, "pnn"),
        ("(float[n] x) => (float[] y) <float[n] c> { c = acme.Magic(x)  y = Relu(c) }", 17, "np"),
        ("(float[2] x) => (float[] y) { t = Tan(x)  y = Relu(t) }", 17, "np"),
        ("(float[2,2] x) => (float[] y) { t = Trilu(x)  y = Relu(t) }", 17, "np"),
        ("(float[2] x) => (float[] y) { y, unused = Dropout(x)  z = Relu(y) }", 17, "pp"),
    ],
)
def test_models_as_they_come(tmp_path, graph, opset, states):
    done = on_nnacl(save(tmp_path, graph, opset))
    assert "".join(state[0] for state in done.states) == states
    assert done.returncode == (2 if "n" in states else 0)
    assert all(bool(node["why_not"]) != node["checked"] for node in done.nodes)


def test_a_model_with_nothing_to_check_is_no_pass(tmp_path):
    done = on_nnacl(save(tmp_path, "(float[2] x) => (float[] y) { y = acme.Magic(x) }"))
    assert (done.returncode, done.states) == (2, ["not checked"])


def test_both_branches_and_a_loops_later_turns_are_checked(tmp_path):
    branches = """(float[2,3] x, bool flag) => (float[] y) { [choice] y = If(flag) <
        then_branch = a () => (float[] p) { p = Relu(x) },
        else_branch = b () => (float[] q) { q = Flatten<axis=-1>(x) }> }"""
    done = on_nnacl(save(tmp_path, branches))
    assert (done.returncode, done.states) == (1, ["not checked", "passed", "affected"])
    assert done.nodes[2]["graph"] == "the else_branch of choice"
    loop = """(float[9] x) => (float[] y) <int64 n = {3}, int64[2] step = {0, -1}, bool go = {1}> {
        y = Loop(n, go, x) <body = b (int64 i, bool c, float[k] v) => (bool d, float[m] w) {
            d = Identity(c)  pads = Mul(step, i)  w = Pad(v, pads) }> }"""
    assert on_nnacl(save(tmp_path, loop)).states == ["not checked", "passed", "passed", "affected"]


def test_names_stay_text_and_tell_nodes_apart(tmp_path):
    model = parse(
        "(float[2,3] x) => (float[] a) {" + " ".join(f"{y} = Flatten<axis=-1>(x)" for y in "abcd") + "}"
    )
    name = "<img src=x>\x1b[2J\u202e"
    for node, given in zip(model.graph.node, (name, name, "", "latin?"), strict=True):
        node.name = given
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString().replace(b"latin?", b"latin\xe9"))
    done = on_nnacl(tmp_path / "model.onnx", f"--report={tmp_path / 'report'}", json=False)
    page = (tmp_path / "report/index.html").read_text()
    for text in (done.stdout, page):
        assert "\x1b" not in text and "\u202e" not in text
        for title in ("(node 0)", "(node 1)", "node 2, which makes c", "latin\\xe9", "4 nodes affected"):
            assert title in text
    assert "<img" not in page and "&lt;img src=x&gt;" in page
    assert json.loads((tmp_path / "report/model.json").read_text())["nodes"][0]["node"] == name


def test_saved_nodes_replay_and_overwrite_nothing_else(tmp_path):
    path, cases, corpus = save(tmp_path, FLATTEN), tmp_path / "cases.jsonl", tmp_path / "corpus"
    for _ in range(2):
        assert on_nnacl(path, f"--save={cases}", f"--corpus={corpus}").returncode == 1
    for file in (cases, *corpus.iterdir()):
        (line,) = command("check", file, "--json").nodes
        assert [finding["id"] for finding in line["findings"]] == ["Flatten/negative-axis/rejects-valid"]
    assert len(list(corpus.iterdir())) == 1
    before = path.read_bytes()
    assert_one_line_error(on_nnacl(path, f"--save={path}"), "exists")
    assert path.read_bytes() == before


def test_the_users_own_library_is_the_one_judged(tmp_path):
    path = save(
        tmp_path, "(float[2,3] x) => (float[] y) <int64[2] m = {2, 2}> { t = Tile(x, m)  y = Relu(t) }"
    )
    source = tmp_path / "tile.c"
    source.write_text(
        '#include "nnacl/tensor_c.h"\n#include <stddef.h>\n'
        "int TileInferShape(TensorC **in, size_t n, TensorC **out) { *out[0] = *in[0]; return 0; }\n"
    )
    library = compile_library(tmp_path / "libtile.so", source)
    assert on_nnacl(path, "--oracle=reference").states == ["passed", "not checked"]
    assert on_nnacl(path, f"--oracle={library}", HEADERS).states == ["affected", "not checked"]


def test_values_find_what_shapes_cannot(tmp_path):
    model = "(int32[4] a, int32[4] b) => (float[] y) { q = Div(a, b)  f = Cast<to=1>(q)  y = Exp(f) }"
    path = save(tmp_path, model)
    by_default = on_nnacl(path)
    assert by_default.states == ["affected", "passed", "passed"]
    assert [node["values_checked"] for node in by_default.nodes] == [True, False, True]
    assert "2 of 3 nodes had their values checked" in by_default.stderr.splitlines()[-1]
    done = on_nnacl(path, "--values", f"--save={tmp_path / 'cases.jsonl'}")
    assert (done.returncode, done.states) == (1, ["affected", "not checked", "passed"])
    assert done.nodes[1]["shapes_checked"] and done.nodes[2]["operators"] == ["Common", "kernel.ExpFusion"]
    (line,) = command("check", tmp_path / "cases.jsonl", "--json").nodes
    assert [each["id"] for each in line["findings"]] == [each["id"] for each in done.findings]


def test_values_that_keep_to_the_spec_must_also_be_onnxs(tmp_path):
    np.save(tmp_path / "x.npy", np.array([1e40, 2e40]))
    path = save(tmp_path, "(double[2] x) => (double[] y) <double big = {1e39}> { y = Div(x, big) }")
    done = on_nnacl(path, "--show-data", f"--input=x={tmp_path / 'x.npy'}")
    assert [each["kind"] for each in done.findings] == ["not-as-onnx"]
    assert "where ONNX has 10" in done.findings[0]["library"]


@pytest.mark.skipif(not os.environ.get("NNCONFORM_DOWNLOAD_MODELS"), reason="set NNCONFORM_DOWNLOAD_MODELS=1")
def test_published_models():
    from huggingface_hub import hf_hub_download

    assert on_nnacl(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")).returncode == 0
    speech = hf_hub_download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
    refusal, padding = "GatherNd/empty-input/allowed-refusal", "Pad/negative-padding/wrong-status"
    for tokens, ids in ((3, {refusal, padding}), (21, {refusal})):
        assert {each["id"] for each in on_nnacl(speech, f"--input=input=1,{tokens}").findings} == ids


def test_values_that_no_kernel_checked_are_no_pass(tmp_path):
    path = save(tmp_path, "(float[2,3] x) => (float[] y) { c = Constant<value_float=1.0>()  y = Softmax(x) }")
    assert (on_nnacl(path).returncode, on_nnacl(path).states) == (0, ["not checked", "passed"])
    assert "0 of 1 node had their values checked" in on_nnacl(path).stderr
    assert on_nnacl(path, "--values").returncode == 2


def test_a_quantised_node_that_is_run_in_float_does_not_count(tmp_path):
    graph = """(int8[4] q) => (int8[] y) <float s = {0.1}, int8 z = {0}> {
        d = DequantizeLinear(q, s, z)  e = Exp(d)  y = QuantizeLinear(e, s, z) }"""
    done = on_nnacl(save(tmp_path, graph))
    assert (done.returncode, done.states[1]) == (2, "not checked")


def test_a_finding_that_no_model_meets_on_lite_fails_none(tmp_path):
    case = {"op": "Flatten", "inputs": [{"shape": [1]}]}
    entry = {"id": "Flatten/negative-axis/rejects-valid", "screened": True, "case": case}
    (tmp_path / "known.json").write_text(json.dumps({"findings": [entry]}))
    done = on_nnacl(save(tmp_path, FLATTEN), f"--baseline={tmp_path / 'known.json'}")
    assert (done.returncode, done.states, bool(done.findings[0]["harmless"])) == (0, ["passed"] * 2, True)


def test_a_read_that_lite_s_pool_hides_fails_no_model(tmp_path):
    """Winograd's method reads 8 lanes of a bias that is padded to 4."""
    need_release(version="2.7.0rc1")
    node = "Conv<kernel_shape=[3,3], pads=[1,1,1,1]>(x, k, b)"
    model = one_node("float[1,16,14,14] x", node, weights={"k": (12, 16, 3, 3), "b": (12,)})
    done = on_nnacl(save(tmp_path, model), "--oracle=mindspore==2.7.0rc1", "--baseline=none")
    assert (done.returncode, done.findings) == (0, [])


def test_a_loop_in_a_function_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("nnconform.importers.runtime._LOOP_SECONDS", 0.2)
    model = parse("(float[2] x) => (float[] y) { y = acme.Forever(x) }")
    function = """<domain: "acme", opset_import: ["" : 17]> Forever (a) => (b) {
        t = Constant<value = bool {1}>()
        b = Loop("", t, a) <body = g (int64 i, bool c, float[2] v) => (bool d, float[2] w) {
            d = Identity(c)  w = Identity(v) }> }"""
    model.functions.append(onnx.parser.parse_function(function))
    done = on_nnacl(save(tmp_path, model))
    assert (done.returncode, "did not end" in done.stderr) == (2, True)
