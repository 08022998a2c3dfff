"""Elementwise operators, reductions, products, and the operators that make a tensor."""

import mindspore
import numpy as np
from mindspore import ops
from mindspore.ops.operations import math_ops

from authority.calls import call, floats, integer, integers, numbers, only_if, run, typed
from nnconform.core.dtypes import DTYPE_NAMES, MAX_RANK, sized

_ON_ALL_INPUTS = {
    "Arithmetic": ops.add,
    "ArithmeticCompare": ops.less,
    "CommonWithOneInput": ops.floor,
    "IsFinite": ops.isfinite,
    "CustomIsInf": ops.isinf,
    "Rank": ops.rank,
    "Size": ops.size,
    "Shape": ops.TensorShape,
    "RandomNormal": ops.randn_like,
}


@call(*_ON_ALL_INPUTS)
def on_all_inputs(case):
    return run(_ON_ALL_INPUTS[case.op], *map(floats, case.inputs))


@call("Common")
def absolute(case):
    return run(ops.abs, floats(case.inputs[0]))


@call("Addn")
def addn(case):
    return run(ops.addn, list(map(floats, case.inputs)))


@call("Power")
def power(case):
    base, *exponent = map(floats, case.inputs)
    return run(ops.pow, base, *exponent or [float(case.params["power_"])])


@call("Where", "Select")
def select(case):
    only_if(len(case.inputs) == 3 and case.output_count == 1)
    condition, *branches = case.inputs
    only_if(case.op == "Where" or condition.data is None)  # A constant one is Lite's control flow.
    return run(ops.select, typed(condition, "bool"), *map(floats, branches))


@call("Cast")
def cast(case):
    x, target = case.inputs
    name = sized(DTYPE_NAMES.get(integer(target), "string"))
    only_if(name != "string" and "complex" not in name)
    return run(ops.cast, typed(x), mindspore.pytype_to_dtype(np.dtype(name).type))


@call("Dropout")
def dropout(case):
    return run(ops.Dropout, floats(case.inputs[0]))[: case.output_count]


@call("Glu")
def glu(case):
    return run(ops.glu, floats(case.inputs[0]), case.params["axis_"])


@call("SoftMax", "LogSoftmax")
def softmax(case):
    primitive = ops.Softmax if case.op == "SoftMax" else ops.LogSoftmax
    return run(primitive, floats(case.inputs[0]), axis=case.params["axis_"])


@call("Reduce")
def reduce(case):
    x, *given = case.inputs
    only_if(not case.params["reduce_to_end_"])
    return run(
        ops.ReduceSum, floats(x), integers(given[0]) if given else (), keep_dims=case.params["keep_dims_"]
    )


@call("ArgMinMax")
def arg_max(case):
    params = case.params
    only_if(params["topk_"] == 1)
    outputs = run(
        ops.ArgMaxWithValue, floats(case.inputs[0]), axis=params["axis_"], keep_dims=params["keep_dims_"]
    )
    return outputs[: case.output_count]


@call("TopK")
def top_k(case):
    x, k = case.inputs
    return run(ops.topk, floats(x), integer(k), case.params["axis_"])


@call("Cumsum")
def cumsum(case):
    only_if(len(case.inputs) == 2)
    return run(ops.CumSum, floats(case.inputs[0]), integer(case.inputs[1]))


@call("Unique")
def unique(case):
    """Distinct elements reach the upper bound."""
    (x,) = case.inputs
    return run(ops.unique, np.arange(x.size, dtype="float32").reshape(x.shape))


@call("Matmul")
def matmul(case):
    only_if(len(case.inputs) == 2)
    a, b = map(floats, case.inputs)
    flags = {"transpose_a": case.params["a_transpose_"], "transpose_b": case.params["b_transpose_"]}
    if not any(flags.values()):
        return run(ops.matmul, a, b)
    only_if(min(a.ndim, b.ndim) >= 2)
    return run(ops.MatMul if a.ndim == b.ndim == 2 else ops.BatchMatMul, a, b, **flags)


@call("FullConnection")
def full_connection(case):
    x, params = case.inputs[0], case.params
    # The other forms flatten the input first, as TensorFlow Lite and Caffe do.
    only_if(params["use_axis_"] and 0 < params["axis_"] == x.rank - 1)
    only_if(params["has_bias_"] == (len(case.inputs) == 3))
    return run(ops.dense, *map(floats, case.inputs))


def one_value(array):
    """Lite stores a scalar as [1]."""
    return array.reshape(()) if array.shape == (1,) else array


@call("Range")
def range_(case):
    if len(case.inputs) == 1:
        return run(ops.range, *(case.params[field] for field in ("start_", "limit_", "delta_")))
    only_if(all(each.size == 1 for each in case.inputs))
    only_if(case.inputs[0].dtype != "float64")  # MindSpore would narrow it to float32.
    return run(ops.range, *(typed(each).reshape(()) for each in case.inputs))


@call("RaggedRange")
def ragged_range(case):
    return run(math_ops.RaggedRange, *map(typed, case.inputs), Tsplits=mindspore.int32)


@call("LinSpace")
def lin_space(case):
    start, stop, count = case.inputs
    return run(ops.LinSpace, one_value(floats(start)), one_value(floats(stop)), integer(count))


@call("Fill", "FillV2")
def fill(case):
    dims, value = case.inputs if case.op == "FillV2" else reversed(case.inputs)
    return run(ops.FillV2, numbers(dims), one_value(floats(value)))


@call("ConstantOfShape")
def constant_of_shape(case):
    return run(ops.zeros, numbers(case.inputs[0]))


@call("RandomStandardNormal", "UniformReal")
def random(case):
    return run(ops.UniformReal if case.op == "UniformReal" else ops.StandardNormal, numbers(case.inputs[0]))


@call("Rfft")
def rfft(case):
    (spectrum,) = run(ops.rfft, floats(case.inputs[0]), case.params["fft_length_"])
    return [np.stack([spectrum.real, spectrum.imag], -1) if spectrum.ndim < MAX_RANK else spectrum]
