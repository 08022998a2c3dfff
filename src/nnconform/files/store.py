"""Writes our files atomically, and never over someone else's."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from nnconform.core.errors import CannotRun, Invalid
from nnconform.core.results import FORMAT, Results
from nnconform.files.jsonfile import read_text
from nnconform.files.migrations import migrate_results
from nnconform.files.soundness import check_results

DEFAULT_REPORT = Path("nnconform-report")
RESULTS, PAGE = "results.json", "index.html"
_STALE = "These results are stale: a later run into the same folder began, and left none of its own."
IsOurs = Callable[[str], object]


def is_our_page(text: str) -> bool:
    return '<meta name="generator" content="nnconform' in text[:2000]


class _Signature(msgspec.Struct):
    format: int
    tool: Literal["nnconform"]
    oracles: list[msgspec.Raw]


def is_our_results(text: str) -> bool:
    """Also true for one that was cut short, or that a tool has written out in another order."""
    if re.match(r'\s*{\s*"format":\s*\d+,\s*"tool":\s*"nnconform",\s*"version"', text):
        return True
    try:
        return bool(msgspec.json.decode(text, type=_Signature))
    except (msgspec.DecodeError, RecursionError):
        return False


def check_writable(path: Path, is_ours: IsOurs) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        foreign = path.exists() and not (path.is_file() and _is_replaceable(path, is_ours))
    except OSError as error:
        raise CannotRun(f"cannot write {path}: {error.strerror}") from error
    if foreign:
        raise CannotRun(
            f"{path} exists and is not such a file of nnconform's; move it, or choose another place"
        )
    if not os.access(path.parent, os.W_OK):
        raise CannotRun(f"cannot write {path}: its folder is read-only")


def _is_replaceable(path: Path, is_ours: IsOurs) -> bool:
    text = path.read_text("utf-8-sig", errors="replace")
    return not text.strip() or bool(is_ours(text))


def write_file(path: Path, text: str, is_ours: IsOurs) -> None:
    """`is_ours` is asked about the text of a file that is already there."""
    check_writable(path, is_ours)
    target = path.resolve()
    partial = target.with_name(f".nnconform-{os.getpid()}.partial")
    try:
        partial.write_text(text, "utf-8", errors="backslashreplace")
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as error:
        raise CannotRun(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def claim_report_folder(folder: Path) -> None:
    """Fails now, and not after the run, if the report could not be written.

    What an earlier run left there must not pass for this one's, however this one ends.
    """
    is_new = not folder.exists()
    check_writable(folder / RESULTS, is_our_results)
    check_writable(folder / PAGE, is_our_page)
    if is_new and folder.name == DEFAULT_REPORT.name:
        (folder / ".gitignore").write_text("*\n")
    if (folder / RESULTS).exists():
        with suppress(msgspec.DecodeError, RecursionError):  # No command takes a damaged file.
            save_results(folder, _as_stale(msgspec.json.decode(read_text(folder / RESULTS), type=Results)))


def _as_stale(results: Results) -> Results:
    if results.stale:
        return results
    oracles = [replace(oracle, shards=[]) for oracle in results.oracles]
    unmet, gaps = [_STALE, *results.unmet], [_STALE, *results.gaps]
    return replace(results, stale=True, complete=False, oracles=oracles, unmet=unmet, gaps=gaps)


def save_results(folder: Path, results: Results) -> None:
    """Writes results.json alone, and removes the page, which would now show another run."""
    write_file(folder / RESULTS, msgspec.json.encode(results).decode(), is_our_results)
    check_writable(folder / PAGE, is_our_page)
    (folder / PAGE).unlink(missing_ok=True)


class _Version(msgspec.Struct):
    format: int


def load_results(path: Path) -> Results:
    """From a run's folder, or from its results.json."""
    file = path / RESULTS if path.is_dir() else path
    text = read_text(file)
    try:
        if (version := msgspec.json.decode(text, type=_Version).format) != FORMAT:
            raise CannotRun(
                f"{file} has format {version}, and this release reads {FORMAT}; upgrade nnconform"
            )
        results = msgspec.json.decode(text, type=Results)
        check_results(results)
        migrate_results(results)
    except Invalid as error:
        raise CannotRun(f"{file}: {error}; make the run again") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise CannotRun(f"{file} is not a run's results.json: {error}") from None
    if not results.oracles:
        raise CannotRun(f"{file} is not a run's results.json: it names no oracle")
    return results
