"""The messages between a campaign's coordinator and its workers."""

from msgspec import Struct

from nnconform.core.case import Json
from nnconform.engine.search import SearchResult, Shrinkable


class SearchJob(Struct, tag=True):
    oracle: str
    op: str
    seed: str
    """As text, since it may have more bits than a message's integers."""
    chunks: list[tuple[int, int]]
    """The number of each chunk, and how many of its cases to run."""
    have: dict[str, int] = {}
    replay: list[Json] | None = None
    """On an operator's first job, its corpus. That job also replays the baseline's pins."""
    seconds: float | None = None


class ShrinkJob(Struct, tag=True):
    shrinkable: Shrinkable
    seconds: float | None = None


Job = SearchJob | ShrinkJob


class Reply(Struct):
    seconds: float = 0.0
    result: SearchResult | None = None
    shrunk: Shrinkable | None = None
    error: str = ""
