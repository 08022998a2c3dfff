"""JSON to a validated call of a kernel."""

import math
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from nnconform.core.case import Json
from nnconform.core.errors import Invalid
from nnconform.core.validation import convert
from nnconform.domains.fields import MAX_TENSORS
from nnconform.domains.shape.parser import MAX_EARLIER_CALLS, GivenTensor, parse_params, parse_tensor
from nnconform.oracles.kernel.case import MAX_OUTPUT_BYTES, MAX_THREADS, NUMPY_TYPES, KernelCase, Operand
from nnconform.oracles.kernel.operator import Kernel, size_in_bytes
from nnconform.oracles.native.layout import BASE


class _Operand(GivenTensor):
    constant: bool = False


_Inputs = Annotated[list[_Operand], Meta(min_length=1, max_length=MAX_TENSORS)]


class _Case(Struct, forbid_unknown_fields=True):
    op: str
    inputs: _Inputs
    params: dict[str, Any] = {}
    outputs: Annotated[int, Meta(ge=1, le=MAX_TENSORS)] = 1
    threads: Annotated[int, Meta(ge=1, le=MAX_THREADS)] = 1
    before: Annotated[list[_Inputs], Meta(max_length=MAX_EARLIER_CALLS)] = []
    note: Any = None


def parse_case(op: Kernel, value: Json) -> KernelCase:
    given = convert(value, _Case)
    params = parse_params(given.params)
    if "thread_num_" in params:
        raise Invalid('params.thread_num_: give the number of threads as "threads", beside "params"')
    if f"{BASE}type_" in params or (op.struct == "OpParameter" and "type_" in params):
        raise Invalid('params: the operator\'s type comes from "op"; leave type_ out')
    for index, earlier in enumerate(given.before):
        if len(earlier) != len(given.inputs):
            raise Invalid(f"before[{index}]: {len(earlier)} inputs, but the kernel has {len(given.inputs)}")
    before = [_operands(inputs, f"before[{index}]") for index, inputs in enumerate(given.before)]
    case = KernelCase(
        op.name, params, _operands(given.inputs, "inputs"), given.outputs, given.threads, before or ()
    )
    try:
        _, inferred = op.inferred(case)
    except (TypeError, ValueError, OverflowError):
        return case  # A parameter has the wrong type, and encoding will say which.
    if inferred and size_in_bytes(inferred.outputs) > MAX_OUTPUT_BYTES:
        raise Invalid(f"outputs: more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB; make the case smaller")
    return case


def _operands(operands: list[_Operand], field: str) -> list[Operand]:
    parsed = []
    for index, given in enumerate(operands):
        tensor = parse_tensor(given, f"{field}[{index}]")
        if tensor.data is None:
            raise Invalid(f"{field}[{index}]: every input of a kernel needs its data")
        if math.prod(filter(None, tensor.shape)) > MAX_OUTPUT_BYTES:
            raise Invalid(f"{field}[{index}].shape: the dims beside the 0 are too large for a kernel case")
        data = np.array(tensor.data, NUMPY_TYPES[tensor.dtype]).reshape(tensor.shape)
        parsed.append(Operand(data, tensor.dtype, given.constant, tensor.format))
    return parsed
