"""CPU time to find faults planted in the C reference, beside libFuzzer. See docs/power.md."""

import argparse
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

from mutation import INCLUDES, SANITIZERS, SHAPE_FUNCTIONS

from nnconform import domains
from nnconform.core.errors import CannotRun
from nnconform.core.tiers import fails
from nnconform.engine.campaign.schedule import Budget, Schedule
from nnconform.engine.campaign.serving import perform
from nnconform.engine.options import Options
from nnconform.engine.plan import prepare
from nnconform.engine.totals import RunTotals
from nnconform.engine.worker import Worker
from nnconform.oracles.native.toolchain import REFERENCE, TRACING, find_tool

HARNESS = Path(__file__).with_name("peer_harness.c")


class Fault(NamedTuple):
    name: str
    file: str
    right: str = ""
    wrong: str = ""
    wrong_for_libfuzzer: str = ""


UNDEFINED_BEHAVIOUR = (
    Fault("divides by a stride of 0", "audio_spectrogram.c", "stride < 1", "stride < 0"),
    Fault("block * block overflows int", "depth_to_space.c", "int64_t block", "int block"),
    Fault(
        "limit - start overflows int",
        "range.c",
        "range->start_, range->limit_",
        "0, range->limit_ - range->start_",
    ),
    Fault("reads an empty input", "range.c", "element_count(inputs[i]) == 0", "false"),
    Fault("writes past a stack array at rank 8", "tile.c", "dims[MAX_SHAPE_SIZE]", "dims[7]"),
    Fault("indexes with an axis below the range", "tile.c", "axis < 0 || ", ""),
    Fault("reads past a narrow matrix", "shape_fusion.c", "!= width", "> width"),
    Fault(
        "keeps a smaller output buffer",
        "shape_fusion.c",
        "free(output->data_);\n  int32_t *values = output->data_ =",
        "int32_t *values = output->data_ = output->data_ ? output->data_ :",
    ),
)
WRONG_ANSWERS = (
    Fault("rounds the FFT length down", "audio_spectrogram.c", "length < window", "length * 2 <= window"),
    Fault("no frame in exactly one window", "audio_spectrogram.c", "samples < window", "samples <= window"),
    Fault(
        "truncates the height to int32",
        "depth_to_space.c",
        "dims[height] *= block",
        "dims[height] = (int)(dims[height] * block)",
    ),
    Fault(
        "counts in float32",
        "range.c",
        "ceil((limit - start) / delta),",
        "ceilf((float)(limit - start) / (float)delta),",
    ),
    Fault("does not clamp the length at 0", "range.c", "delta), 0)", "delta), INT32_MIN)"),
    Fault("tiles the first axes", "tile.c", "rank - count + i", "i"),
    Fault("accepts a multiple of -1", "tile.c", "multiples_[axis] < 0", "multiples_[axis] < -1"),
    Fault(
        "41 times 1/41 is 0",
        "shape_fusion.c",
        "floor(numerator * dim / denominator)",
        "floor((double)magnitude * dim)",
    ),
)
_LAST_LINES = {
    "audio_spectrogram.c": "return set_shape(outputs[0], dims, 3);",
    "depth_to_space.c": "return set_shape(outputs[0], dims, 4);",
    "range.c": "return set_shape(output, &dim, 1);",
    "tile.c": "return set_shape(outputs[0], dims, rank);",
}
_STRAY_WRITE = "{ volatile int slots[1], past = 1; slots[past] = 0; }"


def deep(file: str, condition: str, *, wrong_answer: bool) -> Fault:
    """libFuzzer cannot see a wrong answer, so its copy always makes the stray write."""
    last = _LAST_LINES[file]
    effect = "dim ^= 1;" if file == "range.c" else "dims[0] ^= 1;"
    ours, theirs = (
        f"if ({condition}) {each} {last}" for each in (effect if wrong_answer else _STRAY_WRITE, _STRAY_WRITE)
    )
    return Fault(f"{'wrong' if wrong_answer else 'stray'}: {condition}", file, last, ours, theirs)


DEEP_CONDITIONS = (
    ("audio_spectrogram.c", "window == 1237"),
    ("audio_spectrogram.c", "samples == 48271"),
    ("audio_spectrogram.c", "window == 613 && stride == 271"),
    ("audio_spectrogram.c", "window == 911 && stride == 77 && channels == 23"),
    ("audio_spectrogram.c", "frames == 7919"),
    ("audio_spectrogram.c", "(int64_t)window + stride == 70001"),
    ("depth_to_space.c", "x->shape_[0] == 389 && x->shape_[2] == 1543"),
    ("depth_to_space.c", "(int64_t)x->shape_[1] * x->shape_[2] == 50893"),
    ("depth_to_space.c", "block == 3 && dims[height] == 3711"),
    ("range.c", "dim == 86243"),
    ("range.c", "fabs(start) + fabs(limit) < 1e9 && (int)start == 4409 && (int)limit == 90001"),
    ("tile.c", "rank == 3 && tile->multiples_[1] == 733"),
    ("tile.c", "rank == 2 && x->shape_[0] == 2203 && tile->multiples_[1] == 59"),
    ("tile.c", "rank > 0 && dims[rank - 1] == 99989"),
)
DEEP = tuple(deep(*each, wrong_answer=number % 2 == 0) for number, each in enumerate(DEEP_CONDITIONS))
CONTROLS = tuple(Fault("unchanged", file) for file in SHAPE_FUNCTIONS)


def planted(fault: Fault, wrong: str) -> str:
    source = (REFERENCE / fault.file).read_text()
    if fault.right and source.count(fault.right) != 1:
        raise CannotRun(f"{fault.file} no longer holds {fault.right!r} exactly once")
    return source.replace(fault.right, wrong)


def cpu_seconds() -> float:
    """Of this process and of the children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def time_nnconform(options: Options, op: str, budget: Budget, cap: float) -> float:
    """A campaign's own jobs, up to its first new finding that is confirmed."""
    with prepare(options, [domains.find_operator(op)]) as plan:
        totals, start = RunTotals(plan, "fuzz", budget.seed), cpu_seconds()
        schedule = Schedule(totals, budget, {}, 1)
        operator = totals.of((options.oracles[0], op))
        with closing(Worker(plan)) as worker:
            # A runner's time shows only once it has ended, so it is on top of the cap.
            while not (found := any(fails(each, "") for each in operator.findings())):
                if cpu_seconds() - start > cap:
                    break
                job = schedule.next_job(math.inf)
                schedule.record(job, perform(worker, job))
    spent = cpu_seconds() - start
    return spent if found and spent <= cap else math.inf


def time_libfuzzer(program: Path, seed: int, cap: int) -> float:
    start = cpu_seconds()
    limit = math.ceil(1.4 * cap)  # The kernel counts in ticks, and on a busy host gets there early.
    done = subprocess.run(
        [
            program,
            f"-seed={seed}",
            "-max_len=512",
            "-len_control=0",
            "-use_value_profile=1",
            "-detect_leaks=0",
        ],
        cwd=program.parent,
        # Symbolizing a report would cost more than most searches.
        env={**os.environ, "ASAN_OPTIONS": "symbolize=0:detect_leaks=0", "UBSAN_OPTIONS": "symbolize=0"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
        capture_output=True,
    )
    spent = cpu_seconds() - start
    if b"ERROR: AddressSanitizer" in done.stderr or b"runtime error:" in done.stderr:
        return spent if spent <= cap else math.inf
    if spent < 0.9 * cap:
        raise CannotRun(f"libFuzzer ended early without a report: {done.stderr[-200:]!r}")
    return math.inf


def race(fault: Fault, seeds: range, cap: int) -> tuple[list[float], list[float]]:
    """The times of nnconform and of libFuzzer on each seed; infinite where nothing was found."""
    op = SHAPE_FUNCTIONS[fault.file]
    clang = [find_tool("clang", "clang", "for libFuzzer"), "-O1", "-g", SANITIZERS, *INCLUDES]
    with tempfile.TemporaryDirectory() as scratch:
        source, library, program = (Path(scratch, name) for name in (fault.file, "faulty.so", "fuzzer"))
        build = [*clang, str(source), "-lm"]
        source.write_text(planted(fault, fault.wrong))
        subprocess.run([*build, TRACING, "-shared", "-fPIC", "-o", library], check=True)
        source.write_text(planted(fault, fault.wrong_for_libfuzzer or fault.wrong))
        fuzzer = ["-fsanitize=fuzzer", "-fno-sanitize-recover=all", f"-D{op}", str(HARNESS)]
        subprocess.run([*build, *fuzzer, "-o", program], check=True)
        options = Options(oracles=[str(library)], include=REFERENCE / "include", baseline="none")
        return (
            [time_nnconform(options, op, Budget(seed, cases=10**9), cap) for seed in seeds],
            [time_libfuzzer(program, seed, cap) for seed in seeds],
        )


def describe(times: list[float]) -> str:
    found = sum(map(math.isfinite, times))
    if not found:
        return "none"
    usual = f"{median(times):.3f}" if math.isfinite(median(times)) else "over the cap"
    return usual if found == len(times) else f"{usual} ({found} of {len(times)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="runs of each tool on each fault")
    parser.add_argument("--cap", type=int, default=15, help="CPU-seconds for one run")
    parser.add_argument("--only", default="", help="the groups whose title starts so, such as Deep")
    options = parser.parse_args()
    for title, faults, seeds in (
        ("Undefined behaviour", UNDEFINED_BEHAVIOUR, options.seeds),
        ("Wrong answers", WRONG_ANSWERS, options.seeds),
        ("Deep faults", DEEP, options.seeds),
        ("Controls", CONTROLS, 1),
    ):
        if not title.startswith(options.only):
            continue
        print(f"\n{title + ', median CPU-seconds':108}{'nnconform':>22}{'libFuzzer':>22}")
        for fault in faults:
            ours, theirs = race(fault, range(1, seeds + 1), options.cap)
            print(
                f"{SHAPE_FUNCTIONS[fault.file]:18}{fault.name:90}{describe(ours):>22}{describe(theirs):>22}",
                flush=True,
            )
            if not fault.right and min(ours + theirs) < math.inf:
                raise CannotRun(f"the unchanged {fault.file} has a finding, so the times above mean nothing")


if __name__ == "__main__":
    try:
        main()
    except CannotRun as error:
        sys.exit(f"peer: {error}")
