"""`nnconform baseline` and `nnconform merge`: what is kept of runs."""

import argparse
from pathlib import Path

from nnconform.cli.arguments import Commands
from nnconform.cli.fuzzing import conclude
from nnconform.core.errors import NOTHING_NEW, CannotRun, printable, some
from nnconform.core.standing import Fate
from nnconform.engine.merging import merge
from nnconform.files import baseline
from nnconform.files.baseline_update import to_text, updated
from nnconform.files.store import claim_report_folder, is_our_results, load_results, write_file
from nnconform.pytest_options import add_fail_on


def register(commands: Commands) -> None:
    parser = commands.add_parser("baseline", help="write a run's findings as a baseline, or update one")
    parser.add_argument("run_folder", type=Path, metavar="DIR", help="a run's --report folder")
    parser.add_argument("--output", "-o", type=Path, required=True, metavar="FILE")
    parser.add_argument(
        "--prune", action="store_true", help="drop the entries that the run replayed and lost"
    )
    parser.set_defaults(run=run_baseline)

    parser = commands.add_parser("merge", help="merge runs, such as the shards of a campaign")
    parser.add_argument("run_folders", type=Path, nargs="+", metavar="DIR")
    parser.add_argument("--report", type=Path, required=True, metavar="DIR")
    add_fail_on(parser.add_argument)
    parser.set_defaults(run=run_merge)


def run_baseline(arguments: argparse.Namespace) -> int:
    results, output = load_results(arguments.run_folder), arguments.output
    try:
        old = baseline.read(output) if output.is_file() else baseline.Baseline()
    except CannotRun as error:
        raise CannotRun(f"{output} was left alone, as it does not read as a baseline: {error}") from None
    results = results.with_oracle_names(old.names_for(results.oracles))
    new = updated(old, results, prune=arguments.prune)
    write_file(
        output,
        to_text(new),
        lambda text: bool(old.entries or old.oracles) and not is_our_results(text),
    )
    before, after = ({(entry.oracle, entry.id) for entry in each.entries} for each in (old, new))
    unexplained = sum(not entry.reason for entry in new.entries)
    print(
        f"{output}: {len(new.entries)} entries; {len(after - before)} added, {len(before - after)} dropped, "
        f"{unexplained} without a reason"
    )
    ran = {oracle.name for oracle in results.oracles}
    if arguments.prune and (others := sorted({entry.oracle for entry in new.entries} - ran - {""})):
        print(printable(f"The entries of {some(others)} are as they were: only a run on those prunes them"))
    for state in (Fate.FIXED, Fate.WITHDRAWN):
        if count := sum(pin.state == state and (pin.oracle, pin.id) in after for pin in results.pins):
            print(f"{count} of them are {state}; --prune drops those")
    return NOTHING_NEW


def run_merge(arguments: argparse.Namespace) -> int:
    folders = {folder.resolve(): str(folder) for folder in arguments.run_folders}
    try:
        merged = merge({name: load_results(folder) for folder, name in folders.items()})
    finally:
        claim_report_folder(arguments.report)  # Only now, as it may be one of those folders.
    merged.fail_on = arguments.fail_on or merged.fail_on
    return conclude(merged, arguments.report)
