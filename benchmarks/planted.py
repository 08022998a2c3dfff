"""Does the default suite catch a fault that is tied to a class of input? python benchmarks/planted.py

Plants faults behind the release, in every shape function, and judges against the shipped baseline.
docs/power.md has the method. The status is 1 below 95% of those that can fire.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from functools import cache, cached_property
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from planted_classes import InputClass, Pool, classes, parameter

from nnconform.core.case import Case
from nnconform.core.outcome import OK
from nnconform.domains import domain_of, struct_names
from nnconform.engine.options import Options
from nnconform.engine.plan import prepare
from nnconform.engine.runner import Runner
from nnconform.engine.search import CHUNK
from nnconform.engine.totals import OperatorTotals
from nnconform.engine.worker import Worker
from nnconform.files.store import load_results
from nnconform.oracles.native.oracle import DEFAULT_RELEASE, Oracle, resolve
from nnconform.oracles.native.toolchain import run_compiler
from nnconform.oracles.shape.encoding import locate
from nnconform.oracles.shape.operator import Operator
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.hypothesis_draw import examples

TARGET = 0.95
SHAPES = domain_of("Tile")
EFFECTS = {1: "last dim", 2: "first dim of the last output", 3: "refusal"}
"""As planted_wrapper.c numbers them."""
_REFUSAL = 3
_FORCED_CASES = 40
_MOST_TRIES = 50
_IN_EVERY_STRUCT = {"thread_num_", "quant_type_"}
_WRONG_COUNTS = frozenset({"input-count", "output-count"})


class Fault(NamedTuple):
    op: Operator
    inputs: InputClass
    effect: int

    def __str__(self) -> str:
        return f"{self.op.name}: {self.inputs} ({EFFECTS[self.effect]})"


def build_wrapper(release: Oracle, effects: Mapping[Operator, str], folder: Path, name: str) -> Path:
    """`effects` has a C expression for each operator."""
    headers = sorted({release.layout.structs[op.struct].header for op in effects})
    paths = {"RELEASE": release.library, "SWITCH": str(folder / "switch")}
    lines = [
        *(
            '#define {} "{}"'.format(key, "".join(f"\\{byte:03o}" for byte in path.encode()))
            for key, path in paths.items()
        ),
        Path(__file__).with_name("planted_wrapper.c").read_text(),
        *(f'#include "{header}"' for header in headers),
        *(f"WRAP({op.symbol}, {effect})" for op, effect in effects.items()),
    ]
    flags = ["-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", "-I", release.include]
    run_compiler(
        [*flags, "-x", "c", "-", "-o", folder / name], "to build the wrapper", source="\n".join(lines)
    )
    return folder / name


class Trial:
    """One operator behind the wrapper. A fault is its effect, switched on for the cases of its class."""

    def __init__(self, worker: Worker, switch: Path, op: Operator, seed: int) -> None:
        self._worker, self._switch, self._op, self._seed = worker, switch, op, seed
        (self._name,) = worker.plan.targets
        self._runner = worker.checker(self._name).runner
        self._choose(0)
        self._pins = worker.plan.targets[self._name].pins(op.name)
        search = worker.search(self._name, op.name)
        search.replay_pins(self._pins)
        self._pinned = search.result()
        count = SHAPES.effort(op).hypothesis_cases
        drawn = examples(lambda draw: SHAPES.draw_case(draw, op), count, f"{seed}/{op.name}")
        self._suite = self._valid([*self._fast_cases(seed), *(case for case, _ in drawn)])
        self._is_reported = cache(self._report)

    def _choose(self, effect: int) -> None:
        with self._switch.open("r+b") as file:
            file.write(bytes([effect]))

    def _fast_cases(self, seed: int | str) -> list[Case]:
        """The least that `nnconform run` draws."""
        chunks = range(-(-SHAPES.effort(self._op).fast_cases // CHUNK))
        draws = (RandomDraw(f"{seed}/{self._op.name}/{chunk}") for chunk in chunks)
        return [case for draw in draws for case in SHAPES.draw_batch(draw, self._op, CHUNK).cases]

    def _valid(self, cases: Iterable[Case]) -> Pool:
        """Those that both the spec and the release accept, and that the baseline accounts for."""
        self._choose(0)
        known = {entry.id for entry in self._pins}
        return Pool(
            [
                (judged.case, judged.expectation)
                for judged in self._runner.judge(self._op, list(cases))
                if judged.expectation.status == judged.outcome.fresh.status == OK
                and judged.case.inputs
                and _WRONG_COUNTS.isdisjoint(judged.expectation.regions)
                and judged.case.params is not None
                and all(each.id(self._op.name) in known for each in judged.divergences)
            ]
        )

    def faults(self) -> list[Fault]:
        fields = self._runner.oracle.layout.structs[self._op.struct].fields
        used = {name for case in self._suite.cases for name in case.params or ()} - _IN_EVERY_STRUCT
        parameters = [
            (parameter(name, self._op.struct, field.path), field.code)
            for name, field in fields.items()
            if name in used and not field.length and not field.behind and field.code not in "fd"
        ]
        rules = sorted({entry.rule for entry in self._pins})
        rng = random.Random(self._op.name)
        return [Fault(self._op, each, rng.choice((1, 1, 2, 3))) for each in classes(parameters, rules, rng)]

    def _report(self, index: int, effect: int) -> bool:
        """Whether the engine confirms a finding on this case, and does not fold it into a known one."""
        self._choose(effect)
        search = self._worker.search(self._name, self._op.name)
        search.run_cases([self._suite.cases[index]])
        totals = OperatorTotals((self._name, self._op.name), self._worker.plan)
        totals.add(self._pinned)
        totals.add(search.result())
        return any(not finding.known for finding in totals.findings())

    def is_caught(self, fault: Fault) -> bool:
        return any(self._is_reported(index, fault.effect) for index in _members(fault, self._suite))

    @cached_property
    def _further_cases(self) -> Pool:
        return self._valid(self._fast_cases(f"{self._seed} again"))

    def can_fire(self, fault: Fault) -> bool:
        """Whether the effect breaks the spec on some valid case of the class, drawn or forced into it."""
        rng = random.Random(str(fault))
        bases = [self._suite.cases[at] for at in self._suite.members(fault.inputs._replace(spans=()))]
        forced = (fault.inputs.forced(case, rng) for case in islice(cycle(bases), _FORCED_CASES))
        pools = (
            self._valid(case for case in forced if self._runner.can_run(self._op, case)),
            self._suite,
            self._further_cases,
        )
        members = [pool.cases[at] for pool in pools for at in _members(fault, pool)]
        self._choose(fault.effect)
        return any(judged.divergences for judged in self._runner.judge(self._op, members))


def _members(fault: Fault, pool: Pool) -> list[int]:
    """The first cases of the fault's class. A refusal is no fault where the spec allows one."""
    positions = pool.members(fault.inputs)
    if fault.effect == _REFUSAL:
        positions = [at for at in positions if not pool.expectations[at].may_refuse]
    return positions[:_MOST_TRIES]


def measure(library: Path, ops: Sequence[Operator], seed: int) -> list[tuple[Fault, bool]]:
    """Each fault that can fire, and whether it is caught."""
    verdicts = []
    options = Options(oracles=[str(library)], baseline=DEFAULT_RELEASE)
    with prepare(options, ops) as plan, closing(Worker(plan)) as worker:
        for op in ops:
            trial = Trial(worker, library.with_name("switch"), op, seed)
            for fault in trial.faults():
                if (caught := trial.is_caught(fault)) or trial.can_fire(fault):
                    verdicts.append((fault, caught))
    return verdicts


def run_whole(release: Oracle, verdicts: Sequence[tuple[Fault, bool]], folder: Path, seed: int) -> None:
    """Compiles one fault into each operator, and compares `nnconform run` with the verdicts."""
    shuffled = random.Random(seed).sample(verdicts, len(verdicts))
    sample = {fault.op: (fault, caught) for fault, caught in shuffled if not fault.inputs.rule}
    effects = {op: f"{fault.inputs.in_c()} ? {fault.effect} : NONE" for op, (fault, _) in sample.items()}
    library = build_wrapper(release, effects, folder, "whole.so")
    options = [
        f"--oracle={library}",
        f"--baseline={DEFAULT_RELEASE}",
        f"--report={folder / 'report'}",
        f"--seed={seed}",
    ]
    subprocess.run(
        [sys.executable, "-m", "nnconform", "run", "-n0", *options, *(f"--op={op.name}" for op in sample)],
        capture_output=True,
    )
    reported = {finding.op for finding in load_results(folder / "report").new_findings}
    expected = sum(caught for _, caught in sample.values())
    print(f"\nOne fault an operator: `run` caught {len(reported)} of {len(sample)}; expected {expected}")
    for op, (fault, caught) in sample.items():
        if caught != (op.name in reported):
            print(f"  {'missed' if caught else 'caught'} after all: {fault}")


def main(folder: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--op", action="append", help="only this operator")
    parser.add_argument("--seed", type=int, default=0, help="the suite's seed")
    parser.add_argument("--missed", action="store_true", help="list the faults that were missed")
    parser.add_argument("--whole", action="store_true", help="also check a sample with `nnconform run`")
    arguments = parser.parse_args()
    (folder / "switch").write_bytes(b"\0")
    release = resolve(DEFAULT_RELEASE, None, struct_names())
    wanted = [op for op in SHAPES.operators().values() if op.name in (arguments.op or [op.name])]
    with Runner(release) as library:
        library.find([op.symbol for op in wanted])
        ops = [op for op in wanted if locate(library, op)]
    wrapper = build_wrapper(release, dict.fromkeys(ops, "*chosen"), folder, "switched.so")
    verdicts = measure(wrapper, ops, arguments.seed)
    if arguments.missed:
        print(*(fault for fault, caught in verdicts if not caught), sep="\n")
    planted = Counter(fault.inputs.family for fault, _ in verdicts)
    found = Counter(fault.inputs.family for fault, caught in verdicts if caught)
    print("| Class | Can fire | Caught | Share |\n|---|--:|--:|--:|")
    rows = [(family, planted[family], found[family]) for family in sorted(planted)]
    for family, count, caught in [*rows, ("All", planted.total(), found.total())]:
        print(f"| {family} | {count:,} | {caught:,} | {caught / count:.1%} |")
    if arguments.whole:
        run_whole(release, verdicts, folder, arguments.seed)
    return int(found.total() < TARGET * planted.total())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
