"""Divergences: the ways in which one answer differs from what its spec allows."""

from collections.abc import Sequence

from msgspec import Struct

from nnconform.core.case import AnyCase, Json, Tensor
from nnconform.core.outcome import Answer, Report, describe_outputs

KINDS = (
    "memory",
    "crash",
    "hang",
    "wrong-shape",
    "wrong-dtype",
    "wrong-value",
    "wrong-format",
    "overflow",
    "unstable",
    "leak",
    "unchecked",
    "rejects-valid",
    "accepts-invalid",
    "wrong-status",
)
"""Most harmful first."""


class Witness(Struct, frozen=True, gc=False):
    """For a case with unknowns, a way of filling them in that proves the answer wrong."""

    case: AnyCase
    outputs: Sequence[Tensor]

    def to_json(self) -> Json:
        return {"case": self.case.to_json(), **describe_outputs(list(self.outputs))}


class Divergence(Struct, frozen=True, gc=False):
    """One way in which an answer is wrong."""

    rule: str
    kind: str
    answer: Answer
    others: Sequence[str] = ()
    """The other rules that the case falls under. One of them may be the real cause."""
    report: Report | None = None
    witness: Witness | None = None

    @property
    def check(self) -> str:
        return self.report.check if self.report else ""

    def id(self, op: str) -> str:
        plain = f"{op}/{self.rule}/{self.kind}"
        return f"{plain}/{self.report.check}" if self.report and self.report.check else plain
