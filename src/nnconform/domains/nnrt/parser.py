"""JSON to a validated NNRt case."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from nnconform.core.case import Json
from nnconform.core.errors import Invalid
from nnconform.core.validation import convert, known_name
from nnconform.domains.fields import MAX_TENSORS, Data, Int32, check_count, typed_data
from nnconform.oracles.nnrt import api
from nnconform.oracles.nnrt.case import Misuse, NnrtCase, NnrtTensor, Step
from nnconform.oracles.nnrt.operator import NnrtOperator

MAX_RANK = 256
MAX_STEPS = 64

_Indices = Annotated[tuple[Annotated[int, Meta(ge=0, le=api.UINT32_MAX)], ...], Meta(max_length=MAX_TENSORS)]


class _NnrtTensor(Struct, forbid_unknown_fields=True):
    shape: Annotated[tuple[Int32, ...], Meta(max_length=MAX_RANK)]
    dtype: str | Int32 = "float32"
    format: str | Int32 | None = None
    type: Int32 = 0
    data: Data | None = None
    constant: bool = False


class _Step(Struct, forbid_unknown_fields=True):
    call: str
    inputs: _Indices | None = None
    outputs: _Indices | None = None
    params: _Indices | None = None


class _Misuse(Struct, forbid_unknown_fields=True):
    call: str
    how: str


class _NnrtCase(Struct, forbid_unknown_fields=True):
    op: str
    tensors: Annotated[list[_NnrtTensor], Meta(max_length=MAX_TENSORS)]
    inputs: _Indices | None
    outputs: _Indices | None
    params: _Indices | None = ()
    steps: Annotated[list[str | _Step], Meta(max_length=MAX_STEPS)] = []
    misuse: _Misuse | None = None
    note: Any = None


def parse_case(op: NnrtOperator, value: Json) -> NnrtCase:
    given = convert(value, _NnrtCase)
    case = NnrtCase(
        op.name,
        [_tensor(tensor, f"tensors[{i}]") for i, tensor in enumerate(given.tensors)],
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
            api.public_calls(case, op.operator_type)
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


def _tensor(given: _NnrtTensor, field: str) -> NnrtTensor:
    dtype = _enum(given.dtype, api.DATA_TYPES, f"{field}.dtype")
    layout = None if given.format is None else _enum(given.format, api.TENSOR_FORMATS, f"{field}.format")
    if given.data is not None and min(given.shape, default=0) >= 0:
        check_count(given.data, given.shape, field)
    data = None if given.data is None else typed_data(given.data, str(dtype), f"{field}.data")
    if given.constant and data is None:
        raise Invalid(f"{field}: a constant needs data")
    return NnrtTensor(given.shape, dtype, layout, given.type, data, given.constant)


def _step(given: str | _Step, field: str) -> Step:
    fields = _Step(given) if isinstance(given, str) else given
    call = _one_of(fields.call, [function.name for function in api.STEPS], f"{field}.call")
    step = Step(call, fields.inputs, fields.outputs, fields.params)
    if call != "Build" and step != Step(call):
        raise Invalid(f"{field}: {call} takes no indices; leave them out")
    return step


def _misuse(given: _Misuse) -> Misuse:
    how = _one_of(given.how, api.MISUSES, "misuse.how")
    return Misuse(_one_of(given.call, api.MISUSES[how], "misuse.call"), how)
