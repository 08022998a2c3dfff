"""Lite's converter, in a process of its own: a release's converter_lite, or our driver on its library."""

import os
import re
import resource
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, Self, cast

from nnconform.core.errors import CannotRun
from nnconform.importers.file_kinds import FileKind
from nnconform.oracles.native import release
from nnconform.oracles.native.oracle import LITE_RELEASE, Oracle
from nnconform.oracles.native.toolchain import HOST, converter_program

_FRAMEWORKS = {FileKind.ONNX: 2, FileKind.TFLITE: 4}
_OWN_FILES = ("model.onnx", "converted.ms", "converter.log")
"""These are written to, so none may be a link to a file of the user's."""
_WAITS = 10
"""The limit is on CPU time, which a busy host does not use up. Waiting may take so many times as long."""
_OUT_OF_TIME = (signal.SIGXCPU, signal.SIGALRM)
_UNSUPPORTED = re.compile(
    r"(?:not support onnx data type |OP TYPE: *|custom type : (?=\S+ is not supported))([^\s\d]\S*)"
)
"""After the first of these words, a number is an element type."""


class Conversion(NamedTuple):
    content: bytes | None
    """The .ms file, if there is one."""
    signal: int
    log: str

    @property
    def ran_out_of_time(self) -> bool:
        return self.signal in _OUT_OF_TIME

    @property
    def unsupported(self) -> list[str]:
        """The operator types that the converter says it has no parser for."""
        return list(dict.fromkeys(_UNSUPPORTED.findall(self.log)))


class Converter:
    """It works in a temporary folder."""

    def __init__(self, oracle: Oracle) -> None:
        self._process: subprocess.Popen[str] | None = None
        self.name, self._file = _find(oracle)
        self._options: list[str] | None = None
        self._folder = Path(tempfile.mkdtemp(prefix="nnconform-")).resolve()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def place_weights(self, files: Mapping[str, Path]) -> None:
        """Links a model's external weights to where the converter will look for them."""
        for name, file in files.items():
            link = self._folder / name
            if (
                link.resolve().is_relative_to(self._folder)
                and not link.exists()
                and link.name not in _OWN_FILES
            ):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(file.resolve())

    def convert(self, kind: FileKind, content: bytes, seconds: float) -> Conversion:
        source, target = self._folder / f"model.{kind.value}", self._folder / "converted.ms"
        source.write_bytes(content)
        target.unlink(missing_ok=True)
        run = self._ask_driver if self._file.suffix == ".so" else self._run_program
        status = run(kind, source.name, max(round(seconds), 1))
        with (self._folder / "converter.log").open(errors="replace") as log:
            said = log.read(2**24)
        return Conversion(
            target.read_bytes() if status == 0 and target.exists() else None, max(-status, 0), said
        )

    def _start(self, command: Sequence[str | Path], libraries: Path, output: IO[bytes] | int) -> None:
        search = os.pathsep.join(filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")]))
        settings: Mapping[str, str] = {"LD_LIBRARY_PATH": search, "GLOG_v": "3", "GLOG_logtostderr": "1"}
        with (self._folder / "converter.log").open("ab") as log:
            try:
                self._process = subprocess.Popen(
                    command,
                    cwd=self._folder,
                    env={**os.environ, **settings},
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=log,
                    text=True,
                    process_group=0,
                )
            except OSError as error:
                raise CannotRun(f"cannot start {command[0]}: {error.strerror}") from None
        with suppress(ProcessLookupError):  # A core file would hold the weights.
            resource.prlimit(self._process.pid, resource.RLIMIT_CORE, (0, 0))

    def _cannot_start(self) -> CannotRun:
        lines = (self._folder / "converter.log").read_text(errors="replace").strip().splitlines()
        return CannotRun(
            f"the converter {self._file} does not start: {lines[-1] if lines else 'it said nothing'}"
        )

    def _ask_driver(self, kind: FileKind, source: str, seconds: int) -> int:
        if not self._process:
            self._start([converter_program(), self._file], self._file.parent, subprocess.PIPE)
        assert self._process
        with suppress(BrokenPipeError):
            print(_FRAMEWORKS[kind], seconds, seconds * _WAITS, source, file=self._process.stdin, flush=True)
        if not (answer := cast("IO[str]", self._process.stdout).readline()):
            raise self._cannot_start()
        return os.waitstatus_to_exitcode(int(answer))

    def _run_program(self, kind: FileKind, source: str, seconds: int) -> int:
        if self._options is None:
            self._call(["--help"], 30)
            usage = (self._folder / "converter.log").read_text(errors="replace")
            if "modelFile" not in usage:
                raise self._cannot_start()
            # A build for the cloud writes MindIR unless it is told otherwise, and older ones lack the option.
            self._options = ["--saveType=MINDIR_LITE"] if "saveType" in usage else []
        arguments = [f"--fmk={kind.name}", f"--modelFile={source}", "--outputFile=converted", *self._options]
        return self._call(arguments, seconds)

    def _call(self, arguments: Sequence[str], seconds: int) -> int:
        (self._folder / "converter.log").unlink(missing_ok=True)
        with (self._folder / "converter.log").open("ab") as log:
            self._start([self._file, *arguments], self._file.parent.parent / "lib", log)
        assert self._process
        try:
            with suppress(ProcessLookupError):
                resource.prlimit(self._process.pid, resource.RLIMIT_CPU, (seconds, seconds + 5))
            return self._process.wait(seconds * _WAITS)
        except subprocess.TimeoutExpired:
            return -signal.SIGALRM
        finally:
            self._stop()

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(ProcessLookupError, BrokenPipeError), process:
                os.killpg(process.pid, signal.SIGKILL)


def _find(oracle: Oracle) -> tuple[str, Path]:
    """The oracle's own converter, or else the default release's. Each comes with the name of its Lite."""
    root = Path(oracle.root)
    if oracle.binary.machine == HOST:
        for place in ("tools/converter/converter/converter_lite", "converter_lite"):
            if (root / place).is_file():
                return oracle.name, root / place
        if Path(oracle.library).name == release.LITE.library:
            return oracle.name, Path(oracle.library)
    return LITE_RELEASE, release.release_folder(
        release.LITE_VERSION, HOST, release.LITE
    ) / release.LITE.library
