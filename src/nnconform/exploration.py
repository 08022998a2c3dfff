"""Runs many cases of one operator, and boils them down to counts and the smallest case of each finding."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from nnconform.baseline import Entry
from nnconform.bench import Bench, Trial, try_cases
from nnconform.case import AnyCase, Case
from nnconform.catalog import AnyOperator
from nnconform.evidence import example, is_model_sized, is_ordinary
from nnconform.judge import Divergence, reuse_rule
from nnconform.oracles.expectation import UNSPECIFIED, Expectation
from nnconform.oracles.native.shape_function import BadParameter
from nnconform.oracles.nnacl_operator import Operator
from nnconform.outcome import OK, Answer
from nnconform.results import Disagreement, Example, Finding, OperatorRun, Pin
from nnconform.strategies.draw import RandomDraw, Tape
from nnconform.strategies.variations import draw_batch

CHUNK = 500
"""Cases per seed of the fast driver. A chunk is the same on any worker or shard."""
NO_TAPE = 2**62
_CLOSE_LOOKS = 20


class Lead(Struct):
    """A confirmed finding, with what is needed to shrink it."""

    finding: Finding
    tape: Tape | None = None
    size: int = NO_TAPE
    """0 when there is nothing left to shrink."""

    @property
    def key(self) -> str:
        return lead_key(self.finding.id, self.finding.also_under)


def lead_key(finding_id: str, others: Sequence[str]) -> str:
    return "+".join([finding_id, *others])


def tape_size(tape: Tape | None) -> int:
    return NO_TAPE if tape is None else (len(tape) << 12) + sum(map(int.bit_length, tape)) + 1


class Harvest(Struct):
    """What some cases of one operator showed on one oracle."""

    run: OperatorRun
    leads: list[Lead] = []
    pinned: list[Finding] = []
    pins: list[Pin] = []
    hits: dict[str, int] = {}
    typical: dict[str, Example] = {}
    ordinary: set[str] = set()
    unconfirmed: set[str] = set()
    disagreements: list[Disagreement] = []


class Explorer:
    def __init__(
        self, bench: Bench, op: AnyOperator, peer: Bench | None = None, have: Mapping[str, int] | None = None
    ) -> None:
        """`have` gives the sizes of the leads already held; only smaller ones are worth confirming."""
        self._bench, self._op = bench, op
        self._peer = peer
        self._have = dict(have or {})
        self._candidates: dict[str, tuple[int, str, Trial, Tape | None]] = {}
        self._disagreements: dict[str, tuple[int, Trial, Answer]] = {}
        self._reached: Counter[str] = Counter()
        self._hits: Counter[str] = Counter()
        self._harvest = Harvest(OperatorRun(oracle=bench.oracle.name, op=op.name))

    def replay_pins(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            result, trials = self._bench.replay(self._op, entry)
            if isinstance(result, Pin):
                self._harvest.pins.append(result)
            else:
                self._harvest.pinned.append(result)
                self._have[entry.id] = 0
            for trial in trials:
                for divergence in trial.divergences:
                    self._consider(divergence.id(self._op.name), trial, divergence, None)

    def explore(self, seed: int, chunk: int, count: int = CHUNK, deadline: float = math.inf) -> None:
        draw = RandomDraw(f"{seed}/{self._op.name}/{chunk}")
        cases, tapes, expectations = draw_batch(draw, self._op, count)
        self.examine(cases, tapes, deadline, expectations)

    def examine(
        self,
        cases: Sequence[AnyCase],
        tapes: Sequence[Tape | None] = (),
        deadline: float = math.inf,
        expectations: Sequence[Expectation] = (),
    ) -> None:
        op, run = self._op, self._harvest.run
        tapes = tapes or [None] * len(cases)
        try:
            trials = try_cases(self._bench.library, op, cases, deadline, expectations)
        except BadParameter:
            # The library's struct lacks something that only a few cases use.
            runnable = [pair for pair in zip(cases, tapes, strict=True) if self._bench.can_run(op, pair[0])]
            return self.examine([case for case, _ in runnable], [tape for _, tape in runnable], deadline)
        # Few combinations of rules occur, so they are counted whole and taken apart afterwards.
        combinations = Counter([(each.expectation.status, *each.expectation.reached) for each in trials])
        for (status, *rules), count in combinations.items():
            run.valid += count * (status == OK)
            run.unspecified += count * (status == UNSPECIFIED)
            for rule in set(rules):
                self._reached[rule] += count
        for trial, tape in zip(trials, tapes, strict=False):
            if trial.outcome.reused and isinstance(op, Operator) and isinstance(trial.case, Case):
                self._reached.update(filter(None, [reuse_rule(op, trial.case)]))
            for divergence in trial.divergences:
                self._count(trial, divergence, tape)
        run.cases += len(trials)
        if self._peer and trials:
            self._compare(self._peer, trials, tapes, deadline)
        return None

    def _count(self, trial: Trial, divergence: Divergence, tape: Tape | None) -> None:
        finding_id, harvest = divergence.id(self._op.name), self._harvest
        self._hits[finding_id] += 1
        self._consider(finding_id, trial, divergence, tape)
        if divergence.others or self._hits[finding_id] > _CLOSE_LOOKS:
            return
        if finding_id not in harvest.typical and is_model_sized(trial.case):
            harvest.typical[finding_id] = example(self._op, trial.case, trial.expectation, divergence)
        unpoisoned = divergence.answer is not trial.outcome.poisoned
        if finding_id not in harvest.ordinary and unpoisoned and is_ordinary(trial.case, trial.expectation):
            harvest.ordinary.add(finding_id)

    def _consider(self, finding_id: str, trial: Trial, divergence: Divergence, tape: Tape | None) -> None:
        held = self._have.get(finding_id)
        if held == 0 or (held and divergence.others):
            return
        key, size = lead_key(finding_id, divergence.others), tape_size(tape)
        if size < self._have.get(key, math.inf):
            self._have[key] = size
            self._candidates[key] = (size, finding_id, trial, tape)

    def _compare(
        self, peer: Bench, trials: list[Trial], tapes: Sequence[Tape | None], deadline: float
    ) -> None:
        try:
            theirs = peer.library.run(self._op, [trial.case for trial in trials], deadline)
        except BadParameter:
            return
        for trial, other, tape in zip(trials, theirs, tapes, strict=False):
            ours = trial.outcome.fresh
            # An answer that rests on unused memory differs by chance.
            by_chance = trial.outcome.poisoned or other.poisoned
            if not by_chance and (ours.status, ours.outputs) != (other.fresh.status, other.fresh.outputs):
                rule, size = trial.expectation.rule, tape_size(tape)
                if rule not in self._disagreements or size < self._disagreements[rule][0]:
                    self._disagreements[rule] = (size, trial, other.fresh)

    def unreached(self) -> set[str]:
        unreachable = self._bench.library.unreachable_rules(self._op)
        return set(self._op.rules) - set(self._reached) - unreachable

    def harvest(self, deadline: float = math.inf) -> Harvest:
        """Confirms the candidates. Past the deadline it leaves the hangs, which are slow to confirm."""
        harvest = self._harvest
        for key, (size, finding_id, trial, tape) in self._candidates.items():
            if self._have.get(finding_id) == 0 or (key != finding_id and finding_id in self._candidates):
                continue
            if finding_id.endswith("/hang") and harvest.leads and time.monotonic() > deadline:
                continue
            if finding := self._bench.confirm(self._op, trial, finding_id):
                harvest.leads.append(Lead(finding, tape, size))
            elif key == finding_id:
                harvest.unconfirmed.add(finding_id)
        unreachable = self._bench.library.unreachable_rules(self._op)
        counts = dict.fromkeys(self._op.rules, 0) | self._reached
        harvest.run.rules = {rule: 0 if rule in unreachable else count for rule, count in counts.items()}
        harvest.hits = dict(self._hits)
        peer_name = self._peer.oracle.name if self._peer else ""
        harvest.disagreements = [
            Disagreement(
                op=self._op.name,
                rule=rule,
                case=trial.case.to_json(),
                expected=trial.expectation.to_json(),
                observed={peer_name: theirs.to_json(), harvest.run.oracle: trial.outcome.fresh.to_json()},
            )
            for rule, (_, trial, theirs) in self._disagreements.items()
        ]
        return harvest
