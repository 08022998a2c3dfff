"""A case with all that is known of it: what its spec allows, and what libraries did with it."""

from msgspec import Struct

from nnconform.core.case import AnyCase, Json
from nnconform.core.divergence import Divergence
from nnconform.core.expectation import Expectation
from nnconform.core.outcome import Outcome
from nnconform.core.results import Example


class JudgedCase(Struct, gc=False):
    case: AnyCase
    expectation: Expectation
    outcome: Outcome
    divergences: list[Divergence]
    old: "JudgedCase | None" = None
    """The same case on the baseline's library. It runs there only if it diverges here."""

    def showing(self, finding_id: str) -> Divergence | None:
        return next((each for each in self.divergences if each.id(self.case.op) == finding_id), None)

    def expected(self, divergence: Divergence) -> Json:
        fields = self.expectation.to_json()
        return fields | {"witness": divergence.witness.to_json()} if divergence.witness else fields

    def example(self, divergence: Divergence) -> Example:
        return Example(self.case.to_json(), self.expected(divergence), divergence.answer.to_json())
