"""Speed and memory: python benchmarks/speed.py [rate] [crash] [memory] [check]"""

import json
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import plain_given
from metering import meter

from nnconform.core.case import Case, Tensor
from nnconform.domains import find_operator, operators, struct_names
from nnconform.engine.runner import Runner
from nnconform.files.store import load_results
from nnconform.oracles.native.oracle import DEFAULT_RELEASE, resolve
from nnconform.oracles.native.toolchain import run_compiler
from nnconform.oracles.shape.encoding import locate
from nnconform.oracles.shape.operator import Operator
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.shape.variations import draw_case

CORE = ("Range", "Tile", "AudioSpectrogram", "DepthToSpace")
ORACLE = f"--oracle={DEFAULT_RELEASE}"


def released_operators() -> list[Operator]:
    with Runner(resolve(DEFAULT_RELEASE, None, struct_names())) as library:
        return [op for op in operators().values() if isinstance(op, Operator) and locate(library, op)]


def compare_rates(label: str, ops: list[Operator], cases: int, given_cases: int, scratch: Path) -> None:
    """The two run at the same time, a core each, since a shared machine's speed drifts by the minute."""
    oracle = resolve(DEFAULT_RELEASE, None, struct_names())
    in_process = plain_given.InProcess(oracle, ops)
    options = [
        f"--cases={cases}",
        "--seed=1",
        "-n1",
        f"--report={scratch}",
        *(f"--op={op.name}" for op in ops),
    ]
    runs = []
    with ProcessPoolExecutor(1) as pool:
        campaign = pool.submit(meter, "fuzz", ORACLE, *options)
        with Runner(oracle) as library:
            while not campaign.done():
                runs += [plain_given.cpu_seconds(library, in_process, op, given_cases) for op in ops]
    plain = sum(count for count, _ in runs) / sum(seconds for _, seconds in runs)
    fast = load_results(scratch).cases / campaign.result().cpu_seconds
    print(f"{label}: {fast:,.0f} cases per CPU-second; plain @given {plain:,.0f}; {fast / plain:.1f} times")


def rate(scratch: Path) -> None:
    ops = released_operators()
    compare_rates("core operators", [op for op in ops if op.name in CORE], 400_000, 500, scratch)
    compare_rates(f"all {len(ops)} operators", ops, 10_000, 100, scratch)


def crash(scratch: Path) -> None:
    """Times a shape function that returns, one that reads NULL and one that aborts."""
    bodies = {
        "returning": "return 1;",
        "a bad read": "return *(volatile int *)0;",
        "an abort": "__builtin_abort();",
    }
    cases = [Case("Tile", {}, [Tensor((2,)), Tensor((1,), "int32", data=(2,))])] * 2000
    seconds = {}
    for name, body in bodies.items():
        source, file = f"int TileInferShape(void) {{ {body} }}", scratch / "library.so"
        run_compiler(["-shared", "-fPIC", "-x", "c", "-", "-o", file], "to build it", source=source)
        with Runner(resolve(str(file), None, struct_names())) as library:
            started = time.monotonic()
            library.run(find_operator("Tile"), cases)
            seconds[name] = (time.monotonic() - started) / len(cases)
    ordinary = seconds.pop("returning")
    for name, each in seconds.items():
        print(f"{name} loses {(each - ordinary) * 1000:.3f} ms, and takes {each / ordinary:.1f} calls")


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
