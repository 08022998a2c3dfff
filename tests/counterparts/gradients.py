"""Gradients computed with NumPy, or checked by running the forward operator."""

import numpy as np

from counterparts import array, counterpart, only_if, run_onnx


@counterpart("ActivationGrad", "CommonGrad", refuses=["gradient-shape"])
def relu_grad(case):
    dy, x = np.stack([array(tensor) for tensor in case.inputs])
    return [dy * (x > 0)]


@counterpart("DropoutGrad", refuses=["mask-size"])
def dropout_grad(case):
    dy, mask = map(array, case.inputs)
    return [dy * mask.reshape(dy.shape)]


def summed_back(dy, x):
    """The gradient of an operand that was broadcast."""
    leading = dy.sum(axis=tuple(range(dy.ndim - x.ndim)))
    return leading.sum(axis=tuple(axis for axis, dim in enumerate(x.shape) if dim == 1), keepdims=True)


@counterpart("AddSubGrad", "ArithmeticGrad", "MaxMinGrad", refuses=["gradient-shape"], dtypes=False)
def binary_grad(case):
    operands = [array(tensor) for tensor in case.inputs]
    dy = operands.pop(2 if case.op == "MaxMinGrad" else 0)
    _, dy = np.stack([np.add(*operands), dy])
    return [summed_back(dy, x) for x in operands]


@counterpart("BiasGrad", refuses=["scalar-input"], dtypes=False)
def bias_grad(case):
    dy = np.moveaxis(array(case.inputs[0]), -1, 0)
    return [dy.sum(axis=tuple(range(1, dy.ndim)))]


@counterpart("BnGrad", refuses=["channel-count"], dtypes=False)
def batch_norm_grad(case):
    _, x, scale, mean, variance, _ = (array(tensor, "float32") for tensor in case.inputs)
    only_if(x.size and (scale.ndim == 1 or scale.size != mean.size))
    axis = 1 if case.inputs[1].format == "NCHW" else -1
    (y,) = run_onnx("BatchNormalization", np.moveaxis(x, axis, 1), scale, scale, mean, variance, opset=15)
    per_channel = y.sum(axis=(0, *range(2, y.ndim)))
    return [np.moveaxis(y, 1, axis), per_channel, per_channel]


@counterpart("LayerNormGrad", refuses=["axis-out-of-range", "operand-size"], dtypes=False)
def layer_norm_grad(case):
    x, dy, variance, _, gamma = (array(tensor, "float32") for tensor in case.inputs)
    only_if(x.size)
    norm_axis, params_axis = (
        np.lib.array_utils.normalize_axis_index(case.params[name], x.ndim)
        for name in ("begin_norm_axis_", "begin_params_axis_")
    )
    scale = np.ones(x.shape[norm_axis:], "float32")
    y, mean = run_onnx("LayerNormalization", x, scale, outputs=2, axis=norm_axis, opset=17)
    dgamma, dbeta = (each.sum(axis=tuple(range(params_axis))) for each in (dy * y, dy))
    return [dy * gamma.reshape(dgamma.shape) / (variance.reshape(mean.shape) + 1), dgamma, dbeta]
