"""What the kernel domain finds, and at what cost: python benchmarks/kernels.py [planted] [causes] [rate]

planted  Wraps 2.7.0rc1's kernels so that some calls have one wrong element, or write one byte past the
         output, and lists each kernel for which nothing is new against the shipped baseline.
causes   Counts the labelled causes that a campaign's generated cases show, its new findings and its memory.
rate     Measures cases per CPU-second on the elementwise and copying kernels.
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from metering import meter

from nnconform.domains import find_operator, select, struct_names
from nnconform.engine.options import Options
from nnconform.engine.plan import prepare
from nnconform.engine.runner import Runner
from nnconform.engine.search_results import SearchResult
from nnconform.engine.totals import OperatorTotals
from nnconform.engine.worker import Worker
from nnconform.files.cases import parse_case
from nnconform.files.store import load_results
from nnconform.oracles.kernel.operator import KERNELS
from nnconform.oracles.native.oracle import resolve
from nnconform.oracles.native.toolchain import run_compiler

RELEASE = "mindspore==2.7.0rc1"
LABELLED = Path(__file__).parent.parent / "tests" / "data" / "kernels.jsonl"
ELEMENTWISE = ("kernel.arithmetic", "kernel.comparisons", "kernel.unary", "kernel.activations")
WRAPPER = """
#include <dlfcn.h>
#include "nnacl/kernel.h"

static const size_t WIDTHS[] = {1, 4, 1, 2, 4, 8, 4, 1, 2, 4, 8, 4, 2, 4, 8};
static int (*right_compute)(KernelBase *);

/* The fault is in one call of five, by the shape of input 0. */
static int compute(KernelBase *kernel) {
  int code = right_compute(kernel);
  const TensorC *x = kernel->in_[0], *output = kernel->out_[0];
  size_t width = WIDTHS[output->data_type_ - kNumberTypeBool];
  size_t count = 1, hash = (size_t)kernel->param_->thread_num_;
  for (size_t axis = 0; axis < output->shape_size_; axis++) count *= (size_t)output->shape_[axis];
  for (size_t axis = 0; axis < x->shape_size_; axis++) hash = hash * 31 + (size_t)x->shape_[axis];
  unsigned char *bytes = output->data_;
  if (code == 0 && count && bytes && hash % 5 == 2) FAULT;
  return code;
}

KernelBase *CreateKernel(OpParameter *parameter, TensorC **in, size_t inputs, TensorC **out, size_t outputs,
                         int dtype, ExecEnv *env) {
  __typeof__(CreateKernel) *create = dlsym(RTLD_NEXT, "CreateKernel");
  KernelBase *kernel = create(parameter, in, inputs, out, outputs, dtype, env);
  if (kernel) {
    right_compute = kernel->Compute;
    kernel->Compute = compute;
  }
  return kernel;
}
"""
FAULTS = {
    "nothing planted": "",
    "one wrong element": "bytes[(count / 2 + 1) * width - 1] ^= 1",
    "one byte past the output": "bytes[count * width] = 0",
}
PLANTED_CASES = 300


def planted(scratch: Path) -> None:
    release, ops = resolve(RELEASE, None, struct_names()), select(["kernel.*"])
    for number, (name, fault) in enumerate(FAULTS.items()):
        library = scratch / f"planted{number}.so"
        flags = ["-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", f"-DFAULT={fault}", f"-I{release.include}"]
        linking = [
            "-x",
            "none",
            "-Wl,--no-as-needed",
            release.library,
            f"-Wl,-rpath,{Path(release.library).parent}",
        ]
        run_compiler([*flags, "-x", "c", "-", *linking, "-o", library], "to plant it", source=WRAPPER)
        options = Options(oracles=[str(library)], include=Path(release.include), baseline=RELEASE)
        with prepare(options, ops) as plan:
            worker = Worker(plan)
            new = {op.name for op in ops if has_new_finding(worker, str(library), op.name)}
            worker.close()
        surprises = {op.name for op in ops} - new if fault else new
        print(f"{name}: new for {len(new)} of {len(ops)} kernels; against expectation: {sorted(surprises)}")


def has_new_finding(worker: Worker, oracle: str, op: str) -> bool:
    """By generated cases alone: a pin that the fault happens to hit would prove nothing of the search."""
    search, totals = worker.search(oracle, op), OperatorTotals((oracle, op), worker.plan)
    pins = worker.search(oracle, op)
    pins.replay_pins(worker.plan.targets[oracle].pins(op))
    replayed = pins.result()
    totals.add(SearchResult(replayed.run, pinned=[each for each in replayed.pinned if each.known]))
    search.run_chunk(1, 0, PLANTED_CASES)
    totals.add(search.result())
    return any(not finding.known for finding in totals.findings())


def causes(scratch: Path) -> None:
    ids = defaultdict(set)
    with Runner(resolve(RELEASE, None, struct_names())) as library:
        for given in map(json.loads, LABELLED.read_text().splitlines()):
            label, case = given["note"], parse_case(given)
            if label["certain"] and label["kind"] != "conforms":
                for each in library.judge(find_operator(case.op), [case])[0].divergences:
                    ids[label["cause"]].add(each.id(case.op))
    options = ["--op=kernel.*", "--cases=1000", "-n1", f"--report={scratch}"]
    usage = meter("fuzz", f"--oracle={RELEASE}", *options)
    results = load_results(scratch)
    found = {finding.id for finding in results.findings if finding.hits}  # A pin is no hit.
    missed = [cause for cause, shown_by in ids.items() if not shown_by & found]
    print(
        f"{len(ids) - len(missed)} of {len(ids)} causes in {usage.cpu_seconds:.0f} CPU-seconds; not {missed}"
    )
    print(
        f"new: {[each.id for each in results.new_findings]}; largest process: {usage.peak_megabytes:.0f} MB"
    )


def rate(scratch: Path) -> None:
    ops = [op.name for op in KERNELS.values() if op.copies or op.family in ELEMENTWISE]
    options = ["--cases=2000", "--seed=1", "-n1", f"--report={scratch}", *(f"--op={op}" for op in ops)]
    usage = meter("fuzz", f"--oracle={RELEASE}", *options)
    print(f"{len(ops)} kernels: {load_results(scratch).cases / usage.cpu_seconds:,.0f} cases per CPU-second")


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (planted, causes, rate)}
    select(["kernel.*"])
    for chosen in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[chosen](Path(folder))
