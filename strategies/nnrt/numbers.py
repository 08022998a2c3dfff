"""The numbers that a parameter is tried with, sorted by what its declaration says of them."""

import math
from functools import cache
from typing import Any, NamedTuple

from nnconform.core.dtypes import FLOATS, INT32_MAX, INT32_MIN, INT64_MIN, float32
from nnconform.oracles.nnrt.parameter import Param
from nnconform.strategies.edges import PAST_INT32

_SMALL = (1, 2, 0, 3, 4, -1, -2, 5, 6, -3, -4, -5, -6, 7, 8, 9, 10, 11, 12, 13, -7, -8, -9)
_FAR = (43, 99, 127, -128, 256, 65537, 2**24 + 1, INT32_MAX, INT32_MIN, *PAST_INT32, 2 - 2**32, INT64_MIN)
_REALS = tuple(map(float32, (0.5, 1, 0.25, 1e-5, 0.75, 0, 2, 6, 0.1, -0.5, -1, -2, 1.5, 1000)))
_FAR_REALS = (float32(1e-40), float32(3e38), float32(-3e38), math.inf, -math.inf, math.nan)
_BITS = {"int8": 8, "int32": 32, "int64": 64}


class Numbers(NamedTuple):
    """A number stands more than once if it should be drawn more often."""

    good: tuple[Any, ...]
    unusual: tuple[Any, ...]
    bad: tuple[Any, ...]


@cache
def numbers_for(param: Param, rank: int) -> Numbers:
    if param.dtype == "bool":
        return Numbers((False, True), (), ())
    near: tuple[float, ...]
    far: tuple[float, ...]
    if param.dtype in FLOATS:
        near, far = _REALS, _FAR_REALS
    else:
        limit = 2 ** (_BITS[param.dtype] - 1)
        near, far = _SMALL, tuple(each for each in _FAR if -limit <= each < limit)

    def verdict(number: float) -> str:
        if not param.values.allows(number, rank):
            return "bad"
        return "good" if param.values.is_usual(number, rank) else "unusual"

    def having(wanted: str) -> tuple[Any, ...]:
        """Half of them lie next to a number with another verdict, if any does."""
        every = [number for number in (*near, *far) if verdict(number) == wanted]
        edge = [n for n in every if n in near and {verdict(n - 1), verdict(n + 1)} != {wanted}]
        return (*edge * (len(every) // max(len(edge), 1)), *every)

    return Numbers(tuple(n for n in near if verdict(n) == "good"), having("unusual"), having("bad"))
