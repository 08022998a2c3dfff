"""What is drawn alike for every operator of Lite: dtype, quantisation, data, threads and an earlier run."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from nnconform.core.outcome import OK
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.oracles.kernel.rules import INVALID_CALL
from nnconform.oracles.lite.case import LiteCase, OutputType
from nnconform.oracles.lite.operator import INPUT_FORMATS, PREFIX, LiteOperator
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel import data
from nnconform.strategies.kernel.from_shapes import from_shape_generator
from nnconform.strategies.kernel.model_data import MODEL_DATA_PERCENT, as_in_a_model
from nnconform.strategies.lite import quantiser

MOST_THREADS = 4
_THREADED_PERCENT = 25
_RESIZED_PERCENT, _RESIZED_PERCENT_IF_SIZES_VARY = 15, 40
_OPTIONAL_DTYPE_PERCENT = 8
_INT8_PERCENT = 35
_INT8_WEIGHTS_PERCENT = 15
_ATTEMPTS = 4
_MOST_QUANTISED = 20_000
"""Elements. Quantised data has no formula, so a case file lists it."""

GENERATORS: dict[str, data.Generator] = {}
"""Their cases have the schema's fields as `params`."""
GROWING: set[str] = set()


def generator(*primitives: str, grows: bool = False) -> Callable[[data.Generator], data.Generator]:
    """One that `grows` makes a large case of a LargeDraw."""

    def register(function: data.Generator) -> data.Generator:
        GENERATORS.update({PREFIX + primitive: function for primitive in primitives})
        if grows:
            GROWING.update(PREFIX + primitive for primitive in primitives)
        return function

    return register


def draw_case(draw: Draw, op: LiteOperator) -> LiteCase:
    quantised = _quantised_case(draw, op)
    case = quantised or plain_case(draw, op, _dtype(draw, op))
    if not case.threads:
        case.threads = draw.integer(2, MOST_THREADS) if draw.boolean(_THREADED_PERCENT) else 1
    case.threads = min(case.threads, MOST_THREADS)
    if not quantised and draw.boolean(MODEL_DATA_PERCENT):
        return _with_model_data(draw, op, case)
    if draw.boolean(_RESIZED_PERCENT_IF_SIZES_VARY if _has_variable_sizes(case) else _RESIZED_PERCENT):
        earlier = data.resized(draw, case.inputs)
        if _fit_the_fields(earlier, case) and op.expect(replace(case, inputs=earlier)).status == OK:
            case.before, case.dynamic = [earlier], draw.boolean()
    return case


def _with_model_data(draw: Draw, op: LiteOperator, case: LiteCase) -> LiteCase:
    """Where the spec defines the operator for it. For a kernel's spec, `as_in_a_model` sees to that."""
    changed = replace(case, inputs=[as_in_a_model(draw, op.kernel, case.inputs[0]), *case.inputs[1:]])
    return case if op.has_own_spec and op.expect(changed).rule == INVALID_CALL else changed


def _has_variable_sizes(case: LiteCase) -> bool:
    """Whether an input of the model holds axes, sizes or indices for data of another type."""
    first, *others = case.inputs
    return first.dtype != "int32" and any(each.dtype == "int32" and not each.constant for each in others)


def _fit_the_fields(earlier: Sequence[Operand], case: LiteCase) -> bool:
    """A node that states its channels or its hidden size cannot have had weights of another shape."""
    if "in_channel" not in case.params and "hidden_size" not in case.params:
        return True
    return earlier[1].shape == case.inputs[1].shape and earlier[0].shape[-1] == case.inputs[0].shape[-1]


def _dtype(draw: Draw, op: LiteOperator) -> str:
    if op.optional_dtypes and draw.boolean(_OPTIONAL_DTYPE_PERCENT):
        return draw.choice(op.optional_dtypes)
    return draw.choice(op.dtypes) if len(op.dtypes) > 1 and draw.boolean(60) else op.dtypes[0]


def _quantised_case(draw: Draw, op: LiteOperator) -> LiteCase | None:
    int8 = op.int8 if op.int8 and op.int8.from_floats and draw.boolean(_INT8_PERCENT) else None
    if not int8 and not (op.weights and draw.boolean(_INT8_WEIGHTS_PERCENT)):
        return None
    for _ in range(_ATTEMPTS):
        real = plain_case(draw, op, "float32")
        is_small = sum(each.data.size for each in real.inputs) <= _MOST_QUANTISED
        if is_small and real.inputs[0].dtype == "float32" and quantiser.is_ordinary(real.inputs):
            case = (
                quantiser.in_int8(draw, op, int8, real)
                if int8
                else quantiser.with_int8_weights(draw, op, real)
            )
            if case:
                return case
    return None


def plain_case(draw: Draw, op: LiteOperator, dtype: str) -> LiteCase:
    if own := GENERATORS.get(op.name):
        drawn = own(draw, dtype)
    else:
        generate = data.GENERATORS.get(op.kernel.name)
        drawn = generate(draw, dtype) if generate else from_shape_generator(draw, op.relation.shape, dtype)
        drawn.params = op.relation.to_fields(drawn.params)
    case = LiteCase(op.name, drawn.params, _as_converted(drawn, dtype), drawn.outputs, drawn.threads)
    if isinstance(drawn, LiteCase):
        case.output_types = drawn.output_types
    elif op.kernel.sizes_outputs(case):  # Inference gives these outputs no type, so the file has to.
        case.output_types = [OutputType(each.dtype) for each in op.expect(case).outputs]
    return case


def _as_converted(case: KernelCase, dtype: str) -> list[Operand]:
    """As the converter writes them: in 32 bits, not all constant, and with no empty constant."""
    inputs = [each if each.data.size else replace(each, constant=False) for each in case.inputs]
    if dtype != "int64":
        inputs = [_narrowed(each) if each.dtype == "int64" else each for each in inputs]
    inputs = [_widened(each) if each.dtype == "float16" else each for each in inputs]
    if all(each.constant for each in inputs):
        inputs[0] = replace(inputs[0], constant=False)
    return [
        each if each.constant or each.format in INPUT_FORMATS else replace(each, format="NHWC")
        for each in inputs
    ]


def _widened(operand: Operand) -> Operand:
    return replace(operand, data=operand.data.astype(np.float32), dtype="float32")


def _narrowed(operand: Operand) -> Operand:
    limits = np.iinfo(np.int32)
    return replace(
        operand, data=np.asarray(operand.data.clip(limits.min, limits.max), np.int32), dtype="int32"
    )
