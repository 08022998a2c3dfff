"""Decides what each free worker does next."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

from nnconform.core.case import Json
from nnconform.engine.campaign.jobs import Job, Reply, SearchJob, ShrinkJob
from nnconform.engine.search import CHUNK
from nnconform.engine.search_results import Group
from nnconform.engine.totals import RunTotals, Subject

_CHUNKS_PER_JOB = 8
_SHRINKING_SHARE = 0.4
_LONGEST_SHRINK = 10.0
_LONGEST_SLICE = 0.25
_FEWEST_CASES = 50
"""Of a chunk, against the clock. An operator's first job has no more, so that all have cases early on."""
_BONUS = 3
_LONGER_IF_GUIDED = 3
"""Such a job starts by running the cases that were kept."""


@dataclass(frozen=True)
class Budget:
    seed: int
    seconds: float | None = None
    cases: int | None = None
    shard: tuple[int, int] = (1, 1)


@dataclass
class _Share:
    """One operator on one oracle, and the worker time that it has had."""

    subject: Subject
    chunks: Iterator[tuple[int, int]]
    corpus: list[Json] | None
    charged: float = 0.0
    """Seconds, discounted while the operator was promising."""
    cases_at_last_find: int = 0
    is_guided: bool = False
    cases_per_second: float = 0.0

    def cut_to(self, seconds: float, chunks: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """A job only stops between chunks, and a whole chunk of a heavy kernel takes many seconds."""
        most = max(int(self.cases_per_second * seconds), _FEWEST_CASES)
        return [(chunk, min(cases, most)) for chunk, cases in chunks]


class Schedule:
    def __init__(
        self, totals: RunTotals, budget: Budget, corpus: dict[str, list[Json]], workers: int
    ) -> None:
        self._totals, self._budget = totals, budget
        subjects = [(name, op) for name, target in totals.plan.targets.items() for op in target.ops]
        self._shares = {
            subject: _Share(
                subject,
                self._chunks(offset),
                corpus.get(subject[1], []),
                is_guided=totals.plan.targets[subject[0]].oracle.binary.is_traced,
            )
            for offset, subject in enumerate(subjects)
        }
        self._open = dict(self._shares)
        self._returned: deque[Job] = deque()
        self._waiting: dict[Subject, None] = {}
        """The subjects that may have a finding to shrink."""
        self._taken: set[tuple[str, Group]] = set()
        self._exclusive: set[Subject] = set()
        """Guided jobs build on each other. With a number of cases they take turns, so that a seed repeats."""
        self._seconds_left = math.inf
        self._searching = 0
        self._search_seconds = self._shrink_seconds = 0.0
        fair_share = (budget.seconds or math.inf) * workers / len(subjects)
        self._slice = min(_LONGEST_SLICE, fair_share / 4)

    def _chunks(self, offset: int) -> Iterator[tuple[int, int]]:
        """This shard's chunks. The offset spreads operators that have a single chunk over the shards."""
        index, shards = self._budget.shard
        for chunk in count((index - 1 + offset) % shards, shards):
            left = CHUNK if self._budget.cases is None else self._budget.cases - chunk * CHUNK
            if left <= 0:
                return
            yield chunk, min(left, CHUNK)

    def next_job(self, seconds_left: float) -> Job | None:
        self._seconds_left = seconds_left
        if self._returned:
            return self._returned.popleft()
        if self._budget.seconds is None:
            # Shrinking waits for the smallest case of all, so that the number of workers changes nothing.
            return self._search(None) or (None if self._searching else self._shrink(None))
        all_tried = all(share.corpus is None for share in self._open.values())
        closing = seconds_left < 0.15 * self._budget.seconds
        within_share = self._shrink_seconds <= _SHRINKING_SHARE * (
            self._search_seconds + self._shrink_seconds
        )
        if (
            all_tried
            and (closing or within_share)
            and (job := self._shrink(min(_LONGEST_SHRINK, seconds_left / 2)))
        ):
            return job
        return self._search(min(self._slice, seconds_left / 2))

    def _search(self, seconds: float | None) -> SearchJob | None:
        while ready := [share for share in self._open.values() if share.subject not in self._exclusive]:
            share = min(ready, key=lambda share: (share.corpus is None, share.charged))
            chunks = list(islice(share.chunks, _CHUNKS_PER_JOB * (1 if seconds is None else 3)))
            if not chunks and share.corpus is None:
                del self._open[share.subject]
                continue
            replay, share.corpus = share.corpus, None
            if seconds is not None:
                chunks = share.cut_to(seconds, chunks if replay is None else chunks[:1])
            share.charged += self._slice  # An advance, so that two workers do not pick the same one.
            self._searching += 1
            operator = self._totals.of(share.subject)
            if share.is_guided and seconds is None:
                self._exclusive.add(share.subject)
            elif share.is_guided and seconds and replay is None:
                seconds = min(seconds * _LONGER_IF_GUIDED, self._seconds_left / 2)
            return SearchJob(
                *share.subject,
                str(self._budget.seed),
                chunks,
                operator.have(),
                replay,
                seconds,
                operator.kept,
                self._seconds_left,
            )
        return None

    def _shrink(self, seconds: float | None) -> ShrinkJob | None:
        for subject in list(self._waiting):
            for shrinkable in self._totals.of(subject).to_shrink():
                if (subject[0], shrinkable.key) not in self._taken:
                    self._taken.add((subject[0], shrinkable.key))
                    self._waiting[subject] = self._waiting.pop(subject)  # Operators take turns.
                    return ShrinkJob(shrinkable, seconds)
            del self._waiting[subject]
        return None

    def give_back(self, job: Job) -> None:
        self._returned.append(job)

    def record(self, job: Job, reply: Reply) -> None:
        if isinstance(job, ShrinkJob) and reply.shrunk:
            self._shrink_seconds += reply.seconds
            finding = job.shrinkable.finding
            self._totals.of((finding.oracle, finding.op)).settle(job.shrinkable, reply.shrunk)
        elif isinstance(job, SearchJob) and reply.result:
            self._searching -= 1
            self._search_seconds += reply.seconds
            share = self._shares[job.oracle, job.op]
            operator = self._totals.of(share.subject)
            self._totals.add(reply.result)
            self._exclusive.discard(share.subject)
            share.cases_per_second = reply.result.run.cases / reply.seconds
            if reply.guidance and self._totals.learn(share.subject, job.kept, reply.guidance):
                share.cases_at_last_find = operator.run.cases
            if reply.result.shrinkables:
                self._waiting[share.subject] = None
            if any(
                shrinkable.key not in job.have and not shrinkable.finding.also_under
                for shrinkable in reply.result.shrinkables
            ):
                share.cases_at_last_find = operator.run.cases
            promising = 0 in operator.run.rules.values() or operator.run.cases < 2 * share.cases_at_last_find
            share.charged += reply.seconds / (_BONUS if promising else 1) - self._slice
