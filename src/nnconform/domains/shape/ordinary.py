"""Tells the calls that real models make from the extreme ones."""

import math
from collections.abc import Iterator
from typing import Any

from nnconform.core.case import Case
from nnconform.core.dtypes import INT32_MAX
from nnconform.core.expectation import Expectation
from nnconform.core.outcome import OK

_ORDINARY_LIMIT = 20_000
_MODEL_SIZED = 16


def _numbers(case: Case) -> Iterator[Any]:
    for value in (case.params or {}).values():
        yield from value if isinstance(value, list | tuple) else (value or 0,)
    for tensor in case.inputs or ():
        yield from (tensor and tensor.data) or ()


def _dims(case: Case) -> list[int] | None:
    """The dims of a case without extremes, or None."""
    if not case.inputs:
        return None
    dims: list[int] = []
    for tensor in case.inputs:
        if tensor is None or tensor.rank > 5 or math.prod(tensor.shape) > INT32_MAX >> 3:
            return None
        dims += tensor.shape
    if dims and not 0 < min(dims) <= max(dims) <= _ORDINARY_LIMIT:
        return None
    return dims if all(abs(number) <= _ORDINARY_LIMIT for number in _numbers(case)) else None


def is_ordinary(case: Case, expectation: Expectation) -> bool:
    """Whether a case is valid, must be supported, and has no extreme sizes."""
    return expectation.status == OK and not expectation.may_refuse and _dims(case) is not None


def is_model_sized(case: Case) -> bool:
    return max(_dims(case) or [0]) >= _MODEL_SIZED
