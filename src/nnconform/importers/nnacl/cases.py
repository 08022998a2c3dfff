"""A call of NNACL as a case of the shape domain, and as one of the kernel domain."""

import numpy as np

from nnconform.core.case import Case, Json, Tensor
from nnconform.domains.fields import MAX_DATA
from nnconform.importers.node import Call, NotChecked, Operand, Operator
from nnconform.oracles.kernel import case as kernel
from nnconform.oracles.kernel.operator import PREFIX


def _tensor(operand: Operand) -> Tensor:
    if (operand.decides_shape or operand.must_have_data) and operand.array.size > MAX_DATA:
        raise NotChecked(f"its shape function reads a tensor past a case's limit of {MAX_DATA:,} values")
    data = tuple(operand.narrowed().ravel().tolist()) if operand.decides_shape else None
    if operand.must_have_data:
        data = (1,) * operand.array.size  # The real data may be a weight.
    return Tensor(operand.shape, operand.dtype, operand.format, data)


def shape_case(operator: Operator, call: Call) -> Case:
    return Case(operator.shape_function, call.params, list(map(_tensor, call.inputs)), len(call.outputs))


def _kernel_operand(operand: Operand) -> kernel.Operand:
    dtype = operand.kernel_dtype
    return kernel.Operand(np.asarray(operand.narrowed(), dtype, "C"), dtype, operand.constant, operand.format)


def kernel_name(operator: Operator) -> str:
    return PREFIX + operator.type


def kernel_case(operator: Operator, call: Call) -> kernel.KernelCase:
    inputs = list(map(_kernel_operand, call.inputs))
    return kernel.KernelCase(
        kernel_name(operator), call.params | call.kernel_params, inputs, len(call.outputs)
    )


def outline(op: str, call: Call) -> Json:
    """A case to show to a person: it has only the data that decides the shapes."""
    settings = {name: value for name, value in call.kernel_params.items() if not name.endswith("_val_")}
    params = call.params | settings if op.startswith(PREFIX) else call.params
    fields = Case(op, params, list(map(_tensor, call.inputs)), len(call.outputs)).to_json()
    return {name: value for name, value in fields.items() if (name, value) != ("outputs", 1)}
