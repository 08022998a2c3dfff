"""Workers on pytest-xdist's transport: processes here, and the machines that --tx names."""

import queue
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import execnet
import msgspec

from nnconform import __version__
from nnconform.core.errors import CannotRun
from nnconform.engine.campaign.jobs import Job, Reply
from nnconform.engine.plan import Plan
from nnconform.engine.worker import pack

_BOOTSTRAP = """
version, own_process = channel.receive()
import nnconform
if nnconform.__version__ != version:
    raise ImportError(f"it has nnconform {nnconform.__version__}, and this run needs {version}")
from nnconform.engine.campaign.serving import serve
serve(channel, own_process=own_process)
"""


class WorkerLost(Exception):
    pass


class Pool:
    def __init__(self, local: int, remote: Sequence[str]) -> None:
        """Starts the workers. Each announces itself with an empty reply once it has the plan."""
        self.specs = ["popen"] * local
        for spec in remote:
            repeated = re.fullmatch(r"(\d+)\*(.+)", spec)
            self.specs += [repeated[2]] * int(repeated[1]) if repeated else [spec]
        self._group = execnet.Group(execmodel="main_thread_only")
        self._replies: queue.SimpleQueue[tuple[int, bytes | None]] = queue.SimpleQueue()
        self._channels: list[execnet.Channel] = []
        for number, spec in enumerate(self.specs):
            try:
                gateway = self._group.makegateway(spec)
            except Exception as error:
                self.close()
                raise CannotRun(
                    f"cannot start the worker {spec!r}: {error or type(error).__name__}"
                ) from error
            channel = gateway.remote_exec(_BOOTSTRAP)
            channel.setcallback(partial(self._deliver, number), endmarker=None)
            channel.send((__version__, not gateway.spec.socket))
            self._channels.append(channel)

    def _deliver(self, worker: int, message: bytes | None) -> None:
        self._replies.put((worker, message))

    def brief(self, plan: Plan) -> None:
        for spec, channel in zip(self.specs, self._channels, strict=True):
            with suppress(OSError):  # A worker that is gone shows up in `receive`.
                channel.send(pack(plan, remote=spec != "popen"))

    def send(self, worker: int, job: Job) -> None:
        with suppress(OSError):
            self._channels[worker].send(msgspec.msgpack.encode(job))

    def receive(self, timeout: float) -> tuple[int, Reply | WorkerLost] | None:
        try:
            worker, message = self._replies.get(timeout=timeout)
        except queue.Empty:
            return None
        if message is not None:
            reply = msgspec.msgpack.decode(message, type=Reply)
            if reply.error:
                place = "" if self.specs[worker] == "popen" else f"on {self.specs[worker]}: "
                raise CannotRun(place + reply.error)
            return worker, reply
        try:
            self._channels[worker].waitclose(1)
        except execnet.RemoteError as error:
            last_line = str(error).strip().splitlines()[-1]
            raise CannotRun(f"the worker {self.specs[worker]!r} failed: {last_line}") from error
        except (EOFError, OSError):
            pass
        return worker, WorkerLost(
            f"The worker {self.specs[worker]!r} was lost, and the others took its share."
        )

    def close(self) -> None:
        for channel in self._channels:
            with suppress(OSError):
                channel.close()
        self._group.terminate(timeout=0.5)
