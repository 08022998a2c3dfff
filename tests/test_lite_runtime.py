"""The Lite oracle: where it is found, what gets one line, and what the driver sees."""

import json
import shutil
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
from support import DATA, assert_one_line_error, compile_library, need_tools, nnconform

from nnconform.core.errors import Invalid
from nnconform.core.outcome import Outcome
from nnconform.domains import domain_of, find_operator
from nnconform.engine.runner import Runner
from nnconform.files.cases import parse_case
from nnconform.oracles.lite import runtime
from nnconform.oracles.lite.encoding import model_file, output_types
from nnconform.oracles.native.oracle import LITE_RELEASE, resolve
from nnconform.oracles.native.toolchain import ORACLES
from nnconform.strategies.draw import RandomDraw

SUM = node("AddFusion", tensor([1, 2]), tensor([10, 20], constant=True))
TILED_PAST_THE_END = node("TileFusion", tensor([True], [1, 1], "bool"), constant(2), params={"dims": [1]})


@pytest.fixture(scope="module")
def lite():
    with Runner(need_lite()) as running:
        yield running


def judged(runner, value):
    case = parse_case(value)
    (result,) = runner.judge(find_operator(case.op), [case])
    return result.outcome, [each.id(case.op) for each in result.divergences]


def check(oracle, case=SUM):
    return nnconform("check", "-", f"--oracle={oracle}", "--json", input=json.dumps(case))


def test_check_flags_every_certain_fault_and_no_conforming_case():
    need_lite()
    lines = nnconform("check", DATA / "lite.jsonl", LITE, "--json").stdout.splitlines()
    notes = [json.loads(line)["note"] for line in (DATA / "lite.jsonl").read_text().splitlines()]
    for note, result in zip(notes, map(json.loads, lines), strict=True):
        assert "note" not in result["observed"]
        assert not note["certain"] or bool(result["findings"]) == (note["kind"] == "fault"), result


@pytest.mark.parametrize("threads", [1, 3])
def test_a_model_gives_its_values(lite, threads):
    outcome, found = judged(lite, SUM | {"threads": threads})
    assert (outcome.fresh.array(0).tolist(), found) == ([11, 22], [])


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_model_is_resized_between_predictions(lite, dynamic):
    earlier, last = ([tensor([1] * 2 * rows, [rows, 2]), SUM["inputs"][1]] for rows in (1, 3))
    outcome, found = judged(lite, node("AddFusion", *last, before=[earlier], dynamic=dynamic))
    assert (outcome.reused.array(0).tolist(), found) == ([[11, 21]] * 3, [])


@pytest.mark.parametrize("racing", [SHARED_SCRATCH, OVERLAPPING_TASKS], ids=["scratch", "outputs"])
def test_a_race_shows_every_time_and_under_its_own_rule(lite, racing):
    assert [judged(lite, racing)[1] for _ in range(30)] == [[f"{racing['op']}/race/unstable"]] * 30
    assert judged(lite, racing | {"threads": 1})[1] == []


def test_a_write_of_one_byte_past_an_output_is_seen(lite):
    assert judged(lite, TILED_PAST_THE_END)[1] == ["lite.TileFusion/chosen-axes/memory"]


def test_an_overrun_in_an_earlier_prediction_is_not_blamed_on_reuse(lite):
    """The int8 kernel writes the second image of a batch past the output."""
    quant = {"dtype": "int8", "quant": [[1.0, 0]]}
    weight = tensor([1] * 18, [2, 3, 3, 1], format="KHWC", constant=True, **quant)
    window = {"kernel_size": [3, 3], "stride": [1, 1], "dilation": [1, 1], "pad_mode": "SAME"}
    fields = {"params": window | {"group": 1, "in_channel": 2, "out_channel": 1}, "outputs": [quant]}
    earlier, last = ([tensor([1] * 2 * n**3, [n, n, n, 2], **quant), weight] for n in (2, 1))
    assert judged(lite, node("Conv2dTransposeFusion", *earlier, **fields))[0].fresh.status == "memory"
    assert judged(lite, node("Conv2dTransposeFusion", *last, before=[earlier], **fields))[1] == []


def test_an_unwritten_element_is_seen(lite):
    case = node("CumSum", tensor([1] * 5, [1, 5], "int32"), constant(0), params={"exclusive": True})
    outcome, _ = judged(lite, case)
    assert outcome.fresh.wrong["unwritten"] == 1


def test_a_refusal_has_the_runtime_s_reason(lite):
    outcome, _ = judged(lite, node("TileFusion", tensor([1]), constant(0)))
    assert outcome.fresh.to_json()["reason"] == "tile_base.cc: Tile input1 data must be greater than 0"


def test_the_log_is_read_with_glog_and_without():
    log = (
        "[WARNING] ME(7,7f,a):2023-06-09-10:00:00.1 [src/numa.cc:1] Open] no libnuma\n"
        "[ERROR] ME(7,7f,a):2023-06-09-10:00:00.2 [src/litert/a.cc:12] Run] dims[0] is wrong\n"
        "ERROR [mindspore-lite/src/b.cc:3] operator()] failed\n"
    )
    assert runtime.logged_errors(log) == ["a.cc: dims[0] is wrong", "b.cc: failed"]


def test_a_whole_model_may_have_outputs_larger_than_a_payload(lite):
    case = parse_case(node("AddFusion", tensor([0]), tensor([2], constant=True)))
    model = model_file(case, output_types(find_operator(case.op), case))
    answer = runtime.run_model(lite, model, [np.ones(5_000_000, np.float32)], seconds=20)
    assert answer.array(0).shape == (5_000_000,)
    assert (answer.array(0) == 3).all()


def test_the_arm_build_runs_under_emulation():
    need_tools("qemu-aarch64", "aarch64-linux-gnu-gcc")
    with Runner(need_lite(f"{LITE_RELEASE}@aarch64")) as arm:
        assert judged(arm, SUM)[0].fresh.array(0).tolist() == [11, 22]
        assert judged(arm, TILED_PAST_THE_END)[1] == ["lite.TileFusion/chosen-axes/memory"]


def test_an_unpacked_release_is_found_with_its_third_party_libraries(tmp_path):
    wheel = Path(need_lite().library)
    root = tmp_path / "mindspore-lite-2.0.0-linux-x64"
    lib, glog = root / "runtime" / "lib", root / "runtime" / "third_party" / "glog"
    for folder in (lib, glog):
        folder.mkdir(parents=True)
    for each in wheel.parent.glob("lib*"):
        ((glog if "glog" in each.name else lib) / each.name).symlink_to(each)
    (lib / "libmindspore-lite.so").symlink_to(wheel)
    oracle = resolve(str(tmp_path), None, ())
    assert (oracle.root, oracle.include) == (str(root), "")
    with Runner(oracle) as running:
        assert judged(running, SUM)[0].fresh.status == "ok"
    shutil.copytree(root, tmp_path / "another", symlinks=True)
    assert_one_line_error(check(tmp_path), "several releases")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("void OH_AI_ModelBuild(void) {}", "is no Lite runtime"),
        ("void _ZN9mindspore5ModelC1Ev(void) {}", "lacks mindspore::Context::Context"),
    ],
)
def test_a_library_that_does_not_fit_gets_one_line(tmp_path, source, words):
    (tmp_path / "lite.c").write_text(source)
    library = compile_library(tmp_path / "libmindspore-lite.so", tmp_path / "lite.c")
    assert_one_line_error(check(library), words)


def test_a_folder_without_a_runtime_gets_one_line(tmp_path):
    assert_one_line_error(check(tmp_path), "no unpacked release of Lite")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"params": {"activation_type_": 1}}, "nearest valid name is 'activation_type'"),
        ({"params": {"activation_type": "RELUU"}}, "nearest valid name is 'RELU'"),
        ({"params": {"activation_type": [1]}}, "params.activation_type: expected"),
        ({"outputs": [{"dtype": "int8", "quant": [[0, 0]]}]}, "each scale must be above 0"),
        ({"before": [[tensor([1])]]}, "number, types and constness"),
    ],
)
def test_a_bad_case_names_its_field(change, words):
    with pytest.raises(Invalid, match=words):
        parse_case(SUM | change)


@pytest.mark.parametrize("activation", ["NO_ACTIVATION", "RELU6"])
def test_an_int8_divisor_of_0_may_be_refused(lite, activation):
    dividend, divisor = (tensor(data, dtype="int8", quant=[[0.5, 3]]) for data in ([5, 7], [5, 3]))
    outputs = [{"dtype": "int8", "quant": [[0.5, 0]]}]
    case = node("DivFusion", dividend, divisor, params={"activation_type": activation}, outputs=outputs)
    outcome, ids = judged(lite, case)
    assert (outcome.fresh.status, ids) == ("reject", [])


def test_a_case_runs_without_avx512_and_then_with_it(lite):
    need_avx512(lite)
    for _ in range(2):  # The second time, the runtime has been told of the host's AVX-512.
        outcome, ids = judged(lite, DEEP_PRODUCT)
        assert outcome.fresh.array(0).tolist() == [[1501, 1501]]
        assert ids == ["lite.MatMulFusion/avx512/memory"]
    assert judged(lite, node("Concat", tensor([1]), params={"axis": 0}))[0].fresh.with_avx512 is None


@pytest.mark.parametrize(
    ("plain", "with_avx512", "rules"),
    [([11, 22], [11, 22], []), ([11, 22], [11, 0], ["avx512"]), ([0, 22], [11, 0], ["values"])],
)
def test_avx512_is_blamed_only_for_a_case_that_is_right_without_it(lite, plain, with_avx512, rules):
    op, case = find_operator(SUM["op"]), parse_case(SUM)
    answer = replace(judged(lite, SUM)[0].fresh, with_avx512=None)
    first, second = (replace(answer, contents=[np.float32(each).tobytes()]) for each in (plain, with_avx512))
    first.with_avx512 = Outcome(second)
    found = domain_of(op.name).judge(op, case, op.expect(case), Outcome(first))
    assert [each.rule for each in found] == rules


def test_unique_may_take_all_subnormals_for_0(lite):
    outcome, ids = judged(lite, node("Unique", tensor([4e-40, 5e-40, 6e-40]), outputs=2))
    assert (outcome.fresh.outputs[0].shape, ids) == ((1,), [])


def test_tasks_in_a_race_flush_subnormals_as_lite_s_own_threads_do(lite):
    table, ids = tensor([1e-41], [1, 1], constant=True), tensor([0], dtype="int32")
    outcome, found = judged(
        lite, node("EmbeddingLookupFusion", table, ids, params={"max_norm": 1}, threads=2)
    )
    assert found == []
    assert all(each.contents == outcome.fresh.contents for each in outcome.fresh.trials)


def test_a_read_just_outside_an_object_gives_the_same_after_any_case(lite):
    """The int8 product reads the length of a negative axis from before the shape."""
    x = tensor([-92, 121], [1, 2, 1], "int8", quant=[[0.009, 0]])
    fields = {"params": {"mode": "ReduceProd"}, "outputs": [{"dtype": "int8", "quant": [[0.0039, -22]]}]}
    op = find_operator("lite.ReduceFusion")
    product = parse_case(node("ReduceFusion", x, constant(-3), **fields))
    draw = RandomDraw("earlier")
    cases = [each for _ in range(100) for each in (domain_of(op.name).draw_case(draw, op), product)]
    answers = {tuple(each.outcome.fresh.array(0).ravel()) for each in lite.judge(op, cases)[1::2]}
    assert answers == {(-22, -22)}


def test_a_write_just_outside_an_object_is_seen_when_it_is_freed(tmp_path):
    wanted = {-32: "seen", -5: "seen", -1: "seen", 0: "clean", 9: "clean", 10: "seen", 41: "seen"}
    program = tmp_path / "check"
    subprocess.run(["cc", DATA / "padding_check.c", f"-I{ORACLES / 'runner'}", "-o", program], check=True)
    printed = subprocess.check_output([program, *map(str, wanted)], text=True)
    assert printed.split() == list(wanted.values())
