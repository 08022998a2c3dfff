"""Runs cases of any domain on one library, and has them judged."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from nnconform.core.case import AnyCase
from nnconform.core.errors import BadParameter
from nnconform.core.expectation import Expectation
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import AnyOperator
from nnconform.core.outcome import HANG, Outcome
from nnconform.domains import domain_of
from nnconform.domains.interface import Function
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.native.process import FORGET_TRACE, TRACE
from nnconform.oracles.native.trace import Novelty

IMPATIENT_MS = 25
"""The time limit once a hang is confirmed, and later ones only need to be counted."""


class Runner(Library):
    def __init__(self, oracle: Oracle) -> None:
        super().__init__(oracle)
        self._functions: dict[str, Function] = {}
        self._novel: list[tuple[AnyCase, Novelty]] = []

    @contextmanager
    def tracing(self) -> Iterator[list[tuple[AnyCase, Novelty]]]:
        """Starts from no coverage. The list grows by each case that takes the library somewhere new."""
        self.process.trace_flags, self._novel = TRACE | FORGET_TRACE, []
        try:
            yield self._novel
        finally:
            self.process.trace_flags = 0

    def function(self, op: AnyOperator) -> Function:
        if op.name not in self._functions:
            self._functions[op.name] = domain_of(op.name).bind(self, op)
        return self._functions[op.name]

    def can_run(self, op: AnyOperator, case: AnyCase) -> bool:
        try:
            self.function(op).encode(case)
        except BadParameter:
            return False
        return True

    def run(self, op: AnyOperator, cases: Sequence[AnyCase], deadline: float = math.inf) -> list[Outcome]:
        """An outcome for each case, or for the first ones if hangs take it past the monotonic deadline."""
        function = self.function(op)
        outcomes: list[Outcome] = []
        while len(outcomes) < len(cases) and not (outcomes and time.monotonic() > deadline):
            left = cases[len(outcomes) :]
            outcomes += function.run_some(left)
            self._novel += [(left[each.position], each) for each in self.process.novelties]
        return outcomes

    def judge(
        self,
        op: AnyOperator,
        cases: Sequence[AnyCase],
        deadline: float = math.inf,
        expectations: Sequence[Expectation] = (),
    ) -> list[JudgedCase]:
        outcomes, judge = self.run(op, cases, deadline), domain_of(op.name).judge
        return [
            JudgedCase(case, expectation, outcome, judge(op, case, expectation, outcome))
            for case, expectation, outcome in zip(
                cases, expectations or map(op.expect, cases), outcomes, strict=False
            )
        ]

    def judge_runnable(self, op: AnyOperator, elsewhere: Sequence[JudgedCase]) -> Sequence[JudgedCase | None]:
        """Cases that another library has had. None for one that does not fit this library's headers."""
        cases, expectations = [each.case for each in elsewhere], [each.expectation for each in elsewhere]
        patience = self.process.hang_ms
        if sum(each.outcome.fresh.status == HANG for each in elsewhere) > 1:
            self.process.hang_ms = IMPATIENT_MS
        try:
            return self.judge(op, cases, expectations=expectations)
        except BadParameter:
            fitting = [each for each in elsewhere if self.can_run(op, each.case)]
            judged_here = dict(zip(map(id, fitting), self.judge_runnable(op, fitting), strict=True))
            return [judged_here.get(id(each)) for each in elsewhere]
        finally:
            self.process.hang_ms = patience
