"""Decides what each free worker does next."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

from nnconform.campaign.jobs import Explore, Job, Reply, Shrink
from nnconform.case import Json
from nnconform.exploration import CHUNK
from nnconform.ledger import Ledger, Subject

_CHUNKS_PER_JOB = 8
_SHRINKING_SHARE = 0.4
_LONGEST_SHRINK = 10.0
_BONUS = 3


@dataclass(frozen=True)
class Budget:
    seed: int
    seconds: float | None = None
    cases: int | None = None
    shard: tuple[int, int] = (1, 1)


@dataclass
class _Lane:
    """One operator on one oracle, and the worker time that it has had."""

    subject: Subject
    chunks: Iterator[tuple[int, int]]
    corpus: list[Json] | None
    charged: float = 0.0
    """Seconds, discounted while the lane was promising."""
    cases_at_last_find: int = 0


class Schedule:
    def __init__(self, ledger: Ledger, budget: Budget, corpus: dict[str, list[Json]], workers: int) -> None:
        self._ledger, self._budget = ledger, budget
        subjects = [(name, op) for name, target in ledger.plan.targets.items() for op in target.ops]
        self._lanes = {
            subject: _Lane(subject, self._chunks(offset), corpus.get(subject[1], []))
            for offset, subject in enumerate(subjects)
        }
        self._open = dict(self._lanes)
        self._returned: deque[Job] = deque()
        self._waiting: dict[Subject, None] = {}
        """The subjects that may have a finding to shrink."""
        self._taken: set[tuple[str, str]] = set()
        self._exploring = 0
        self._explore_seconds = self._shrink_seconds = 0.0
        fair_share = (budget.seconds or math.inf) * workers / len(subjects)
        self._slice = min(0.25, fair_share / 4)

    def _chunks(self, offset: int) -> Iterator[tuple[int, int]]:
        """This shard's chunks. The offset spreads operators that have a single chunk over the shards."""
        index, shards = self._budget.shard
        for chunk in count((index - 1 + offset) % shards, shards):
            left = CHUNK if self._budget.cases is None else self._budget.cases - chunk * CHUNK
            if left <= 0:
                return
            yield chunk, min(left, CHUNK)

    def next_job(self, seconds_left: float) -> Job | None:
        if self._returned:
            return self._returned.popleft()
        if self._budget.seconds is None:
            # Shrinking waits for the smallest case of all, so that the number of workers changes nothing.
            return self._explore(None) or (None if self._exploring else self._shrink(None))
        all_tried = all(lane.corpus is None for lane in self._open.values())
        closing = seconds_left < 0.15 * self._budget.seconds
        within_share = self._shrink_seconds <= _SHRINKING_SHARE * (
            self._explore_seconds + self._shrink_seconds
        )
        if (
            all_tried
            and (closing or within_share)
            and (job := self._shrink(min(_LONGEST_SHRINK, seconds_left / 2)))
        ):
            return job
        return self._explore(min(self._slice, seconds_left / 2))

    def _explore(self, seconds: float | None) -> Explore | None:
        while self._open:
            lane = min(self._open.values(), key=lambda lane: (lane.corpus is None, lane.charged))
            chunks = list(islice(lane.chunks, _CHUNKS_PER_JOB * (1 if seconds is None else 3)))
            if not chunks and lane.corpus is None:
                del self._open[lane.subject]
                continue
            replay, lane.corpus = lane.corpus, None
            lane.charged += self._slice  # An advance, so that two workers do not pick the same lane.
            self._exploring += 1
            have = self._ledger.account(lane.subject).have()
            return Explore(*lane.subject, self._budget.seed, chunks, have, replay, seconds)
        return None

    def _shrink(self, seconds: float | None) -> Shrink | None:
        for subject in list(self._waiting):
            for lead in self._ledger.account(subject).to_shrink():
                if (subject[0], lead.key) not in self._taken:
                    self._taken.add((subject[0], lead.key))
                    self._waiting[subject] = self._waiting.pop(subject)  # Operators take turns.
                    return Shrink(lead, seconds)
            del self._waiting[subject]
        return None

    def give_back(self, job: Job) -> None:
        self._returned.append(job)

    def record(self, job: Job, reply: Reply) -> None:
        if isinstance(job, Shrink) and reply.shrunk:
            self._shrink_seconds += reply.seconds
            finding = job.lead.finding
            self._ledger.account((finding.oracle, finding.op)).settle(job.lead, reply.shrunk)
        elif isinstance(job, Explore) and reply.harvest:
            self._exploring -= 1
            self._explore_seconds += reply.seconds
            lane = self._lanes[job.oracle, job.op]
            account = self._ledger.account(lane.subject)
            self._ledger.add(reply.harvest)
            if reply.harvest.leads:
                self._waiting[lane.subject] = None
            if any(lead.key not in job.have and not lead.finding.also_under for lead in reply.harvest.leads):
                lane.cases_at_last_find = account.run.cases
            promising = 0 in account.run.rules.values() or account.run.cases < 2 * lane.cases_at_last_find
            lane.charged += reply.seconds / (_BONUS if promising else 1) - self._slice
