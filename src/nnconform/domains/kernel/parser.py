"""JSON to a validated call of a kernel."""

import math
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from nnconform.core.case import Json
from nnconform.core.errors import Invalid
from nnconform.core.validation import convert
from nnconform.domains.fields import MAX_TENSORS, typed_data
from nnconform.domains.shape.parser import MAX_EARLIER_CALLS, GivenTensor, parse_params, parse_tensor
from nnconform.oracles.kernel.case import (
    MAX_INPUT_BYTES,
    MAX_OUTPUT_BYTES,
    MAX_THREADS,
    NUMPY_TYPES,
    KernelCase,
    Operand,
)
from nnconform.oracles.kernel.formula import MOST_CHOICES, MOST_RUNS, Formula, Run
from nnconform.oracles.kernel.operator import Kernel, size_in_bytes
from nnconform.oracles.native.layout import BASE

_Unsigned = Annotated[int, Meta(ge=0, lt=2**32)]
_Whole = Annotated[int, Meta(ge=-(2**53), le=2**53)]
"""A double holds each of these."""


class _Formula(Struct, forbid_unknown_fields=True):
    seed: _Unsigned
    low: _Whole
    high: _Whole
    scale: float = 1.0
    runs: Annotated[
        list[tuple[_Unsigned, _Unsigned, bool | int | float | str]], Meta(max_length=MOST_RUNS)
    ] = []


class GivenOperand(GivenTensor):
    constant: bool = False
    formula: _Formula | None = None


_Inputs = Annotated[list[GivenOperand], Meta(min_length=1, max_length=MAX_TENSORS)]


class _Case(Struct, forbid_unknown_fields=True):
    op: str
    inputs: _Inputs
    params: dict[str, Any] = {}
    outputs: Annotated[int, Meta(ge=1, le=MAX_TENSORS)] = 1
    threads: Annotated[int, Meta(ge=1, le=MAX_THREADS)] = 1
    before: Annotated[list[_Inputs], Meta(max_length=MAX_EARLIER_CALLS)] = []
    conditions: bool = False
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
    case.conditions = given.conditions
    try:
        _, inferred = op.inferred(case)
    except (TypeError, ValueError, OverflowError):
        return case  # A parameter has the wrong type, and encoding will say which.
    if inferred and size_in_bytes(inferred.outputs) > MAX_OUTPUT_BYTES:
        raise Invalid(f"outputs: more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB; make the case smaller")
    return case


def _operands(operands: list[GivenOperand], field: str) -> list[Operand]:
    parsed, room = [], MAX_INPUT_BYTES
    for index, given in enumerate(operands):
        parsed.append(parse_operand(given, f"{field}[{index}]", room))
        room -= parsed[-1].data.nbytes
    return parsed


def parse_operand(given: GivenOperand, field: str, room: int = MAX_INPUT_BYTES) -> Operand:
    """`room` is how many bytes the call's earlier inputs have left for it."""
    tensor = parse_tensor(given, field)
    if (tensor.data is None) == (given.formula is None):
        raise Invalid(f'{field}: every input of a kernel needs its data, as either "data" or "formula"')
    if tensor.dtype not in NUMPY_TYPES or min(tensor.shape, default=0) < 0:
        raise Invalid(f"{field}.formula: it needs known dims, and a type of numbers or bools")
    dtype = NUMPY_TYPES[tensor.dtype]
    if tensor.size * dtype.itemsize > room:
        raise Invalid(f"{field}: the inputs hold more than the limit of {MAX_INPUT_BYTES >> 20} MiB")
    if not tensor.size and math.prod(filter(None, tensor.shape)) > MAX_OUTPUT_BYTES:
        raise Invalid(f"{field}.shape: the dims beside the 0 are too large for a kernel case")
    formula = _formula(given.formula, tensor.dtype, f"{field}.formula") if given.formula else None
    data = (
        formula.array(tensor.shape, dtype) if formula else np.array(tensor.data, dtype).reshape(tensor.shape)
    )
    return Operand(data, tensor.dtype, given.constant, tensor.format, formula)


def _formula(given: _Formula, dtype: str, field: str) -> Formula:
    if not 0 <= given.high - given.low < MOST_CHOICES:
        raise Invalid(f"{field}: high must be at least low, and less than 2^32 above it")
    is_float = NUMPY_TYPES[dtype].kind == "f"
    if not math.isfinite(given.scale) or (given.scale != 1 and not is_float):
        raise Invalid(f"{field}.scale: it must be finite, and only floats have one")
    ends = [end * given.scale if is_float else end for end in (given.low, given.high)]
    typed_data(ends, dtype, f"{field}: of its two ends")
    values = typed_data([value for _, _, value in given.runs], dtype, f"{field}.runs")
    runs = [Run(start, length, value) for (start, length, _), value in zip(given.runs, values, strict=True)]
    return Formula(given.seed, given.low, given.high, given.scale, runs)
