"""Looks for rare regressions: a mutant on which the baseline's library and this one agree needs no spec."""

import itertools
import math
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from nnconform.core.case import AnyCase
from nnconform.core.errors import BadParameter
from nnconform.core.expectation import Expectation
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import AnyOperator
from nnconform.core.outcome import HANG, OK
from nnconform.core.standing import Verdict
from nnconform.domains import domain_of, find_operator
from nnconform.engine.checker import Checker
from nnconform.engine.runner import Runner
from nnconform.engine.verdict.known_faults import KnownFaults
from nnconform.oracles.native.comparison import MOST_MUTANTS, Comparison, Difference, Parent, Phrase, Side
from nnconform.oracles.native.constants import compared_constants
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.native.template import Mutable, Template
from nnconform.oracles.native.toolchain import HOST
from nnconform.strategies.dictionary import Dictionary
from nnconform.strategies.parameter_roles import ParameterRoles
from nnconform.strategies.parents import ParentMaker

_MOST_OFFERED, _MOST_PARENTS = 600, 200
_CASES_PER_PARENT = 6
_LEAST_LOOKS, _MUTANTS_PER_LOOK = 32, 256
"""How many of the differing mutants the spec gets to see."""
_FEWER_IF_SLOW = 8
"""Emulation and instrumentation slow the library down, and not the generators."""
_LEAST_MS, _HANG_MS, _SLOW_HANG_MS = 5, 100, 400


class _Family(NamedTuple):
    """A generated case, as both libraries get it."""

    judged: JudgedCase
    parent: Parent
    on_old: Template
    on_new: Template


def is_regression(known: KnownFaults, judged: JudgedCase, verdict: Verdict) -> bool:
    """Mutants reach faults that both libraries have and no baseline lists. Those are not what changed."""
    old = judged.old
    if old is None or verdict.was is None or old.outcome.poisoned:
        return False
    return all(known.behind(old, each) for each in old.divergences)


def _must_be_accepted(expectation: Expectation) -> bool:
    """On other input, two builds of one source differ too."""
    return expectation.status == OK and not expectation.may_refuse


class Comparer:
    def __init__(self, checker: Checker, op: AnyOperator, mutable: Mutable) -> None:
        self._checker, self._op, self._domain, self._new = checker, op, domain_of(op.name), mutable
        self._offered: list[JudgedCase] = []

    @classmethod
    def of(cls, checker: Checker, known: KnownFaults) -> Self | None:
        """None unless the baseline's library has the operator too, and the runner can mutate its cases."""
        op = known.op
        if op.name not in checker.compared_ops:
            return None
        mutable = domain_of(op.name).mutable(op, checker.runner.function(op))
        return cls(checker, op, mutable) if mutable else None

    def offer(self, judged_cases: Sequence[JudgedCase]) -> None:
        """Generated cases, of which some become the parents of mutants."""
        if len(self._offered) < _MOST_OFFERED:
            self._offered += [
                each
                for each in judged_cases
                if _must_be_accepted(each.expectation)
                and each.outcome.fresh.status == OK
                and self._new.suits(each.case)
            ]

    def compare(self, seed: str, cases: int, deadline: float) -> tuple[int, list[JudgedCase]]:
        """How many mutants ran on both libraries, and those that differed and must be accepted, judged."""
        if _is_slow(self._checker.oracle) or _is_slow(self._checker.old.oracle):
            cases //= _FEWER_IF_SLOW
        wanted, chance = cases * self._new.mutants_per_case, random.Random(seed)
        parents = min(len(self._offered), _MOST_PARENTS, math.ceil(cases / _CASES_PER_PARENT))
        rounds = math.ceil(wanted / MOST_MUTANTS)
        count, judged_cases = 0, []
        for _ in _rounds(rounds, deadline) if parents else ():
            chosen = chance.sample(self._offered, parents)
            compared, differing = self._run(chosen, wanted // rounds, chance.getrandbits(31), deadline)
            count += compared
            judged_cases += self._judge(differing, deadline)
        return count, judged_cases

    def _run(
        self, chosen: Sequence[JudgedCase], wanted: int, seed: int, deadline: float
    ) -> tuple[int, list[AnyCase]]:
        checker = self._checker
        old = self._domain.mutable(self._op, checker.old.function(self._op))
        assert old
        if not (families := self._families(chosen, old)):
            return 0, []
        parents, phrases = [each.parent for each in families], _phrases(checker, self._op.name)
        count, differences = Comparison(parents, phrases, seed, math.ceil(wanted / len(parents))).run(
            _side(checker.old, old, [each.on_old for each in families]),
            _side(checker.runner, self._new, [each.on_new for each in families]),
            _milliseconds_each(deadline),
        )
        looked_at = _in_turns(differences)[: _LEAST_LOOKS + wanted // _MUTANTS_PER_LOOK]
        return count, [self._new.mutant(families[each.parent].judged.case, each.change) for each in looked_at]

    def _families(self, chosen: Sequence[JudgedCase], old: Mutable) -> list[_Family]:
        fitting = list(self._templates(chosen, old))
        numbers = [
            {place: slot[0] for place, slot in on_new.slots.items() if place in on_old.slots}
            for _, on_old, on_new in fitting
        ]
        roles = ParameterRoles(self._new.parameters(each.case) for each in chosen)
        maker = ParentMaker(numbers, roles, self._new.highest)
        families = [
            _Family(judged, maker.parent(judged.case, own, judged.expectation.outputs), on_old, on_new)
            for (judged, on_old, on_new), own in zip(fitting, numbers, strict=True)
        ]
        return [each for each in families if each.parent.numbers]

    def _templates(
        self, chosen: Sequence[JudgedCase], old: Mutable
    ) -> Iterator[tuple[JudgedCase, Template, Template]]:
        has_same_headers = self._checker.old.oracle.layout == self._checker.oracle.layout
        for judged in chosen:
            on_new = self._new.template(judged.case)
            try:
                yield judged, on_new if has_same_headers else old.template(judged.case), on_new
            except BadParameter:  # It sets a field that the old library's struct lacks.
                continue

    def _judge(self, mutants: Sequence[AnyCase], deadline: float) -> list[JudgedCase]:
        expected = [(case, self._op.expect(case)) for case in mutants]
        required = [(case, expectation) for case, expectation in expected if _must_be_accepted(expectation)]
        cases, expectations = [case for case, _ in required], [each for _, each in required]
        judged_cases = self._checker.judge(self._op, cases, deadline, expectations)
        return [each for each in judged_cases if not self._is_only_slow(each)]

    def _is_only_slow(self, judged: JudgedCase) -> bool:
        hangs = any(each.kind == HANG for each in judged.divergences)
        return hangs and self._new.may_be_slow(judged.case, judged.expectation.outputs)


def _rounds(fixed: int, deadline: float) -> Iterator[int]:
    """Against the clock, rounds go on while at least half of another fits in."""
    if deadline == math.inf:
        yield from range(fixed)
        return
    for number in itertools.count():
        started = time.monotonic()
        yield number
        if (now := time.monotonic()) + (now - started) / 2 > deadline:
            return


def _is_slow(oracle: Oracle) -> bool:
    binary = oracle.binary
    return binary.machine != HOST or binary.is_traced or bool(binary.sanitizers)


def _side(runner: Runner, mutable: Mutable, templates: Sequence[Template]) -> Side:
    return Side(
        runner.process, mutable.job, templates, _SLOW_HANG_MS if _is_slow(runner.oracle) else _HANG_MS
    )


def _milliseconds_each(deadline: float) -> int:
    """For each of the two libraries. 0 for no limit."""
    return 0 if deadline == math.inf else max(int((deadline - time.monotonic()) * 1000 / 2), _LEAST_MS)


def _in_turns(differences: Sequence[Difference]) -> list[Difference]:
    """A rare fault must not wait behind a way, or a kind of mutant, in which the libraries often differ."""
    by_way = defaultdict(list)
    for each in sorted(differences, key=lambda each: each.earlier):
        by_way[each.way].append(each)
    return [each for turn in itertools.zip_longest(*by_way.values()) for each in turn if each]


@lru_cache(maxsize=4)
def _dictionary(checker: Checker) -> Dictionary:
    new, old = checker.oracle, checker.old.oracle
    return Dictionary(
        compared_constants(new.library, new.sha256, new.binary.machine),
        compared_constants(old.library, old.sha256, old.binary.machine),
    )


@lru_cache(maxsize=1024)
def _phrases(checker: Checker, op: str) -> list[Phrase]:
    return _dictionary(checker).phrases_near(domain_of(op).entry_point(checker.runner, find_operator(op)))
