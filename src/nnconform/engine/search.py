"""Runs many cases of one operator, and boils them down to counts and the smallest case of each finding."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from nnconform.core.case import AnyCase
from nnconform.core.divergence import Divergence
from nnconform.core.errors import BadParameter
from nnconform.core.expectation import UNSPECIFIED, Expectation
from nnconform.core.operator import AnyOperator
from nnconform.core.outcome import OK, Answer
from nnconform.core.results import Disagreement, Example, Finding, OperatorRun, Pin
from nnconform.domains import domain_of
from nnconform.engine.checker import Checker
from nnconform.engine.runner import JudgedCase
from nnconform.files.baseline import Entry
from nnconform.strategies.draw import RandomDraw, Tape

CHUNK = 500
"""Cases per seed of the fast driver. A chunk is the same on any worker or shard."""
NO_TAPE = 2**62
_CLOSE_LOOKS = 20


class Shrinkable(Struct):
    """A confirmed finding, with what is needed to shrink it."""

    finding: Finding
    tape: Tape | None = None
    size: int = NO_TAPE
    """0 when there is nothing left to shrink."""

    @property
    def key(self) -> str:
        return finding_key(self.finding.id, self.finding.also_under)


def finding_key(finding_id: str, others: Sequence[str]) -> str:
    return "+".join([finding_id, *others])


def tape_size(tape: Tape | None) -> int:
    return NO_TAPE if tape is None else (len(tape) << 12) + sum(map(int.bit_length, tape)) + 1


class SearchResult(Struct):
    """What some cases of one operator showed on one oracle."""

    run: OperatorRun
    shrinkables: list[Shrinkable] = []
    pinned: list[Finding] = []
    pins: list[Pin] = []
    hits: dict[str, int] = {}
    typical: dict[str, Example] = {}
    ordinary: set[str] = set()
    unconfirmed: set[str] = set()
    disagreements: list[Disagreement] = []


class Search:
    def __init__(
        self,
        checker: Checker,
        op: AnyOperator,
        peer: Checker | None = None,
        have: Mapping[str, int] | None = None,
    ) -> None:
        """`have` gives the sizes of the shrinkables already held; only smaller ones are worth confirming."""
        self._checker, self._op = checker, op
        self._domain = domain_of(op.name)
        self._peer = peer
        self._have = dict(have or {})
        self._candidates: dict[str, tuple[int, str, JudgedCase, Tape | None]] = {}
        self._disagreements: dict[str, tuple[int, JudgedCase, Answer]] = {}
        self._reached: Counter[str] = Counter()
        self._hits: Counter[str] = Counter()
        self._result = SearchResult(OperatorRun(oracle=checker.oracle.name, op=op.name))

    def replay_pins(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            result, judged_cases = self._checker.replay(self._op, entry)
            if isinstance(result, Pin):
                self._result.pins.append(result)
            else:
                self._result.pinned.append(result)
                self._have[entry.id] = 0
            for judged in judged_cases:
                for divergence in judged.divergences:
                    self._consider(divergence.id(self._op.name), judged, divergence, None)

    def run_chunk(self, seed: int, chunk: int, count: int = CHUNK, deadline: float = math.inf) -> None:
        draw = RandomDraw(f"{seed}/{self._op.name}/{chunk}")
        cases, tapes, expectations = self._domain.draw_batch(draw, self._op, count)
        self.run_cases(cases, tapes, deadline, expectations)

    def run_cases(
        self,
        cases: Sequence[AnyCase],
        tapes: Sequence[Tape | None] = (),
        deadline: float = math.inf,
        expectations: Sequence[Expectation] = (),
    ) -> None:
        op, run = self._op, self._result.run
        tapes = tapes or [None] * len(cases)
        try:
            judged_cases = self._checker.runner.judge(op, cases, deadline, expectations)
        except BadParameter:
            # The library's struct lacks something that only a few cases use.
            runnable = [
                pair for pair in zip(cases, tapes, strict=True) if self._checker.runner.can_run(op, pair[0])
            ]
            run.unfit += len(cases) - len(runnable)
            return self.run_cases([case for case, _ in runnable], [tape for _, tape in runnable], deadline)
        # Few combinations of rules occur, so they are counted whole and taken apart afterwards.
        combinations = Counter(
            [(each.expectation.status, *each.expectation.reached) for each in judged_cases]
        )
        for (status, *rules), count in combinations.items():
            run.valid += count * (status == OK)
            run.unspecified += count * (status == UNSPECIFIED)
            for rule in set(rules):
                self._reached[rule] += count
        for judged, tape in zip(judged_cases, tapes, strict=False):
            if judged.outcome.reused:
                self._reached.update(filter(None, [self._domain.reuse_rule(op, judged.case)]))
            for divergence in judged.divergences:
                self._count(judged, divergence, tape)
        run.cases += len(judged_cases)
        if self._peer and judged_cases:
            self._compare(self._peer, judged_cases, tapes, deadline)
        return None

    def _count(self, judged: JudgedCase, divergence: Divergence, tape: Tape | None) -> None:
        finding_id, result = divergence.id(self._op.name), self._result
        self._hits[finding_id] += 1
        self._consider(finding_id, judged, divergence, tape)
        if divergence.others or self._hits[finding_id] > _CLOSE_LOOKS:
            return
        if finding_id not in result.typical and self._domain.is_model_sized(judged.case):
            result.typical[finding_id] = self._domain.example(
                self._op, judged.case, judged.expectation, divergence
            )
        unpoisoned = divergence.answer is not judged.outcome.poisoned
        if (
            finding_id not in result.ordinary
            and unpoisoned
            and self._domain.is_ordinary(judged.case, judged.expectation)
        ):
            result.ordinary.add(finding_id)

    def _consider(
        self, finding_id: str, judged: JudgedCase, divergence: Divergence, tape: Tape | None
    ) -> None:
        held = self._have.get(finding_id)
        if held == 0 or (held and divergence.others):
            return
        key, size = finding_key(finding_id, divergence.others), tape_size(tape)
        if size < self._have.get(key, math.inf):
            self._have[key] = size
            self._candidates[key] = (size, finding_id, judged, tape)

    def _compare(
        self, peer: Checker, judged_cases: list[JudgedCase], tapes: Sequence[Tape | None], deadline: float
    ) -> None:
        try:
            theirs = peer.runner.run(self._op, [judged.case for judged in judged_cases], deadline)
        except BadParameter:
            return
        for judged, other, tape in zip(judged_cases, theirs, tapes, strict=False):
            ours = judged.outcome.fresh
            # An answer that rests on unused memory differs by chance.
            by_chance = judged.outcome.poisoned or other.poisoned
            if not by_chance and self._domain.disagree(ours, other.fresh):
                rule, size = judged.expectation.rule, tape_size(tape)
                if rule not in self._disagreements or size < self._disagreements[rule][0]:
                    self._disagreements[rule] = (size, judged, other.fresh)

    def unreached(self) -> set[str]:
        unreachable = self._checker.runner.function(self._op).unreachable_rules
        return set(self._op.rules) - set(self._reached) - set(unreachable)

    def result(self, deadline: float = math.inf) -> SearchResult:
        """Confirms the candidates. Past the deadline it leaves the hangs, which are slow to confirm."""
        result = self._result
        for key, (size, finding_id, judged, tape) in self._candidates.items():
            if self._have.get(finding_id) == 0 or (key != finding_id and finding_id in self._candidates):
                continue
            if finding_id.endswith("/hang") and result.shrinkables and time.monotonic() > deadline:
                continue
            if finding := self._checker.confirm(self._op, judged, finding_id):
                result.shrinkables.append(Shrinkable(finding, tape, size))
            elif key == finding_id:
                result.unconfirmed.add(finding_id)
        unreachable = self._checker.runner.function(self._op).unreachable_rules
        counts = dict.fromkeys(self._op.rules, 0) | self._reached
        result.run.rules = {rule: 0 if rule in unreachable else count for rule, count in counts.items()}
        result.hits = dict(self._hits)
        peer_name = self._peer.oracle.name if self._peer else ""
        result.disagreements = [
            Disagreement(
                op=self._op.name,
                rule=rule,
                case=judged.case.to_json(),
                expected=judged.expectation.to_json(),
                observed={peer_name: theirs.to_json(), result.run.oracle: judged.outcome.fresh.to_json()},
            )
            for rule, (_, judged, theirs) in self._disagreements.items()
        ]
        return result
