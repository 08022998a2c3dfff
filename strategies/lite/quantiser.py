"""Turns a float case into a quantised one, with the scales and zero points that a quantiser would choose."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from nnconform.core.outcome import OK
from nnconform.oracles.kernel.case import NUMPY_TYPES, Array, Operand
from nnconform.oracles.lite.case import LiteCase, OutputType, Quant, QuantisedOperand, quant_of
from nnconform.oracles.lite.operator import LiteOperator
from nnconform.oracles.lite.quantisation import Int8, along, quant_of_a_bias
from nnconform.oracles.lite.quantised_expectation import form_of, real_inputs
from nnconform.strategies.draw import Draw

_NARROWEST, _WIDEST = 0.25, 1e4
"""The magnitudes that a calibrated range has."""
_OTHER_SCALE_PERCENT = 12
_OTHER_FORM_PERCENT = 15
_AT_THE_ENDS_PERCENT = 50
_MOST_FINER = 4
"""How many times finer than its inputs an output may be, before their own steps show in it."""


def calibrated(draw: Draw, values: Array, stretch: float = 1, finest: float = 0) -> tuple[float, int]:
    """For a range that holds the values and 0. A stretch under 1 makes the largest ones saturate."""
    style = draw.choice(("power-of-2", "asymmetric", "asymmetric", "symmetric"))
    low, high = float(values.min(initial=0)) * stretch, float(values.max(initial=0)) * stretch
    if style == "asymmetric":
        scale = _short(max((high - low) / 255, _NARROWEST / 255, finest))
        return scale, min(round(-128 - low / scale), 127)
    scale = max(max(-low, high, _NARROWEST) / 127, finest)
    return 2.0 ** math.ceil(math.log2(scale)) if style == "power-of-2" else _short(scale), 0


def _short(scale: float) -> float:
    """Two digits read well in a report. It is a little larger, so that the range still fits."""
    return float(f"{scale * 1.05:.2g}")


def quantised(operand: Operand, quant: Quant, axis: int = 0, dtype: str = "int8") -> QuantisedOperand:
    scales, zero_points = along(quant, operand.data.ndim, axis)
    limits = np.iinfo(NUMPY_TYPES[dtype])
    levels = np.clip(np.rint(operand.data / scales + zero_points), limits.min, limits.max)
    return QuantisedOperand(np.asarray(levels, dtype), dtype, operand.constant, operand.format, quant=quant)


def reaching_the_ends(draw: Draw, operand: QuantisedOperand, lowest: int = -128) -> QuantisedOperand:
    """A quantiser maps the extremes that it saw to the ends of int8, and later data saturates there."""
    if not draw.boolean(_AT_THE_ENDS_PERCENT):
        return operand
    offsets = operand.data.astype(np.int32) - operand.quant[0][1]
    share = draw.choice((1, 1, 0.5, 0.1))
    levels = np.where(offsets >= max(share * offsets.max(initial=0), 1), 127, operand.data)
    levels = np.where(offsets <= min(share * offsets.min(initial=0), -1), lowest, levels)
    return replace(operand, data=np.asarray(levels, np.int8))


def _quantised_weight(draw: Draw, op: LiteOperator, case: LiteCase, index: int) -> QuantisedOperand:
    weight = _calibrated_weight(draw, op, case, index)
    # TensorFlow Lite's specification keeps -128 out of a symmetric weight.
    return reaching_the_ends(draw, weight, -128 if weight.quant[0][1] else -127)


def _calibrated_weight(draw: Draw, op: LiteOperator, case: LiteCase, index: int) -> QuantisedOperand:
    weight = case.inputs[index]
    if not (op.weights and op.weights.axis and weight.constant and weight.data.ndim > 1 and draw.boolean(60)):
        return quantised(weight, (calibrated(draw, weight.data),))
    axis = op.weights.axis(case.params, case.inputs)
    channels = np.moveaxis(np.abs(weight.data), axis, 0)
    largest = channels.reshape(len(channels), -1).max(1, initial=_NARROWEST).tolist()
    # Uneven stretches make a scale that is taken from the wrong channel show.
    quant = tuple((_short(each / 127 * (1 + number % 3)), 0) for number, each in enumerate(largest))
    return quantised(weight, quant, axis)


def is_ordinary(inputs: Sequence[Operand]) -> bool:
    """Whether a quantiser could have been calibrated on them."""
    return all(
        each.data.size and (each.dtype != "float32" or np.abs(each.data).max() < _WIDEST) for each in inputs
    )


def with_int8_weights(draw: Draw, op: LiteOperator, case: LiteCase) -> LiteCase | None:
    """None if nothing but the weights varies."""
    indices = op.weights.inputs if op.weights else ()
    inputs = [
        replace(each, constant=each.constant or index in indices) for index, each in enumerate(case.inputs)
    ]
    if all(each.constant for each in inputs):
        return None
    case = replace(case, inputs=inputs)
    for index in indices:
        inputs[index] = _quantised_weight(draw, op, case, index)
    return case


def in_int8(draw: Draw, op: LiteOperator, int8: Int8, case: LiteCase) -> LiteCase | None:
    """None if the case is no ordinary one, before or after its inputs are rounded."""
    is_other_scale = draw.boolean(_OTHER_SCALE_PERCENT)
    case = replace(case, inputs=_quantised_inputs(draw, op, int8, case, is_other_scale))
    call = replace(op.kernel_case(case), inputs=real_inputs(case, op.weights, int8))
    real = op.kernel.expect(call)
    results = [
        Operand(right.values, each.dtype) for each, right in zip(real.outputs, real.right, strict=True)
    ]
    if real.status != OK or real.may_refuse or real.is_unusual or not is_ordinary(results):
        return None
    if int8.forms and form_of(real) not in int8.forms and not draw.boolean(_OTHER_FORM_PERCENT):
        return None
    usual = int8.usual_quant(case.params, case.inputs[0])
    types = []
    for result in results:
        if result.dtype != "float32" or int8.gives_floats:
            types.append(OutputType(result.dtype))
        elif usual:
            ((scale, zero_point),) = usual
            other = (
                (
                    scale * draw.choice((2, 1.5, 1)),
                    zero_point + draw.choice((0, 9 if zero_point < 0 else -9)),
                ),
            )
            types.append(OutputType("int8", other if is_other_scale else usual))
        else:
            stretch = draw.choice((1, 1, 1, 2, 0.5))
            types.append(OutputType("int8", (calibrated(draw, result.data, stretch, _finest(int8, case)),)))
    return replace(case, output_types=types)


def _quantised_inputs(
    draw: Draw, op: LiteOperator, int8: Int8, case: LiteCase, is_other_scale: bool
) -> list[Operand]:
    inputs = list(case.inputs)
    floats = [index for index in int8.inputs or range(len(inputs)) if inputs[index].dtype == "float32"]
    shares_one = not is_other_scale if int8.keeps_scale else not int8.bias and draw.boolean(25)
    shared = (calibrated(draw, np.concatenate([inputs[index].data.ravel() for index in floats])),)
    for index in floats:
        if int8.bias and index == 1:
            inputs[index] = _quantised_weight(draw, op, case, index)
        elif index == int8.bias:
            quant = quant_of_a_bias(inputs)
            bias = inputs[index].data
            by_channel = bias if bias.size == len(quant) or len(quant) == 1 else np.resize(bias, len(quant))
            inputs[index] = quantised(replace(inputs[index], data=by_channel), quant, -1, "int32")
        else:
            own = shared if shares_one else (calibrated(draw, inputs[index].data),)
            inputs[index] = reaching_the_ends(draw, quantised(inputs[index], own))
    return inputs


def _finest(int8: Int8, case: LiteCase) -> float:
    """A layer's multiplier is under 1, as integer arithmetic needs it."""
    scales = [max(quant)[0] for quant in map(quant_of, case.inputs) if quant]
    return 2 * scales[0] * scales[1] if int8.bias else max(scales) / _MOST_FINER
