"""What an ONNX graph takes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, TypeProto, helper

from nnconform.core.errors import CannotRun
from nnconform.importers.given import MOST_ELEMENTS
from nnconform.importers.made_up import Array, Dims, ModelInput, Tameness, data_for
from nnconform.importers.onnx_file import all_nodes, text

_FIRST_INDEX_INPUT = {
    **dict.fromkeys(("ConstantOfShape", "Range", "OneHot"), 0),
    **dict.fromkeys(("Gather", "GatherElements", "GatherND", "Reshape", "Expand", "Tile", "Slice"), 1),
    **dict.fromkeys(("Resize", "Upsample", "Split", "Squeeze", "Unsqueeze", "TopK", "CumSum"), 1),
    **dict.fromkeys(("ReverseSequence", "SequenceAt", "Trilu"), 1),
}
"""All inputs from this one on are sizes or indices."""
_ONE_INDEX_INPUT = {
    **dict.fromkeys(("Scatter", "ScatterElements", "ScatterND", "Pad"), 1),
    **dict.fromkeys(("LSTM", "GRU", "RNN"), 4),
    "Loop": 0,
}
_SAFE_ON_ANY_DATA = ("Shape", "Size", "ArgMax", "ArgMin", "TopK", "NonZero", "NonMaxSuppression")
_COMPARISONS = ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")


def model_inputs(graph: GraphProto) -> list[ModelInput]:
    weights, indices = {weight.name for weight in graph.initializer}, _index_values(graph)
    quantised = {node.input[0] for node in graph.node if node.op_type == "DequantizeLinear" and node.input}
    inputs = []
    for each in graph.input:
        if each.name in weights:
            continue
        is_sequence = each.type.HasField("sequence_type")
        kind = each.type.sequence_type.elem_type if is_sequence else each.type
        if kind.HasField("tensor_type"):
            dims, name = dims_of(kind), text(each.name)
            is_index, is_quantised = each.name in indices, each.name in quantised
            inputs.append(ModelInput(name, _dtype(kind), dims, is_sequence, is_index, is_quantised))
    return inputs


def _index_values(graph: GraphProto) -> set[str]:
    """The values that sizes or indices are computed from."""
    nodes = [node for _, node in all_nodes(graph)]
    makers = {name: node for node in nodes for name in node.output}
    waiting: list[str] = []
    for node in nodes:
        if node.op_type in _FIRST_INDEX_INPUT:
            waiting += node.input[_FIRST_INDEX_INPUT[node.op_type] :]
        elif node.op_type in _ONE_INDEX_INPUT:
            waiting += node.input[_ONE_INDEX_INPUT[node.op_type] :][:1]
    found: set[str] = set()
    while waiting:
        if (name := waiting.pop()) and name not in found:
            found.add(name)
            if name in makers and makers[name].op_type not in (*_SAFE_ON_ANY_DATA, *_COMPARISONS):
                waiting += makers[name].input
    return found


def dims_of(kind: TypeProto) -> Dims | None:
    if not kind.tensor_type.HasField("shape"):
        return None
    return [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else text(dim.dim_param).strip("?")
        for dim in kind.tensor_type.shape.dim
    ]


def _dtype(kind: TypeProto) -> np.dtype[Any]:
    try:
        return helper.tensor_dtype_to_np_dtype(kind.tensor_type.elem_type)
    except KeyError:
        raise CannotRun("the model is damaged: an input has no known element type") from None


def declared_value(kind: TypeProto, symbols: Mapping[str, int]) -> Array | None:
    """A stand-in for a float tensor whose shape the model states. Integers could be shapes or indices."""
    dims = dims_of(kind)
    floats = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE)
    if dims is None or kind.tensor_type.elem_type not in floats:
        return None
    shape = [dim if isinstance(dim, int) else symbols.get(dim, -1) for dim in dims]
    if min(shape, default=0) < 0 or math.prod(shape) > MOST_ELEMENTS:
        return None
    return data_for(ModelInput("", _dtype(kind), dims), shape, Tameness.POSITIVE)
