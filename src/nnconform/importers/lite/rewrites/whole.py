"""Ways around that change a model as a whole."""

import numpy as np
from onnx import GraphProto, ModelProto, TensorProto, ValueInfoProto, helper, inliner, numpy_helper

from nnconform.importers.onnx_file import subgraphs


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
