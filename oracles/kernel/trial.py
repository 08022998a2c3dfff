"""A trial: one more run of a kernel case, under one condition. docs/kernel-conditions.md describes each."""

from typing import Literal

from msgspec import Struct

RELEASE, GROWTH, RACE = "release", "growth", "race"
SHARED_WEIGHTS, UNKNOWN_SHAPES, EMPTY_CONSTANT = "shared-weights", "unknown-shapes", "empty-constant"
FAILED_ALLOCATION, AVX512 = "failed-allocation", "avx512"


class Allocation(Struct, frozen=True):
    stage: str
    bytes: int


class Trial(Struct, frozen=True, omit_defaults=True):
    """It is stored as an answer's `trial`."""

    rule: str
    with_earlier_calls: bool = False
    is_poisoned: bool = False
    lends_weights: bool = False
    """Whether packed weights come from Lite's manager, as they do when nothing shares them."""
    unknown: Literal["", "ranks", "batch"] = ""
    failing: int | None = None
    """The allocation that failed, counted from 0."""
    allocation: Allocation | None = None
    """That allocation, or the last one that was leaked."""
    count: int = 0
    """The blocks that were leaked, or the case's allocations that are unchecked."""
    bytes: int = 0
    """Of the leaked blocks."""


IN_ORDER = (
    Trial(RELEASE),
    Trial(RELEASE, lends_weights=True),
    Trial(GROWTH),
    Trial(RACE),
    Trial(SHARED_WEIGHTS),
    Trial(UNKNOWN_SHAPES, unknown="ranks"),
    Trial(UNKNOWN_SHAPES, unknown="batch"),
    Trial(EMPTY_CONSTANT),
)
"""As kernel_trials.c numbers them. One for each allocation follows."""
