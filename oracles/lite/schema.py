"""The operators' tables in Lite's schema: each field's slot, type and default."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from nnconform.core.case import Json

_DATA = msgspec.json.decode(Path(__file__).with_suffix(".json").read_bytes())
ENUMS: dict[str, dict[str, int]] = _DATA["enums"]
ENUM_NAMES = {enum: {number: name for name, number in members.items()} for enum, members in ENUMS.items()}
_ZEROS = {"bool": False, "int": 0, "long": 0, "float": 0.0}


class Field(NamedTuple):
    slot: int
    type: str
    """bool, int, long, float, string, [int], [long], [float], Vec2D, [Attribute] or an enum's name."""
    default: Any
    """An enum's is a name. A string or a list that is left out is None, which differs from empty."""


@cache
def fields_of(primitive: str) -> dict[str, Field]:
    """By the name in the schema's PrimitiveType."""
    fields = {}
    for slot, (name, kind, *stated) in enumerate(_DATA["fields"].get(primitive, ())):
        if kind in ENUMS:
            default: Any = ENUM_NAMES[kind][stated[0] if stated else 0]
        else:
            default = stated[0] if stated else _ZEROS.get(kind)
        fields[name] = Field(slot, kind, default)
    return fields


@cache
def defaults_of(primitive: str) -> Json:
    return {name: field.default for name, field in fields_of(primitive).items()}
