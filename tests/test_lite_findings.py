"""What becomes of a finding on Lite: its baseline, its reproducers, and the reach of NNACL's findings."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from lite_support import (
    DEEP_PRODUCT,
    LITE,
    OVERLAPPING_TASKS,
    SHARED_SCRATCH,
    constant,
    need_avx512,
    need_lite,
    node,
    tensor,
)
from msgspec.structs import replace
from sample_runs import finding as made_up
from support import DATA, assert_one_line_error, ids, nnconform, results_in

from nnconform.core.operator import rule_of
from nnconform.core.results import OracleRun
from nnconform.core.tiers import Tier, tier_of
from nnconform.domains import (
    borrowed_rules,
    domain_of,
    find_operator,
    measure_reach,
    presenter_of,
    select,
    shared_rules,
)
from nnconform.engine.findings import write_up
from nnconform.engine.runner import Runner
from nnconform.files import baseline
from nnconform.files.cases import parse_case
from nnconform.oracles.lite import runtime
from nnconform.oracles.native.oracle import LITE_LIBRARY, LITE_RELEASE
from nnconform.oracles.native.toolchain import ORACLES
from nnconform.reports import repro
from nnconform.strategies.draw import RandomDraw

UNWRITTEN = node("CumSum", tensor([1] * 5, [1, 5], "int32"), constant(0), params={"exclusive": True})
FAULTS = {
    "a wrong value": UNWRITTEN,
    "the wrong shape": node("TileFusion", tensor([1, 2], [1, 2]), constant(3)),
    "outside a buffer": node("TileFusion", tensor([True], [1, 1], "bool"), constant(2), params={"dims": [1]}),
    "was refused": node("TileFusion", tensor([1]), constant(0)),
}


@pytest.fixture(scope="module")
def lite():
    with Runner(need_lite()) as running:
        yield running


def finding_of(runner, value):
    case = parse_case(value)
    (judged,) = runner.judge(find_operator(case.op), [case])
    return write_up(runner, judged, judged.divergences[0])


def run_program(finding, folder):
    library = need_lite().library
    record = OracleRun(name=LITE_RELEASE, sha256="", machine="x86_64", library=library, include="")
    (folder / "repro.c").write_text(repro.render(finding, record, "c"))
    headers = [f"-I{DATA / 'lite_c_api'}", f"-I{ORACLES / 'runner'}"]
    subprocess.run(["cc", "repro.c", *headers, "-rdynamic", "-ldl"], cwd=folder, check=True)
    released = folder / LITE_LIBRARY  # The program knows the runtime by that name.
    if not released.exists():
        released.symlink_to(library)
    environment = os.environ | {"LITE": str(released), "LD_LIBRARY_PATH": str(Path(library).parent)}
    return subprocess.run("./a.out", cwd=folder, env=environment, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("words", FAULTS)
def test_a_program_fails_while_the_bug_is_there(lite, tmp_path, words):
    done = run_program(finding_of(lite, FAULTS[words]), tmp_path)
    assert done.returncode == 1
    assert words in done.stdout.splitlines()[-1]


def test_a_program_sees_an_element_that_is_read_from_just_past_an_input(lite, tmp_path):
    flags = [tensor(each, dtype="bool") for each in ([False, True], [True, False], [False])]
    finding = finding_of(lite, node("Where", *flags, threads=3))
    assert finding.observed["wrong"]["unwritten"] == 1
    assert "element 1 is 123," in run_program(finding, tmp_path).stdout


@pytest.mark.parametrize("racing", [SHARED_SCRATCH, OVERLAPPING_TASKS], ids=["scratch", "outputs"])
def test_a_program_shows_a_race(lite, tmp_path, racing):
    finding = finding_of(lite, racing)
    assert "a wrong value" in run_program(finding, tmp_path).stdout.splitlines()[-1]
    assert run_program(replace(finding, case=racing | {"threads": 1}), tmp_path).returncode == 0


def test_a_program_has_avx512_only_for_a_finding_on_it(lite, tmp_path):
    need_avx512(lite)
    finding = finding_of(lite, DEEP_PRODUCT)
    assert run_program(finding, tmp_path).returncode == 1
    assert run_program(replace(finding, rule="values"), tmp_path).returncode == 0


def test_a_program_grants_no_larger_block_than_the_runner(lite, tmp_path):
    def over_a_row(width):
        row, taps = tensor([1] * width, [1, 1, width, 1]), tensor([1] * 129, [1, 1, 129, 1], format="KHWC")
        fields = {"group": 1, "stride": [1, 1], "dilation": [1, 1]}
        return node("Conv2DFusion", row, taps | {"constant": True}, params=fields)

    need_avx512(lite)
    finding = finding_of(lite, over_a_row(2200))
    assert "was refused" in run_program(finding, tmp_path).stdout.splitlines()[-1]
    assert run_program(replace(finding, case=over_a_row(2000)), tmp_path).returncode == 0


@pytest.mark.parametrize("words", ["a wrong value", "outside a buffer"])
def test_a_program_passes_where_the_runtime_is_right(lite, tmp_path, words):
    finding = finding_of(lite, FAULTS[words])
    sound = {"params": {}, "inputs": [tensor([1.5, 2]), finding.case["inputs"][1]]}
    done = run_program(replace(finding, case=finding.case | sound, observed={"status": "hang"}), tmp_path)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "observed: nothing is wrong")


def test_a_program_passes_on_any_answer_that_is_right(lite, tmp_path):
    fields = {"largest": 1, "axis": 0, "sorted": False}
    unsorted = node("TopKFusion", tensor([2, 3, 1]), constant(2), params=fields, outputs=2)
    (judged,) = lite.judge(find_operator(unsorted["op"]), [parse_case(unsorted)])
    assert judged.outcome.fresh.array(0).tolist() == [2, 3] != judged.expectation.right[0].values.tolist()
    finding = replace(
        finding_of(lite, UNWRITTEN), op=unsorted["op"], case=unsorted, observed={"status": "hang"}
    )
    assert run_program(finding, tmp_path).returncode == 0


def test_the_model_files_show_the_fault(lite):
    finding = finding_of(lite, FAULTS["the wrong shape"])
    files = presenter_of(finding.op).model_files(finding)
    x = np.frombuffer(files["input0.bin"], np.float32).reshape(1, 2)
    assert runtime.run_model(lite, files["model.ms"], [x], seconds=5).outputs[0].shape == (3, 2)
    assert np.frombuffer(files["expected0.bin"], np.float32).tolist() == [1, 2] * 3


def test_a_campaign_knows_the_shipped_faults_and_writes_a_model(tmp_path):
    need_lite()
    options = ["--op=lite.TileFusion", "--cases=500", "--seed=1", "-n1", "--report=run"]
    done = nnconform("fuzz", LITE, *options, cwd=tmp_path)
    results = results_in(tmp_path / "run")
    assert (done.returncode, [run["op"] for run in results["operators"]]) == (0, ["lite.TileFusion"])
    known = "lite.TileFusion/chosen-axes/memory"
    assert known in ids(results, known=True)
    writing = ["repro", known, "--from=run", "--format=ms", "--output=bug"]
    assert nnconform(*writing, cwd=tmp_path).returncode == 0
    assert (tmp_path / "bug" / "model.ms").read_bytes()[4:8] == b"MSL2"
    assert_one_line_error(nnconform(*writing, cwd=tmp_path), "is not empty")


@pytest.mark.parametrize("name", [LITE_RELEASE, f"{LITE_RELEASE}@aarch64"])
def test_each_shipped_entry_has_a_reason_and_speaks_of_the_dev_build(name):
    entries = baseline.load(name).entries
    assert entries
    assert not [each.id for each in entries if "dev build" not in each.reason or each.reason.count(". ") < 1]


def test_every_rule_of_a_generated_case_can_stand_in_a_baseline():
    for op in select(["lite.*"]):
        domain = domain_of(op.name)
        named = {*op.rules, *shared_rules(domain), *borrowed_rules(op)}
        for expectation in domain.draw_batch(RandomDraw(op.name), op, 25).expectations:
            assert {expectation.rule, *expectation.regions} <= named, op.name
            assert len(set(expectation.regions)) == len(expectation.regions), op.name


def ints(*values):
    return {"dtype": "int32", "shape": [len(values)], "data": list(values)}


REACHES = {
    "Tile/fewer-multiples/wrong-shape": ("wrong", {}, [{"shape": [1, 2]}, ints(3)]),
    "kernel.TileFusion/chosen-axes/memory": (
        "fatal",
        {"dims_": [1], "dims_size_": 1},
        [tensor([1], [1, 1]), constant(2)],
    ),
    "AudioSpectrogram/bins-rounded-up/wrong-shape": (
        "refused",
        {"window_size_": 3, "stride_": 1},
        [{"shape": [3, 1]}],
    ),
    "kernel.DepthToSpace/values/wrong-value": (
        "right",
        {"block_size_": 2},
        [tensor([1, 2, 3, 4], [1, 1, 1, 4])],
    ),
    "kernel.Abs/growth/leak": ("", {}, [tensor([1])]),
    "ReduceConcatFusion/summed-axis/wrong-shape": ("refused", {}, [{"shape": [1, 2, 16]}]),
    # This very case comes out right, and larger ones of its rule do not.
    "kernel.TileFusion/fewer-multiples/wrong-value": ("", {}, [tensor([1], [1, 1]), constant(1)]),
    "Tile/unknown-dim/wrong-shape": ("", {}, [{"shape": [-1, 2]}, ints(1, 1)]),
}


def test_reach_is_what_the_runtime_does_with_a_case(tmp_path):
    need_lite()
    entries = [
        {"id": name, "case": {"op": name.partition("/")[0], "params": params, "inputs": inputs}}
        for name, (_, params, inputs) in REACHES.items()
    ]
    (known := tmp_path / "known.json").write_text(json.dumps(entries))
    assert nnconform("reach", known, f"--output={known}").returncode == 0
    measured = {entry.id: entry.reach for entry in baseline.read(known).entries}
    assert measured == {name: reach for name, (reach, _, _) in REACHES.items()}


def test_reach_switches_avx512_on_only_for_a_finding_on_it(lite):
    need_avx512(lite)
    case = parse_case(DEEP_PRODUCT | {"op": "kernel.MatMulFusion"})
    domain, op = domain_of(case.op), find_operator(case.op)
    assert measure_reach(lite, domain, op, f"{case.op}/avx512/memory", [case]).word == "fatal"
    assert measure_reach(lite, domain, op, f"{case.op}/values/rejects-valid", [case]).word == "right"


@pytest.mark.parametrize(("dtype", "reach"), [("int8", "wrong"), ("float32", "")])
def test_reach_sees_memory_that_grows_with_each_resize(lite, dtype, reach):
    typed = {"dtype": dtype, "quant": [[1.0, 0]]} if dtype == "int8" else {"dtype": dtype}
    case = parse_case(node("Concat", tensor([1, 2], **typed), params={"axis": 0}, outputs=[typed]))
    measured = measure_reach(
        lite, domain_of(case.op), find_operator(case.op), f"{case.op}/growth/leak", [case]
    )
    assert measured.word == reach


@pytest.mark.parametrize(
    ("expected", "kind", "reach", "tier"),
    [
        ({"status": "ok"}, "wrong-shape", "wrong", Tier.ORDINARY),
        ({"status": "ok"}, "wrong-shape", "right", Tier.SCREENED),
        ({"status": "ok"}, "wrong-shape", "refused", Tier.REFUSED),
        ({"status": "ok", "or_status": ["reject"]}, "wrong-shape", "refused", Tier.SCREENED),
        ({"status": "ok"}, "rejects-valid", "refused", Tier.REFUSED),
        ({"status": "reject"}, "accepts-invalid", "refused", Tier.SCREENED),
        ({"status": "reject"}, "accepts-invalid", "fatal", Tier.UNSAFE),
        ({"status": "reject"}, "memory", "wrong", Tier.UNCHECKED),
        ({"status": "reject"}, "memory", "", Tier.UNSAFE),
    ],
)
def test_reach_decides_the_tier(expected, kind, reach, tier):
    assert tier_of(made_up(f"Tile/shape/{kind}", expected=expected, reach=reach, ordinary=True)) == tier


@pytest.mark.parametrize("op", ["AudioSpectrogram", "LinSpace", "Mfcc", "AssignAdd"])
def test_an_operator_without_a_kernel_is_screened(op):
    assert "no CPU kernel" in rule_of(find_operator(op), "shape").screened
