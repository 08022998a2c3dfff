"""JSON to a validated model of one node."""

import math
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from nnconform.core.case import Json
from nnconform.core.dtypes import INT64_MAX, INT64_MIN
from nnconform.core.errors import Invalid, unknown_name
from nnconform.core.validation import convert, known_name
from nnconform.domains.fields import MAX_DATA, MAX_TENSORS, Int32, typed_data
from nnconform.domains.kernel.parser import GivenOperand, parse_operand
from nnconform.domains.shape.parser import MAX_EARLIER_CALLS
from nnconform.oracles.kernel.case import MAX_INPUT_BYTES, MAX_OUTPUT_BYTES, MAX_THREADS, NUMPY_TYPES, Operand
from nnconform.oracles.kernel.operator import size_in_bytes
from nnconform.oracles.lite.case import LiteCase, OutputType, Quant, QuantisedOperand, quant_of
from nnconform.oracles.lite.operator import LiteOperator
from nnconform.oracles.lite.schema import ENUMS, fields_of

_Quant = Annotated[list[tuple[float, Int32]], Meta(max_length=MAX_DATA)]
_Long = Annotated[int, Meta(ge=INT64_MIN, le=INT64_MAX)]
_TYPES: dict[str, Any] = {
    "bool": bool | Annotated[int, Meta(ge=0, le=1)],
    "int": Int32,
    "long": _Long,
    "float": float | str,
    "string": str | None,
    "[int]": list[Int32] | None,
    "[long]": list[_Long] | None,
    "[float]": list[float | str] | None,
    "Vec2D": list[list[_Long]] | None,
}
_ENUM_NUMBER = Annotated[int, Meta(ge=-128, le=127)]
_DTYPES = {name: name for name in NUMPY_TYPES}


class _Operand(GivenOperand):
    quant: _Quant = msgspec.field(default_factory=list)


class _Output(Struct, forbid_unknown_fields=True):
    dtype: str = "float32"
    quant: _Quant = []


_Inputs = Annotated[list[_Operand], Meta(min_length=1, max_length=MAX_TENSORS)]


class _Case(Struct, forbid_unknown_fields=True):
    op: str
    inputs: _Inputs
    params: dict[str, Any] = {}
    outputs: (
        Annotated[int, Meta(ge=1, le=MAX_TENSORS)]
        | Annotated[list[_Output], Meta(min_length=1, max_length=MAX_TENSORS)]
    ) = 1
    threads: Annotated[int, Meta(ge=1, le=MAX_THREADS)] = 1
    before: Annotated[list[_Inputs], Meta(max_length=MAX_EARLIER_CALLS)] = []
    dynamic: bool = False
    note: Any = None


def parse_case(op: LiteOperator, value: Json) -> LiteCase:
    given = convert(value, _Case)
    fields = {name: _field(op.primitive, name, each) for name, each in given.params.items()}
    inputs = _operands(given.inputs, "inputs")
    before = [_operands(earlier, f"before[{index}]") for index, earlier in enumerate(given.before)]
    for index, earlier in enumerate(before):
        if list(map(_what_the_file_fixes, earlier)) != list(map(_what_the_file_fixes, inputs)):
            raise Invalid(f"before[{index}]: it needs the number, types and constness of the model's inputs")
    listed = [] if isinstance(given.outputs, int) else given.outputs
    types = [_output(each, f"outputs[{index}]") for index, each in enumerate(listed)]
    count = given.outputs if isinstance(given.outputs, int) else len(types)
    case = LiteCase(op.name, fields, inputs, count, given.threads, before or (), types or (), given.dynamic)
    _, inferred = op.kernel.inferred(op.kernel_case(case))
    if inferred and size_in_bytes(inferred.outputs) > MAX_OUTPUT_BYTES // 2:
        raise Invalid(f"outputs: more than the limit of {MAX_OUTPUT_BYTES >> 21} MiB; make the case smaller")
    return case


def _what_the_file_fixes(operand: Operand) -> tuple[str, bool, Quant]:
    return operand.dtype, operand.constant, quant_of(operand)


def _field(primitive: str, name: str, value: Any) -> Any:
    fields, place = fields_of(primitive), f"params.{name[:80]}"
    if name not in fields:
        raise Invalid(f"params: {unknown_name('field', name, fields)}")
    kind = fields[name].type
    if kind in ENUMS and isinstance(value, str):
        return known_name(value, {member.lower(): member for member in ENUMS[kind]}, place)
    try:
        value = convert(value, _TYPES.get(kind, _ENUM_NUMBER))
    except Invalid as error:
        raise Invalid(f"{place}: {error}") from None
    if kind == "float":
        return _float(value, place)
    if kind == "[float]" and value:
        return [_float(each, place) for each in value]
    return bool(value) if kind == "bool" else value


def _float(value: float | str, place: str) -> float:
    """As it was written, once float32 is known to hold it."""
    (rounded,) = typed_data([value], "float32", place)
    return float(rounded if isinstance(value, str) else value)


def _quant(pairs: list[tuple[float, int]], field: str) -> Quant:
    if not all(0 < scale < math.inf for scale, _ in pairs):
        raise Invalid(f"{field}.quant: each scale must be above 0")
    return tuple(pairs)


def _output(given: _Output, field: str) -> OutputType:
    return OutputType(known_name(given.dtype, _DTYPES, f"{field}.dtype"), _quant(given.quant, field))


def _operands(operands: list[_Operand], field: str) -> list[Operand]:
    parsed, room = [], MAX_INPUT_BYTES
    for index, given in enumerate(operands):
        each = parse_operand(given, f"{field}[{index}]", room)
        if quant := _quant(given.quant, f"{field}[{index}]"):
            each = QuantisedOperand(
                each.data, each.dtype, each.constant, each.format, each.origin, quant=quant
            )
        parsed.append(each)
        room -= each.data.nbytes
    return parsed
