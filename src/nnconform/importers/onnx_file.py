"""Reads a model file, and its weights where they lie."""

import heapq
import math
import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, Message
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from nnconform.core.errors import CannotRun
from nnconform.core.model_results import NodeResult
from nnconform.importers.file_kinds import not_onnx
from nnconform.importers.made_up import Array
from nnconform.importers.values import Place

_MOST_BYTES = 2**31 - 1  # What protobuf can hold.
STANDARD_DOMAINS = ("", "ai.onnx")


def text(name: str | bytes) -> str:
    """protobuf gives bytes for a name that is not UTF-8."""
    return name if isinstance(name, str) else name.decode(errors="backslashreplace")


def subgraphs(node: NodeProto) -> Iterator[tuple[str, GraphProto]]:
    for attribute in node.attribute:
        for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield text(attribute.name), graph


def all_nodes(graph: GraphProto, within: Place = ()) -> Iterator[tuple[Place, NodeProto]]:
    for index, node in enumerate(graph.node):
        yield (*within, index), node
        for attribute, inner in subgraphs(node):
            yield from all_nodes(inner, (*within, index, attribute))


def captured(node: NodeProto) -> list[str]:
    """The values of outer graphs that a node's subgraphs use."""
    names: dict[str, None] = {}
    for _, graph in subgraphs(node):
        own = {each.name for each in (*graph.input, *graph.initializer)}
        own.update(name for inner in graph.node for name in inner.output)
        used = [name for inner in graph.node for name in needs(inner)] + [each.name for each in graph.output]
        names |= dict.fromkeys(name for name in used if name not in own)
    return list(names)


def needs(node: NodeProto) -> list[str]:
    return [*filter(None, node.input), *captured(node)]


def running_order(graph: GraphProto) -> list[int]:
    """The file's own order, unless a node stands before one that it needs."""
    makers = {name: index for index, node in enumerate(graph.node) for name in node.output}
    sorter = TopologicalSorter(
        {i: [makers[name] for name in needs(node) if name in makers] for i, node in enumerate(graph.node)}
    )
    try:
        sorter.prepare()
    except CycleError:
        raise CannotRun("the model is damaged: its graph has a cycle") from None
    order: list[int] = []
    ready: list[int] = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heapq.heappush(ready, index)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return order


def blank_results(graph: GraphProto) -> dict[Place, NodeResult]:
    results: dict[Place, NodeResult] = {}
    for place, node in all_nodes(graph):
        *outer, index = place
        results[place] = NodeResult(
            node=text(node.name),
            op_type=node.op_type,
            domain=node.domain,
            computes=node.op_type != "Constant" or node.domain not in STANDARD_DOMAINS,
            graph=f"the {outer[-1]} of {results[place[:-2]].title}" if outer else "",
            index=int(index),
            output=text(next(filter(None, node.output), "")),
        )
    return results


class ModelFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.stat().st_size > _MOST_BYTES:
                raise CannotRun(f"{path} is not an ONNX model: none is larger than 2 GiB without its weights")
            self.proto = onnx.load_model_from_string(path.read_bytes())
        except OSError as error:
            raise CannotRun(f"cannot read {path}: {error.strerror}") from None
        except DecodeError:
            raise not_onnx(path) from None
        self.graph = self.proto.graph
        self.opsets = {"" if o.domain == "ai.onnx" else o.domain: o.version for o in self.proto.opset_import}
        if not self.graph.node or not self.opsets:
            lacking = "names no opset" if self.graph.node else "has no nodes"
            raise not_onnx(path, f": it {lacking}")
        words = [
            *self.opsets,
            *(word for _, node in all_nodes(self.graph) for word in (node.op_type, node.domain)),
        ]
        if not all(isinstance(word, str) for word in words):
            raise CannotRun(f"{path} is damaged: an operator's type or domain is not UTF-8")
        external = filter(_is_external, _inner_tensors(self.proto))
        self.weight_files = {_external_fields(each)["location"]: self._locate(each)[0] for each in external}
        # These travel with their node to ONNX Runtime, which is never given a path to open.
        for owner in (*self.graph.node, *self.proto.functions):
            for tensor in filter(_is_external, _inner_tensors(owner)):
                tensor.CopyFrom(self._filled(tensor))

    def array(self, weight: TensorProto) -> Array:
        """External weights are read when a node needs them, so a model need not fit in memory."""
        try:
            return numpy_helper.to_array(self._filled(weight) if _is_external(weight) else weight)
        except (ValueError, TypeError, KeyError) as error:
            raise CannotRun(f"{self.path}: the weight {text(weight.name)!r} is damaged: {error}") from None

    def whole(self) -> onnx.ModelProto:
        """A copy that holds its weights."""
        copy = onnx.ModelProto()
        copy.CopyFrom(self.proto)
        for weight in filter(_is_external, copy.graph.initializer):
            weight.CopyFrom(self._filled(weight))
        return copy

    def _filled(self, tensor: TensorProto) -> TensorProto:
        file, offset, length = self._locate(tensor)
        try:
            with file.open("rb") as stream:
                stream.seek(offset)
                data = stream.read(length)
        except OSError as error:
            raise CannotRun(f"cannot read the weights file {file}: {error.strerror}") from None
        return TensorProto(
            name=text(tensor.name), dims=tensor.dims, data_type=tensor.data_type, raw_data=data
        )

    def _locate(self, tensor: TensorProto) -> tuple[Path, int, int]:
        location, offset, length = _external_fields(tensor).values()
        if not location or "\0" in location or not f"0{offset}{length}".isdecimal():
            raise CannotRun(f"{self.path}: the place of the weight {text(tensor.name)!r} is damaged")
        file = self.path.parent / location
        # In a download cache, the model and its weights are both links into one folder of blobs.
        folders = (self.path.parent.resolve(), self.path.resolve().parent)
        try:
            if not any(map(file.resolve().is_relative_to, folders)):
                raise CannotRun(f"{self.path} keeps weights outside its folder, in {location!r}; not read")
            size = file.stat().st_size
        except (OSError, RuntimeError):
            raise CannotRun(f"the weights file {file} is missing; keep it next to the model") from None
        start, count = int(offset or 0), int(length or 0) or _byte_count(tensor)
        if not file.is_file() or start + count > size:
            raise CannotRun(f"the weights file {file} is cut short, or is not this model's")
        return file, start, count


def _external_fields(tensor: TensorProto) -> dict[str, str]:
    fields = {entry.key: text(entry.value) for entry in tensor.external_data}
    return {key: fields.get(key, "") for key in ("location", "offset", "length")}


def _byte_count(tensor: TensorProto) -> int:
    """For a weight that states no length, and may have others after it in its file."""
    try:
        dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
    except KeyError:
        return 0
    packed = re.match(r"u?int([24])$|float([46])_", dtype.name)
    bits = int(packed[1] or packed[2]) if packed else 8 * dtype.itemsize
    return max(math.ceil(math.prod(tensor.dims) * bits / 8), 0)


def _is_external(tensor: TensorProto) -> bool:
    return tensor.data_location == TensorProto.EXTERNAL


def _inner_tensors(message: Message) -> Iterator[TensorProto]:
    """Every tensor within, wherever ONNX allows one."""
    if isinstance(message, TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                yield from _inner_tensors(inner)
