"""`nnconform report`."""

import argparse
from pathlib import Path

from nnconform.cli import NOTHING_NEW
from nnconform.cli.arguments import Commands
from nnconform.store import load_results, save_report


def register(commands: Commands) -> None:
    parser = commands.add_parser("report", help="render a run's results.json")
    parser.add_argument("run_folder", type=Path, metavar="DIR")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    print(save_report(arguments.run_folder, load_results(arguments.run_folder)))
    return NOTHING_NEW
