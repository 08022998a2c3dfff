"""Speed and memory: python benchmarks/speed.py [rate] [crash] [memory] [check]"""

import json
import sys
import tempfile
import time
from pathlib import Path

import plain_given
from metering import meter

from nnconform.case import Case, Tensor
from nnconform.catalog import find_operator, operators, struct_names
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import DEFAULT_RELEASE, resolve
from nnconform.oracles.nnacl_operator import Operator
from nnconform.store import load_results
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.variations import draw_case

CORE = ("Range", "Tile", "AudioSpectrogram", "DepthToSpace")
ORACLE = f"--oracle={DEFAULT_RELEASE}"


def released_operators() -> list[Operator]:
    with Library(resolve(DEFAULT_RELEASE, None, struct_names())) as library:
        return [op for op in operators().values() if isinstance(op, Operator) and library.has(op)]


def compare_rates(label: str, ops: list[Operator], cases: int, given_cases: int, scratch: Path) -> None:
    oracle = resolve(DEFAULT_RELEASE, None, struct_names())
    in_process = plain_given.InProcess(oracle, ops)
    with Library(oracle) as library:
        runs = [plain_given.cpu_seconds(library, in_process, op, given_cases) for op in ops]
    plain = sum(count for count, _ in runs) / sum(seconds for _, seconds in runs)
    chosen = (f"--op={op.name}" for op in ops)
    usage = meter("fuzz", ORACLE, f"--cases={cases}", "--seed=1", "-n1", f"--report={scratch}", *chosen)
    fast = load_results(scratch).cases / usage.cpu_seconds
    print(f"{label}: {fast:,.0f} cases per CPU-second; plain @given {plain:,.0f}; {fast / plain:.1f} times")


def rate(scratch: Path) -> None:
    ops = released_operators()
    compare_rates("core operators", [op for op in ops if op.name in CORE], 200_000, 1500, scratch)
    compare_rates(f"all {len(ops)} operators", ops, 10_000, 100, scratch)


def crash(_: Path) -> None:
    """Tile reads far outside its tensor for this axis."""
    inputs = [Tensor((2,)), Tensor((1,), "int32", data=(2,))]
    seconds = {}
    with Library(resolve(DEFAULT_RELEASE, None, struct_names())) as library:
        for axis in (0, -(2**31)):
            cases = [Case("Tile", {"dims_": [axis], "dims_size_": 1}, inputs)] * 2000
            started = time.monotonic()
            (status,) = {outcome.fresh.status for outcome in library.run(find_operator("Tile"), cases)}
            seconds[status] = (time.monotonic() - started) / len(cases)
    lost = seconds["memory"] - seconds["ok"]
    print(f"a crash costs {lost * 1000:.2f} ms, as much as {lost / seconds['ok']:.0f} ordinary calls")


def memory(scratch: Path) -> None:
    short, long = (
        meter("fuzz", ORACLE, f"--time={seconds}s", f"--report={scratch}") for seconds in (20, 200)
    )
    print(
        f"largest process: {short.peak_megabytes:.0f} MB in {short.wall_seconds:.1f} s (20 asked), "
        f"{long.peak_megabytes:.0f} MB in {long.wall_seconds:.1f} s (200 asked)"
    )


def check(scratch: Path) -> None:
    ops, draw = released_operators(), RandomDraw(1)
    for count in (10_000, 100_000):
        file = scratch / "cases.jsonl"
        with file.open("w") as lines:
            for index in range(count):
                print(json.dumps(draw_case(draw, ops[index % len(ops)]).to_json()), file=lines)
        usage = meter("check", file, ORACLE, "--json")
        print(f"check, {count:,} cases: {usage.wall_seconds:.1f} s, {usage.peak_megabytes:.0f} MB")


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (rate, crash, memory, check)}
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder))
