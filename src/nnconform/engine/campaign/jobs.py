"""The messages between a campaign's coordinator and its workers."""

import math

from msgspec import Struct

from nnconform.core.case import Json
from nnconform.engine.guide import Guidance, KeptCase
from nnconform.engine.search_results import Group, SearchResult, Shrinkable


class SearchJob(Struct, tag=True):
    oracle: str
    op: str
    seed: str
    """As text, since it may have more bits than a message's integers."""
    chunks: list[tuple[int, int]]
    """The number of each chunk, and how many of its cases to run."""
    have: dict[Group, int] = {}
    replay: list[Json] | None = None
    """On an operator's first job, its corpus. That job also replays the baseline's pins."""
    seconds: float | None = None
    kept: list[KeptCase] = []
    """For an instrumented library, the cases that have taken it furthest, the latest last."""
    seconds_left: float = math.inf
    """Of the whole campaign."""


class ShrinkJob(Struct, tag=True):
    shrinkable: Shrinkable
    seconds: float | None = None


Job = SearchJob | ShrinkJob


class Reply(Struct):
    seconds: float = 0.0
    result: SearchResult | None = None
    guidance: Guidance | None = None
    shrunk: Shrinkable | None = None
    error: str = ""
