"""Runs a campaign: keeps the workers busy, and saves findings as they come."""

import json
import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from nnconform.core.case import Json
from nnconform.core.errors import CannotRun
from nnconform.core.results import Finding, Results
from nnconform.engine.campaign.jobs import Job
from nnconform.engine.campaign.pool import Pool, WorkerLost
from nnconform.engine.campaign.schedule import Budget, Schedule
from nnconform.engine.totals import RunTotals
from nnconform.files.corpus import save_finding, save_kept
from nnconform.files.store import save_results

_TICK_SECONDS = 0.5
_SAVE_SECONDS = 10.0
_SHORTEST_JOB = 0.02
_REPORT_SECONDS, _REPORT_SECONDS_PER_FINDING = 0.3, 0.003


class Watcher(Protocol):
    def found(self, finding: Finding) -> None: ...
    def tick(self, results: Results) -> None: ...


class Coordinator:
    def __init__(
        self, totals: RunTotals, pool: Pool, report: Path, corpus: Path | None, watcher: Watcher
    ) -> None:
        self._totals, self._pool, self._report, self._corpus, self._watcher = (
            totals,
            pool,
            report,
            corpus,
            watcher,
        )
        self._saved: dict[tuple[str, str], Json] = {}
        self._announced: set[tuple[str, str]] = set()
        self._saved_at = -math.inf
        self._stop_asked = False

    def run(self, budget: Budget, corpus: dict[str, list[Json]]) -> bool:
        """Returns whether the campaign ran to its end."""
        complete = False
        try:
            with self._stopping_on_signals():
                complete = self._dispatch(
                    Schedule(self._totals, budget, corpus, len(self._pool.specs)), budget
                )
        finally:
            self._save(self._totals.results(complete=complete), final=True)
            for (oracle, op), totals in self._totals.operators.items():
                if self._corpus and totals.kept:
                    cases = [json.loads(each.text) for each in totals.kept]
                    save_kept(self._corpus, oracle, op, budget.shard[0], cases)
        return complete

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        def stop(*_: object) -> None:
            self._stop_asked = True

        earlier = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    def _dispatch(self, schedule: Schedule, budget: Budget) -> bool:
        total = budget.seconds or math.inf
        findings = sum(len(target.known) for target in self._totals.plan.targets.values())
        busy: dict[int, Job | None] = dict.fromkeys(range(len(self._pool.specs)))
        idle: list[int] = []
        next_tick = 0.0
        while not self._stop_asked:
            # The last moments are for jobs that overrun, and for writing the report.
            last_reply = total - min(_REPORT_SECONDS + findings * _REPORT_SECONDS_PER_FINDING, 0.3 * total)
            last_start = last_reply - min(0.03 * total, 0.5)
            while idle and (left := last_start - self._totals.seconds) > _SHORTEST_JOB:
                if (job := schedule.next_job(left)) is None:
                    break
                worker = idle.pop()
                busy[worker] = job
                self._pool.send(worker, job)
            if not busy or self._totals.seconds > last_reply:
                return True
            if received := self._pool.receive(timeout=0.05):
                worker, reply = received
                done = busy.pop(worker, None)
                if isinstance(reply, WorkerLost):
                    idle = [each for each in idle if each != worker]
                    self._lose_worker(schedule, done, reply, others=bool(busy or idle))
                    continue
                idle.append(worker)
                if done:
                    schedule.record(done, reply)
            if time.monotonic() >= next_tick:
                results = self._totals.results(complete=False)
                self._save(results, final=False)
                self._watcher.tick(results)
                findings = max(findings, len(results.findings))
                next_tick = time.monotonic() + _TICK_SECONDS
        return False

    def _lose_worker(self, schedule: Schedule, job: Job | None, loss: WorkerLost, *, others: bool) -> None:
        if self._stop_asked:
            return
        if not others:
            raise CannotRun(f"every worker was lost; what was found is in {self._report}")
        self._totals.plan.notes.append(str(loss))
        if job:
            schedule.give_back(job)

    def _save(self, results: Results, *, final: bool) -> None:
        """A finding is on disk before anyone hears of it."""
        new = {(finding.oracle, finding.id): finding for finding in results.new_findings}
        changed = {key: finding for key, finding in new.items() if self._saved.get(key) != finding.case}
        if changed or final or time.monotonic() > self._saved_at + _SAVE_SECONDS:
            save_results(self._report, results)
            self._saved_at = time.monotonic()
        for key, finding in changed.items():
            self._saved[key] = finding.case
            if self._corpus:
                save_finding(self._corpus, finding)
        for key, finding in new.items():
            # One that falls under other rules too may yet turn out to be an echo.
            if key not in self._announced and (final or not finding.also_under):
                self._announced.add(key)
                self._watcher.found(finding)
