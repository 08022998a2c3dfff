"""`nnconform model`."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from nnconform.cli.arguments import Commands
from nnconform.core.errors import COULD_NOT_RUN, CannotRun, printable
from nnconform.engine.plan import Options, prepare
from nnconform.files import baseline, model_files
from nnconform.oracles.native.oracle import DEFAULT_RELEASE
from nnconform.pytest_options import add_oracle_options
from nnconform.reports import model as report

if TYPE_CHECKING:
    from nnconform.importers.nnacl.checking import SavedCase


def _path(text: str) -> Path:
    return Path(text).expanduser()


def register(commands: Commands) -> None:
    model = commands.add_parser("model", help="say which nodes of an ONNX model a library gets wrong")
    model.add_argument("file", type=_path, metavar="FILE.onnx")
    add_oracle_options(model.add_argument)
    model.add_argument("--baseline", metavar="B", help="where the reasons of known findings come from")
    model.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="NAME=1,3,224,224",
        help="an input's sizes, or its data as NAME=FILE.npy; may be repeated",
    )
    model.add_argument("--values", action="store_true", help="also run each node's kernel")
    model.add_argument("--json", action="store_true", help="print a JSON line for each node")
    model.add_argument("--report", type=_path, metavar="DIR", help="write index.html and model.json")
    model.add_argument("--save", type=_path, metavar="FILE", help="write the affected nodes as a case file")
    model.add_argument("--corpus", type=_path, metavar="DIR", help="add the affected nodes to a corpus")
    model.set_defaults(run=run_model)


def run_model(arguments: argparse.Namespace) -> int:
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise CannotRun("checking a model needs ONNX and ONNX Runtime: pip install 'nnconform[onnx]'")
    from nnconform.importers.inputs import Inputs
    from nnconform.importers.nnacl.checking import ModelCheck
    from nnconform.importers.nnacl.judging import wanted_operators
    from nnconform.importers.onnx_file import ModelFile

    if len(arguments.oracle) > 1:
        raise CannotRun("model takes one --oracle; run it once for each")
    arguments.oracle = arguments.oracle or [DEFAULT_RELEASE]
    model = ModelFile(arguments.file)
    check = ModelCheck(model, Inputs(model.graph, arguments.input))
    model_files.claim(arguments.report, arguments.save, arguments.corpus)
    ops = wanted_operators(arguments.values)
    # The baseline only lends its reasons: a known fault harms a model as much as a new one.
    chosen = baseline.load(arguments.baseline) if arguments.baseline else None
    options = Options.from_arguments(arguments, baseline="none")
    with prepare(options, ops) as plan, report.Progress(sys.stderr) as show:
        (target,) = plan.targets.values()
        if known := chosen or baseline.shipped(target.oracle.name):
            target.known = known.applying_to(target.oracle.name, alone=True)
        results = check.run(target, arguments.values, show)
    results.notes += plan.notes + _keep(arguments, check.cases)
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
    notes = [
        f"Saved {count} case{'s' * (count != 1)} in {places}." if count else "There was no case to save."
    ]
    if too_large := [each.node.title for each in cases if not each.case]:
        notes.append(f"Too large for a case file: {'; '.join(too_large)}.")
    return notes
