"""Judges what is wrong in any domain, and for any input."""

from nnconform.core.divergence import Divergence
from nnconform.core.expectation import Expectation
from nnconform.core.outcome import FATAL, MEMORY, Answer

_ARITHMETIC_CHECKS = frozenset(
    {
        "signed-integer-overflow",
        "float-cast-overflow",
        "shift",
        "division",
        "implicit-conversion",
        "undefined",
    }
)


def judge_faults(expectation: Expectation, answer: Answer) -> list[Divergence]:
    """Crashes, hangs, stray accesses and sanitizer reports, which are wrong for any input."""
    if not answer.reports and answer.status not in FATAL:
        return []
    rule = expectation.rule
    others = [region for region in expectation.regions if region != rule]
    place = next((report for report in answer.reports if not report.check), None)
    arithmetic = [report for report in answer.reports if report.check in _ARITHMETIC_CHECKS]
    # What follows the first stray access is its consequence.
    stray = [report for report in answer.reports if report.check and report not in arithmetic][:1]
    found = [Divergence(rule, "overflow", answer, others, report) for report in arithmetic]
    found += [Divergence(rule, MEMORY, answer, others, report) for report in stray]
    told_by_sanitizer = answer.status == MEMORY and (stray or (arithmetic and not answer.code))
    if answer.status in FATAL and not told_by_sanitizer:
        found.append(Divergence(rule, answer.status, answer, others, place))
    return found
