"""Losses, optimisers, gradients and recurrent layers."""

from mindspore import ops
from mindspore.ops.operations import _grad_ops as grad_ops

from authority.calls import Variable, call, floats, in_one_type, integers, numbers, only_if, run, typed
from authority.calls.layout import masks

_REDUCTIONS = {0: "sum", 1: "mean", 2: "none"}
_OPTIMISERS = {
    "Adam": (ops.Adam, (0, 1, 2)),
    "AdamWeightDecay": (ops.AdamWeightDecay, (0, 1, 2)),
    "ApplyMomentum": (ops.ApplyMomentum, (0, 1)),
    "Sgd": (ops.SGD, (0, 3, 5)),
}
"""Each primitive, and the inputs that it updates."""


def reduction(case, field):
    only_if(case.params[field] in _REDUCTIONS)
    return _REDUCTIONS[case.params[field]]


@call("BinaryCrossEntropy")
def binary_cross_entropy(case):
    logits, labels, *weight = map(floats, case.inputs)
    return run(
        ops.BinaryCrossEntropy, logits, labels, *weight or [None], reduction=reduction(case, "reduction")
    )


@call("NLLLoss")
def nll_loss(case):
    logits, labels, weight = case.inputs
    operands = floats(logits), typed(labels, "int32"), floats(weight)
    return run(ops.NLLLoss, *operands, reduction=reduction(case, "reduction_type_"))


@call("NLLLossGrad")
def nll_loss_grad(case):
    operands = [typed(each, "int32" if index == 2 else "float32") for index, each in enumerate(case.inputs)]
    return run(grad_ops.NLLLossGrad, *operands, reduction=reduction(case, "reduction_type_"))


@call("SoftmaxCrossEntropy")
def softmax_cross_entropy(case):
    return run(ops.SoftmaxCrossEntropyWithLogits, *map(floats, case.inputs))[: case.output_count]


@call("SparseSoftmaxCrossEntropyWithLogits")
def sparse_softmax_cross_entropy(case):
    logits, labels = case.inputs
    operands = floats(logits), typed(labels, "int32")
    return run(ops.SparseSoftmaxCrossEntropyWithLogits, *operands, is_grad=case.params["is_grad_"])


@call(*_OPTIMISERS)
def optimiser(case):
    primitive, updated = _OPTIMISERS[case.op]
    inputs = case.inputs[:9] if case.op == "AdamWeightDecay" else case.inputs
    operands = [Variable(floats(each)) if i in updated else floats(each) for i, each in enumerate(inputs)]
    outputs = run(primitive, *operands)
    only_if(case.output_count <= len(outputs))
    return outputs[: case.output_count]


@call("Assign", "AssignAdd")
def assign(case):
    variable, value = in_one_type(*case.inputs)
    return run(getattr(ops, case.op), Variable(variable), value)[: case.output_count]


@call("ActivationGrad")
def activation_grad(case):
    return run(grad_ops.ReluGrad, *map(floats, case.inputs))


@call("CommonGrad")
def common_grad(case):
    return run(grad_ops.AbsGrad, *map(floats, case.inputs))


@call("DropoutGrad")
def dropout_grad(case):
    return run(grad_ops.DropoutGrad, *map(floats, case.inputs))


@call("MaxMinGrad")
def maximum_grad(case):
    return run(grad_ops.MaximumGrad, *map(floats, case.inputs))


@call("FlattenGrad")
def flatten_grad(case):
    return run(grad_ops.FlattenGrad, floats(case.inputs[0]), numbers(case.inputs[1]))


@call("StridedSliceGrad")
def strided_slice_grad(case):
    dy, *vectors = case.inputs
    only_if(all(each.rank == 1 for each in vectors))
    return run(grad_ops.StridedSliceGrad, floats(dy), *map(integers, vectors), **masks(case.params))


@call("Lstm")
def lstm(case):
    only_if(len(case.inputs) == 4 and case.output_count == 3)  # The other forms are ONNX's.
    x, h, c, _ = case.inputs
    only_if(x.rank == h.rank == c.rank == 3)
    directions = 1 + case.params["bidirectional_"]
    attributes = {
        "input_size": x.shape[2],
        "hidden_size": c.shape[2],
        "num_layers": max(h.shape[0] // directions, 1),
        "has_bias": True,
        "bidirectional": case.params["bidirectional_"],
        "dropout": 0.0,
        "proj_size": h.shape[2] if h.shape[2] != c.shape[2] else 0,
    }
    return run(ops.LSTM, *map(floats, case.inputs), **attributes)[:3]
