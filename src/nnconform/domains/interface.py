"""The interface behind which each kind of call lives. The engine, the files and the reports see only this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from msgspec import Struct

from nnconform.core.case import AnyCase, Json
from nnconform.core.divergence import Divergence
from nnconform.core.operator import AnyOperator, Rule
from nnconform.core.outcome import Outcome
from nnconform.core.results import Signature
from nnconform.domains.numbers import CaseNumbers
from nnconform.domains.presenter import Presenter
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.native.template import Mutable
from nnconform.strategies.draw import Batch, Draw, RandomDraw

Op = TypeVar("Op", bound=AnyOperator)
C = TypeVar("C", bound=AnyCase)


class Function(Protocol):
    """One operator of one running library."""

    @property
    def unreachable_rules(self) -> Collection[str]:
        """The rules that no case can test on this library."""

    def encode(self, case: Any) -> bytes:
        """Raises BadParameter for a case that does not fit the library's headers."""

    def run_some(self, cases: Sequence[Any]) -> list[Outcome]:
        """The outcomes of the first cases: of all, unless one hangs or the answers are huge."""


class Survey(Struct):
    """Which of the wanted operators a library has."""

    absent: list[str] = []
    untested: dict[str, str] = {}
    """What it has and we cannot test, each with the reason. Also what has no spec."""
    signatures: dict[str, Signature] = {}
    notes: list[str] = []


class Effort(NamedTuple):
    """How many cases of an operator the suite runs. It goes on until every rule is reached."""

    hypothesis_cases: int
    fast_cases: int
    state_machine: Callable[[int], Sequence[AnyCase]] | None = None
    """Makes further cases from a seed."""


class Domain(ABC, Generic[Op, C]):
    name: str
    prefix: str
    """What its operators' names start with."""
    shared_rules: Mapping[str, Mapping[str, Rule]] = {}
    """The rules that the manual lists once and not under each operator, by their heading."""
    presenter: Presenter
    numbers: CaseNumbers = CaseNumbers()

    @abstractmethod
    def operators(self) -> Mapping[str, Op]: ...

    # Cases

    @abstractmethod
    def parse_case(self, op: Op, value: Json) -> C:
        """The inverse of a case's `to_json`. Raises Invalid."""

    @abstractmethod
    def draw_case(self, draw: Draw, op: Op) -> C: ...

    def draw_batch(self, draw: RandomDraw, op: Op, count: int) -> Batch:
        batch = Batch([], [], [])
        for _ in range(count):
            draw.tape = []
            batch.cases.append(case := self.draw_case(draw, op))
            batch.tapes.append(draw.tape)
            batch.expectations.append(op.expect(case))
        return batch

    @abstractmethod
    def effort(self, op: Op) -> Effort: ...

    @abstractmethod
    def is_ordinary(self, case: C, expectation: Any) -> bool:
        """Whether a case is valid, must be supported, and has no extreme sizes."""

    def is_model_sized(self, case: C) -> bool:
        return False

    # Libraries

    def fits(self, oracle: Oracle) -> bool:
        """Whether the library is of a kind that could have its operators. If not, they are not missed."""
        return bool(oracle.include)

    @abstractmethod
    def survey(self, library: Library, ops: Sequence[Op]) -> Survey: ...

    @abstractmethod
    def bind(self, library: Library, op: Op) -> Function: ...

    def mutable(self, op: Op, function: Any) -> Mutable | None:
        """How the runner mutates the cases of what `bind` gave. None if it cannot."""
        return None

    @abstractmethod
    def entry_point(self, library: Library, op: Op) -> int:
        """The offset in the library of the operator's function, to place a wrong answer. 0 if unknown."""

    # Judging

    @abstractmethod
    def judge(self, op: Op, case: C, expectation: Any, outcome: Outcome) -> list[Divergence]: ...

    def reuse_rule(self, op: Op, case: C) -> str | None:
        """The rule that a case's earlier calls test, if they do."""
        return None

    def disagree(self, first: Any, second: Any) -> bool:
        """Whether two builds' answers to one case differ by more than they may."""
        return bool((first.status, first.outputs) != (second.status, second.outputs))

    @abstractmethod
    def has_new_wrong_part(self, expected: Json, observed: Json, was: Json) -> bool:
        """Whether an answer has a wrong part that an earlier one did not. A mended part does not count."""


AnyDomain = Domain[Any, Any]
