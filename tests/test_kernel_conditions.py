"""Faults that only a condition shows, and correct kernels that look like them."""

import json
from pathlib import Path

import pytest
from kernel_support import execute, findings_of, release
from msgspec.structs import replace
from support import DATA, INCLUDE, SANITIZE, compile_library, fuzz, ids, need_tools, nnconform

from nnconform.domains import domain_of, find_operator, struct_names
from nnconform.engine.runner import Runner
from nnconform.files.cases import parse_case
from nnconform.oracles.native.oracle import resolve
from nnconform.oracles.native.toolchain import HOST, REFERENCE, reference_library
from nnconform.strategies.draw import RandomDraw

DOMAIN, TILE = domain_of("kernel."), find_operator("kernel.TileFusion")
FAULTS = {
    "SHARED_SCRATCH": ["race/unstable"],
    "SHARED_FIELD": ["race/unstable"],
    "SHARED_STATIC": ["race/unstable"],
    "LOST_UPDATE": ["race/unstable"],
    "SHARED_INDEX": ["race/memory"],
    "NEVER_FREES": ["release/leak"],
    "NEVER_FREES_TWO": ["release/leak"],
    "LEAKS_FOR_A_NEW_SHAPE": ["release/leak"],
    "GROWS_UNTIL_RELEASE": ["growth/leak"],
    "LEAKS_IN_COMPUTE": ["release/leak", "growth/leak"],
    "UNCHECKED_ALLOC": ["failed-allocation/unchecked"],
    "UNCHECKED_CALLOC": ["failed-allocation/unchecked"],
    "TWO_UNCHECKED": ["failed-allocation/unchecked"],
    "IGNORES_FAILURE": ["failed-allocation/unchecked"],
    "FREES_AFTER_FAILURE": ["failed-allocation/unchecked"],
    "KEEPS_PREPARED_DIM": ["unknown-shapes/wrong-value"],
    "REFUSES_OTHER_RANK": ["unknown-shapes/rejects-valid"],
    "NEEDS_CONSTANT": ["empty-constant/crash"],
}
WITH_AVX512 = {"WRONG_WITH_AVX512": "avx512/wrong-value", "OVERRUNS_WITH_AVX512": "avx512/memory"}
CORRECT = ["OWN_SCRATCH", "THREAD_LOCAL", "ATOMIC_UPDATE", "LOCKED_FIELD", "SPIN_LOCKED_FIELD"]
CORRECT += ["STATIC_TABLE", "GROWS_ONCE", "DOES_WITHOUT"]
CHOICES = [*FAULTS, *WITH_AVX512, *CORRECT]
NEEDS_SINGLE_STEPS = ("SHARED_FIELD", "SHARED_STATIC", "SHARED_INDEX")


def planted(folder, *flags, compiler="cc"):
    right = (REFERENCE / "kernels.c").read_text().replace("*CreateKernel(", "*create_right(")
    (folder / "right.c").write_text(right)
    sources = [DATA / "conditions.c", folder / "right.c", REFERENCE / "tile.c"]
    choices = f"-DCHOICES={','.join(CHOICES)}"
    library = compile_library(folder / "libplanted.so", *sources, choices, *flags, compiler=compiler)
    return Runner(resolve(str(library), INCLUDE, struct_names()))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with planted(tmp_path_factory.mktemp("conditions")) as running:
        yield running


def tile_case(choice):
    def inputs(rows):
        x = {"dtype": "int32", "shape": [rows, 2], "data": list(range(rows * 2))}
        return [x, {"dtype": "int32", "shape": [2], "data": [1, 2], "constant": True}]

    params = {"quant_type_": CHOICES.index(choice) + 1}
    case = {"op": TILE.name, "params": params, "inputs": inputs(3), "before": [inputs(2)], "threads": 3}
    if choice == "NEEDS_CONSTANT":
        x = {"dtype": "int32", "shape": [], "data": [4]}
        case |= {"inputs": [x, {"dtype": "int32", "shape": [0], "data": [], "constant": True}], "before": []}
    return parse_case(case | {"conditions": True})


def ids_of(findings):
    return [finding.id.partition("/")[2] for finding in findings]


@pytest.mark.parametrize("choice", FAULTS)
def test_a_fault_is_found_and_its_program_fails_until_it_is_fixed(library, choice, tmp_path):
    if choice in NEEDS_SINGLE_STEPS and HOST != "x86_64":
        pytest.skip("only x86-64 can stop a task after one instruction")
    findings = findings_of(library, tile_case(choice))
    assert ids_of(findings) == FAULTS[choice]
    assert execute(findings[-1], library.oracle.library, library, tmp_path).returncode == 1
    assert execute(findings[-1], reference_library(), library, tmp_path).returncode == 0


@pytest.mark.parametrize("choice", CORRECT + list(WITH_AVX512))
def test_a_correct_kernel_has_no_finding(library, choice):
    assert findings_of(library, tile_case(choice)) == []


def test_only_a_case_that_asks_for_them_is_run_under_conditions(library):
    assert findings_of(library, replace(tile_case("NEVER_FREES"), conditions=False)) == []


def test_generated_cases_ask_for_them_and_say_so_when_stored():
    cases = DOMAIN.draw_batch(RandomDraw("conditions"), TILE, 50).cases
    assert all(parse_case(case.to_json()).conditions for case in cases)


def test_a_race_gives_the_same_wrong_answer_every_time(library):
    judged = library.judge(TILE, [tile_case("SHARED_SCRATCH")] * 50)
    assert len({json.dumps(each.divergences[0].answer.to_json()) for each in judged}) == 1


def test_many_leaks_do_not_keep_later_cases_from_being_judged(library):
    judged = library.judge(TILE, [tile_case("NEVER_FREES_TWO")] * 150)
    assert {each.divergences[0].answer.trial.count for each in judged} == {2}


@pytest.mark.parametrize(
    ("one", "two"), [("NEVER_FREES", "NEVER_FREES_TWO"), ("UNCHECKED_ALLOC", "TWO_UNCHECKED")]
)
def test_a_known_fault_does_not_excuse_a_second_of_its_kind(library, one, two):
    ((fewer,), (more,)) = (findings_of(library, tile_case(choice)) for choice in (one, two))
    assert DOMAIN.has_new_wrong_part(more.expected, more.observed, fewer.observed)
    assert not DOMAIN.has_new_wrong_part(more.expected, fewer.observed, more.observed)


@pytest.mark.parametrize(
    ("choice", "function", "text"),
    [
        (
            "NEVER_FREES",
            "prepare",
            "768 bytes in 1 block left after Release; the last, of 768 bytes, is from Prepare",
        ),
        ("UNCHECKED_ALLOC", "compute", "when Compute fails to allocate 16 bytes: a crash"),
    ],
)
def test_a_finding_names_the_allocation(library, choice, function, text):
    (finding,) = findings_of(library, tile_case(choice))
    assert DOMAIN.presenter.observed_text(finding.observed).startswith(text)
    assert (finding.location.function, finding.location.whole_function) == (function, False)


@pytest.mark.parametrize("choice", ["SHARED_SCRATCH", "NEVER_FREES"])
def test_a_googletest_case_shows_the_fault(library, choice, tmp_path):
    need_tools("c++")
    (finding,) = findings_of(library, tile_case(choice))
    assert "1 FAILED TEST" in execute(finding, library.oracle.library, library, tmp_path, "gtest").stdout


def test_conditions_hold_under_sanitizers(tmp_path):
    with planted(tmp_path, SANITIZE) as library:
        for choice in ("SHARED_SCRATCH", "NEVER_FREES", "UNCHECKED_ALLOC", "OWN_SCRATCH", "STATIC_TABLE"):
            assert ids_of(findings_of(library, tile_case(choice))) == FAULTS.get(choice, [])


def test_conditions_hold_on_arm(tmp_path):
    need_tools("aarch64-linux-gnu-gcc")
    with planted(tmp_path, compiler="aarch64-linux-gnu-gcc") as library:
        for choice in ("SHARED_SCRATCH", "LOST_UPDATE", "NEVER_FREES", "UNCHECKED_ALLOC", *CORRECT):
            assert ids_of(findings_of(library, tile_case(choice))) == FAULTS.get(choice, [])


def test_avx512_runs_where_the_library_can_switch_it_on(library, tmp_path, monkeypatch):
    assert "avx512" in library.function(TILE).unreachable_rules
    assert "run without AVX-512" in DOMAIN.survey(library, [TILE]).notes[0]
    monkeypatch.setenv("PRETEND_AVX512", "1")
    with Runner(library.oracle) as wide:
        assert "avx512" not in wide.function(TILE).unreachable_rules
        assert "both with AVX-512 and without" in DOMAIN.survey(wide, [TILE]).notes[0]
        for choice, finding_id in WITH_AVX512.items():
            findings = findings_of(wide, tile_case(choice))
            assert ids_of(findings) == [finding_id]
            assert execute(findings[0], wide.oracle.library, wide, tmp_path).returncode == 1
        assert ids_of(findings_of(wide, tile_case("NEVER_FREES"))) == ["release/leak"]
        assert findings_of(wide, tile_case("OWN_SCRATCH")) == []


def test_a_host_with_avx512_passes_what_one_without_does_and_fails_a_regression(library, tmp_path):
    with planted(tmp_path, "-DUSUAL=OVERRUNS_WITH_AVX512") as running:
        faulty = running.oracle.library
    wide, known = {"PRETEND_AVX512": "1"}, tmp_path / "known.json"

    def run(name, *options, env=None):
        return fuzz(faulty, tmp_path / name, f"--op={TILE.name}", "-n1", *options, cases=40, env=env)

    assert run("narrow")[0].returncode == 0
    assert nnconform("baseline", tmp_path / "narrow", "-o", known).returncode == 0
    done, results = run("same", f"--baseline={known}", f"--baseline-oracle={faulty}", env=wide)
    assert (done.returncode, ids(results)) == (0, {f"{TILE.name}/avx512/memory"})
    assert run("worse", f"--baseline={library.oracle.library}", env=wide)[0].returncode == 1


def linked_to(oracle):
    return ["-Wl,--no-as-needed", oracle.library, f"-Wl,-rpath,{Path(oracle.library).parent}"]


def wrapped_release(folder, source):
    (folder / "wrap.c").write_text(source)
    with release("2.7.0rc1") as right:
        include, flags = Path(right.oracle.include), ["-D_GNU_SOURCE", *linked_to(right.oracle)]
    wrapper = compile_library(folder / "libwrap.so", folder / "wrap.c", *flags, include=include)
    return Runner(resolve(str(wrapper), include, struct_names()))


WRAPS_MATMUL = """
#include <dlfcn.h>
#include <string.h>
#include "nnacl/kernel/matmul_struct.h"

static int (*right_prepare)(KernelBase *);
static void *(*right_get)(void *, const void *, const size_t, bool *);

static void *get_and_clear(void *manager, const void *data, const size_t size, bool *is_packed) {
  void *block = right_get(manager, data, size, is_packed);
  return block ? memset(block, 0, size) : NULL;
}

static void forget(void *manager, void *block) {}

static int prepare(KernelBase *kernel) {
  MatmulStruct *matmul = (MatmulStruct *)kernel;
  right_get = matmul->get_sharing_weight_;
  FAULT;
  return right_prepare(kernel);
}

KernelBase *CreateKernel(OpParameter *parameter, TensorC **in, size_t inputs, TensorC **out, size_t outputs,
                         int dtype, ExecEnv *env) {
  __typeof__(CreateKernel) *create = dlsym(RTLD_NEXT, "CreateKernel");
  KernelBase *kernel = create(parameter, in, inputs, out, outputs, dtype, env);
  if (kernel) {
    right_prepare = kernel->Prepare;
    kernel->Prepare = prepare;
  }
  return kernel;
}
"""


@pytest.mark.parametrize(
    ("fault", "finding_id"),
    [
        ("matmul->get_sharing_weight_ = get_and_clear", "shared-weights/wrong-value"),
        ("matmul->free_sharing_weight_ = forget", "release/leak"),
    ],
)
def test_a_fault_in_packing_weights_for_lite(fault, finding_id, tmp_path):
    x = {"shape": [2, 3], "data": [1, 2, 3, 4, 5, 6]}
    inputs = [x, x | {"shape": [3, 2], "constant": True}]
    case = parse_case({"op": "kernel.MatMulFusion", "inputs": inputs, "conditions": True})
    with release("2.7.0rc1") as right:
        known, oracle = set(ids_of(findings_of(right, case))), right.oracle
    with wrapped_release(tmp_path, WRAPS_MATMUL.replace("FAULT", fault)) as library:
        (finding,) = [each for each in findings_of(library, case) if ids_of([each])[0] not in known]
        assert ids_of([finding]) == [finding_id]
        assert (
            execute(finding, library.oracle.library, library, tmp_path, also=linked_to(oracle)).returncode
            == 1
        )
        assert execute(finding, oracle.library, library, tmp_path).returncode == 0


def test_a_float16_fault_is_screened_only_where_lite_asks_for_no_such_kernel(tmp_path):
    case = parse_case({"op": "kernel.Abs", "inputs": [{"dtype": "float16", "shape": [1], "data": [-1]}]})
    with release("2.7.0rc1") as library:
        (finding,) = findings_of(library, case)
        assert (finding.rule, finding.screened) == ("float16", True)
    with wrapped_release(tmp_path, "void ReluFp16(void) {}") as library:
        (finding,) = findings_of(library, case)
        assert (finding.rule, finding.screened) == ("half-precision", False)


def test_check_reports_a_fault_after_a_wrong_inference():
    inputs = [{"shape": [0, 2, 3], "data": []}, {"shape": [1, 3, 2], "data": [1] * 6}]
    case = json.dumps({"op": "kernel.MatMulFusion", "inputs": inputs})
    release("2.7.0rc1").close()
    done = nnconform("check", "-", "--oracle=mindspore==2.7.0rc1", input=case)
    assert done.returncode == 1
    assert "kernel.MatMulFusion/wrong-inference/memory" in done.stdout
    assert "int8 functions" in done.stderr
