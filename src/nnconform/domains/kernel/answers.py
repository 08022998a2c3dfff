"""The types of a kernel's answers in results.json."""

from msgspec import Struct

from nnconform.core.wrong_elements import Value, WrongElements
from nnconform.domains import answers
from nnconform.oracles.kernel.trial import Trial


class _Outputs(Struct, tag_field="status", tag="ok"):
    shapes: list[list[int]]
    dtypes: list[str]
    data: list[list[Value] | None]
    or_status: answers.Refusals = []
    wrong: WrongElements | None = None
    trial: Trial | None = None

    def __post_init__(self) -> None:
        answers.require_one_for_each_output(self.shapes, self.dtypes, self.data)


class _Rejected(answers.Rejected, tag="reject", kw_only=True):
    trial: Trial | None = None


class _Deferred(answers.Deferred, tag="defer", kw_only=True):
    trial: Trial | None = None


class _Crashed(answers.Crashed, tag="crash"):
    trial: Trial | None = None


class _Strayed(answers.Strayed, tag="memory"):
    trial: Trial | None = None


class _Hung(answers.Hung, tag="hang"):
    trial: Trial | None = None


Expected = _Outputs | answers.MustReject | answers.Unspecified
Observed = _Outputs | _Rejected | _Deferred | _Crashed | _Strayed | _Hung
