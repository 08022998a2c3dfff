"""Orders findings by the harm that they can do to someone who runs a model."""

from collections.abc import Iterable
from enum import Enum

from nnconform.core.divergence import KINDS
from nnconform.core.outcome import FATAL, REJECT
from nnconform.core.results import Finding


class Tier(Enum):
    """Most harmful first. The value is the heading that a report shows."""

    ORDINARY = "Wrong on ordinary input"
    VALID = "Wrong on unusual but valid input"
    REFUSED = "Valid input refused"
    UNSAFE = "Crashes on invalid input"
    UNCHECKED = "Missing checks"
    SCREENED = "Screened by the model loader"


def tier_of(finding: Finding) -> Tier:
    if finding.screened:
        return Tier.SCREENED
    status = finding.expected["status"]
    if status in (REJECT, "unspecified"):
        return Tier.UNSAFE if finding.kind in FATAL else Tier.UNCHECKED
    if finding.kind in ("rejects-valid", "wrong-status"):
        return Tier.REFUSED
    # Where a library may refuse, the input is not what models commonly hold.
    required = REJECT not in finding.expected.get("or_status", ())
    return Tier.ORDINARY if finding.ordinary and required else Tier.VALID


def by_harm(findings: Iterable[Finding]) -> list[Finding]:
    """Within a tier, by kind; then those that a model-sized case shows, and that most cases met."""
    tiers = list(Tier)
    return sorted(
        findings,
        key=lambda f: (
            tiers.index(tier_of(f)),
            KINDS.index(f.kind),
            f.typical is None,
            -f.hits,
            f.id,
            f.oracle,
        ),
    )
