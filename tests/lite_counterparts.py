"""What ONNX Runtime or NumPy computes for the operators that only Lite has, and for quantised ones.

A counterpart takes a generated case and its inputs' arrays. It returns the outputs, or None for a case that
it cannot express.
"""

import numpy as np
import onnx
from counterparts import run_onnx as run

from nnconform.core.dtypes import DTYPE_NAMES
from nnconform.oracles.lite.case import quant_of

FLOAT, INT8 = {}, {}


def counterpart(table, *names):
    def register(function):
        table.update({f"lite.{name}": function for name in names})
        return function

    return register


def longs(values):
    return np.asarray(values, np.int64)


def nchw(x):
    return x.transpose(0, 3, 1, 2)


def nhwc(outputs):
    return [outputs[0].transpose(0, 2, 3, 1)]


def direction(case):
    return "bidirectional" if case.params["bidirectional"] else "forward"


@counterpart(FLOAT, "LSTM")
def lstm(case, x, *operands):
    if len(operands) == 3:
        h, c, flat = operands
        hidden = h.shape[2]
        w, r, bias = np.split(flat.ravel(), np.cumsum([4 * hidden * x.shape[2], 4 * hidden * hidden]))
        bias = np.concatenate([bias, np.zeros(8 * hidden - bias.size, np.float32)])

        def reordered(rows):
            i, f, g, o = np.split(rows.reshape(4 * hidden, -1), 4)
            return np.concatenate([i, o, f, g])[None]

        biases = np.concatenate([reordered(each).reshape(1, -1) for each in np.split(bias, 2)], 1)
        operands = reordered(w), reordered(r), biases, h, c
    if len(operands) == 6:
        return None
    w, r, bias, h, c = operands
    return run(
        "LSTM", x, w, r, bias, None, h, c, outputs=3, hidden_size=h.shape[2], direction=direction(case)
    )


@counterpart(FLOAT, "GRU")
def gru(case, x, w, r, bias, h, lengths=None):
    return run("GRU", x, w, r, bias, lengths, h, outputs=2, hidden_size=h.shape[2], direction=direction(case))


@counterpart(FLOAT, "Resize")
def resize(case, x, given=None):
    fields = case.params
    mode = fields["coordinate_transform_mode"].lower()
    rounding = {"ROUND_HALF_DOWN": "round_prefer_floor", "ROUND_HALF_UP": "round_prefer_ceil"}
    rounding |= {
        "FLOOR": "floor",
        "CEIL": "ceil",
        None: "floor" if mode == "asymmetric" else "round_prefer_ceil",
    }
    if given is not None and given.dtype == np.float32:
        if (np.floor(x.shape * given) == x.shape).all():
            return None  # ONNX Runtime copies an image whose size stays, whatever the scales.
        target = (given[[0, 3, 1, 2]],)
    else:
        new = (fields["new_height"], fields["new_width"]) if given is None else given[-3:][:2]
        target = (None, longs([len(x), x.shape[3], *new]))
    attributes = {
        "mode": fields["method"].lower(),
        "coordinate_transformation_mode": mode,
        "nearest_mode": rounding[fields.get("nearest_mode")],
        "cubic_coeff_a": fields.get("cubic_coeff", -0.75),
        "exclude_outside": fields.get("exclude_outside", 0),
    }
    return nhwc(run("Resize", nchw(x), None, *target, **attributes))


@counterpart(FLOAT, "Cast")
def cast(case, x, type_id):
    return run("Cast", x, to=onnx.helper.np_dtype_to_tensor_dtype(np.dtype(DTYPE_NAMES[type_id.item()])))


@counterpart(FLOAT, "DynamicQuant")
def dynamic_quant(case, x):
    if case.params["symmetric"]:
        return run("QuantizeLinear", x, np.abs(x).max() / np.float32(127), np.int8(0))
    return [run("DynamicQuantizeLinear", x, outputs=3)[0].astype(int) - 128]


@counterpart(FLOAT, "TopKFusion")
def top_k(case, x, k):
    return run("TopK", x, longs(k), outputs=2, axis=case.params["axis"], largest=case.params["largest"])


@counterpart(FLOAT, "CumSum")
def cum_sum(case, x, axis):
    return run("CumSum", x, axis.reshape(()), **{name: int(flag) for name, flag in case.params.items()})


@counterpart(FLOAT, "ReverseSequence")
def reverse_sequence(case, x, lengths):
    axes = case.params["batch_dim"], case.params["seq_dim"]
    (y,) = run("ReverseSequence", np.moveaxis(x, axes, (0, 1)), longs(lengths), batch_axis=0, time_axis=1)
    return [np.moveaxis(y, (0, 1), axes)]


@counterpart(FLOAT, "Split")
def split(case, x, given=None):
    sizes, axis = case.params.get("size_splits", given), case.params["axis"]
    if sizes is None:
        return run("Split", x, outputs=case.outputs, axis=axis, num_outputs=case.outputs)
    return None if -1 in sizes else run("Split", x, longs(sizes), outputs=case.outputs, axis=axis)


@counterpart(FLOAT, "Unstack")
def unstack(case, x):
    return run("Split", x, outputs=case.outputs, axis=case.params["axis"], num_outputs=case.outputs)


@counterpart(FLOAT, "BroadcastTo")
def broadcast_to(case, x, given=None):
    return run("Expand", x, np.abs(longs(case.params.get("shape", given))))


@counterpart(FLOAT, "ConstantOfShape")
def constant_of_shape(case, dims):
    value = np.array(case.params["value"], DTYPE_NAMES[case.params["data_type"]])
    return run("ConstantOfShape", longs(dims), value=onnx.numpy_helper.from_array(value))


@counterpart(FLOAT, "Select")
def select(case, condition, if_true, if_false):
    return run("Where", condition, if_true, if_false)


@counterpart(FLOAT, "ScatterNdUpdate")
def scatter_nd_update(case, x, indices, updates):
    return run("ScatterND", x, longs(indices), updates)


@counterpart(FLOAT, "TensorScatterAdd")
def tensor_scatter_add(case, x, indices, updates):
    return run("ScatterND", x, longs(indices), updates, reduction="add")


@counterpart(FLOAT, "ScatterNd")
def scatter_nd(case, indices, updates, dims):
    return tensor_scatter_add(case, np.zeros(dims, updates.dtype), indices, updates)


@counterpart(FLOAT, "UnsortedSegmentSum")
def unsorted_segment_sum(case, x, ids, count):
    zeros = np.zeros((count, *x.shape[ids.ndim :]), x.dtype)
    return None if ids.min() < 0 else tensor_scatter_add(case, zeros, ids[..., None], x)


@counterpart(FLOAT, "SparseToDense")
def sparse_to_dense(case, indices, dims, values, default):
    rows = longs(indices).reshape(-1, dims.size)
    return run("ScatterND", np.full(dims, default), rows, np.broadcast_to(values, len(rows)).copy())


@counterpart(FLOAT, "EmbeddingLookupFusion")
def embedding_lookup(case, *inputs):
    return None if case.params["max_norm"] else run("Gather", np.concatenate(inputs[:-1]), inputs[-1])


@counterpart(FLOAT, "SpaceToDepth")
def space_to_depth(case, x):
    return nhwc(run("SpaceToDepth", nchw(x), blocksize=case.params["block_size"]))


@counterpart(FLOAT, "SpaceToBatch")
def space_to_batch(case, x):
    padded, (down, across) = np.pad(x, [(0, 0), *case.params["paddings"], (0, 0)]), case.params["block_size"]
    return [
        np.concatenate([padded[:, row::down, column::across] for row, column in np.ndindex(down, across)])
    ]


@counterpart(FLOAT, "InstanceNorm")
def instance_norm(case, x, scale, bias):
    if case.inputs[0].format == "NCHW":
        return run("InstanceNormalization", x, scale, bias, **case.params)
    return nhwc(run("InstanceNormalization", nchw(x), scale, bias, **case.params))


@counterpart(FLOAT, "L2NormalizeFusion")
def l2_normalize(case, x):
    axes = case.params["axis"]
    if len(axes) > 1 or case.params["activation_type"] != "NO_ACTIVATION":
        return None
    is_clamped = (np.square(x.astype(float)).sum(axes[0]) < case.params["epsilon"]).any()
    return None if is_clamped else run("LpNormalization", x, axis=axes[0], p=2)


@counterpart(FLOAT, "GLU")
def glu(case, x):
    a, b = run("Split", x, outputs=2, axis=case.params["axis"], num_outputs=2)
    return [a * run("Sigmoid", b)[0]]


@counterpart(FLOAT, "ROIPooling")
def roi_pooling(case, x, regions):
    pooled = [case.params["pooled_h"], case.params["pooled_w"]]
    return nhwc(
        run("MaxRoiPool", nchw(x), regions, pooled_shape=pooled, spatial_scale=case.params["scale"], opset=21)
    )


def scale_and_zero_point(quant):
    scales, zero_points = np.array(quant).T.squeeze()
    return np.float32(scales), np.int8(zero_points)


def with_quant(case, index, data):
    return data, *scale_and_zero_point(quant_of(case.inputs[index]))


def output_quant(case):
    return scale_and_zero_point(case.output_types[0].quant)


def is_fused(case):
    return case.params["activation_type"] != "NO_ACTIVATION"


@counterpart(INT8, "AddFusion", "MulFusion")
def arithmetic(case, a, b):
    if is_fused(case):
        return None
    operator = "QLinear" + case.op.removeprefix("lite.").removesuffix("Fusion")
    inputs = (*with_quant(case, 0, a), *with_quant(case, 1, b), *output_quant(case))
    return run(operator, *inputs, domain="com.microsoft", opset=1)


@counterpart(INT8, "Conv2DFusion")
def convolution(case, x, weight, bias=None):
    fields = case.params
    if is_fused(case) or fields["pad_mode"] == "SAME":
        return None
    up, down, left, right = fields["pad_list"]
    inputs = (*with_quant(case, 0, nchw(x)), *with_quant(case, 1, nchw(weight)), *output_quant(case), bias)
    attributes = {"strides": fields["stride"], "dilations": fields["dilation"], "group": fields["group"]}
    return nhwc(run("QLinearConv", *inputs, pads=[up, left, down, right], **attributes))


@counterpart(INT8, "FullConnection")
def full_connection(case, x, weight, bias=None):
    if is_fused(case):
        return None
    rows, filters = x.reshape(-1, weight.shape[1], 1, 1), weight[..., None, None]
    (y,) = run(
        "QLinearConv", *with_quant(case, 0, rows), *with_quant(case, 1, filters), *output_quant(case), bias
    )
    return [y.reshape(*x.shape[: case.params["axis"]], -1) if case.params["use_axis"] else y]


@counterpart(INT8, "QuantDTypeCast")
def quant_dtype_cast(case, x):
    real = run("DequantizeLinear", *with_quant(case, 0, x)) if quant_of(case.inputs[0]) else [x]
    return run("QuantizeLinear", *real, *output_quant(case)) if case.output_types[0].quant else real
