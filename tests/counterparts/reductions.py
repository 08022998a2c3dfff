import numpy as np

from counterparts import array, counterpart, only_if, run_onnx
from nnconform.core.dtypes import INT32_MIN


@counterpart("Reduce", refuses=["axis-out-of-range", "to-end-axis-out-of-range", "axis-beyond-int32"])
def reduce(case):
    x = array(case.inputs[0])
    axes = tuple(int(axis) for given in case.inputs[1:] for axis in given.data)
    if case.params["reduce_to_end_"]:
        axes = tuple(range(np.lib.array_utils.normalize_axis_index(axes[0], x.ndim), x.ndim))
    return [np.sum(x, axes or None, x.dtype, keepdims=case.params["keep_dims_"])]


@counterpart("ArgMinMax", refuses=["axis-out-of-range", "empty-axis", "topk-above-dim"])
def arg_max(case):
    x, axis, count = array(case.inputs[0]), case.params["axis_"], case.params["topk_"]
    only_if(axis != INT32_MIN)  # NumPy takes this axis to mean "flattened".
    if count == 1:
        indices, values = (pick(x, axis, keepdims=case.params["keep_dims_"]) for pick in (np.argmax, np.max))
    else:
        _, indices = run_onnx("TopK", x.astype("float32"), [count], outputs=2, axis=axis)
        values = np.take_along_axis(x, indices, axis)
    if case.outputs == 2:
        return [indices.astype("int32"), values]
    return [values if case.params["out_value_"] else indices.astype("int32")]


@counterpart("TopK", refuses=["negative-k", "k-above-dim", "axis-out-of-range"], dtypes=False)
def top_k(case):
    x, k = case.inputs
    return run_onnx("TopK", array(x, "float32"), [int(k.data[0])], outputs=2, axis=case.params["axis_"])


@counterpart("Cumsum", refuses=["axis-out-of-range"])
def cumsum(case):
    only_if(len(case.inputs) == 2)
    x, axis = map(array, case.inputs)
    only_if(axis.item() != INT32_MIN)  # NumPy takes this axis to mean "flattened".
    return [np.cumsum(x, axis.item(), x.dtype)]


@counterpart("Unique", dtypes=False)
def unique(case):
    """Distinct elements reach the upper bound."""
    (x,) = case.inputs
    return np.unique(np.arange(x.size).reshape(x.shape), return_inverse=True)
