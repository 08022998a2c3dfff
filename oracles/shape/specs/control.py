"""Assertions, selection, and the control flow whose shapes only the run decides."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import MANY, operator
from nnconform.oracles.shape.rules import CODE_ONLY
from nnconform.oracles.shape.specs.shapes import broadcast
from nnconform.oracles.shape.specs.training import Rules, either_dtype, layout, one_value, stored_outputs

_CONDITION_RULES: Rules = {"condition-not-bool": "A condition that is not bool may be refused."}


@operator(
    "AssertOp",
    inputs=range(1, MANY + 1),
    outputs=(0, 1),
    authority="mindspore.ops.Assert; tf.debugging.Assert",
    rules={
        "shape": "An assertion has no result, so there is no shape to write.",
        "placeholder-output": Rule(
            "The output that Lite's kernel asks for but never fills holds one value, or is left as the model "
            "stores it.",
            CODE_ONLY,
        ),
        "condition-size": "The condition is one value.",
        **_CONDITION_RULES,
    },
)
def assert_op(call: Call) -> Sequence[Tensor]:
    condition = call.inputs[0]
    call.require("condition-size", condition.size == 1)
    call.may_refuse("condition-not-bool", condition.dtype != "bool")
    if not call.output_count:
        return []
    call.form("placeholder-output")
    call.also_allow(*stored_outputs(call))
    return one_value(call, ANY)


def _either(call: Call, first: Tensor, second: Tensor) -> Tensor:
    dtype = first.dtype
    if second.dtype != dtype:
        call.may_refuse("mixed-dtypes")
        dtype = either_dtype(call, "mixed-dtypes", first, second)
    return Tensor(first.shape, dtype, layout(first, second))


def _picks_rows(condition: Tensor, x: Tensor, y: Tensor) -> bool:
    return x.rank > 1 and x.shape == y.shape and condition.shape == x.shape[:1]


@operator(
    "Select",
    inputs=range(3, MANY + 1),
    outputs=range(1, MANY + 1),
    authority="mindspore.ops.select; numpy.where",
    shared=("empty-input",),
    rules={
        "shape": "A condition and two operands of one shape give that shape.",
        "broadcast": "Shapes that differ may be refused; otherwise all three broadcast.",
        "row-condition": Rule(
            "A vector with a value for each row of the operands may pick whole rows, or be refused.",
            "tf.raw_ops.Select",
        ),
        "incompatible-shapes": "Any other condition of several values broadcasts with both operands, and "
        "gives one output.",
        "branches": Rule(
            "A condition of one value picks the first or the second half of the other inputs.", CODE_ONLY
        ),
        "unequal-branches": Rule(
            "Where the halves differ in shape, the answer waits for the condition or is a refusal.", CODE_ONLY
        ),
        "mixed-dtypes": "Operands of different types may be refused; otherwise the result has either.",
        **_CONDITION_RULES,
    },
)
def select(call: Call) -> Sequence[Tensor]:
    count = call.output_count
    call.require("input-count", len(call.inputs) == 2 * count + 1)
    condition, if_true, if_false = call.inputs[0], call.inputs[1 : count + 1], call.inputs[count + 1 :]
    picks_a_half = condition.size == 1
    common = broadcast(*[tensor.shape for tensor in call.inputs]) if count == 1 else None
    picks_rows = count == 1 and not picks_a_half and _picks_rows(*call.inputs)
    call.require("incompatible-shapes", picks_a_half or picks_rows or common is not None)

    if picks_rows:
        call.may_refuse("row-condition")
    elif not picks_a_half:
        call.may_refuse("broadcast", any(tensor.shape != common for tensor in call.inputs))
    elif all(a.shape == b.shape for a, b in zip(if_true, if_false, strict=True)):
        call.form("branches")
    else:
        rule = "unequal-branches" if common is None else "broadcast"
        call.may_refuse(rule)
        call.may_defer(rule)
        if common is None and condition.data is None:
            call.defer(rule)
        if condition.data is not None and not condition.data[0]:
            if_true, if_false = if_false, if_true

    outputs = [_either(call, a, b) for a, b in zip(if_true, if_false, strict=True)]
    call.may_refuse("condition-not-bool", condition.dtype != "bool")
    if common is None or common == outputs[0].shape:
        return outputs
    if picks_rows or (picks_a_half and (condition.data is not None or call.is_in("branches"))):
        call.also_allow(*outputs)
    return [outputs[0].like(common, format=ANY)]


@operator(
    "Invalid",
    inputs=range(MANY + 1),
    outputs=range(MANY + 1),
    authority=CODE_ONLY,
    rules={
        "shape": "A call without outputs has nothing to infer, and may succeed, defer or be refused.",
        "decided-at-run-time": "Call, Switch, SwitchLayer and PartialFusion wait for their subgraph.",
    },
)
def invalid(call: Call) -> Sequence[Tensor]:
    call.may_refuse("input-count", not call.inputs)
    if call.output_count:
        call.defer("decided-at-run-time")
    call.may_refuse("output-count")
    call.may_defer("output-count")
    return []
