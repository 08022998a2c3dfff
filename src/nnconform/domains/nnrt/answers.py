"""The types of NNRt's answers in results.json."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from nnconform.core.case import Json
from nnconform.domains import answers


class _Allowed(Struct, kw_only=True):
    status: Literal["ok", "reject"]
    codes: list[int] = []
    or_status: answers.Refusals = []
    primitive: Json | None = None


class _AllowedStep(_Allowed):
    call: str


class Expected(_Allowed):
    rule: str
    model: _Allowed | UnsetType = UNSET
    steps: list[_AllowedStep] | UnsetType = UNSET

    def __post_init__(self) -> None:
        _require_both(self.model, self.steps)


class _Result(Struct):
    call: str | None
    code: int | UnsetType | None = UNSET
    primitive: Json | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        if self.code is self.primitive is UNSET:
            raise ValueError("a call has no result")


class Observed(_Result, kw_only=True):
    status: Literal["ok", "reject", "crash", "memory", "hang"]
    cause: str | None = None
    model: _Result | UnsetType = UNSET
    steps: list[_Result] | UnsetType = UNSET
    wrong: None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_both(self.model, self.steps)


def _require_both(model: object, steps: object) -> None:
    if (model is UNSET) != (steps is UNSET):
        raise ValueError("steps come with a model")
