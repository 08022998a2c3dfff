"""A campaign's worker, here or on another machine."""

import gc
import math
import os
import signal
import threading
import time
from contextlib import closing, suppress

import msgspec
from execnet import Channel

from nnconform.core.errors import CannotRun
from nnconform.domains import find_operator, operators
from nnconform.engine.campaign.jobs import Job, Reply, SearchJob, ShrinkJob
from nnconform.engine.guide import Guidance, Guide
from nnconform.engine.runner import Runner
from nnconform.engine.search import Search
from nnconform.engine.worker import Worker, unpack
from nnconform.files.cases import parse_case

_COMPARING_TIME = 0.5
"""At most, for each second that a job has spent on cases."""
_GENERATIONS = 2
"""Batches of mutants in a chunk. Each builds on what the one before it reached."""


def serve(channel: Channel, *, own_process: bool) -> None:
    if own_process:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The coordinator decides how to stop.
        threading.Thread(target=_end_with, args=(channel,), daemon=True).start()
    operators()
    if own_process:
        # Cases make many short-lived objects and almost no cycles.
        gc.freeze()
        gc.set_threshold(50_000)
    with suppress(EOFError, OSError):
        try:
            with closing(Worker(unpack(channel.receive()))) as worker:
                channel.send(msgspec.msgpack.encode(Reply()))
                for message in channel:
                    job = msgspec.msgpack.decode(message, type=Job)
                    channel.send(msgspec.msgpack.encode(perform(worker, job)))
        except CannotRun as error:
            channel.send(msgspec.msgpack.encode(Reply(error=str(error))))


def _end_with(channel: Channel) -> None:
    """Leaves at once when the coordinator is gone, however it went. The runners follow."""
    with suppress(Exception):
        channel.waitclose()
    os._exit(0)


def perform(worker: Worker, job: Job) -> Reply:
    started = time.monotonic()
    deadline = math.inf if job.seconds is None else started + job.seconds
    if isinstance(job, ShrinkJob):
        reply = Reply(shrunk=worker.shrink(job.shrinkable, deadline))
    else:
        reply = _search(worker, job, deadline)
    reply.seconds = time.monotonic() - started
    return reply


def _search(worker: Worker, job: SearchJob, deadline: float) -> Reply:
    search, target = worker.search(job.oracle, job.op, job.have), worker.plan.targets[job.oracle]
    if job.replay is not None:
        search.replay_pins(target.pins(job.op))
    started, guidance = time.monotonic(), None
    if target.oracle.binary.is_traced:
        guidance = _search_guided(search, worker.checker(job.oracle).runner, job, deadline)
    else:
        _search_blindly(search, job, deadline)
    _compare(search, job, time.monotonic() - started)
    return Reply(result=search.result(deadline), guidance=guidance)


def _compare(search: Search, job: SearchJob, spent: float) -> None:
    """Against the clock, every operator has its pins and some cases before any has comparisons."""
    seed = f"{job.seed}/{job.chunks[:1]}"
    if job.seconds is None:
        search.run_comparisons(seed)
    elif job.replay is None and (seconds := min(spent, job.seconds_left - spent) * _COMPARING_TIME) > 0:
        search.run_comparisons(seed, time.monotonic() + seconds)


def _search_blindly(search: Search, job: SearchJob, deadline: float) -> None:
    search.run_cases([parse_case(case) for case in job.replay or ()])
    for chunk, count in job.chunks:
        search.run_chunk(job.seed, chunk, count, deadline)
        if time.monotonic() > deadline:
            return


def _search_guided(search: Search, runner: Runner, job: SearchJob, deadline: float) -> Guidance:
    """Half of each chunk is drawn, and half is mutants of the cases that got furthest."""
    op = find_operator(job.op)
    guide = Guide(op, runner.function(op), f"{job.seed}/{job.op}/{job.chunks[:1]}")
    with runner.tracing() as novel:
        # The latest go first, so that the ones they have overtaken drop out.
        runner.run(op, [parse_case(msgspec.json.decode(each.text)) for each in reversed(job.kept)])
        guide.keep(reversed(novel), frozenset(each.text for each in job.kept if each.is_tried))
        novel.clear()
        search.run_cases([parse_case(case) for case in job.replay or ()])
        for number, (chunk, count) in enumerate(job.chunks):
            goal = search.cases + count
            drawn = search.run_chunk(job.seed, chunk, count - count // 2, deadline)
            if number == 0:
                guide.learn_parameters(drawn)
            for _ in range(_GENERATIONS):
                guide.keep(novel)
                novel.clear()
                search.run_cases(guide.mutants(count // 2 // _GENERATIONS), (), deadline)
            if time.monotonic() > deadline:
                break
            if search.cases < goal:  # There were too few mutants.
                search.run_chunk(job.seed, -1 - chunk, goal - search.cases, deadline)
        guide.keep(novel)
    return guide.guidance()
