"""Tiers: the harm that a finding can do to someone who runs a model."""

from enum import Enum

from nnconform.core.errors import COULD_NOT_RUN, NEW_FINDINGS, NOTHING_NEW
from nnconform.core.outcome import FATAL, REJECT
from nnconform.core.results import Finding, Results
from nnconform.core.standing import Standing


class Tier(Enum):
    """Most harmful first. The value is the heading that a report shows."""

    ORDINARY = "Wrong on ordinary input"
    VALID = "Wrong on unusual but valid input"
    REFUSED = "Valid input refused"
    UNSAFE = "Crashes on invalid input"
    UNCHECKED = "Missing checks"
    SCREENED = "No model can reach it"

    @property
    def word(self) -> str:
        """Its name in results.json and after --fail-on."""
        return self.name.lower()


TIER_WORDS = [tier.word for tier in Tier]


def tier_of(finding: Finding) -> Tier:
    if finding.screened or is_out_of_reach(finding):
        return Tier.SCREENED
    if finding.end_to_end:
        return Tier.ORDINARY
    if finding.kind == "leak":
        return Tier.VALID
    if finding.kind == "unchecked":
        return Tier.UNCHECKED
    if finding.expected["status"] in (REJECT, "unspecified"):
        return Tier.UNSAFE if _is_fatal(finding) else Tier.UNCHECKED
    if finding.reach == "refused" or (
        finding.kind in ("rejects-valid", "wrong-status") and not finding.reach
    ):
        return Tier.REFUSED
    # Where a library may refuse, the input is not what models commonly hold.
    return Tier.ORDINARY if finding.ordinary and not _may_be_refused(finding) else Tier.VALID


def is_out_of_reach(finding: Finding) -> bool:
    """Whether Lite was seen to do nothing wrong with its case."""
    return finding.reach == "right" or (finding.reach == "refused" and _may_be_refused(finding))


def _may_be_refused(finding: Finding) -> bool:
    expected = finding.expected
    return expected["status"] in (REJECT, "unspecified") or REJECT in expected.get("or_status", ())


def _is_fatal(finding: Finding) -> bool:
    if finding.reach:
        return finding.reach == "fatal"
    return finding.kind in FATAL or finding.consequence in FATAL


def fails(finding: Finding, fail_on: str) -> bool:
    """Whether a finding fails a run that was given this --fail-on."""
    if finding.standing is not Standing.NEW:
        return False
    return not fail_on or TIER_WORDS.index(tier_of(finding).word) <= TIER_WORDS.index(fail_on)


def exit_status(results: Results) -> int:
    if any(fails(finding, results.fail_on) for finding in results.findings):
        return NEW_FINDINGS
    return COULD_NOT_RUN if results.gaps else NOTHING_NEW
