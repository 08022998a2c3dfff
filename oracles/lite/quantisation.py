"""Quantised models are judged in real numbers: dequantise, apply the float spec, and requantise."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nnconform.core.case import Json
from nnconform.oracles.kernel.case import NUMPY_TYPES, Array, Operand
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.tolerances import Tolerance
from nnconform.oracles.lite.case import OutputType, Quant, quant_of

ChannelAxis = Callable[[Json, Sequence[Operand]], int]
"""From a node's fields and inputs, the axis of its weight that has a scale for each index."""


class Weights(NamedTuple):
    """The constant inputs that a quantiser treats as weights."""

    inputs: Sequence[int] = (1,)
    axis: ChannelAxis | None = None
    """None if they have one scale."""


class Int8(NamedTuple):
    """How an operator runs on quantised tensors."""

    steps: int = 1
    """How far a result may lie from the nearest step."""
    rounds_like_its_input: bool = False
    """Whether it may round in its input's steps before it moves to finer ones."""
    jumps: bool = False
    """Whether its function is discontinuous, so that the least rounding of an input can move the result."""
    keeps_scale: bool = False
    """Whether its inputs and outputs usually share one scale and zero point."""
    fixed_scale: Callable[[Json], Quant] = lambda _: ()
    """From the node's fields, the scale and zero point that its output usually has, if there are such."""
    broadcasts: bool = False
    divisor: int | None = None
    """The input that it divides by."""
    inputs: Sequence[int] = ()
    """Those that are quantised, if not every float one is."""
    bias: int | None = None
    """For a layer, the input that is its int32 bias."""
    gives_floats: bool = False
    reads_values: bool = True
    """False if only its inputs' shapes count."""
    from_floats: bool = True
    """False if its generator draws quantised cases itself."""
    forms: Sequence[str] = ()
    """The forms of the float spec that it must take, if not all. Any other may be refused."""
    ranks: Sequence[int] = range(1, 5)
    """Likewise, the ranks of input 0."""

    @property
    def sentence(self) -> str:
        if not self.steps:
            return "It is the nearest step."
        more = ", and half a step of the input" if self.rounds_like_its_input else ""
        return f"It lies no further from the nearest step than {self.steps}{more}."

    def usual_quant(self, fields: Json, first: Operand) -> Quant:
        """The output's scale and zero point, if TensorFlow Lite's quantisation spec prescribes them."""
        return quant_of(first) if self.keeps_scale else self.fixed_scale(fields)


class Steps(Output, eq=False, gc=False):
    """Integers, each of which is right from `low` to `high`."""

    low: Array | int = 0
    high: Array | int = 0

    def wrong(self, seen: Array, tolerance: Tolerance | None) -> Array:
        outside = (seen < self.low) | (seen > self.high)
        return np.asarray(outside if self.free is None else outside & ~self.free)


def quant_of_a_bias(inputs: Sequence[Operand]) -> Quant:
    """A layer's int32 bias is in the steps of its products: the input's times the weight's."""
    return tuple((scale * other, 0) for scale, _ in quant_of(inputs[0]) for other, _ in quant_of(inputs[1]))


def along(quant: Quant, rank: int, axis: int) -> tuple[Array, Array]:
    """The scales and the zero points, shaped to broadcast against their tensor."""
    dims = [-1 if each == axis % rank else 1 for each in range(rank)] if len(quant) > 1 else []
    scales, zero_points = np.array(quant).T
    return scales.reshape(dims), zero_points.reshape(dims)


def dequantised(operand: Operand, quant: Quant, axis: int) -> Operand:
    """Raises ValueError unless there is one scale, or one for each index of the axis."""
    if not quant:
        return operand
    if len(quant) > 1 and operand.shape[axis:][:1] != (len(quant),):
        raise ValueError("the scales do not fit the channels")
    scales, zero_points = along(quant, operand.data.ndim, axis)
    real = np.asarray((operand.data - zero_points) * scales, np.float32)
    return Operand(real, "float32", operand.constant, operand.format)


def within_steps(levels: Sequence[Array], steps: int, dtype: str, free: Array | None = None) -> Steps:
    """Each of `levels` is a right result before it is rounded. It saturates at the ends of the type."""
    limits, first = np.iinfo(NUMPY_TYPES[dtype]), levels[0]
    rounded = np.rint(np.broadcast_arrays(*levels))
    nearest, low, high = (
        np.clip(each, limits.min, limits.max)
        for each in (rounded[0], rounded.min(0) - steps, rounded.max(0) + steps)
    )
    undefined = ~np.isfinite(first)
    values = np.where(undefined, 0, nearest).astype(NUMPY_TYPES[dtype])
    return Steps(values, free=undefined if free is None else undefined | free, low=low, high=high)


def requantised(real: Output, output: OutputType, steps: int) -> Steps:
    ((scale, zero_point),) = output.quant
    answers = [real.values] if real.also is None else [real.values, real.also]
    return within_steps([each / scale + zero_point for each in answers], steps, output.dtype, real.free)
