"""Finds the few earlier calls that a fault needs, in a library that keeps state between calls."""

from collections.abc import Callable, Sequence

from nnconform.core.case import AnyCase

_MOST_ATTEMPTS = 400


def shortest_sequence(earlier: Sequence[AnyCase], shows_it: Callable[[list[AnyCase]], bool]) -> list[AnyCase]:
    """Drops ever shorter stretches of a sequence that shows the fault, until no single call can go."""
    kept, attempts = list(earlier), 0
    stretch = max(len(kept) // 2, 1)
    while attempts < _MOST_ATTEMPTS:
        start, length = 0, len(kept)
        while start < len(kept) and attempts < _MOST_ATTEMPTS:
            attempts += 1
            if shows_it(without := kept[:start] + kept[start + stretch :]):
                kept = without
            else:
                start += stretch
        if stretch == 1 and len(kept) == length:
            break
        stretch = max(stretch // 2, 1)
    return kept
