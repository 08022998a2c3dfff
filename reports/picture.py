"""The picture of an output, in which its wrong elements stand out."""

import re
from typing import NamedTuple

from nnconform.core.wrong_elements import Grid

_WIDTH, _HEIGHT = 480, 200
_LARGEST_CELL = 18
_NARROWEST = 96


class Picture(NamedTuple):
    columns: int
    rows: int
    width: int
    """In pixels."""
    height: int
    wrong: str
    """An SVG path, with one unit for a cell."""
    unwritten: str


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
