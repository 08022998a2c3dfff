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
from nnconform.oracles.lite.quantisation import Int8, Weights, dequantised, quant_of_a_bias, requantised
from nnconform.oracles.lite.rules import (
    INT8,
    INT8_ACTIVATION,
    INT8_BROADCAST,
    INT8_OTHER_SCALE,
    INT8_PER_CHANNEL,
    INT8_WEIGHT_ZERO_POINT,
    INT8_WEIGHTS,
)

_NUDGE = 1e-6
"""More than the rounding of a dequantised value, in any arithmetic."""
_OPTIONAL = frozenset({INT8_OTHER_SCALE, INT8_PER_CHANNEL, INT8_WEIGHT_ZERO_POINT})


def is_fully_quantised(case: LiteCase) -> bool:
    activations = (quant_of(each) for each in case.inputs if not each.constant)
    return any(activations) or any(each.quant for each in case.output_types)


def describes_its_outputs(case: LiteCase) -> bool:
    """Whether the file gives each output a type, and a quantised one is an integer with one scale."""
    quantised = [each for each in case.output_types if each.quant]
    are_plain = all(len(each.quant) == 1 and each.dtype in ("int8", "uint8") for each in quantised)
    return are_plain and len(case.output_types) == case.outputs


def real_inputs(case: LiteCase, weights: Weights | None, int8: Int8 | None) -> list[Operand]:
    """Raises ValueError or IndexError where no channels fit a list of scales."""
    inputs = []
    for index, operand in enumerate(case.inputs):
        quant, axis = quant_of(operand), -1
        if weights and weights.axis and index in weights.inputs:
            axis = weights.axis(case.params, case.inputs)
        elif int8 and index == int8.bias and operand.dtype == "int32":
            quant = quant or quant_of_a_bias(case.inputs)
        inputs.append(dequantised(operand, quant, axis))
    return inputs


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
    if not int8.reads_values:
        return replace(real, reached=[*real.reached, INT8])
    right = real.right
    if int8.jumps and not _is_exact(case):
        right = _free_at_jumps(right, inputs, expect)
    regions, form = _regions(int8, case, real), form_of(real)
    steps = int8.steps + (INT8_OTHER_SCALE in regions) + _half_an_input_step(int8, case)
    is_other_form = bool(int8.forms) and form not in int8.forms
    is_optional = (
        is_other_form or case.inputs[0].data.ndim not in int8.ranks or _OPTIONAL.intersection(regions)
    )
    rules = _rules(regions, real.regions, form)
    return replace(
        real,
        rule=rules[0],
        regions=rules if rules != [INT8] else (),
        reached=[*real.reached, INT8, *regions],
        outputs=_retyped(real.outputs, case),
        alternatives=[_retyped(each, case) for each in real.alternatives],
        right=_requantised(right, case, steps),
        also_right=[_requantised(each, case, steps) for each in real.also_right],
        may_refuse=bool(real.may_refuse or is_optional or _has_no_int8_result(int8, inputs, real)),
        is_unusual=real.is_unusual or INT8_OTHER_SCALE in regions,
    )


def _has_no_int8_result(int8: Int8, inputs: Sequence[Operand], real: KernelExpectation) -> bool:
    """No integer stands for infinity or NaN, even where a fused activation would then clamp it."""
    divides_by_zero = int8.divisor is not None and not inputs[int8.divisor].data.all()
    return divides_by_zero or not all(np.isfinite(each.values).all() for each in real.right)


def _rules(regions: Sequence[str], float_regions: Sequence[str], form: str) -> list[str]:
    """The first names a finding. It is taken for an echo if one of the others is at fault too.

    Plain int8 is among those unless the node asks for code of its own, whose fault it could then hide.
    """
    named = [f"{INT8}-{each}" for each in (*float_regions, form) if each != VALUES]
    has_own_code = INT8_ACTIVATION in regions or INT8_BROADCAST in regions or INT8_PER_CHANNEL in regions
    plain = [] if has_own_code or form != VALUES else [INT8]
    return list(dict.fromkeys([*regions, *named, *plain]))


def form_of(real: KernelExpectation) -> str:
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
    if case.op != "lite.Activation" and case.params.get("activation_type") in ("RELU", "RELU6"):
        regions.append(INT8_ACTIVATION)
    if int8.bias and any(zero_point for _, zero_point in quant_of(others[0])):
        regions.append(INT8_WEIGHT_ZERO_POINT)
    if any(len(quant_of(each)) > 1 for each in case.inputs):
        regions.append(INT8_PER_CHANNEL)
    return regions


def _half_an_input_step(int8: Int8, case: LiteCase) -> int:
    """In the output's steps, for a kernel that rounds before it moves to finer ones."""
    old, new = quant_of(case.inputs[0]), case.output_types[0].quant
    if not (int8.rounds_like_its_input and old and new) or int8.fixed_scale(case.params):
        return 0
    return int(old[0][0] / new[0][0] / 2)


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
