"""An NNACL case with every value spelt in C, for the templates of the program and the GoogleTest case."""

from typing import Any, NamedTuple

from nnconform.core.case import Json
from nnconform.core.dtypes import DTYPES
from nnconform.core.errors import CannotRun
from nnconform.core.outcome import UNSET, UNSET_DIM
from nnconform.core.results import Finding, OracleRun, Signature
from nnconform.domains.c_source import ctext
from nnconform.domains.shape.conditions import conditions
from nnconform.oracles.shape.operator_types import OPERATOR_TYPES


class Array(NamedTuple):
    type: str
    values: list[str]


class CTensor(NamedTuple):
    dtype: str
    format: str
    dims: list[str]
    data: Array | None = None


class Assignment(NamedTuple):
    field: str
    value: str | Array
    is_pointer: bool = False


def _array(values: list[Any], code: str) -> Array:
    return Array(ctext.C_TYPES[code], [ctext.number(value, code) for value in values])


def _input(tensor: Json) -> CTensor:
    dtype, data = tensor.get("dtype", "float32"), tensor.get("data")
    return CTensor(
        ctext.dtype(dtype),
        ctext.layout(tensor.get("format", "NHWC")),
        list(map(ctext.number, tensor["shape"])),
        None if data is None else _array(data, DTYPES[dtype].code),
    )


def _output(slot: Json) -> CTensor:
    """What the case leaves open holds a value that no answer has."""
    return CTensor(
        ctext.dtype(slot.get("dtype", UNSET)),
        ctext.layout(slot.get("format", UNSET)),
        list(map(ctext.number, slot.get("shape", [UNSET_DIM]))),
    )


def assignments_of(params: Json, signature: Signature) -> list[Assignment]:
    assignments = []
    for name, value in params.items():
        if name not in signature.fields:
            raise CannotRun(f"results.json does not say where {signature.struct} has the field {name!r}")
        path, code, length = signature.fields[name]
        if length == 0:
            assignments.append(Assignment(ctext.name(path), ctext.number(value, code)))
        elif value or (length < 0 and value is not None):
            assignments.append(Assignment(ctext.name(path), _array(value, code), length < 0))
    return assignments


def template_values(case: Json, finding: Finding, oracle: OracleRun) -> Json:
    if (signature := oracle.signatures.get(finding.op)) is None:
        raise CannotRun(f"results.json has no signature for {finding.op}; make the run again")
    expected = finding.expected
    params, outputs = case.get("params", {}), case.get("outputs", 1)
    slots = [{}] * outputs if isinstance(outputs, int) else outputs
    status_test, answers = conditions(finding, signature)
    prefix = ctext.name(oracle.include_prefix)
    headers = [f"{prefix}/errorcode.h", f"{prefix}/tensor_c.h", ctext.header(signature.header)]
    assignments = assignments_of(params or {}, signature)
    return {
        "symbol": ctext.name(signature.symbol),
        "struct": ctext.name(signature.struct),
        "headers": list(dict.fromkeys(headers)),
        "operator_type": OPERATOR_TYPES.get(finding.op),
        "assignments": None if params is None else assignments,
        "struct_pointers": sorted(
            {each.field.partition("->")[0] for each in assignments if "->" in each.field}
        ),
        "outputs": [None if slot is None else _output(slot) for slot in slots],
        "calls": [
            None if inputs is None else [tensor and _input(tensor) for tensor in inputs]
            for inputs in (*case.get("before", ()), case["inputs"])
        ],
        "least_inputs": signature.least_inputs,
        "status_test": status_test,
        "answers": answers,
        "checks_dims": any("has_negative_dim" in test.subject for tests in answers for test in tests),
        "checks_inputs": finding.rule == "inputs-unchanged",
        "has_data": any(
            each.get("data") for each in (expected, expected.get("witness", {}), finding.observed)
        ),
        "rewritten": [
            (ctext.name(signature.fields[name][0]), len(value) if isinstance(value, list) else None)
            for name, value in expected.get("params", {}).items()
        ],
    }
