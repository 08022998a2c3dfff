"""The pytest suite, as users run it."""

import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from support import COMMAND, HEADERS, assert_one_line_error, faulty, ids, nnconform, results_in

ROOT = Path(__file__).parent.parent


def pytest_run(*arguments, cwd=ROOT):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_a_finding_fails_then_is_an_xfail_then_fails_strictly_once_fixed(tmp_path):
    library = faulty(tmp_path, "if (channels == 2) *(volatile int *)0 = 1;")
    options = ["conformance", f"--oracle={library}", HEADERS, "--op=AudioSpectrogram", "--op=Tile"]
    first = pytest_run(*options, "-n2", f"--report={tmp_path}/first", f"--junitxml={tmp_path}/junit.xml")
    assert "1 failed, 1 skipped" in first.stdout
    assert "AudioSpectrogram/shape/crash" in ids(results_in(tmp_path / "first"))
    assert results_in(tmp_path / "first")["operators"][0]["hypothesis_cases"] >= 200
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure").text
    rows = dict(line.split(maxsplit=1) for line in failure.splitlines() if line.startswith("  "))
    assert rows["case"].startswith("AudioSpectrogram(")
    assert rows["observed"].startswith("a crash")
    replay = rows["replay"].replace("nnconform check", shlex.join([*COMMAND, "check"]))
    assert subprocess.run(replay, shell=True, capture_output=True).returncode == 1

    options += [f"--baseline={tmp_path}/first", f"--report={tmp_path}/later"]
    assert pytest_run(*options).returncode == 2  # The library lacks Tile, which was asked for.
    options.remove("--op=Tile")
    known = pytest_run(*options)
    assert (known.returncode, "xfailed" in known.stdout) == (0, True)

    faulty(tmp_path)
    assert "XPASS(strict)" in pytest_run(*options).stdout
    done = nnconform("run", *options[1:], "-n0", cwd=tmp_path)
    assert (done.returncode, "failed" in done.stdout) == (0, False)


def test_a_bad_oracle_ends_the_suite_with_one_line(tmp_path):
    assert_one_line_error(pytest_run("conformance", "-n2", "--oracle=nope", f"--report={tmp_path}"), "nope")
    assert_one_line_error(nnconform("run", "--oracle=nope", cwd=tmp_path), "nope")


def test_another_project_keeps_its_options_and_imports_nothing_of_ours(tmp_path):
    (tmp_path / "conftest.py").write_text("def pytest_addoption(parser):\n    parser.addoption('--report')\n")
    (tmp_path / "test_theirs.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    ours = {name for name in sys.modules if name.startswith('nnconform')}\n"
        "    assert ours == {'nnconform', 'nnconform.pytest_options'}\n"
    )
    assert pytest_run("--report=x", cwd=tmp_path).returncode == 0
    assert nnconform("run", "--oracle=reference", "--op=Tile", "-n0", cwd=tmp_path).returncode == 0
