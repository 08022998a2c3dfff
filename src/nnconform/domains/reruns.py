"""Judges a case's further runs, in any domain. Each counts only where it is worse than the first."""

from collections.abc import Sequence

from msgspec.structs import replace

from nnconform.core.divergence import Divergence
from nnconform.core.outcome import FATAL


def _is_right(found: Sequence[Divergence]) -> bool:
    """A sanitizer may report an overflow on the way to the right answer."""
    return all(each.kind == "overflow" and each.check for each in found)


def _further(found: Sequence[Divergence], more: Sequence[Divergence]) -> list[Divergence]:
    seen = {(each.rule, each.kind, each.check) for each in found}
    return [each for each in more if (each.rule, each.kind, each.check) not in seen]


def worse_when_poisoned(found: Sequence[Divergence], poisoned: Sequence[Divergence]) -> list[Divergence]:
    """With poison in unused memory, the call dies, or a right answer turns wrong."""
    further = _further(found, poisoned)
    if fatal := [each for each in further if each.kind in FATAL]:
        return fatal
    wrong = [each for each in further if not each.check]
    return [replace(wrong[0], kind="unstable")] if wrong and _is_right(found) else []


def worse_when_reused(found: Sequence[Divergence], reused: Sequence[Divergence]) -> Divergence | None:
    """After the earlier calls, the call dies, a sanitizer has more to say, or a right answer turns wrong.

    The caller gives it the rule that those calls test.
    """
    if fatal := next((each for each in reused if each.kind in FATAL), None):
        return fatal
    for each in _further(found, reused):
        if each.check:
            return each
        if _is_right(found):
            return replace(each, kind="unstable")
    return None
