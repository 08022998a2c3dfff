"""The source of choices that generators are written against, and its fast driver."""

import random
from collections.abc import Sequence
from math import floor
from typing import Protocol, TypeVar

T = TypeVar("T")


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
