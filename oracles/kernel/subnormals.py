"""Subnormal inputs, which a build may read as they are or as 0. Arm's fast-math builds do the latter."""

import numpy as np
from msgspec.structs import replace

from nnconform.core.outcome import OK
from nnconform.oracles.kernel.case import Array, KernelCase, Operand
from nnconform.oracles.kernel.expectation import KernelExpectation
from nnconform.oracles.kernel.tolerances import Tolerance

BUT_FOR_SUBNORMALS = Tolerance(0, 0)
"""For an exact kernel that compares: where all subnormals are 0, it may choose any of them."""
LEAST_NORMAL = float(np.finfo(np.float32).tiny)


def underflows(values: Array) -> Array:
    """For each element, whether float32 holds it only as a subnormal, or not at all."""
    return np.asarray((np.abs(values) < LEAST_NORMAL) & (values != 0))


def has_subnormals(data: Array) -> bool:
    return data.dtype == np.float32 and bool(underflows(data).any())


def _flushed(operand: Operand) -> Operand:
    if not has_subnormals(operand.data):
        return operand
    return replace(operand, data=np.where(underflows(operand.data), operand.data * 0, operand.data))


def flushed(case: KernelCase) -> KernelCase:
    return replace(case, inputs=list(map(_flushed, case.inputs)))


def allow_too(expectation: KernelExpectation, other: KernelExpectation) -> None:
    """Lets the answer be the other one, as a whole or element by element."""
    expectation.may_refuse |= other.may_refuse or other.status != OK
    if other.status != OK:
        return
    expectation.alternatives = [*expectation.alternatives, other.outputs]
    expectation.also_right = [*expectation.also_right, other.right]
    for output, second in zip(expectation.right, other.right, strict=True):
        if output.values.shape != second.values.shape:
            continue
        if output.also is None:
            output.also = second.values
        if second.free is not None:
            output.free = second.free if output.free is None else output.free | second.free
