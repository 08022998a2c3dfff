"""Mutation testing of the C reference: how many small faults do generated cases catch? See docs/power.md."""

import argparse
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from msgspec.structs import replace
from mutation_operators import REPLACEMENTS, Mutant, mutants

from nnconform import domains
from nnconform.core.case import AnyCase
from nnconform.core.errors import CannotRun
from nnconform.core.expectation import Expectation
from nnconform.core.outcome import Outcome
from nnconform.domains import domain_of
from nnconform.engine.runner import Runner
from nnconform.oracles.native.elf import inspect
from nnconform.oracles.native.oracle import Oracle, resolve
from nnconform.oracles.native.toolchain import REFERENCE, run_compiler
from nnconform.strategies.draw import RandomDraw

SHAPE_FUNCTIONS = {
    "audio_spectrogram.c": "AudioSpectrogram",
    "depth_to_space.c": "DepthToSpace",
    "range.c": "Range",
    "shape_fusion.c": "ShapeFusion",
    "tile.c": "Tile",
}
NNRT = {
    "nnrt_model.c": "nnrt.DepthToSpace",
    "nnrt_builder.c": "nnrt.*",
    "nnrt_checks.c": "nnrt.*",
    "nnrt_operators.c": "nnrt.*",
}
BUILDS = {
    **{name: {name: op} for name, op in SHAPE_FUNCTIONS.items()},
    "checks.h": SHAPE_FUNCTIONS,
    **{name: dict.fromkeys(NNRT, ops) for name, ops in NNRT.items()},
}
"""For each file that is mutated, the files to compile and their operators."""
EQUIVALENTS = Path(__file__).with_name("mutation_equivalents.toml")
SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow"
INCLUDES = (f"-I{REFERENCE}", f"-I{REFERENCE / 'include'}")
BATCH = 250
TARGET = 0.95
CAUGHT, ALLOWED, MISSED, EQUIVALENT, INVALID = "caught", "allowed", "missed", "equivalent", "invalid"


class Batch(NamedTuple):
    """Cases with what the spec expects and what the unchanged reference answers."""

    op: domains.AnyOperator
    cases: Sequence[AnyCase]
    expectations: Sequence[Expectation]
    outcomes: list[Outcome]


class Verdict(NamedTuple):
    name: str
    cases: int = 0
    """For a caught mutant, how many cases of the operator that caught it were needed."""


def all_mutants() -> list[Mutant]:
    return [mutant for name in BUILDS for mutant in mutants(REFERENCE / name)]


def read_equivalents() -> dict[str, str]:
    """The argument for each mutant that is claimed to change nothing."""
    groups = tomllib.loads(EQUIVALENTS.read_text())["equivalent"]
    arguments = {key: group["why"] for group in groups for key in group["mutants"]}
    if stale := sorted(arguments.keys() - {mutant.key for mutant in all_mutants()}):
        raise CannotRun(f"{EQUIVALENTS.name} argues for a mutant that no longer exists: {stale[0]}")
    return arguments


@cache
def reference() -> Oracle:
    return resolve("reference", None, domains.struct_names())


@cache
def batches(name: str, count: int, seed: int) -> list[Batch]:
    op, draw = domains.find_operator(name), RandomDraw(f"{seed} {name}")
    prepared = []
    with Runner(reference()) as library:
        for start in range(0, count, BATCH):
            cases = [domain_of(op.name).draw_case(draw, op) for _ in range(min(BATCH, count - start))]
            batch = Batch(op, cases, [op.expect(case) for case in cases], library.run(op, cases))
            if any(domain_of(op.name).judge(op, *each) for each in zip(*batch[1:], strict=True)):
                raise CannotRun(f"the unchanged reference has a finding in {name}")
            prepared.append(batch)
    return prepared


def run_mutant(mutant: Mutant, count: int, seed: int, *extra_flags: str) -> Verdict:
    """Caught; or, for a survivor, allowed if any of its answers differed and missed if none did."""
    files = BUILDS[mutant.file]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in (*files, mutant.file):
            source = (REFERENCE / name).read_text()
            (folder / name).write_text(mutant.apply(source) if name == mutant.file else source)
        flags = ["-std=c99", "-O0", "-Werror=incompatible-pointer-types", "-shared", "-fPIC", "-lm"]
        sources, built = [folder / name for name in files], folder / "mutant.so"
        try:
            run_compiler([*sources, *flags, *extra_flags, *INCLUDES, "-o", built], "on a mutant")
        except CannotRun:
            return Verdict(INVALID)
        names = [op.name for op in domains.select(files.values())]
        with Runner(replace(reference(), library=str(built), binary=inspect(built))) as library:
            return _search(library, [batches(op, count, seed) for op in names])


def _search(library: Runner, by_operator: Sequence[Sequence[Batch]]) -> Verdict:
    differed = False
    for turn, round_ in enumerate(zip(*by_operator, strict=True)):
        for op, cases, expectations, unchanged in round_:
            done = 0
            while done < len(cases):
                # A deadline in the past ends the batch at its first hang.
                for outcome in library.run(op, cases[done:], deadline=0):
                    if outcome != unchanged[done]:
                        if domain_of(op.name).judge(op, cases[done], expectations[done], outcome):
                            return Verdict(CAUGHT, turn * BATCH + done + 1)
                        differed = True
                    done += 1
    return Verdict(ALLOWED if differed else MISSED)


def print_summary(verdicts: dict[Mutant, Verdict]) -> float:
    """Prints a table by kind of mutant, and returns the share that was caught."""
    names = (CAUGHT, ALLOWED, MISSED, EQUIVALENT, INVALID)
    print(f"\n{'':18}", *(f"{name:>10}" for name in names))
    for kind in (*REPLACEMENTS, "all"):
        counts = Counter(verdict.name for mutant, verdict in verdicts.items() if kind in (mutant.kind, "all"))
        print(f"{kind:18}", *(f"{counts[name]:10}" for name in names))
    changed = counts[CAUGHT] + counts[ALLOWED] + counts[MISSED]
    share = counts[CAUGHT] / changed
    print(f"\n{counts[CAUGHT]} of the {changed} mutants that change behaviour were caught: {share:.1%}")
    needed = [verdict.cases for verdict in verdicts.values() if verdict.name == CAUGHT]
    usual, late = median(needed), quantiles(needed, n=20)[-1]
    print(f"Cases to the first finding: median {usual:.0f}, 95th percentile {late:.0f}, most {max(needed)}")
    return share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", action="append", choices=BUILDS, help="default: all but NNRt's")
    parser.add_argument("--cases", type=int, default=20_000, help="for each operator")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    arguments = read_equivalents()
    verdicts = {}
    for mutant in all_mutants():
        if mutant.file not in (options.file or BUILDS.keys() - NNRT):
            continue
        verdict = run_mutant(mutant, options.cases, options.seed)
        if mutant.key in arguments:
            if verdict.name != MISSED:
                raise CannotRun(f"{mutant.key} is listed as equivalent, but is {verdict.name}")
            verdict = Verdict(EQUIVALENT)
        if verdict.name in (ALLOWED, MISSED):
            sanitized = run_mutant(mutant, options.cases, options.seed, SANITIZERS)
            remark = "  [caught with sanitizers]" if sanitized.name == CAUGHT else ""
            print(f"{verdict.name:8}{mutant.key}{remark}", flush=True)
        verdicts[mutant] = verdict
    return int(print_summary(verdicts) < TARGET)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CannotRun as error:
        sys.exit(f"mutation: {error}")
