"""Turns an offset in a library into a function, a file and a line."""

import shutil
import subprocess
from functools import lru_cache


@lru_cache(maxsize=4096)
def symbolize(library: str, offset: int) -> tuple[str, str, int]:
    """Each part is empty where the library has no debug information, or binutils is missing."""
    if not offset or not shutil.which("addr2line"):
        return "", "", 0
    command = ["addr2line", "--functions", "--demangle", "--exe", library, hex(offset)]
    lines = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout.splitlines()
    if len(lines) < 2:
        return "", "", 0
    file, _, line = lines[1].partition(" (discriminator")[0].rpartition(":")
    function = "" if lines[0] == "??" else lines[0]
    return (function, file, int(line)) if line.isdigit() and int(line) else (function, "", 0)
