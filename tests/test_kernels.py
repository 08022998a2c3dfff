"""The kernel domain, on faults planted in the reference's kernels and on the releases' labelled cases."""

import json

import numpy as np
import pytest
from kernel_support import execute, findings_of, release
from msgspec.structs import replace
from support import (
    DATA,
    HEADERS,
    INCLUDE,
    SANITIZE,
    assert_one_line_error,
    compile_library,
    fuzz,
    ids,
    need_tools,
    nnconform,
)

from nnconform.core.errors import BadParameter, Invalid
from nnconform.domains import consequence, domain_of, find_operator, struct_names
from nnconform.domains.kernel.elements import describe_wrong, has_new_wrong_element
from nnconform.engine.runner import Runner
from nnconform.files import baseline
from nnconform.files.cases import parse_case
from nnconform.oracles.kernel.case import Operand
from nnconform.oracles.native.oracle import resolve
from nnconform.oracles.native.toolchain import HOST, REFERENCE, reference_library

DOMAIN = domain_of("kernel.")
COMPUTE = "static int compute(KernelBase *kernel) {\n  return "
FAULTS = {
    "values/wrong-value": "y[2] += 1;",
    "values/memory": "((char *)(y + count))[0] = 0;",
    "values/memory before": "y[-1] = 0;",
    "values/memory read before": "last = y[-1];",
    "values/memory past Alloc": "((char *)env->Alloc(NULL, 5))[5] = 0;",
    "values/memory past malloc": "volatile char *volatile block = malloc(5); block[5] = 0;",
    "values/memory freed twice": "void *it = env->Alloc(NULL, 5); env->Free(NULL, it); env->Free(NULL, it);",
    "values/crash": "*(volatile int *)0 = 0;",
    "values/hang": "for (;;) last++;",
    "values/rejects-valid": "return 9;",
    "values/wrong-shape": "kernel->out_[0]->shape_[0]--;",
    "values/unstable by Alloc": "int *it = env->Alloc(NULL, 4); if (!it) return 1; y[0] += *it; free(it);",
    "values/unstable by task order": "env->ParallelLaunch(NULL, note_task, NULL, 2); y[0] += !last;",
    "values/unstable by running twice": "y[0] += kernel->work_size_--;",
    "inputs-unchanged/wrong-value": "*(int *)kernel->in_[2]->data_ += 1;",
    "reuse/unstable": "int *old = &kernel->work_size_; if (!*old) *old = count; y[0] += count - *old;",
}
NOT_REPRODUCED = ("values/memory past malloc", "values/memory freed twice")
"""A reproducer leaves malloc and free alone."""
WRONG_INFERENCE = len(FAULTS) + 1


def kernel_library(folder, compute, *flags):
    source = (REFERENCE / "kernels.c").read_text()
    assert COMPUTE in source
    (folder / "kernels.c").write_text(source.replace(COMPUTE, compute))
    chosen = f"if (((RangeParameter *)parameter)->dtype_ == {WRONG_INFERENCE})"
    chosen += " return set_length(outputs[0], 0, 3, 1);"
    start = "  if (from_attributes) {"
    (folder / "range.c").write_text((REFERENCE / "range.c").read_text().replace(start, chosen + start))
    sources = [folder / "kernels.c", folder / "range.c", REFERENCE / "tile.c", REFERENCE / "depth_to_space.c"]
    return compile_library(folder / "libkernels.so", *sources, *flags)


def after_compute(statements):
    return f"""
    static volatile int last;
    static int note_task(void *data, int id, float low, float high) {{ last = id; return 0; }}
    static int right(KernelBase *kernel);
    static int compute(KernelBase *kernel) {{
      int code = right(kernel), count = (int)element_count(kernel->out_[0]);
      volatile int *y = kernel->out_[0]->data_;
      ExecEnv *env = kernel->env_;
      {statements}
      return code;
    }}
    static int right(KernelBase *kernel) {{ return """


def chosen_faults(folder, *flags):
    """Range's unused dtype_ chooses the fault."""
    cases = "".join(f"case {number}: {{ {fault} }} break;" for number, fault in enumerate(FAULTS.values(), 1))
    library = kernel_library(
        folder, after_compute(f"switch (((RangeParameter *)kernel->param_)->dtype_) {{ {cases} }}"), *flags
    )
    return Runner(resolve(str(library), INCLUDE, struct_names()))


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    with chosen_faults(tmp_path_factory.mktemp("kernels")) as library:
        yield library


def range_case(fault):
    def bounds(limit):
        return [{"dtype": "int32", "shape": [], "data": [value]} for value in (10, limit, 2)]

    number = list(FAULTS).index(fault) + 1 if fault in FAULTS else fault
    before = [bounds(14)] if fault == "reuse/unstable" else []
    case = {"op": "kernel.Range", "params": {"dtype_": number}, "inputs": bounds(20), "before": before}
    return parse_case(case | {"threads": 2})


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found_and_its_program_fails_until_it_is_fixed(faulty, fault, tmp_path):
    (finding,) = findings_of(faulty, range_case(fault))
    assert finding.id == f"kernel.Range/{fault.split()[0]}"
    if fault not in NOT_REPRODUCED:
        assert execute(finding, faulty.oracle.library, faulty, tmp_path).returncode == 1
        assert execute(finding, reference_library(), faulty, tmp_path).returncode == 0


def test_a_program_passes_on_any_answer_that_is_right(faulty, tmp_path):
    """With SAME and a stride above the kernel, the first window has several right places."""
    (planted,) = findings_of(faulty, range_case("values/wrong-value"))
    x, weight = ({"shape": [1, 1, 1, 1], "data": [1]} for _ in range(2))
    window = {f"{name}_{side}_": 1 for name in ("kernel", "dilation") for side in "hw"}
    params = window | {"stride_h_": 3, "stride_w_": 3, "group_": 1, "pad_mode_": 1}
    inputs = [x, weight | {"format": "KHWC", "constant": True}]
    case = parse_case({"op": "kernel.Conv2dTransposeFusion", "params": params, "inputs": inputs})
    with release("2.7.0rc1") as running:
        (judged,) = running.judge(find_operator(case.op), [case])
        assert judged.divergences == []
        assert (judged.outcome.fresh.array(0) != judged.expectation.right[0].values).any()
        finding = replace(planted, op=case.op, case=case.to_json(), observed={"status": "hang"})
        assert execute(finding, running.oracle.library, running, tmp_path).returncode == 0


def test_a_googletest_case_shows_the_fault(faulty, tmp_path):
    need_tools("c++")
    (finding,) = findings_of(faulty, range_case("values/memory"))
    done = execute(finding, faulty.oracle.library, faulty, tmp_path, "gtest")
    assert done.returncode == 1
    assert "1 FAILED TEST" in done.stdout


def test_a_large_case_has_a_short_program(tmp_path):
    library = kernel_library(tmp_path, after_compute("y[count - 1000] = 7;"))
    x = {
        "shape": [300, 1000],
        "formula": {"seed": 3, "low": -9, "high": 9, "scale": 0.1, "runs": [[0, 5, "inf"]]},
    }
    multiples = {"dtype": "int32", "shape": [2], "data": [1, 2]}
    case = parse_case({"op": "kernel.TileFusion", "inputs": [x, multiples]})
    with Runner(resolve(str(library), INCLUDE, struct_names())) as running:
        (finding,) = findings_of(running, case)
        assert "formula(seed=3, low=-9" in DOMAIN.presenter.call_text(finding.case)
        assert "element 599000 is" in execute(finding, library, running, tmp_path).stdout
        assert execute(finding, reference_library(), running, tmp_path).returncode == 0
    assert (tmp_path / "repro.c").stat().st_size < 30_000


def test_a_fault_does_not_reach_the_next_case(faulty):
    cases = [range_case(each) for fault in FAULTS if fault != "values/hang" for each in (fault, 0)]
    judged = faulty.judge(find_operator("kernel.Range"), cases)
    assert [bool(each.divergences) for each in judged] == [True, False] * (len(FAULTS) - 1)


def test_sanitizers_see_a_kernels_stray_accesses(tmp_path):
    with chosen_faults(tmp_path, SANITIZE) as library:
        assert findings_of(library, range_case(0)) == []
        for fault in ("values/memory", "values/memory read before", "values/memory past malloc"):
            (finding,) = findings_of(library, range_case(fault))
            assert (finding.kind, finding.location.function) == ("memory", "compute")


def test_a_finding_names_the_first_wrong_element_and_the_function(faulty):
    (finding,) = findings_of(faulty, range_case("values/wrong-value"))
    assert DOMAIN.presenter.observed_text(finding.observed) == (
        "int32[5] = [10, 12, 15, 16, 18]; 1 of 5 elements wrong, the first at [2]: 15 where 14 is right"
    )
    assert finding.observed["wrong"]["grid"]["rows"] == ["..x.."]
    assert finding.location.function == "compute"


def test_wrong_inference_is_left_to_the_shape_domain_which_learns_its_consequence(faulty):
    case = range_case(WRONG_INFERENCE)
    (judged,) = faulty.judge(find_operator(case.op), [case])
    assert judged.divergences == []
    assert not judged.outcome.fresh.was_judged
    (finding,) = findings_of(
        faulty, parse_case({**{k: case.to_json()[k] for k in ("params", "inputs")}, "op": "Range"})
    )
    assert consequence(faulty, finding) == "silent"


def test_a_campaign_shrinks_an_unwritten_tail_and_a_baseline_hides_no_other_wrong_element(tmp_path):
    skips_the_tail = (
        "if (kernel->out_[0]->data_type_ == kNumberTypeFloat32 && count > 8) y[count - 1] = 0x7B7B7B7B;"
    )
    (tmp_path / "old").mkdir()
    old = kernel_library(tmp_path / "old", after_compute(skips_the_tail))
    _, results = fuzz(old, tmp_path / "first", "--op=kernel.DepthToSpace", "-n1", cases=300)
    assert ids(results) == {"kernel.DepthToSpace/values/wrong-value", "kernel.DepthToSpace/crd/wrong-value"}
    for finding in results["findings"]:
        assert finding["observed"]["wrong"]["unwritten"] == 1
        assert finding["observed"]["wrong"]["of"] <= 16
    known = tmp_path / "known.json"
    assert nnconform("baseline", tmp_path / "first", "-o", known).returncode == 0
    new = kernel_library(tmp_path, after_compute(skips_the_tail + "if (count > 100) y[50] = 0;"))
    options = "--op=kernel.DepthToSpace", "-n1", f"--baseline={known}", f"--baseline-oracle={old}"
    assert fuzz(new, tmp_path / "second", *options, cases=300)[0].returncode == 1


def test_mended_elements_are_no_new_fault_and_moved_ones_are():
    right = np.arange(4000.0).reshape(40, 100)

    def answer(*places, value=-1.0):
        seen = right.copy()
        seen.flat[list(places)] = value
        return {"status": "ok", "data": [None], "wrong": describe_wrong(0, right, seen, seen != right)}

    was, expected = answer(5, 900, 3999), {"status": "ok", "data": [None]}
    assert len(json.dumps(was)) < 2000
    assert not has_new_wrong_element(expected, answer(5, 3999), was)
    assert has_new_wrong_element(expected, answer(5, 900, 2000), was)
    assert has_new_wrong_element(expected, answer(5, 900, 3999, value=-2.0), was)
    # Garbage differs from build to build, and so does the element that lies at its bound.
    assert not has_new_wrong_element(expected, answer(5, value=6.6e36), answer(5, value=3.5e36))
    assert has_new_wrong_element(expected, answer(5, value=6.6e36), answer(5))
    assert not has_new_wrong_element(expected, answer(*range(75)), answer(*range(74)))
    assert has_new_wrong_element(expected, answer(*range(80)), answer(*range(74)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"threads": 0}, "threads"),
        ({"inputs": [{"shape": [2]}]}, "needs its data"),
        ({"inputs": []}, "inputs"),
        ({"params": {"thread_num_": 2}}, '"threads"'),
        ({"before": [[{"shape": [], "data": [1]}]]}, "1 inputs, but the kernel has 3"),
        ({"inputs": [{"shape": [0, 2**31 - 1, 2**31 - 1, 2**31 - 1], "data": []}]}, "too large"),
    ],
)
def test_a_bad_case_is_refused_with_its_field(change, message):
    with pytest.raises(Invalid, match=message):
        parse_case(range_case(0).to_json() | change)


def test_a_case_past_the_limits_is_refused(faulty):
    case = range_case(0).to_json()
    case["inputs"][1]["data"] = [2**30]
    done = nnconform("check", "-", "--oracle=reference", HEADERS, input=json.dumps(case))
    assert_one_line_error(done, "15 MiB")
    huge = replace(range_case(0), inputs=[Operand(np.broadcast_to(np.int32(0), 2**24), "int32")])
    with pytest.raises(BadParameter, match="32 MiB"):
        faulty.function(find_operator(huge.op)).encode(huge)


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
@pytest.mark.parametrize("version", ["2.10.0", "2.7.0rc1"])
def test_certain_faults_are_flagged_and_conforming_cases_are_not(version, machine):
    if HOST not in (machine, "x86_64"):
        pytest.skip("x86-64 is not emulated")
    found = {}
    with release(f"{version}@{machine}") as library:
        for line in (DATA / "kernels.jsonl").read_text().splitlines():
            label = json.loads(line)["note"]
            # A label without a word on Arm is of the x86-64 build.
            is_for_it = (
                machine in label or label.get("only", "x86_64") == machine or label["kind"] == "conforms"
            )
            if label["release"] != version or not label["certain"] or not is_for_it:
                continue
            flagged = {each.id for each in findings_of(library, parse_case(json.loads(line)))}
            assert bool(flagged) == (label.get(machine, label["kind"]) != "conforms"), line
            if flagged:
                found.setdefault(label["cause"], set()).update(flagged)
    from_generated_cases = {entry.id for entry in baseline.load(f"mindspore=={version}@{machine}").entries}
    assert sum(bool(each & from_generated_cases) for each in found.values()) >= 0.9 * len(found)


@pytest.mark.skipif(HOST != "x86_64", reason="x86-64 is not emulated")
def test_machines_disagree_on_a_fault_and_not_on_rounding():
    cosine = {"op": "kernel.Cos", "inputs": [{"shape": [8], "data": [3.0] * 8}]}
    exp = {**cosine, "op": "kernel.ExpFusion", "params": {"base_": -1, "scale_": 1}}
    with release("2.7.0rc1") as x86, release("2.7.0rc1@aarch64") as arm:
        for case, differs in ((parse_case(cosine), True), (parse_case(exp), False)):
            op = find_operator(case.op)
            (judged,), (other,) = arm.judge(op, [case]), x86.run(op, [case])
            assert DOMAIN.disagree(judged.outcome.fresh, other.fresh) == differs
