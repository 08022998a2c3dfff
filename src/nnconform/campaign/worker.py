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

from nnconform.campaign.jobs import Explore, Job, Reply, Shrink
from nnconform.casefile import parse_case
from nnconform.catalog import operators
from nnconform.errors import CannotRun
from nnconform.workbench import Workbench, unpack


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
            with closing(Workbench(unpack(channel.receive()))) as workbench:
                channel.send(msgspec.msgpack.encode(Reply()))
                for message in channel:
                    job = msgspec.msgpack.decode(message, type=Job)
                    channel.send(msgspec.msgpack.encode(perform(workbench, job)))
        except CannotRun as error:
            channel.send(msgspec.msgpack.encode(Reply(error=str(error))))


def _end_with(channel: Channel) -> None:
    """Leaves at once when the coordinator is gone, however it went. The runners follow."""
    with suppress(Exception):
        channel.waitclose()
    os._exit(0)


def perform(workbench: Workbench, job: Job) -> Reply:
    started = time.monotonic()
    deadline = math.inf if job.seconds is None else started + job.seconds
    reply = (
        _shrink(workbench, job, deadline) if isinstance(job, Shrink) else _explore(workbench, job, deadline)
    )
    reply.seconds = time.monotonic() - started
    return reply


def _shrink(workbench: Workbench, job: Shrink, deadline: float) -> Reply:
    from nnconform.shrinking import shrink_lead  # Hypothesis is slow to import, and most nights need none.

    return Reply(shrunk=shrink_lead(workbench.bench(job.lead.finding.oracle), job.lead, deadline))


def _explore(workbench: Workbench, job: Explore, deadline: float) -> Reply:
    explorer = workbench.explorer(job.oracle, job.op, job.have)
    if job.replay is not None:
        explorer.replay_pins(workbench.plan.targets[job.oracle].pins(job.op))
        explorer.examine([parse_case(case) for case in job.replay])
    for chunk, count in job.chunks:
        explorer.explore(job.seed, chunk, count, deadline)
        if time.monotonic() > deadline:
            break
    return Reply(harvest=explorer.harvest(deadline))
