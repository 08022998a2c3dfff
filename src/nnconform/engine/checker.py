"""Runs cases on one oracle, and the diverging ones on the baseline's library too."""

import math
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from functools import cached_property

from nnconform.core.case import AnyCase
from nnconform.core.expectation import Expectation
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import AnyOperator
from nnconform.engine.runner import Runner
from nnconform.oracles.native.oracle import Oracle


class Checker:
    def __init__(
        self, oracle: Oracle, baseline_oracle: Oracle | None = None, compared_ops: Collection[str] = ()
    ) -> None:
        """`compared_ops` are the operators that the baseline's library has too."""
        self.oracle, self._baseline_oracle, self.compared_ops = oracle, baseline_oracle, set(compared_ops)
        self._runners = ExitStack()
        self.runner = self._runners.enter_context(Runner(oracle))

    @cached_property
    def second(self) -> Runner:
        """The library in another process, at other addresses, and with the full time limit."""
        return self._runners.enter_context(Runner(self.oracle))

    @cached_property
    def old(self) -> Runner:
        """The baseline's library."""
        assert self._baseline_oracle
        return self._runners.enter_context(Runner(self._baseline_oracle))

    def close(self) -> None:
        self._runners.close()

    def judge(
        self,
        op: AnyOperator,
        cases: Sequence[AnyCase],
        deadline: float = math.inf,
        expectations: Sequence[Expectation] = (),
    ) -> list[JudgedCase]:
        judged_cases = self.runner.judge(op, cases, deadline, expectations)
        self._run_on_old(op, [judged for judged in judged_cases if judged.divergences])
        return judged_cases

    def judge_afresh(self, op: AnyOperator, cases: Sequence[AnyCase]) -> list[JudgedCase]:
        """In the second process, where only these cases have run before each other."""
        judged_cases = self.second.judge(op, cases)
        if any(judged.divergences for judged in judged_cases):
            self._run_on_old(op, judged_cases)
        return judged_cases

    def _run_on_old(self, op: AnyOperator, judged_cases: Sequence[JudgedCase]) -> None:
        if op.name in self.compared_ops and judged_cases:
            olds = self.old.judge_runnable(op, judged_cases)
            for judged, old in zip(judged_cases, olds, strict=True):
                judged.old = old
