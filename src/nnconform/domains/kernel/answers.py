"""The types of a kernel's answers in results.json, for telling a damaged file from a whole one."""

import msgspec
from msgspec import Struct

from nnconform.core.case import Json
from nnconform.core.wrong_elements import Value, WrongElements


class _Answer(Struct):
    status: str
    shapes: list[list[int]] | None = None
    dtypes: list[str] = []
    data: list[list[Value] | None] = []
    wrong: WrongElements | None = None


def check_answers(expected: Json, observed: Json) -> None:
    msgspec.convert([expected, observed], list[_Answer])
