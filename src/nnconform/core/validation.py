"""Turns parsed JSON into checked values, and says which field is wrong."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from nnconform.core.errors import Invalid, unknown_name

T = TypeVar("T")


def convert(value: Any, schema: type[T]) -> T:
    """Validates a parsed value against a msgspec schema."""
    try:
        return msgspec.convert(value, schema)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        place = place.strip(".`")
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
            problem = unknown_name("field", unknown[1], _fields_at(schema, place))
        else:
            problem = problem[0].lower() + problem[1:].replace("`", "")
        raise Invalid(f"{place}: {problem}" if place else problem) from None


def _fields_at(schema: type, place: str) -> list[str]:
    def struct_in(info: Any) -> Any:
        if isinstance(info, msgspec.inspect.StructType):
            return info
        inner = getattr(info, "types", None) or filter(None, [getattr(info, "item_type", None)])
        return next(filter(None, map(struct_in, inner)), None)

    struct = struct_in(msgspec.inspect.type_info(schema))
    for name in re.findall(r"[a-z_]+", place):
        struct = struct_in(next(field.type for field in struct.fields if field.encode_name == name))
    return [field.encode_name for field in struct.fields]


def known_name(name: str, by_lower: Mapping[str, str], field: str) -> str:
    """The proper spelling of a name given in any letter case."""
    if proper := by_lower.get(name.lower()):
        return proper
    raise Invalid(f"{field}: {unknown_name(field.rpartition('.')[2], name, by_lower.values())}")
