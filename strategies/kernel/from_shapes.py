"""Kernel cases from a shape generator, for a kernel whose code paths do not depend on its sizes."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import Case, Tensor
from nnconform.core.outcome import OK
from nnconform.oracles.kernel.case import NUMPY_TYPES, KernelCase, Operand
from nnconform.oracles.shape.operator import OPERATORS
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw, TapeDraw
from nnconform.strategies.kernel.data import distinct
from nnconform.strategies.kernel.large import LargeDraw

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


def _large_shape_case(draw: LargeDraw, name: str) -> Case:
    """A small case in which one dim of input 0 has grown, in the constants too if they must repeat it."""
    for _ in range(_ATTEMPTS):
        case = small_shape_case(draw.plain, name)
        x, *others = cast("Sequence[Tensor]", case.inputs)
        if not x.rank or not x.size or x.data is not None:
            continue
        axis = draw.integer(0, x.rank - 1)
        old, new = x.shape[axis], -(-draw.elements * x.shape[axis] // x.size)
        repeating = [
            replace(each, data=each.data and tuple(new if value == old else value for value in each.data))
            for each in others
        ]
        for rest in (others, repeating):
            grown = replace(case, inputs=[x.like(edges.with_dim(x.shape, axis, new)), *rest])
            expectation = OPERATORS[name].expect(grown)
            if expectation.status == OK and not expectation.may_refuse:
                return grown
    return case


def from_shape_generator(draw: Draw, name: str, dtype: str) -> KernelCase:
    """The tensors that have data become constants. The others get this dtype, and distinct values."""
    case = _large_shape_case(draw, name) if isinstance(draw, LargeDraw) else small_shape_case(draw, name)
    inputs, first = [], 0
    for tensor in cast("Sequence[Tensor]", case.inputs):
        if tensor.data is None:
            inputs.append(distinct(draw, tensor.shape, dtype, first, format=tensor.format))
            first += tensor.size
        else:
            data = np.array(tensor.data, NUMPY_TYPES[tensor.dtype]).reshape(tensor.shape)
            inputs.append(Operand(data, tensor.dtype, constant=True))
    return KernelCase("", case.params or {}, inputs, case.output_count, 0)
