"""NNRt's model-building API: its numbers, and the calls that a case stands for."""

import struct
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from nnconform.core.dtypes import DTYPES
from nnconform.oracles.nnrt.case import Indices, Misuse, NnrtCase, NnrtTensor, Operands

INVALID_PARAMETER, OPERATION_FORBIDDEN, NULL_PTR = 2, 4, 5
DATA_TYPES = (
    *("unknown", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64"),
)
TENSOR_FORMATS = ("NONE", "NCHW", "NHWC", "ND")
LAST_TENSOR_TYPE = 162
DEPTH_TO_SPACE = 65
"""The operator whose primitive the probe gives as a struct."""
FIELD_VALUES = 16
"""How many values of a field the probe can give."""
DYNAMIC = -1
UINT32_MAX = 2**32 - 1


class Function(IntEnum):
    """In the order of the runner's table, in nnrt_job.c."""

    Construct = 0
    CreateTensorDesc = 1
    SetDataType = 2
    SetShape = 3
    SetFormat = 4
    AddTensorToModel = 5
    DestroyTensorDesc = 6
    SetTensorType = 7
    SetTensorData = 8
    AddOperation = 9
    SpecifyInputsAndOutputs = 10
    Finish = 11
    Destroy = 12
    CreateBuilder = 13
    Build = 14
    GetPrimitive = 15
    DestroyBuilder = 16
    GetField = 17


STEPS = (Function.Build, Function.GetPrimitive)

_ON_THE_MODEL = ("AddTensorToModel", "SetTensorType", "SetTensorData", "AddOperation")
_CLOSING = ("SpecifyInputsAndOutputs", "Finish")
MISUSES = {
    "null-handle": ("SetDataType", "SetShape", "SetFormat", *_ON_THE_MODEL, *_CLOSING),
    "null-pointer": ("SetShape", "AddTensorToModel", "SetTensorData", "AddOperation"),
    "empty": ("SetShape", "SetTensorData"),
    "short": ("SetTensorData",),
    "long": ("SetTensorData",),
    "next-index": ("SetTensorType", "SetTensorData", "SpecifyInputsAndOutputs"),
    "no-operator": ("AddOperation",),
    "twice": ("SetTensorData", "SpecifyInputsAndOutputs"),
    "omitted": ("AddOperation", "SpecifyInputsAndOutputs"),
    "after-finish": (*_ON_THE_MODEL, *_CLOSING),
}
"""Each way to misuse the API, with the calls that it applies to."""


class ApiCall(NamedTuple):
    function: Function
    number: int = 0
    """The enum value or the rank that the function takes, or the length of its data."""
    tensor: int = 0
    data: bytes = b""
    operands: Operands = Operands((), (), ())
    null_handle: bool = False
    null_pointer: bool = False


def _number(value: str | int, names: tuple[str, ...]) -> int:
    return value if isinstance(value, int) else names.index(value)


@lru_cache(maxsize=1024)
def _describing_calls(
    shape: tuple[int, ...], dtype: str | int, layout: str | int | None
) -> tuple[ApiCall, ...]:
    calls = [ApiCall(Function.CreateTensorDesc), ApiCall(Function.SetDataType, _number(dtype, DATA_TYPES))]
    if shape:
        calls.append(ApiCall(Function.SetShape, len(shape), data=struct.pack(f"<{len(shape)}i", *shape)))
    if layout is not None:
        calls.append(ApiCall(Function.SetFormat, _number(layout, TENSOR_FORMATS)))
    return (*calls, ApiCall(Function.AddTensorToModel))


def _tensor_calls(index: int, tensor: NnrtTensor) -> list[ApiCall]:
    data = tensor.data
    calls = [*_describing_calls(tensor.shape, tensor.dtype, tensor.format)]
    if tensor.type:
        calls.append(ApiCall(Function.SetTensorType, tensor.type, index))
    if data is not None:
        packed = struct.pack(f"<{len(data)}{DTYPES[str(tensor.dtype)].code}", *data)
        calls.append(ApiCall(Function.SetTensorData, len(packed), index, packed))
    return calls


def _model_with_tensors(case: NnrtCase) -> list[ApiCall]:
    calls = [ApiCall(Function.Construct)]
    for index, tensor in enumerate(case.tensors):
        calls += _tensor_calls(index, tensor)
    return calls


def public_calls(case: NnrtCase, operator_type: int) -> list[ApiCall]:
    """The calls that build a model of one operation. Raises LookupError if there is no call to misuse."""
    calls = [
        *_model_with_tensors(case),
        ApiCall(Function.AddOperation, operator_type, operands=case.operands),
        ApiCall(Function.SpecifyInputsAndOutputs, operands=case.model_operands),
        ApiCall(Function.Finish),
    ]
    if case.misuse:
        _misuse(calls, case.misuse, len(case.tensors))
    return calls


def _misuse(calls: list[ApiCall], misuse: Misuse, tensor_count: int) -> None:
    at = [index for index, call in enumerate(calls) if call.function.name == misuse.call][-1]
    call = calls[at]
    past_the_end: Indices = (tensor_count,)
    match misuse.how:
        case "null-handle":
            calls[at] = call._replace(null_handle=True)
        case "null-pointer":
            calls[at] = call._replace(null_pointer=True)
        case "empty":
            calls[at] = call._replace(number=0)
        case "short":
            calls[at] = call._replace(number=max(call.number - 1, 0), data=call.data[:-1])
        case "long":
            calls[at] = call._replace(number=call.number + 1, data=call.data + b"\0")
        case "next-index":
            operands = call.operands._replace(outputs=past_the_end)
            calls[at] = call._replace(tensor=tensor_count, operands=operands)
        case "no-operator":
            calls[at] = call._replace(number=0)
        case "twice":
            calls.insert(at, call)
        case "omitted":
            del calls[at]
        case "after-finish":
            calls.append(call)


def probe_calls(case: NnrtCase, operator_type: int, fields: bytes = b"") -> list[ApiCall]:
    """The steps, on a model of their own: a refused operation may have spoilt the first.

    `fields` names those that are read after each GetPrimitive, as one C string after another.
    """
    return [
        *_model_with_tensors(case),
        ApiCall(Function.CreateBuilder, operator_type),
        *[
            ApiCall(Function.Build, operands=step.operands(case))
            if step.call == "Build"
            else ApiCall(Function.GetPrimitive, data=fields)
            for step in case.steps
        ],
    ]
