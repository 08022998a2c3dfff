"""Turns the case of a shape function or a kernel into models of one node that make the same call."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import Case, Inputs, Tensor
from nnconform.core.dtypes import DTYPES
from nnconform.core.expectation import Expectation
from nnconform.core.outcome import DEFER
from nnconform.oracles.kernel.case import NUMPY_TYPES, KernelCase, Operand
from nnconform.oracles.kernel.operator import PREFIX as KERNEL_PREFIX
from nnconform.oracles.kernel.operator import Kernel
from nnconform.oracles.kernel.trial import UNKNOWN_SHAPES
from nnconform.oracles.lite.case import LiteCase, OutputType
from nnconform.oracles.lite.operator import OPERATORS, PREFIX
from nnconform.oracles.lite.table import RELATIONS
from nnconform.oracles.shape.operator import Operator

MOST_ELEMENTS = 1 << 25
"""A model with a larger tensor is only built."""
_MOST_GIVEN_TO_THE_SPEC = 1024
_MOST_TYPES = 3
"""Of the operator types that share a shape function."""
UNKNOWN_AT_FIRST = (UNKNOWN_SHAPES, "dynamic-shape")
"""The rules of a kernel that is made before its sizes are known."""


class Replay(NamedTuple):
    model: LiteCase
    expectation: Expectation
    """Of the call that the loader makes of the model, by the finding's own spec."""


def _falls_under(expectation: Expectation, rule: str) -> bool:
    """A model can lose what the case was about, where the schema has no field for a parameter."""
    return rule.startswith("reuse") or rule in (expectation.rule, *expectation.reached, *expectation.regions)


def _with_a_graph_input(inputs: Sequence[Operand]) -> list[Operand]:
    first, *others = inputs
    return [replace(first, constant=False) if all(each.constant for each in inputs) else first, *others]


def of_kernel_case(op: Kernel, case: KernelCase, rule: str) -> Iterator[Replay]:
    if not (relation := RELATIONS.get(op.name.removeprefix(KERNEL_PREFIX))):
        return
    fields = relation.to_fields(case.params)
    *before, inputs = map(_with_a_graph_input, (*case.before, case.inputs))
    expectation = op.expect(replace(case, params=relation.to_params(fields), inputs=inputs))
    model = LiteCase(PREFIX + relation.primitive, fields, inputs, case.outputs, case.threads, before)
    model.output_types = _output_types(expectation, inputs, case.outputs)
    if (
        _falls_under(expectation, rule)
        or rule not in op.rules
        or rule in (*UNKNOWN_AT_FIRST, "inputs-unchanged")
    ):
        yield Replay(model, expectation)


def of_shape_case(op: Operator, case: Case, rule: str) -> Iterator[Replay]:
    calls = _with_data(op, case)
    if not calls or not case.output_count:
        return
    relations = [relation for relation in RELATIONS.values() if relation.shape == op.name]
    relations.sort(key=lambda relation: PREFIX + relation.primitive not in OPERATORS)
    *before, inputs = calls
    tensors = [each.as_tensor(with_data=each.data.size <= _MOST_GIVEN_TO_THE_SPEC) for each in inputs]
    for relation in relations[:_MOST_TYPES]:
        fields = relation.to_fields(case.params or {})
        call = Case(op.name, relation.to_params(fields), tensors, case.output_count)
        expectation = op.expect(call)
        if _falls_under(expectation, rule) or rule in ("unknown-value", "dtype"):
            model = LiteCase(PREFIX + relation.primitive, fields, inputs, case.output_count, 1, before)
            model.output_types = _output_types(expectation, inputs, case.output_count)
            yield Replay(model, expectation)


def _output_types(expectation: Expectation, inputs: Sequence[Operand], count: int) -> list[OutputType]:
    known = [str(each.dtype) for each in expectation.outputs if each.dtype in DTYPES]
    return [OutputType(dtype) for dtype in (known + [inputs[0].dtype] * count)[:count]]


def _fits_a_model(inputs: Inputs | None) -> bool:
    return bool(inputs) and all(
        tensor is not None
        and tensor.dtype in NUMPY_TYPES
        and min(tensor.shape, default=0) >= 0
        and math.prod(filter(None, tensor.shape)) < 2**56  # NumPy can then describe it.
        for tensor in inputs or ()
    )


def _with_data(op: Operator, case: Case) -> list[list[Operand]]:
    """The inputs of each call. A tensor is constant if it stays the same, and is given or is a weight."""
    if not all(_fits_a_model(inputs) for inputs in (*case.before, case.inputs)):
        return []
    calls = cast("Sequence[Sequence[Tensor]]", (*case.before, case.inputs))
    if len(set(map(len, calls))) > 1:
        return []
    has_weights = op.expect(case).status != DEFER
    constants = [
        len(set(tensors)) == 1
        and 0 < tensors[0].size <= MOST_ELEMENTS
        and (tensors[0].data is not None or (has_weights and index > 0))
        for index, tensors in enumerate(zip(*calls, strict=True))
    ]
    return [_with_a_graph_input(list(map(_operand, inputs, constants))) for inputs in calls]


def _operand(tensor: Tensor, constant: bool) -> Operand:
    """Made-up floats are small, positive and unlike their neighbours. Integers are 0, a valid index."""
    dtype = NUMPY_TYPES[tensor.dtype]
    if math.prod(filter(None, tensor.shape)) > MOST_ELEMENTS:
        return Operand(np.broadcast_to(dtype.type(), tensor.shape), tensor.dtype, constant, tensor.format)
    if tensor.data is not None:
        data = np.array(tensor.data, dtype)
    elif dtype.kind == "f":
        data = np.resize(np.arange(1, 98, dtype=dtype) / 64, tensor.size)
    else:
        data = np.zeros(tensor.size, dtype)
    return Operand(data.reshape(tensor.shape), tensor.dtype, constant, tensor.format)
