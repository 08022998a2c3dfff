"""`nnconform run`: the pytest suite, from an installed package."""

import argparse
from typing import Any

from nnconform.cli.arguments import Commands, add_bisect_option, add_worker_options
from nnconform.core.errors import COULD_NOT_RUN, NOTHING_NEW
from nnconform.core.tiers import exit_status
from nnconform.pytest_options import INSTALLED_SUITE, add_run_options


def register(commands: Commands) -> None:
    parser = commands.add_parser("run", help="run the conformance suite")
    add_run_options(parser.add_argument)
    add_worker_options(parser)
    add_bisect_option(parser)
    parser.add_argument("--junitxml", metavar="FILE", help="have pytest write JUnit XML")
    parser.add_argument("-k", metavar="EXPRESSION", help="select tests by name, as in pytest")
    parser.set_defaults(run=run)


class _Onlooker:
    config: Any = None

    def pytest_configure(self, config: Any) -> None:
        from nnconform.plugin import FIXES_FAIL

        self.config = config
        config.stash[FIXES_FAIL] = False  # Nothing is new, and that is all that our exit status says.


def run(arguments: argparse.Namespace) -> int:
    import pytest

    options = [f"--{name}={value}" for name in ("oracle", "op", "tx") for value in getattr(arguments, name)]
    for name in (
        "include",
        "launcher",
        "baseline",
        "baseline_oracle",
        "fail_on",
        "report",
        "seed",
        "junitxml",
    ):
        if (value := getattr(arguments, name)) is not None:
            options.append(f"--{name.replace('_', '-')}={value}")
    if arguments.k:
        options += ["-k", arguments.k]
    if arguments.tx:
        options += ["--dist=load", *["--tx=popen"] * (arguments.n or 0)]
    else:
        options += ["-n", "auto" if arguments.n is None else str(arguments.n)]
    onlooker = _Onlooker()
    pytest.main([*INSTALLED_SUITE, "-q", *options], plugins=[onlooker])

    from nnconform.plugin import RESULTS

    results = onlooker.config.stash.get(RESULTS, None) if onlooker.config else None
    if results is None:
        return COULD_NOT_RUN
    return exit_status(results) or (NOTHING_NEW if results.complete else COULD_NOT_RUN)
