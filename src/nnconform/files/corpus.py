"""The corpus: case files that carry findings, and cases that reach far, from one campaign to the next."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from nnconform.core.case import Json
from nnconform.core.errors import CannotRun
from nnconform.core.results import Finding
from nnconform.files.cases import StoredCase, read_cases
from nnconform.files.jsonfile import read_text
from nnconform.files.store import write_file
from nnconform.oracles.native.cache import digest

_MARK = "found_by_nnconform"


def read_corpus(folder: Path) -> list[StoredCase]:
    """The cases of every file in and under the folder. A file that holds anything else is an error."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        files = list(_files_in(folder))
    except OSError as error:
        raise CannotRun(f"cannot use {error.filename} as a corpus folder: {error.strerror}") from error
    return [StoredCase(str(file), line, case) for file in files for line, case in read_cases(file)]


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        # Such as .git and .gitkeep.
        if path.name.startswith(".") and path.suffix.lower() not in (".json", ".jsonl"):
            continue
        yield from _files_in(path) if path.is_dir() else [path]


def save_finding(folder: Path, finding: Finding) -> None:
    """One file for each id and oracle, so that corpora from several shards merge by copying."""
    name = re.sub(r"[^\w.-]", "_", finding.id.replace("/", "."))
    _save(
        folder, f"{name}.{digest([finding.oracle])[:6]}", finding.id, [*finding.earlier_cases, finding.case]
    )


def save_kept(folder: Path, oracle: str, op: str, shard: int, cases: Sequence[Json]) -> None:
    """The cases that took an instrumented library furthest. They replace those of the night before."""
    _save(folder, f"{op}.reach.{digest([oracle, str(shard)])[:6]}", f"{op}/reach", cases)


def _save(folder: Path, stem: str, mark: str, cases: Sequence[Json]) -> None:
    notes = _notes(mark, len(cases))
    text = "".join(json.dumps(case | {"note": note}) + "\n" for case, note in zip(cases, notes, strict=True))

    def is_untouched(old: str) -> bool:
        try:
            found = [json.loads(line)["note"] for line in old.splitlines()]
        except (ValueError, LookupError, TypeError):
            return False
        return found == _notes(mark, len(found))

    # A file to which someone has added a case is theirs now.
    files = (folder / (f"{stem}.{number}.jsonl" if number > 1 else f"{stem}.jsonl") for number in count(1))
    free = next(file for file in files if not file.exists() or is_untouched(read_text(file)))
    write_file(free, text, is_untouched)


def _notes(mark: str, cases: int) -> list[Json]:
    return [*({_MARK: mark, "step": step} for step in range(1, cases)), {_MARK: mark}]
