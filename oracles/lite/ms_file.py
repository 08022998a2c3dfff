"""Writes a model of one node as a .ms file, which is a flatbuffer."""

import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import flatbuffers
import numpy as np

from nnconform.core.case import Json, Shape
from nnconform.core.dtypes import DTYPES, FORMATS
from nnconform.oracles.kernel.case import Operand
from nnconform.oracles.kernel.operator_types import TYPE_NUMBERS
from nnconform.oracles.lite.case import OutputType, quant_of
from nnconform.oracles.lite.schema import ENUMS, fields_of
from nnconform.oracles.native.parameters import packer
from nnconform.oracles.native.process import INT

_CONSTANT, _GRAPH_INPUT, _NODE_OUTPUT = range(3)
_NOT_QUANTISED, _QUANTISED_WEIGHTS, _FULLY_QUANTISED = 0, 4, 5
_FROM_ONNX = 2
_VERSION = "MindSpore Lite 2.0.0"
_SCALARS = {"bool": "Bool", "int": "Int32", "long": "Int64", "float": "Float32", "double": "Float64"}
_SCALARS |= {"ubyte": "Uint8", "Format": "Int32"} | {enum: "Int8" for enum in ENUMS if enum != "Format"}
_VECTORS = {"[int]": np.int32, "[long]": np.int64, "[float]": np.float32}
_OFFSET, _DOUBLE = struct.Struct("<I"), struct.Struct("<d")
_DATA_ALIGNMENT = 16

Slots = Mapping[int, tuple[str, Any]]
"""A table's fields by slot, each with its type. The type "offset" refers to something already written."""


class _Tensor(NamedTuple):
    """All of a tensor but its dims, its data, and its scales and zero points."""

    role: int
    dtype: str
    format: str
    quant_pairs: int


class _Skeleton(NamedTuple):
    """A file that lacks those, and where in it they belong: for dims and data, the offsets to them."""

    content: bytes
    dims_at: Sequence[int]
    data_at: Sequence[int]
    quant_at: Sequence[tuple[int, int]]
    """Of each scale and zero point, tensor by tensor."""


def one_node_model(
    primitive: str,
    fields: Json,
    inputs: Sequence[Operand],
    outputs: Sequence[OutputType],
    shapes: Sequence[Shape] = (),
) -> bytes:
    """`shapes` replace the inputs' own, and may have -1 for a dim that is unknown until the model is resized.

    Building a flatbuffer takes longer than running it. So models that differ only in their numbers share one,
    which is then filled in.
    """
    tensors = list(map(_input_tensor, inputs))
    tensors += [_Tensor(_NODE_OUTPUT, each.dtype, "NHWC", len(each.quant)) for each in outputs]
    settings = tuple((name, _hashable(value)) for name, value in fields.items())
    skeleton = _skeleton(primitive, settings, tuple(tensors))
    content = bytearray(skeleton.content)
    for index, operand in enumerate(inputs):
        dims = shapes[index] if shapes else operand.shape
        _append_vector(content, skeleton.dims_at[index], len(dims), packer(len(dims), "i").pack(*dims))
        if operand.constant:
            _append_vector(content, skeleton.data_at[index], operand.data.nbytes, operand.data.tobytes())
    pairs = chain(*map(quant_of, inputs), *(each.quant for each in outputs))
    for (scale_at, zero_at), (scale, zero_point) in zip(skeleton.quant_at, pairs, strict=True):
        _DOUBLE.pack_into(content, scale_at, scale)
        INT.pack_into(content, zero_at, zero_point)
    return bytes(content)


def _input_tensor(operand: Operand) -> _Tensor:
    if operand.constant:
        return _Tensor(_CONSTANT, operand.dtype, operand.format, len(quant_of(operand)))
    # The runtime takes no weight's format for a graph input. This one has the same order as an image's.
    layout = "NHWC" if operand.format == "KHWC" else operand.format
    return _Tensor(_GRAPH_INPUT, operand.dtype, layout, len(quant_of(operand)))


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value


def _append_vector(content: bytearray, offset_at: int, length: int, elements: bytes) -> None:
    content += bytes(-(len(content) + _OFFSET.size) % _DATA_ALIGNMENT)
    _OFFSET.pack_into(content, offset_at, len(content) - offset_at)
    content += _OFFSET.pack(length) + elements


class _Writer:
    def __init__(self) -> None:
        self.builder = flatbuffers.Builder()
        self.written: dict[int, int] = {}
        """Where each slot of the last table lies, counted from the file's end."""
        self.quant_places: list[tuple[int, int]] = []

    def table(self, slots: Slots) -> int:
        self.builder.StartObject(max(slots, default=-1) + 1)
        self.written = {}
        for slot, (kind, value) in slots.items():
            prepend = "PrependUOffsetTRelative" if kind == "offset" else f"Prepend{_SCALARS[kind]}"
            getattr(self.builder, prepend)(value)
            self.builder.Slot(slot)
            self.written[slot] = self.builder.Offset()
        return int(self.builder.EndObject())

    def numbers(self, values: Sequence[Any], dtype: Any = np.uint32) -> tuple[str, int]:
        return "offset", self.builder.CreateNumpyVector(np.array(values, dtype))

    def text(self, value: str) -> tuple[str, int]:
        return "offset", self.builder.CreateString(value)

    def tables(self, offsets: Sequence[int]) -> tuple[str, int]:
        self.builder.StartVector(_OFFSET.size, len(offsets), _OFFSET.size)
        for offset in reversed(offsets):
            self.builder.PrependUOffsetTRelative(offset)
        return "offset", self.builder.EndVector()

    def field(self, kind: str, value: Any) -> tuple[str, Any]:
        if kind in _VECTORS:
            return self.numbers(value, _VECTORS[kind])
        if kind == "Vec2D":
            rows = [self.table({0: self.numbers(row, np.int64)}) for row in value]
            return "offset", self.table({0: self.tables(rows)})
        if kind == "string":
            return self.text(value)
        return kind, ENUMS[kind].get(value, value) if kind in ENUMS else value


def _write_tensor(writer: _Writer, name: str, tensor: _Tensor) -> int:
    """Slots: nodeType 0, dataType 1, dims 2, format 3, data 6, quantParams 7, name 9."""
    slots = {0: ("int", tensor.role), 1: ("int", DTYPES[tensor.dtype].id), 3: ("int", FORMATS[tensor.format])}
    slots |= {2: writer.numbers([]), 9: writer.text(name)}
    if tensor.role == _CONSTANT:
        slots[6] = writer.numbers([])
    if tensor.quant_pairs:
        slots[7] = writer.tables([_write_quant(writer, tensor.dtype) for _ in range(tensor.quant_pairs)])
    return writer.table(slots)


def _write_quant(writer: _Writer, dtype: str) -> int:
    """Slots: scale 0, zeroPoint 1, narrowRange 4, numBits 5, inited 6."""
    bits = 32 if dtype == "int32" else 8
    table = writer.table(
        {0: ("double", 1), 1: ("int", 0), 4: ("bool", False), 5: ("int", bits), 6: ("bool", True)}
    )
    writer.quant_places.append((writer.written[0], writer.written[1]))
    return table


def _quantisation(tensors: Sequence[_Tensor]) -> int:
    roles = {tensor.role for tensor in tensors if tensor.quant_pairs}
    if not roles:
        return _NOT_QUANTISED
    return _QUANTISED_WEIGHTS if roles == {_CONSTANT} else _FULLY_QUANTISED


def _write_primitive(writer: _Writer, primitive: str, settings: Sequence[tuple[str, Any]]) -> int:
    fields = fields_of(primitive)
    table = writer.table(
        {
            fields[name].slot: writer.field(fields[name].type, value)
            for name, value in settings
            if value is not None
        }
    )
    return writer.table({0: ("ubyte", TYPE_NUMBERS[primitive]), 1: ("offset", table)})


@lru_cache(maxsize=1024)
def _skeleton(primitive: str, settings: Sequence[tuple[str, Any]], tensors: Sequence[_Tensor]) -> _Skeleton:
    writer = _Writer()
    written, places = [], []
    for index, tensor in enumerate(tensors):
        written.append(_write_tensor(writer, f"t{index}", tensor))
        places.append(writer.written)
    roles = [tensor.role for tensor in tensors]
    inputs = writer.numbers([index for index, role in enumerate(roles) if role != _NODE_OUTPUT])
    graph_inputs = writer.numbers([index for index, role in enumerate(roles) if role == _GRAPH_INPUT])
    outputs = writer.numbers([index for index, role in enumerate(roles) if role == _NODE_OUTPUT])
    name, operator = writer.text(primitive), ("offset", _write_primitive(writer, primitive, settings))
    node = writer.table({0: name, 2: operator, 3: inputs, 4: outputs, 5: ("int", _quantisation(tensors))})
    every_node, every_tensor = writer.numbers([0]), writer.numbers(range(len(tensors)))
    subgraph = writer.table({0: name, 1: graph_inputs, 2: outputs, 3: every_node, 4: every_tensor})
    graph = {0: name, 1: writer.text(_VERSION), 2: ("int", _FROM_ONNX), 3: graph_inputs, 4: outputs}
    graph |= {6: writer.tables([node]), 7: writer.tables(written), 8: writer.tables([subgraph])}
    writer.builder.Finish(writer.table(graph), b"MSL2")
    content = bytes(writer.builder.Output())
    dims_at, data_at = ([len(content) - place.get(slot, 0) for place in places] for slot in (2, 6))
    quant_at = [(len(content) - scale, len(content) - zero) for scale, zero in writer.quant_places]
    return _Skeleton(content, dims_at, data_at, quant_at)
