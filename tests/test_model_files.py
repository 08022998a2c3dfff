"""What `nnconform model` reads and writes: kinds of files, --input, made-up data and reports."""

import json
import re
import shutil

import flatbuffers
import msgspec
import numpy as np
import onnx
import pytest
from onnx_models import check, command, need_lite, on_nnacl, one_node, save, with_weights
from support import DATA, assert_one_line_error, need_release

from nnconform.core.errors import CannotRun
from nnconform.files import model_files
from nnconform.importers.inputs import Inputs
from nnconform.importers.lite.ms_file import MsModel
from nnconform.importers.lite.onnx_subject import OnnxSubject
from nnconform.importers.onnx_file import ModelFile
from nnconform.oracles.kernel.case import Operand
from nnconform.oracles.lite.case import OutputType, QuantisedOperand
from nnconform.oracles.lite.ms_file import one_node_model

AUDIO = "(float[n] x, int64 sr, bool on) => (float[] y) { s = Cast<to=1>(sr)  y = Mul(x, s) }"


def values_for(path, *options):
    """Of the last run."""
    subject = OnnxSubject(ModelFile(path))
    return Inputs(subject.inputs, options).runs(subject.record)[-1].probe.values


def test_made_up_data_has_both_signs_halves_and_zeros(tmp_path):
    values = values_for(
        save(tmp_path, "(float[3,3] x, int32[9] i) => (float[] y) { y = Neg(x)  j = Neg(i) }")
    )
    assert {-2.5, 0.5, 0} <= set(values["x"].ravel()) and {-1, 0, 1} == set(np.sign(values["i"]))


def test_only_the_input_that_upsets_the_reference_gets_tamer(tmp_path):
    graph = """(float[9] a, float[9] b, int32[9] c, int32[9] d, int64[9] i) => (float[] y)
        <float[2] t = {1, 2}> { r = Sqrt(a)  y = Add(r, b)  m = Mod(c, d)  g = Gather(t, i) }"""
    values = values_for(save(tmp_path, graph))
    assert values["a"].min() > 0 > values["b"].min()
    assert values["d"].all() and values["d"].min() < 0 and set(values["i"]) == {0, 1}


def test_data_comes_as_a_scalar_or_from_a_file_at_any_path(tmp_path):
    path, x = save(tmp_path, AUDIO), np.float32([1, 2, 3])
    (tmp_path / "lr=0.1").mkdir()
    np.save(tmp_path / "lr=0.1/x.npy", x)
    shutil.copy(tmp_path / "lr=0.1/x.npy", tmp_path / "X.NPY")
    np.savez(tmp_path / "lr=0.1/all.npz", x=x, sr=16000, on=False)
    scalars = ("sr=16000", "on=false")
    for options in (
        (f"x={tmp_path}/lr=0.1/x.npy", *scalars),
        (f"x={tmp_path}/X.NPY", "sr = 1.6e4", "on=0"),
        (f"x={tmp_path}/lr=0.1/all.npz", *scalars),
        (f"{tmp_path}/lr=0.1/all.npz",),
    ):
        values = values_for(path, *options)
        assert (values["x"].tolist(), values["sr"].item(), values["on"].item()) == ([1, 2, 3], 16000, False)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("sr=0.5", "takes int64"),
        ("sr=fast", "expected a number"),
        ("on=2", "does not fit"),
        ("TMP/other.npz", "'xx'"),
        ("x=TMP/model.onnx.npz", "No such"),
    ],
)
def test_a_wrong_value_is_refused(tmp_path, option, words):
    np.savez(tmp_path / "other.npz", xx=[1.0])
    with pytest.raises(CannotRun, match=words):
        values_for(save(tmp_path, AUDIO), option.replace("TMP", str(tmp_path)))


def test_weights_that_share_a_file_without_a_length_are_read_whole(tmp_path):
    model = one_node("float[2,32] x", "p = MatMul(x, a); MatMul(p, b)", 17, {"a": (32, 16), "b": (16, 32)})
    right = [onnx.numpy_helper.to_array(each).copy() for each in model.graph.initializer]
    path = save(tmp_path, model, save_as_external_data=True, location="weights.bin")
    for weight in model.graph.initializer:
        weight.external_data.remove(next(each for each in weight.external_data if each.key == "length"))
    path.write_bytes(model.SerializeToString())
    file = ModelFile(path)
    for weight, data in zip(file.graph.initializer, right, strict=True):
        np.testing.assert_array_equal(file.array(weight), data)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("net.mindir", b"\n\x050.1.1\x12\tMindSpore", "MindIR"),
        ("model.onnx", b"\x89HDF\r\n", "Keras"),
        ("model.onnx", b"<!DOCTYPE html>", "web page"),
        ("model.ms", b"\xff\xff\x00\x00MSL2", "damaged"),
        ("model.ms", b"12345678", "MSL2"),
        ("model.tflite", b"\xff\xff\x00\x00TFL3", "damaged"),
    ],
)
def test_another_file_is_named_for_what_it_is(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    assert_one_line_error(check(tmp_path / name), name, words)


def lstm(hidden):
    random = np.random.default_rng(0)
    shapes = ((2, 1, 3), (1, 4 * hidden, 3), (1, 4 * hidden, hidden), (1, 8 * hidden), *[(1, 1, hidden)] * 2)
    inputs = [
        Operand(random.standard_normal(shape, np.float32), "float32", 0 < index < 4)
        for index, shape in enumerate(shapes)
    ]
    return one_node_model(
        "LSTM", {"hidden_size": hidden, "has_bias": True}, inputs, [OutputType("float32")] * 3
    )


def test_a_ms_file_reads_back_as_it_was_written():
    weight = QuantisedOperand(np.int8([[1, -2], [3, 4]]), "int8", True, quant=((0.5, 0), (0.25, 1)))
    fields = {"transpose_b": True, "activation_type": "RELU6"}
    model = MsModel(
        one_node_model(
            "MatMulFusion",
            fields,
            [Operand(np.ones((3, 2), np.float32), "float32"), weight],
            [OutputType("float32")],
        )
    )
    ((node,), (x, w, _)) = model.nodes, model.tensors
    assert (node.type, node.params, model.inputs, model.outputs) == ("MatMulFusion", fields, [0], [2])
    assert (x.dims, x.is_constant, w.quant, w.data.tolist()) == (
        (3, 2),
        False,
        [(0.5, 0), (0.25, 1)],
        [[1, -2], [3, 4]],
    )


def test_a_ms_file_is_held_to_the_specs(tmp_path):
    if need_lite().binary.machine != "x86_64":
        pytest.skip("the fault is in the AVX kernel")
    (tmp_path / "right.ms").write_bytes(lstm(8))
    (tmp_path / "wrong.ms").write_bytes(lstm(9))
    assert check(tmp_path / "right.ms").returncode == 0
    done = check(
        tmp_path / "wrong.ms", f"--report={tmp_path / 'report'}", f"--save={tmp_path / 'cases.jsonl'}"
    )
    (finding,) = done.findings
    assert (done.returncode, finding["id"]) == (1, "lite.LSTM/one-sequence/wrong-value")
    assert json.loads((tmp_path / "cases.jsonl").read_text())["op"] == "lite.LSTM"
    assert command("repro", finding["id"], f"--from={tmp_path / 'report'}").returncode == 0


def tflite(path, *operators):
    """A chain of operators without options, on float[2, 7]."""
    schema = pytest.importorskip("ai_edge_litert.schema_py_generated")
    numbers = [getattr(schema.BuiltinOperator, name) for name in operators]
    graph = schema.SubGraphT()
    graph.tensors, graph.operators, graph.inputs, graph.outputs = [], [], [0], [len(operators)]
    model = schema.ModelT()
    model.version, model.subgraphs, model.buffers, model.operatorCodes = 3, [graph], [schema.BufferT()], []
    for index in range(len(operators) + 1):
        graph.tensors.append(tensor := schema.TensorT())
        tensor.name, tensor.shape = f"t{index}", [2, 7]
    for index, number in enumerate(numbers):
        model.operatorCodes.append(code := schema.OperatorCodeT())
        code.builtinCode, code.deprecatedBuiltinCode = number, min(number, 127)
        graph.operators.append(operator := schema.OperatorT())
        operator.opcodeIndex, operator.inputs, operator.outputs = index, [index], [index + 1]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


@pytest.mark.parametrize(
    ("operators", "status", "states"),
    [(("NEG", "TANH"), 0, "pp"), (("NEG", "ROUND", "TANH"), 1, "pap"), (("SIGN", "NEG"), 1, "ap")],
)
def test_a_tflite_file_is_held_to_litert(tmp_path, operators, status, states):
    need_lite()
    done = check(tflite(tmp_path / "model.tflite", *operators))
    assert (done.returncode, "".join(state[0] for state in done.states)) == (status, states)


def private_model(folder):
    """Two reversed slices, which NNACL gets wrong, and a node that Lite does: on a weight and on an input."""
    graph = """(float[4,3] x) => (float[] y, float[] z) { y = Slice(w, b, e, a, s)  r = Slice(x, b, e, a, s)
        m = Mul(r, y)  z = LeakyRelu(r) }"""
    ramp = np.arange(12, dtype=np.float32).reshape(4, 3)
    np.save(folder / "x.npy", -ramp - 42420.5)
    model = with_weights(graph, w=ramp + 31330.5, b=[0, 2], e=[2, -9], a=[0, 1], s=[1, -1])
    return save(folder, model), f"--input=x={folder / 'x.npy'}", f"--report={folder / 'report'}"


@pytest.mark.parametrize("oracle", ["mindspore==2.10.0", "mindspore-lite==2.0.0"])
def test_no_weight_and_no_input_is_given_away_unless_the_user_asks(tmp_path, oracle):
    need_release(), need_lite()

    def everything(*options):
        done = check(*private_model(tmp_path), f"--oracle={oracle}", *options)
        assert done.returncode == 1
        return (
            done.stdout + done.stderr + "".join(file.read_text() for file in (tmp_path / "report").iterdir())
        )

    assert not re.search(r"(3133|4242)\d\.5", everything())
    assert "is right" in everything("--show-data")


def test_repro_takes_a_models_report(tmp_path):
    need_release()
    finding, *_ = on_nnacl(*private_model(tmp_path)).findings
    done = command("repro", finding["id"], f"--from={tmp_path / 'report'}", "--format=case")
    (tmp_path / "case.jsonl").write_text(done.stdout)
    (line,) = command("check", tmp_path / "case.jsonl", "--json").nodes
    assert finding["id"] in [each["id"] for each in line["findings"]]
    assert "int main" in command("repro", finding["id"], f"--from={tmp_path / 'report/model.json'}").stdout


def test_a_report_of_the_last_release_opens_whole(tmp_path):
    stored = json.loads((DATA / "model-d14c651.json").read_text())
    shutil.copy(DATA / "model-d14c651.json", tmp_path / "model.json")
    opened = msgspec.to_builtins(model_files.load_report(tmp_path))

    def is_within(old, new):
        if isinstance(old, dict):
            return all(is_within(value, new[key]) for key, value in old.items())
        return all(map(is_within, old, new)) and len(old) == len(new) if isinstance(old, list) else old == new

    assert is_within(stored, opened)
    assert command("report", tmp_path).returncode == 0
    assert "3 nodes affected" in (tmp_path / "index.html").read_text()
    assert_one_line_error(
        command("repro", "Flatten/negative-axis/rejects-valid", f"--from={tmp_path}"), "again"
    )


def test_an_earlier_report_does_not_stand_for_a_check_that_could_not_run(tmp_path):
    need_release()
    path = save(tmp_path, one_node("float[2] x", "Relu(x)"))
    assert on_nnacl(path, f"--report={tmp_path / 'report'}").returncode == 0
    assert on_nnacl(path, f"--report={tmp_path / 'report'}", "--input=y=1").returncode == 2
    assert list((tmp_path / "report").iterdir()) == []
