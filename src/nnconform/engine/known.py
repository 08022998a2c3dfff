"""Decides how far a baseline excuses a divergence: only as far as the baseline's own library went."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from nnconform.core.case import Json
from nnconform.core.divergence import Divergence
from nnconform.core.operator import AnyOperator
from nnconform.core.outcome import CRASH, FATAL, MEMORY, OK
from nnconform.engine.findings import is_wrong_in_another_way, write_up
from nnconform.engine.runner import JudgedCase, Runner
from nnconform.files.baseline import Entry
from nnconform.oracles.native.oracle import Oracle

_ANY_RULE = "*"
_LETS_VALUES_THROUGH = ("overflow", "accepts-invalid")
"""A missing check accounts for the arithmetic that then overflows, and for nothing else."""


def is_undefined(entry: Entry) -> bool:
    return entry.undefined or entry.kind in (MEMORY, CRASH) or entry.needs_sanitizer


def may_explain(entry: Entry, divergence: Divergence) -> bool:
    """Whether a known fault can show as this divergence on another build."""
    if divergence.kind in ("wrong-dtype", "wrong-format"):
        return False
    if entry.kind in _LETS_VALUES_THROUGH and divergence.kind == "overflow" and divergence.check:
        return True
    # Neither an overflow nor a NULL pointer accounts for a wild access.
    is_wild = divergence.kind == MEMORY and not divergence.check
    return is_undefined(entry) and not (is_wild and entry.kind in ("overflow", CRASH))


def _site(divergence: Divergence, rule: str) -> str:
    """Where and how a fault shows."""
    return (
        f"{rule}/{divergence.kind}/{divergence.check}@{divergence.report.offset if divergence.report else 0}"
    )


def _sites(judged: JudgedCase, divergence: Divergence) -> list[str]:
    """On input that need not be supported, a report on one instruction is the same under whichever rule."""
    any_rule = [_ANY_RULE] * (_only_a_sanitizer_sees(divergence) and not _is_required(judged))
    return [_site(divergence, rule) for rule in (divergence.rule, *divergence.others, *any_rule)]


def _only_a_sanitizer_sees(divergence: Divergence) -> bool:
    """Guard pages show a stray access to the heap in any build."""
    return bool(divergence.check) and not divergence.check.startswith("heap-")


def _is_required(judged: JudgedCase) -> bool:
    return judged.expectation.status == OK and not judged.expectation.may_refuse


class KnownFaults:
    """A baseline's entries for one oracle and, if it can be had, the library that they describe."""

    def __init__(
        self, entries: Iterable[Entry] = (), library: Oracle | None = None, its_ops: Collection[str] = ()
    ) -> None:
        self.entries = {entry.id: entry for entry in entries}
        self._by_op: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries.values():
            self._by_op[entry.op].append(entry)
        self._library, self._its_ops = library, set(its_ops)

    @cached_property
    def _runner(self) -> Runner:
        assert self._library
        return Runner(self._library)

    def close(self) -> None:
        if "_runner" in self.__dict__:
            self._runner.close()

    def compare(
        self, op: AnyOperator, judged_cases: Sequence[JudgedCase], deadline: float = math.inf
    ) -> None:
        """Fills in `was`, `symptom_of` and `sites` on the cases' divergences."""
        diverging = [judged for judged in judged_cases if judged.divergences]
        if op.name in self._its_ops and diverging:
            olds = self._runner.judge_runnable(op, diverging, deadline)
        else:
            olds = [None] * len(diverging)
        has_symptoms = any(
            is_undefined(each) or each.kind in _LETS_VALUES_THROUGH for each in self._by_op[op.name]
        )
        for judged, old in zip(diverging, olds, strict=True):
            for divergence in judged.divergences:
                if old:
                    self._compare(op, judged, divergence, old)
                elif has_symptoms and divergence.id(op.name) not in self.entries:
                    divergence.sites = _sites(judged, divergence)

    def _compare(self, op: AnyOperator, judged: JudgedCase, now: Divergence, old: JudgedCase) -> None:
        entry, same = self.entries.get(now.id(op.name)), old.showing(now.id(op.name))
        if same:
            if entry and self._has_changed(op, entry, judged, now, old, same):
                now.was = same.answer.to_json()
            return
        faults = [fault for each in old.divergences for fault in self._faults_behind(op, each)]
        if faults and now.kind == "overflow" and now.check and not _is_required(judged):
            now.symptom_of = "" if entry else faults[0].id  # It computes on what it should not have accepted.
            return
        if _only_a_sanitizer_sees(now) and not self._runner.oracle.binary.sanitizers:
            faults += [each for each in self._by_op[op.name] if each.rule == now.rule and is_undefined(each)]
        if cause := next((fault for fault in faults if may_explain(fault, now)), None):
            now.symptom_of = "" if entry else cause.id
        elif not (entry and _is_by_chance(entry, judged, now, old)):
            now.was = _matching_answer(judged, now, old)
            if self._may_go_unnoticed(entry, judged, now):
                now.sites = _sites(judged, now)

    def _has_changed(
        self,
        op: AnyOperator,
        entry: Entry,
        judged: JudgedCase,
        now: Divergence,
        old: JudgedCase,
        same: Divergence,
    ) -> bool:
        if is_undefined(entry) or old.outcome.poisoned:
            return False
        if not all(old.showing(each.id(op.name)) for each in judged.divergences):
            return False  # The case's other divergence tells of the change.
        was = same.answer.to_json()
        return was != now.answer.to_json() and is_wrong_in_another_way(
            write_up(self._runner, judged, now), was
        )

    def _faults_behind(self, op: AnyOperator, divergence: Divergence) -> list[Entry]:
        if entry := self.entries.get(divergence.id(op.name)):
            return [entry]
        rules = (divergence.rule, *divergence.others)  # It is an echo, and was folded into one of these.
        return [entry for entry in self._by_op[op.name] if entry.rule in rules]

    def _may_go_unnoticed(self, entry: Entry | None, judged: JudgedCase, now: Divergence) -> bool:
        """Whether the old library could have had this fault on this case, and been right by luck."""
        if now.check:
            return not self._runner.oracle.binary.sanitizers
        if entry:
            return now.kind == MEMORY and not now.report  # What a stray write damages depends on the build.
        return now.kind in FATAL or now.answer is judged.outcome.poisoned

    def fault_behind(self, op: AnyOperator, divergence: Divergence) -> str:
        """The id of the known undefined fault that accounts for a divergence, if one does."""
        entry = self.entries.get(divergence.id(op.name))
        is_known = entry and not divergence.was and may_explain(entry, divergence)
        return divergence.symptom_of or (entry.id if entry and is_known else "")

    def witnessed(self, op: AnyOperator, divergence: Divergence) -> dict[str, str]:
        """The sites at which this case shows a known undefined fault, with that fault's id."""
        if not (fault := self.fault_behind(op, divergence)):
            return {}
        rules = [divergence.rule] + [_ANY_RULE] * bool(divergence.report and divergence.report.offset)
        return {_site(divergence, rule): fault for rule in rules}


def _is_by_chance(entry: Entry, judged: JudgedCase, now: Divergence, old: JudgedCase) -> bool:
    """Whether the two libraries may differ on a known id only through what lies in unused memory."""
    if now.kind in FATAL:
        return False
    if old.outcome.fresh.status in (MEMORY, CRASH):
        return True
    reads_garbage = is_undefined(entry) or old.outcome.poisoned or judged.outcome.poisoned
    return entry.observed is None and bool(reads_garbage)


def _matching_answer(judged: JudgedCase, now: Divergence, old: JudgedCase) -> Json:
    is_reused = now.answer is judged.outcome.reused
    return ((is_reused and old.outcome.reused) or old.outcome.fresh).to_json()
