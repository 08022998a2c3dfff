"""Counts what an operator's cases reached, which is the evidence behind a pass."""

from collections import Counter
from collections.abc import Sequence

from nnconform.core.expectation import UNSPECIFIED
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import AnyOperator
from nnconform.core.outcome import OK
from nnconform.core.results import OperatorRun
from nnconform.domains import domain_of

_CASES_LOOKED_AT = 1500
"""For dtypes, ranks and sizes, in each search. A campaign makes many searches."""


class Evidence:
    def __init__(self, oracle: str, op: AnyOperator) -> None:
        self._op, self._domain = op, domain_of(op.name)
        self.run = OperatorRun(oracle=oracle, op=op.name)
        self.reached: Counter[str] = Counter()

    def add(self, judged_cases: Sequence[JudgedCase]) -> None:
        run, drawn = self.run, len(judged_cases)
        judged_cases = [each for each in judged_cases if each.outcome.fresh.was_judged]
        run.unjudged += drawn - len(judged_cases)
        # Few combinations of rules occur, so they are counted whole and taken apart afterwards.
        combinations = Counter(
            [(each.expectation.status, *each.expectation.reached) for each in judged_cases]
        )
        for (status, *rules), count in combinations.items():
            run.valid += count * (status == OK)
            run.unspecified += count * (status == UNSPECIFIED)
            for rule in set(rules):
                self.reached[rule] += count
        reused = (each.case for each in judged_cases if each.outcome.reused)
        self.reached.update(filter(None, (self._domain.reuse_rule(self._op, case) for case in reused)))
        if run.cases < _CASES_LOOKED_AT:
            valid = (each.case for each in judged_cases if each.expectation.status == OK)
            tensors = [tensor for case in valid for tensor in case.input_tensors()]
            shapes = {tuple(tensor.shape) for tensor in tensors}
            run.dtypes = sorted({*run.dtypes, *(tensor.dtype for tensor in tensors)})
            run.ranks = sorted({*run.ranks, *map(len, shapes)})
            run.sizes = sorted({*run.sizes, *(dim.bit_length() for dim in set().union(*shapes) if dim >= 0)})
        run.cases += drawn


def add_runs(total: OperatorRun, more: OperatorRun) -> None:
    total.cases += more.cases
    total.hypothesis_cases += more.hypothesis_cases
    total.comparisons += more.comparisons
    total.valid += more.valid
    total.unspecified += more.unspecified
    total.unfit += more.unfit
    total.unjudged += more.unjudged
    total.rules = total.rules | {rule: total.rules.get(rule, 0) + count for rule, count in more.rules.items()}
    total.dtypes = sorted({*total.dtypes, *more.dtypes})
    total.ranks = sorted({*total.ranks, *more.ranks})
    total.sizes = sorted({*total.sizes, *more.sizes})
