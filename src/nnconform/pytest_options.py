"""The options that pytest and the command share, and the entry point that gives them to pytest.

Every pytest run on the machine loads this module. So it imports nothing heavy, and adds nothing to a run
that does not name the suite.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

SUITE = "nnconform.conformance"
INSTALLED_SUITE = ("--pyargs", SUITE, "--config-file=/dev/null", "--noconftest", "-p", "no:cacheprovider")
"""Runs the suite from the package, whatever pytest configuration the current folder has."""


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


def add_run_options(add: Callable[..., object]) -> None:
    add_oracle_options(add)
    add("--baseline", metavar="B", help="a file, an earlier run's folder, an oracle's name, or none")
    add("--report", type=_path, metavar="DIR", help="for index.html and results.json (nnconform-report)")
    add("--op", action="append", default=[], metavar="NAME", help="test only this operator; may be repeated")
    add("--seed", type=int, metavar="N", help="the seed of the generated cases")


def _names_the_suite(argument: str) -> bool:
    path = Path(argument.partition("::")[0])
    try:
        folder = path if path.is_dir() else path.parent if path.is_file() else None
    except OSError:
        return False
    return argument.startswith(SUITE) or (folder is not None and (folder / "test_nnconform.py").exists())


def pytest_load_initial_conftests(early_config: Any, parser: Any, args: list[str]) -> None:
    if any(_names_the_suite(argument) for argument in [".", *args] if not argument.startswith("-")):
        add_run_options(parser.getgroup("nnconform").addoption)
        early_config.pluginmanager.import_plugin("nnconform.plugin")
