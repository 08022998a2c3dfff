import numpy as np

from counterparts import array, counterpart, only_if, run_onnx

REDUCTIONS = {0: "sum", 1: "mean", 2: "none"}


@counterpart("BinaryCrossEntropy", refuses=["weight-shape"], dtypes=False)
def binary_cross_entropy(case):
    logits, labels, *weights = (array(tensor, "float32") + 0.5 for tensor in case.inputs)
    loss = np.array(-labels * np.log(logits) - (1 - labels) * np.log(1 - logits))
    for weight in weights:
        loss *= weight
    return [loss if REDUCTIONS[case.params["reduction"]] == "none" else loss.sum()]


def nll(case, logits, labels, weight):
    only_if(logits.size and logits.rank == 2)
    (loss,) = run_onnx(
        "NegativeLogLikelihoodLoss",
        *(array(logits, "float32"), array(labels, "int64"), array(weight, "float32")),
        reduction=REDUCTIONS[case.params["reduction_type_"]],
    )
    return loss


@counterpart("NLLLoss", dtypes=False)
def nll_loss(case):
    _, labels, weight = case.inputs
    return [nll(case, *case.inputs), array(weight)[array(labels)].sum()]


@counterpart("NLLLossGrad", refuses=["gradient-size"], dtypes=False)
def nll_loss_grad(case):
    logits, gradient, labels, weight, _ = case.inputs
    gradient = array(gradient).reshape(nll(case, logits, labels, weight).shape)
    picked = np.arange(weight.size) == array(labels)[:, None]
    return [-1.0 * picked * array(weight) * gradient[..., None]]


def log_softmax(logits):
    only_if(logits.size)
    return run_onnx("LogSoftmax", array(logits, "float32"), axis=1)[0]


@counterpart("SoftmaxCrossEntropy", dtypes=False)
def softmax_cross_entropy(case):
    logs, labels = log_softmax(case.inputs[0]), array(case.inputs[1])
    return [-(labels * logs).sum(axis=1), np.exp(logs) - labels][: case.output_count]


@counterpart("SparseSoftmaxCrossEntropyWithLogits", refuses=["label-count"], dtypes=False)
def sparse_softmax_cross_entropy(case):
    logs = log_softmax(case.inputs[0])
    labels = array(case.inputs[1], "int64").reshape(len(logs))
    if case.params["is_grad_"]:
        return [np.exp(logs) - (np.arange(logs.shape[1]) == labels[:, None])]
    return run_onnx("SoftmaxCrossEntropyLoss", array(case.inputs[0], "float32"), labels)
