"""Kernel cases from a shape generator, for a kernel whose code paths do not depend on its sizes."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from nnconform.core.case import Case, Tensor
from nnconform.core.outcome import OK
from nnconform.oracles.kernel.case import NUMPY_TYPES, KernelCase, Operand
from nnconform.oracles.shape.operator import OPERATORS
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw, TapeDraw
from nnconform.strategies.kernel.data import distinct

_ATTEMPTS = 30
_MOST_ELEMENTS = 2048


def small_shape_case(draw: Draw, name: str) -> Case:
    """A valid case of the shape generator that has small tensors, and nothing that a library may refuse."""
    tape: list[int] = cast("Any", draw).tape
    start = len(tape)
    for _ in range(_ATTEMPTS):
        case = edges.GENERATORS[name](draw)
        if _is_small(case.inputs or [None]) and not case.before and "quant_type_" not in (case.params or ()):
            expectation = OPERATORS[name].expect(case)
            if expectation.status == OK and not expectation.may_refuse and _is_small(expectation.outputs):
                return case
        del tape[start:]  # A replay then begins with the attempt that succeeded, and so does shrinking.
    return edges.GENERATORS[name](TapeDraw([]))


def _is_small(tensors: Sequence[Tensor | None]) -> bool:
    for tensor in tensors:
        if tensor is None or min(tensor.shape, default=0) < 0:
            return False
        if (tensor.size or max(tensor.shape)) > _MOST_ELEMENTS:
            return False
    return True


def from_shape_generator(draw: Draw, name: str, dtype: str) -> KernelCase:
    """The tensors that have data become constants. The others get this dtype, and distinct values."""
    case = small_shape_case(draw, name)
    inputs, first = [], 0
    for tensor in cast("Sequence[Tensor]", case.inputs):
        if tensor.data is None:
            inputs.append(distinct(draw, tensor.shape, dtype, first, format=tensor.format))
            first += tensor.size
        else:
            data = np.array(tensor.data, NUMPY_TYPES[tensor.dtype]).reshape(tensor.shape)
            inputs.append(Operand(data, tensor.dtype, constant=True))
    return KernelCase("", case.params or {}, inputs, case.output_count, 0)
