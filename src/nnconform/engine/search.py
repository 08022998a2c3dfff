"""Runs many cases of one operator, and boils them down to counts and the smallest case of each finding."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from nnconform.core.case import AnyCase
from nnconform.core.divergence import Divergence
from nnconform.core.errors import BadParameter
from nnconform.core.expectation import Expectation
from nnconform.core.judged_case import JudgedCase
from nnconform.core.outcome import FATAL, HANG
from nnconform.core.results import ChangedPin
from nnconform.core.standing import Verdict
from nnconform.domains import domain_of
from nnconform.engine.checker import Checker
from nnconform.engine.comparing import Comparer, is_regression
from nnconform.engine.confirming import confirm, state_id, trace_state
from nnconform.engine.disagreements import find_disagreements
from nnconform.engine.evidence import Evidence
from nnconform.engine.findings import is_ordinary
from nnconform.engine.pins import replay
from nnconform.engine.search_results import Group, SearchResult, Shrinkable, Tally, settled_by, tape_size
from nnconform.engine.verdict.known_faults import KnownFaults
from nnconform.engine.verdict.of_case import verdict_of
from nnconform.engine.verdict.of_pin import verdict_beside_pin
from nnconform.files.entries import Entry
from nnconform.strategies.draw import RandomDraw, Tape

CHUNK = 500
"""Cases per seed of the fast driver. A chunk is the same on any worker or shard."""
_CLOSE_LOOKS = 200
_MOST_REPLAYS = 300
"""Of one finding's cases, until one shows it alone."""
_MOST_WITHOUT_TAPE = 4
"""Such cases cannot be ranked, and may be large."""


class _Candidate(NamedTuple):
    judged: JudgedCase
    divergence: Divergence
    verdict: Verdict
    tape: Tape | None = None
    earlier: Sequence[AnyCase] = ()
    """The cases that ran before it in the same process."""


class Search:
    def __init__(
        self,
        checker: Checker,
        known: KnownFaults,
        peer: Checker | None = None,
        have: Mapping[Group, int] | None = None,
    ) -> None:
        """`have` gives the sizes of the shrinkables already held; only smaller ones are worth confirming."""
        self._checker, self._known, self._op = checker, known, known.op
        self._domain = domain_of(known.op.name)
        self._peer = peer
        self._have = dict(have or {})
        self._candidates: dict[Group, dict[Group, list[_Candidate]]] = defaultdict(lambda: defaultdict(list))
        """By group, and then by the other rules too."""
        self._evidence = Evidence(checker.oracle.name, known.op)
        self._tallies: dict[Group, Tally] = {}
        self._result = SearchResult(self._evidence.run)
        self._comparer = Comparer.of(checker, known)

    @property
    def cases(self) -> int:
        return self._evidence.run.cases

    def replay_pins(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            result, judged_cases = replay(self._checker, self._known, entry)
            if isinstance(result, ChangedPin):
                self._result.pins.append(result)
            else:
                self._result.pinned.append(result)
                self._have |= settled_by(result)
            for judged in judged_cases:
                for divergence in judged.divergences:
                    verdict = verdict_beside_pin(self._known, entry, judged, divergence)
                    group = Group.of(divergence.id(self._op.name), verdict)
                    self._consider(group, _Candidate(judged, divergence, verdict))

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
            fitting = [index for index, case in enumerate(cases) if self._checker.runner.can_run(op, case)]
            self._evidence.run.unfit += len(cases) - len(fitting)
            self.run_cases([cases[index] for index in fitting], [tapes[index] for index in fitting], deadline)
            return
        self._evidence.add(judged_cases)
        self._collect(judged_cases, tapes)
        if self._comparer:
            self._comparer.offer(judged_cases)
        if self._peer and judged_cases:
            name, peer = self._checker.oracle.name, self._peer.runner
            self._result.disagreements += find_disagreements(op, name, judged_cases, peer, deadline)

    def run_comparisons(self, seed: str, deadline: float = math.inf) -> None:
        """Of mutants of the cases so far: in proportion to them, or else until the deadline."""
        if self._comparer:
            count, judged_cases = self._comparer.compare(f"{seed}/{self._op.name}", self.cases, deadline)
            self._evidence.run.comparisons += count
            self._collect(judged_cases, [None] * len(judged_cases), is_regression)

    def _collect(
        self,
        judged_cases: Sequence[JudgedCase],
        tapes: Sequence[Tape | None],
        counts: Callable[[KnownFaults, JudgedCase, Verdict], bool] | None = None,
    ) -> None:
        cases, process_start = [judged.case for judged in judged_cases], 0
        for position, judged in enumerate(judged_cases):
            for divergence in judged.divergences:
                verdict = verdict_of(self._known, judged, divergence)
                if counts and not counts(self._known, judged, verdict):
                    continue
                group = Group.of(divergence.id(self._op.name), verdict)
                self._count(group, judged, divergence)
                if self._have.get(group) != 0:
                    earlier = cases[process_start:position]
                    self._consider(group, _Candidate(judged, divergence, verdict, tapes[position], earlier))
            if judged.outcome.fresh.status in FATAL:
                process_start = position + 1

    def _count(self, group: Group, judged: JudgedCase, divergence: Divergence) -> None:
        tally = self._tallies.get(group) or self._tallies.setdefault(group, Tally(group))
        tally.hits += 1
        if divergence.others or tally.hits > _CLOSE_LOOKS:
            return
        if not tally.typical and self._domain.is_model_sized(judged.case):
            tally.typical = judged.example(divergence)
        tally.ordinary = tally.ordinary or is_ordinary(self._op, judged, divergence)

    def _consider(self, group: Group, candidate: _Candidate) -> None:
        """Keeps the case if it may be the smallest of its finding."""
        others = tuple(candidate.divergence.others)
        if others and group in self._have:
            return  # A case under no other rule speaks for all the cases of its group.
        key = group._replace(others=others)
        if tape_size(candidate.tape) < self._have.get(key, math.inf):
            held = self._candidates[group][key]
            if candidate.tape is not None or sum(each.tape is None for each in held) < _MOST_WITHOUT_TAPE:
                held.append(candidate)

    def unreached(self) -> set[str]:
        unreachable = self._checker.runner.function(self._op).unreachable_rules
        return set(self._op.rules) - set(self._evidence.reached) - set(unreachable)

    def result(self, deadline: float = math.inf) -> SearchResult:
        result = self._result
        for group, by_key in self._candidates.items():
            if self._have.get(group) != 0 and not self._confirm(group, by_key.pop(group, []), deadline):
                for candidates in by_key.values():
                    self._confirm(group, candidates, deadline)
        unreachable = self._checker.runner.function(self._op).unreachable_rules
        counts = dict.fromkeys(self._op.rules, 0) | self._evidence.reached
        result.run.rules = {rule: 0 if rule in unreachable else count for rule, count in counts.items()}
        result.tallies = list(self._tallies.values())
        return result

    def _confirm(self, group: Group, candidates: list[_Candidate], deadline: float) -> bool:
        """Keeps the smallest case that shows its finding alone. Past the deadline it leaves hangs."""
        if not candidates:
            return False
        is_hang = candidates[0].divergence.kind == HANG
        if is_hang and self._result.shrinkables and time.monotonic() > deadline:
            return False
        by_size = sorted(candidates, key=lambda each: tape_size(each.tape))
        for tried, each in enumerate(by_size[: 3 if is_hang else _MOST_REPLAYS]):
            finding = confirm(self._checker, self._known, each.judged, group.id, each.verdict)
            if finding and Group.of(finding.id, finding.verdict) == group:
                self._result.shrinkables.append(Shrinkable(finding, each.tape, tape_size(each.tape)))
                return True
            if not finding and not tried:
                self._trace_state(each)
        self._result.unconfirmed.add(group.id)
        return False

    def _trace_state(self, candidate: _Candidate) -> None:
        finding_id = state_id(self._op.name, candidate.divergence)
        if any(group.id == finding_id for group in self._have):
            return
        judged, divergence, _, _, earlier = candidate
        if finding := trace_state(self._checker, self._known, earlier, judged, divergence):
            self._result.shrinkables.append(shrinkable := Shrinkable(finding, None, 0))
            self._have[shrinkable.key] = 0
