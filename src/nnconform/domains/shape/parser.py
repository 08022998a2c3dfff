"""JSON to a validated call of a shape function."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from nnconform.core.case import Case, Json, OutputSlot, Tensor
from nnconform.core.dtypes import DTYPES, FORMATS, MAX_RANK
from nnconform.core.errors import Invalid
from nnconform.core.validation import convert, known_name
from nnconform.domains.fields import (
    MAX_DATA,
    MAX_TENSORS,
    Data,
    Int32,
    check_count,
    special_float,
    typed_data,
)
from nnconform.oracles.native.layout import BASE

MAX_EARLIER_CALLS = 8
_DTYPES = {name: name for name in DTYPES}
_FORMATS = {name.lower(): name for name in FORMATS}

Dims = Annotated[tuple[Int32, ...], Meta(max_length=MAX_RANK)]


class GivenTensor(Struct, forbid_unknown_fields=True):
    shape: Dims
    dtype: str = "float32"
    format: str = "NHWC"
    data: Data | None = None


class _Slot(Struct, forbid_unknown_fields=True):
    shape: Dims | None = None
    dtype: str | None = None
    format: str | None = None


_Inputs = Annotated[list[GivenTensor | None], Meta(max_length=MAX_TENSORS)]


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


def parse_case(op: str, value: Json) -> Case:
    given = convert(value, _Case)
    return Case(
        op,
        None if given.params is None else parse_params(given.params),
        None if given.inputs is None else _tensors(given.inputs, "inputs"),
        given.outputs
        if isinstance(given.outputs, int)
        else [_slot(slot, f"outputs[{i}]") if slot else None for i, slot in enumerate(given.outputs)],
        [_tensors(inputs, f"before[{i}]") for i, inputs in enumerate(given.before)] or (),
    )


def _tensors(tensors: list[GivenTensor | None], field: str) -> list[Tensor | None]:
    return [parse_tensor(tensor, f"{field}[{i}]") if tensor else None for i, tensor in enumerate(tensors)]


def parse_tensor(given: GivenTensor, field: str) -> Tensor:
    dtype = known_name(given.dtype, _DTYPES, f"{field}.dtype")
    layout = known_name(given.format, _FORMATS, f"{field}.format")
    shape = given.shape
    if given.data is None:
        return Tensor(shape, dtype, layout)
    if min(shape, default=0) < 0:
        raise Invalid(f"{field}.data: a tensor with an unknown dim cannot have data")
    check_count(given.data, shape, field)
    return Tensor(shape, dtype, layout, typed_data(given.data, dtype, f"{field}.data"))


def _slot(given: _Slot, field: str) -> OutputSlot:
    return OutputSlot(
        given.shape,
        None if given.dtype is None else known_name(given.dtype, _DTYPES, f"{field}.dtype"),
        None if given.format is None else known_name(given.format, _FORMATS, f"{field}.format"),
    )


def parse_params(given: Json, prefix: str = "") -> Json:
    """Flat parameters. A nested struct may be an object, or dotted names."""
    params: Json = {}
    for key, value in given.items():
        name = prefix + key
        if isinstance(value, dict):
            found = parse_params(value, f"{name}.")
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
    return special_float(value, field) if isinstance(value, str) else value
