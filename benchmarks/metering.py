"""CPU time and peak memory of a command, with every process that it starts."""

import ctypes
import os
import subprocess
import sys
import time
from typing import NamedTuple

_PR_SET_CHILD_SUBREAPER = 36


class Usage(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float
    """Of the largest process."""


def meter(*arguments: object) -> Usage:
    """Runs `nnconform` with these arguments."""
    # Runners outlive their worker for a moment. As their new parent, we still get to count them.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    command = [sys.executable, "-m", "nnconform", *map(str, arguments)]
    started = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    cpu = peak = wall = 0.0
    while True:
        try:
            pid, status, usage = os.wait4(-1, 0)
        except ChildProcessError:
            break
        cpu += usage.ru_utime + usage.ru_stime
        peak = max(peak, usage.ru_maxrss / 1024)
        if pid == process.pid:
            wall, process.returncode = time.monotonic() - started, os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"could not run: {' '.join(command)}")
    return Usage(cpu, wall, peak)
