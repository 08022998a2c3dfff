"""How the runner is started for an oracle: natively or emulated, and with which sanitizer runtime."""

import os
import shutil
import subprocess
from pathlib import Path

from nnconform.core.errors import CannotRun
from nnconform.oracles.native.elf import Binary
from nnconform.oracles.native.oracle import Oracle
from nnconform.oracles.native.process import WRITE_COVERAGE, Launch
from nnconform.oracles.native.toolchain import HOST, find_tool, run_compiler, runner_program

_ASAN_OPTIONS = (
    "detect_leaks=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:symbolize=0:"
    "allocator_may_return_null=1:max_allocation_size_mb=1024:malloc_context_size=0:quarantine_size_mb=8:"
    "detect_odr_violation=0:verify_asan_link_order=0"
)


def launch_for(oracle: Oracle) -> Launch:
    machine = oracle.binary.machine
    foreign = machine != HOST
    if foreign and machine != "aarch64":
        raise CannotRun(f"{oracle.name} is built for {machine}; run the suite on such a machine")
    launcher = oracle.launcher or (_emulator(machine) if foreign else ())
    # An emulator keeps a table entry for each reserved page, which makes far guards slow.
    command = [*launcher, str(runner_program(machine)), *(["--near-guards"] if foreign else [])]
    environment = {}
    if "address" in oracle.binary.sanitizers:
        if foreign:
            raise CannotRun(f"ASan does not work under emulation; build {oracle.name} with UBSan only")
        environment = {"LD_PRELOAD": _asan_runtime(oracle.binary), "ASAN_OPTIONS": _ASAN_OPTIONS}
    if oracle.binary.is_lite:
        environment |= {"LD_LIBRARY_PATH": _library_path(oracle), "GLOG_v": "3", "GLOG_logtostderr": "1"}
    if oracle.counters:
        environment |= {"GCOV_PREFIX": oracle.counters, "GCOV_PREFIX_STRIP": "0"}
    flags = WRITE_COVERAGE if oracle.counters else 0
    launch = Launch(command, environment, oracle.library, flags=flags)
    return launch._replace(hang_ms=1000, load_seconds=300) if foreign else launch


def _library_path(oracle: Oracle) -> str:
    """Lite's libraries do not say where they find each other. A release keeps glog and the like apart."""
    folders = [Path(oracle.library).parent, *sorted(Path(oracle.root).glob("runtime/third_party/*/"))]
    folders += [folder / "lib" for folder in folders[1:] if (folder / "lib").is_dir()]
    return os.pathsep.join(filter(None, [*map(str, folders), os.environ.get("LD_LIBRARY_PATH")]))


def _emulator(machine: str) -> tuple[str, ...]:
    qemu = find_tool(f"qemu-{machine}", "qemu-user", f"to run an {machine} library on this host")
    libc = Path(run_compiler(["-print-file-name=libc.so.6"], "to find its libc", machine).strip())
    if not libc.is_absolute():
        raise CannotRun(f"the {machine} C library is missing; on Debian, install libc6-dev-arm64-cross")
    return qemu, "-L", os.path.normpath(libc.parent.parent)


def _asan_runtime(binary: Binary) -> str:
    """The runtime to preload. gcc names it in the library; clang leaves it to the program."""
    if linked := [name for name in binary.needed if name.startswith("libasan.so")]:
        return linked[0]
    candidates = [
        ("clang", f"libclang_rt.asan-{HOST}.so"),
        ("clang", "libclang_rt.asan.so"),
    ] * binary.by_clang
    for compiler, name in [*candidates, ("gcc", "libasan.so")]:
        if shutil.which(compiler):
            found = subprocess.run(
                [compiler, f"-print-file-name={name}"], capture_output=True, text=True
            ).stdout
            if Path(found.strip()).is_absolute():
                return found.strip()
    raise CannotRun("the library needs ASan's runtime; on Debian, install libclang-rt-dev or gcc")
