"""The checks that a model makes, whatever its operator."""

import math
import struct

from nnconform.core.dtypes import DTYPES
from nnconform.oracles.nnrt.api import DYNAMIC, LAST_TENSOR_TYPE, UINT32_MAX
from nnconform.oracles.nnrt.case import Misuse, NnrtCase, NnrtTensor, Operands
from nnconform.oracles.nnrt.stages import Checks

MAX_TENSOR_RANK = 10
MAX_OPERANDS = 200
_MISUSE_RULES = {
    "null-handle": "null-argument",
    "null-pointer": "null-argument",
    "empty": "data-length",
    "short": "data-length",
    "long": "data-length",
    "next-index": "index-range",
    "no-operator": "enum-range",
    "omitted": "incomplete-model",
    "after-finish": "finished-model",
    Misuse("SetShape", "empty"): "empty-shape",
    Misuse("AddTensorToModel", "after-finish"): "tensor-after-finish",
}


def check_tensor(checks: Checks, tensor: NnrtTensor) -> None:
    shape = tensor.shape
    is_named = isinstance(tensor.dtype, str) and not isinstance(tensor.format, int)
    checks.require("enum-range", is_named and 0 <= tensor.type <= LAST_TENSOR_TYPE)
    checks.require("negative-dim", min(shape, default=1) >= DYNAMIC)
    if tensor.data is not None:
        checks.require("dynamic-data", DYNAMIC not in shape)
        checks.require("data-length", tensor.data)
    element = struct.calcsize(DTYPES[tensor.dtype].code) if tensor.dtype in DTYPES else 1
    size = element * abs(math.prod(shape))
    fits = len(shape) <= MAX_TENSOR_RANK and 0 < size <= UINT32_MAX
    checks.may_refuse("tensor-limits", not fits or tensor.dtype == "unknown")


def check_misuse(checks: Checks, misuse: Misuse) -> None:
    if misuse.how == "twice":
        checks.may_refuse("repeated-call", True)
    else:
        checks.require(_MISUSE_RULES.get(misuse) or _MISUSE_RULES[misuse.how], False)


def check_operands(checks: Checks, case: NnrtCase, operands: Operands) -> None:
    inputs, outputs = operands.inputs or (), operands.outputs or ()
    tensors = [case.tensors[index] for index in inputs + outputs if index < len(case.tensors)]
    checks.require("operand-type", not any(tensor.type for tensor in tensors))
    checks.require("input-is-output", set(inputs).isdisjoint(outputs))
    has_data = any(tensor.data is not None and not tensor.constant for tensor in tensors)
    gives_constant = any(map(case.is_constant, outputs))
    takes_nothing = inputs and all(map(case.is_constant, inputs))
    checks.may_refuse("constant-operand", has_data or gives_constant or takes_nothing)
    checks.may_refuse("tensor-limits", max(len(inputs), len(outputs)) > MAX_OPERANDS)
