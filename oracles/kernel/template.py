"""Kernel cases, as templates for the runner's mutants. runner/compare_kernels.c has to make the same."""

import math
import struct
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import Json, Place, Tensor
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.oracles.kernel.encoding import KernelFunction
from nnconform.oracles.kernel.formula import Formula
from nnconform.oracles.kernel.operator import Kernel
from nnconform.oracles.native.process import INT
from nnconform.oracles.native.template import (
    TENSOR_HEADER_SIZE,
    Template,
    changed_list,
    changed_params,
    list_slots,
)

_MOST_BYTES = 1 << 13
"""Of a parent's inputs, which leaves its mutants room to grow."""
_QUICK_STEPS = 1 << 24
_FEW_VALUES = 16
_FLOAT_STEP, _LARGEST_WHOLE, _LEAST_CHOICES = 1 / 16, 127, 8
_RESIZABLE = struct.Struct("<5if")
_RESIZABLE_TYPES = frozenset(map(np.dtype, ("float32", "int32", "int64", "int8", "uint8", "bool")))


class MutableKernel:
    highest = 1 << 16

    def __init__(self, op: Kernel, function: KernelFunction) -> None:
        self._function, self.job = function, function.job
        self.mutants_per_case = 32 if op.heavy else 10

    def suits(self, case: KernelCase) -> bool:
        sizes = [each.data.nbytes for each in case.inputs]
        has_types = all(each.data.dtype in _RESIZABLE_TYPES for each in case.inputs)
        return has_types and all(sizes) and sum(sizes) <= _MOST_BYTES

    def may_be_slow(self, case: KernelCase, outputs: Sequence[Tensor]) -> bool:
        """At worst, each element that it reads meets every other, or each one that it writes."""
        read = sum(each.data.size for each in case.inputs)
        return read * max(read, sum(each.size for each in outputs)) > _QUICK_STEPS

    def parameters(self, case: KernelCase) -> Json:
        return case.params

    def template(self, case: KernelCase) -> Template:
        function = self._function
        encoded = function.encode(replace(case, before=()))
        slots, details = function.parameter_slots(case), []
        end = len(encoded) - case.outputs * TENSOR_HEADER_SIZE
        for index, operand in reversed(list(enumerate(case.inputs))):
            data = end - operand.data.nbytes
            dims = data - INT.size * operand.data.ndim
            start, width = dims - TENSOR_HEADER_SIZE, operand.data.itemsize
            if _holds_settings(operand, index):
                slots |= list_slots(("inputs", index, "data"), operand.data.ravel().tolist(), data, width)
            else:
                slots |= list_slots(("inputs", index, "shape"), operand.shape, dims, INT.size)
                formula = _formula_like(operand, index)
                scale = formula.scale if operand.data.dtype.kind == "f" else 0
                details.append(_RESIZABLE.pack(start, width, formula.seed, formula.low, formula.high, scale))
            end = start - INT.size  # Whether it is constant comes first.
        return Template(encoded, slots, b"".join(reversed(details)))

    def mutant(self, case: KernelCase, change: Mapping[Place, int]) -> KernelCase:
        inputs = [_changed(operand, index, change) for index, operand in enumerate(case.inputs)]
        return replace(case, params=changed_params(case.params, change), inputs=inputs, before=())


def _holds_settings(operand: Operand, index: int) -> bool:
    """Whether its values are such as axes, bounds or multiples, and not data to compute on."""
    is_short = operand.data.size <= _FEW_VALUES and (operand.constant or operand.data.ndim <= 1)
    is_whole = operand.data.dtype in (np.int32, np.int64)
    return is_whole and is_short and (index > 0 or operand.data.ndim == 0)


def _formula_like(operand: Operand, index: int) -> Formula:
    """Keeps to the signs and the range of the operand's values, so that indices and divisors stay valid."""
    data = operand.data
    step = _FLOAT_STEP if data.dtype.kind == "f" else 1
    values = np.clip(np.nan_to_num(data.astype(np.float64)), -_LARGEST_WHOLE * step, _LARGEST_WHOLE * step)
    low, high = math.ceil(values.min() / step), math.ceil(values.max() / step)
    if data.dtype.kind == "f":
        return Formula(index + 1, low, max(high, low + _LEAST_CHOICES), step)
    return Formula(index + 1, max(low, 1) if high > 0 and data.all() else low, high)


def _changed(operand: Operand, index: int, change: Mapping[Place, int]) -> Operand:
    data = operand.data
    if _holds_settings(operand, index):
        values = changed_list(("inputs", index, "data"), data.ravel().tolist(), change)
        return replace(operand, data=np.array(values, data.dtype).reshape(data.shape))
    shape = changed_list(("inputs", index, "shape"), data.shape, change)
    if math.prod(shape) == data.size:
        return replace(operand, data=data.reshape(shape))
    formula = _formula_like(operand, index)
    return replace(operand, data=formula.array(shape, data.dtype), origin=formula)
