"""The types of a kernel's answers in results.json, for telling a damaged file from a whole one."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from nnconform.core.case import Json

_Value = bool | int | float | str | None


class _Element(Struct):
    index: list[int]
    expected: _Value
    observed: _Value


class _Grid(Struct):
    rows: list[str]
    row_axes: list[int]
    column_axes: list[int]
    cell: tuple[int, int]


class _Wrong(Struct):
    output: int
    shape: list[int]
    count: int
    unwritten: int
    of: int
    first: Annotated[list[_Element], Meta(min_length=1)]
    grid: _Grid


class _Answer(Struct):
    status: str
    shapes: list[list[int]] | None = None
    dtypes: list[str] = []
    data: list[list[_Value] | None] = []
    wrong: _Wrong | None = None


def check_answers(expected: Json, observed: Json) -> None:
    msgspec.convert([expected, observed], list[_Answer])
