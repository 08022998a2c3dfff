"""Mutants that run on the baseline's library and the new one find rare regressions, and nothing else."""

import math
import random
import shutil
from contextlib import closing, contextmanager

import pytest
from support import (
    HEADERS,
    INCLUDE,
    SANITIZE,
    compile_library,
    faulty,
    fuzz,
    ids,
    need_release,
    need_tools,
    nnconform,
    results_in,
)

from nnconform.core.outcome import OK
from nnconform.domains import domain_of, find_operator, select, struct_names
from nnconform.engine.campaign.schedule import Budget, Schedule
from nnconform.engine.campaign.serving import perform
from nnconform.engine.checker import Checker
from nnconform.engine.comparing import Comparer
from nnconform.engine.options import Options
from nnconform.engine.plan import prepare
from nnconform.engine.runner import Runner
from nnconform.engine.search import Search
from nnconform.engine.totals import RunTotals
from nnconform.engine.verdict.known_faults import KnownFaults
from nnconform.engine.worker import Worker
from nnconform.oracles.native.constants import compared_constants
from nnconform.oracles.native.oracle import DEFAULT_RELEASE, resolve
from nnconform.oracles.native.toolchain import REFERENCE
from nnconform.strategies.dictionary import Dictionary
from nnconform.strategies.draw import RandomDraw

RARE = "if (samples == 48271) dims[0]++;"
ARM_COMPILER = "aarch64-linux-gnu-gcc"


def edited(folder, file, edits, *arguments, **options):
    """A library of one of the reference's files, with each text replaced."""
    text = (REFERENCE / file).read_text()
    for right, wrong in edits.items():
        assert text.count(right) == 1
        text = text.replace(right, wrong)
    folder.mkdir(parents=True)
    (folder / file).write_text(text)
    return compile_library(folder / "library.so", folder / file, *arguments, **options)


@contextmanager
def checker_of(new, old, op, new_headers=INCLUDE):
    oracles = resolve(str(new), new_headers, struct_names()), resolve(str(old), INCLUDE, struct_names())
    with closing(Checker(*oracles, [op])) as checker:
        yield checker


def compared(new, old, op="AudioSpectrogram", cases=1000, is_a_library=True, **options):
    """The number of comparisons, and the findings that they add to those of the generated cases."""
    with checker_of(new, old, op, **options) as checker:
        search = Search(checker, KnownFaults(find_operator(op), {}, is_a_library=is_a_library))
        search.run_chunk(1, 0, cases)
        search.run_comparisons("1")
        result = search.result()
    return result.run.comparisons, [each.finding for each in result.shrinkables if each.tape is None]


def shapes_in(findings):
    return [finding.case["inputs"][0]["shape"] for finding in findings]


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    return faulty(tmp_path_factory.mktemp("right"))


def test_a_campaign_finds_a_rare_regression_and_repeats(tmp_path, right):
    library = faulty(tmp_path, RARE)
    done, results = fuzz(library, tmp_path / "one", f"--baseline={right}", "-n1")
    (finding,) = results["findings"]
    assert (done.returncode, finding["case"]["inputs"][0]["shape"], finding["shrunk"]) == (
        1,
        [48271, 1],
        True,
    )
    assert finding["was"]["shapes"][0][0] == 1
    assert results["cases"] == 1000
    assert results["comparisons"] == results["operators"][0]["comparisons"] > 20 * results["cases"]

    _, again = fuzz(library, tmp_path / "two", f"--baseline={right}", "-n2")
    assert (again["comparisons"], again["findings"][0]["case"]) == (results["comparisons"], finding["case"])

    _, alone = fuzz(library, tmp_path / "alone", f"--baseline={library}", "-n1")
    assert (alone["comparisons"], ids(alone)) == (0, set())


def test_against_the_clock_a_short_first_job_has_no_comparisons_and_later_ones_do(tmp_path, right):
    options = Options(oracles=[str(faulty(tmp_path))], include=INCLUDE, baseline=str(right))
    with prepare(options, select(["AudioSpectrogram"])) as plan, closing(Worker(plan)) as worker:
        schedule, runs = Schedule(RunTotals(plan, "fuzz", 1), Budget(1, seconds=60), {}, 1), []
        for seconds_left in (60, 60, 0.001):
            job = schedule.next_job(seconds_left)
            schedule.record(job, reply := perform(worker, job))
            runs.append(reply.result.run)
    assert runs[0].cases == 50
    assert [run.comparisons > 0 for run in runs] == [False, True, False]


def test_the_suite_finds_it_too(tmp_path, right):
    options = [f"--oracle={faulty(tmp_path, RARE)}", f"--baseline={right}", "--op=AudioSpectrogram", HEADERS]
    done = nnconform("run", *options, "-n0", f"--report={tmp_path}")
    assert done.returncode == 1, done.stdout
    assert results_in(tmp_path)["findings"][0]["case"]["inputs"][0]["shape"] == [48271, 1]


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("if (samples == 48271) return 1;", "rejects-valid"),
        ("if (samples == 48271) abort();", "crash"),
        ("if (samples == 48271 && stride == 7) for (volatile int never = 0; !never;) continue;", "hang"),
        ("if (samples == 48271) *(volatile char *)(outputs[0] + 1) = 0;", "memory"),
        ("if (samples == 48271) outputs[0]->data_type_ ^= 1;", "wrong-dtype"),
        ("if (samples == 48271) ((TensorC *)signal)->shape_[0] = 1;", "wrong-value"),
        ("if (frames == 7919 && stride > 1) dims[1]++;", "wrong-shape"),
        ("if (window == 613 && stride == 271) dims[2]++;", "wrong-shape"),
    ],
)
def test_each_way_to_differ_is_seen(tmp_path, right, statement, kind):
    _, findings = compared(faulty(tmp_path, statement), right)
    assert {finding.kind for finding in findings} == {kind}


def depth_to_space(folder, on_invalid, before_answer="", top=""):
    """Channels that the block does not divide are invalid, and many mutants have them."""
    last = "  return set_shape(outputs[0], dims, 4);"
    text = (REFERENCE / "depth_to_space.c").read_text()
    (check,) = [line for line in text.splitlines() if "% (block * block)" in line]
    edits = {
        check: f"{check[: check.index(' return')]} {{ {on_invalid} }}",
        last: f"{before_answer}\n{last}",
        '#include "checks.h"': f'#include "checks.h"\n#include <stdlib.h>\n{top}',
    }
    return edited(folder, "depth_to_space.c", edits)


RARE_BATCH = "if (x->shape_[0] == 48271 && !damaged) dims[0]++;"
DAMAGED = "static volatile int damaged;"
READ_NULL = "*(volatile int *)0;"


@pytest.mark.parametrize("on_invalid", ["return 1;", "dims[1] = 5;", READ_NULL])
def test_frequent_differences_on_invalid_input_neither_count_nor_hide_a_rare_one(tmp_path, on_invalid):
    old = depth_to_space(tmp_path / "old", "")
    new = depth_to_space(tmp_path / "new", on_invalid, RARE_BATCH, DAMAGED)
    _, findings = compared(new, old, "DepthToSpace")
    assert {shape[0] for shape in shapes_in(findings)} == {48271}


@pytest.mark.parametrize("damage", [f"damaged = 1; {READ_NULL}", "damaged = 1;", "damaged = 1; abort();"])
@pytest.mark.parametrize("side", ["old", "new"])
def test_a_damaged_child_hides_nothing(tmp_path, side, damage):
    """Once damaged, the old library refuses everything, and the new one loses its fault."""
    on_invalid = dict.fromkeys(["old", "new"], "") | {side: f"if (x->shape_[3] % 8 == 3) {{ {damage} }}"}
    old = depth_to_space(tmp_path / "old", on_invalid["old"], "if (damaged) return 1;", DAMAGED)
    new = depth_to_space(tmp_path / "new", on_invalid["new"], RARE_BATCH, DAMAGED)
    with checker_of(new, old, "DepthToSpace") as checker:
        op = find_operator("DepthToSpace")
        comparer = Comparer.of(checker, KnownFaults(op, {}))
        cases, _, expectations = domain_of(op.name).draw_batch(RandomDraw(1), op, 1000)
        valid = [
            case
            for case, each in zip(cases, expectations, strict=True)
            if each.status == OK and not case.before
        ]
        comparer.offer(checker.judge(op, valid))
        _, differing = comparer.compare("1", 1000, math.inf)
    assert {each.case.inputs[0].shape[0] for each in differing} == {48271}


def test_damage_to_the_heap_shows_in_a_parents_answer(tmp_path):
    top = (
        "static int *damaged; __attribute__((constructor)) static void load(void) { damaged = calloc(1, 4); }"
    )
    damage = f"if (x->shape_[3] % 256 == 253) {{ *damaged = 1; {READ_NULL} }}"
    old = depth_to_space(tmp_path / "old", damage, "if (*damaged) return 1;", top)
    count, _ = compared(depth_to_space(tmp_path / "new", ""), old, "DepthToSpace")
    assert count > 40_000


def test_a_library_that_counts_its_calls_is_compared_in_full(tmp_path, right):
    count, findings = compared(faulty(tmp_path, f"calls++; {RARE}", top="static volatile int calls;"), right)
    assert count > 50_000
    assert {shape[0] for shape in shapes_in(findings)} == {48271}


@pytest.mark.parametrize("was", ["dims[0] += 2;", READ_NULL])
def test_a_rare_fault_that_the_old_library_has_too_is_no_regression(tmp_path, was):
    old = faulty(tmp_path / "old", f"if (samples == 48271) {was}")
    count, findings = compared(faulty(tmp_path / "new", RARE), old, is_a_library=False)
    assert (count > 50_000, findings) == (True, [])


def test_a_rare_mend_is_no_regression(tmp_path, right):
    assert compared(right, faulty(tmp_path, "if (samples % 1000 == 271) dims[0]++;"))[1] == []


def test_the_libraries_may_have_different_headers(tmp_path, right):
    headers = shutil.copytree(INCLUDE, tmp_path / "include")
    for file, field in (
        ("tensor_c.h", "size_t shape_size_"),
        ("infer/audio_spectrogram_infer.h", "int stride_"),
    ):
        text = (headers / "nnacl" / file).read_text()
        assert field in text
        (headers / "nnacl" / file).write_text(text.replace(field, f"int added_[6]; {field}"))
    library = faulty(tmp_path, "if (stride == 48271) dims[0]++;", include=headers)
    _, findings = compared(library, right, new_headers=headers)
    assert {finding.case["params"]["stride_"] for finding in findings} == {48271}


@pytest.mark.parametrize(
    "build", [{"compiler": ARM_COMPILER}, {"flags": [SANITIZE]}], ids=["arm", "sanitized"]
)
def test_the_libraries_may_be_built_differently(tmp_path, right, build):
    compiler = build.get("compiler", "cc")
    need_tools(compiler, *(["qemu-aarch64"] if compiler == ARM_COMPILER else []))
    library = faulty(
        tmp_path, "if (samples == 100003) dims[0]++;", *build.get("flags", []), compiler=compiler
    )
    count, findings = compared(library, right)
    assert count > 5000
    assert {shape[0] for shape in shapes_in(findings)} == {100003}


def test_the_dictionary_has_what_is_new_and_nearest_first():
    old = [(0, 97), (500, 193), (900, 64), (904, 16)]
    new = [(0, 97), (8, 193), (900, 64), (904, 16), (2000, 50887)]
    assert Dictionary(new, old).phrases_near(1900) == [(50887,), (151, 337), (97, 193)]
    assert Dictionary(old, old).phrases_near(0) == []


def test_constants_are_read_with_a_cache_that_cannot_be_written(tmp_path, monkeypatch):
    library = faulty(tmp_path, RARE)
    monkeypatch.setenv("NNCONFORM_CACHE", str(library / "cache"))
    assert 48271 in {value for _, value in compared_constants(str(library), "unknown", "x86_64")}


def test_a_template_has_each_number_where_it_says():
    need_release()
    chance, checked = random.Random(1), 0
    with Runner(resolve(DEFAULT_RELEASE, None, struct_names())) as library:
        for op in select(["[A-Z]*"]):
            domain = domain_of(op.name)
            if domain.name != "shape" or op.struct not in library.oracle.layout.structs:
                continue
            function = library.function(op)
            mutable = domain.mutable(op, function)
            cases, _, expectations = domain.draw_batch(RandomDraw(1), op, 12)
            for case, expectation in zip(cases, expectations, strict=True):
                if expectation.status == OK and mutable.suits(case) and library.can_run(op, case):
                    template = mutable.template(case)
                    change = {place: chance.randrange(2**31) for place in template.slots}
                    patched = bytearray(template.encoded)
                    for place, (_, offset, size) in template.slots.items():
                        patched[offset : offset + size] = change[place].to_bytes(size, "little")
                    assert patched == function.encode(mutable.mutant(case, change)), case
                    checked += 1
    assert checked > 500


def tile_kernel(folder, after_writing=""):
    last = "  return NNACL_OK;\n}\n\nstatic int compute"
    floats = "float *y = output->data_, *x = kernel->base.in_[0]->data_;"
    statement = f"{floats} if (id == 0 && output->data_type_ == kNumberTypeFloat32) {{ {after_writing} }}"
    return edited(folder, "kernels.c", {last: f"{statement}\n{last}"}, REFERENCE / "tile.c")


def differing_kernel_mutants(new, old):
    op = find_operator("kernel.TileFusion")
    with checker_of(new, old, op.name) as checker:
        comparer = Comparer.of(checker, KnownFaults(op, {}))
        comparer.offer(checker.judge(op, domain_of(op.name).draw_batch(RandomDraw(1), op, 150).cases))
        return comparer.compare("1", 1500, math.inf)


@pytest.fixture(scope="module")
def right_kernel(tmp_path_factory):
    return tile_kernel(tmp_path_factory.mktemp("kernel") / "right")


def test_one_wrong_element_of_a_large_mutant_is_seen_and_replays(tmp_path, right_kernel):
    """The fault depends on the data, so the runner and the case have to make the same."""
    size = "(size_t)element_count(kernel->base.in_[0])"
    library = tile_kernel(
        tmp_path / "new", f"if ({size} > 3000 && (int)(x[{size} - 1] * 16) % 3 == 1) y[0] += 1;"
    )
    _, differing = differing_kernel_mutants(library, right_kernel)
    assert len(differing) > 3
    assert all(each.divergences and not each.old.divergences for each in differing)


def test_outputs_that_differ_by_rounding_are_passed_over(tmp_path, right_kernel):
    each_of_this_task = "for (size_t i = 0; i < count; i += (size_t)kernel->base.thread_nr_)"
    library = tile_kernel(
        tmp_path / "new", f"{each_of_this_task} if (fabsf(y[i]) < 1e30f) y[i] *= 1 + 3e-7f;"
    )
    count, differing = differing_kernel_mutants(library, right_kernel)
    assert (count > 1000, differing) == (True, [])
