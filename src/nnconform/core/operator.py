"""What every operator has, whatever its domain: rules, and a spec that applies them."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from nnconform.core.expectation import Expectation


class Rule(NamedTuple):
    statement: str
    authority: str = ""
    """Empty for the authority of the operator as a whole."""
    overflow: bool = False
    """Whether the rule is about exceeding a C type, which makes a wrong answer an `overflow`."""
    screened: str = ""
    """Why no model can reach a fault on this rule, if none can."""
    unusual: str = ""
    """Why a converted model seldom holds such input, valid as it is. It keeps a fault out of the top tier."""
    screened_kind: str = ""
    """The one kind of finding that `screened` speaks of. Empty for all."""
    condition: bool = False
    """Whether it is judged in a run of its own. A fault there explains nothing in another run."""
    host_dependent: bool = False
    """Whether only some hosts can test it, so that a baseline may have been written without it."""

    def screens(self, kind: str) -> str:
        return self.screened if self.screened_kind in ("", kind) else ""


STATE_RULE = "independent-calls"
_STATE = Rule(
    "A call's answer does not depend on the unrelated calls that its process made before.",
    "no interface offers a way to reset such state",
)


class AnyOperator(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def family(self) -> str: ...

    @property
    def authority(self) -> str: ...

    @property
    def rules(self) -> Mapping[str, Rule]:
        """The rules that its generator has to reach."""

    def rule(self, name: str) -> Rule:
        """With what it takes from the operator filled in: the authority, and why it is screened."""

    def expect(self, case: Any) -> Expectation: ...


def rule_of(op: AnyOperator, name: str) -> Rule:
    """One of the operator's rules, or the one that holds for every call of any domain."""
    return _STATE if name == STATE_RULE else op.rule(name)
