"""The speed of a whole campaign on Lite's elementwise operators: python benchmarks/lite.py"""

import tempfile

from metering import meter

from nnconform.domains import select
from nnconform.oracles.native.oracle import LITE_RELEASE

ELEMENTWISE = ("lite.unary", "lite.activations", "lite.arithmetic", "lite.comparisons")
CASES = 1500

if __name__ == "__main__":
    ops = [f"--op={op.name}" for op in select(["lite.*"]) if op.family in ELEMENTWISE]
    with tempfile.TemporaryDirectory() as report:
        options = [f"--oracle={LITE_RELEASE}", f"--cases={CASES}", "--seed=1", "-n1", f"--report={report}"]
        usage = meter("fuzz", *options, *ops)
    print(f"{len(ops)} operators: {CASES * len(ops) / usage.cpu_seconds:,.0f} cases per CPU-second")
