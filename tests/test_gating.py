"""Gating a library on an earlier build or on a baseline: no green that proves nothing."""

import json
import shutil

import pytest
from sample_runs import finding, nnconform, oracle, run, saved
from support import (
    HEADERS,
    SPECTROGRAM,
    assert_one_line_error,
    compile_library,
    faulty,
    faulty_depth_to_space,
    ids,
    results_in,
    spectrogram_source,
)

from nnconform.files import baseline
from nnconform.oracles.native.toolchain import REFERENCE

WRONG, WRONG_ID = "if (channels == 2) dims[0]++;", "AudioSpectrogram/shape/wrong-shape"
STRAY = "if (channels == 2 && window > 100) ((volatile int *)parameter)[40] = 0;"


def fuzz(folder, library, *options, cases=300):
    fixed = [HEADERS, "--report=report", "--seed=1", "-n1", f"--cases={cases}"]
    return nnconform("fuzz", f"--oracle={library}", *fixed, *options, cwd=folder)


def with_range(library, statement=""):
    return compile_library(library, spectrogram_source(library.parent, statement), REFERENCE / "range.c")


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    return faulty(tmp_path_factory.mktemp("parent"), WRONG, "-O0")


@pytest.mark.parametrize(
    ("statement", "status", "known"),
    [
        (WRONG, 0, True),
        ("", 0, False),
        ("if (channels == 2) dims[0] += 2;", 1, False),
        ("if (channels >= 2) dims[0]++;", 1, False),
    ],
    ids=["unchanged", "mended", "wrong-in-another-way", "wider"],
)
def test_a_library_is_a_baseline(tmp_path, parent, statement, status, known):
    done = fuzz(tmp_path, faulty(tmp_path, statement, "-O2"), f"--baseline={parent}")
    assert (done.returncode, WRONG_ID in ids(results_in(tmp_path / "report"), known=True)) == (status, known)


def test_a_library_passes_against_a_copy_of_itself(tmp_path, parent):
    assert fuzz(tmp_path, parent, f"--baseline={shutil.copy(parent, tmp_path / 'copy')}").returncode == 0


def test_what_the_earlier_build_had_must_still_be_there_and_bisect_skips_it(tmp_path, parent):
    earlier = f"--baseline={with_range(tmp_path / 'old' / 'lib.so', WRONG)}"
    done = fuzz(tmp_path, parent, earlier, "--bisect", cases=20)
    assert (done.returncode, "has lost Range" in done.stdout) == (125, True)
    assert fuzz(tmp_path, "unbuilt.so", earlier, "--bisect").returncode == 125


def test_a_crash_is_new_on_a_case_that_was_right_though_it_hits_a_pin_too(tmp_path):
    old = faulty(tmp_path / "old", STRAY)
    fuzz(tmp_path, old)
    nnconform("baseline", "report", "--output=known.json", cwd=tmp_path)
    library = faulty(tmp_path, "if (channels == 2) abort();")
    assert fuzz(tmp_path, library, "--baseline=known.json", f"--baseline-oracle={old}").returncode == 1
    (crash,) = [
        each for each in results_in(tmp_path / "report")["findings"] if each["id"].endswith("shape/crash")
    ]
    assert (crash["known"], crash["was_right"]) == (False, True)


def test_a_stray_read_that_only_the_second_run_shows_is_in_the_top_tier(tmp_path):
    library = faulty_depth_to_space(
        tmp_path, "if (x->shape_[4]) dims[0] += 0 * ((volatile int *)parameter)[40];"
    )
    assert fuzz(tmp_path, library, "--fail-on=ordinary").returncode == 1


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2, "findings": []}', '{"findings": []}'])
def test_an_empty_baseline_excuses_no_kernel(tmp_path, text):
    (tmp_path / "known.json").write_text(text)
    assert baseline.read(tmp_path / "known.json").scope.includes("kernel.TileFusion/values/crash")


def test_a_baseline_follows_its_library_to_another_path(tmp_path):
    fuzz(tmp_path, with_range(tmp_path / "job-1" / "lib.so", WRONG))
    nnconform("baseline", "report", "--output=known.json", cwd=tmp_path)
    done = fuzz(tmp_path, faulty(tmp_path / "job-2"), "--baseline=known.json")
    assert (done.returncode, "has lost Range" in done.stdout) == (2, True)
    nnconform("baseline", "report", "--output=known.json", "--prune", cwd=tmp_path)
    pruned = baseline.read(tmp_path / "known.json")
    assert (pruned.entries, pruned.tested) == ([], {str(tmp_path / "job-1/lib.so"): ["AudioSpectrogram"]})


def test_builds_are_told_apart_by_what_they_are_and_then_by_their_paths():
    stored = [oracle("1/x86/lib.so"), oracle("1/debug/lib.so"), oracle("1/lib.so", machine="aarch64")]
    known = baseline.from_results(run(oracles=stored))
    now = [oracle("2/debug/lib.so"), oracle("2/x86/lib.so", machine="aarch64"), oracle("2/lib.so")]
    sanitized = oracle("2/asan/lib.so", sanitizers=["address"])
    assert known.names_for([*now, sanitized]) == {
        "2/debug/lib.so": "1/debug/lib.so",
        "2/x86/lib.so": "1/lib.so",
        "2/lib.so": "1/x86/lib.so",
        "2/asan/lib.so": "2/asan/lib.so",
    }


def test_an_update_keeps_the_users_note_on_a_case(tmp_path):
    found = finding(WRONG_ID)
    entry = {"id": WRONG_ID, "oracle": "elsewhere/lib.so", "case": SPECTROGRAM | {"note": {"ticket": 4711}}}
    (tmp_path / "known.json").write_text(json.dumps([entry]))
    saved(tmp_path / "report", run(found))
    nnconform("baseline", "report", "--output=known.json", cwd=tmp_path)
    (kept,) = baseline.read(tmp_path / "known.json").entries
    assert (kept.case["note"], kept.case["params"]) == ({"ticket": 4711}, found.case["params"])


def shard(index, *names, complete=True):
    held = [(index, 2)]
    oracles = [oracle(name, shards=held if complete else [], sha256=name[-4:]) for name in names]
    return run(oracles=oracles, operators=[], shards=held, complete=complete)


@pytest.mark.parametrize(
    ("runs", "status"),
    [
        ([shard(1, "a.so"), shard(2, "a.so")], 0),
        ([shard(1, "job-1/a.so"), shard(2, "job-2/a.so")], 0),
        ([shard(1, "a.so"), shard(2, "a.so", complete=False), shard(2, "a.so")], 0),
        ([shard(1, "a.so"), shard(2, "a.so", complete=False)], 2),
        ([shard(1, "a.so", "b.so"), shard(2, "a.so")], 2),
        ([shard(1, "a.so"), shard(2, "b.so")], 2),
        ([run(), run(complete=False)], 2),
        ([run(), run(unmet=["A release was not tested."])], 2),
    ],
)
def test_a_merge_passes_only_with_every_shard_whole_on_every_oracle(tmp_path, runs, status):
    for number, results in enumerate(runs):
        saved(tmp_path / str(number), results)
    done = nnconform("merge", *map(str, range(len(runs))), "--report=merged", cwd=tmp_path)
    assert done.returncode == status, done.stdout + done.stderr
    assert nnconform("merge", "merged", "--report=again", cwd=tmp_path).returncode == status


@pytest.mark.parametrize("mistake", ["--oracle=unbuilt.so", "--op=Tlie", "--baseline=nowhere.json"])
def test_a_run_that_cannot_start_leaves_no_pass_in_its_folder_and_loses_nothing(tmp_path, mistake):
    saved(tmp_path / "report", run(finding(known=True)))
    assert nnconform("fuzz", mistake, "--report=report", "-n1", cwd=tmp_path).returncode == 2
    done = nnconform("merge", "report", "--report=merged", cwd=tmp_path)
    assert (done.returncode, "stale" in done.stdout) == (2, True)
    assert len(results_in(tmp_path / "report")["findings"]) == 1


@pytest.mark.parametrize("absent", ["Tile", "kernel.*"])
def test_an_operator_that_was_asked_for_must_be_there(tmp_path, parent, absent):
    options = ["--oracle=reference", "--op=AudioSpectrogram", f"--op={absent}", f"--baseline={parent}"]
    done = fuzz(tmp_path, parent, *options, cases=5)
    assert (done.returncode, f"--op asks for {absent}," in done.stdout) == (2, True)


def test_check_does_not_pass_a_case_that_it_could_not_run(tmp_path, parent):
    (tmp_path / "cases.json").write_text(
        json.dumps([SPECTROGRAM, {"op": "Rank", "inputs": [{"shape": [1]}]}])
    )
    assert nnconform("check", "cases.json", f"--oracle={parent}", HEADERS, cwd=tmp_path).returncode == 2


RARE = SPECTROGRAM | {"inputs": [{"shape": [77777, 1]}]}


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("night/1/A.JSONL", json.dumps(RARE), 1),
        ("case.txt", json.dumps(RARE), 1),
        ("typo.json", json.dumps(RARE).replace("stride_", "stride"), 2),
        ("absent.json", '{"op": "Rank", "inputs": [{"shape": [1]}]}', 2),
        ("README", "What these are.", 2),
        (".gitignore", "*.tmp", 0),
    ],
)
def test_every_file_of_a_corpus_is_replayed_or_named(tmp_path, name, text, status):
    file = tmp_path / "corpus" / name
    file.parent.mkdir(parents=True)
    file.write_text(text)
    done = fuzz(tmp_path, faulty(tmp_path, "if (samples == 77777) dims[0]++;"), "--corpus=corpus", cases=1)
    assert done.returncode == status
    assert status != 2 or name in done.stdout + done.stderr


REGISTRY = """
typedef int Infer(const TensorC *const *, size_t, TensorC **, size_t, OpParameter *);
Infer AudioSpectrogramInferShape;
static int other(const TensorC *const *in, size_t n, TensorC **out, size_t m, OpParameter *parameter) {
  int code = AudioSpectrogramInferShape(in, n, out, m, parameter);
  if (code == 0) out[0]->shape_[0]++;
  return code;
}
Infer *GetInferFunc(int type) { return type == 16 ? HANDED_OUT : 0; }
"""


@pytest.mark.parametrize(
    ("handed_out", "status"), [("AudioSpectrogramInferShape", 0), ("other", 1), ("0", 2)]
)
def test_the_function_that_lite_would_call_is_the_one_judged(tmp_path, handed_out, status):
    source = spectrogram_source(tmp_path)
    source.write_text(source.read_text() + REGISTRY)
    library = compile_library(tmp_path / "lib.so", source, f"-DHANDED_OUT={handed_out}")
    assert fuzz(tmp_path, library, cases=50).returncode == status


def test_two_baselines_at_once_get_one_line(tmp_path, parent):
    done = fuzz(tmp_path, parent, f"--baseline={parent}", f"--baseline-oracle={parent}")
    assert_one_line_error(done, "--baseline-oracle")
