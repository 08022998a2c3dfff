"""What no model reaches, what few do, NNACL's conventions, and the ids that they changed."""

import json

import pytest
from support import need_release, nnconform, results_in

from nnconform.core.outcome import OK, Answer, Outcome
from nnconform.domains import domain_of, find_operator
from nnconform.files import baseline
from nnconform.files.cases import parse_case
from nnconform.files.migrations import current_id, withdrawal
from nnconform.oracles.shape.rules import SHARED

SHAPE = domain_of("Tile")
SHIPPED = [
    f"mindspore=={version}@{machine}"
    for version in ("2.10.0", "2.7.0rc1")
    for machine in ("x86_64", "aarch64")
]
X = {"shape": [2, 3]}


def ints(*values, dtype="int32"):
    return {"shape": [len(values)], "dtype": dtype, "data": list(values)}


def call(op, *inputs, outputs=1, before=(), **params):
    return {"op": op, "inputs": list(inputs), "outputs": outputs, "params": params, "before": list(before)}


def pooling(pad):
    window = {
        f"{name}_{axis}_": 2 if name == "stride" else 1 + pad
        for name in ("window", "stride")
        for axis in "hw"
    }
    return call("Pooling", {"shape": [1, 4 - pad, 1, 1]}, round_type_=1, pad_u_=pad, pad_d_=pad, **window)


def findings_on_release(*cases):
    need_release()
    lines = "\n".join(map(json.dumps, cases))
    done = nnconform("check", "-", "--oracle=mindspore==2.10.0", "--json", input=lines)
    return [json.loads(line)["findings"] for line in done.stdout.splitlines()]


def test_conventions_are_no_findings():
    spectrogram = call("AudioSpectrogram", *[{"shape": [8, 1]}] * 2, window_size_=4, stride_=1)
    surplus, loss = call("SoftMax", X, outputs=3), call("SoftmaxCrossEntropy", X, X)
    *conventions, (padded,) = findings_on_release(spectrogram, surplus, loss, pooling(1))
    assert conventions == [[]] * 3
    assert padded["id"] == "Pooling/last-window-in-padding/wrong-shape"


def test_surplus_outputs_do_not_excuse_the_first():
    op, case = find_operator("SoftMax"), parse_case(call("SoftMax", X, outputs=3))
    wrong = Outcome(Answer(OK, 0, (case.inputs[0].like([6]),)))
    assert [each.kind for each in SHAPE.judge(op, case, op.expect(case), wrong)] == ["wrong-shape"]


def test_a_finding_is_screened_without_a_baseline_and_only_where_no_model_reaches_it(tmp_path):
    need_release()
    ops = [f"--op={op}" for op in ("Rfft", "Pad", "NLLLossGrad", "InstanceNorm")]
    options = ["--oracle=mindspore==2.10.0", "--baseline=none", "--cases=1500", "--seed=1", "-n1"]
    nnconform("fuzz", *options, *ops, f"--report={tmp_path}")
    screened = {each["id"]: each["screened"] for each in results_in(tmp_path)["findings"]}
    wanted = {
        "Rfft/negative-length/accepts-invalid": True,
        "Pad/index-dtype/wrong-shape": True,
        "Pad/narrow-index/memory": False,
        "NLLLossGrad/unknown-dim/wrong-shape": True,
        "NLLLossGrad/unknown-dim/rejects-valid": False,
        "InstanceNorm/no-inputs/memory": True,
        "InstanceNorm/input-count/accepts-invalid": False,
    }
    assert {name: screened.get(name) for name in wanted} == wanted


@pytest.mark.parametrize("op", SHAPE.operators().values(), ids=lambda op: op.name)
def test_screened_and_unusual_name_real_rules_and_say_why(op):
    for said in (op.screened, op.unusual):
        for key, why in said.items() if isinstance(said, dict) else ():
            assert key.partition("/")[0] in {*op.rules, *SHARED}
            assert why.endswith(".")


@pytest.mark.parametrize(
    ("case", "is_ordinary"),
    [
        (call("SoftMax", X, before=[[{"shape": [5, 3]}]]), True),
        (call("SoftMax", X, before=[[{"shape": [3]}]]), False),
        (call("Glu", {"shape": [2, 4]}, axis_=1), True),
        (call("Glu", {"shape": [2, 4]}, axis_=0), False),
    ],
)
def test_an_unusual_rule_is_not_ordinary(case, is_ordinary):
    case = parse_case(case)
    assert SHAPE.is_ordinary(case, find_operator(case.op).expect(case)) == is_ordinary


@pytest.mark.parametrize(
    ("signal", "looks_real"), [({}, True), ({"dtype": "int8"}, False), ({"format": "NCHW"}, False)]
)
def test_a_showcase_has_a_model_s_type_and_layout(signal, looks_real):
    case = call("AudioSpectrogram", {"shape": [16000, 1], **signal}, window_size_=400, stride_=160)
    assert SHAPE.is_model_sized(parse_case(case)) == looks_real


@pytest.mark.parametrize(
    ("old", "case", "rule"),
    [
        ("Common/input-count/memory/heap-buffer-overflow", call("Common"), "no-inputs"),
        ("InstanceNorm/input-count/memory", call("InstanceNorm", X), "input-count"),
        ("OneHot/output-count/memory", call("OneHot", X, ints(2), X, outputs=0), "no-outputs"),
        ("Pad/index-dtype/memory", call("Pad", X, ints(0, 0, 0, 0, dtype="int8")), "narrow-index"),
        ("Pad/index-dtype/wrong-shape", call("Pad", X, ints(0, 1, 0, 1, dtype="int64")), "index-dtype"),
    ],
)
def test_the_id_of_a_split_rule_follows_its_case(old, case, rule):
    op, _, *rest = old.split("/")
    assert current_id(old, case) == "/".join([op, rule, *rest])


def test_withdrawn_and_moved_ids_fail_nothing(tmp_path):
    need_release()
    channel = {"shape": [3]}
    entries = {
        "SoftmaxCrossEntropy/loss-rank/wrong-shape": call("SoftmaxCrossEntropy", X, X),
        "FusedBatchNorm/output-count/accepts-invalid": call("FusedBatchNorm", X, *[channel] * 4, outputs=0),
        "FusedBatchNorm/input-count/memory": call("FusedBatchNorm", outputs=6),
    }
    (tmp_path / "old.json").write_text(
        json.dumps([{"id": name, "case": case} for name, case in entries.items()])
    )
    options = ["--oracle=mindspore==2.10.0", "--baseline=old.json", "--cases=1", "-n1", "--report=now"]
    nnconform("fuzz", *options, "--op=SoftmaxCrossEntropy", "--op=FusedBatchNorm", cwd=tmp_path)
    results = results_in(tmp_path / "now")
    assert [(pin["state"], "convention" in pin["reason"]) for pin in results["pins"]] == [("withdrawn", True)]
    assert {each["id"] for each in results["findings"] if each["known"]} == {
        "FusedBatchNorm/no-outputs/accepts-invalid",
        "FusedBatchNorm/no-inputs/memory",
    }


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_entries_leave_screening_to_the_rules_and_showcase_what_ran_end_to_end(name):
    entries = [entry for entry in baseline.load(name).entries if domain_of(entry.op) is SHAPE]
    assert not [entry.id for entry in entries if entry.screened or withdrawal(entry.id)]
    reproduced = [entry for entry in entries if entry.end_to_end]
    assert len(reproduced) == 7
    assert all(SHAPE.is_model_sized(parse_case(entry.typical.case)) for entry in reproduced)
