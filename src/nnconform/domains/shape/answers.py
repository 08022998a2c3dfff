"""A shape function's answers in results.json: their types, and how two wrong ones compare."""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from nnconform.core.case import Json
from nnconform.core.outcome import OK
from nnconform.core.wrong_elements import WrongElements
from nnconform.domains import answers
from nnconform.domains.shape.parser import parse_case

_ARGUMENT_RULES = ("input-count", "output-count", "no-inputs", "no-outputs", "null-argument")


class _Choice(Struct):
    part: Literal["shapes", "data", "dtypes", "formats"]
    output: int
    index: int
    others: list[int | str] = msgspec.field(default=[], name="or")
    min: int | UnsetType = UNSET
    max: int | UnsetType = UNSET

    def __post_init__(self) -> None:
        if (self.min is UNSET) != (self.max is UNSET):
            raise ValueError("a range lacks an end")


class _Outputs(Struct, kw_only=True):
    shapes: list[list[int]]
    dtypes: list[str]
    formats: list[str]
    data: list[list[int] | None] | None = None
    params: dict[str, float | str | list[float | str]] = {}

    def __post_init__(self) -> None:
        answers.require_one_for_each_output(self.shapes, self.dtypes, self.formats, self.data)


class _Witness(_Outputs):
    case: Json

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_case(self.case["op"], self.case)


class _MustSucceed(_Outputs, tag_field="status", tag="ok", kw_only=True):
    rule: str = ""
    or_status: answers.Refusals = []
    choices: list[_Choice] = []
    others: list[_Outputs] = msgspec.field(default=[], name="or")


class _MustDefer(answers.NoSuccess, tag="defer"):
    witness: _Witness | UnsetType = UNSET


class _Succeeded(_Outputs, tag_field="status", tag="ok", kw_only=True):
    wrong: WrongElements | None = None
    """Of a node of a model."""


Expected = _MustSucceed | _MustDefer | answers.MustReject | answers.Unspecified
Observed = _Succeeded | answers.Rejected | answers.Deferred | answers.Fatal


def has_new_wrong_part(expected: Json, observed: Json, was: Json) -> bool:
    has_no_right_answer = expected["status"] != OK and expected.get("rule") in _ARGUMENT_RULES
    if has_no_right_answer or not was.get("status") == observed["status"] == OK:
        return False
    before, right = dict(_parts(was)), dict(_parts(expected))
    return any(value not in (before.get(path), right.get(path)) for path, value in _parts(observed))


def _parts(value: Any, path: tuple[object, ...] = ()) -> Iterator[tuple[tuple[object, ...], object]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(item, (*path, key))
    else:
        yield path, value.lower() if isinstance(value, str) else value
