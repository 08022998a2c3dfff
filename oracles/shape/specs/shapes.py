"""Shape arithmetic that several operator families share."""

from collections.abc import Sequence
from itertools import zip_longest

from nnconform.core.case import Shape


def broadcast(*shapes: Sequence[int]) -> Shape | None:
    """The shape that these broadcast to, as in NumPy, or None if they do not broadcast."""
    result = []
    for dims in zip_longest(*map(reversed, shapes), fillvalue=1):
        stretched = set(dims) - {1}
        if len(stretched) > 1:
            return None
        result.append(stretched.pop() if stretched else 1)
    return tuple(reversed(result))
