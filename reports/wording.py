"""A finding's case and answers, in the words of its domain."""

from typing import NamedTuple

from nnconform.core.results import Example, Finding
from nnconform.domains import domain_of
from nnconform.domains.text import sanitizer_remark


class Wording(NamedTuple):
    case: str
    expected: str
    observed: str


def wording(finding: Finding, example: Example | None = None) -> Wording:
    """Of the finding's own case, or of another that shows it."""
    domain, shown = domain_of(finding.op), example or finding
    return Wording(
        domain.call_text(domain.relevant_case(finding, shown.case)),
        domain.expected_text(shown.expected),
        domain.observed_text(shown.observed) + sanitizer_remark(finding),
    )
