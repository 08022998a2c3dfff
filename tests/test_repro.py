"""Reproducers fail while their bug is there, and pass once it is gone."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import support
from msgspec.structs import replace
from sample_runs import (
    HOSTILE,
    REFUSAL,
    SIGNATURE,
    finding,
    nnconform,
    oracle,
    pin,
    release_run,
    run,
    saved,
    success,
)
from support import (
    HEADERS,
    INCLUDE,
    SANITIZE,
    assert_one_line_error,
    faulty,
    fuzz,
    unavailable,
)

from nnconform.core.errors import CannotRun
from nnconform.core.outcome import FATAL
from nnconform.core.results import Location
from nnconform.domains import domain_of, find_operator
from nnconform.domains.c_source import ctext
from nnconform.files.store import load_results
from nnconform.oracles.native.toolchain import reference_library
from nnconform.reports import repro
from nnconform.strategies.draw import RandomDraw

STRICT = "-Wall -Wextra -Werror"


def execute(folder, each, on, flags=STRICT):
    """Builds and runs the program by the command in its head."""
    folder.mkdir(parents=True, exist_ok=True)
    source = repro.render(each, on, "c")
    (folder / "repro.c").write_text(source)
    (command,) = re.findall(r"^//   cc (.*)$", source, re.MULTILINE)
    done = subprocess.run(f"cc {flags} {command}", shell=True, cwd=folder, capture_output=True, text=True)
    assert "expected: " in done.stdout, f"{each.id}: {done.stderr}"
    return done


def execute_all(folder, findings, on):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        done = pool.map(lambda pair: execute(folder / str(pair[0]), pair[1], on), enumerate(findings))
        return list(zip(findings, done, strict=True))


def on_reference(record):
    return replace(record, library=str(reference_library()), include=str(INCLUDE), sanitizers=[])


def assert_shown_and_then_fixed(folder, wanted):
    results = load_results(folder / "report")
    (record,) = results.oracles
    assert {each.id.partition("/")[2] for each in results.findings} >= set(wanted)
    findings = [each for each in results.findings if each.id.partition("/")[2] in wanted]
    for each, done in execute_all(folder / "faulty", findings, record):
        assert done.returncode == 1, each.id + done.stdout
    for each, done in execute_all(folder / "right", findings, on_reference(record)):
        assert done.returncode == 0, each.id + done.stdout


def one_of_each_sort(findings):
    """The nightly workflow compiles them all."""
    if os.environ.get("EVERY_REPRODUCER"):
        return findings
    return list(
        {
            (each.kind, each.expected["status"], each.poisoned, each.repeatable): each for each in findings
        }.values()
    )


def test_shipped_findings_are_reproduced(tmp_path, tmp_path_factory):
    results = release_run(tmp_path_factory.getbasetemp())
    assert results.findings
    assert not results.pins
    for each, done in execute_all(tmp_path, one_of_each_sort(results.findings), results.oracles[0]):
        assert done.returncode == 1, each.id
        assert f"expected: {domain_of(each.op).presenter.expected_text(each.expected)}" in done.stdout
        observed = done.stdout.partition("observed:")[2]
        assert ("The bug is there" not in observed) == (each.kind in FATAL), each.id
        if each.repeatable and each.observed["status"] in ("reject", "defer"):
            assert f"(code {each.observed['code']})" in observed, each.id
        elif each.repeatable and each.observed["status"] == "ok":
            shapes = [shape for shape in each.observed["shapes"] if 0 < len(shape) <= 8]
            assert all(str(shape) in observed for shape in shapes), each.id


def test_shipped_findings_are_fixed_in_the_reference(tmp_path, tmp_path_factory):
    results = release_run(tmp_path_factory.getbasetemp())
    core = ("AudioSpectrogram", "DepthToSpace", "Range", "Tile")
    findings = [each for each in results.findings if each.op in core]
    assert {each.op for each in findings} == set(core)
    for each, done in execute_all(tmp_path, one_of_each_sort(findings), on_reference(results.oracles[0])):
        assert done.returncode == 0, each.id + done.stdout


def test_any_generated_case_can_be_written(tmp_path_factory):
    (record,) = release_run(tmp_path_factory.getbasetemp()).oracles
    for name, signature in record.signatures.items():
        op, draw = find_operator(name), RandomDraw(name)
        for case in (domain_of(op.name).draw_case(draw, op) for _ in range(4)):
            each = finding(f"{name}/reuse/unstable", case=case.to_json(), expected=op.expect(case).to_json())
            assert signature.symbol in repro.render(each, record, "c")


FAULTS = {
    "shape/memory": "if (window == 3) ((volatile int *)parameter)[-3] = 5;",
    "shape/crash": "if (window == 4) *(volatile int *)0 = 1;",
    "shape/rejects-valid": "if (window == 6) return NNACL_ERR;",
    "shape/wrong-status": "if (window == 7) return NNACL_INFER_INVALID;",
    "shape/unstable": "if (window == 8) dims[0] += signal->shape_[2];",
    "inputs-unchanged/wrong-value": "if (window == 9) ((TensorC *)signal)->shape_[0] = 1;",
    "frames/wrong-shape": "if (window == 400) dims[1]++;",
    "dtype/wrong-dtype": "if (window == 480) outputs[0]->data_type_ = kNumberTypeBool;",
    "format/wrong-format": "if (window == 640) outputs[0]->format_ = 5;",
    "reuse/unstable": "if (window > 1000) ((AudioSpectrogramParameter *)parameter)->stride_ = 1;",
    "fft-above-int32/overflow": "dims[2] = (int)fft_length(window) / 2 + 1;",
}


def test_each_kind_of_fault(tmp_path):
    fuzz(faulty(tmp_path, "\n".join(FAULTS.values())), tmp_path / "report", "-n1", cases=2000)
    assert_shown_and_then_fixed(tmp_path, FAULTS)


def test_a_hang_is_ended(tmp_path):
    hang = finding("AudioSpectrogram/shape/hang", observed={"status": "hang"})
    done = execute(tmp_path, hang, oracle(library=str(faulty(tmp_path, "for (;;) {}"))))
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "observed: a hang")
    assert execute(tmp_path, hang, on_reference(oracle())).returncode == 0


def test_faults_that_only_a_sanitizer_sees(tmp_path):
    faults = {
        "shape/overflow/signed-integer-overflow": "volatile int n = INT_MAX; n += window == 3;",
        "shape/memory/heap-use-after-free": "char *volatile p = malloc(1); free(p); if (window == 4) *p = 1;",
    }
    fuzz(faulty(tmp_path, "\n".join(faults.values()), SANITIZE), tmp_path / "report", "-n1")
    assert_shown_and_then_fixed(tmp_path, faults)


def test_a_googletest_case_fails_alone(tmp_path):
    if not Path("/usr/include/gtest").is_dir():
        unavailable("GoogleTest is not installed")
    undefined = "-fsanitize=undefined"
    faults = "volatile int n = INT_MAX; n += window == 400; if (window == 4) abort();"
    on = oracle(library=str(faulty(tmp_path, faults, undefined)), sanitizers=["undefined"])
    place = Location("signed-integer-overflow")
    # UBSan reports a place once in a process, and both of these meet the same place.
    findings = [finding(f"AudioSpectrogram/{rule}/overflow", location=place) for rule in ("first", "second")]
    case = finding().case | {"params": {"window_size_": 4, "stride_": 1}}
    findings.append(finding("AudioSpectrogram/third/crash", case=case, observed={"status": "crash"}))
    source = tmp_path / "all.cc"
    source.write_text(
        "".join(repro.render(each, on, "gtest") for each in findings) + "TEST(Other, Passes) {}"
    )
    subprocess.run(
        [*repro.build_command(on, source, "c++"), "-lgtest", "-lgtest_main"], cwd=tmp_path, check=True
    )

    def outcome():
        return subprocess.run([tmp_path / "repro"], capture_output=True, text=True).stdout

    for line in ("[  FAILED  ] 3 tests", "[  PASSED  ] 1 test", "runtime error: signed integer overflow"):
        assert line in outcome()
    faulty(tmp_path, "", undefined)
    assert "[  PASSED  ] 4 tests" in outcome()


def test_a_finding_about_state_is_reproduced_by_its_cases():
    earlier = finding().case | {"params": {"window_size_": 3, "stride_": 1}}
    each = finding("AudioSpectrogram/independent-calls/unstable", earlier_cases=[earlier])
    lines = repro.render(each, oracle(), "case").splitlines()
    assert [json.loads(line)["params"]["window_size_"] for line in lines] == [3, 400]
    assert "No C program shows this" in repro.render(each, oracle(), "markdown")
    for form in ("c", "gtest"):
        with pytest.raises(CannotRun, match=r"cannot show .* --format=case"):
            repro.render(each, oracle(), form)


def dim_may_be(**allowed):
    return success(1, 98, 5, choices=[{"part": "shapes", "output": 0, "index": 2, **allowed}])


DEFERRAL = {"status": "defer", "rule": "unknown-dim"}
VERDICTS = {
    "right": (success(1, 98, 257), 0),
    "wrong": (success(1, 98, 129), 1),
    "wrong-rank": (success(1, 98), 1),
    "another-finding": (success(1, 98, 257, dtypes=["int8"]), 0),
    "listed": (dim_may_be(**{"or": [257]}), 0),
    "not-listed": (dim_may_be(**{"or": [256]}), 1),
    "in-range": (dim_may_be(min=6, max=257), 0),
    "out-of-range": (dim_may_be(min=6, max=256), 1),
    "any": (dim_may_be(any=True), 0),
    "alternative": (success(7, **{"or": [success(8), success(1, 98, 257)]}), 0),
    "no-alternative": (success(7, **{"or": [success(8)]}), 1),
    "refusal": (REFUSAL, 1),
    "may-refuse-but-not-err": (success(7, or_status=["reject"]), 1),
    "fits-the-witness": (DEFERRAL | {"witness": success(1, 98, 257, case=finding().case)}, 0),
    "contradicts-the-witness": (DEFERRAL | {"witness": success(1, 99, 257, case=finding().case)}, 1),
    "must-defer": (DEFERRAL | {"rule": "data-dependent"}, 1),
    "unspecified": ({"status": "unspecified", "rule": "odd"}, 0),
}


@pytest.mark.parametrize(("expected", "status"), VERDICTS.values(), ids=VERDICTS)
def test_what_counts_as_fixed(tmp_path, expected, status):
    assert execute(tmp_path, finding(expected=expected), on_reference(oracle())).returncode == status


def test_a_refusal_counts_only_where_it_is_allowed(tmp_path):
    case, on = finding().case | {"params": {"window_size_": 0}}, on_reference(oracle())
    assert execute(tmp_path, finding(case=case), on).returncode == 1
    assert (
        execute(tmp_path, finding(case=case, expected=success(7, or_status=["reject"])), on).returncode == 0
    )


def test_a_library_that_exports_only_its_registry(tmp_path):
    registry = "void *GetInferFunc(int type) { return type == 16 ? Hidden : 0; }"
    top = f'#define AudioSpectrogramInferShape Hidden\n#include "{SIGNATURE.header}"\n{registry}'
    on = oracle(library=str(faulty(tmp_path, "dims[2] = 129;", top=top)))
    assert "[1, 98, 129]" in execute(tmp_path, finding(), on, "-DBY_REGISTRY").stdout


def test_text_stays_text(tmp_path):
    library = faulty(tmp_path / "a b,'\"$(touch x)*" / "??" / "\\", "dims[2] = 129;")
    on = oracle(HOSTILE, library=str(library), machine=HOSTILE)
    each = replace(finding(statement=HOSTILE, authority=HOSTILE), id=HOSTILE)
    each.case["op"] = f"%n {HOSTILE}"
    done = execute(tmp_path, each, on, "-Wall -Werror -Wno-trigraphs")
    assert done.returncode == 1
    assert "case:     %n </script>" in done.stdout
    assert not (tmp_path / "x").exists()
    assert "\n#error" not in repro.render(each, on, "gtest")
    report = repro.render(each, on, "markdown")
    assert "\n````c\n" in report
    assert "<img" not in re.sub(r"(`+).*?\1|\\.", "", report, flags=re.DOTALL)


@pytest.mark.parametrize("field", ["symbol", "struct", "header"])
def test_text_cannot_stand_for_a_name(field):
    on = oracle(signatures={"AudioSpectrogram": replace(SIGNATURE, **{field: 'x"\n#error'})})
    with pytest.raises(CannotRun, match="C name"):
        repro.render(finding(), on, "c")


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.10000000149011612, "f", "0.1f"),
        (3, "f", "3.0f"),
        (3.4028234663852886e38, "f", "3.4028235e+38f"),
        ("-inf", "f", "-INFINITY"),
        ("nan", "d", "NAN"),
        (1.0, "e", "0x3c00"),
        (-(2**63), "q", "INT64_MIN"),
        (2**64 - 1, "Q", "18446744073709551615u"),
    ],
)
def test_numbers_keep_their_value(value, code, text):
    assert ctext.number(value, code) == text


def test_the_other_forms(tmp_path):
    memory = finding("AudioSpectrogram/shape/memory", observed={"status": "memory"})
    source = f"--from={saved(tmp_path, run(finding(), memory))}"
    assert (
        "ASSERT_EQ(outputs[0]->shape_[2], 257);"
        in nnconform("repro", finding().id, source, "--format=gtest").stdout
    )
    assert "security contact" not in nnconform("repro", finding().id, source, "--format=markdown").stdout
    assert "security contact" in nnconform("repro", memory.id, source, "--format=markdown").stdout
    case = nnconform("repro", f"file:///index.html#{finding().id}", source, "--format=case").stdout
    checked = support.nnconform("check", "-", "--oracle=reference", HEADERS, "--json", input=case)
    assert json.loads(checked.stdout)["observed"]["shapes"] == [[1, 98, 257]]


def test_errors_name_the_mend(tmp_path):
    gone = finding("Tile/reuse/unstable")
    results = run(finding(), oracles=[oracle(), oracle("other.so")], pins=[pin(gone, "fixed")])
    source, name = f"--from={saved(tmp_path, results)}", finding().id
    assert_one_line_error(nnconform("repro", "AudioSpectrogram/bins", source), name)
    assert_one_line_error(nnconform("repro", name, source, "--oracle=other.so"), "--oracle=lib.so")
    assert_one_line_error(nnconform("repro", gone.id, source), "fixed")
    mine, ours = tmp_path / "mine.c", tmp_path / "ours.c"
    mine.write_text("int main;")
    assert_one_line_error(nnconform("repro", name, source, f"--output={mine}"), mine)
    assert [nnconform("repro", name, source, f"--output={ours}").returncode for _ in range(2)] == [0, 0]
    saved(tmp_path, run(finding(expected={})))
    assert_one_line_error(nnconform("repro", name, source), "damaged")
