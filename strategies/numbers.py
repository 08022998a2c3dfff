"""The numbers of a case, each named by its place in the case's JSON."""

from collections.abc import Mapping
from typing import Any

from nnconform.core.case import Place

Number = int | float
Change = Mapping[Place, Number]


def value_at(value: Any, place: Place) -> Any:
    for key in place:
        value = value[key]
    return value


def with_value(value: Any, place: Place, item: Any) -> Any:
    """A copy that shares all but the way to that place."""
    if not place:
        return item
    copy = value.copy()
    copy[place[0]] = with_value(value[place[0]], place[1:], item)
    return copy
