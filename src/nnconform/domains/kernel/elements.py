"""Says which elements of an output are wrong, in little space, and whether two such accounts differ."""

import math
from typing import Any

import numpy as np

from nnconform.core.case import Json
from nnconform.core.outcome import OK
from nnconform.oracles.kernel.answer import is_unwritten, shown_values
from nnconform.oracles.kernel.case import Array, json_values

_MOST_LISTED = 8
_ROWS, _COLUMNS = 32, 64
_FEWEST_COLUMNS = 16
_MARKS = np.frombuffer(b".ux", np.uint8)
_SAME_VALUE = 1e-3
"""Two builds' wrong floats count as the same one within this, since their rounding may differ."""
_GARBAGE = 1e30
"""A float past this comes from memory that nothing wrote, and differs from build to build."""
_BORDERLINE = 0.05
"""The share of a fault's wrong elements that may lie so near their bound that rounding decides."""


def describe_wrong(output: int, right: Array, seen: Array, wrong: Array) -> Json:
    """docs/kernels.md has the fields."""
    unwritten = wrong & is_unwritten(seen)
    places = np.flatnonzero(wrong)
    first = places[:_MOST_LISTED]
    with np.errstate(all="ignore"):
        expected = json_values(right.reshape(-1)[first].astype(seen.dtype))
    indices = np.transpose(np.unravel_index(first, seen.shape)).tolist() if seen.ndim else [[]]
    listed = zip(indices, expected, shown_values(seen.reshape(-1)[first]), strict=True)
    return {
        "output": output,
        "shape": list(seen.shape),
        "count": len(places),
        "unwritten": int(unwritten.sum()),
        "of": seen.size,
        "first": [{"index": index, "expected": want, "observed": got} for index, want, got in listed],
        "grid": _grid(np.asarray(wrong * np.uint8(2) - unwritten)),
    }


def _is_better_across(shape: tuple[int, ...], split: int) -> bool:
    """Whether the last of the axes that run down should run across, as the width of an RGB image should."""
    rows, columns = math.prod(shape[:split]), math.prod(shape[split:])
    is_a_sliver = rows > _ROWS and columns < _FEWEST_COLUMNS
    return is_a_sliver or columns * shape[split - 1] <= _COLUMNS


def _grid(marks: Array) -> Json:
    """The marks as a matrix, in which one cell has the worst of the elements that it covers."""
    split = max(marks.ndim - 1, 0)
    while split > 1 and _is_better_across(marks.shape, split):
        split -= 1
    matrix = marks.reshape(math.prod(marks.shape[:split]), -1)
    cell = [-(-side // most) for side, most in zip(matrix.shape, (_ROWS, _COLUMNS), strict=True)]
    for axis, step in enumerate(cell):
        if step > 1:
            matrix = np.maximum.reduceat(matrix, range(0, matrix.shape[axis], step), axis)
    return {
        "rows": [row.tobytes().decode() for row in _MARKS[matrix]],
        "row_axes": list(range(split)),
        "column_axes": list(range(split, marks.ndim)),
        "cell": cell,
    }


def _is_garbage(value: Any) -> bool:
    is_number = isinstance(value, int | float)
    return value is None or value in ("nan", "inf", "-inf") or (is_number and abs(value) > _GARBAGE)


def _same(first: Any, second: Any) -> bool:
    if (
        isinstance(first, int | float)
        and isinstance(second, int | float)
        and float in map(type, (first, second))
    ):
        return math.isclose(first, second, rel_tol=_SAME_VALUE, abs_tol=1e-5)
    return bool(first == second)


def _has_spread(new: Json, old: Json) -> bool:
    """Whether more elements are wrong, or others, than chance accounts for."""
    slack = int(old["count"] * _BORDERLINE)
    if new["grid"]["row_axes"] != old["grid"]["row_axes"]:  # A stored grid may be laid out otherwise.
        return bool(new["count"] - old["count"] > slack)
    marks = zip("".join(new["grid"]["rows"]), "".join(old["grid"]["rows"]), strict=False)
    newly_wrong = sum(mark != "." and earlier == "." for mark, earlier in marks)
    return bool(max(new["count"] - old["count"], newly_wrong) > slack)


def has_new_wrong_element(expected: Json, observed: Json, was: Json) -> bool:
    """Whether an element is wrong that was right, or has another wrong value. Mended ones do not count."""
    if not was.get("status") == observed["status"] == expected["status"] == OK:
        return False
    new, old = observed.get("wrong"), was.get("wrong")
    if not new or not old:
        return bool(new)
    if new["output"] != old["output"]:
        return bool(new["output"] < old["output"])
    if observed["data"][new["output"]] and observed["data"] == was["data"]:
        return False  # A stored answer may have been judged by looser bounds.
    if _has_spread(new, old):
        return True
    whole = [answer["data"][new["output"]] for answer in (observed, was, expected)]
    if all(whole) and len(set(map(len, whole))) == 1:
        values = list(zip(*whole, strict=True))
    else:
        earlier = {tuple(each["index"]): each["observed"] for each in old["first"]}
        listed = (each for each in new["first"] if tuple(each["index"]) in earlier)
        values = [(each["observed"], earlier[tuple(each["index"])], each["expected"]) for each in listed]
    return any(
        not _same(got, had) and not _same(got, right) and not (_is_garbage(had) and not _same(had, right))
        for got, had, right in values
    )
