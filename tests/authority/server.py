"""Answers cases with MindSpore, in a Python of its own: MindSpore needs a NumPy that the suite cannot use."""

import os
import resource
import signal
import sys
import traceback
from multiprocessing.connection import Connection

import mindspore

from authority import calls
from authority.replies import BROKEN, CRASHED, INCOMPARABLE, REFUSED, SHAPES

_SECONDS = 30
_BYTES = 4 << 30
_CLOSED, _RENEWED = 0, 3


def answer(case):
    try:
        return SHAPES, [output.shape for output in calls.CALLS[case.op](case)]
    except calls.Incomparable:
        return INCOMPARABLE, ""
    except calls.Refused as refusal:
        return REFUSED, str(refusal)
    except Exception:
        return BROKEN, traceback.format_exc()


def serve(connection):
    """A request of None asks for a fresh process, since an invalid case may have damaged this one."""
    resource.setrlimit(resource.RLIMIT_DATA, (_BYTES, _BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    mindspore.runtime.launch_blocking()
    try:
        while case := connection.recv():
            signal.alarm(_SECONDS)
            reply = answer(case)
            signal.alarm(0)
            connection.send(reply)
    except EOFError:
        return _CLOSED
    return _RENEWED


def main():
    connection = Connection(int(sys.argv[1]))
    mindspore.set_device("CPU")
    connection.send((mindspore.__version__, sorted(calls.load())))
    # Forking spares each crash the seconds that importing MindSpore takes.
    while True:
        if not (child := os.fork()):
            os._exit(serve(connection))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == _CLOSED:
            return
        if status != _RENEWED:
            connection.send((CRASHED, f"status {status}"))


if __name__ == "__main__":
    main()
