"""What a run prints while it goes, and at its end."""

import io
import shlex
import time
from contextlib import redirect_stderr
from pathlib import Path

import pytest
from sample_runs import HOSTILE, REFUSAL, finding, nnconform, oracle, pin, run, saved, success

from nnconform.core.progress import Progress
from nnconform.core.results import Location
from nnconform.engine.campaign.schedule import Budget
from nnconform.oracles.kernel import trial
from nnconform.reports.progress import CampaignProgress
from nnconform.reports.summary import summary
from nnconform.reports.wording import fault

HUNDREDS = [finding(f"Tile/rule-{number}/wrong-shape") for number in range(300)]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def watched(stream, results):
    with redirect_stderr(stream), Progress("Fuzzing") as progress:
        watcher = CampaignProgress(progress, Budget(seed=1, cases=200))
        for each in results.findings:
            watcher.found(each)
            watcher.tick(results)
    return stream.getvalue()


def test_a_terminal_gets_one_bar_and_few_lines(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    shown = watched(Terminal(), run(*HUNDREDS, comparisons=7))
    assert "━" in shown
    assert "300 new, 0 known, 100 cases, 7 comparisons" in shown
    assert shown.count("new: ") == 3


def test_a_log_stays_plain_and_short(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    seconds = iter(range(1000))
    monkeypatch.setattr(time, "monotonic", lambda: next(seconds))
    lines = watched(io.StringIO(), run(finding(oracle=HOSTILE), *HUNDREDS)).split("\n")
    assert all(line.isprintable() for line in lines)
    assert "Fuzzing, after 5 s: 301 new, 0 known, 100 cases, 1 of 2 rules" in lines
    assert len(lines) < 15


def ending(results):
    return list(summary(results, Path("out")))


def commands(lines):
    return [
        shlex.split(line.partition(": nnconform ")[2], comments=True) for line in lines if line[:3] == "To "
    ]


def test_a_first_run_ends_with_a_few_causes_and_commands_that_work(tmp_path):
    worst = finding(ordinary=True)
    results = run(*HUNDREDS, worst)
    lines = ending(results)
    assert len(lines) < 35
    assert lines[lines.index("The 5 most harmful of 301 new causes:") + 1] == f"{worst.id} on lib.so"
    assert "Failed: 301 new findings, from 301 causes. 100 cases in 2 s, seed 7." in lines
    saved(tmp_path / "out", run(worst))
    reproduce, accept = commands(lines[-2:])
    assert "int main" in nnconform(*reproduce, cwd=tmp_path).stdout
    assert nnconform(*accept, cwd=tmp_path).returncode == 0
    assert worst.id in (tmp_path / "known.json").read_text()


@pytest.mark.parametrize(
    ("baseline", "file"),
    [("mine.json", "mine.json"), *((name, "known.json") for name in ("old.so", "old", "mindspore==2.10.0"))],
)
def test_only_a_baseline_file_is_offered_for_an_update(baseline, file):
    lines = ending(run(finding(unadopted=True), oracles=[oracle(baseline=baseline)]))
    assert commands(lines) == [["baseline", "out", f"--output={file}"]]


def test_a_regression_is_never_offered_for_the_baseline():
    results = run(finding(), finding("Pad/a/crash", unadopted=True), oracles=[oracle(baseline="mine.json")])
    assert [command[0] for command in commands(ending(results))] == ["repro"]


def test_whole_and_half_fixes_and_those_of_another_machine():
    half, mended = finding(known=True, partly_fixed=True), finding("Pad/a/crash")
    results = run(half, pins=[pin(mended, "fixed")], oracles=[oracle(baseline="mine.json")])
    lines = ending(results)
    assert {f"  partly fixed: {half.id}", f"  fixed: {mended.id}"} <= set(lines)
    assert commands(lines) == [["baseline", "out", "--output=mine.json", "--prune"]]
    results.oracles[0].baseline_machine = "aarch64"
    lines = ending(results)
    assert f"  not showing on x86_64: {mended.id}" in lines
    assert f"  partly fixed: {half.id}" not in lines
    assert ("0 fixed" in lines[0], commands(lines)) == (True, [])


@pytest.mark.parametrize(
    ("each", "sentence"),
    [
        (finding(known=True, reason="Rounds down."), "Rounds down."),
        (
            finding(reason="Rounds down.", was=success(7)),
            "Gives float32[1, 98, 129]; expected float32[1, 98, 257].",
        ),
        (
            finding(
                expected=success(*[1] * 7, 2, data=[[1] * 30]), observed=success(*[1] * 7, 3, data=[[1] * 30])
            ),
            "Gives 3; expected 2.",
        ),
        (
            finding("A/b/crash", expected=REFUSAL, observed={"status": "crash"}),
            "Invalid input ends in a crash.",
        ),
        (
            finding("A/b/rejects-valid", observed={"status": "reject", "code": 1}),
            "Valid input ends in a refusal (code 1).",
        ),
        (
            finding("A/b/accepts-invalid", expected=REFUSAL),
            "Accepts invalid input, and gives float32[1, 98, 129].",
        ),
        (
            finding("A/b/overflow/shift", location=Location("shift")),
            "A sanitizer reports shift, on valid input.",
        ),
    ],
)
def test_a_fault_in_one_sentence(each, sentence):
    assert fault(each) == sentence


def test_a_fault_under_a_condition_names_it():
    observed = {"status": "crash", "stage": "Compute", "trial": {"rule": trial.SHARED_WEIGHTS}}
    each = finding("kernel.MatMulFusion/shared-weights/crash", observed=observed)
    assert fault(each) == "With shared weights: valid input ends in a crash in Compute."
