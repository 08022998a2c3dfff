"""The verdict on one divergence: a baseline excuses it only as far as the baseline's own library went."""

from collections.abc import Sequence

from nnconform.core.case import Json
from nnconform.core.divergence import Divergence
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import rule_of
from nnconform.core.outcome import CRASH, FATAL, MEMORY, OK
from nnconform.core.standing import KNOWN, NEW, Standing, Verdict, changed_from, symptom_of
from nnconform.domains import domain_of
from nnconform.engine.verdict.known_faults import Fault, KnownFaults, fault_of


def verdict_of(known: KnownFaults, judged: JudgedCase, now: Divergence) -> Verdict:
    finding_id, old = now.id(known.op.name), judged.old
    if known.is_this_library and known.lists(finding_id):
        return KNOWN
    if old and (same := old.showing(finding_id)):
        if not known.lists(finding_id):
            return NEW
        return changed_from(same.answer.to_json()) if _has_changed(known, judged, now, old, same) else KNOWN
    if cause := next(
        (each for each in _suspects(known, judged, now) if accounts_for(known, each, now)), None
    ):
        return KNOWN if finding_id in known.entries else symptom_of(cause.id)
    if old is None:
        return KNOWN if finding_id in known.entries else NEW
    if _was_right_by_chance(known, judged, now, old) or _was_never_tried(known, now, old):
        return KNOWN
    after_earlier_calls = old.outcome.reused if now.answer is judged.outcome.reused else None
    return changed_from((after_earlier_calls or old.outcome.fresh).to_json(), was_right=not old.divergences)


def _has_changed(
    known: KnownFaults, judged: JudgedCase, now: Divergence, old: JudgedCase, same: Divergence
) -> bool:
    """Both libraries have this divergence. Whether this one is wrong in a way that the old one is not."""
    if old.outcome.poisoned or any(fault.is_undefined for fault in known.behind(old, same)):
        return False
    for other in judged.divergences:
        if not old.showing(other.id(known.op.name)) and known.can_affect(other.rule, now.rule):
            return False  # That divergence tells of the change.
    return is_wrong_in_another_way(judged, now, same.answer.to_json())


def is_wrong_in_another_way(judged: JudgedCase, now: Divergence, was: Json) -> bool:
    """Whether an answer has a wrong part that it did not have. A part that was mended does not count."""
    if now.kind in FATAL or now.check or now.answer is judged.outcome.poisoned:
        return False
    if (observed := now.answer.to_json()) == was:
        return False
    if now.kind == "unstable" and was.get("status") != observed["status"]:
        return True
    return domain_of(judged.case.op).has_new_wrong_part(judged.expected(now), observed, was)


def _suspects(known: KnownFaults, judged: JudgedCase, now: Divergence) -> list[Fault]:
    """The known faults that the baseline's library has on this case, or may have without showing it."""
    old = judged.old
    suspects = [fault for each in old.divergences for fault in known.behind(old, each)] if old else []
    # Guard pages show a stray access to the heap in any build. The other checks need a sanitizer.
    if known.has_sanitizer or not now.check or now.check.startswith("heap-"):
        return suspects
    suspects += [fault for fault in known.on_rules([now.rule]) if fault.is_undefined]
    if now.kind == "overflow" and (judged.expectation.status != OK or judged.expectation.may_refuse):
        suspects += [fault_of(entry) for entry in known.entries.values() if entry.kind == "overflow"]
    return suspects


def accounts_for(known: KnownFaults, fault: Fault, now: Divergence) -> bool:
    """Whether a known fault of a case can show as this divergence on another build."""
    if now.kind in ("wrong-dtype", "wrong-format") or not known.can_affect(fault.rule, now.rule):
        return False
    if now.kind == "overflow" and now.check:
        return True  # It goes on computing with what was already wrong.
    is_wild_access = now.kind == MEMORY and not now.check
    if is_wild_access and fault.kind in ("overflow", CRASH):
        return False
    return fault.is_undefined


def _was_right_by_chance(known: KnownFaults, judged: JudgedCase, now: Divergence, old: JudgedCase) -> bool:
    """A fault whose wrong answer never repeats reads garbage, and garbage is sometimes the right value."""
    entry = known.entries.get(now.id(known.op.name))
    reads_garbage = judged.outcome.poisoned or old.outcome.poisoned
    return bool(entry and entry.observed is None and reads_garbage and now.kind not in FATAL)


def _was_never_tried(known: KnownFaults, now: Divergence, old: JudgedCase) -> bool:
    """A condition is only tried after a right answer, so mending one fault can uncover a known other."""
    if not rule_of(known.op, now.rule).condition or not known.lists(now.id(known.op.name)):
        return False
    was_wrong = any(not rule_of(known.op, each.rule).condition for each in old.divergences)
    return was_wrong or old.outcome.fresh.status != OK


def undefined_fault_behind(known: KnownFaults, judged: JudgedCase, now: Divergence) -> str:
    """The id of the known undefined fault that a divergence shows, or ""."""
    verdict, finding_id = verdict_of(known, judged, now), now.id(known.op.name)
    if verdict.standing is not Standing.KNOWN:
        return verdict.symptom_of
    entry = known.entries.get(finding_id)
    faults = [fault_of(entry)] if entry else known.behind(judged, now)
    return finding_id if any(fault.is_undefined for fault in faults) else ""


def verdict_after(
    known: KnownFaults, finding_id: str, sequence: Sequence[JudgedCase], now: Divergence
) -> Verdict:
    """For a divergence that the last case of a sequence only has after the others."""
    *earlier, last = sequence
    old_has_it = known.is_this_library or bool(last.old and last.old.showing(now.id(known.op.name)))
    if finding_id in known.entries or (known.is_a_library and old_has_it):
        return KNOWN
    for judged in earlier:
        for divergence in judged.divergences:
            if cause := undefined_fault_behind(known, judged, divergence):
                return symptom_of(cause)
    return NEW
