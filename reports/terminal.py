"""One finding, for the terminal."""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path

from nnconform.core.errors import printable
from nnconform.core.results import Finding, OracleRun
from nnconform.core.tiers import tier_of
from nnconform.domains import presenter_of
from nnconform.reports import wording
from nnconform.reports.builds import REFERENCE

_LONGEST_BRIEF_ROW = 160


def replay_command(finding: Finding, oracle: OracleRun) -> str:
    is_a_path = oracle.library.endswith(Path(oracle.name).name) and oracle.name != REFERENCE
    include = [f"--include={oracle.include}"] if is_a_path and oracle.include else []
    check = shlex.join(["nnconform", "check", "-", f"--oracle={oracle.name}", *include])
    cases = [*finding.earlier_cases, finding.case] if finding.earlier_cases else finding.case
    return f"echo {shlex.quote(json.dumps(cases))} | {check}"


def _aligned(rows: Iterable[tuple[str, str]]) -> list[str]:
    return [f"  {name:<9} {text}" for name, text in rows if text]


def _baseline_text(finding: Finding) -> str:
    answer = wording.baseline_answer(finding)
    return f"{answer}, which is right" if finding.was_right else answer


def _place_text(finding: Finding) -> str:
    return wording.place_text(finding.location) if finding.location else ""


def _earlier_text(finding: Finding) -> str:
    calls = wording.earlier_calls(finding)
    if len(calls) > 1:
        return f"{calls[0]} and {wording.counted(len(calls) - 1, 'more call')} in the same process"
    return "".join(calls)


def describe(finding: Finding, oracle: OracleRun | None = None) -> str:
    """In full. With `oracle`, it ends in a command that replays the case."""
    presenter, tier = presenter_of(finding.op), tier_of(finding).word
    rows = [
        ("rule", f"{finding.statement} ({finding.authority})"),
        ("case", presenter.call_text(finding.case)),
        ("expected", presenter.expected_text(finding.expected)),
        ("observed", presenter.observed_text(finding.observed)),
        ("when", "unused shape slots and stack memory are not zero" if finding.poisoned else ""),
        ("baseline", _baseline_text(finding)),
        ("after", _earlier_text(finding)),
        ("at", _place_text(finding)),
        ("known as" if finding.was else "reason", finding.reason),
        ("pin", "right now, so it is partly fixed" if finding.partly_fixed else ""),
        ("reach", wording.REACH_LABELS.get(finding.reach, "")),
        ("tier", f"{tier}: {finding.screened_because}" if finding.screened_because else tier),
        ("replay", replay_command(finding, oracle) if oracle else ""),
    ]
    return "\n".join(map(printable, [f"{finding.id} on {finding.oracle}", *_aligned(rows)]))


def brief_rows(finding: Finding) -> list[str]:
    """A few short lines to stand under its id. They are not made printable."""
    harm = [tier_of(finding).value.lower(), wording.REACH_LABELS.get(finding.reach, "")]
    rows = [
        ("case", wording.case_text(finding, finding)),
        ("baseline", _baseline_text(finding)),
        ("at", _place_text(finding)),
        ("harm", "; ".join(filter(None, harm))),
    ]
    short = [(name, wording.shortened(text, _LONGEST_BRIEF_ROW)) for name, text in rows]
    return _aligned([("fault", wording.fault(finding)), *short])
