"""`nnconform reach`: replays a baseline's findings on a Lite runtime."""

import argparse
import json
from collections import Counter
from pathlib import Path

from nnconform.cli.arguments import Commands
from nnconform.core.errors import NOTHING_NEW, CannotRun, printable
from nnconform.core.progress import Progress
from nnconform.domains import domain_of, find_operator, measure_reach, require_a_runtime
from nnconform.files import baseline as baselines
from nnconform.files.baseline_update import to_text
from nnconform.files.cases import parse_case
from nnconform.files.store import is_our_results, write_file
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import LITE_RELEASE, resolve

_NOT_RUN = "not run"


def register(commands: Commands) -> None:
    parser = commands.add_parser("reach", help="see what a Lite runtime does with the case of each finding")
    parser.add_argument("baseline", metavar="B", help="a baseline's file, a run's folder or a release's name")
    parser.add_argument("--oracle", default=LITE_RELEASE, metavar="O", help=f"the Lite ({LITE_RELEASE})")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="write the baseline with its reach")
    parser.add_argument("--json", action="store_true", help="print a JSON line for each finding")
    parser.set_defaults(run=run_reach)


def run_reach(arguments: argparse.Namespace) -> int:
    baseline = baselines.load(arguments.baseline)
    if not (entries := [entry for entry in baseline.entries if not entry.withdrawn]):
        raise CannotRun(f"{arguments.baseline} has no findings to replay")
    counts: Counter[str] = Counter()
    with Library(resolve(arguments.oracle, None, ())) as library, Progress("Replaying") as progress:
        require_a_runtime(library)
        for index, entry in enumerate(entries):
            progress.show(entry.id, index / len(entries))
            cases = [entry.case, *([entry.typical.case] if entry.typical else [])]
            op = find_operator(entry.op)
            reach = measure_reach(library, domain_of(op.name), op, entry.id, map(parse_case, cases))
            build = baseline.builds.get(entry.oracle)
            if reach.word == "right" and build and build.machine != library.oracle.binary.machine:
                reach = reach._replace(word="")  # The fault may lie in the other machine's code.
            if arguments.json:
                print(
                    json.dumps(
                        {"id": entry.id, "reach": reach.word, "was": entry.reach, "answer": reach.answer}
                    )
                )
            elif reach.word:
                print(printable(f"{reach.word:8}{entry.id}: {reach.answer}"))
            entry.reach = reach.word or entry.reach
            counts[reach.word or _NOT_RUN] += 1
    if output := arguments.output:
        is_the_same_file = (
            output.is_file() and output.resolve() == Path(arguments.baseline).expanduser().resolve()
        )
        write_file(output, to_text(baseline), lambda text: is_the_same_file and not is_our_results(text))
    if not arguments.json:
        print(
            f"{len(entries)} findings: {', '.join(f'{count} {word}' for word, count in counts.most_common())}"
        )
    return NOTHING_NEW
