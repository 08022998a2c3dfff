"""Binary, softmax and negative log likelihood losses."""

from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import DIM_INFERRED_AGAIN, INFERRED_AGAIN
from nnconform.oracles.shape.specs.shapes import broadcast
from nnconform.oracles.shape.specs.training import (
    FLOAT_RULES,
    RESHAPED_RULES,
    Rules,
    either_dtype,
    one_value,
    prefer_floats,
    require_elements,
    shaped_like,
)

SUM, MEAN, NO_REDUCTION = range(3)

_REDUCTION_RULES: Rules = {
    "unknown-reduction": Rule("A reduction other than sum, mean or none is refused.", "Lite's schema")
}
_CLASS_RULES: Rules = {
    "logits-rank": "Logits that are not [batch, classes] are refused.",
    "label-count": "There is one label for each row of the logits.",
    "labels-not-int32": "Labels of a type other than int32 may be refused.",
}
_NLL_RULES: Rules = {
    **_CLASS_RULES,
    "weight-count": "There is one weight for each class.",
    "unbatched": Rule("Logits of [classes] with one label may be refused.", "torch.nn.NLLLoss"),
    **_REDUCTION_RULES,
    **FLOAT_RULES,
}


def _is_reduced(call: Call, field: str) -> bool:
    call.require("unknown-reduction", call.param(field) in (SUM, MEAN, NO_REDUCTION))
    return bool(call.param(field) != NO_REDUCTION)


@operator(
    "BinaryCrossEntropy",
    struct="BinaryCrossEntropyParameter",
    inputs=(2, 3),
    authority="mindspore.ops.BinaryCrossEntropy",
    shared=("empty-input",),
    screened=INFERRED_AGAIN,
    rules={
        "shape": "Without a reduction, the loss has the shape of the logits.",
        "reduced": "A sum or mean is one value, of the shape [] or [1].",
        "labels-shape": "The labels have the shape of the logits.",
        "weight-shape": "A weight that does not broadcast to the logits is refused.",
        "broadcast-weight": Rule(
            "A weight that only broadcasts to the logits may be refused.", "torch.nn.BCELoss"
        ),
        **_REDUCTION_RULES,
        **FLOAT_RULES,
    },
)
def binary_cross_entropy(call: Call) -> Sequence[Tensor]:
    logits, labels, *weights = call.inputs
    reduced = _is_reduced(call, "reduction")
    call.require("labels-shape", labels.shape == logits.shape)
    if weights and weights[0].shape != logits.shape:
        call.require("weight-shape", broadcast(weights[0].shape, logits.shape) == logits.shape)
        call.may_refuse("broadcast-weight")
    prefer_floats(call, *call.inputs)
    if reduced:
        call.form("reduced")
        return one_value(call, logits.dtype)
    return [shaped_like(logits, labels)]


def _nll_loss_shape(call: Call, logits: Tensor, labels: Tensor, weight: Tensor) -> Shape:
    reduced = _is_reduced(call, "reduction_type_")
    call.require("logits-rank", logits.rank in (1, 2))
    unbatched = logits.rank == 1
    call.require("label-count", labels.shape in (((), (1,)) if unbatched else (logits.shape[:1],)))
    call.require("weight-count", weight.shape == logits.shape[-1:])
    call.may_refuse("unbatched", unbatched)
    call.may_refuse("labels-not-int32", labels.dtype != "int32")
    prefer_floats(call, logits, weight)
    return () if reduced or unbatched else labels.shape


@operator(
    "NLLLoss",
    struct="NLLLossParameter",
    inputs=3,
    outputs=2,
    authority="mindspore.ops.NLLLoss",
    shared=("empty-input",),
    screened=DIM_INFERRED_AGAIN,
    rules={
        "shape": "The loss is [batch], or a scalar once reduced; the total weight is a scalar.",
        **_NLL_RULES,
    },
)
def nll_loss(call: Call) -> Sequence[Tensor]:
    logits, labels, weight = call.inputs
    loss = logits.like(_nll_loss_shape(call, logits, labels, weight), format=ANY)
    dtype = weight.dtype
    if dtype != logits.dtype:
        dtype = either_dtype(call, "other-dtype", weight, logits)
    return [loss, Tensor((), dtype, ANY)]


@operator(
    "NLLLossGrad",
    struct="NLLLossParameter",
    inputs=5,
    authority="the operands and results of mindspore.ops.NLLLoss, whose gradient primitive checks none",
    shared=("empty-input",),
    screened=DIM_INFERRED_AGAIN,
    rules={
        "shape": "The gradient has the shape of the logits.",
        "gradient-size": "The incoming gradient has a value for each value of the loss.",
        "total-weight-size": "The total weight is one value.",
        **_NLL_RULES,
        **RESHAPED_RULES,
    },
)
def nll_loss_grad(call: Call) -> Sequence[Tensor]:
    logits, loss_gradient, labels, weight, total_weight = call.inputs
    require_elements(call, "gradient-size", _nll_loss_shape(call, logits, labels, weight), loss_gradient)
    require_elements(call, "total-weight-size", (), total_weight)
    return [shaped_like(logits)]


@operator(
    "SoftmaxCrossEntropy",
    inputs=2,
    outputs=(1, 2),
    authority="mindspore.ops.SoftmaxCrossEntropyWithLogits; tf.raw_ops.SoftmaxCrossEntropyWithLogits",
    shared=("empty-input",),
    screened=INFERRED_AGAIN,
    rules={
        "shape": "The loss has one value for each row of the logits: [batch], or [batch, 1] as in Lite.",
        "logits-gradient": "A second output has the shape of the logits.",
        "logits-rank": _CLASS_RULES["logits-rank"],
        "labels-shape": Rule(
            "The labels have the shape of the logits.", "mindspore.ops.SoftmaxCrossEntropyWithLogits"
        ),
        **FLOAT_RULES,
    },
)
def softmax_cross_entropy(call: Call) -> Sequence[Tensor]:
    logits, labels = call.inputs
    call.require("logits-rank", logits.rank == 2)
    call.require("labels-shape", labels.shape == logits.shape)
    prefer_floats(call, logits, labels)
    batch = logits.shape[0]
    gradient = logits.like([call.decide("logits-gradient", dim) for dim in logits.shape], format=ANY)
    gradients = [gradient] * (call.output_count - 1)
    call.also_allow(logits.like((batch, 1), format=ANY), *gradients)
    return [logits.like((batch,), format=ANY), *gradients]


@operator(
    "SparseSoftmaxCrossEntropyWithLogits",
    struct="SoftmaxCrossEntropyParameter",
    inputs=2,
    authority="mindspore.ops.SparseSoftmaxCrossEntropyWithLogits",
    shared=("empty-input",),
    screened=INFERRED_AGAIN,
    rules={
        "shape": "The loss is one value, of the shape [] or [1].",
        "logits-gradient": "With is_grad_, the output has the shape of the logits.",
        **_CLASS_RULES,
        **RESHAPED_RULES,
        **FLOAT_RULES,
    },
)
def sparse_softmax_cross_entropy(call: Call) -> Sequence[Tensor]:
    logits, labels = call.inputs
    call.require("logits-rank", logits.rank == 2)
    require_elements(call, "label-count", logits.shape[:1], labels)
    call.may_refuse("labels-not-int32", labels.dtype != "int32")
    prefer_floats(call, logits)
    if call.param("is_grad_"):
        call.form("logits-gradient")
        return [shaped_like(logits)]
    return one_value(call, logits.dtype)
