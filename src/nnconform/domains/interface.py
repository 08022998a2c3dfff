"""The interface behind which each kind of call lives. The engine, the files and the reports see only this."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from markupsafe import Markup, escape
from msgspec import Struct

from nnconform.core.case import AnyCase, Json, Tensor
from nnconform.core.divergence import Divergence
from nnconform.core.errors import printable
from nnconform.core.operator import AnyOperator, Rule
from nnconform.core.outcome import OK, Outcome
from nnconform.core.results import Example, Finding, OracleRun, Signature
from nnconform.oracles.native.library import Library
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


class Reproducer(NamedTuple):
    templates: Path
    """The folder with program.c.jinja and program.cc.jinja."""
    values: Json
    system_headers: Sequence[str] = ()


class Domain(ABC, Generic[Op, C]):
    name: str
    prefix: str
    """What its operators' names start with."""
    shared_rules: Mapping[str, Mapping[str, Rule]] = {}
    """The rules that the manual lists once and not under each operator, by their heading."""

    @abstractmethod
    def operators(self) -> Mapping[str, Op]: ...

    def structs(self) -> Iterable[str]:
        """The C structs whose layout it needs from a library's headers."""
        return ()

    def withdrawal(self, finding_id: str) -> str:
        """Why the suite no longer reports an id that a baseline may hold, or "" if it still does."""
        return ""

    def current_id(self, finding_id: str, case: Json | None = None) -> str:
        """Today's id for one that a baseline may hold, whose rule has been renamed, merged or split."""
        return finding_id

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

    def inputs_of(self, case: C) -> Iterable[Tensor | None]:
        """For the evidence of which dtypes, ranks and sizes an operator met."""
        return ()

    @abstractmethod
    def effort(self, op: Op) -> Effort: ...

    def has_states(self, op: Op) -> bool:
        """Whether a state machine makes further cases of this operator."""
        return False

    def draw_states(self, op: Op, seed: int) -> list[C]:
        return []

    # Libraries

    @abstractmethod
    def survey(self, library: Library, ops: Sequence[Op]) -> Survey: ...

    @abstractmethod
    def bind(self, library: Library, op: Op) -> Function: ...

    def entry_point(self, library: Library, op: Op) -> int:
        """The offset in the library of the operator's function, to place a wrong answer. 0 if unknown."""
        return 0

    def consequence(self, library: Library, finding: Finding) -> str:
        """What this domain's code does after another domain's wrong answer: refused, silent, memory or ""."""
        return ""

    # Judging

    @abstractmethod
    def judge(self, op: Op, case: C, expectation: Any, outcome: Outcome) -> list[Divergence]: ...

    def was_judged(self, outcome: Outcome) -> bool:
        """False for a case that another domain's fault kept from being judged. It is no evidence."""
        return True

    def reuse_rule(self, op: Op, case: C) -> str | None:
        """The rule that a case's earlier calls test, if they do."""
        return None

    def disagree(self, first: Any, second: Any) -> bool:
        """Whether two builds' answers to one case differ by more than they may."""
        return bool((first.status, first.outputs) != (second.status, second.outputs))

    def is_ordinary(self, case: C, expectation: Any) -> bool:
        """Whether a case is valid, must be supported, and has no extreme sizes."""
        return False

    def is_model_sized(self, case: C) -> bool:
        return False

    def example(self, op: Op, case: C, expectation: Any, divergence: Divergence) -> Example:
        return Example(case.to_json(), expectation.to_json(), divergence.answer.to_json())

    def is_wrong_in_another_way(self, finding: Finding, was: Json) -> bool:
        """Whether a case has a wrong part that it did not have. A part that was mended does not count."""
        if not was.get("status") == finding.observed["status"] == OK:
            return False
        before, right = dict(_parts(was)), dict(_parts(finding.expected))
        return any(
            value not in (before.get(path), right.get(path)) for path, value in _parts(finding.observed)
        )

    # Text. It is made from results.json, so each of these takes JSON.

    @abstractmethod
    def call_text(self, case: Json) -> str: ...

    @abstractmethod
    def expected_text(self, expected: Json) -> str: ...

    @abstractmethod
    def observed_text(self, observed: Json) -> str: ...

    def check_answers(self, expected: Json, observed: Json) -> None:
        """Raises ValueError for a wrongly typed part that the texts would let pass."""
        return

    def marked_answers(self, expected: Json, observed: Json) -> tuple[Markup, Markup]:
        """Both texts as HTML, with the parts that differ marked."""
        return escape(printable(self.expected_text(expected))), escape(
            printable(self.observed_text(observed))
        )

    def relevant_case(self, finding: Finding, case: Json) -> Json:
        """The case without what has no bearing on the finding."""
        return case

    @abstractmethod
    def reproducer(self, finding: Finding, oracle: OracleRun) -> Reproducer: ...


AnyDomain = Domain[Any, Any]


def _parts(value: Any, path: tuple[object, ...] = ()) -> Iterator[tuple[tuple[object, ...], object]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(item, (*path, key))
    else:
        yield path, value.lower() if isinstance(value, str) else value
