"""Expected beside observed, with the parts that differ marked."""

import copy
import re
from typing import Any

from markupsafe import Markup

from nnconform.calltext import expected_text, observed_text
from nnconform.case import Json
from nnconform.errors import printable
from nnconform.outcome import OK, UNSET_DIM
from nnconform.reports.allowed import allowed_parts

# Private-use characters carry the marks through calltext, which stays the one place that words an answer.
_OPEN, _CLOSE = "\ue000", "\ue001"
_MARKED = re.compile(f"{_OPEN}(.*?){_CLOSE}")


def _mark(holder: Any, path: tuple[str | int, ...]) -> None:
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = f"{_OPEN}{holder[path[-1]]}{_CLOSE}"


def _html(text: str) -> Markup:
    pieces = map(printable, _MARKED.split(text))
    return Markup().join(Markup("<mark>%s</mark>") % each if i % 2 else each for i, each in enumerate(pieces))


def marked_answers(expected: Json, observed: Json) -> tuple[Markup, Markup]:
    expected, observed = copy.deepcopy((expected, observed))
    right = expected.get("witness", expected)
    if observed["status"] == OK and right.get("shapes") and observed.get("shapes"):
        for name, wanted in right.get("params", {}).items():
            if isinstance(wanted, list) and name in observed.get("params", ()):
                del observed["params"][name][len(wanted) :]  # The kernel reads no further.
        parts = allowed_parts(right, observed["shapes"])
        for path in [part.path for part in parts if part.is_wrong_in(observed)]:
            _mark(right, path)
            _mark(observed, path)
    return _html(expected_text(expected)), _html(
        observed_text(observed).replace(str(UNSET_DIM), "never written")
    )
