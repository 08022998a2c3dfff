"""What a baseline knows of one operator."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from nnconform.core.divergence import Divergence
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import AnyOperator, rule_of
from nnconform.core.outcome import CRASH, MEMORY
from nnconform.core.scope import Scope
from nnconform.files.entries import Entry


class Fault(NamedTuple):
    id: str
    rule: str
    kind: str
    is_undefined: bool
    """Whether it is undefined behaviour, which another build may show in another way."""


def fault_of(entry: Entry) -> Fault:
    is_undefined = entry.undefined or entry.kind in (MEMORY, CRASH) or entry.needs_sanitizer
    return Fault(entry.id, entry.rule, entry.kind, is_undefined)


class KnownFaults(NamedTuple):
    op: AnyOperator
    entries: Mapping[str, Entry]
    """By id."""
    scope: Scope = Scope()
    is_a_library: bool = False
    """Whether the baseline is a library and no list, so that all of that library's faults are known."""
    undefined_ids: Container[str] = ()
    """For such a baseline, the ids that are undefined behaviour in the releases. No answer shows that."""
    is_this_library: bool = False
    """Whether the baseline's library is the very file under test, so that cases need not run twice."""
    has_sanitizer: bool = False
    """Whether the baseline's library was built with one."""

    def lists(self, finding_id: str) -> bool:
        return self.is_a_library or finding_id in self.entries

    def on_rules(self, rules: Sequence[str]) -> list[Fault]:
        return [fault_of(entry) for entry in self.entries.values() if entry.rule in rules]

    def behind(self, old: JudgedCase, divergence: Divergence) -> list[Fault]:
        """The known faults that a divergence of the baseline's library stands for."""
        finding_id = divergence.id(self.op.name)
        if finding_id in self.entries:
            return [fault_of(self.entries[finding_id])]
        if self.is_a_library:
            shows_it = divergence.kind in (MEMORY, CRASH, "overflow") or old.outcome.poisoned is not None
            is_undefined = shows_it or finding_id in self.undefined_ids
            return [Fault(finding_id, divergence.rule, divergence.kind, is_undefined)]
        # It is an echo, and was folded into a finding on one of its rules.
        return self.on_rules((divergence.rule, *divergence.others))

    def can_affect(self, rule: str, other: str) -> bool:
        """A condition has a run of its own, so what goes wrong there says nothing of another rule."""
        return rule == other or not rule_of(self.op, rule).condition
