import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


@counterpart("SoftMax", "LogSoftmax", refuses=["axis-equals-rank", "axis-out-of-range"], dtypes=False)
def softmax(case):
    op_type = "Softmax" if case.op == "SoftMax" else "LogSoftmax"
    return run_onnx(op_type, array(case.inputs[0], "float32"), axis=case.params["axis_"])


@counterpart("LayerNorm", refuses=["norm-axis-out-of-range", "scale-shape"])
def layer_norm(case):
    x, *affine = map(array, case.inputs)
    axis = case.params["begin_norm_axis_"]
    only_if(axis == case.params["begin_params_axis_"] or not -x.ndim <= axis < x.ndim)
    only_if(x.dtype.kind == "f")
    affine = affine or [np.ones(x.shape[axis:], x.dtype)]
    return run_onnx("LayerNormalization", x, *affine, axis=axis, outputs=case.outputs)


def channels_first(case):
    """The inputs as ONNX takes them, and whether the channels had to be moved for that."""
    x, *per_channel = (array(tensor, "float32") for tensor in case.inputs)
    moved = x.ndim == 4 and case.inputs[0].format == "NHWC"
    return [np.moveaxis(x, -1, 1) if moved else x, *per_channel], moved


@counterpart("InstanceNorm", refuses=["channel-count", "input-rank"], dtypes=False)
def instance_norm(case):
    inputs, moved = channels_first(case)
    only_if(inputs[0].size)
    (y,) = run_onnx("InstanceNormalization", *inputs)
    return [np.moveaxis(y, 1, -1) if moved or case.inputs[0].format == "NC4HW4" else y]


@counterpart("FusedBatchNorm", refuses=["channel-count"], dtypes=False)
def fused_batch_norm(case):
    inputs, moved = channels_first(case)
    only_if(inputs[0].size and case.outputs in (1, 3))
    y, *running = run_onnx(
        "BatchNormalization", *inputs, outputs=case.outputs, training_mode=int(case.outputs == 3)
    )
    return [np.moveaxis(y, 1, -1) if moved else y, *running]
