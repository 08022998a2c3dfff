"""The C compiler, and the programs that the suite builds with it."""

import os
import platform
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from nnconform.core.errors import CannotRun
from nnconform.oracles.native.cache import cached, digest, folder_digest

HOST = platform.machine()
ORACLES = Path(__file__).resolve().parent.parent
REFERENCE = ORACLES / "reference"
TRACING = "-fsanitize-coverage=trace-pc,trace-cmp"


def find_tool(name: str, package: str, purpose: str) -> str:
    if found := shutil.which(name):
        return found
    raise CannotRun(f"{name} is needed {purpose}, and is not on PATH; on Debian, install {package}")


def compiler(machine: str = HOST) -> list[str]:
    if machine != HOST:
        packages = "gcc-aarch64-linux-gnu and libc6-dev-arm64-cross"
        return [find_tool(f"{machine}-linux-gnu-gcc", packages, f"to build the runner for {machine}")]
    command = shlex.split(os.environ.get("CC", "")) or ["cc"]
    if not shutil.which(command[0]):
        raise CannotRun(f"the C compiler {command[0]!r} was not found; install gcc or clang, or set CC")
    return command


def run_compiler(arguments: Sequence[str | Path], doing: str, machine: str = HOST, source: str = "") -> str:
    """Runs the compiler and returns what it printed; its first error becomes the message."""
    done = subprocess.run(
        [*compiler(machine), *arguments], input=source, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        lines = done.stderr.splitlines() or [f"it ended with status {done.returncode}"]
        raise CannotRun(
            f"the C compiler failed {doing}: {next((x for x in lines if 'error' in x), lines[-1])}"
        )
    return done.stdout


def _build(name: str, sources: Path, flags: Sequence[str], machine: str) -> Path:
    key = digest([folder_digest(sources, "*.[ch]"), machine, *compiler(machine), *flags])
    files = sorted(sources.glob("*.c"))
    folder = cached(
        f"{sources.name}-{key}",
        lambda into: run_compiler(
            [*files, *flags, "-o", into / name], f"to build the {sources.name}", machine
        ),
    )
    return folder / name


def runner_program(machine: str) -> Path:
    flags = ["-O2", "-ftree-vectorize", "-fno-strict-aliasing", "-rdynamic", "-Wl,-z,now", "-pthread"]
    flags += ["-ldl", "-lrt"]
    return _build("nnconform-runner", ORACLES / "runner", flags, machine)


def converter_program() -> Path:
    return _build("nnconform-convert", ORACLES / "converter", ["-O2", "-ldl"], HOST)


def reference_library() -> Path:
    flags = ["-std=c99", "-O2", "-g", "-shared", "-fPIC", f"-I{REFERENCE / 'include'}", "-lm"]
    return _build("libreference.so", REFERENCE, flags, HOST)


def trace_defaults(machine: str) -> Path:
    return _build("trace_defaults.o", ORACLES / "native", ["-c", "-O2", "-fPIC"], machine)
