"""Small C libraries for the tests, and ways to run the product as a user does."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nnconform.core.errors import CannotRun
from nnconform.oracles.native.release import release_folder
from nnconform.oracles.native.toolchain import HOST, REFERENCE

INCLUDE = REFERENCE / "include"
HEADERS = f"--include={INCLUDE}"
DATA = Path(__file__).parent / "data"
COMMAND = [sys.executable, "-m", "nnconform"]
SANITIZE = "-fsanitize=address,undefined,float-cast-overflow"
BEFORE_THE_ANSWER = "  return set_shape(outputs[0], dims, 3);"
SPECTROGRAM = {
    "op": "AudioSpectrogram",
    "params": {"window_size_": 512, "stride_": 160},
    "inputs": [{"dtype": "float32", "shape": [16000, 1]}],
}


def unavailable(reason):
    """CI installs everything, so there a skip would hide a broken install."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_tools(*names):
    if missing := [name for name in names if not shutil.which(name)]:
        unavailable(f"{missing[0]} is not installed")


def need_release(machine=HOST, version="2.10.0"):
    try:
        return release_folder(version, machine)
    except CannotRun as error:
        return unavailable(str(error))


def compile_library(library, *arguments, compiler="cc", include=INCLUDE):
    library.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-g", "-O1", "-shared", "-fPIC", f"-I{include}", f"-I{REFERENCE}"]
    subprocess.run([compiler, *flags, *arguments, "-o", library, "-lm"], check=True)
    return library


def spectrogram_source(folder, statement="", top=""):
    """The reference's AudioSpectrogram, with a statement before its answer."""
    text = (REFERENCE / "audio_spectrogram.c").read_text()
    assert BEFORE_THE_ANSWER in text
    headers = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
    folder.mkdir(parents=True, exist_ok=True)
    source = folder / "spectrogram.c"
    source.write_text(
        f"{headers}{top}\n" + text.replace(BEFORE_THE_ANSWER, f"  {statement}\n{BEFORE_THE_ANSWER}")
    )
    return source


def faulty(folder, statement="", *flags, top="", **options):
    return compile_library(
        folder / "libfaulty.so", spectrogram_source(folder, statement, top), *flags, **options
    )


def faulty_depth_to_space(folder, statement):
    """For tests of tiers, since no model reaches AudioSpectrogram."""
    answer = "  return set_shape(outputs[0], dims, 4);"
    source = folder / "depth_to_space.c"
    source.write_text((REFERENCE / source.name).read_text().replace(answer, f"  {statement}\n{answer}"))
    return compile_library(folder / "libfaulty.so", source)


def nnconform(*arguments, env=None, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=300,
        **options,
    )


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


def fuzz(library, report, *arguments, cases=1000, **options):
    """The finished process, and the run's results."""
    budget = [f"--cases={cases}"] if cases else []
    done = nnconform(
        "fuzz",
        f"--oracle={library}",
        HEADERS,
        f"--report={report}",
        "--seed=1",
        *budget,
        *arguments,
        **options,
    )
    assert done.returncode in (0, 1), done.stderr
    return done, results_in(report)


def ids(results, known=False):
    return {finding["id"] for finding in results["findings"] if finding["known"] == known}


def assert_one_line_error(done, *words):
    assert done.returncode == 2, done.stdout + done.stderr
    (line,) = [line for line in done.stderr.splitlines() if not line.startswith("Getting ")]
    for word in words:
        assert str(word) in line
