"""Results made up for the tests of reports, and one real run on the release."""

import io
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache
from subprocess import CompletedProcess

import msgspec
import support
from support import INCLUDE, need_release

from nnconform.cli import main
from nnconform.core.results import ChangedPin, Finding, OperatorRun, OracleRun, Results, Signature
from nnconform.domains import domain_of
from nnconform.files import baseline
from nnconform.files.store import load_results

HOSTILE = (
    '</script></summary><img src=x onerror="document.title=1">"\'*/ ??/\n#error no\n'
    "``` | [a](b) {0} @x \x1b\u202e\\"
)
SIGNATURE = Signature(
    symbol="AudioSpectrogramInferShape",
    struct="AudioSpectrogramParameter",
    header="nnacl/infer/audio_spectrogram_infer.h",
    least_inputs=1,
    fields={name: (name, "i", 0) for name in ("window_size_", "stride_")},
)
REFUSAL = {"status": "reject", "rule": "input-count"}
WRONG_ELEMENTS = {
    **{"output": 0, "shape": [3, 4], "count": 6, "unwritten": 4, "of": 12},
    "first": [
        {"index": [1, 2], "expected": 3.5, "observed": "nan"},
        {"index": [2, 0], "expected": 1, "observed": None},
    ],
    "grid": {"rows": ["....", "..xx", "uuuu"], "row_axes": [0], "column_axes": [1], "cell": [1, 1]},
}


def success(*dims, **more):
    return {"status": "ok", "shapes": [list(dims)], "dtypes": ["float32"], "formats": ["NHWC"], **more}


def finding(name="AudioSpectrogram/bins-rounded-up/wrong-shape", **changes):
    op, rule, kind = name.split("/")[:3]
    case = {"op": op, "params": {"window_size_": 400, "stride_": 160}, "inputs": [{"shape": [16000, 1]}]}
    fields = {
        "oracle": "lib.so",
        "case": case,
        "expected": success(1, 98, 257, rule="shape"),
        "observed": success(1, 98, 129, code=0),
        "statement": f"What {rule} says.",
        "authority": "An authority",
    }
    return Finding(id=name, op=op, rule=rule, kind=kind, **fields | changes)


def oracle(name="lib.so", **changes):
    fields = {"sha256": name.encode().hex(), "machine": "x86_64", "library": f"/build/{name}"}
    fields |= {"include": str(INCLUDE), "signatures": {"AudioSpectrogram": SIGNATURE}}
    return OracleRun(name=name, **fields | changes)


def pin(of, state, **changes):
    return ChangedPin(
        **{"id": of.id, "oracle": of.oracle, "op": of.op, "case": of.case, "state": state} | changes
    )


def run(*findings, **changes):
    names = dict.fromkeys(each.oracle for each in findings) or ["lib.so"]
    tested = OperatorRun(oracle="lib.so", op="Range", cases=100, valid=60, rules={"shape": 60, "rare": 0})
    fields = {"version": "1.0", "command": "fuzz", "seconds": 2.0, "seeds": [7], "cases": 100}
    fields |= {"oracles": [oracle(name) for name in names], "operators": [tested]}
    return Results(findings=list(findings), **fields | changes)


def saved(folder, results):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_bytes(msgspec.json.encode(results))
    return folder


def nnconform(*arguments, cwd="."):
    """A command that starts no worker, run in this process to save its imports."""
    out, err = io.StringIO(), io.StringIO()
    with chdir(cwd), redirect_stdout(out), redirect_stderr(err):
        status = main(list(map(str, arguments)))
    return CompletedProcess(arguments, status, out.getvalue(), err.getvalue())


@cache
def release_run(base):
    """Every pin of the shipped baseline's shape functions, replayed on the release."""
    need_release()
    folder = base / "release-run"
    had = baseline.shipped("mindspore==2.10.0").operators_of("mindspore==2.10.0")
    ops = [f"--op={name}" for name in domain_of("Tile").operators() if name in had]
    done = support.nnconform(
        "fuzz", "--oracle=mindspore==2.10.0", *ops, "--cases=1", "--seed=1", "-n1", f"--report={folder}"
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return load_results(folder)
