"""An NNRt case as statements, in the part of C that is also C++."""

import struct
from typing import Any, NamedTuple

from nnconform.core.case import Json
from nnconform.core.dtypes import DTYPES, FORMATS
from nnconform.core.errors import CannotRun, Invalid
from nnconform.core.outcome import OK
from nnconform.core.results import Finding
from nnconform.domains.c_source import ctext
from nnconform.domains.nnrt.parser import parse_case
from nnconform.domains.text import sanitizer_check
from nnconform.oracles.nnrt.api import DEPTH_TO_SPACE, ApiCall, Function, probe_calls, public_calls
from nnconform.oracles.nnrt.builder import Field
from nnconform.oracles.nnrt.case import Indices, NnrtCase
from nnconform.oracles.nnrt.operator import NnrtOperator

_VALUE_KINDS = ("wrong-value", "wrong-format", "overflow")


class Step(NamedTuple):
    call: str
    expression: str
    test: str
    """What must hold of `code` and `primitive`. Empty if the finding is not about this step."""
    should_succeed: bool


def _indices(indices: Indices | None) -> str:
    return (
        "NULL"
        if indices is None
        else f"indices({', '.join([str(len(indices)), *(f'{i}u' for i in indices)])})"
    )


def _buffer(call: ApiCall, case: NnrtCase) -> tuple[str, str]:
    """The declaration of a call's array, and the argument that passes it."""
    if call.null_pointer or not call.data:
        return "", "NULL"
    code = "i"
    if call.function == Function.SetTensorData:
        # A misuse can make the index or the length fit no tensor.
        code = DTYPES[str(case.tensors[call.tensor].dtype)].code if call.tensor < len(case.tensors) else "B"
        code = "B" if len(call.data) % struct.calcsize(code) else code
    values = ctext.numbers((value for (value,) in struct.iter_unpack(f"<{code}", call.data)), code)
    return f"{ctext.C_TYPES[code]} values[] = {{{values}}};", "copy(values, sizeof values)"


def _operands(call: ApiCall) -> list[str]:
    inputs, outputs, params = map(_indices, call.operands)
    return ["without_data()" if call.null_pointer and params != "NULL" else params, inputs, outputs]


def _statement(call: ApiCall, case: NnrtCase) -> str:
    model, desc = ("NULL", "NULL") if call.null_handle else ("model", "desc")
    name, (declaration, data) = call.function.name, _buffer(call, case)
    arguments: list[object]
    match call.function:
        case Function.Construct:
            return "model = OH_NNModel_Construct();"
        case Function.CreateTensorDesc:
            return "desc = OH_NNTensorDesc_Create();"
        case Function.CreateBuilder:
            return f"builder = NNConformProbe_Create({call.number});"
        case Function.SetDataType | Function.SetFormat:
            arguments = [desc, call.number]
        case Function.SetShape:
            arguments = [desc, data, call.number]
        case Function.AddTensorToModel:
            arguments = [model, "NULL" if call.null_pointer else "desc"]
        case Function.SetTensorType:
            arguments = [model, call.tensor, call.number]
        case Function.SetTensorData:
            arguments = [model, call.tensor, data, call.number]
        case Function.AddOperation:
            arguments = [model, call.number, *_operands(call)]
        case Function.SpecifyInputsAndOutputs:
            arguments = [model, *_operands(call)[1:]]
        case _:
            arguments = [model]
    owner = "OH_NNTensorDesc" if Function.SetDataType <= call.function <= Function.SetFormat else "OH_NNModel"
    statement = f"TRY({owner}_{name}({', '.join(map(str, arguments))}));"
    return f"{{ {declaration} {statement} }}" if declaration else statement


def _statements(calls: list[ApiCall], case: NnrtCase) -> list[str]:
    statements: list[str] = []
    for call in calls:
        if call.function == Function.CreateTensorDesc and len(statements) > 1:
            statements.append("OH_NNTensorDesc_Destroy(&desc);")
        statements.append(_statement(call, case))
    return statements


def _status_test(stage: Json) -> str:
    is_primitive = stage.get("call") == "GetPrimitive"  # which returns 1 for success
    if stage["status"] == OK:
        return "" if "or_status" in stage else "code != 0" if is_primitive else "code == 0"
    codes = " || ".join(f"code == {ctext.number(code)}" for code in stage.get("codes", ()))
    return "code == 0" if is_primitive else codes or "code != 0"


def _struct_test(name: str, value: int | str) -> str:
    if name == "mode":
        return f"!strncmp(primitive.mode, {ctext.string(str(value))}, sizeof primitive.mode)"
    return (
        f"primitive.{ctext.name(name)} == {FORMATS[str(value)] if name == 'format' else ctext.number(value)}"
    )


def _field_test(name: str, field: Field, value: Any) -> str:
    """The program compares a field as text, with an enum by MindIR's number."""
    values = value if isinstance(value, list) else [value]
    numbers = [str(number) for number, member in field.names.items() if member == value]
    plain = " ".join(f"{each:.9g}" if isinstance(each, float) else str(each) for each in values)
    return " || ".join(f"holds({ctext.string(name)}, {ctext.string(text)})" for text in numbers or [plain])


def _test(op: NnrtOperator, finding: Finding, stage: Json) -> str:
    if sanitizer_check(finding):
        return ""
    if finding.kind not in _VALUE_KINDS:
        return _status_test(stage) if stage["rule"] == finding.rule else ""
    blamed = finding.rule.partition("-")[2].removeprefix("huge-").replace("-", "_")
    if blamed not in (stage.get("primitive") or {}) or blamed not in op.builder.all_fields:
        return ""
    value = stage["primitive"][blamed]
    if op.operator_type == DEPTH_TO_SPACE:
        return f"!code || {_struct_test(blamed, value)}"
    return f"!code || {_field_test(blamed, op.builder.all_fields[blamed], value)}"


def template_values(op: NnrtOperator, finding: Finding) -> Json:
    try:
        case = parse_case(op, finding.case)
    except Invalid as error:
        raise CannotRun(f"the case of {finding.id} is damaged: {error}") from None
    expected, observed = finding.expected, finding.observed
    stages = [] if "note" in observed else expected.get("steps", [])  # The note: the library has no probe.
    by_probe = probe_calls(case, op.operator_type) if stages else []
    first_step = len(by_probe) - len(stages)
    steps = [
        Step(
            call.function.name,
            f"NNConformProbe_Build(builder, model, {', '.join(_operands(call))})"
            if call.function == Function.Build
            else "NNConformProbe_GetPrimitive(builder, &primitive)",
            _test(op, finding, stage),
            stage["status"] == OK,
        )
        for call, stage in zip(by_probe[first_step:], stages, strict=True)
    ]
    return {
        "public": _statements(public_calls(case, op.operator_type), case),
        "public_test": _test(op, finding, expected.get("model", expected)),
        "before_steps": _statements(by_probe[:first_step], case),
        "steps": steps,
        "has_struct": op.operator_type == DEPTH_TO_SPACE,
        "reads_fields": any("holds(" in step.test for step in steps),
    }
