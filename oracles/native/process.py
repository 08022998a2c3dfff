"""The runner process, and the framing of the byte stream to it."""

import contextlib
import os
import select
import signal
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, NamedTuple, cast

from nnconform.core.errors import CannotRun
from nnconform.core.outcome import CRASH, HANG, MEMORY, Report
from nnconform.oracles.native.trace import Novelty, novelties

JOB_LOOKUP, JOB_INFER, JOB_NNRT, JOB_KERNEL, JOB_KERNEL_TYPES, JOB_LITE, JOB_LITE_INTERFACE = range(7)
JOB_COMPARE = 7
FRESH, POISONED, REUSED = range(3)
RETURN_PARAMS, RETURN_DATA, WRITE_COVERAGE, TRACE, FORGET_TRACE, LARGE_HEAP = 1, 2, 4, 8, 16, 32
PADDED_POOL = 64
ENDINGS = ("", CRASH, MEMORY, HANG)

INT = struct.Struct("<i")
_BATCH = struct.Struct("<12i")
_REPLY = struct.Struct("<ii")
_RECORD = struct.Struct("<7i")
_REPORT = struct.Struct("<40s256sii")

Record = tuple[int, str, int, bool, bytes, tuple[Report, ...]]
"""Phase, fatal ending or "", code, whether an input was modified, payload and reports."""


class Launch(NamedTuple):
    command: Sequence[str]
    environment: Mapping[str, str]
    library: str
    hang_ms: int = 250
    flags: int = 0
    load_seconds: int = 30


class Job(NamedTuple):
    kind: int
    flags: int = 0
    function: int = 0
    tensor_layout: tuple[int, ...] = (0,) * 7


class RunnerProcess:
    """One library, loaded in a process of its own. That process ends when its input closes."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self.hang_ms = launch.hang_ms
        self.pads_pool = False
        """Whether a kernel's blocks from Alloc may be read up to Lite's alignment."""
        self.trace_flags = 0
        self.novelties: list[Novelty] = []
        """Of the last batch, while `trace_flags` has TRACE."""
        with tempfile.TemporaryFile() as errors:
            try:
                self._process = subprocess.Popen(
                    launch.command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    env={**os.environ, **launch.environment},
                    process_group=0,  # Ctrl-C is for the client, and must not look like a crash.
                )
            except OSError as error:
                raise CannotRun(f"cannot start {launch.command[0]}: {error.strerror}") from error
            self._requests = cast("IO[bytes]", self._process.stdin)
            self._replies = cast("IO[bytes]", self._process.stdout)
            try:
                self._load(errors)
            except BaseException:
                self.close()
                raise

    def _load(self, errors: IO[bytes]) -> None:
        library, seconds = self._launch.library, self._launch.load_seconds
        try:
            self._send(os.fsencode(library))
            if not select.select([self._replies], [], [], seconds)[0]:
                raise CannotRun(f"{library} did not load in {seconds} s; look at its constructors")
            loaded, message = self._receive(limit=65536)
        except (EOFError, BrokenPipeError):
            status = self.close()
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip().splitlines()[-1:]
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise CannotRun(
                f"the runner ended while loading {library} ({': '.join([str(cause), *said])}); "
                "look at the library's constructors, and at --launcher if you gave one"
            ) from None
        if not loaded:
            raise CannotRun(
                f"cannot load {library}: {message.decode(errors='replace')}; "
                "link what it needs, or name that library's folder in LD_LIBRARY_PATH"
            )

    def _send(self, message: bytes) -> None:
        self._requests.write(INT.pack(len(message)) + message)
        self._requests.flush()

    def _receive(self, limit: int = 2**31) -> tuple[int, bytes]:
        header = self._replies.read(_REPLY.size)
        if len(header) == _REPLY.size:
            done, size = _REPLY.unpack(header)
            if 0 <= size <= limit and len(body := self._replies.read(size)) == size:
                return done, body
        raise EOFError

    def run(self, job: Job, cases: Sequence[bytes], hang_ms: int = 0) -> Iterator[Record]:
        """The records of the first cases, in order: of all, unless one hangs or the answers are huge."""
        launch = self._launch
        flags = job.flags | launch.flags | self.trace_flags | PADDED_POOL * self.pads_pool
        self.trace_flags &= ~FORGET_TRACE
        header = _BATCH.pack(
            job.kind, len(cases), flags, job.function, hang_ms or self.hang_ms, *job.tensor_layout
        )
        try:
            self._send(b"".join([header, *[INT.pack(len(case)) + case for case in cases]]))
            _, body = self._receive()
            self.novelties = list(novelties(self._receive()[1])) if flags & TRACE else []
        except (EOFError, BrokenPipeError):
            raise CannotRun(f"the runner for {launch.library} was ended from outside") from None
        return _records(body)

    @contextlib.contextmanager
    def untraced(self) -> Iterator[None]:
        """For further runs of a batch. Only its plain runs guide a campaign."""
        flags, found, self.trace_flags = self.trace_flags, self.novelties, 0
        try:
            yield
        finally:
            self.trace_flags, self.novelties = flags, found

    def close(self) -> int:
        with contextlib.suppress(OSError):
            self._requests.close()
        self._replies.close()
        try:
            return self._process.wait(1)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()


def _records(body: bytes) -> Iterator[Record]:
    at, end, unpack = 0, len(body), _RECORD.unpack_from
    while at < end:
        _, phase, ending, code, modified, report_count, size = unpack(body, at)
        at += _RECORD.size + size
        payload = body[at - size : at]
        reports: tuple[Report, ...] = ()
        for _ in range(report_count):
            check, file, line, offset = _REPORT.unpack_from(body, at)
            reports += (Report(_text(check), _text(file), line, offset),)
            at += _REPORT.size
        yield phase, ENDINGS[ending], code, modified != 0, payload, reports


def _text(field: bytes) -> str:
    return field.rstrip(b"\0").decode(errors="replace")
