"""Does the shipped baseline hide a fault? python benchmarks/masking.py

Wraps 2.10.0 so that one output dim is wrong on some ordinary inputs, and lists each operator for which a
campaign with the shipped baseline reports nothing new.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from nnconform.domains import operators, struct_names
from nnconform.engine.runner import Runner
from nnconform.files.store import load_results
from nnconform.oracles.native.oracle import DEFAULT_RELEASE, Oracle, resolve
from nnconform.oracles.native.toolchain import run_compiler
from nnconform.oracles.shape.encoding import locate
from nnconform.oracles.shape.operator import Operator

WRAPPER = """
#include <dlfcn.h>
#include <stdio.h>
#include "nnacl/infer/infer.h"

/* One call in five among those whose dims are all from 1 to 1000. */
static int is_chosen(const TensorC *const *inputs, size_t count) {
  unsigned hash = 0;
  for (size_t i = 0; i < count; i++) {
    if (!inputs || !inputs[i]) return 0;
    for (size_t axis = 0; axis < inputs[i]->shape_size_; axis++) {
      if (inputs[i]->shape_[axis] < 1 || inputs[i]->shape_[axis] > 1000) return 0;
      hash = hash * 31 + (unsigned)inputs[i]->shape_[axis];
    }
    hash += (unsigned)inputs[i]->format_;
  }
  return hash % 5 == 2;
}

#define WRAP(symbol)                                                                                    \\
  int symbol(const TensorC *const *inputs, size_t in, TensorC **outputs, size_t out, OpParameter *p) { \\
    int code = ((InferShape)dlsym(release, #symbol))(inputs, in, outputs, out, p);                      \\
    TensorC *output = code == 0 && out ? outputs[OUTPUT] : NULL;                                        \\
    if (output && output->shape_size_ - 1 < 8 && is_chosen(inputs, in)) output->shape_[AXIS]++;         \\
    return code;                                                                                        \\
  }

static void *release;
__attribute__((constructor)) static void load(void) { release = dlopen(RELEASE, RTLD_NOW | RTLD_DEEPBIND); }
"""
PLACES = {
    "first dim of the first output": ("0", "0"),
    "last dim of the first output": ("0", "output->shape_size_-1"),
    "last dim of the last output": ("out-1", "output->shape_size_-1"),
}


def build_wrapper(release: Oracle, ops: list[Operator], output: str, axis: str, library: Path) -> None:
    path = "".join(f"\\{byte:03o}" for byte in release.library.encode())
    source = f'#define RELEASE "{path}"' + WRAPPER + "".join(f"WRAP({op.symbol})\n" for op in ops)
    flags = ["-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", f"-DOUTPUT={output}", f"-DAXIS={axis}"]
    run_compiler(
        [*flags, "-I", release.include, "-x", "c", "-", "-o", library], "to build the wrapper", source=source
    )


def main(scratch: Path) -> None:
    release = resolve(DEFAULT_RELEASE, None, struct_names())
    with Runner(release) as library:
        ops = [op for op in operators().values() if isinstance(op, Operator) and locate(library, op)]
    for place, (output, axis) in PLACES.items():
        build_wrapper(release, ops, output, axis, scratch / "wrapper.so")
        options = [
            f"--oracle={scratch / 'wrapper.so'}",
            f"--baseline={DEFAULT_RELEASE}",
            f"--report={scratch}",
        ]
        subprocess.run(
            [sys.executable, "-m", "nnconform", "fuzz", *options, "--time=30s", "--seed=1"],
            capture_output=True,
        )
        # A pinned case that the wrapper happens to hit would not show that the search finds the fault.
        caught = {finding.op for finding in load_results(scratch).new_findings if finding.was is None}
        missed = ", ".join(op.name for op in ops if op.name not in caught)
        print(f"{place}: new for {len(caught)} of {len(ops)} operators; not for {missed}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
