"""A kernel case and its right values spelt in C, for the templates of the program and the GoogleTest case."""

import re
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from nnconform.core.case import Json, Tensor
from nnconform.core.dtypes import DTYPES
from nnconform.core.errors import CannotRun
from nnconform.core.outcome import OK
from nnconform.core.results import Finding, OracleRun
from nnconform.domains.c_source import ctext
from nnconform.domains.presenter import Reproducer
from nnconform.domains.shape.reproducer import assignments_of
from nnconform.oracles.kernel import trial as trials
from nnconform.oracles.kernel.case import NUMPY_TYPES, Array, KernelCase, Operand
from nnconform.oracles.kernel.expectation import KernelExpectation, Output
from nnconform.oracles.kernel.operator import Kernel
from nnconform.oracles.kernel.wrapper_fields import shape_flags
from nnconform.oracles.native.toolchain import ORACLES

_PER_LINE = 12
_MOST_CHECKED, _SAMPLED = 4096, 500
"""Of a larger output, a program checks the elements that were wrong and a sample of the rest."""
_INCLUDE = re.compile(r"^#include <(.*)\.h>\n", re.MULTILINE)
_NEED_THE_HEAP = (trials.RELEASE, trials.GROWTH, trials.RACE, trials.FAILED_ALLOCATION, trials.SHARED_WEIGHTS)
_SHARING = {
    "is_sharing_pack_": "true",
    "shaing_manager_": "&env",
    "get_sharing_weight_": "get_weights",
    "free_sharing_weight_": "free_weights",
}


class CTensor(NamedTuple):
    dtype: str
    format: str
    rank: int
    dims: str
    element: str
    size: int
    values: str
    constant: bool = False
    formula: str = ""
    """For a large input, element i, in place of the values."""
    runs: tuple[tuple[int, int, str], ...] = ()
    checked: int = 0
    places: str = ""
    """For a large output, the elements that the values are of."""
    also: str = ""
    error: str = ""
    """For an output, how far each element may be off."""


def _listed(values: Array, code: str) -> str:
    """C has no empty array, so there is always one value."""
    texts = [ctext.number(value, code) for value in values.ravel().tolist()] or ["0"]
    return ",\n    ".join(", ".join(texts[at : at + _PER_LINE]) for at in range(0, len(texts), _PER_LINE))


def c_tensor(tensor: Tensor, values: Array) -> CTensor:
    code = DTYPES[tensor.dtype].code
    layout = ctext.layout(tensor.format if tensor.format != "any" else "NHWC")
    dims = ctext.numbers(tensor.shape) or "0"
    data = _listed(values.astype(NUMPY_TYPES[tensor.dtype]), code)
    return CTensor(
        ctext.dtype(tensor.dtype), layout, tensor.rank, dims, ctext.C_TYPES[code], tensor.size, data
    )


def _input(operand: Operand) -> CTensor:
    tensor, code = operand.as_tensor(), DTYPES[operand.dtype].code
    if operand.dtype == "float16" or not (formula := operand.formula()):  # Not every compiler has the type.
        return c_tensor(tensor, operand.data)._replace(constant=operand.constant)
    element = f"drawn(i, {ctext.numbers([formula.seed, formula.low, formula.high])})"
    if formula.scale != 1:
        element += f" * {ctext.number(formula.scale, 'd')}"
    runs = tuple((start, start + length, ctext.number(value, code)) for start, length, value in formula.runs)
    return c_tensor(tensor, np.zeros(0))._replace(constant=operand.constant, formula=element, runs=runs)


def _places(size: int, wrong: Json | None) -> Array:
    if size <= _MOST_CHECKED:
        return np.arange(size)
    sample = np.linspace(0, size - 1, _SAMPLED).astype(int)
    known = [np.ravel_multi_index(each["index"], wrong["shape"]) for each in wrong["first"]] if wrong else []
    return np.union1d(sample, [place for place in known if place < size]).astype(int)


def c_output(tensor: Tensor, right: Output, expectation: KernelExpectation, wrong: Json | None) -> CTensor:
    places = _places(tensor.size, wrong)

    def checked(array: Array) -> Array:
        return np.asarray(np.broadcast_to(array, tensor.shape).reshape(-1)[places])

    error = np.zeros(tensor.shape)
    if expectation.tolerance and NUMPY_TYPES[tensor.dtype].kind == "f":
        allowed = right.allowed_error(right.values, expectation.tolerance, NUMPY_TYPES[tensor.dtype])
        # The right value is rounded to its type here, which may add half a unit to the distance.
        rounding = abs(right.values) * np.finfo(NUMPY_TYPES[tensor.dtype]).eps / 2
        error = np.where(np.isfinite(right.values), allowed + rounding, 0)
    if right.free is not None:
        error = np.where(right.free, np.inf, error)
    rounded_up = np.array([float(f"{each * 1.01:.3g}") for each in checked(error)])
    return c_tensor(tensor, checked(right.values))._replace(
        checked=len(places),
        places=_listed(places, "i") if len(places) < tensor.size else "",
        also="" if right.also is None else c_tensor(tensor, checked(right.also)).values,
        error=_listed(rounded_up, "f") if rounded_up.any() else "",
    )


def _settings(op: Kernel, case: KernelCase, trial: trials.Trial) -> Json:
    """What Lite's wrapper writes into the kernel before `Prepare`."""
    settings: Json = (
        {name: int(value) for name, value in op.wrapper.fields(case).items()} if op.wrapper else {}
    )
    if trial.unknown and (flag := shape_flags(op).inferred_for_prepare):
        settings[flag] = 0
    return settings | _SHARING if trial.lends_weights or trial.rule == trials.SHARED_WEIGHTS else settings


def runner_file(name: str) -> tuple[str, list[str]]:
    """A part of the runner for a program to hold, and the system headers that it needs."""
    source = (ORACLES / "runner" / name).read_text()
    return _INCLUDE.sub("", source), _INCLUDE.findall(source)


def reproducer(op: Kernel, case: KernelCase, finding: Finding, oracle: OracleRun) -> Reproducer:
    trial = msgspec.convert(finding.observed.get("trial") or {"rule": ""}, trials.Trial)
    turns, headers = runner_file("turns.h") if trial.rule == trials.RACE else ("", [])
    serves_malloc = trial.rule in _NEED_THE_HEAP
    values = _case_values(op, case, finding, oracle) | {
        "trial": trial,
        "poisoned": finding.poisoned or trial.is_poisoned,
        "settings": _settings(op, case, trial),
        "flags": shape_flags(op),
        "serves_malloc": serves_malloc,
        "turns": turns,
    }
    headers = [*headers, "sys/mman"] if serves_malloc else []
    return Reproducer(Path(__file__).with_name("templates"), values, headers)


def _case_values(op: Kernel, case: KernelCase, finding: Finding, oracle: OracleRun) -> Json:
    structs = [op.name, *([op.wrapper.struct] if op.wrapper else [])]
    if missing := [name for name in structs if name not in oracle.signatures]:
        raise CannotRun(f"results.json has no signature for {missing[0]}; make the run again")
    signature, prefix = oracle.signatures[op.name], ctext.name(oracle.include_prefix)
    headers = [ctext.header(oracle.signatures[name].header) for name in structs]
    expectation = op.expect(case)
    with np.errstate(all="ignore"):
        outputs = [
            c_output(tensor, right, expectation, finding.observed.get("wrong"))
            for answer in expectation.answers
            for tensor, right in zip(*answer, strict=True)
        ]
    is_false_success = finding.kind == "unchecked" and finding.observed["status"] == OK
    has_own_threads = "." not in signature.fields["thread_num_"][0]
    return {
        "infer": ctext.name(signature.symbol) if op.is_inferred else "",
        "type": op.type,
        "dtype": ctext.dtype(op.dtype_of(case)),
        "threads": case.threads,
        "struct": ctext.name(signature.struct),
        "headers": list(dict.fromkeys([f"{prefix}/errorcode.h", f"{prefix}/kernel.h", *headers])),
        "assignments": assignments_of(
            case.params | {"thread_num_": case.threads} if has_own_threads else case.params, signature
        ),
        "wrapper": op.wrapper and op.wrapper.struct,
        "calls": [list(map(_input, inputs)) for inputs in (*case.before, case.inputs)],
        "output_count": case.outputs,
        "outputs": outputs,  # Those of one right answer after another.
        "checks_values": expectation.status == OK
        and (is_false_success or finding.kind in ("wrong-value", "wrong-shape", "unstable")),
        "sizes_outputs": op.sizes_outputs(case),
        "must_refuse": finding.kind == "accepts-invalid",
        "may_refuse": expectation.status != OK or expectation.may_refuse or finding.kind == "unchecked",
    }
