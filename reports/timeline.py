"""The geometry of a campaign's plots: findings met, and edges reached, against time."""

from collections.abc import Iterable
from typing import NamedTuple

from nnconform.core.results import OracleRun, Results

WIDTH, HEIGHT = 600, 160


class Timeline(NamedTuple):
    path: str
    """An SVG path in a box of WIDTH by HEIGHT."""
    total: int
    last: float
    """When the count reached its total."""
    end: float


def _timeline(counts: Iterable[tuple[float, int]], seconds: float) -> Timeline | None:
    points = sorted(counts)
    total = max((count for _, count in points), default=0)
    if total <= 0 or not (end := max(seconds, points[-1][0])) > 0:
        return None
    steps = {round(WIDTH * time / end): count for time, count in points}
    path = "".join(f"H{x}V{HEIGHT * (1 - count / total):.1f}" for x, count in steps.items())
    last = next(time for time, count in points if count == total)
    return Timeline(f"M0 {HEIGHT}{path}H{WIDTH}", total, last, end)


def findings_over_time(results: Results) -> Timeline | None:
    times = sorted(finding.first_seen for finding in results.findings if results.command == "fuzz")
    return _timeline(((time, count) for count, time in enumerate(times, 1)), results.seconds)


def edges_over_time(results: Results, oracle: OracleRun) -> Timeline | None:
    return _timeline(oracle.edges, results.seconds)
