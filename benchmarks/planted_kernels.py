"""Does the default suite catch a fault that is tied to a class of kernel case?

python benchmarks/planted_kernels.py plants faults behind every kernel of the release, and judges against the
shipped baseline. docs/power.md has the method. The status is 1 below 95% of those that can fire.
"""

import argparse
import random
import struct
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from kernel_classes import ANY, LARGE, SIZES, VALUES, CaseClass
from msgspec.structs import replace

from nnconform.core.outcome import OK
from nnconform.domains import domain_of, select, struct_names
from nnconform.engine.options import Options
from nnconform.engine.plan import prepare
from nnconform.engine.search import CHUNK
from nnconform.engine.totals import OperatorTotals
from nnconform.engine.worker import Worker
from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.kernel.operator import Kernel
from nnconform.oracles.native.oracle import Oracle, resolve
from nnconform.oracles.native.toolchain import run_compiler
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.hypothesis_draw import examples

TARGET = 0.95
RELEASE = "mindspore==2.7.0rc1"
KERNELS = domain_of("kernel.")
WRONG_ELEMENT, KEPT_UNKNOWN_DIM = "WRONG_ELEMENT", "KEPT_UNKNOWN_DIM"
RESOURCE_EFFECTS = {
    "Races": ["SHARED_VARIABLE", "LOST_UPDATE"],
    "Leaks": ["LEAK_IN_PREPARE", "LEAK_IN_RESIZE", "LEAK_IN_COMPUTE", "DROPPED_FREE"],
    "Unchecked allocations": [
        "UNCHECKED_MALLOC_IN_PREPARE",
        "UNCHECKED_ALLOC_IN_COMPUTE",
        "SUCCESS_WITHOUT_MEMORY",
    ],
    "Unknown shapes": [KEPT_UNKNOWN_DIM],
}
"""As planted_kernels.c names them."""
EFFECTS = [WRONG_ELEMENT, *(effect for effects in RESOURCE_EFFECTS.values() for effect in effects)]
_SWITCH = struct.Struct("<3i")
_MOST_TRIES, _FORCED_CASES, _LARGEST_BATCH = 12, 40, 64
_SLOW_SPECS, _MOST_FOR_A_SLOW_SPEC = ("kernel.NonMaxSuppression", "kernel.RaggedRange"), 5_000
"""These go through their rows in Python, and would take minutes for one large case."""


class Fault(NamedTuple):
    family: str
    cases: CaseClass
    effect: str


FAULTS = [
    *(Fault(each.family, each, WRONG_ELEMENT) for each in (*SIZES, *VALUES)),
    *(
        Fault(family, cases, effect)
        for family, effects in RESOURCE_EFFECTS.items()
        for effect in effects
        for cases in (ANY, LARGE)
    ),
]


def build_wrapper(release: Oracle, folder: Path) -> Path:
    (folder / "switch").write_bytes(bytes(_SWITCH.size))
    switch = "".join(f"\\{byte:03o}" for byte in bytes(folder / "switch"))
    flags = ["-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", f"-I{release.include}"]
    flags += [f'-DSWITCH="{switch}"', f"-DEFFECTS={','.join(EFFECTS)}"]
    linking = ["-Wl,--no-as-needed", release.library, f"-Wl,-rpath,{Path(release.library).parent}"]
    library = folder / "planted.so"
    run_compiler([*flags, Path(__file__).with_suffix(".c"), *linking, "-o", library], "to build the wrapper")
    return library


def _size(case: KernelCase) -> int:
    return sum(each.data.size for each in case.inputs)


def _as_needed(case: KernelCase, effect: str) -> KernelCase:
    """A wrong element shows in the first run, so the trials' time is saved."""
    return replace(case, conditions=False) if effect == WRONG_ELEMENT else case


class Planting:
    """One kernel behind the wrapper. A fault is its effect, switched on for the cases of its class."""

    def __init__(self, worker: Worker, switch: Path, op: Kernel, seed: int) -> None:
        self._worker, self._switch, self._op = worker, switch, op
        (self._name,) = worker.plan.targets
        self._runner = worker.checker(self._name).runner
        self._choose("")
        search = worker.search(self._name, op.name)
        search.replay_pins(worker.plan.targets[self._name].pins(op.name))
        self._pinned = search.result()
        self._suite = sorted(self._suites_cases(seed), key=_size)
        self._is_reported = cache(self._report)
        self._is_right_at = cache(lambda index: self._is_right(self._suite[index]))

    def _suites_cases(self, seed: int) -> Iterator[KernelCase]:
        """The least that `nnconform run` draws."""
        op, effort = self._op, KERNELS.effort(self._op)
        drawn = examples(
            lambda draw: KERNELS.draw_case(draw, op), effort.hypothesis_cases, f"{seed}/{op.name}"
        )
        yield from (case for case, _ in drawn)
        for chunk in range(-(-effort.fast_cases // CHUNK)):
            yield from KERNELS.draw_batch(RandomDraw(f"{seed}/{op.name}/{chunk}"), op, CHUNK).cases

    def _choose(self, effect: str, place: int = -1) -> None:
        with self._switch.open("r+b") as file:
            file.write(_SWITCH.pack(EFFECTS.index(effect) + 1 if effect else 0, place, False))

    def _fires(self, effect: str, cases: Iterable[KernelCase]) -> bool:
        """Whether the faulty line is run at all. The wrapper says so itself."""
        self._choose(effect)
        self._runner.run(self._op, [replace(case, conditions=effect == KEPT_UNKNOWN_DIM) for case in cases])
        return bool(_SWITCH.unpack(self._switch.read_bytes())[-1])

    def _report(self, index: int, effect: str, place: int) -> bool:
        """Whether the engine confirms a finding that the release does not have, and reports it as new."""
        self._choose(effect, place)
        search = self._worker.search(self._name, self._op.name)
        search.run_cases([_as_needed(self._suite[index], effect)])
        totals = OperatorTotals((self._name, self._op.name), self._worker.plan)
        totals.add(self._pinned)
        totals.add(search.result())
        return any(finding.was and not finding.known for finding in totals.findings())

    def _firing(self, effect: str, indices: Iterator[int]) -> Iterator[int]:
        """Ever larger batches are tried first, since some lines are run on every case and some on none."""
        size = 1
        while batch := list(islice(indices, size)):
            if size == 1 or self._fires(effect, (self._suite[at] for at in batch)):
                yield from (at for at in batch if self._fires(effect, [self._suite[at]]))
            size = min(size * 4, _LARGEST_BATCH)

    def _candidates(self, fault: Fault) -> Iterator[int]:
        """The suite's cases in the class on which the faulty line is run, smallest first."""
        members = (at for at, case in enumerate(self._suite) if fault.cases.holds(case))
        if fault.effect != WRONG_ELEMENT:
            members = self._firing(fault.effect, members)
        return islice(filter(self._is_right_at, members), _MOST_TRIES)

    def is_caught(self, fault: Fault) -> bool:
        return any(
            self._is_reported(at, fault.effect, int(fault.cases.place(self._suite[at])))
            for at in self._candidates(fault)
        )

    def _is_right(self, case: KernelCase) -> bool:
        """Whether the case is valid, and the release answers its plain runs rightly."""
        if (expectation := self._op.expect(case)).status != OK:
            return False
        self._choose("")
        (judged,) = self._runner.judge(
            self._op, [replace(case, conditions=False)], expectations=[expectation]
        )
        return (
            judged.outcome.fresh.status == OK and judged.outcome.fresh.was_judged and not judged.divergences
        )

    def _does_harm(self, fault: Fault, case: KernelCase) -> bool:
        if not fault.cases.holds(case) or not self._runner.can_run(self._op, case):
            return False
        if fault.effect != WRONG_ELEMENT:
            return self._fires(fault.effect, [case]) and self._is_right(case)
        if not self._is_right(case):
            return False
        self._choose(fault.effect, int(fault.cases.place(case)))
        return bool(self._runner.judge(self._op, [_as_needed(case, fault.effect)])[0].divergences)

    def can_fire(self, fault: Fault) -> bool:
        """On some valid case of the class: one of the suite's, or a small one that is forced into it."""
        rng = random.Random(f"{self._op.name}/{fault.cases.name}")
        small = self._suite[: len(self._suite) * 3 // 4]
        forced = (fault.cases.forced(case, rng) for case in rng.sample(small, _FORCED_CASES))
        if self._op.name in _SLOW_SPECS:
            forced = (case for case in forced if _size(case) <= _MOST_FOR_A_SLOW_SPEC)
        members = (self._suite[at] for at in self._candidates(fault))
        return any(self._does_harm(fault, case) for cases in (forced, members) for case in cases)


def main(folder: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--op", action="append", help="only these kernels")
    parser.add_argument("--seed", type=int, default=0, help="the suite's seed")
    parser.add_argument("--missed", action="store_true", help="list the faults that were missed")
    arguments = parser.parse_args()
    release, ops = resolve(RELEASE, None, struct_names()), select(arguments.op or ["kernel.*"])
    library = build_wrapper(release, folder)
    planted, found = Counter[str](), Counter[str]()
    options = Options(oracles=[str(library)], include=Path(release.include), baseline=RELEASE)
    with prepare(options, ops) as plan, closing(Worker(plan)) as worker, np.errstate(all="ignore"):
        for op in ops:
            assert isinstance(op, Kernel)
            planting = Planting(worker, folder / "switch", op, arguments.seed)
            for fault in FAULTS:
                if (caught := planting.is_caught(fault)) or planting.can_fire(fault):
                    planted[fault.family] += 1
                    found[fault.family] += caught
                    if arguments.missed and not caught:
                        print(f"{op.name}: {fault.cases.name} ({fault.effect})", flush=True)
    print("| Class | Can fire | Caught | Share |\n|---|--:|--:|--:|")
    rows = [(family, planted[family], found[family]) for family in sorted(planted)]
    for family, count, caught_count in [*rows, ("All", planted.total(), found.total())]:
        print(f"| {family} | {count:,} | {caught_count:,} | {caught_count / count:.1%} |")
    return int(found.total() < TARGET * planted.total())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
