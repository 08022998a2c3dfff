"""The picture of an output, in which its wrong elements stand out."""

import math
import re
from itertools import product
from typing import NamedTuple

from nnconform.core.case import Json
from nnconform.core.wrong_elements import Grid, WrongElement, WrongElements, wrong_elements

_WIDTH, _HEIGHT = 480, 200
_LARGEST_CELL = 18
_NARROWEST = 96
_MOST_LISTED = 8


class Picture(NamedTuple):
    columns: int
    rows: int
    width: int
    """In pixels."""
    height: int
    wrong: str
    """An SVG path, with one unit for a cell."""
    unwritten: str


def elements_to_draw(expected: Json, observed: Json) -> WrongElements | None:
    return wrong_elements(observed) or _odd_bools(expected, observed)


def _odd_bools(expected: Json, observed: Json) -> WrongElements | None:
    """A true that is not 1 has the right value, so the run did not list it as wrong. It stored the byte."""
    outputs = zip(
        observed.get("shapes") or (), observed.get("data") or (), expected.get("data") or (), strict=False
    )
    for output, (shape, seen, right) in enumerate(outputs):
        if not (seen and right and min(shape, default=1) > 0 and len(seen) == len(right) == math.prod(shape)):
            continue
        is_odd = [wanted is True and value not in (0, 1) for value, wanted in zip(seen, right, strict=True)]
        if not any(is_odd):
            continue
        elements = zip(product(*map(range, shape)), seen, is_odd, strict=True)
        odd = [WrongElement(list(index), True, value) for index, value, wrong in elements if wrong]
        marks, width = "".join("x" if wrong else "." for wrong in is_odd), shape[-1] if shape else 1
        rows = [marks[start : start + width] for start in range(0, len(marks), width)]
        axes = list(range(len(shape)))
        grid = Grid(rows, row_axes=axes[:-1], column_axes=axes[-1:], cell=(1, 1))
        return WrongElements(output, shape, len(odd), 0, len(seen), odd[:_MOST_LISTED], grid)
    return None


def _cells(grid: Grid, mark: str) -> str:
    return "".join(
        f"M{run.start()} {y}H{run.end()}v1H{run.start()}z"
        for y, row in enumerate(grid.rows)
        for run in re.finditer(f"{mark}+", row)
    )


def picture(grid: Grid) -> Picture:
    """It has the output's own proportions, unless those would make it a sliver."""
    columns, rows = max([1, *map(len, grid.rows)]), max(1, len(grid.rows))
    down, across = rows * max(1, grid.cell[0]), columns * max(1, grid.cell[1])
    scale = min(_LARGEST_CELL, _WIDTH / across, _HEIGHT / down)
    width, height = round(across * scale), round(down * scale)
    if scale < _LARGEST_CELL:
        width = max(width, _NARROWEST)
        height = max(height, min(_NARROWEST, rows * _LARGEST_CELL))
    return Picture(columns, rows, width, height, _cells(grid, "x"), _cells(grid, "u"))
