"""Runs many cases of one operator, and boils them down to counts and the smallest case of each finding."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from nnconform.core.case import AnyCase
from nnconform.core.divergence import Divergence
from nnconform.core.errors import BadParameter
from nnconform.core.expectation import Expectation
from nnconform.core.operator import STATE_RULE, AnyOperator
from nnconform.core.outcome import FATAL, HANG
from nnconform.core.results import Disagreement, Example, Finding, OperatorRun, Pin
from nnconform.domains import domain_of
from nnconform.engine.checker import Checker
from nnconform.engine.disagreements import find_disagreements
from nnconform.engine.evidence import Evidence
from nnconform.engine.findings import example_of
from nnconform.engine.runner import JudgedCase
from nnconform.files.baseline import Entry
from nnconform.strategies.draw import RandomDraw, Tape

CHUNK = 500
"""Cases per seed of the fast driver. A chunk is the same on any worker or shard."""
NO_TAPE = 2**62
_CLOSE_LOOKS = 200
_MOST_REPLAYS = 300
"""Of one finding's cases, until one shows it alone."""


def label_of(finding_id: str, found: Divergence | Finding) -> str:
    """Keeps the cases of one id apart by how the baseline's library did on them."""
    return f"{finding_id}!" if found.was else f"{finding_id}~" if found.symptom_of else finding_id


def finding_key(label: str, sites: Sequence[str], others: Sequence[str] = ()) -> str:
    return "+".join([label, *sites[:1], *others])


def tape_size(tape: Tape | None) -> int:
    return NO_TAPE if tape is None else (len(tape) << 12) + sum(map(int.bit_length, tape)) + 1


class Shrinkable(Struct):
    """A confirmed finding, with what is needed to shrink it."""

    finding: Finding
    tape: Tape | None = None
    size: int = NO_TAPE
    """0 when there is nothing left to shrink. Without a tape, only the case's numbers can be lowered."""
    sites: Sequence[str] = ()

    @property
    def key(self) -> str:
        return finding_key(label_of(self.finding.id, self.finding), self.sites, self.finding.also_under)


class SearchResult(Struct):
    """What some cases of one operator showed on one oracle. Counts and examples are by label."""

    run: OperatorRun
    shrinkables: list[Shrinkable] = []
    pinned: list[Finding] = []
    pins: list[Pin] = []
    hits: dict[str, int] = {}
    typical: dict[str, Example] = {}
    ordinary: set[str] = set()
    unconfirmed: set[str] = set()
    witnessed: dict[str, str] = {}
    """The id of the known fault that has shown at each site."""
    disagreements: list[Disagreement] = []


class _Candidate(NamedTuple):
    size: int
    divergence: Divergence
    batch: Sequence[JudgedCase]
    position: int
    tape: Tape | None

    @property
    def judged(self) -> JudgedCase:
        return self.batch[self.position]

    def earlier_cases(self) -> list[AnyCase]:
        """Those that ran before it in the same process."""
        before = self.batch[: self.position]
        ends = [number for number, each in enumerate(before, 1) if each.outcome.fresh.status in FATAL]
        return [each.case for each in before[max(ends, default=0) :]]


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
        self._candidates: dict[str, dict[str, list[_Candidate]]] = defaultdict(lambda: defaultdict(list))
        """By the key without the other rules, and then by the whole key."""
        self._evidence = Evidence(checker.oracle.name, op)
        self._hits: Counter[str] = Counter()
        self._result = SearchResult(self._evidence.run)

    @property
    def cases(self) -> int:
        return self._evidence.run.cases

    def replay_pins(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            result, judged_cases = self._checker.replay(self._op, entry)
            if isinstance(result, Pin):
                self._result.pins.append(result)
            else:
                self._result.pinned.append(result)
                self._have[entry.id] = self._have[label_of(entry.id, result)] = 0
            for judged in judged_cases:
                for divergence in judged.divergences:
                    self._consider(divergence, [judged], 0, None)

    def run_chunk(
        self, seed: int | str, chunk: int, count: int = CHUNK, deadline: float = math.inf
    ) -> list[AnyCase]:
        draw = RandomDraw(f"{seed}/{self._op.name}/{chunk}")
        cases, tapes, expectations = self._domain.draw_batch(draw, self._op, count)
        self.run_cases(cases, tapes, deadline, expectations)
        return cases

    def run_cases(
        self,
        cases: Sequence[AnyCase],
        tapes: Sequence[Tape | None] = (),
        deadline: float = math.inf,
        expectations: Sequence[Expectation] = (),
    ) -> None:
        op, tapes = self._op, tapes or [None] * len(cases)
        try:
            judged_cases = self._checker.judge(op, cases, deadline, expectations)
        except BadParameter:
            # The library's struct lacks something that only some cases use.
            runnable = [
                pair for pair in zip(cases, tapes, strict=True) if self._checker.runner.can_run(op, pair[0])
            ]
            self._evidence.run.unfit += len(cases) - len(runnable)
            return self.run_cases([case for case, _ in runnable], [tape for _, tape in runnable], deadline)
        self._evidence.add(judged_cases)
        for position, judged in enumerate(judged_cases):
            for divergence in judged.divergences:
                self._count(
                    self._consider(divergence, judged_cases, position, tapes[position]), judged, divergence
                )
        if self._peer and judged_cases:
            name = self._checker.oracle.name
            self._result.disagreements += find_disagreements(
                op, name, judged_cases, self._peer.runner, deadline
            )
        return None

    def _count(self, label: str, judged: JudgedCase, divergence: Divergence) -> None:
        result, domain = self._result, self._domain
        self._hits[label] += 1
        if divergence.others or self._hits[label] > _CLOSE_LOOKS:
            return
        if label not in result.typical and domain.is_model_sized(judged.case):
            result.typical[label] = example_of(judged, divergence)
        is_open = label not in result.ordinary and divergence.answer is not judged.outcome.poisoned
        if is_open and domain.is_ordinary(judged.case, judged.expectation):
            result.ordinary.add(label)

    def _consider(
        self, divergence: Divergence, batch: Sequence[JudgedCase], position: int, tape: Tape | None
    ) -> str:
        """Keeps the case if it may be the smallest of its finding. Returns the label."""
        for site, fault in self._checker.known.witnessed(self._op, divergence).items():
            self._result.witnessed.setdefault(site, fault)
        label = label_of(divergence.id(self._op.name), divergence)
        plain = finding_key(label, divergence.sites)
        held = self._have.get(plain)
        if held != 0 and not (held and divergence.others):
            key, size = finding_key(label, divergence.sites, divergence.others), tape_size(tape)
            if size < self._have.get(key, math.inf):
                self._candidates[plain][key].append(_Candidate(size, divergence, batch, position, tape))
        return label

    def unreached(self) -> set[str]:
        unreachable = self._checker.runner.function(self._op).unreachable_rules
        return set(self._op.rules) - set(self._evidence.reached) - set(unreachable)

    def result(self, deadline: float = math.inf) -> SearchResult:
        result = self._result
        for plain, by_key in self._candidates.items():
            # A case under no other rule speaks for all the cases of its id.
            if self._have.get(plain) != 0 and not self._confirm(by_key.pop(plain, []), deadline):
                for candidates in by_key.values():
                    self._confirm(candidates, deadline)
        unreachable = self._checker.runner.function(self._op).unreachable_rules
        counts = dict.fromkeys(self._op.rules, 0) | self._evidence.reached
        result.run.rules = {rule: 0 if rule in unreachable else count for rule, count in counts.items()}
        result.hits = dict(self._hits)
        return result

    def _confirm(self, candidates: list[_Candidate], deadline: float) -> bool:
        """Keeps the smallest case that shows its finding alone. Past the deadline it leaves hangs."""
        if not candidates:
            return False
        op, result = self._op, self._result
        is_hang = candidates[0].divergence.kind == HANG
        if is_hang and result.shrinkables and time.monotonic() > deadline:
            return False
        by_size = sorted(candidates, key=lambda each: each.size)
        for tried, each in enumerate(by_size[: 3 if is_hang else _MOST_REPLAYS]):
            if finding := self._checker.confirm(op, each.judged, each.divergence.id(op.name)):
                result.shrinkables.append(Shrinkable(finding, each.tape, each.size, each.divergence.sites))
                return True
            if not tried:
                self._trace_state(each)
        return False

    def _trace_state(self, candidate: _Candidate) -> None:
        op, kind = self._op, candidate.divergence.kind
        finding_id = candidate.divergence.id(op.name)
        if f"{op.name}/{STATE_RULE}/{kind if kind in FATAL else 'unstable'}" in self._have:
            return
        if finding := self._checker.trace_state(op, candidate.earlier_cases(), candidate.judged, finding_id):
            self._result.shrinkables.append(shrinkable := Shrinkable(finding, None, 0))
            self._have[shrinkable.key] = 0
        else:
            self._result.unconfirmed.add(finding_id)
