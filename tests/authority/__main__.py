"""Prints what disagrees, and how many refusal rules are confirmed. Fails if anything is unexplained."""

import argparse
import fnmatch
import sys
from pathlib import Path

import counterparts

from authority import client
from authority.comparing import ENOUGH_SHAPES, compare, draw_cases, is_about_c, read_settlements
from nnconform.domains import domain_of

_LOG = Path("build/authority.log")


def parse_arguments(names):
    parser = argparse.ArgumentParser(prog="make authority ARGS=")
    parser.add_argument("--python", required=True, help="a Python that has MindSpore and msgspec")
    parser.add_argument("--op", action="append", choices=names, metavar="NAME", help="only this operator")
    parser.add_argument("--cases", type=int, default=1000, help="for each operator (%(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unconfirmed", action="store_true", help="list the rules that nothing confirms")
    return parser.parse_args()


def problems_of(name, result):
    shortest = {each.id: each for each in sorted(result.unexplained, key=lambda each: -len(each.case))}
    for each in shortest.values():
        yield f"{each.id}\n  case       {each.case}\n  MindSpore  {each.answer}"
    if result.shapes < ENOUGH_SHAPES:
        yield f"{name}: only {result.shapes} shapes were compared; mend its call, or pass more --cases"


def print_totals(version, results, refusals, list_unconfirmed):
    by_mindspore = {(name, rule) for name, result in results.items() for rule in result.confirmed}
    by_counterparts = refusals & {
        (name, rule) for name, (_, refuses, _) in counterparts.load().items() for rule in refuses
    }
    confirmed = by_mindspore | by_counterparts
    if list_unconfirmed:
        print(*(f"unconfirmed: {name}/{rule}" for name, rule in sorted(refusals - confirmed)), sep="\n")
    each = results.values()
    settled = [found for result in each for found in result.settled]
    print(
        f"MindSpore {version}, {len(results)} operators: "
        f"{sum(result.shapes for result in each):,} shapes and "
        f"{sum(result.refused.total() for result in each):,} refusals agree; "
        f"{len(settled):,} cases disagree in {len({found.id for found in settled})} settled ways; "
        f"{sum(result.crashes for result in each):,} crash it.\n"
        f"Refusal rules: {len(confirmed)} of {len(refusals)} confirmed "
        f"({len(by_mindspore)} by MindSpore, {len(by_counterparts)} by NumPy or ONNX Runtime)."
    )


def main():
    operators = domain_of("Tile").operators()
    arguments = parse_arguments(sorted(operators))
    settlements, results, refusals, problems = read_settlements(), {}, set(), 0
    _LOG.parent.mkdir(exist_ok=True)
    with _LOG.open("w") as log, client.start(arguments.python, log) as mindspore:
        if strangers := sorted(set(arguments.op or ()) - set(mindspore.operators)):
            sys.exit(f"tests/authority/calls has no call of MindSpore for {strangers[0]}")
        for name in arguments.op or sorted(operators):
            op = operators[name]
            cases = list(draw_cases(op, arguments.cases, arguments.seed))
            broken = {expected.rule for _, expected in cases if expected.status == "reject"}
            refusals |= {(name, rule) for rule in broken if not is_about_c(op, rule)}
            if name in mindspore.operators:
                mindspore.renew()
                results[name] = compare(op, cases, mindspore.ask, settlements)
                for problem in problems_of(name, results[name]):
                    print(problem, flush=True)
                    problems += 1
    seen = {found.id for result in results.values() for found in result.settled}
    for unseen in [each for entry in settlements for each in entry.ids if not fnmatch.filter(seen, each)]:
        if unseen.partition("/")[0] in results:
            print(f"settled, but not seen in this run: {unseen}")
    print_totals(mindspore.version, results, refusals, arguments.unconfirmed)
    return f"{problems} unexplained; mend the spec, or give a reason in settled.toml" if problems else 0


try:
    sys.exit(main())
except (EOFError, FileNotFoundError, ConnectionError) as error:
    sys.exit(f"MindSpore's Python did not start, or ended ({error!r}); see {_LOG}")
