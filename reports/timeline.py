"""The geometry of a campaign's plot: findings met against time."""

from typing import NamedTuple

from nnconform.core.results import Results

WIDTH, HEIGHT = 600, 160


class Timeline(NamedTuple):
    path: str
    """An SVG path in a box of WIDTH by HEIGHT."""
    total: int
    last: float
    end: float


def timeline(results: Results) -> Timeline | None:
    times = sorted(finding.first_seen for finding in results.findings)
    if results.command != "fuzz" or not times or not (end := max(results.seconds, times[-1])) > 0:
        return None
    steps = {round(WIDTH * time / end): count for count, time in enumerate(times, 1)}
    path = "".join(f"H{x}V{HEIGHT * (1 - count / len(times)):.1f}" for x, count in steps.items())
    return Timeline(f"M0 {HEIGHT}{path}H{WIDTH}", len(times), times[-1], end)
