"""Starts the server in MindSpore's Python, and asks it about cases."""

import os
import subprocess
from contextlib import contextmanager
from multiprocessing import Pipe
from pathlib import Path

from authority.replies import CRASHED

_TESTS = Path(__file__).parents[1]


class MindSpore:
    def __init__(self, connection):
        self._connection = connection
        self.version, self.operators = connection.recv()

    def renew(self):
        self._connection.send(None)

    def ask(self, case):
        self._connection.send(case)
        reply = self._connection.recv()
        if reply[0] == CRASHED:  # An earlier case may have done the damage.
            self._connection.send(case)
            reply = self._connection.recv()
        return reply


@contextmanager
def start(python, log):
    ours, theirs = Pipe()
    path = os.pathsep.join(map(str, (_TESTS, _TESTS.parent / "src")))
    with (
        subprocess.Popen(
            [python, "-m", "authority.server", str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            env=os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"},
            stdout=log,
            stderr=log,
        ),
        ours,
    ):
        theirs.close()
        yield MindSpore(ours)
