"""Reads a .ms file. Numbers are the slots of the fields in Lite's schema."""

import math
import struct
from typing import Any, NamedTuple

import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table

from nnconform.core.case import Json
from nnconform.core.dtypes import DTYPE_NAMES
from nnconform.importers.made_up import Array
from nnconform.oracles.kernel.case import NUMPY_TYPES
from nnconform.oracles.kernel.operator_types import TYPE_NAMES
from nnconform.oracles.lite import schema

_NUMBERS = {
    "bool": number_types.BoolFlags,
    "byte": number_types.Int8Flags,
    "ubyte": number_types.Uint8Flags,
    "int": number_types.Int32Flags,
    "long": number_types.Int64Flags,
    "float": number_types.Float32Flags,
    "double": number_types.Float64Flags,
}


class Damaged(Exception):
    """The bytes are no whole model."""


class MsTensor(NamedTuple):
    name: str
    dtype: str
    dims: tuple[int, ...]
    """-1 is a dim that is not known yet."""
    format: str
    quant: list[tuple[float, int]]
    """A scale and a zero point, for the tensor or for each channel."""
    is_constant: bool
    data: Array | None
    """None also for a constant that is compressed, or is in another file."""


class MsNode(NamedTuple):
    name: str
    type: str
    params: Json
    inputs: list[int]
    outputs: list[int]
    quant_type: int


class _Table:
    def __init__(self, content: bytes, position: int) -> None:
        self._content, self._table = content, Table(content, position)

    def _offset(self, slot: int) -> int:
        return int(self._table.Offset(4 + 2 * slot))

    def has(self, slot: int) -> bool:
        return bool(self._offset(slot))

    def number(self, slot: int, kind: str, default: Any = 0) -> Any:
        return self._table.GetSlot(4 + 2 * slot, default, _NUMBERS[kind])

    def text(self, slot: int) -> str:
        return self.numbers(slot, "ubyte").tobytes().decode(errors="backslashreplace")

    def numbers(self, slot: int, kind: str) -> Array:
        if not self.has(slot):
            return np.zeros(0, np.uint8)
        return np.asarray(self._table.GetVectorAsNumpy(_NUMBERS[kind], self._offset(slot)))

    def table(self, slot: int) -> "_Table | None":
        if not self.has(slot):
            return None
        return _Table(self._content, self._table.Indirect(self._table.Pos + self._offset(slot)))

    def tables(self, slot: int) -> "list[_Table]":
        count = len(self.numbers(slot, "int"))
        start = self._table.Vector(self._offset(slot)) if count else 0
        return [_Table(self._content, self._table.Indirect(start + 4 * index)) for index in range(count)]


class MsModel:
    def __init__(self, content: bytes) -> None:
        self.content = content
        try:
            graph = _Table(content, int.from_bytes(content[:4], "little"))
            self.tensors = list(map(_tensor, graph.tables(7)))
            self.nodes = list(map(_node, graph.tables(6)))
            self.inputs: list[int] = graph.numbers(3, "int").tolist()
            self.outputs: list[int] = graph.numbers(4, "int").tolist()
            self.has_control_flow = len(graph.tables(8)) > 1
        except (struct.error, ValueError, TypeError, IndexError, OverflowError) as error:
            raise Damaged from error
        used = [
            *self.inputs,
            *self.outputs,
            *(i for node in self.nodes for i in (*node.inputs, *node.outputs)),
        ]
        if not all(0 <= index < len(self.tensors) for index in used):
            raise Damaged

    def name_of(self, tensor: int) -> str:
        """For the graph's inputs and outputs, one that no other of them has."""
        name = self.tensors[tensor].name
        is_shared = any(self.tensors[each].name == name for each in {*self.inputs, *self.outputs} - {tensor})
        return name if name and not is_shared else f"tensor {tensor}"


def _tensor(table: _Table) -> MsTensor:
    number, dims = table.number(1, "int"), tuple(table.numbers(2, "int").tolist())
    dtype, content = DTYPE_NAMES.get(number) or f"type {number}", table.numbers(6, "ubyte")
    # The runtime uses the scales of an 8-bit tensor or a bias, also if they are not marked as set.
    pairs = [(each.number(0, "double", 1.0), each.number(1, "int")) for each in table.tables(7)]
    is_a_bias = dtype == "int32" and any(scale not in (0, 1) for scale, _ in pairs)
    quant = pairs if dtype in ("int8", "uint8") or is_a_bias else []
    is_constant = bool(content.size or table.tables(12)) or (table.number(0, "int") == 0 and 0 in dims)
    is_packed = table.number(10, "bool") or table.number(11, "int") or table.numbers(8, "float").size
    data = None
    if is_constant and not is_packed and dtype in NUMPY_TYPES and min(dims, default=0) >= 0:
        is_whole = content.size == math.prod(dims) * NUMPY_TYPES[dtype].itemsize
        data = content.view(NUMPY_TYPES[dtype]).reshape(dims) if is_whole else None
    layout = schema.ENUM_NAMES["Format"].get(table.number(3, "int"), "NHWC")
    return MsTensor(table.text(9), dtype, dims, layout, quant, is_constant, data)


def _node(table: _Table) -> MsNode:
    primitive = table.table(2)
    number = primitive.number(0, "ubyte") if primitive else 0
    kind = TYPE_NAMES.get(number, f"type {number}")
    fields = primitive and primitive.table(1)
    params = {
        name: _field(fields, field)
        for name, field in schema.fields_of(kind).items()
        if fields and fields.has(field.slot)
    }
    inputs, outputs = (table.numbers(slot, "int").tolist() for slot in (3, 4))
    return MsNode(table.text(0), kind, params, inputs, outputs, table.number(5, "int"))


def _field(table: _Table, field: schema.Field) -> Any:
    if field.type in schema.ENUMS:
        number = table.number(field.slot, "int" if field.type == "Format" else "byte")
        return schema.ENUM_NAMES[field.type].get(number, number)
    if field.type in _NUMBERS:
        return table.number(field.slot, field.type)
    if field.type == "string":
        return table.text(field.slot)
    if field.type == "Vec2D":
        rows = table.table(field.slot)
        return [row.numbers(0, "long").tolist() for row in (rows.tables(0) if rows else ())]
    element = field.type.strip("[]")
    return table.numbers(field.slot, element).tolist() if element in _NUMBERS else None
