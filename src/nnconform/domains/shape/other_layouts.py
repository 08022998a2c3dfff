"""The layouts that a struct may have in headers other than the given ones."""

import struct
from collections.abc import Iterator, Sequence
from itertools import permutations, product

from msgspec.structs import replace

from nnconform.oracles.native.layout import BASE, Field, StructLayout

_SHIFTS = (4, 8, -4, -8, 16, -16, 12, 24, 32, -32, 64, -64)
_FAR = 2048
_MOST_REORDERED = 5
Guess = tuple[str, StructLayout]
"""A layout, after the words for how it differs."""


def _alignment(field: Field) -> int:
    return 8 if field.length < 0 else struct.calcsize(f"<{field.code}")


def _size(field: Field) -> int:
    return _alignment(field) * max(field.length, 1)


def _in_order(layout: StructLayout) -> list[tuple[str, Field]]:
    return sorted(layout.fields.items(), key=lambda item: item[1].offset)


def _where(name: str, shift: int) -> str:
    return f"{name} {abs(shift)} bytes {'later' if shift > 0 else 'earlier'}"


def roomy(layout: StructLayout) -> StructLayout:
    return replace(layout, size=layout.size + _FAR)


def without(layout: StructLayout, start: int) -> StructLayout:
    """The layout with the fields from `start` on so far away that the library reads zeros."""
    fields = {
        name: replace(field, offset=field.offset + _FAR)
        if field.offset >= start and not field.behind
        else field
        for name, field in layout.fields.items()
    }
    return replace(roomy(layout), fields=fields)


def shifted(layout: StructLayout, start: int) -> Iterator[Guess]:
    """With a field added or removed before `start`, and padding as C would have it."""
    for first_shift, round_up in product(_SHIFTS, (True, False)):
        shift, fields, first = first_shift, {}, ""
        for name, field in _in_order(layout):
            if field.offset >= start and not field.behind:
                if excess := (field.offset + shift) % _alignment(field):
                    shift += _alignment(field) * round_up - excess
                first = first or name
                field = replace(field, offset=field.offset + shift)
            fields[name] = field
        if min(field.offset for field in fields.values()) >= 0 and (round_up or shift != first_shift):
            size = layout.size + (max(first_shift + 8, shift, 0) + 7) // 8 * 8
            yield _where(first, first_shift), replace(layout, size=size, fields=fields)


def reordered(layout: StructLayout) -> Iterator[Guess]:
    """A small struct with its own fields in another order.

    Fields of one type that only trade places are left out: a function that mixes them up looks the same.
    """
    own = [item for item in _in_order(layout) if not item[1].path.startswith(BASE)]
    if len(own) > _MOST_REORDERED or any(field.behind for _, field in own):
        return
    for order in permutations(own):
        if _types(order) != _types(own):
            offset, fields = own[0][1].offset, dict(layout.fields)
            for name, field in order:
                offset += -offset % _alignment(field)
                fields[name] = replace(field, offset=offset)
                offset += _size(field)
            yield "its fields in another order", replace(roomy(layout), fields=fields)


def _types(fields: Sequence[tuple[str, Field]]) -> list[tuple[str, int]]:
    return [(field.code, field.length) for _, field in fields]


def elsewhere(layout: StructLayout, name: str) -> Iterator[Guess]:
    """With one field alone at another place, but not at that of another field of its type."""
    field = layout.fields[name]
    taken = {each.offset for each in layout.fields.values() if _types([("", each)]) == _types([("", field)])}
    for offset in range(0, 2 * layout.size, _alignment(field)):
        if offset not in taken and abs(offset - field.offset) >= _size(field):
            fields = layout.fields | {name: replace(field, offset=offset)}
            yield _where(name, offset - field.offset), replace(roomy(layout), fields=fields)
