"""What is allowed of each stage of an NNRt case: the public calls as a whole, and each step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nnconform.core.case import Json, jsonable
from nnconform.core.expectation import Expectation
from nnconform.core.outcome import OK, REJECT
from nnconform.oracles.nnrt.api import INVALID_PARAMETER, NULL_PTR, OPERATION_FORBIDDEN

_ANY_CODE: tuple[int, ...] = ()
_CODES = {
    "null-argument": (INVALID_PARAMETER, NULL_PTR),
    "dynamic-data": (OPERATION_FORBIDDEN, INVALID_PARAMETER),
    "incomplete-model": _ANY_CODE,
    "finished-model": (OPERATION_FORBIDDEN,),
    "tensor-after-finish": (OPERATION_FORBIDDEN,),
    "build-twice": (OPERATION_FORBIDDEN,),
}
"""The return codes of the rules that do not call for INVALID_PARAMETER alone."""
_NO_EXCUSE = ("tensor-shapes", "unusual-value", "other-dtype", "builder-dtype")
"""Grounds for a refusal that often come with a fault, and do not excuse its code."""


class PrimitiveField(NamedTuple):
    value: Any
    """A number, the name of an enum's member, or a list of numbers."""
    rule: str
    is_default: bool = False


Primitive = dict[str, PrimitiveField]


class Stage(Expectation, gc=False):
    """What is allowed of the public calls as a whole, or of one step."""

    call: str = ""
    codes: Sequence[int] = _ANY_CODE
    primitive: Primitive | None = None
    doubts: Sequence[str] = ()
    """For an invalid call, the rules that would have allowed a refusal anyway."""

    def to_json(self) -> Json:
        fields: Json = {"status": self.status, "rule": self.rule}
        if self.call:
            fields["call"] = self.call
        if self.codes:
            fields["codes"] = list(self.codes)
        if self.call == "GetPrimitive":
            fields["primitive"] = self.primitive and {n: jsonable(f.value) for n, f in self.primitive.items()}
        if self.may_refuse:
            fields["or_status"] = [REJECT]
        return fields


class NnrtExpectation(Expectation, gc=False):
    """Its status is a refusal if any return code must differ from 0, a step's included."""

    stages: Sequence[Stage] = ()
    """The public calls, then each step."""

    def to_json(self) -> Json:
        model, *steps = [stage.to_json() for stage in self.stages]
        fields = {"shapes": None, **model}
        if steps:
            fields = {
                "status": self.status,
                "rule": self.rule,
                "shapes": None,
                "model": model,
                "steps": steps,
            }
        return fields


@dataclass
class Checks:
    """Collects every rule that a call falls under, since a library may check them in any order."""

    broken: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    regions: list[str] = field(default_factory=list)

    def require(self, rule: str, holds: object) -> bool:
        if not holds:
            self.broken.append(rule)
        return bool(holds)

    def may_refuse(self, rule: str, applies: object) -> None:
        if applies:
            self.optional.append(rule)

    def region(self, rule: str, applies: object) -> None:
        if applies:
            self.regions.append(rule)

    def stage(self, call: str = "") -> Stage:
        if not self.broken:
            rules = list(dict.fromkeys(self.optional + self.regions))
            reached = [*rules, "valid-model"]
            return Stage(OK, reached[0], rules, reached, may_refuse=bool(self.optional), call=call)
        rules = list(dict.fromkeys(self.broken))
        each = [_CODES.get(rule, (INVALID_PARAMETER,)) for rule in rules]
        each += [(INVALID_PARAMETER,) if rule in _NO_EXCUSE else _ANY_CODE for rule in self.optional]
        codes = sorted(set().union(*each)) if all(each) else _ANY_CODE
        return Stage(REJECT, rules[0], rules[1:], rules, call=call, codes=codes, doubts=self.optional)
