import json

import pytest
from support import assert_one_line_error, faulty, fuzz, ids, nnconform

from nnconform.files import baseline

BINS = "if (fft_length(window) != window && window < 1 << 30) dims[2] = fft_length(window) / 4 + 1;"
BINS_ID = "AudioSpectrogram/bins-rounded-up/wrong-shape"


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """A baseline of a library whose FFT length rounds down."""
    folder = tmp_path_factory.mktemp("known")
    _, results = fuzz(faulty(folder, BINS), folder / "report")
    assert ids(results) == {BINS_ID}
    assert nnconform("baseline", folder / "report", f"--output={folder / 'known.json'}").returncode == 0
    return folder / "known.json"


@pytest.mark.parametrize("source", ["known.json", "report", "report/results.json"])
def test_a_known_finding_is_not_new_on_another_seed(tmp_path, known, source):
    done, results = fuzz(
        faulty(tmp_path, BINS), tmp_path / "report", f"--baseline={known.parent / source}", "--seed=2"
    )
    assert (done.returncode, ids(results, known=True)) == (0, {BINS_ID})


def test_a_known_finding_excuses_no_other_on_the_same_inputs(tmp_path, known):
    library = faulty(tmp_path, BINS + "if (fft_length(window) != window && frames) dims[1]++;")
    _, results = fuzz(library, tmp_path / "report", f"--baseline={known}")
    assert "AudioSpectrogram/frames/wrong-shape" in ids(results)


def test_a_pin_that_is_wrong_in_another_way_is_new(tmp_path, known):
    done, results = fuzz(
        faulty(tmp_path, BINS.replace("+ 1", "+ 9")), tmp_path / "report", f"--baseline={known}"
    )
    assert (done.returncode, ids(results)) == (1, {BINS_ID})
    assert results["findings"][0]["was"]["shapes"] != results["findings"][0]["observed"]["shapes"]


def test_a_partial_fix_is_not_called_fixed(tmp_path, known):
    library = faulty(tmp_path, "if (window > 30000) " + BINS)
    _, results = fuzz(library, tmp_path / "report", f"--baseline={known}")
    assert (ids(results, known=True), results["pins"]) == ({BINS_ID}, [])
    assert results["findings"][0]["partly_fixed"]


def test_reasons_survive_an_update_and_prune_drops_what_is_fixed(tmp_path):
    file = tmp_path / "mine.json"
    fuzz(faulty(tmp_path, BINS), tmp_path / "report", "-n1")
    nnconform("baseline", tmp_path / "report", f"--output={file}")
    file.write_text(file.read_text().replace('"reason": ""', '"reason": "Rounds down, übrigens."'))
    before = file.read_text()
    nnconform("baseline", tmp_path / "report", f"--output={file}")
    assert file.read_text() == before

    done, results = fuzz(faulty(tmp_path), tmp_path / "report", f"--baseline={file}")
    assert (done.returncode, [pin["state"] for pin in results["pins"]]) == (0, ["fixed"])
    nnconform("baseline", tmp_path / "report", f"--output={file}")
    assert [entry.reason for entry in baseline.read(file).entries] == ["Rounds down, übrigens."]
    nnconform("baseline", tmp_path / "report", f"--output={file}", "--prune")
    assert baseline.read(file).entries == []


SAVED_FORMS = {
    "bom-crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
    "sorted-keys": lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True),
    "array": lambda text: json.dumps(json.loads(text)["findings"]),
    "lines": lambda text: "\n".join(map(json.dumps, json.loads(text)["findings"])),
    "letter-case": lambda text: text.replace("AudioSpectrogram", "audiospectrogram").replace(
        '"dtype": "float32"', '"dtype": "Float32"'
    ),
}


@pytest.mark.parametrize("save", SAVED_FORMS.values(), ids=SAVED_FORMS)
def test_a_baseline_reads_the_same_however_it_was_saved(tmp_path, known, save):
    (tmp_path / "saved.json").write_bytes(save(known.read_text()).encode())
    assert baseline.read(tmp_path / "saved.json").entries == baseline.read(known).entries


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"reason"', '"raeson"', ["bad.json:8", "'reason'"]),
        ("bins-rounded-up", "bins-rounded", ["bad.json:8", "'bins-rounded-up'"]),
        ('"format": 3', '"format": 4', ["bad.json:2", "upgrade"]),
        ('"findings"', '"finding"', ["'findings'"]),
    ],
)
def test_a_mistyped_baseline_gets_one_line(tmp_path, known, old, new, words):
    (tmp_path / "bad.json").write_text(known.read_text().replace(old, new))
    done = nnconform("fuzz", "--oracle=reference", f"--baseline={tmp_path / 'bad.json'}", cwd=tmp_path)
    assert_one_line_error(done, *words)


@pytest.mark.parametrize("text", ["my notes", '{"name": "my project"}', "[1, 2]"])
def test_a_baseline_is_not_written_over_another_file(tmp_path, known, text):
    (tmp_path / "theirs").write_text(text)
    assert_one_line_error(nnconform("baseline", known.parent / "report", "-o", tmp_path / "theirs"), "theirs")
    assert (tmp_path / "theirs").read_text() == text


@pytest.mark.parametrize("name", ["index.html", "results.json"])
def test_a_report_is_not_written_over_another_file(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert_one_line_error(nnconform("fuzz", "--oracle=reference", f"--report={tmp_path}"), name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]
