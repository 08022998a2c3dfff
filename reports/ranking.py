"""Orders findings by the harm that they can do to someone who runs a model."""

from collections.abc import Iterable

from nnconform.core.divergence import KINDS
from nnconform.core.results import CONSEQUENCES, REACHES, Finding
from nnconform.core.tiers import Tier, tier_of


def by_harm(findings: Iterable[Finding]) -> list[Finding]:
    """Within a tier, first what a runtime was seen to get wrong; then by kind, consequence and frequency."""
    tiers = list(Tier)
    return sorted(
        findings,
        key=lambda f: (
            tiers.index(tier_of(f)),
            not f.end_to_end,
            REACHES.index(f.reach),
            KINDS.index(f.kind),
            CONSEQUENCES.index(f.consequence),
            f.typical is None,
            -f.hits,
            f.id,
            f.oracle,
        ),
    )
