"""Finds rare faults in uninstrumented builds, beside libFuzzer. docs/comparisons.md has the method."""

import argparse
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from peer import time_libfuzzer, time_nnconform
from rare_faults import KERNEL_FAULTS, SHAPE_FAULTS, RareFault

from nnconform.core.errors import CannotRun
from nnconform.domains import find_operator, struct_names
from nnconform.engine.campaign.schedule import Budget
from nnconform.engine.options import Options
from nnconform.files.store import load_results
from nnconform.oracles.kernel.operator import Kernel
from nnconform.oracles.native.oracle import Oracle, resolve
from nnconform.oracles.native.toolchain import find_tool, run_compiler

RELEASE = "mindspore==2.7.0rc1"
HERE = Path(__file__).parent


def flags_for(fault: RareFault, release: Oracle) -> list[str]:
    op = find_operator(fault.op)
    shape = op.shape if isinstance(op, Kernel) else op
    definitions = {
        "CONDITION": fault.condition,
        "EFFECT": fault.effect,
        "PARAMETER": op.struct,
        "PARAMETER_HEADER": f'"{release.layout.structs[op.struct].header}"',
        "SYMBOL": shape.symbol,
        shape.name: shape.name,
        "KERNEL" if isinstance(op, Kernel) else "SHAPE_FUNCTION": 1,
        "_GNU_SOURCE": 1,
    }
    linking = ["-Wl,--no-as-needed", release.library, f"-Wl,-rpath,{Path(release.library).parent}"]
    return [
        "-O2",
        f"-I{release.include}",
        *(f"-D{name}={text}" for name, text in definitions.items()),
        *linking,
    ]


class Race:
    """One fault, and each way to look for it."""

    def __init__(
        self, fault: RareFault, release: Oracle, folder: Path, arguments: argparse.Namespace
    ) -> None:
        self._fault, self._release, self._folder = fault, release, folder
        self._seed, self._cap = arguments.seed, arguments.cap
        self._library, self._flags = folder / "librare.so", flags_for(fault, release)
        building = [HERE / "rare_wrapper.c", "-shared", "-fPIC", *self._flags, "-o", self._library]
        run_compiler(building, "to plant the fault")

    def campaign(self) -> float:
        options = Options(oracles=[str(self._library)], include=Path(self._release.include), baseline=RELEASE)
        return time_nnconform(options, self._fault.op, Budget(self._seed, self._cap), self._cap)

    def suite(self) -> bool:
        options = [f"--oracle={self._library}", f"--include={self._release.include}", f"--baseline={RELEASE}"]
        options += [f"--op={self._fault.op}", f"--report={self._folder}", "-n0"]
        done = subprocess.run(
            [sys.executable, "-m", "nnconform", "run", *options], capture_output=True, text=True
        )
        if done.returncode not in (0, 1):
            raise CannotRun(f"the suite could not run: {done.stderr or done.stdout[-400:]}")
        return any(finding.was for finding in load_results(self._folder).new_findings)

    def libfuzzer(self) -> float:
        clang, program = find_tool("clang", "clang", "for libFuzzer"), self._folder / "fuzzer"
        building = [HERE / "rare_harness.c", "-fsanitize=fuzzer,address", *self._flags, "-o", program]
        subprocess.run([clang, *building], check=True)
        return time_libfuzzer(program, self._seed, self._cap)


SEARCHES: dict[str, Callable[[Race], float | bool]] = {
    "suite": Race.suite,
    "campaign": Race.campaign,
    "libfuzzer": Race.libfuzzer,
}


def describe(result: float | bool) -> str:
    if result is False or result == math.inf:
        return "missed"
    return "found" if result is True else f"{result:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--search", action="append", choices=SEARCHES, help="only this way of looking")
    parser.add_argument("--op", action="append", help="only this operator's faults")
    parser.add_argument("--seed", type=int, default=1, help="of campaigns and libFuzzer")
    parser.add_argument("--cap", type=int, default=15, help="CPU-seconds for one search")
    parser.add_argument("--controls", action="store_true", help="plant no fault: nothing may be found")
    arguments = parser.parse_args()
    searches = arguments.search or list(SEARCHES)
    faults = [each for each in (*SHAPE_FAULTS, *KERNEL_FAULTS) if each.op in (arguments.op or [each.op])]
    if arguments.controls:
        faults = [RareFault(op, "false") for op in dict.fromkeys(each.op for each in faults)]
    release, found = resolve(RELEASE, None, struct_names()), dict.fromkeys(searches, 0)
    print("| Operator | Condition |", " | ".join(searches), "|")
    for fault in faults:
        with tempfile.TemporaryDirectory() as folder:
            race = Race(fault, release, Path(folder), arguments)
            cells = {name: describe(SEARCHES[name](race)) for name in searches}
        found = {name: count + (cells[name] != "missed") for name, count in found.items()}
        print(f"| {fault.op} | `{fault.condition}` |", " | ".join(cells.values()), "|", flush=True)
    print(f"| Found, of {len(faults)} | |", " | ".join(map(str, found.values())), "|")


if __name__ == "__main__":
    try:
        main()
    except CannotRun as error:
        sys.exit(f"rare: {error}")
