"""The options that pytest and the command share, and the entry point that gives them to pytest.

Every pytest run on the machine loads this module. So it imports nothing heavy, and adds nothing to a run
that does not name the suite.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

SUITE = "nnconform.conformance"
INSTALLED_SUITE = (
    "--pyargs",
    SUITE,
    "--config-file=/dev/null",
    "--noconftest",
    "--assert=plain",
    "-p",
    "no:cacheprovider",
)
"""Runs the suite from the package, whatever pytest configuration the current folder has."""
_TESTS = "test_nnconform.py"


def _path(text: str) -> Path:
    return Path(text).expanduser()


def add_oracle_options(add: Callable[..., object]) -> None:
    add(
        "--oracle",
        action="append",
        default=[],
        metavar="O",
        help="reference, mindspore==VERSION[@aarch64], or the path of a wheel or shared library",
    )
    add("--include", type=_path, metavar="DIR", help="the folder that holds the library's nnacl/ or nnacl_c/")
    add("--launcher", metavar="COMMAND", help="a prefix for the runner's command line, such as an emulator")


def add_fail_on(add: Callable[..., object]) -> None:
    from nnconform.core.tiers import TIER_WORDS

    text = f"only new findings of this tier or a worse one fail: {', '.join(TIER_WORDS)} (all do)"
    add("--fail-on", type=str.lower, choices=TIER_WORDS, metavar="TIER", help=text)


def add_run_options(add: Callable[..., object]) -> None:
    add_oracle_options(add)
    add(
        "--baseline",
        metavar="B",
        help="an earlier build of the library, a file, a run's folder, a release's name, or none",
    )
    add(
        "--baseline-oracle",
        metavar="O",
        help="the library that the baseline describes (a shipped one's release)",
    )
    add_fail_on(add)
    add("--report", type=_path, metavar="DIR", help="for index.html and results.json (nnconform-report)")
    add(
        "--op",
        action="append",
        default=[],
        metavar="PATTERN",
        help="test only such operators, as Tile or 'kernel.*'; may be repeated",
    )
    add("--seed", type=int, metavar="N", help="the seed of the generated cases")


def _names_the_suite(argument: str) -> bool:
    path = argument.partition("::")[0]
    places = (path, f"{path}/{_TESTS}", f"{path}/conformance/{_TESTS}")
    return path.startswith(SUITE) or any(each.endswith(_TESTS) and os.path.isfile(each) for each in places)  # noqa: PTH113


def pytest_load_initial_conftests(early_config: Any, parser: Any, args: list[str]) -> None:
    if any(_names_the_suite(argument) for argument in [_TESTS, *args] if not argument.startswith("-")):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Each core already has a worker.
        add_run_options(parser.getgroup("nnconform").addoption)
        early_config.pluginmanager.import_plugin("nnconform.plugin")
