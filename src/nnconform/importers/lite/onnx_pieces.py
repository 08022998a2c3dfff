"""Writes some nodes of an ONNX model as a model of their own."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from nnconform.importers.lite.feeding import CannotFeed
from nnconform.importers.lite.subject import Cut
from nnconform.importers.onnx_file import ModelFile, subgraphs


def piece_of(model: ModelFile, cut: Cut, nodes: Sequence[NodeProto]) -> tuple[ModelProto, dict[str, Any]]:
    """With its feeds. `nodes` are the cut's, or stand for them."""
    if odd := [
        n
        for n, value in (*cut.inputs.items(), *cut.constants.items(), *cut.outputs.items())
        if not isinstance(value.data, np.ndarray)
    ]:
        raise CannotFeed(odd[0])
    piece = ModelProto(ir_version=max(model.proto.ir_version, 4), opset_import=model.proto.opset_import)
    graph, feeds = piece.graph, {}
    graph.name = "piece"
    graph.initializer.extend(
        numpy_helper.from_array(value.data, name) for name, value in cut.constants.items()
    )
    declared = {each.name: each for each in model.graph.input}
    for name, value in cut.inputs.items():
        graph.input.append(
            declared[name]
            if name in cut.dynamic and name in declared
            else _info(name, value.data, name in cut.dynamic)
        )
        feeds[name] = value.data
    graph.node.extend(nodes)
    own_outputs = {each.name for each in model.graph.output}
    for name, value in cut.outputs.items():
        # Lite retypes a float16 output, which is not what happens inside a model.
        if value.data.dtype == np.float16 and name not in own_outputs:
            graph.node.append(helper.make_node("Cast", [name], [f"{name} as float32"], to=TensorProto.FLOAT))
            graph.output.append(helper.make_tensor_value_info(f"{name} as float32", TensorProto.FLOAT, None))
        else:
            element = helper.np_dtype_to_tensor_dtype(value.data.dtype)
            graph.output.append(helper.make_tensor_value_info(name, element, None))
    return piece, feeds


def _info(name: str, data: Any, is_dynamic: bool) -> ValueInfoProto:
    """One unknown dim is enough to put off all of Lite's inference until the model runs."""
    dims = ["n", *data.shape[1:]] if is_dynamic and data.ndim else data.shape
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(data.dtype), dims)


def without_names(piece: ModelProto, feeds: Mapping[str, Any]) -> dict[str, Any]:
    """Renames in place, so that alike nodes give the same bytes and are converted once. Returns the feeds."""
    graph = piece.graph
    if any(any(subgraphs(node)) for node in graph.node):
        return dict(feeds)
    names = {"": ""}

    def renamed(name: str) -> str:
        return names.setdefault(name, f"t{len(names)}")

    for index, node in enumerate(graph.node):
        node.name = f"n{index}"
        node.ClearField("doc_string"), node.ClearField("metadata_props")
        node.input[:], node.output[:] = list(map(renamed, node.input)), list(map(renamed, node.output))
        for attribute in node.attribute:
            if attribute.HasField("t"):
                attribute.t.ClearField("name")
    for each in (*graph.input, *graph.output, *graph.initializer):
        each.name = renamed(each.name)
    return {names[name]: data for name, data in feeds.items()}
