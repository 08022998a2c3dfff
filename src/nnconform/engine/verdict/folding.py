"""Folds a finding that only echoes another into that one. Nothing is folded into something milder."""

from collections.abc import Container, Iterable

from nnconform.core.divergence import KINDS
from nnconform.core.outcome import FATAL
from nnconform.core.results import Finding, Fold

_HARMLESS_TO_OTHERS = frozenset({"rejects-valid", "wrong-status", "wrong-dtype", "wrong-format"})
_WRONG_ANSWERS = frozenset({"wrong-shape", "wrong-value", "overflow", "accepts-invalid"})


def _explains(cause: Finding, finding: Finding) -> bool:
    if finding.was and not cause.was:
        return False
    # A sanitizer's report on a line that ordinary input reaches says nothing more on unusual input.
    place = finding.location
    if place and place.check and place.line and place == cause.location:
        return cause.rule in finding.also_under or (cause.ordinary and not finding.ordinary)
    if finding.kind in FATAL:
        return cause.rule in finding.also_under and KINDS.index(cause.kind) <= KINDS.index(finding.kind)
    # Where a rule's answers are wrong anyway, one that is only wrong with poison is the same fault by luck.
    if finding.poisoned and cause.rule == finding.rule:
        return cause.kind in _WRONG_ANSWERS
    same_or_worse = cause.kind == finding.kind or cause.kind not in _HARMLESS_TO_OTHERS
    return cause.rule in finding.also_under and same_or_worse


def fold_echoes(findings: Iterable[Finding], listed: Container[str] = ()) -> tuple[list[Finding], list[Fold]]:
    """One finding for each id of an operator, less those that only echo a finding on another rule.

    A case under several rules could blame the wrong one. It counts only if none of the others is at fault.
    A known finding that the baseline has `listed` always counts.
    """
    kept: dict[str, Finding] = {}
    folds: dict[str, Fold] = {}
    for finding in sorted(findings, key=_precedence):
        if finding.id in kept:
            continue
        cause = next((each for each in kept.values() if _explains(each, finding)), None)
        if cause is None or (finding.known and finding.id in listed):
            kept[finding.id] = finding
        else:
            folds.setdefault(finding.id, Fold(oracle=finding.oracle, id=finding.id, into=cause.id))
    return list(kept.values()), [fold for fold in folds.values() if fold.id not in kept]


def _precedence(finding: Finding) -> tuple[object, ...]:
    """A case that has got worse speaks for its id before any that is known."""
    return (
        not finding.was,
        not finding.known,
        bool(finding.symptom_of),
        len(finding.also_under),
        finding.poisoned,
        not finding.ordinary,
        not finding.shrunk,
        finding.id,
        finding.also_under,
    )
