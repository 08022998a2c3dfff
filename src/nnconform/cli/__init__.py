"""The `nnconform` command."""

import argparse
import os
import sys
import time
from collections.abc import Sequence
from typing import Any, NoReturn

from nnconform import __version__
from nnconform.core.errors import COULD_NOT_RUN, CannotRun

_BISECT_SKIP = 125


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a later release adds an option.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise CannotRun(f"{message}; see `{self.prog} --help`")


def make_parser() -> argparse.ArgumentParser:
    from nnconform.cli import building, checking, fuzzing, keeping, modelling, reaching, reporting, suite

    parser = _Parser(
        prog="nnconform",
        description="Conformance suite for NNACL shape functions and kernels, and NNRt operator builders.",
        epilog="Exit status: 0 nothing new, 1 new findings, 2 could not run all that was asked for.",
    )
    parser.add_argument("--version", action="version", version=f"nnconform {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (suite, fuzzing, checking, modelling, keeping, reaching, reporting, building):
        module.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = argparse.Namespace(started=time.monotonic(), bisect=False)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Each core already has a worker.
    status = _run(argv, arguments)
    return _BISECT_SKIP if status == COULD_NOT_RUN and arguments.bisect else status


def _run(argv: Sequence[str] | None, arguments: argparse.Namespace) -> int:
    try:
        status: int = make_parser().parse_args(argv, arguments).run(arguments)
        sys.stdout.flush()
    except CannotRun as error:
        print(f"nnconform: {error.line}", file=sys.stderr)
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        print("nnconform: interrupted", file=sys.stderr)
        return COULD_NOT_RUN
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_RUN
    except Exception:
        sys.excepthook(*sys.exc_info())  # Our own fault, which must not pass for a finding's status 1.
        return COULD_NOT_RUN
    return status
