"""Optimisers and assignments, which update their first input in place."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION, NO_KERNEL
from nnconform.oracles.shape.specs.shapes import broadcast
from nnconform.oracles.shape.specs.training import (
    FLOAT_RULES,
    RESHAPED_RULES,
    Rules,
    prefer_floats,
    require_elements,
    shaped_like,
    stored_outputs,
)

_UPDATE_RULES: Rules = {
    "shape": "The output has the variable's shape, or is Lite's placeholder of the shape [1].",
    "no-output": Rule("The update is in place, so a call without outputs succeeds or is refused.", CODE_ONLY),
    "operand-size": "What is combined with the variable has as many elements as it has.",
    "huge-tensor": Rule(
        "A variable of more than 2^31-1 elements may be refused; with an operand of another size it must be.",
        CONVENTION,
        overflow=True,
    ),
    **RESHAPED_RULES,
    **FLOAT_RULES,
}
_OPTIMISER_RULES: Rules = {**_UPDATE_RULES, "hyperparameter-size": "Each hyperparameter is one value."}
_ADAM_RULES: Rules = {
    **_OPTIMISER_RULES,
    "moment-outputs": "Two more outputs are like the moments, or are left as the model stores them, or are "
    "refused.",
}


def _update(
    call: Call, variable: Tensor, operands: Sequence[Tensor], hyperparameters: Sequence[Tensor] = ()
) -> Sequence[Tensor]:
    call.require("hyperparameter-size", all(each.size == 1 for each in hyperparameters))
    rule = "huge-tensor" if variable.size > INT32_MAX else "operand-size"
    require_elements(call, rule, variable.shape, *operands)
    call.may_refuse("reshaped-operand", any(each.rank > 1 for each in hyperparameters))
    prefer_floats(call, variable, *operands)
    if not call.output_count:
        call.may_refuse("no-output")
        return []
    call.also_allow(variable.like([1], format=ANY), *stored_outputs(call)[1:])
    return [shaped_like(variable)]


def _update_with_moments(call: Call, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    variable, m, v, *hyperparameters, gradient = inputs
    outputs = _update(call, variable, (m, v, gradient), hyperparameters)
    if call.output_count < 3:
        return outputs
    call.may_refuse("moment-outputs")
    return [*outputs, shaped_like(m), shaped_like(v)]


@operator(
    "Adam",
    inputs=10,
    outputs=(0, 1, 3),
    authority="mindspore.ops.Adam",
    shared=("empty-input",),
    rules=_ADAM_RULES,
)
def adam(call: Call) -> Sequence[Tensor]:
    return _update_with_moments(call, call.inputs)


@operator(
    "AdamWeightDecay",
    inputs=(9, 10),
    outputs=(0, 1, 3),
    authority="mindspore.ops.AdamWeightDecay",
    shared=("empty-input",),
    rules={
        **_ADAM_RULES,
        "nine-inputs": "The operator takes nine inputs: the variable, two moments, five hyperparameters and "
        "the gradient.",
        "tenth-input": Rule("An input after the documented nine is ignored or refused.", CODE_ONLY),
    },
)
def adam_weight_decay(call: Call) -> Sequence[Tensor]:
    if len(call.inputs) == 9:
        call.form("nine-inputs")
    outputs = _update_with_moments(call, call.inputs[:9])
    call.may_refuse("tenth-input", len(call.inputs) == 10)
    return outputs


@operator(
    "ApplyMomentum",
    inputs=5,
    outputs=(0, 1),
    authority="mindspore.ops.ApplyMomentum",
    shared=("empty-input",),
    rules=_OPTIMISER_RULES,
)
def apply_momentum(call: Call) -> Sequence[Tensor]:
    variable, accumulation, learning_rate, gradient, momentum = call.inputs
    return _update(call, variable, (accumulation, gradient), (learning_rate, momentum))


@operator(
    "Sgd",
    inputs=6,
    outputs=(0, 1),
    authority="mindspore.ops.SGD",
    shared=("empty-input",),
    rules={
        **_OPTIMISER_RULES,
        "stat-shape": "A stat of another shape than the variable's may be refused; Lite reads one value.",
    },
)
def sgd(call: Call) -> Sequence[Tensor]:
    variable, gradient, learning_rate, accumulation, momentum, stat = call.inputs
    outputs = _update(call, variable, (gradient, accumulation), (learning_rate, momentum))
    call.may_refuse("stat-shape", stat.shape != variable.shape)
    return outputs


@operator(
    "Assign",
    inputs=2,
    outputs=(0, 1),
    authority="mindspore.ops.Assign",
    shared=("empty-input",),
    rules=_UPDATE_RULES,
)
def assign(call: Call) -> Sequence[Tensor]:
    variable, value = call.inputs
    return _update(call, variable, (value,))


@operator(
    "AssignAdd",
    inputs=2,
    authority="mindspore.ops.AssignAdd",
    shared=("empty-input",),
    screened=NO_KERNEL,
    rules={
        "shape": "The output has the variable's shape.",
        "operand-size": "A value that neither has the variable's size nor broadcasts to it is refused.",
        "broadcast-value": "A value that only broadcasts to the variable may be refused.",
        **RESHAPED_RULES,
        **FLOAT_RULES,
    },
)
def assign_add(call: Call) -> Sequence[Tensor]:
    variable, value = call.inputs
    if broadcast(variable.shape, value.shape) == variable.shape:
        call.may_refuse("broadcast-value", value.shape != variable.shape)
    else:
        require_elements(call, "operand-size", variable.shape, value)
    prefer_floats(call, variable, value)
    return [shaped_like(variable)]
