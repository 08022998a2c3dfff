"""Each kind of finding, on a small library with that one fault."""

import json

import pytest
from support import (
    HEADERS,
    SANITIZE,
    SPECTROGRAM,
    compile_library,
    faulty,
    fuzz,
    ids,
    need_tools,
    nnconform,
    spectrogram_source,
)

from nnconform.core.divergence import KINDS
from nnconform.domains import find_operator, struct_names
from nnconform.engine.runner import Runner
from nnconform.files.cases import parse_case
from nnconform.oracles.native.oracle import resolve
from nnconform.oracles.native.toolchain import REFERENCE

FAULTS = {
    "read-past-tensor": ("if (channels == 2) dims[0] += ((volatile int *)signal)[20];", "shape/memory"),
    "write-before-struct": ("if (channels == 2) ((volatile int *)parameter)[-3] = 5;", "shape/memory"),
    "null": ("if (channels == 2) *(volatile int *)0 = 1;", "shape/crash"),
    "abort": ("if (channels == 2) abort();", "shape/crash"),
    "exit": ("if (channels == 2) exit(0);", "shape/crash"),
    "spin": ("if (channels == 6 && window < 600) for (;;) {}", "shape/hang"),
    "frames": ("if (frames > 3) dims[1]--;", "frames/wrong-shape"),
    "unwritten": ("if (channels == 2 && window < 1000 && samples < 1 << 30) return 0;", "shape/wrong-shape"),
    "dtype": ("outputs[0]->data_type_ = kNumberTypeFloat32;", "dtype/wrong-dtype"),
    "input": ("((TensorC *)signal)->shape_[0] = 1;", "inputs-unchanged/wrong-value"),
    "format": ("outputs[0]->format_ = Format_NHWC;", "format/wrong-format"),
    "wrap": ("dims[2] = (int)fft_length(window) / 2 + 1;", "fft-above-int32/overflow"),
    "slots": ("dims[0] += signal->shape_[2];", "shape/unstable"),
    "state": ("((AudioSpectrogramParameter *)parameter)->stride_ = 1;", "reuse/unstable"),
    "refusal": ("if (channels == 2) return NNACL_ERR;", "shape/rejects-valid"),
    "deferral": ("if (channels == 2) return NNACL_INFER_INVALID;", "shape/wrong-status"),
}


@pytest.mark.parametrize(("statement", "finding"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found_and_shrunk(tmp_path, statement, finding):
    done, results = fuzz(faulty(tmp_path, statement), tmp_path / "report", "-n1")
    assert done.returncode == 1
    found = {each["id"]: each for each in results["findings"]}
    assert found[f"AudioSpectrogram/{finding}"]["shrunk"]
    assert {each["kind"] for each in found.values()} == {finding.split("/")[1]}


def test_a_dropped_check_is_found(tmp_path):
    source = tmp_path / "lenient.c"
    source.write_text((REFERENCE / "audio_spectrogram.c").read_text().replace("window < 2", "window < 1"))
    _, results = fuzz(compile_library(tmp_path / "lib.so", source), tmp_path / "report")
    assert ids(results) == {"AudioSpectrogram/window-under-2/accepts-invalid"}


def test_those_faults_cover_every_kind():
    assert {finding.split("/")[1] for _, finding in FAULTS.values()} | {"accepts-invalid"} == set(KINDS) - {
        "leak",
        "unchecked",
    }


def test_shrinking_reaches_the_smallest_case(tmp_path):
    _, results = fuzz(faulty(tmp_path, "if (window >= 7) dims[0]++;"), tmp_path / "report")
    (finding,) = [each for each in results["findings"] if each["rule"] == "shape"]
    assert finding["case"]["params"] == {"window_size_": 7, "stride_": 1}
    assert finding["typical"]["case"]["inputs"][0]["shape"][0] >= 16


def test_a_call_that_blocks_is_a_hang(tmp_path):
    library = faulty(tmp_path, "for (;;) sleep(100);")
    with Runner(resolve(str(library), REFERENCE / "include", struct_names())) as running:
        running.process.hang_ms = 25
        outcomes = running.run(find_operator("AudioSpectrogram"), [parse_case(SPECTROGRAM)] * 2)
    assert [outcome.fresh.status for outcome in outcomes] == ["hang", "hang"]


SANITIZED_FAULTS = {
    "signed-integer-overflow": "volatile int wide = window * 16777216; (void)wide;",
    "float-cast-overflow": "volatile int wide = (int)(window * 1e10f); (void)wide;",
    "shift": "volatile int wide = 1 << window; (void)wide;",
    "index-out-of-bounds": "volatile int slot = signal->shape_[channels + 7]; (void)slot;",
    "heap-buffer-overflow": "volatile int past = ((const int *)parameter)[channels + 35]; (void)past;",
    "heap-use-after-free": "int *volatile gone = malloc(4); free(gone); dims[0] += *gone & 0; *gone = 1;",
}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("check", SANITIZED_FAULTS)
def test_a_sanitizer_names_the_place_even_when_the_shape_is_right(tmp_path, check, compiler):
    need_tools(compiler, "addr2line")
    library = faulty(tmp_path, SANITIZED_FAULTS[check], SANITIZE, compiler=compiler)
    done = nnconform(
        "check", "-", f"--oracle={library}", HEADERS, "--json", input=2 * json.dumps(SPECTROGRAM)
    )
    source = (tmp_path / "spectrogram.c").read_text().splitlines()
    assert len(done.stdout.splitlines()) == 2, done.stderr
    for line in done.stdout.splitlines():
        (finding,) = json.loads(line)["findings"]
        place = finding["location"]
        assert finding["id"].endswith(f"/{check}")
        assert place["function"] == "AudioSpectrogramInferShape"
        assert place["file"].endswith("spectrogram.c")
        assert SANITIZED_FAULTS[check] in source[place["line"] - 1]


@pytest.mark.parametrize("statement", ["*(volatile int *)0 = 1;", "puts((char *)8);", "abort();"])
def test_a_crash_names_its_line_and_spoils_no_later_case(tmp_path, statement):
    need_tools("addr2line")
    library = faulty(tmp_path, f"if (channels == 2)\n{statement}", "-O0")
    stereo = SPECTROGRAM | {"inputs": [{"shape": [16000, 2]}]}
    done = nnconform(
        "check", "-", f"--oracle={library}", HEADERS, "--json", input=json.dumps([stereo, SPECTROGRAM])
    )
    ((crash,), later) = (json.loads(line)["findings"] for line in done.stdout.splitlines())
    assert (tmp_path / "spectrogram.c").read_text().splitlines()[crash["location"]["line"] - 1] == statement
    assert later == []


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_reference_is_clean_under_both_sanitizers(tmp_path, compiler):
    need_tools(compiler)
    library = compile_library(tmp_path / "lib.so", *REFERENCE.glob("*.c"), SANITIZE, compiler=compiler)
    for ops, count, cases in (("[!kn]*", 5, 3000), ("kernel.*", 3, 300), ("nnrt.*", 108, 40)):
        _, results = fuzz(library, tmp_path / "report", f"--op={ops}", "-n1", cases=cases)
        assert results["oracles"][0]["sanitizers"] == ["address", "undefined"]
        assert (results["cases"], results["findings"]) == (count * cases, [])


def test_build_makes_a_sanitized_library_and_coverage_is_reported(tmp_path):
    need_tools("gcov")
    folder = tmp_path / "with space"
    statement = "if (inputs == (void *)outputs)\n    dims[0] = UNREACHED;"
    source, library = spectrogram_source(folder, statement), folder / "lib.so"
    built = nnconform(
        "build", source, "-o", library, "--against=reference", f"-I{REFERENCE}", "-DUNREACHED=0", "--coverage"
    )
    assert built.returncode == 0, built.stderr
    done, results = fuzz(library, tmp_path / "report")
    (oracle,) = results["oracles"]
    assert oracle["sanitizers"] == ["address", "undefined"]
    assert [run["op"] for run in results["operators"]] == ["AudioSpectrogram"]
    (file,) = [file for file in oracle["coverage"] if file["file"].endswith("spectrogram.c")]
    assert [source.read_text().splitlines()[line - 1].strip() for line in file["lines_missed"]] == [
        "dims[0] = UNREACHED;"
    ]
    assert 0 < len(file["branches_missed"]) < file["branches"]
    assert "spectrogram.c: " in done.stdout
    assert not list(folder.glob("*.gcda"))
