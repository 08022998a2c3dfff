"""A case's parameters as the bytes of a library's struct."""

import struct
from collections.abc import Container
from functools import lru_cache

from nnconform.core.case import Json, Place
from nnconform.core.errors import BadParameter, unknown_name
from nnconform.oracles.native.layout import Field, StructLayout
from nnconform.oracles.native.process import INT
from nnconform.oracles.native.template import Slot, list_slots

_NO_POINTERS = INT.pack(0)
_MUTABLE_CODES = "iIqQ"
"""Narrower integers are flags or quantised values."""


@lru_cache(maxsize=1024)
def packer(count: int, code: str) -> struct.Struct:
    return struct.Struct(f"<{count}{code}")


class ParameterEncoder:
    def __init__(self, name: str, parameter: StructLayout) -> None:
        self._name, self._parameter = name, parameter
        self._zeroed = bytes(parameter.size) + _NO_POINTERS
        self._scalars = {
            name: (packer(1, field.code).pack_into, field.offset)
            for name, field in parameter.fields.items()
            if not field.length and not field.behind
        }

    def encode(self, params: Json, missing: Container[str] = ()) -> bytes:
        """The struct, and then what its pointers point to. A field in `missing` may be named, but not set."""
        if not params:
            return self._zeroed
        image = bytearray(self._parameter.size)
        pointees: dict[int, bytes | bytearray] = {}
        for name, value in params.items():
            try:
                if scalar := self._scalars.get(name):
                    scalar[0](image, scalar[1], value)
                    continue
                field = self._parameter.fields[name]
                if field.behind:
                    pointer, size = field.behind
                    pointee = pointees[pointer] = bytearray(pointees.get(pointer) or size)
                    packer(1, field.code).pack_into(pointee, field.offset, value)
                    continue
                if field.length < 0 and value is None:
                    continue
                if len(value) > field.length >= 0:
                    raise BadParameter(
                        f"params.{name}: {len(value)} values, but the array holds {field.length}"
                    )
                data = packer(len(value), field.code).pack(*value)
            except KeyError:
                if not value and name in missing:
                    continue
                message = unknown_name(f"field of {self._name}", name, self._parameter.fields)
                raise BadParameter(f"params: {message}") from None
            except (struct.error, TypeError, OverflowError):
                wanted = _describe(self._parameter.fields[name])
                raise BadParameter(f"params.{name}: expected {wanted}, got {str(value)[:60]}") from None
            if field.length < 0:
                pointees[field.offset] = data
            else:
                image[field.offset : field.offset + len(data)] = data
        if not pointees:
            return bytes(image) + _NO_POINTERS
        pointers = [INT.pack(offset) + INT.pack(len(data)) + data for offset, data in pointees.items()]
        return b"".join([image, INT.pack(len(pointers)), *pointers])

    def slots(self, params: Json, start: int) -> dict[Place, Slot]:
        """Where the integers lie, if what `encode` gives for these parameters lies at `start`."""
        slots: dict[Place, Slot] = {}
        pointees: dict[int, int] = {}
        end = start + len(self._zeroed)
        for name, value in params.items():
            if value is None or not (field := self._parameter.fields.get(name)):
                continue
            offset, size = start + field.offset, packer(1, field.code).size
            if field.behind or field.length < 0:
                pointer, length = field.behind or (field.offset, size * len(value))
                if pointer not in pointees:
                    pointees[pointer] = end + 2 * INT.size
                    end = pointees[pointer] + length
                offset = pointees[pointer] + (field.offset if field.behind else 0)
            if field.code in _MUTABLE_CODES and field.length:
                slots |= list_slots(("params", name), value, offset, size)
            elif field.code in _MUTABLE_CODES:
                slots["params", name] = (value, offset, size)
        return slots


def _describe(field: Field) -> str:
    bits = 8 * struct.calcsize(f"<{field.code}")
    signed = "int" if field.code.islower() else "uint"
    element = "bool" if field.code == "?" else f"{'float' if field.code in 'fd' else signed}{bits}"
    return f"a list of {element}" if field.length else f"one {element}"
