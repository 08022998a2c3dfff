"""A pass is a claim: nothing worse is hidden, everything asked for ran, and nothing of the user's is lost."""

import json
import time
from pathlib import Path

import pytest
from support import (
    HEADERS,
    SPECTROGRAM,
    assert_one_line_error,
    compile_library,
    faulty,
    faulty_depth_to_space,
    fuzz,
    ids,
    nnconform,
    results_in,
    spectrogram_source,
)

from nnconform.files import baseline
from nnconform.oracles.native.toolchain import REFERENCE

STEREO = SPECTROGRAM | {"inputs": [{"shape": [16000, 2]}]}
WRONG = "if (channels == 2) dims[0]++;"
WRONG_ID = "AudioSpectrogram/shape/wrong-shape"
STATE_ID = "AudioSpectrogram/independent-calls/unstable"


def check(library, *cases):
    done = nnconform("check", "-", f"--oracle={library}", HEADERS, "--json", input=json.dumps(cases))
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_crash_that_needs_poison_is_not_folded_into_a_wrong_answer(tmp_path):
    library = faulty(tmp_path, WRONG + "if (channels == 2 && signal->shape_[2]) *(volatile int *)0 = 1;")
    _, results = fuzz(library, tmp_path / "report", "-n1")
    crash = next(each for each in results["findings"] if each["id"] == "AudioSpectrogram/shape/crash")
    assert crash["poisoned"]
    assert WRONG_ID in ids(results)


def test_folded_findings_are_listed(tmp_path):
    library = faulty(tmp_path, "if (samples == 0) dims[0]++, dims[2]++;")
    _, results = fuzz(library, tmp_path / "report", "-n1", cases=3000)
    assert results["folded"]
    for fold in results["folded"]:
        assert fold["into"] in ids(results)
        assert fold["id"] not in ids(results)


def test_the_case_after_a_crash_meets_fresh_statics(tmp_path):
    crash = "if (channels == 2) *(volatile int *)0 = 1;"
    busy = f"static volatile int busy; if (busy) return 1; busy = 1; {crash} busy = 0;"
    crashed, later = check(faulty(tmp_path, busy), STEREO, SPECTROGRAM)
    assert (crashed["observed"]["status"], later["findings"]) == ("crash", [])


def test_a_fault_that_needs_an_earlier_call_is_a_finding_with_its_shortest_sequence(tmp_path):
    library = faulty(tmp_path, "static int armed; if (channels == 2) armed = 1; else if (armed) dims[0]++;")
    corpus = tmp_path / "corpus"
    done, results = fuzz(library, tmp_path / "report", "-n1", f"--corpus={corpus}")
    finding = next(each for each in results["findings"] if each["id"] == STATE_ID)
    assert (done.returncode, len(finding["earlier_cases"])) == (1, 1)
    assert check(library, finding["case"])[0]["findings"] == []
    assert check(library, *finding["earlier_cases"], finding["case"])[-1]["findings"]
    assert len(next(corpus.glob("*independent-calls*")).read_text().splitlines()) == 2

    nnconform("baseline", tmp_path / "report", f"--output={tmp_path / 'known.json'}")
    known = f"--baseline={tmp_path / 'known.json'}"
    assert STATE_ID in ids(fuzz(library, tmp_path / "report", "-n1", known)[1], known=True)
    _, mended = fuzz(faulty(tmp_path / "mended"), tmp_path / "report", "-n1", known)
    assert {pin["id"]: pin["state"] for pin in mended["pins"]}[STATE_ID] == "fixed"


def test_state_does_not_keep_a_fault_of_the_same_id_from_being_confirmed(tmp_path):
    library = faulty(tmp_path, "static int calls; if (++calls > 20 || window > 1000) dims[0]++;")
    _, results = fuzz(library, tmp_path / "report", "-n1")
    assert {STATE_ID, WRONG_ID} <= ids(results)


def test_where_a_known_stray_access_lands_after_other_calls_is_no_finding_about_state(tmp_path):
    ordinary = "channels == 2 && window == 2 && stride == 1 && samples > 2"
    stray = (
        f"static int calls; if (calls++) dims[0] += {ordinary}; else if ({ordinary}) *(volatile int *)0 = 1;"
    )
    library = faulty(tmp_path, stray)
    assert STATE_ID in ids(fuzz(library, tmp_path / "report", "-n1", cases=20000)[1])
    case = STEREO | {"params": {"window_size_": 2, "stride_": 1}}
    (known := tmp_path / "known.json").write_text(
        json.dumps([{"id": "AudioSpectrogram/shape/crash", "case": case}])
    )
    assert ids(fuzz(library, tmp_path / "report", "-n1", f"--baseline={known}", cases=20000)[1]) == set()


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().split()[2] != "Z"


NOTE_PID = 'FILE *file = fopen("{}", "a"); fprintf(file, "%d ", getpid()); fclose(file);'
UNRULY = {
    "forks": ("NOTE if (!fork()) { NOTE pause(); }", "crash"),
    "closes-and-blocks": ("NOTE for (int each = 3; each < 64; each++) close(each); pause();", "hang"),
    "leaves-a-program": ('if (system("sleep 60 & echo $! >> PIDS")) abort();', "ok"),
}


@pytest.mark.parametrize(("statement", "status"), UNRULY.values(), ids=UNRULY)
def test_an_unruly_library_leaves_no_process(tmp_path, statement, status):
    pids = tmp_path / "pids"
    statement = statement.replace("NOTE", "{" + NOTE_PID.format(pids) + "}").replace("PIDS", str(pids))
    unruly, later = check(faulty(tmp_path, f"if (channels == 2) {{ {statement} }}"), STEREO, SPECTROGRAM)
    assert (unruly["observed"]["status"], later["findings"]) == (status, [])
    time.sleep(0.2)
    assert [pid for pid in pids.read_text().split() if is_running(pid)] == []


def run_fuzz(library, report, *options):
    return nnconform(
        "fuzz", f"--oracle={library}", HEADERS, f"--report={report}", "--seed=1", "-n1", *options
    )


def test_an_operator_without_a_case_and_a_missing_shard_are_no_pass(tmp_path):
    library = faulty(tmp_path)
    first, second = (run_fuzz(library, tmp_path / n, "--cases=100", f"--shard={n}/2") for n in "12")
    assert (first.returncode, second.returncode) == (0, 2)
    assert "No case of AudioSpectrogram ran" in second.stdout
    alone = nnconform("merge", "1", "--report=merged", cwd=tmp_path)
    assert alone.returncode == 2
    assert "lacks shard 2/2" in alone.stdout
    assert nnconform("merge", "1", "2", "--report=merged", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("command", [["fuzz", "--cases=50"], ["run"]])
def test_a_lost_operator_is_no_pass_until_it_is_pruned(tmp_path, command):
    library, known = tmp_path / "lib.so", tmp_path / "known.json"
    compile_library(library, spectrogram_source(tmp_path), REFERENCE / "range.c")
    run_fuzz(library, tmp_path / "report", "--cases=50")
    nnconform("baseline", tmp_path / "report", f"--output={known}")
    compile_library(library, REFERENCE / "range.c")
    line = [*command, f"--oracle={library}", HEADERS, f"--baseline={known}", "--report=report", "-n0"]
    done = nnconform(*line, cwd=tmp_path)
    assert done.returncode == 2
    assert "has lost AudioSpectrogram" in done.stdout
    limited = nnconform(*line, "--op=Ran?e", "--report=limited", cwd=tmp_path)
    assert limited.returncode == 0
    assert "AudioSpectrogram" in results_in(tmp_path / "limited")["left_out"]
    nnconform("baseline", tmp_path / "report", f"--output={known}", "--prune")
    assert "AudioSpectrogram" not in baseline.read(known).operators_of(str(library))


def test_a_run_limited_by_name_passes_and_says_what_it_left_out(tmp_path):
    options = ["--oracle=reference", "--op=Range", "--op=Tile", "-k", "Range", "-n0", "--report=report"]
    done = nnconform("run", *options, cwd=tmp_path)
    assert done.returncode == 0
    assert "Left out by --op or -k" in done.stdout
    assert "Tile" in results_in(tmp_path / "report")["left_out"]


@pytest.mark.parametrize("command", [["fuzz", "--cases=1000"], ["run"]])
def test_only_findings_of_the_chosen_tier_or_a_worse_one_fail(tmp_path, command):
    library = faulty_depth_to_space(tmp_path, "if (block == 2 && dims[0] == 3) return NNACL_ERR;")
    line = [*command, f"--oracle={library}", HEADERS, "--op=DepthToSpace", "--report=report", "-n0"]
    statuses = [
        nnconform(*line, f"--fail-on={tier}", cwd=tmp_path).returncode for tier in ("valid", "refused")
    ]
    assert statuses == [0, 1]
    assert {each["tier"] for each in results_in(tmp_path / "report")["findings"]} == {"refused"}


def test_the_evidence_shows_what_the_inputs_were(tmp_path):
    (run,) = fuzz(faulty(tmp_path), tmp_path / "report", "-n1")[1]["operators"]
    assert "float32" in run["dtypes"]
    assert run["ranks"] == [2]
    assert set(range(1, 17)) <= set(run["sizes"])


def test_a_wrong_answer_is_placed_in_its_function(tmp_path):
    _, results = fuzz(faulty(tmp_path, WRONG), tmp_path / "report", "-n1")
    place = results["findings"][0]["location"]
    assert (Path(place["file"]).name, place["whole_function"]) == ("spectrogram.c", True)
    assert place["function"] == "AudioSpectrogramInferShape"
    assert Path(place["file"]).read_text().splitlines()[place["line"] - 1].endswith("*parameter) {")


def test_another_tools_results_are_left_alone(tmp_path):
    theirs = '{"format": 1, "steps": [{"tool": "nnconform", "exit": 0}]}'
    (tmp_path / "results.json").write_text(theirs)
    assert_one_line_error(nnconform("fuzz", "--oracle=reference", f"--report={tmp_path}"), "results.json")
    assert (tmp_path / "results.json").read_text() == theirs


@pytest.mark.parametrize("note", ["mine", {"found_by_nnconform": WRONG_ID}], ids=["own-note", "copied-note"])
def test_a_case_added_to_a_corpus_file_survives(tmp_path, note):
    library, corpus = faulty(tmp_path, WRONG), tmp_path / "corpus"
    fuzz(library, tmp_path / "report", "-n1", f"--corpus={corpus}")
    (file,) = corpus.glob("*.shape.wrong-shape.*")
    text = file.read_text() + json.dumps(SPECTROGRAM | {"note": note}) + "\n"
    file.write_text(text)
    fuzz(library, tmp_path / "report", "-n1", f"--corpus={corpus}")
    assert file.read_text() == text


def test_a_seed_may_have_any_size(tmp_path):
    _, results = fuzz(faulty(tmp_path), tmp_path / "report", "-n1", f"--seed={10**26}", cases=10)
    assert results["seeds"] == [10**26]
    assert nnconform("report", tmp_path / "report").returncode == 0
