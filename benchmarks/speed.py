"""Speed and memory: python benchmarks/speed.py [NAME]...

The names are rate, comparisons, suite, first, profile, crash, memory and check.
"""

import gc
import json
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import repeat
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

import plain_given
from metering import meter
from peer import cpu_seconds

from nnconform.core.case import Case, Tensor
from nnconform.core.results import OperatorRun
from nnconform.domains import find_operator, operators, struct_names
from nnconform.domains.shape.judge import judge
from nnconform.engine.campaign.jobs import SearchJob
from nnconform.engine.campaign.serving import perform
from nnconform.engine.options import Options
from nnconform.engine.plan import Plan, prepare
from nnconform.engine.runner import Runner
from nnconform.engine.search import CHUNK
from nnconform.engine.worker import Worker
from nnconform.files.store import load_results
from nnconform.oracles.native.oracle import DEFAULT_RELEASE, resolve
from nnconform.oracles.native.toolchain import run_compiler
from nnconform.oracles.shape.encoding import locate
from nnconform.oracles.shape.operator import Operator
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.shape.variations import draw_batch, draw_case

CORE = ("Range", "Tile", "AudioSpectrogram", "DepthToSpace")
RUNS = 3
"""The median run is reported."""
T = TypeVar("T")
ORACLE = f"--oracle={DEFAULT_RELEASE}"


def released_operators() -> list[Operator]:
    with Runner(resolve(DEFAULT_RELEASE, None, struct_names())) as library:
        return [op for op in operators().values() if isinstance(op, Operator) and locate(library, op)]


def distinct_cases(ops: list[Operator], cases: int) -> int:
    """Of the campaign with seed 1, by drawing its chunks again."""
    count = 0
    for op in ops:
        chunks = (
            draw_batch(RandomDraw(f"1/{op.name}/{chunk}"), op, CHUNK) for chunk in range(cases // CHUNK)
        )
        count += len({hash(repr(case)) for chunk in chunks for case in chunk.cases})
    return count


def campaign_options(ops: list[Operator], cases: int, scratch: Path) -> list[str]:
    chosen = (f"--op={op.name}" for op in ops)
    return ["fuzz", ORACLE, f"--cases={cases}", "--seed=1", "-n1", f"--report={scratch}", *chosen]


def compare_rates(label: str, ops: list[Operator], cases: int, given_cases: int, scratch: Path) -> None:
    """The two run at the same time, a core each, since a shared machine's speed drifts by the minute."""
    oracle = resolve(DEFAULT_RELEASE, None, struct_names())
    in_process = plain_given.InProcess(oracle, ops)
    distinct, rates = distinct_cases(ops, cases), []
    for _ in range(RUNS):
        runs = []
        with ProcessPoolExecutor(1) as pool:
            campaign = pool.submit(meter, *campaign_options(ops, cases, scratch))
            with Runner(oracle) as library:
                while not campaign.done():
                    runs += [plain_given.cpu_seconds(library, in_process, op, given_cases) for op in ops]
        plain = sum(count for count, _ in runs) / sum(seconds for _, seconds in runs)
        rates.append((distinct / campaign.result().cpu_seconds, plain))
    fast, plain = sorted(rates, key=lambda pair: pair[0] / pair[1])[RUNS // 2]
    print(
        f"{label}: {fast:,.0f} distinct cases per CPU-second ({distinct / (cases * len(ops)):.0%} of all); "
        f"plain @given {plain:,.0f}; {fast / plain:.1f} times"
    )


def rate(scratch: Path) -> None:
    ops = released_operators()
    compare_rates("core operators", [op for op in ops if op.name in CORE], 100_000, 500, scratch)
    compare_rates(f"all {len(ops)} operators", ops, 5_000, 50, scratch)


def copy_of_release(scratch: Path) -> Path:
    """The same code in another file, which is what makes a run compare."""
    release = Path(resolve(DEFAULT_RELEASE, None, struct_names()).library)
    (scratch / "copy.so").write_bytes(release.read_bytes() + b"\0")
    return scratch / "copy.so"


def one_job(plan: Plan, op: Operator) -> tuple[OperatorRun, float]:
    """A campaign's job, and its CPU time in the worker and in both libraries' runners."""
    (oracle,), started = plan.targets, cpu_seconds()
    with closing(Worker(plan)) as worker:
        reply = perform(worker, SearchJob(oracle, op.name, "1", [(chunk, CHUNK) for chunk in range(8)]))
    return reply.result.run, cpu_seconds() - started


def comparisons(scratch: Path) -> None:
    """Of every third shape function, each measured straight after plain `@given` on the same one."""
    ops, release = released_operators()[::3], resolve(DEFAULT_RELEASE, None, struct_names())
    in_process, medians = plain_given.InProcess(release, ops), []
    options = Options(oracles=[str(copy_of_release(scratch))], baseline=DEFAULT_RELEASE)
    with prepare(options, ops) as plan, Runner(release) as library:
        one_job(plan, ops[0])  # Reads the libraries' constants.
        gc.freeze()
        for _ in range(RUNS):
            rows = []
            for op in ops:
                count, seconds = plain_given.cpu_seconds(library, in_process, op, 50)
                run, spent = one_job(plan, op)
                both = (run.cases + run.comparisons) / spent
                rows.append((both * seconds / count, both, run.cases / spent, count / seconds))
            medians.append([median(column) for column in zip(*rows, strict=True)])
    ratio, both, cases, plain = sorted(medians)[RUNS // 2]
    print(
        f"the median of {len(ops)} shape functions: {both:,.0f} cases and comparisons per CPU-second, "
        f"of which {cases:,.0f} cases; plain @given {plain:,.0f}; {ratio:.0f} times"
    )


def suite(scratch: Path) -> None:
    """Every fourth operator on a user's library, against the release itself, which runs no second one."""
    with prepare(Options(oracles=[DEFAULT_RELEASE]), list(operators().values())) as plan:
        chosen = [f"--op={op}" for op in plan.targets[DEFAULT_RELEASE].ops[::4]]
    options = ["run", "-n0", f"--baseline={DEFAULT_RELEASE}", f"--report={scratch}", *chosen]
    own = meter(*options, ORACLE).cpu_seconds
    users = meter(*options, f"--oracle={copy_of_release(scratch)}").cpu_seconds
    results = load_results(scratch)
    print(
        f"{users:.1f} CPU-seconds with {results.comparisons:,} comparisons and "
        f"{len(results.new_findings)} new findings, {own:.1f} without; {users / own:.2f} times"
    )


def first(scratch: Path) -> None:
    """A run that has every finding to shrink, against one that knows them all."""
    options, pairs = campaign_options(released_operators(), 2000, scratch), []
    for _ in range(RUNS):
        pairs.append((meter(*options).cpu_seconds, meter(*options, "--baseline=none").cpu_seconds))
    findings = load_results(scratch).findings
    known, unknown = sorted(pairs, key=lambda pair: pair[1] / pair[0])[RUNS // 2]
    print(
        f"{unknown:.1f} CPU-seconds with {sum(each.shrunk for each in findings)} of {len(findings)} findings "
        f"shrunk, {known:.1f} with the baseline; {unknown / known:.1f} times"
    )


def profile(scratch: Path) -> None:
    """Where a shape case's time goes, by timing each stage alone on the same cases."""
    spent: Counter[str] = Counter()

    def timed(stage: str, work: Callable[..., T], *arguments: Any) -> T:
        started = time.process_time()
        result = work(*arguments)
        spent[stage] += time.process_time() - started
        return result

    gc.disable()
    ops, before = released_operators(), os.times()
    with Runner(resolve(DEFAULT_RELEASE, None, struct_names())) as library:
        for op in ops:
            cases, _, expectations = timed("generating", draw_batch, RandomDraw(1), op, 2 * CHUNK)
            timed("the spec", list, map(op.expect, cases))
            timed("encoding", list, map(library.function(op).encode, cases))
            outcomes = timed("decoding", library.run, op, cases)
            timed("judging", list, map(judge, repeat(op), cases, expectations, outcomes))
    after = os.times()
    spent.subtract({"generating": spent["the spec"], "decoding": spent["encoding"]})
    spent["the C runner"] = sum(after[2:4]) - sum(before[2:4])
    shares = ", ".join(f"{stage} {seconds / spent.total():.0%}" for stage, seconds in spent.most_common())
    print(f"{spent.total() / (2 * CHUNK * len(ops)) * 1e6:.0f} µs a case: {shares}")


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
    benchmarks = {
        each.__name__: each for each in (rate, comparisons, suite, first, profile, crash, memory, check)
    }
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder))
