"""The types of a kernel's answers in results.json."""

from msgspec import Struct

from nnconform.core.wrong_elements import Value, WrongElements
from nnconform.domains import answers


class _Outputs(Struct, tag_field="status", tag="ok"):
    shapes: list[list[int]]
    dtypes: list[str]
    data: list[list[Value] | None]
    or_status: answers.Refusals = []
    wrong: WrongElements | None = None

    def __post_init__(self) -> None:
        answers.require_one_for_each_output(self.shapes, self.dtypes, self.data)


Expected = _Outputs | answers.MustReject | answers.Unspecified
Observed = _Outputs | answers.Rejected | answers.Deferred | answers.Fatal
