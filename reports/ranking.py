"""Orders findings by the harm that they can do to someone who runs a model."""

from collections.abc import Iterable

from nnconform.core.divergence import KINDS
from nnconform.core.results import CONSEQUENCES, Finding
from nnconform.core.tiers import Tier, tier_of


def by_harm(findings: Iterable[Finding]) -> list[Finding]:
    """Within a tier, first what was reproduced end to end; then by kind, consequence and how common it is."""
    tiers = list(Tier)
    return sorted(
        findings,
        key=lambda f: (
            tiers.index(tier_of(f)),
            not f.end_to_end,
            KINDS.index(f.kind),
            CONSEQUENCES.index(f.consequence),
            f.typical is None,
            -f.hits,
            f.id,
            f.oracle,
        ),
    )
