"""What a campaign's progress bar says."""

from nnconform.core.progress import Progress
from nnconform.core.results import Finding, Results
from nnconform.engine.campaign.schedule import Budget

_MOST_ANNOUNCED = 3
_NEARLY_DONE = 0.99
"""Findings are still being shrunk after the last case."""


class CampaignProgress:
    def __init__(self, progress: Progress, budget: Budget) -> None:
        self._progress, self._budget = progress, budget
        self._announced = 0

    def found(self, finding: Finding) -> None:
        """Names the first few, so that nobody waits an hour to learn of one. The status counts them all."""
        self._announced += 1
        if self._announced <= _MOST_ANNOUNCED:
            self._progress.say(f"new: {finding.id} on {finding.oracle}")
        elif self._announced == _MOST_ANNOUNCED + 1:
            self._progress.say("There are more. The summary will name those that matter most.")

    def tick(self, results: Results) -> None:
        self._progress.show(_status(results), min(self._share_done(results), _NEARLY_DONE))

    def _share_done(self, results: Results) -> float:
        if self._budget.seconds:
            return results.seconds / self._budget.seconds
        _, shards = self._budget.shard
        wanted = (self._budget.cases or 0) * len(results.operators) / shards
        return results.cases / wanted if wanted else 0.0


def _status(results: Results) -> str:
    """What matters most comes first, since a narrow terminal cuts the end."""
    known = sum(finding.known for finding in results.findings)
    parts = [f"{len(results.new_findings):,} new", f"{known:,} known", f"{results.cases:,} cases"]
    if results.comparisons:
        parts.append(f"{results.comparisons:,} comparisons")
    if edges := sum(oracle.edges[-1][1] for oracle in results.oracles if oracle.edges):
        parts.append(f"{edges:,} edges")
    cases_per_rule = [count for run in results.operators for count in run.rules.values()]
    reached = sum(count > 0 for count in cases_per_rule)
    parts.append(f"{reached:,} of {len(cases_per_rule):,} rules")
    return ", ".join(parts)
