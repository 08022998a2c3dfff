"""Marks on the parts of an answer that differ.

Private-use characters carry them through a domain's text.py, which stays the one place that words an answer.
"""

import re

import msgspec
from markupsafe import Markup, escape

from nnconform.core.case import Json
from nnconform.core.errors import printable
from nnconform.core.wrong_elements import WrongElements
from nnconform.domains.text import value_text

_OPEN, _CLOSE = "\ue000", "\ue001"
_MARKED = re.compile(f"{_OPEN}(.*?){_CLOSE}")


def marked(text: object) -> str:
    return f"{_OPEN}{text}{_CLOSE}"


def to_html(text: str) -> Markup:
    pieces = (escape(printable(each)) for each in _MARKED.split(text))
    return Markup("".join(f"<mark>{each}</mark>" if i % 2 else each for i, each in enumerate(pieces)))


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
