"""A known finding excuses only what the baseline's library did, on whichever build."""

import json

import pytest
from support import SANITIZE, assert_one_line_error, faulty, fuzz, ids, need_release, nnconform, results_in

BINS_ID = "AudioSpectrogram/bins-rounded-up/wrong-shape"
ROUNDED = "fft_length(window) != window && window < 1 << 30"
# Wrong for the odd windows only, so that there are right answers under the known id.
OLD = f"if ({ROUNDED} && window % 2) dims[2] = 1;"


def baseline_of(folder, statement, edit=lambda text: text):
    library = faulty(folder, statement)
    fuzz(library, folder / "report", "-n1")
    nnconform("baseline", folder / "report", f"--output={folder / 'known.json'}")
    (folder / "known.json").write_text(edit((folder / "known.json").read_text()))
    return [f"--baseline={folder / 'known.json'}", f"--baseline-oracle={library}", "-n1"]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return baseline_of(tmp_path_factory.mktemp("old"), OLD)


def test_another_build_of_the_same_code_has_nothing_new(tmp_path, old):
    done, results = fuzz(faulty(tmp_path, OLD, "-O0"), tmp_path / "report", *old)
    assert (done.returncode, ids(results, known=True)) == (0, {BINS_ID})
    assert results["oracles"][0]["baseline_oracle"] == old[1].partition("=")[2]
    assert "pinned" not in done.stdout


@pytest.mark.parametrize(
    ("change", "window", "bins_before"),
    [("window > 1000 && window % 2 == 0", 1002, 513), ("window > 30000 && window % 2", 30001, 1)],
    ids=["right-before", "wrong-in-another-way"],
)
def test_a_change_under_a_known_id_is_new_and_shrinks_with_its_difference(
    tmp_path, old, change, window, bins_before
):
    library = faulty(tmp_path, f"{OLD} if ({ROUNDED} && {change}) dims[2] = 2;")
    done, results = fuzz(library, tmp_path / "report", *old, cases=3000)
    (finding,) = results["findings"]
    assert (done.returncode, finding["id"], finding["known"]) == (1, BINS_ID, False)
    assert window <= finding["case"]["params"]["window_size_"] <= 1.1 * window
    assert finding["observed"]["shapes"][0][2] == 2
    assert finding["was"]["shapes"][0][2] in (bins_before, 2 * bins_before - 1)
    assert "  baseline " in done.stdout

    done, _ = fuzz(library, tmp_path / "report", old[0], "-n1")
    assert done.returncode == 0
    assert sum("only the baseline's pinned cases" in line for line in done.stdout.splitlines()) == 1


def test_a_release_that_cannot_be_had_stops_no_run(tmp_path):
    environment = {"NNCONFORM_CACHE": str(tmp_path / "cache"), "PIP_NO_INDEX": "1"}
    options = ["--baseline=mindspore==2.10.0", "-n1"]
    done, results = fuzz(faulty(tmp_path), tmp_path / "report", *options, cases=50, env=environment)
    assert (done.returncode, results["oracles"][0]["baseline_oracle"]) == (0, None)
    assert "could not be had" in done.stdout


def test_a_shipped_baseline_is_compared_with_its_release(tmp_path):
    need_release()
    # The release is right for windows of 2 and 3, and this library has only the rule's id in common with it.
    library = faulty(tmp_path, f"if ({ROUNDED} && window > 100000) dims[2] = 1;")
    done, results = fuzz(library, tmp_path / "report", "--baseline=mindspore==2.10.0", "-n1")
    assert (done.returncode, ids(results)) == (1, {BINS_ID})
    assert results["oracles"][0]["baseline_oracle"] == "mindspore==2.10.0"


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (["--baseline-oracle=reference"], "--baseline too"),
        (["--baseline=mindspore==2.10.0", "--baseline-oracle=nowhere.so"], "nowhere.so"),
    ],
)
def test_a_wrong_baseline_oracle_gets_one_line(tmp_path, options, word):
    assert_one_line_error(nnconform("fuzz", "--oracle=reference", *options, cwd=tmp_path), word)


# The read before the array gives a wrong dim in a plain build, and is stopped in a sanitized one.
UNDERREAD = "if (channels == 2) dims[0] += 1 + 0 * ((volatile int *)parameter)[-1];"
REASON = "It reads before its parameter."


def remarked(undefined):
    return lambda text: text.replace(
        '"reason": ""', f'"reason": "{REASON}", "undefined": {json.dumps(undefined)}'
    )


@pytest.fixture(scope="module")
def undefined(tmp_path_factory):
    return baseline_of(tmp_path_factory.mktemp("undefined"), UNDERREAD, remarked(True))


@pytest.mark.parametrize("with_library", [True, False])
def test_a_symptom_of_a_known_undefined_fault_inherits_from_it(tmp_path, undefined, with_library):
    options = undefined if with_library else [undefined[0], "-n1"]
    done, results = fuzz(faulty(tmp_path, UNDERREAD, SANITIZE), tmp_path / "report", *options)
    assert done.returncode == 0, done.stdout
    symptom = next(each for each in results["findings"] if each["rule"] == "shape")
    assert (symptom["kind"], symptom["reason"]) == ("memory", REASON)
    assert symptom["symptom_of"] == "AudioSpectrogram/shape/wrong-shape"

    nnconform("baseline", tmp_path / "report", f"--output={tmp_path / 'own.json'}", "--prune")
    entries = json.loads((tmp_path / "own.json").read_text())["findings"]
    assert {(entry["reason"], entry["undefined"]) for entry in entries} == {(REASON, True)}


def test_a_fault_that_is_not_marked_undefined_explains_no_memory_fault(tmp_path):
    options = baseline_of(tmp_path / "old", UNDERREAD, remarked(False))
    done, _ = fuzz(faulty(tmp_path, UNDERREAD, SANITIZE), tmp_path / "report", *options)
    assert done.returncode == 1


def test_a_new_fault_beside_a_known_undefined_one_stays_new(tmp_path, undefined):
    another = "\nif (channels == 1) dims[0] += 0 * ((volatile int *)parameter)[-2];"
    done, _ = fuzz(faulty(tmp_path, UNDERREAD + another, SANITIZE), tmp_path / "report", *undefined)
    (finding,) = [
        each
        for each in results_in(tmp_path / "report")["findings"]
        if not each["known"] and each["rule"] == "shape"
    ]
    assert (done.returncode, finding["case"]["inputs"][0]["shape"][1]) == (1, 1)


def test_a_new_overflow_on_ordinary_input_stays_new_though_known_cases_reach_its_line(tmp_path):
    wraps = "dims[2] = (int)fft_length(window) / 2 + 1;"
    options = baseline_of(tmp_path / "old", wraps, remarked(True))
    library = faulty(tmp_path, wraps + "\nvolatile int wide = window * 16777216; (void)wide;", SANITIZE)
    done, results = fuzz(library, tmp_path / "report", *options)
    assert done.returncode == 1
    new = [each["expected"] for each in results["findings"] if not each["known"]]
    assert any(expected["status"] == "ok" and "or_status" not in expected for expected in new)


def test_a_pin_is_skipped_and_not_fixed_on_a_build_that_lacks_its_check(tmp_path):
    cast = "volatile int wide = (int)(window * 1e10f); (void)wide;"
    fuzz(faulty(tmp_path, cast, SANITIZE), tmp_path / "before", "-n1", cases=100)
    library = faulty(tmp_path, cast, "-fsanitize=address,signed-integer-overflow")
    _, results = fuzz(library, tmp_path / "after", "-n1", f"--baseline={tmp_path / 'before'}", cases=100)
    assert {pin["state"] for pin in results["pins"]} == {"skipped"}
