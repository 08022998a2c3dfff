"""The source of choices that generators are written against, and its fast driver."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import floor
from typing import NamedTuple, Protocol, TypeVar

from nnconform.core.case import AnyCase
from nnconform.core.expectation import Expectation

T = TypeVar("T")
Tape = list[int]
"""The integers that were drawn for one case."""


class Draw(Protocol):
    """Shrinking moves integers towards 0, choices towards the first option and booleans to False."""

    def integer(self, low: int, high: int) -> int:
        """A number from `low` to `high`, both included."""

    def choice(self, options: Sequence[T]) -> T: ...

    def boolean(self, percent: int = 50) -> bool: ...


class RandomDraw:
    """Draws from `random.Random`, and keeps the integers so that Hypothesis can replay and shrink them."""

    __slots__ = ("_random", "tape")

    def __init__(self, seed: int | str) -> None:
        self._random = random.Random(seed).random
        self.tape: list[int] = []

    def integer(self, low: int, high: int) -> int:
        value = low + floor(self._random() * (high - low + 1))
        self.tape.append(value)
        return value

    def choice(self, options: Sequence[T]) -> T:
        index = floor(self._random() * len(options))
        self.tape.append(index)
        return options[index]

    def boolean(self, percent: int = 50) -> bool:
        value = floor(self._random() * 100.0)
        self.tape.append(value)
        return value >= 100 - percent


class IntegerDraw(ABC):
    """Makes the same integers as RandomDraw does, so that a tape from one driver fits every other."""

    @abstractmethod
    def integer(self, low: int, high: int) -> int: ...

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def boolean(self, percent: int = 50) -> bool:
        return self.integer(0, 99) >= 100 - percent


class TapeDraw(IntegerDraw):
    """Replays a tape. Where that has ended or no longer fits, it takes the simplest value that does."""

    def __init__(self, given: Sequence[int]) -> None:
        self._given = iter(given)
        self.tape: list[int] = []

    def integer(self, low: int, high: int) -> int:
        value = next(self._given, 0)
        self.tape.append(value if low <= value <= high else min(max(0, low), high))
        return self.tape[-1]


class Batch(NamedTuple):
    cases: list[AnyCase]
    tapes: list[Tape | None]
    expectations: list[Expectation]
