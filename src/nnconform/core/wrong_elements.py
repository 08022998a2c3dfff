"""Where an output's wrong elements lie: the part of an observed answer under the key "wrong"."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from nnconform.core.case import Json

Value = bool | int | float | str | None


class WrongElement(Struct):
    index: list[int]
    expected: Value
    observed: Value
    """None if it was never written."""


class Grid(Struct):
    """The output as a matrix, with some axes flattened down and the others across."""

    rows: list[str]
    """A character for each cell: . is right, x has a wrong element, and u only unwritten ones."""
    row_axes: list[int]
    column_axes: list[int]
    cell: tuple[int, int]
    """How many rows and columns of elements a cell covers."""


class WrongElements(Struct):
    output: int
    shape: list[int]
    count: int
    """It includes the unwritten."""
    unwritten: int
    of: int
    first: Annotated[list[WrongElement], Meta(min_length=1)]
    grid: Grid


def wrong_elements(observed: Json) -> WrongElements | None:
    return msgspec.convert(observed.get("wrong"), WrongElements | None)
