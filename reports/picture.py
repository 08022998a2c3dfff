"""The picture of an output, in which its wrong elements stand out."""

import re
from typing import NamedTuple

from nnconform.core.wrong_elements import Grid

_WIDTH, _HEIGHT, _LARGEST_CELL = 320, 160, 16


class Picture(NamedTuple):
    columns: int
    rows: int
    cell: int
    """A cell's side, in pixels."""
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
    columns, rows = max([1, *map(len, grid.rows)]), max(1, len(grid.rows))
    cell = max(1, min(_LARGEST_CELL, _WIDTH // columns, _HEIGHT // rows))
    return Picture(columns, rows, cell, _cells(grid, "x"), _cells(grid, "u"))
