"""What every rendering says of a run: its verdict, what limits it, and its totals."""

from collections import Counter
from typing import NamedTuple

from nnconform.core.errors import NOTHING_NEW, some
from nnconform.core.results import OracleRun, Results
from nnconform.core.standing import Fate
from nnconform.core.tiers import exit_status, fails
from nnconform.reports import builds
from nnconform.reports.causes import causes, count_ids, grouped
from nnconform.reports.wording import counted

INCOMPLETE = "The run did not finish. This is only what it had found by then."
KNOWN = "Known findings are real faults that the baseline lists. They do not fail a run."
UNADOPTED = (
    "The suite could not report these findings when the baseline was written, so they fail nothing yet."
)
ADOPT = "nnconform baseline REPORT --output=BASELINE"
PARTLY_FIXED = "Partly fixed: the pinned case is right now, but other cases are not"


class Verdict(NamedTuple):
    title: str
    tone: str
    """good, bad or unsure."""
    reason: str


def verdict(results: Results) -> Verdict:
    failing = [finding for finding in results.findings if fails(finding, results.fail_on)]
    allowed = ""
    if milder := count_ids(results.new_findings) - count_ids(failing):
        allowed = f"--fail-on={results.fail_on} lets {counted(milder, 'milder new finding')} pass."
    if failing:
        failing_ids = {finding.id for finding in failing}
        behind = [
            cause
            for cause in causes(results.findings)
            if any(each.id in failing_ids for each in cause.findings)
        ]
        found = f"{counted(count_ids(failing), 'new finding')}, from {counted(len(behind), 'cause')}."
        return Verdict("Failed", "bad", f"{found} {allowed}".strip())
    if results.stale:
        return Verdict("Not a pass", "unsure", "These are an earlier run's results.")
    if not results.cases:
        return Verdict("Not a pass", "unsure", "Nothing was tested.")
    if exit_status(results) != NOTHING_NEW or not results.complete:
        return Verdict("Not a pass", "unsure", f"Part of what was asked for did not run. {allowed}".strip())
    reason = allowed or "Nothing is worse than the baseline."
    if not results.findings:
        reason = "No case showed a fault."
    if results.left_out:
        tested = sorted({run.op for run in results.operators if run.cases})
        scope = tested[0] if len(tested) == 1 else counted(len(tested), "operator")
        return Verdict(f"Passed for {scope} only", "unsure", reason)
    return Verdict("Passed", "good", reason)


def gaps(results: Results) -> list[str]:
    """What keeps the run from being a pass, a sentence each."""
    return results.gaps if results.complete or results.stale else [INCOMPLETE, *results.gaps]


def caveats(results: Results) -> list[str]:
    """All that the verdict does not cover, a sentence each."""
    lines = gaps(results) + builds.machine_warnings(results)
    if names := results.left_out:
        lines.append(f"This run left out {counted(len(names), 'other operator')}: {some(names, 5)}.")
    shards_held = Counter(count for _, count in set(results.shards))
    if any(held < count for count, held in shards_held.items()):
        lines.append(f"This is part of a campaign: {_shards_text(results)}.")
    return lines


def _shards_text(results: Results) -> str:
    names = [f"{number}/{count}" for number, count in sorted(results.shards)]
    return f"{'shard' if len(names) == 1 else 'shards'} {some(names, 20)}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def work_text(cases: int, comparisons: int) -> str:
    """No spec judged a comparison, so it is never added to the cases."""
    text = counted(cases, "case")
    return f"{text} and {counted(comparisons, 'comparison')}" if comparisons else text


def effort(results: Results) -> str:
    return f"{work_text(results.cases, results.comparisons)} in {duration(results.seconds)}"


def origin(results: Results) -> str:
    """What it takes to draw the same cases again."""
    seeds = f"{'seed' if len(results.seeds) == 1 else 'seeds'} {', '.join(map(str, results.seeds))}"
    return f"{seeds}, {_shards_text(results)}" if results.shards else seeds


def comparison_text(oracle: OracleRun) -> str:
    """How a new fault would have been told from a known one of the same id."""
    if oracle.baseline_oracle:
        return f"Cases under known ids were also run on {oracle.baseline_oracle}, and compared."
    return "Only the pinned cases were compared, so a new fault under a known id can pass."


def totals(results: Results, oracle: str | None = None) -> Counter[str]:
    """Ids by standing, and those that are fixed or partly so, of one oracle or of all."""
    findings = [finding for finding in results.findings if oracle in (None, finding.oracle)]
    counts: Counter[str] = Counter(group.standing for group in grouped(findings))
    counts["partly fixed"] = count_ids(finding for finding in findings if finding.partly_fixed)
    counts[Fate.FIXED] = len({pin.id for pin in builds.pins_by_fate(results, oracle)[Fate.FIXED]})
    return counts
