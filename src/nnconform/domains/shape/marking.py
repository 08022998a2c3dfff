"""Expected beside observed, with the parts that differ marked."""

from typing import Any

import msgspec
from markupsafe import Markup

from nnconform.core.case import Json
from nnconform.core.dtypes import MAX_RANK
from nnconform.core.outcome import OK, UNSET_DIM
from nnconform.domains.marks import marked, to_html
from nnconform.domains.shape.allowed import allowed_parts
from nnconform.domains.shape.text import expected_text, observed_text


def _mark(holder: Any, path: tuple[str | int, ...]) -> None:
    for key in path[:-1]:
        holder = holder[key]
    value = holder[path[-1]]
    text = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else value
    holder[path[-1]] = marked(text)


def _simplify(observed: Json, wanted: Json) -> None:
    """Drops the parameters that are not judged, and puts words for the runner's sentinel."""
    observed["params"] = {
        name: value[: len(wanted[name])] if isinstance(value, list) else value
        for name, value in observed.get("params", {}).items()
        if name in wanted
    }
    for shape in observed["shapes"]:
        for index, dim in enumerate(shape):
            if dim == UNSET_DIM:
                shape[index] = "and more" if index == MAX_RANK else "never written"


def marked_answers(expected: Json, observed: Json) -> tuple[Markup, Markup]:
    expected, observed = msgspec.to_builtins((expected, observed))  # A copy, and far quicker than deepcopy.
    right = expected.get("witness", expected)
    if observed["status"] == OK and observed.get("shapes"):
        parts = allowed_parts(right, observed["shapes"]) if right.get("shapes") else ()
        wrong = [part.path for part in parts if part.is_wrong_in(observed)]
        _simplify(observed, right.get("params", {}))
        for path in wrong:
            _mark(right, path)
            _mark(observed, path)
    return to_html(expected_text(expected)), to_html(observed_text(observed))
