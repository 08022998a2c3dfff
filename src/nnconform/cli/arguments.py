"""Argument types that several commands share."""

import argparse
import os
import re
from typing import TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def positive(text: str) -> int:
    if not re.fullmatch(r"[0-9]+", text) or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, got {text!r}")
    return int(text)


def worker_count(text: str) -> int:
    return len(os.sched_getaffinity(0)) if text == "auto" else 0 if text == "0" else positive(text)


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-n", type=worker_count, metavar="N|auto", help="worker processes on this machine (auto)"
    )
    parser.add_argument(
        "--tx",
        action="append",
        default=[],
        metavar="SPEC",
        help="a remote worker as pytest-xdist names it, such as socket=HOST:PORT; may be repeated",
    )


def add_bisect_option(parser: argparse.ArgumentParser) -> None:
    text = "for `git bisect run`: exit with 125 in place of 2, so that it skips what cannot be tested"
    parser.add_argument("--bisect", action="store_true", help=text)
