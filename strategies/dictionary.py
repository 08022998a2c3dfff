"""A dictionary for mutants: the constants that a new library compares with, and its baseline's does not."""

import math
from collections.abc import Iterator, Sequence

from nnconform.oracles.native.comparison import PHRASE_LENGTH, Phrase
from nnconform.oracles.native.constants import Constant

_NEAR = 128
"""Bytes of code within which two constants may belong to one condition."""
_MOST_PHRASES = 255
_LARGEST_FACTORED = 1 << 24


class Dictionary:
    def __init__(self, new: Sequence[Constant], old: Sequence[Constant]) -> None:
        known = {value for _, value in old}
        known_pairs = {frozenset(phrase[:2]) for _, phrase in _phrases_in(old)}
        # Two constants that are each common are still news side by side.
        self._phrases = [
            (offset, phrase)
            for offset, phrase in _phrases_in(new)
            if phrase[0] not in known or (len(phrase) > 1 and frozenset(phrase[:2]) not in known_pairs)
        ]

    def phrases_near(self, function: int) -> list[Phrase]:
        """The nearest to a function's offset first. Another compiler's build has many that mean nothing."""
        nearest = sorted(self._phrases, key=lambda each: abs(each[0] - function))[:_MOST_PHRASES]
        phrases = (each for _, phrase in nearest for each in (phrase, *_as_product(phrase[0])))
        return list(dict.fromkeys(phrases))[:_MOST_PHRASES]


def _phrases_in(constants: Sequence[Constant]) -> Iterator[tuple[int, Phrase]]:
    for index, (offset, _) in enumerate(constants):
        ahead = (value for at, value in constants[index : index + PHRASE_LENGTH] if at - offset <= _NEAR)
        yield offset, tuple(dict.fromkeys(ahead))


def _as_product(constant: int) -> Iterator[Phrase]:
    """Its two factors that lie closest together, if it may be a product of sizes."""
    root = math.isqrt(constant) if 0 < constant <= _LARGEST_FACTORED else 0
    if factor := next((each for each in range(root, 1, -1) if constant % each == 0), None):
        yield factor, constant // factor
