"""A kernel case and its right values spelt in C, for the templates of the program and the GoogleTest case."""

from typing import NamedTuple

import numpy as np

from nnconform.core.case import Json, Tensor
from nnconform.core.dtypes import DTYPES
from nnconform.core.errors import CannotRun
from nnconform.core.outcome import OK
from nnconform.core.results import Finding, OracleRun
from nnconform.domains.c_source import ctext
from nnconform.domains.shape.reproducer import assignments_of
from nnconform.oracles.kernel.case import NUMPY_TYPES, Array, KernelCase
from nnconform.oracles.kernel.expectation import KernelExpectation, Output
from nnconform.oracles.kernel.operator import Kernel

_PER_LINE = 12


class CTensor(NamedTuple):
    dtype: str
    format: str
    rank: int
    dims: str
    element: str
    size: int
    values: str
    constant: bool = False
    also: str = ""
    error: str = ""
    """For an output, how far each element may be off."""


def _listed(values: Array, code: str) -> str:
    """C has no empty array, so there is always one value."""
    texts = [ctext.number(value, code) for value in values.ravel().tolist()] or ["0"]
    return ",\n    ".join(", ".join(texts[at : at + _PER_LINE]) for at in range(0, len(texts), _PER_LINE))


def _tensor(tensor: Tensor, values: Array) -> CTensor:
    code = DTYPES[tensor.dtype].code
    layout = ctext.layout(tensor.format if tensor.format != "any" else "NHWC")
    dims = ctext.numbers(tensor.shape) or "0"
    data = _listed(values.astype(NUMPY_TYPES[tensor.dtype]), code)
    return CTensor(
        ctext.dtype(tensor.dtype), layout, tensor.rank, dims, ctext.C_TYPES[code], tensor.size, data
    )


def _output(tensor: Tensor, right: Output, expectation: KernelExpectation) -> CTensor:
    shown, error = _tensor(tensor, right.values), np.zeros(tensor.shape)
    if expectation.tolerance and NUMPY_TYPES[tensor.dtype].kind == "f":
        allowed = right.allowed_error(right.values, expectation.tolerance, NUMPY_TYPES[tensor.dtype])
        # The right value is rounded to its type here, which may add half a unit to the distance.
        error = np.where(np.isfinite(right.values), allowed + abs(right.values) * 2.0**-24, 0)
    if right.free is not None:
        error = np.where(right.free, np.inf, error)
    also = "" if right.also is None else _tensor(tensor, np.broadcast_to(right.also, tensor.shape)).values
    rounded_up = np.array([float(f"{each * 1.01:.3g}") for each in error.ravel()])
    return shown._replace(also=also, error=_listed(rounded_up, "f") if error.any() else "")


def template_values(op: Kernel, case: KernelCase, finding: Finding, oracle: OracleRun) -> Json:
    structs = [op.name, *([op.wrapper.struct] if op.wrapper else [])]
    if missing := [name for name in structs if name not in oracle.signatures]:
        raise CannotRun(f"results.json has no signature for {missing[0]}; make the run again")
    signature, prefix = oracle.signatures[op.name], ctext.name(oracle.include_prefix)
    headers = [ctext.header(oracle.signatures[name].header) for name in structs]
    expectation = op.expect(case)
    with np.errstate(all="ignore"):
        outputs = [
            _output(*each, expectation) for each in zip(expectation.outputs, expectation.right, strict=True)
        ]
    settings = op.wrapper.fields(case) if op.wrapper else {}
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
        "settings": {name: int(value) for name, value in settings.items()},
        "calls": [
            [_tensor(each.as_tensor(), each.data)._replace(constant=each.constant) for each in inputs]
            for inputs in (*case.before, case.inputs)
        ],
        "output_count": case.outputs,
        "outputs": outputs,
        "checks_values": expectation.status == OK
        and finding.kind in ("wrong-value", "wrong-shape", "unstable"),
        "sizes_outputs": op.sizes_outputs(case),
        "must_refuse": finding.kind == "accepts-invalid",
        "may_refuse": expectation.status != OK or expectation.may_refuse,
    }
