"""Case files: JSON to validated cases."""

import math
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from nnconform.case import (
    AnyCase,
    Case,
    Json,
    Misuse,
    ModelCase,
    ModelTensor,
    OutputSlot,
    Step,
    Tensor,
)
from nnconform.catalog import AnyOperator, find_operator
from nnconform.dtypes import DTYPES, FORMATS, INT32_MAX, INT32_MIN, MAX_RANK
from nnconform.errors import CannotRun, unknown_name
from nnconform.jsonfile import Invalid, Scanner, convert
from nnconform.oracles import nnrt_api
from nnconform.oracles.model_operator import ModelOperator
from nnconform.oracles.native.layout import BASE

MAX_TENSORS = 1024
MAX_DATA = 2**20
MAX_EARLIER_CALLS = 8
MAX_MODEL_RANK = 256
MAX_STEPS = 64
_NOT_FINITE = {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}
_DTYPES = {name: name for name in DTYPES}
_FORMATS = {name.lower(): name for name in FORMATS}

Int32 = Annotated[int, Meta(ge=INT32_MIN, le=INT32_MAX)]
Dims = Annotated[tuple[Int32, ...], Meta(max_length=MAX_RANK)]
Data = Annotated[list[bool | int | float | str], Meta(max_length=MAX_DATA)]


class _Tensor(Struct, forbid_unknown_fields=True):
    shape: Dims
    dtype: str = "float32"
    format: str = "NHWC"
    data: Data | None = None


class _Slot(Struct, forbid_unknown_fields=True):
    shape: Dims | None = None
    dtype: str | None = None
    format: str | None = None


_Inputs = Annotated[list[_Tensor | None], Meta(max_length=MAX_TENSORS)]


class _Case(Struct, forbid_unknown_fields=True):
    op: str
    inputs: _Inputs | None
    params: dict[str, Any] | None = {}
    outputs: (
        Annotated[int, Meta(ge=0, le=MAX_TENSORS)]
        | Annotated[list[_Slot | None], Meta(max_length=MAX_TENSORS)]
    ) = 1
    before: Annotated[list[_Inputs], Meta(max_length=MAX_EARLIER_CALLS)] = []
    note: Any = None


_Indices = Annotated[
    tuple[Annotated[int, Meta(ge=0, le=nnrt_api.UINT32_MAX)], ...], Meta(max_length=MAX_TENSORS)
]


class _ModelTensor(Struct, forbid_unknown_fields=True):
    shape: Annotated[tuple[Int32, ...], Meta(max_length=MAX_MODEL_RANK)]
    dtype: str | Int32 = "float32"
    format: str | Int32 | None = None
    type: Int32 = 0
    data: Data | None = None


class _Step(Struct, forbid_unknown_fields=True):
    call: str
    inputs: _Indices | None = None
    outputs: _Indices | None = None
    params: _Indices | None = None


class _Misuse(Struct, forbid_unknown_fields=True):
    call: str
    how: str


class _ModelCase(Struct, forbid_unknown_fields=True):
    op: str
    tensors: Annotated[list[_ModelTensor], Meta(max_length=MAX_TENSORS)]
    inputs: _Indices | None
    outputs: _Indices | None
    params: _Indices | None = ()
    steps: Annotated[list[str | _Step], Meta(max_length=MAX_STEPS)] = []
    misuse: _Misuse | None = None
    note: Any = None


def read_cases(path: Path) -> Iterator[tuple[int, AnyCase]]:
    """Each case of a file, with the line on which it starts."""
    scanner = Scanner(path)
    for line, value in scanner.values():
        try:
            yield line, parse_case(value)
        except Invalid as error:
            raise scanner.error(line, error) from None


def parse_case(value: Any) -> AnyCase:
    name = value.get("op") if isinstance(value, dict) else None
    if isinstance(name, str) and isinstance(op := _operator(name), ModelOperator):
        return _model_case(op, convert(value, _ModelCase))
    given = convert(value, _Case)
    return Case(
        _operator(given.op).name,
        None if given.params is None else _params(given.params),
        None if given.inputs is None else _tensors(given.inputs, "inputs"),
        given.outputs
        if isinstance(given.outputs, int)
        else [_slot(slot, f"outputs[{i}]") if slot else None for i, slot in enumerate(given.outputs)],
        [_tensors(inputs, f"before[{i}]") for i, inputs in enumerate(given.before)] or (),
    )


def _operator(name: str) -> AnyOperator:
    try:
        return find_operator(name)
    except CannotRun as error:
        raise Invalid(f"op: {error}") from None


def known_name(name: str, by_lower: Mapping[str, str], field: str) -> str:
    """The proper spelling of a name given in any letter case."""
    if proper := by_lower.get(name.lower()):
        return proper
    raise Invalid(f"{field}: {unknown_name(field.rpartition('.')[2], name, by_lower.values())}")


def _tensors(tensors: list[_Tensor | None], field: str) -> list[Tensor | None]:
    return [_tensor(tensor, f"{field}[{i}]") if tensor else None for i, tensor in enumerate(tensors)]


def _tensor(given: _Tensor, field: str) -> Tensor:
    dtype = known_name(given.dtype, _DTYPES, f"{field}.dtype")
    layout = known_name(given.format, _FORMATS, f"{field}.format")
    shape = given.shape
    if given.data is None:
        return Tensor(shape, dtype, layout)
    if min(shape, default=0) < 0:
        raise Invalid(f"{field}.data: a tensor with an unknown dim cannot have data")
    _check_count(given.data, shape, field)
    return Tensor(shape, dtype, layout, typed_data(given.data, dtype, f"{field}.data"))


def _check_count(data: list[Any], shape: tuple[int, ...], field: str) -> None:
    if len(data) != (size := math.prod(shape)):
        raise Invalid(f"{field}.data: {len(data)} values, but the shape {list(shape)} holds {size}")


def typed_data(data: Sequence[Any], dtype: str, field: str) -> tuple[Any, ...]:
    """The values as C will see them, floats rounded to their type."""
    code = DTYPES[dtype].code if dtype in DTYPES else ""
    if not code:
        raise Invalid(f"{field}: a case cannot hold data of type {dtype}; leave it out")
    values: list[Any] = []
    for index, value in enumerate(data):
        number = _number(value, f"{field}[{index}]") if isinstance(value, str) else value
        try:
            values += struct.unpack(f"<{code}", struct.pack(f"<{code}", number))
            if dtype == "bool" and number not in (0, 1):
                raise OverflowError
        except (struct.error, OverflowError):
            raise Invalid(f"{field}[{index}]: {str(value)[:40]} does not fit {dtype}") from None
    return tuple(values)


def _number(word: str, field: str) -> float:
    if word.lower() not in _NOT_FINITE:
        raise Invalid(f'{field}: expected a number, "nan", "inf" or "-inf", got the text {word[:40]!r}')
    return _NOT_FINITE[word.lower()]


def _slot(given: _Slot, field: str) -> OutputSlot:
    return OutputSlot(
        given.shape,
        None if given.dtype is None else known_name(given.dtype, _DTYPES, f"{field}.dtype"),
        None if given.format is None else known_name(given.format, _FORMATS, f"{field}.format"),
    )


def _params(given: Json, prefix: str = "") -> Json:
    """Flat parameters. A nested struct may be an object, or dotted names."""
    params: Json = {}
    for key, value in given.items():
        name = prefix + key
        if isinstance(value, dict):
            found = _params(value, f"{name}.")
        else:
            found = {
                name if name == f"{BASE}type_" else name.removeprefix(BASE): _param(value, f"params.{name}")
            }
        if repeated := found.keys() & params.keys():
            raise Invalid(f"params: the field {min(repeated)!r} is given twice; keep one")
        params |= found
    return params


def _param(value: Any, field: str) -> Any:
    if isinstance(value, list):
        if len(value) > MAX_DATA:
            raise Invalid(f"{field}: more than the limit of {MAX_DATA} values")
        return [_param(item, field) for item in value]
    return _number(value, field) if isinstance(value, str) else value


def _model_case(op: ModelOperator, given: _ModelCase) -> ModelCase:
    case = ModelCase(
        op.name,
        [_model_tensor(tensor, f"tensors[{i}]") for i, tensor in enumerate(given.tensors)],
        given.inputs,
        given.outputs,
        given.params,
        [_step(step, f"steps[{i}]") for i, step in enumerate(given.steps)] or (),
        _misuse(given.misuse) if given.misuse else None,
    )
    for index, step in enumerate(case.steps):
        if step.call == "Build" and None in step.operands(case):
            raise Invalid(f"steps[{index}]: a builder takes no NULL array; give this step indices of its own")
    if case.misuse:
        try:
            nnrt_api.public_calls(case, op.operator_type)
        except LookupError:
            raise Invalid(f"misuse.call: no tensor of this case needs {case.misuse.call}") from None
    return case


def _one_of(name: str, names: Iterable[str], field: str) -> str:
    return known_name(name, {each.lower(): each for each in names}, field)


def _enum(value: str | int, names: Sequence[str], field: str) -> str | int:
    """A member's name, or the number if the enum has no such member."""
    if isinstance(value, str):
        return _one_of(value, names, field)
    return names[value] if 0 <= value < len(names) else value


def _model_tensor(given: _ModelTensor, field: str) -> ModelTensor:
    dtype = _enum(given.dtype, nnrt_api.DATA_TYPES, f"{field}.dtype")
    layout = None if given.format is None else _enum(given.format, nnrt_api.TENSOR_FORMATS, f"{field}.format")
    if given.data is not None and min(given.shape, default=0) >= 0:
        _check_count(given.data, given.shape, field)
    data = None if given.data is None else typed_data(given.data, str(dtype), f"{field}.data")
    return ModelTensor(given.shape, dtype, layout, given.type, data)


def _step(given: str | _Step, field: str) -> Step:
    fields = _Step(given) if isinstance(given, str) else given
    call = _one_of(fields.call, [function.name for function in nnrt_api.STEPS], f"{field}.call")
    step = Step(call, fields.inputs, fields.outputs, fields.params)
    if call != "Build" and step != Step(call):
        raise Invalid(f"{field}: {call} takes no indices; leave them out")
    return step


def _misuse(given: _Misuse) -> Misuse:
    how = _one_of(given.how, nnrt_api.MISUSES, "misuse.how")
    return Misuse(_one_of(given.call, nnrt_api.MISUSES[how], "misuse.call"), how)
