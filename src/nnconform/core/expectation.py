"""Expectations: the set of outcomes that a spec allows for a case."""

from collections.abc import Container, Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from nnconform.core.case import Json, Tensor, jsonable
from nnconform.core.outcome import DEFER, OK, REJECT, describe_outputs

UNSPECIFIED = "unspecified"


class Decided:
    """A part of an expectation that knows the rule which decided it and what else is allowed."""

    rule: str
    alternatives: Container[Any]


class DecidedInt(int, Decided):
    pass


class DecidedStr(str, Decided):
    pass


class _Everything:
    def __contains__(self, _: object) -> bool:
        return True


EVERYTHING = _Everything()
Alternatives = tuple[Any, ...] | range | _Everything


@lru_cache(maxsize=4096)
def decided(rule: str, value: int | str, alternatives: Alternatives) -> Any:
    part = DecidedStr(value) if isinstance(value, str) else DecidedInt(value)
    part.rule, part.alternatives = rule, alternatives
    return part


ANY: str = decided("", "any", EVERYTHING)
"""A dtype or format that no authority defines."""


class Expectation(Struct, gc=False):
    status: str
    """ok, reject, defer or unspecified."""
    rule: str
    """The rule that decided the status, and every part that names no rule of its own."""
    regions: Sequence[str] = ()
    """Every special region of input that the case lies in, any of which could explain a wrong answer."""
    reached: Sequence[str] = ()
    outputs: Sequence[Tensor] = ()
    alternatives: Sequence[Sequence[Tensor]] = ()
    params: Json | None = None
    may_refuse: bool = False
    may_defer: bool = False
    near_misses: Sequence[tuple[str, Sequence[Tensor]]] = ()

    def to_json(self) -> Json:
        fields: Json = {"status": self.status, "rule": self.rule, "shapes": None}
        if self.status == OK:
            fields |= describe_outputs(list(self.outputs))
            if choices := _choices(self.outputs):
                fields["choices"] = choices
            if self.alternatives:
                fields["or"] = [describe_outputs(list(outputs)) for outputs in self.alternatives]
            if self.params:
                fields["params"] = {name: _plain(values) for name, values in self.params.items()}
        also = [status for status, allowed in ((REJECT, self.may_refuse), (DEFER, self.may_defer)) if allowed]
        if also := [status for status in also if status != self.status]:
            fields["or_status"] = also
        return fields


def _plain(value: Any) -> Any:
    return [int(item) for item in value] if isinstance(value, list | tuple) else int(value)


def _choices(outputs: Sequence[Tensor]) -> list[Json]:
    """The parts for which more than one answer is right."""
    choices = []
    for number, output in enumerate(outputs):
        parts: dict[str, Sequence[object]] = {
            "shapes": output.shape,
            "data": output.data or (),
            "dtypes": [output.dtype],
            "formats": [output.format],
        }
        for part, values in parts.items():
            for index, value in enumerate(values):
                if isinstance(value, Decided) and value.alternatives and value.rule:
                    choices.append({"part": part, "output": number, "index": index, **_allowed(value)})
    return choices


def _allowed(value: Decided) -> Json:
    if isinstance(value.alternatives, range):
        return {"min": value.alternatives[0], "max": value.alternatives[-1]}
    if isinstance(value.alternatives, tuple):
        return {"or": jsonable(value.alternatives)}
    return {"any": True}
