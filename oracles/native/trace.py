"""What an instrumented library tells of the cases that took it somewhere new."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

_COUNTS = struct.Struct("<3i")
_COMPARISON = struct.Struct("<2d2i")
_CONSTANT, _CLOSER, _NEVER_EQUAL = 1, 2, 4


class Comparison(NamedTuple):
    first: float
    second: float
    is_constant: bool
    """Whether `second` is a constant of the library's."""
    is_closer: bool
    """Whether the two are closer than at this place in any case before."""
    never_equal: bool


class Novelty(NamedTuple):
    position: int
    """Of the case, in its batch."""
    edges: tuple[int, ...]
    """Those that no case before had reached."""
    comparisons: list[Comparison]


def novelties(body: bytes) -> Iterator[Novelty]:
    at = 0
    while at < len(body):
        position, edge_count, count = _COUNTS.unpack_from(body, at)
        edges = struct.unpack_from(f"<{edge_count}i", body, at + _COUNTS.size)
        start = at + _COUNTS.size + 4 * edge_count
        at = start + count * _COMPARISON.size
        comparisons = [
            Comparison(
                first, second, bool(flags & _CONSTANT), bool(flags & _CLOSER), bool(flags & _NEVER_EQUAL)
            )
            for first, second, _, flags in _COMPARISON.iter_unpack(body[start:at])
        ]
        yield Novelty(position, edges, comparisons)
