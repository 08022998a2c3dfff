import numpy as np

from kernel_counterparts import counterpart, run
from kernel_counterparts.fused import finite, one

_MODES = ("Mean", "Max", "Min", "Prod", "Sum", "SumSquare", "L1", "Min", "L2")


@counterpart("ReduceFusion")
@finite
def reduce(case, x, axes=None):
    params, axes = case.params, None if axes is None else axes.astype(np.int64)
    if params.get("reduce_to_end_"):
        axes = np.arange(axes[0] % x.ndim, x.ndim)
    x = x.astype(np.int32) if x.dtype == bool else np.atleast_1d(x)
    return one(f"Reduce{_MODES[params['mode_']]}", x, axes) * (params.get("coeff") or 1)


@counterpart("ArgMaxFusion", "ArgMinFusion")
def extreme(case, x):
    params = case.params
    values, indices = run(
        "TopK", x, np.array([params["topk_"]]), outputs=2, axis=params["axis_"], largest="Max" in case.op
    )
    return [indices, values] if case.outputs == 2 else values if params["out_value_"] else indices


@counterpart("Softmax", "LogSoftmax")
@finite
def softmax(case, x):
    return one(case.op.removeprefix("kernel."), x, axis=case.params["axis_"])


@counterpart("NLLLoss")
def nll_loss(case, logits, labels, weights):
    reduction = ("sum", "mean", "none")[case.params["reduction_type_"]]
    loss = one("NegativeLogLikelihoodLoss", logits, labels.astype(np.int64), weights, reduction=reduction)
    return [loss, one("ReduceSum", one("Gather", weights, labels))]
