"""All of NNRt's builders: their specs, the probe's fields, the survey, the baseline and the reproducers."""

import json
import subprocess
from contextlib import closing

import pytest
from msgspec.structs import replace
from nnrt_libraries import NNRT, PROBE, SOURCE, build, changed, drawn, findings, load, observe, renamed
from support import DATA, fuzz, ids, need_tools
from test_repro import execute

from nnconform.domains import find_operator
from nnconform.domains.nnrt.judge import has_other_wrong_field
from nnconform.domains.nnrt.text import call_text, observed_text
from nnconform.engine.options import Options
from nnconform.engine.plan import prepare
from nnconform.engine.runner import Runner
from nnconform.engine.worker import Worker
from nnconform.files import baseline
from nnconform.files.cases import parse_case
from nnconform.files.store import load_results
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import resolve
from nnconform.oracles.native.toolchain import reference_library
from nnconform.oracles.nnrt.api import LAST_TENSOR_TYPE
from nnconform.reports import repro
from nnconform.strategies.draw import RandomDraw, TapeDraw
from nnconform.strategies.nnrt.generator import draw_valid

OPS = list(NNRT.operators().values())
LABELLED = [json.loads(line) for line in (DATA / "nnrt_builders.jsonl").read_text().splitlines()]
VALID = {given["op"]: given for given in LABELLED if given["note"]["right"] == "ok"}
LOOK = {"steps": ["Build", "GetPrimitive"]}
MAKES_A_BUILDER = "op >= 1 && op <= NNRT_OPERATORS"
FINDS_ITS_ROW = "builder->op = &NNRT_TABLE[op];"


def op_named(name):
    return find_operator(f"nnrt.{name}")


def expect(given):
    return find_operator(given["op"]).expect(parse_case(given))


def survey(path):
    with Library(resolve(str(path), None, ())) as library:
        return NNRT.survey(library, OPS)


def test_every_operator_and_tensor_type_of_the_header_has_one_declaration():
    assert sorted(op.operator_type for op in OPS) == list(range(1, 109))
    types = [param.type for op in OPS for param in op.builder.params]
    assert sorted(types) == list(range(1, LAST_TENSOR_TYPE + 1))


def test_reference_conforms_and_is_clean_under_sanitizers(tmp_path):
    flags = ["-fsanitize=address,undefined,float-cast-overflow", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    cases = [case for op in OPS for case in drawn(op, NNRT.effort(op).fast_cases // 8)]
    with load(build(tmp_path / "lib.so", *flags)) as library:
        assert findings(library, [*cases, *(parse_case(given | LOOK) for given in LABELLED)]) == set()
        assert not any(library.function(op).unreachable_rules for op in OPS)


def test_the_generator_reaches_every_rule_and_no_other():
    for op in OPS:
        assert all(op.rule(name).statement.endswith(".") and op.rule(name).authority for name in op.rules)
        draw, reached = RandomDraw(op.name), set()
        for _ in range(3 * NNRT.effort(op).fast_cases):
            reached.update(op.expect(NNRT.draw_case(draw, op)).reached)
            if reached >= op.rules.keys():
                break
        assert reached == op.rules.keys(), op.name


def test_generated_cases_survive_a_case_file_and_a_tape():
    for op in OPS:
        for case, tape in zip(*NNRT.draw_batch(RandomDraw(op.name), op, 20)[:2], strict=True):
            assert parse_case(case.to_json()).to_json() == case.to_json()
            assert NNRT.draw_case(TapeDraw(tape), op).to_json() == case.to_json()


def test_valid_models_are_mostly_ones_that_must_be_accepted():
    """A generator whose shapes did not fit its spec would let a builder refuse everything."""
    for op in OPS:
        draw = RandomDraw(op.name)
        expectations = [op.expect(draw_valid(draw, op)) for _ in range(30)]
        assert {each.status for each in expectations} == {"ok"}, op.name
        least = 5 if any(param.is_disputed for param in op.builder.params) else 15
        assert sum(not each.may_refuse for each in expectations) >= least, op.name


def test_specs_agree_with_the_labels():
    for given in LABELLED:
        expected, note = expect(given), given["note"]
        if note["right"] == "ok" or note["certain"]:
            assert expected.status == note["right"], call_text(given)
        else:
            assert expected.status == "reject" or expected.may_refuse, call_text(given)
        if note["upstream"]["status"] == "reject" and expected.status == "reject":
            assert note["upstream"]["code"] in expected.stages[0].codes or not expected.stages[0].codes
    assert {name: expect(given).rule for name, given in VALID.items() if expect(given).may_refuse} == {
        **dict.fromkeys(("nnrt.Cast", "nnrt.Reshape"), "constant-operand"),
        **dict.fromkeys(("nnrt.LayerNorm", "nnrt.TopK"), "builder-dtype"),
    }


def test_a_constant_is_no_input_of_the_model():
    x, number, y = VALID["nnrt.Cast"]["tensors"]
    given = VALID["nnrt.Cast"] | {"tensors": [x, number | {"constant": True}, y]}
    assert parse_case(given).model_operands.inputs == (0,)
    assert (expect(given).status, expect(given).may_refuse) == ("ok", False)
    assert call_text(given) == "nnrt.Cast(float32[3, 5], constant int32[1] = [4] -> int32[3, 5])"


def test_specs_answer_any_case():
    """One builder's tensors under another's name and parameter types are what no generator makes."""
    draw = RandomDraw("mangled")
    for op in OPS:
        for case in drawn(op, 30):
            other = draw_valid(draw, draw.choice(OPS)).tensors
            tensors = [
                replace(draw.choice(other), type=t.type) if draw.boolean(25) else t for t in case.tensors
            ]
            assert all(op.rule(name) for name in op.expect(replace(case, tensors=tensors)).reached)


FAULTS = {
    "Conv2d/group-divides/accepts-invalid": (
        'may_divide(first(op, "group")',
        'may_divide(op->made.op == &NNRT_TABLE[8] ? 1 : first(op, "group")',
    ),
    "MaxPool/parameter-type/accepts-invalid": (
        "!= tensor->type ||",
        "!= tensor->type + 34 * (params->type == 36 && tensor->type == 2) ||",
    ),
    "Split/size-splits-sum/accepts-invalid": (" && may_equal(size, total)", ""),
    "Flatten/axis-range/accepts-invalid": ("<= rank_of(op, 0); }", "<= rank_of(op, 0) + 1; }"),
    "Cos/input-count/accepts-invalid": ('"Cos", .inputs = 1', '"Cos", .inputs = SEVERAL'),
    "Sin/primitive-type/wrong-value": ('"Sin"', '"Cos"'),
    "ReduceMax/primitive-mode/wrong-value": ("REDUCE(MAX,", "REDUCE(MIN,"),
    "Exp/default-scale/wrong-value": ('"scale", 90, .fallback = 1', '"scale", 90'),
    "L2Normalize/default-epsilon/wrong-value": ("1e-6", "1e-5"),
    "Mul/primitive-activation-type/wrong-value": (
        "ACTIVATION(41)",
        'INT8("activation_type", 41, WITHIN(0, 2))',
    ),
    "Conv2dTranspose/primitive-kernel-size/wrong-value": (
        "return count <= 2 && check_conv2d(op);",
        'return count <= 2 && check_conv2d(op) && nnrt_field(op, "kernel_size");',
    ),
    "TopK/documented-dtype/rejects-valid": ("123, AXIS, OR_INT32", "123, AXIS"),
    "Cast/type-input/memory": (
        "bool check_cast(NnrtOperation *op) {",
        "bool check_cast(NnrtOperation *op) { if (nnrt_input(op, 1)->desc.dtype == 2) *(char *)-8 = 1;",
    ),
    "Tile/dims-omitted/crash": (
        'return !nnrt_count(op, "dims") ||',
        "return (!op->given[0] && (abort(), 0)) ||",
    ),
    "AvgPool/primitive-format/wrong-format": ("NNCONFORM_FORMAT_NHWC", "NNCONFORM_FORMAT_NCHW"),
}


@pytest.fixture(scope="module")
def faulty_run(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("nnrt"), SOURCE
    for old, new in FAULTS.values():
        source = changed(old, new, source)
    library = build(folder / "lib.so", source=f"#include <stdlib.h>\n{source}")
    ops = {f"--op=nnrt.{name.partition('/')[0]}" for name in FAULTS}
    return folder, fuzz(library, folder / "report", "-n1", *ops, cases=500)[1]


def test_each_fault_is_one_finding(faulty_run):
    assert ids(faulty_run[1]) == {f"nnrt.{name}" for name in FAULTS}


def test_reproducers_fail_until_the_fault_is_gone(faulty_run):
    results = load_results(faulty_run[0] / "report")
    (faulty,) = results.oracles
    for finding in results.findings:
        for status, on in ((1, faulty), (0, replace(faulty, library=str(reference_library())))):
            done = execute(faulty_run[0] / "repro", finding, on)
            assert done.returncode == status, finding.id + done.stdout


def test_a_reproducer_that_reads_fields_is_also_cpp(faulty_run):
    need_tools("c++")
    results = load_results(faulty_run[0] / "report")
    finding = next(each for each in results.findings if each.op == "nnrt.Exp")
    source = repro.render(finding, results.oracles[0], "gtest")
    subprocess.run(
        ["c++", "-fsyntax-only", "-Wall", "-Werror", "-xc++", "-"], input=source, text=True, check=True
    )


def test_a_primitive_reads_as_text():
    with Runner(resolve("reference", None, ())) as library:
        assert observed_text(observe(library, VALID["nnrt.L2Normalize"] | LOOK)).endswith(
            "GetPrimitive: type='L2NormalizeFusion', activation_type='NO_ACTIVATION', axis=[1], epsilon=1e-06"
        )


def test_the_wrong_field_is_marked(faulty_run):
    finding = next(each for each in faulty_run[1]["findings"] if each["op"] == "nnrt.Sin")
    expected, observed = NNRT.presenter.marked_answers(finding["expected"], finding["observed"])
    assert expected.endswith("GetPrimitive: <mark>type=&#39;Sin&#39;</mark>")
    assert observed.endswith("GetPrimitive: <mark>type=&#39;Cos&#39;</mark>")


def test_a_pin_is_wrong_in_another_way_only_by_a_field_that_both_runs_read():
    def answer(**fields):
        return {"steps": [{"call": "Build", "code": 0}, {"call": "GetPrimitive", "primitive": fields}]}

    right, was = answer(axis=-1, sorted=1), answer(axis=0, sorted=1)
    assert has_other_wrong_field(right, answer(axis=0, sorted=0), was)
    assert not any(has_other_wrong_field(right, now, was) for now in (right, was, answer(axis=0), {}))


def test_a_field_that_the_probe_cannot_read_is_not_reached_and_not_judged(tmp_path):
    source = changed(*FAULTS["Exp/default-scale/wrong-value"])
    source = changed("return at < builder->field_count;", 'return strcmp(name, "scale") != 0;', source)
    with load(build(tmp_path / "lib.so", source=source)) as library:
        assert library.function(op_named("Exp")).unreachable_rules == {"primitive-scale", "default-scale"}
        assert findings(library, drawn(op_named("Exp"))) == set()


def test_a_crash_in_reading_a_field_is_a_finding(tmp_path):
    source = changed("return at < builder->field_count;", "abort();")
    with load(build(tmp_path / "lib.so", source=source)) as library:
        assert findings(library, drawn(op_named("Exp"), 50)) == {"primitive-after-build/crash"}


def test_a_probe_of_four_functions_serves_depth_to_space_alone(tmp_path):
    source = changed(MAKES_A_BUILDER, "op == 65", changed('"CRD"', '"DCR"'))
    path = build(tmp_path / "lib.so", *renamed("NNConformProbe_GetField"), source=source)
    assert {op.name for op in OPS} - set(survey(path).absent) == {"nnrt.DepthToSpace"}
    with load(path) as library:
        assert not library.function(op_named("DepthToSpace")).unreachable_rules
        assert findings(library, drawn(op_named("DepthToSpace"), 300)) == {"primitive-mode/wrong-value"}
        assert library.function(op_named("Exp")).unreachable_rules == op_named("Exp").probe_rules


def test_an_older_library_lacks_the_later_builders_but_a_gap_is_a_fault(tmp_path):
    path = build(tmp_path / "lib.so", source=changed(MAKES_A_BUILDER, "op >= 1 && op <= 56 && op != 47"))
    assert set(survey(path).absent) == {op.name for op in OPS if op.operator_type > 56}
    with load(path) as library:
        assert "valid-model/rejects-valid" in findings(library, drawn(op_named("Relu")))


@pytest.mark.parametrize("flags", [[], renamed(*PROBE)], ids=["probe", "no-probe"])
def test_builders_without_a_spec_are_untested(tmp_path, flags):
    source = changed(MAKES_A_BUILDER, f"({MAKES_A_BUILDER}) || op == 109 || op == 120")
    source = changed(FINDS_ITS_ROW, "builder->op = &NNRT_TABLE[op > 108 ? 62 : op];", source)
    found = survey(build(tmp_path / "lib.so", *flags, source=source))
    assert (found.absent, list(found.untested)) == ([], ["nnrt operator 109", "nnrt operator 120"])


def test_shipped_baseline_is_explained_and_is_no_fault_of_the_reference():
    known = baseline.load("nnrt==097bd33")
    assert known.oracles == ["nnrt==097bd33"]
    assert all(entry.reason.endswith(".") for entry in known.entries)
    assert len({entry.cause for entry in known.entries if "/repeated-parameter/" in entry.id}) == 1
    with (
        prepare(Options(oracles=["reference"], baseline="nnrt==097bd33"), OPS) as plan,
        closing(Worker(plan)) as worker,
    ):
        searches = {op.name: worker.search("reference", op.name) for op in OPS}
        for entry in known.entries:
            searches[entry.op].replay_pins([entry])
        results = [search.result() for search in searches.values()]
    assert not any(result.pinned for result in results)
    states = {pin.state for result in results for pin in result.pins}
    assert states == {"fixed", "skipped"}  # Those that only a sanitizer shows are skipped.


def test_shipped_baseline_has_every_sure_fault_of_the_labelled_cases():
    known = {"/".join(entry.id.split("/")[:3]) for entry in baseline.load("nnrt==097bd33").entries}
    for given in LABELLED:
        note = given["note"]
        status = note["upstream"]["status"]
        if status in ("crash", "memory") or (
            status == "ok" and note["right"] == "reject" and note["certain"]
        ):
            kind = "accepts-invalid" if status == "ok" else status
            assert f"{given['op']}/{expect(given).rule}/{kind}" in known
