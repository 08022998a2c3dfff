"""The numbers in a case of any domain, as its JSON has them: dims, parameters and values."""

import math
from collections.abc import Iterator, Mapping
from itertools import cycle, islice
from typing import Any

from nnconform.core.case import Json

Number = int | float
Place = tuple[str | int, ...]
Change = Mapping[Place, Number]

MOST_VALUES = 12
"""Of one tensor's data that count as numbers of the case."""
_MOST_ELEMENTS = 1 << 16


def numbers_in(value: Any, place: Place = (), inside: bool = False) -> Iterator[tuple[Place, Number]]:
    """Not the counts of outputs or threads, nor the indices that tie a model together."""
    if isinstance(value, dict):
        for key, item in value.items():
            holds_numbers = key in ("shape", "data") or (key == "params" and isinstance(item, dict))
            yield from numbers_in(item, (*place, key), inside or holds_numbers)
    elif isinstance(value, list):
        for index, item in enumerate(value[:MOST_VALUES] if place[-1] == "data" else value):
            yield from numbers_in(item, (*place, index), inside)
    elif inside and type(value) in (int, float):
        yield place, value


def is_dim(place: Place) -> bool:
    return len(place) > 1 and place[-2] == "shape"


def changed(case: Json, change: Change) -> Json:
    """A copy with other numbers. A tensor whose dims change repeats or drops values to fit.

    Raises ValueError if that would take very many values.
    """
    for place, number in change.items():
        case = _with(case, place, number)
    for tensor_place in {place[:-2] for place in change if is_dim(place)}:
        tensor = _at(case, tensor_place)
        data, size = tensor.get("data"), math.prod(tensor["shape"])
        if isinstance(data, list) and len(data) != size:
            if not 0 <= size <= _MOST_ELEMENTS:
                raise ValueError("too many values")
            case = _with(case, (*tensor_place, "data"), list(islice(cycle(data or [1]), size)))
    return case


def _at(value: Any, place: Place) -> Any:
    for key in place:
        value = value[key]
    return value


def _with(value: Any, place: Place, item: Any) -> Any:
    if not place:
        return item
    copy = value.copy()
    copy[place[0]] = _with(value[place[0]], place[1:], item)
    return copy
