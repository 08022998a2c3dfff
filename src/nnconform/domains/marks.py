"""Marks on the parts of an answer that differ.

Private-use characters carry them through a domain's text.py, which stays the one place that words an answer.
"""

import math
import re
from itertools import product

import msgspec
from markupsafe import Markup, escape

from nnconform.core.case import Json
from nnconform.core.errors import printable
from nnconform.core.wrong_elements import Grid, WrongElement, WrongElements, wrong_elements
from nnconform.domains.text import value_text

_MOST_LISTED = 8
_OPEN, _CLOSE = "\ue000", "\ue001"
_MARKED = re.compile(f"{_OPEN}(.*?){_CLOSE}")


def marked(text: object) -> str:
    return f"{_OPEN}{text}{_CLOSE}"


def to_html(text: str) -> Markup:
    pieces = (escape(printable(each)) for each in _MARKED.split(text))
    return Markup("".join(f"<mark>{each}</mark>" if i % 2 else each for i, each in enumerate(pieces)))


def differing_elements(expected: Json, observed: Json) -> WrongElements | None:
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


def _flat_indices(wrong: WrongElements) -> set[int]:
    """All of them where the grid has a cell for each element, and otherwise those that are listed."""
    if wrong.grid.cell == (1, 1):
        return {place for place, cell in enumerate("".join(wrong.grid.rows)) if cell != "."}
    places = set()
    for element in wrong.first:
        place = 0
        for index, dim in zip(element.index, wrong.shape, strict=False):
            place = place * dim + index
        places.add(place)
    return places


def with_marked_elements(answer: Json, wrong: WrongElements) -> Json:
    """A copy of an answer, in whose data the wrong places are marked."""
    copy: Json = msgspec.to_builtins(answer)
    places = _flat_indices(wrong)
    for output, values in enumerate(copy.get("data") or ()):
        if output == wrong.output and values:
            for place in places.intersection(range(len(values))):
                values[place] = marked("unwritten" if values[place] is None else value_text(values[place]))
    return copy
