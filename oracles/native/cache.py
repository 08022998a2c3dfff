"""The user's cache of releases and compiled programs, safe to share between processes."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from nnconform.core.errors import CannotRun

_MANIFEST = "checksum"


def cache_root() -> Path:
    if chosen := os.environ.get("NNCONFORM_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nnconform"


def digest(parts: Iterable[bytes | str]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(os.fsencode(part)).digest())
    return hashed.hexdigest()[:20]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_digest(folder: Path, pattern: str = "*") -> str:
    files = sorted(path for path in folder.rglob(pattern) if path.is_file() and path.name != _MANIFEST)
    return digest(part for path in files for part in (str(path.relative_to(folder)), path.read_bytes()))


def _is_intact(entry: Path) -> bool:
    try:
        return (entry / _MANIFEST).read_bytes() == folder_digest(entry).encode()
    except OSError:
        return False


def cached(name: str, fill: Callable[[Path], object]) -> Path:
    """The cache folder of this name. `fill` makes it, once, if it is missing or damaged."""
    root = cache_root()
    entry = root / name
    if _is_intact(entry):
        return entry
    # The lock dies with its process, and the folder only gets its name when it is whole.
    partial = root / f"{name}.partial"
    try:
        root.mkdir(parents=True, exist_ok=True)
        with (root / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_intact(entry):
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                try:
                    fill(partial)
                    (partial / _MANIFEST).write_text(folder_digest(partial))
                    shutil.rmtree(entry, ignore_errors=True)
                    partial.rename(entry)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise CannotRun(
            f"cannot write to the cache {root} ({error.strerror}); set NNCONFORM_CACHE to a writable folder"
        ) from error
    return entry
