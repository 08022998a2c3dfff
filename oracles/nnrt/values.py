"""The values that a parameter may hold."""

import math
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field

from nnconform.core.dtypes import DTYPES, INT32_MAX, INT32_MIN
from nnconform.oracles.nnrt.api import DATA_TYPES

Test = Callable[[float, int], bool]
"""Of a value, given the rank of the first input."""


def between(low: float, high: float = math.inf) -> Test:
    return lambda value, _: low <= value <= high


def among(members: Container[float]) -> Test:
    return lambda value, _: value in members


@dataclass(frozen=True, eq=False)
class Values:
    """A value that is not allowed must be refused. One that is allowed but not usual may be."""

    rule: str = ""
    """How the name of the rule that refuses a value ends."""
    fault: str = ""
    """The words for a value that is not allowed."""
    allowed: Test | None = None
    usual: Test | None = None
    names: Mapping[int, str] = field(default_factory=dict)
    """For an enum, the member that each value stands for."""
    mindir: Mapping[int, str] = field(default_factory=dict)
    """The same members, as a primitive numbers them. Empty if it holds the name itself."""

    def allows(self, value: float, rank: int) -> bool:
        return not self.allowed or self.allowed(value, rank)

    def is_usual(self, value: float, rank: int) -> bool:
        return not self.usual or self.usual(value, rank)


def usually(low: float, high: float = INT32_MAX) -> Values:
    return Values(usual=between(low, high))


def one_of(*names: str, mindir: Mapping[int, str] | None = None) -> Values:
    """An enum that is numbered from 0; by default in MindIR too."""
    numbered = dict(enumerate(names))
    listed = ", ".join(f"{number} ({name})" for number, name in numbered.items())
    held = numbered if mindir is None else mindir
    return Values("value", f"other than {listed}", among(numbered), None, numbered, held)


def axes(*, extra: int = 0, lowest_usual: int | None = None) -> Values:
    """A dim of a tensor that has `extra` more than the input. One from the end may be unusual."""

    def allowed(value: float, rank: int) -> bool:
        return -max(rank + extra, 1) <= value < max(rank + extra, 1)

    usual = None if lowest_usual is None else between(lowest_usual)
    return Values("range", f"that names no dim of the {'output' if extra else 'input'}", allowed, usual)


ANY = Values()
INTEGER = usually(INT32_MIN)
REAL = Values(usual=lambda value, _: abs(value) < 1e30)
POSITIVE = Values("positive", "under 1", between(1), between(1, INT32_MAX))
COUNT = Values("range", "under 0", between(0), between(1, INT32_MAX))
NOT_NEGATIVE = Values("range", "under 0", between(0), between(0, INT32_MAX))
PROBABILITY = Values("range", "outside [0, 1]", between(0, 1))
EPSILON = usually(1e-30, 1)
AXIS = axes()
FORWARD_AXIS = axes(lowest_usual=0)

ACTIVATIONS = {
    **{0: "NO_ACTIVATION", 1: "RELU", 2: "SIGMOID", 3: "RELU6", 5: "LEAKY_RELU", 6: "ABS", 10: "TANH"},
    **{12: "HSWISH", 13: "HSIGMOID", 18: "SWISH", 19: "GELU"},
}
FUSE_TYPE = one_of("NO_ACTIVATION", "RELU", "RELU6", mindir=ACTIVATIONS)

_API_TYPES = dict(enumerate(DATA_TYPES[1:], 1))
_EITHER_TYPES = _API_TYPES | {DTYPES[name].id: name for name in _API_TYPES.values()}
DATA_TYPE = Values(
    "value",
    "that is a data type neither as OH_NN_DataType nor as MindIR numbers them",
    among({0, *_API_TYPES, *(dtype.id for dtype in DTYPES.values())}),
    among(_API_TYPES),
    _EITHER_TYPES,
    _EITHER_TYPES,
)
"""The header does not say which numbers stand for the types, so both count."""
