"""The form of a shape function's answers in results.json."""

from typing import Literal

import msgspec
from msgspec import Struct

from nnconform.core.case import Json


class _Choice(Struct):
    part: Literal["shapes", "data", "dtypes", "formats"]
    output: int
    index: int
    others: list[int | str] = msgspec.field(default=[], name="or")
    min: int = 0
    max: int = 0


class _Answer(Struct):
    rule: str = ""
    code: int | None = None
    shapes: list[list[int]] | None = None
    dtypes: list[str] = []
    formats: list[str] = []
    data: list[list[int] | None] = []
    params: Json = {}
    choices: list[_Choice] = []
    others: "list[_Answer]" = msgspec.field(default=[], name="or")
    witness: "_Answer | None" = None


def check_answers(expected: Json, observed: Json) -> None:
    msgspec.convert([expected, observed], list[_Answer])
