"""Ways around that change a model as a whole."""

from collections import defaultdict
from typing import Any, cast

import numpy as np
from onnx import GraphProto, ModelProto, TensorProto, ValueInfoProto, helper, inliner, numpy_helper
from onnx.reference import ReferenceEvaluator

from nnconform.importers.node import attributes_of
from nnconform.importers.onnx_file import needs, subgraphs


def inline_functions(model: ModelProto) -> None:
    model.CopyFrom(inliner.inline_local_functions(model))


def to_float32(model: ModelProto) -> None:
    """Its inputs keep their types. A float16 output becomes float32, as Lite hands it back in any case."""
    graph = model.graph
    weights = {weight.name for weight in graph.initializer}
    narrow = [each.name for each in graph.input if _is_float16(each) and each.name not in weights]
    _widen(graph, {name: f"{name}/float32" for name in narrow})
    for each in graph.input:
        if each.name in narrow:
            each.type.tensor_type.elem_type = TensorProto.FLOAT16
            graph.node.insert(
                0, helper.make_node("Cast", [each.name], [f"{each.name}/float32"], to=TensorProto.FLOAT)
            )


def _is_float16(info: ValueInfoProto) -> bool:
    return info.type.tensor_type.elem_type == TensorProto.FLOAT16


def _widen(graph: GraphProto, renamed: dict[str, str]) -> None:
    for info in filter(_is_float16, (*graph.input, *graph.output, *graph.value_info)):
        info.type.tensor_type.elem_type = TensorProto.FLOAT
    attributes = [each for node in graph.node for each in node.attribute]
    for tensor in (*graph.initializer, *(each.t for each in attributes)):
        if tensor.data_type == TensorProto.FLOAT16:
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float32), tensor.name)
            )
    for attribute in attributes:
        if attribute.name in ("to", "dtype", "output_dtype") and attribute.i == TensorProto.FLOAT16:
            attribute.i = TensorProto.FLOAT
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        for _, inner in subgraphs(node):
            _widen(inner, renamed)


def requantise(model: ModelProto) -> None:
    """Writes each quantised value as Lite reads it: floats, through a pair with a uint8 zero point."""
    graph = model.graph
    constants = (
        node for node in graph.node if node.op_type == "Constant" and node.attribute[0].HasField("t")
    )
    held = {each.name: each for each in graph.initializer} | {
        node.output[0]: node.attribute[0].t for node in constants
    }

    def hold(name: str, data: Any) -> str:
        graph.initializer.append(numpy_helper.from_array(np.asarray(data), name))
        return name

    for index, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "DequantizeLinear" and set(node.input) <= held.keys():
            (floats,) = cast(
                "list[Any]",
                ReferenceEvaluator(node).run(None, {n: numpy_helper.to_array(held[n]) for n in node.input}),
            )
            if held[node.input[0]].data_type == TensorProto.INT32:
                hold(node.output[0], floats)
                del graph.node[index]
            else:
                inputs = [hold(f"{node.output[0]}/floats", floats), *node.input[1:]]
                node.input[0] = f"{node.output[0]}/steps"
                axis = attributes_of(node).get("axis")
                graph.node.insert(
                    index, helper.make_node("QuantizeLinear", inputs, node.input[:1], axis=axis)
                )
    users = defaultdict(list)
    for node in graph.node:
        for name in needs(node):
            users[name].append(node)
    outputs = {each.name for each in graph.output}
    for node in graph.node:
        zero = held.get(node.input[-1]) if node.op_type == "QuantizeLinear" else None
        if zero and zero.data_type == TensorProto.INT8 and node.output[0] not in outputs:
            partners = users[node.output[0]]
            if all(
                each.op_type == "DequantizeLinear" and each.input[2:] == node.input[2:] for each in partners
            ):
                name = hold(
                    f"{node.output[0]}/zero",
                    (numpy_helper.to_array(zero).astype(np.int16) + 128).astype(np.uint8),
                )
                for each in (node, *partners):
                    each.input[2] = name
    graph.ClearField("value_info")
