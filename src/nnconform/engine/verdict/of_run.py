"""The part of the verdict that needs all of an operator's findings: folding, and adoption."""

from collections.abc import Iterable

from msgspec.structs import replace

from nnconform.core.operator import rule_of
from nnconform.core.results import ChangedPin, Finding, Fold
from nnconform.core.standing import NEW, UNADOPTED, Fate, Standing
from nnconform.engine.verdict.folding import fold_echoes
from nnconform.engine.verdict.known_faults import KnownFaults
from nnconform.files.entries import Entry


def settle(known: KnownFaults, findings: Iterable[Finding]) -> tuple[list[Finding], list[Fold]]:
    """One finding for each id, with its last verdict and with what the baseline says of it."""
    kept, folds = fold_echoes(findings, known.entries)
    return [_with_remarks(known, _adopted_or_not(known, finding)) for finding in kept], folds


def _adopted_or_not(known: KnownFaults, finding: Finding) -> Finding:
    """What the baseline's library answers better stays new, whenever its rule was written."""
    if finding.verdict != NEW:
        return finding
    # Only a baseline that names such a rule is known to have been tested on it.
    was_out_of_reach = rule_of(known.op, finding.rule).host_dependent and not known.scope.names(finding.id)
    if was_out_of_reach or not known.scope.includes(finding.id):
        return finding.with_verdict(UNADOPTED)
    return finding


def _with_remarks(known: KnownFaults, finding: Finding) -> Finding:
    if finding.standing is Standing.SYMPTOM:
        finding = replace(finding, undefined=True)
    entry: Entry | None = known.entries.get(finding.symptom_of or finding.id)
    if entry is None:
        return finding
    return finding.with_remarks(entry) if finding.known else replace(finding, reason=entry.reason)


def reconcile(
    findings: Iterable[Finding], pins: Iterable[ChangedPin]
) -> tuple[list[Finding], list[ChangedPin]]:
    """An entry whose pinned case conforms is only partly fixed while another case shows its id."""
    gone = {(pin.oracle, pin.id): pin for pin in pins}
    reconciled = []
    for finding in findings:
        pin = gone.pop((finding.oracle, finding.id), None)
        is_partly_fixed = pin is not None and pin.state == Fate.FIXED and finding.known
        reconciled.append(replace(finding, partly_fixed=True) if is_partly_fixed else finding)
    return reconciled, list(gone.values())
