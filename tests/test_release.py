"""The suite against the released library, and against model-labelled cases."""

import json
import shutil
from pathlib import Path

import pytest
from support import DATA, assert_one_line_error, ids, need_release, need_tools, nnconform, results_in

from nnconform.domains import operators
from nnconform.files import baseline
from nnconform.files.baseline_update import to_text
from nnconform.oracles.native.toolchain import HOST
from nnconform.reports.operator_table import operator_table

RELEASE, ARM = "mindspore==2.10.0", "mindspore==2.10.0@aarch64"
LABELLED = sorted(
    file
    for file in DATA.glob("*.jsonl")
    if file.stem not in ("nnrt", "nnrt_builders", "shape_fusion", "kernels", "public_kernel_reports", "lite")
)
on_x86 = pytest.mark.skipif(HOST != "x86_64", reason="the labels are of the x86-64 build")


def campaign(folder, *options):
    done = nnconform("fuzz", "--baseline=none", "--seed=7", f"--report={folder}", *options)
    assert done.returncode == 1, done.stderr
    return results_in(folder)


@on_x86
@pytest.mark.parametrize("file", LABELLED, ids=lambda file: file.stem)
def test_check_flags_the_certain_divergences_and_no_conforming_case(file):
    need_release()
    labels = [json.loads(line)["note"] for line in file.read_text().splitlines()]
    verdicts = nnconform("check", file, f"--oracle={RELEASE}", "--json").stdout.splitlines()
    found = set()
    for label, verdict in zip(labels, map(json.loads, verdicts), strict=True):
        if label["certain"]:
            assert bool(verdict["findings"]) == (label["kind"] != "conforms"), verdict
            found |= {finding["id"] for finding in verdict["findings"]}
    from_generated_cases = {entry.id for entry in baseline.load(RELEASE).entries}
    assert len(found & from_generated_cases) >= 0.9 * len(found)


def test_the_reference_gives_shape_fusion_s_right_answers():
    labels = [json.loads(line)["note"] for line in (DATA / "shape_fusion.jsonl").read_text().splitlines()]
    verdicts = nnconform(
        "check", DATA / "shape_fusion.jsonl", "--oracle=reference", "--json"
    ).stdout.splitlines()
    for label, verdict in zip(labels, map(json.loads, verdicts), strict=True):
        right, observed = label["right"], verdict["observed"]
        assert verdict["findings"] == []
        assert observed["status"] in right["status"]
        assert observed.get("data") in (right.get("data"), right.get("or_data", "none"))


@on_x86
def test_generated_cases_alone_find_the_core_faults(tmp_path):
    need_release()
    core = [f"--op={op}" for op in ("Range", "Tile", "AudioSpectrogram", "DepthToSpace")]
    results = campaign(tmp_path, f"--oracle={RELEASE}", "--cases=2000", *core)
    assert ids(results) >= {
        "AudioSpectrogram/bins-rounded-up/wrong-shape",
        "Range/count-above-2^24/wrong-shape",
        "Range/span-above-int32/overflow",
        "Range/attribute-wrong-direction/wrong-shape",
        "Tile/negative-multiple/accepts-invalid",
        "Tile/empty-input/rejects-valid",
        "DepthToSpace/dim-above-int32/overflow",
    }
    assert results["oracles"][0]["untested"] == {}


@on_x86
def test_the_arm_build_disagrees_on_a_range_past_int32(tmp_path):
    need_tools("qemu-aarch64", "aarch64-linux-gnu-gcc")
    need_release("aarch64")
    results = campaign(tmp_path, f"--oracle={RELEASE}", f"--oracle={ARM}", "--op=Range", "--cases=1000")
    assert "dim-above-int32" in {each["rule"] for each in results["disagreements"]}
    case = json.dumps({"op": "Range", "inputs": [{"shape": [], "data": [value]} for value in (0, 1e10, 1)]})
    for oracle, length in ((RELEASE, 0), (ARM, 2147483647)):
        done = nnconform("check", "-", f"--oracle={oracle}", "--json", input=case)
        assert json.loads(done.stdout)["observed"]["shapes"] == [[length]]


@on_x86
def test_a_missing_emulator_is_named_with_its_package(tmp_path):
    need_release("aarch64")
    for tool in ("cc", "as", "ld"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done = nnconform("check", DATA / "core.jsonl", f"--oracle={ARM}", env={"PATH": str(tmp_path)})
    assert_one_line_error(done, "qemu-aarch64", "qemu-user")


@pytest.mark.parametrize("file", sorted(baseline.SHIPPED.glob("*.json")), ids=lambda file: file.stem)
def test_a_shipped_baseline_explains_each_entry_and_has_none_on_a_base_rule(file):
    shipped = baseline.read(file)
    assert to_text(shipped) == file.read_text()
    for entry in shipped.entries:
        assert entry.reason.endswith("."), entry.id
        # Lite's ids name a kernel's rules too, whose base rule some of its kernels do break.
        assert entry.op.startswith("lite.") or entry.id.split("/")[1] not in ("shape", "dtype", "format")


def test_the_manual_s_table_of_operators_is_current():
    table = Path(__file__).parent.parent / "docs" / "operators.md"
    assert table.read_text() == operator_table(operators().values()), (
        "nnconform ops --markdown > docs/operators.md"
    )
    assert len(json.loads(nnconform("ops", "--json").stdout)) == len(operators())
