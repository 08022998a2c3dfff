"""The verdict on a baseline's entry, from the replay of its pinned cases."""

from collections.abc import Sequence

from nnconform.core.case import Json
from nnconform.core.divergence import Divergence
from nnconform.core.judged_case import JudgedCase
from nnconform.core.standing import KNOWN, NEW, Fate, Verdict, changed_from, symptom_of
from nnconform.engine.verdict.known_faults import KnownFaults, fault_of
from nnconform.engine.verdict.of_case import accounts_for, is_wrong_in_another_way, verdict_of
from nnconform.files.entries import Entry


def is_repeatable(recorded: Json | None, judged: JudgedCase, now: Divergence) -> bool:
    return recorded is not None and judged.outcome.poisoned in (None, now.answer)


def verdict_of_pin(entry: Entry, recorded: Json | None, judged: JudgedCase, now: Divergence) -> Verdict:
    """The pinned case still shows the entry's id. `recorded` is the answer that the baseline has for it."""
    if recorded is None or fault_of(entry).is_undefined or not is_repeatable(recorded, judged, now):
        return KNOWN
    return changed_from(recorded) if is_wrong_in_another_way(judged, now, recorded) else KNOWN


def verdict_beside_pin(known: KnownFaults, entry: Entry, judged: JudgedCase, now: Divergence) -> Verdict:
    """Any divergence of a pinned case. Without the old library, the entry says what that did with it."""
    verdict = verdict_of(known, judged, now)
    is_related = now.rule == entry.rule or now.check
    if verdict == NEW and judged.old is None and is_related and accounts_for(known, fault_of(entry), now):
        return symptom_of(entry.id)
    return verdict


def fate_of(known: KnownFaults, entry: Entry, judged_cases: Sequence[JudgedCase]) -> Fate:
    """None of the pinned cases shows the entry's id any more."""
    for judged in judged_cases:
        for each in judged.divergences:
            in_same_run = known.can_affect(each.rule, entry.rule) and known.can_affect(entry.rule, each.rule)
            if each.rule == entry.rule or (each.report and in_same_run):
                return Fate.SUPERSEDED
    shows_by_chance = entry.observed is None or fault_of(entry).is_undefined
    return Fate.SKIPPED if known.is_this_library and shows_by_chance else Fate.FIXED
