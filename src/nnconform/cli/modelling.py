"""`nnconform model`."""

import argparse
import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from nnconform.cli.arguments import Commands, positive
from nnconform.core.errors import COULD_NOT_RUN, CannotRun, printable
from nnconform.core.progress import Progress
from nnconform.engine.options import Options
from nnconform.files import model_files
from nnconform.oracles.native.oracle import LITE_RELEASE
from nnconform.pytest_options import add_oracle_options
from nnconform.reports import model as report
from nnconform.reports.wording import counted

if TYPE_CHECKING:
    from nnconform.importers.findings import SavedCase


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _bound(text: str) -> float:
    try:
        if 0 <= (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number of at least 0, got {text!r}")


def register(commands: Commands) -> None:
    model = commands.add_parser(
        "model",
        help="say whether a model works on Lite, and which nodes keep it from working",
        description="Converts a model with Lite's converter, runs it and compares its outputs. "
        f"The default oracle is {LITE_RELEASE}; for your own Lite, give an unpacked release's folder. "
        "An NNACL library is checked node by node.",
        epilog="Exit status: 0 the model works, 1 it does not, 2 that could not be told.",
    )
    add = model.add_argument
    add("file", type=_path, metavar="FILE", help="an .onnx, .tflite or .ms file")
    add_oracle_options(add)
    add("--baseline", metavar="B", help="where the reasons of known findings come from")
    add(
        "--input",
        action="append",
        default=[],
        metavar="NAME=1,3,224,224",
        help="an input's sizes; or its data, as NAME=FILE.npy, NAME=NUMBER or FILE.npz; may be repeated",
    )
    add(
        "--fixed-sizes",
        action="store_true",
        help="convert for the sizes of --input alone, as --inputShape does",
    )
    add("--atol", type=_bound, metavar="X", help="an output may be off by atol + rtol * |right value|")
    add("--rtol", type=_bound, metavar="X", help="(with neither, by a thousandth of its largest value)")
    add("--fix", type=_path, metavar="OUT.onnx", help="write the model with the known ways around applied")
    add(
        "--time-limit", type=positive, metavar="S", help="CPU-seconds for one conversion or run (by its size)"
    )
    add("--values", action="store_true", help="on NNACL: a node only counts as checked if its kernel ran")
    add("--json", action="store_true", help="print a JSON line for each node")
    add("--report", type=_path, metavar="DIR", help="write index.html and model.json")
    add(
        "--show-data",
        action="store_true",
        help="let reports show values, which may give weights or inputs away",
    )
    add(
        "--save", type=_path, metavar="FILE", help="write the affected nodes, with their data, as a case file"
    )
    add("--corpus", type=_path, metavar="DIR", help="add the affected nodes, with their data, to a corpus")
    model.set_defaults(run=run_model)


@contextmanager
def _progress(title: str) -> Iterator[Callable[[str], None]]:
    """Keeps showing the latest step, also while another process has the work."""
    steps, ended = ["starting"], threading.Event()
    with Progress(title) as progress:

        def tick() -> None:
            while not ended.wait(0.2):
                progress.show(steps[0])

        thread = threading.Thread(target=tick, daemon=True)
        thread.start()
        try:
            yield lambda step: steps.__setitem__(0, step)
        finally:
            ended.set()
            thread.join()


def run_model(arguments: argparse.Namespace) -> int:
    from nnconform.importers.asking import Question, ask
    from nnconform.importers.bounds import Bounds

    if len(arguments.oracle) > 1:
        raise CannotRun("model takes one --oracle; run it once for each")
    arguments.oracle = arguments.oracle or [LITE_RELEASE]
    model_files.claim(arguments.report, arguments.save, arguments.corpus)
    question = Question(
        file=arguments.file,
        options=Options.from_arguments(arguments),
        inputs=arguments.input,
        bounds=Bounds(arguments.atol, arguments.rtol, arguments.show_data),
        needs_values=arguments.values,
        fix=arguments.fix,
        fixed_sizes=arguments.fixed_sizes,
        seconds=arguments.time_limit,
    )
    results, cases = ask(question, _progress(f"Checking {arguments.file.name}"))
    results.notes += _keep(arguments, cases)
    if arguments.report:
        page = model_files.save_report(arguments.report, results, report.render(results))
        results.notes.append(f"The report is {page}")
    if arguments.json:
        for node in results.nodes:
            print(msgspec.json.format(msgspec.json.encode(node), indent=0).decode())
    for line in report.summary(results) if arguments.json else report.terminal(results):
        print(printable(line), file=sys.stderr if arguments.json else sys.stdout)
    if results.exit_status == COULD_NOT_RUN:
        raise CannotRun(results.gap)
    return results.exit_status


def _keep(arguments: argparse.Namespace, cases: "list[SavedCase]") -> list[str]:
    places = " and ".join(str(place) for place in (arguments.save, arguments.corpus) if place)
    if not places:
        return []
    kept = [(each.node.title, each.finding_id, each.case) for each in cases if each.case]
    count = model_files.save_cases(arguments.file.name, kept, arguments.save, arguments.corpus)
    notes = [f"Saved {counted(count, 'case')} in {places}." if count else "There was no case to save."]
    if too_large := [each.node.title for each in cases if not each.case]:
        notes.append(f"Too large for a case file: {'; '.join(too_large)}.")
    return notes
