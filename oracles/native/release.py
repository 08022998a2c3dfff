"""Gets the library and headers of a MindSpore release, from pip or from a wheel."""

import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from pathlib import Path, PurePosixPath

from nnconform.core.errors import CannotRun
from nnconform.oracles.native.cache import cached, digest, file_sha256

LIBRARY = "libnnacl.so"
DEFAULT_VERSION = "2.10.0"
SHA256 = {
    ("2.10.0", "x86_64"): "b120885e5f1c2fb180a78e75999106c25a9905f9c4a6080a5e9b20114e4a375e",
    ("2.10.0", "aarch64"): "8ce7938ee76199016742a1caffbff3fdbe8fba16505220ee7dd89ee88a1a3beb",
    ("2.7.0rc1", "x86_64"): "fdb3aba6baa329496d52e194deadf4ff58f4e857feabe65e9662821665db3e7d",
    ("2.7.0rc1", "aarch64"): "273fc9baa937bdd88495f8a131f9ad08077a4e8f7c6908d538e4899d99f9917b",
}
_PLATFORMS = {
    "x86_64": ("manylinux1_x86_64", "manylinux2014_x86_64", "manylinux_2_28_x86_64"),
    "aarch64": ("manylinux2014_aarch64", "manylinux_2_28_aarch64"),
}
_PYTHONS = ("3.11", "3.9", "3.7", "3.13")
_PROGRESS_SECONDS = 10


def release_folder(version: str, machine: str) -> Path:
    """A folder with the release's library and, if the wheel has headers, include/."""

    def fill(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as downloads:
            _extract(_download(version, machine, Path(downloads)), folder)
        expected, actual = SHA256.get((version, machine)), file_sha256(folder / LIBRARY)
        if expected and actual != expected:
            raise CannotRun(
                f"the library in mindspore=={version} has SHA-256 {actual}, not {expected}; check pip's index"
            )

    return cached(f"mindspore-{version}-{machine}", fill)


def wheel_folder(wheel: Path) -> Path:
    status = wheel.stat()
    key = digest([str(wheel.resolve()), str(status.st_size), str(status.st_mtime_ns)])
    return cached(f"wheel-{key}", lambda folder: _extract(wheel, folder))


def _download(version: str, machine: str, into: Path) -> Path:
    _say(f"Getting mindspore=={version} for {machine} with pip, once (up to 1 GB; 2 MB of it is kept)")
    finished = threading.Event()
    threading.Thread(target=_show_progress, args=(into, finished), daemon=True).start()
    try:
        for python in _PYTHONS:
            done = _pip_download(version, machine, python, into)
            # Each release has wheels for some Pythons only. A silent index is not asked again.
            if "No matching distribution" not in done.stderr or "Retrying" in done.stderr:
                break
    finally:
        finished.set()
    if wheel := next(into.glob("*.whl"), None):
        return wheel
    said = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
    raise CannotRun(
        f"pip could not get mindspore=={version} for {machine} ({said[-1].removeprefix('ERROR: ')}); "
        "check the version and pip's index, or pass a wheel's path to --oracle"
    )


def _pip_download(version: str, machine: str, python: str, into: Path) -> subprocess.CompletedProcess[str]:
    options = [
        "--no-deps",
        "--only-binary=:all:",
        "--no-cache-dir",
        "--no-input",
        "--disable-pip-version-check",
    ]
    options += [f"--python-version={python}", *(f"--platform={tag}" for tag in _PLATFORMS[machine])]
    # pip's own temporary files go beside the wheel, where they count as progress and are cleaned up.
    return subprocess.run(
        [
            "env",
            f"TMPDIR={into}",
            sys.executable,
            "-m",
            "pip",
            "download",
            *options,
            "-d",
            into,
            f"mindspore=={version}",
        ],
        capture_output=True,
        text=True,
        errors="replace",
    )


def _show_progress(folder: Path, finished: threading.Event) -> None:
    started = time.monotonic()
    while not finished.wait(_PROGRESS_SECONDS):
        try:
            size = max((path.stat().st_size for path in folder.rglob("*.whl")), default=0)
        except OSError:
            continue
        _say(f"  {size // 10**6} MB after {time.monotonic() - started:.0f} s")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _extract(wheel: Path, into: Path) -> None:
    try:
        with zipfile.ZipFile(wheel) as archive:
            for member in archive.namelist():
                parts = PurePosixPath(member).parts
                root = next((i for i, part in enumerate(parts) if part in ("nnacl", "nnacl_c")), None)
                if parts[-1] == LIBRARY:
                    (into / LIBRARY).write_bytes(archive.read(member))
                elif root is not None and member.endswith(".h") and ".." not in parts:
                    header = into.joinpath("include", *parts[root:])
                    header.parent.mkdir(parents=True, exist_ok=True)
                    header.write_bytes(archive.read(member))
    except zipfile.BadZipFile as error:
        raise CannotRun(f"{wheel} is not a whole wheel ({error}); download it again") from error
    if not (into / LIBRARY).exists():
        raise CannotRun(f"{wheel.name} holds no {LIBRARY}; pass a Linux wheel of mindspore")
