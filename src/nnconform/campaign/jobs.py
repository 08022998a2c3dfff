"""The messages between a campaign's coordinator and its workers."""

from msgspec import Struct

from nnconform.case import Json
from nnconform.exploration import Harvest, Lead


class Explore(Struct, tag=True):
    oracle: str
    op: str
    seed: int
    chunks: list[tuple[int, int]]
    """The number of each chunk, and how many of its cases to run."""
    have: dict[str, int] = {}
    replay: list[Json] | None = None
    """On an operator's first job, its corpus. That job also replays the baseline's pins."""
    seconds: float | None = None


class Shrink(Struct, tag=True):
    lead: Lead
    seconds: float | None = None


Job = Explore | Shrink


class Reply(Struct):
    seconds: float = 0.0
    harvest: Harvest | None = None
    shrunk: Lead | None = None
    error: str = ""
