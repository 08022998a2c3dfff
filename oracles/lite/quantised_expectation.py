"""What the float spec allows for a node with quantised tensors, and the rules that it falls under."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import Tensor
from nnconform.core.outcome import OK
from nnconform.oracles.kernel.case import Operand
from nnconform.oracles.kernel.expectation import KernelExpectation, Output
from nnconform.oracles.kernel.rules import VALUES
from nnconform.oracles.lite.case import LiteCase, quant_of
from nnconform.oracles.lite.quantisation import Int8, Weights, dequantised, requantised
from nnconform.oracles.lite.rules import (
    INT8,
    INT8_BROADCAST,
    INT8_OTHER_FORM,
    INT8_OTHER_SCALE,
    INT8_PER_CHANNEL,
    INT8_WEIGHT_ZERO_POINT,
    INT8_WEIGHTS,
)

_NUDGE = 1e-6
"""More than the rounding of a dequantised value, in any arithmetic."""


def is_fully_quantised(case: LiteCase) -> bool:
    activations = (quant_of(each) for each in case.inputs if not each.constant)
    return any(activations) or any(each.quant for each in case.output_types)


def describes_its_outputs(case: LiteCase) -> bool:
    """Whether the file gives each output a type, and a quantised one is an integer with one scale."""
    quantised = [each for each in case.output_types if each.quant]
    are_plain = all(len(each.quant) == 1 and each.dtype in ("int8", "uint8") for each in quantised)
    return are_plain and len(case.output_types) == case.outputs


def real_inputs(case: LiteCase, weights: Weights | None) -> list[Operand]:
    """Raises ValueError or IndexError where no channels fit a list of scales."""
    axis = weights.axis(case.params, case.inputs) if weights and weights.axis else 0
    return [
        dequantised(each, axis if weights and index in weights.inputs else -1)
        for index, each in enumerate(case.inputs)
    ]


def with_int8_weights(real: KernelExpectation) -> KernelExpectation:
    """A fault that float weights show too keeps its id."""
    regions = [*real.regions, INT8_WEIGHTS] if real.regions else [INT8_WEIGHTS, real.rule]
    return replace(real, rule=regions[0], regions=regions, reached=[*real.reached, INT8_WEIGHTS])


def in_int8(
    int8: Int8,
    case: LiteCase,
    inputs: Sequence[Operand],
    expect: Callable[[Sequence[Operand]], KernelExpectation],
) -> KernelExpectation:
    """`expect` is the float spec, and `inputs` are the case's in real numbers."""
    real = expect(inputs)
    if real.status != OK:
        return real
    right = real.right
    if int8.jumps and not _is_exact(case):
        right = _free_at_jumps(right, inputs, expect)
    regions = _regions(int8, case, real)
    steps = int8.steps + (INT8_OTHER_SCALE in regions)
    form = _form(real)
    is_limited = (int8.forms and form not in int8.forms) or case.inputs[0].data.ndim not in int8.ranks
    if is_limited:
        regions.append(INT8_OTHER_FORM)
    named = [f"{INT8}-{each}" for each in (*real.regions, form) if each != VALUES]
    return replace(
        real,
        rule=(regions or named or [INT8])[0],
        regions=list(dict.fromkeys([*regions, *named])),
        reached=[*real.reached, INT8, *regions],
        outputs=_retyped(real.outputs, case),
        alternatives=[_retyped(each, case) for each in real.alternatives],
        right=_requantised(right, case, steps),
        also_right=[_requantised(each, case, steps) for each in real.also_right],
        may_refuse=real.may_refuse or any(each != INT8_BROADCAST for each in regions),
        is_unusual=real.is_unusual or INT8_OTHER_SCALE in regions,
    )


def _form(real: KernelExpectation) -> str:
    """The form that the spec named, which a call lists before the rules that every call reaches."""
    return real.reached[real.reached.index("inputs-unchanged") - 1]


def _regions(int8: Int8, case: LiteCase, real: KernelExpectation) -> list[str]:
    first, *others = case.inputs
    usual, regions = int8.usual_quant(case.params, first), []
    quants = [each.quant for each in case.output_types] + [*map(quant_of, others if int8.keeps_scale else ())]
    if usual and any(each and not _are_alike(each[0], usual[0]) for each in quants):
        regions.append(INT8_OTHER_SCALE)
    if int8.broadcasts and any(each.shape != real.outputs[0].shape for each in case.inputs):
        regions.append(INT8_BROADCAST)
    if int8.bias and any(zero_point for _, zero_point in quant_of(others[0])):
        regions.append(INT8_WEIGHT_ZERO_POINT)
    if any(len(quant_of(each)) > 1 for each in case.inputs):
        regions.append(INT8_PER_CHANNEL)
    return regions


def _are_alike(first: tuple[float, int], second: tuple[float, int]) -> bool:
    return math.isclose(first[0], second[0], rel_tol=_NUDGE) and first[1] == second[1]


def _is_exact(case: LiteCase) -> bool:
    """Whether no rounding can move a value across a whole number, or across the other operand."""
    quants = [quant_of(each) for each in case.inputs]
    are_powers_of_2 = all(math.frexp(scale)[0] == 0.5 for quant in quants for scale, _ in quant)
    return are_powers_of_2 or (len(quants) > 1 and len(set(quants)) == 1)


def _free_at_jumps(
    right: Sequence[Output],
    inputs: Sequence[Operand],
    expect: Callable[[Sequence[Operand]], KernelExpectation],
) -> list[Output]:
    first, *others = inputs
    under, over = (
        expect([replace(first, data=np.asarray(first.data * np.float32(factor))), *others]).right[0].values
        for factor in (1 - _NUDGE, 1 + _NUDGE)
    )
    return [replace(right[0], free=np.asarray(under != over))]


def _retyped(outputs: Sequence[Tensor], case: LiteCase) -> list[Tensor]:
    pairs = zip(outputs, case.output_types, strict=True)
    return [tensor.like(dtype=given.dtype) if given.quant else tensor for tensor, given in pairs]


def _requantised(right: Sequence[Output], case: LiteCase, steps: int) -> list[Output]:
    pairs = zip(right, case.output_types, strict=True)
    with np.errstate(all="ignore"):
        return [requantised(real, given, steps) if given.quant else real for real, given in pairs]
