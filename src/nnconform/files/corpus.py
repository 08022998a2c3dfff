"""The corpus: case files that carry findings, and cases that reach far, from one campaign to the next."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from nnconform.core.case import Json
from nnconform.core.errors import CannotRun
from nnconform.core.results import Finding
from nnconform.files.cases import read_cases
from nnconform.files.jsonfile import read_text
from nnconform.files.store import write_file
from nnconform.oracles.native.cache import digest

_MARK = "found_by_nnconform"


def read_corpus(folder: Path) -> dict[str, list[Json]]:
    """The cases of each operator."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CannotRun(f"cannot use {folder} as a corpus folder: {error.strerror}") from error
    cases = defaultdict(list)
    for file in sorted([*folder.glob("*.jsonl"), *folder.glob("*.json")]):
        for _, case in read_cases(file):
            cases[case.op].append(case.to_json())
    return cases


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
    files = (folder / f"{stem}{f'.{number}' * (number > 1)}.jsonl" for number in count(1))
    free = next(file for file in files if not file.exists() or is_untouched(read_text(file)))
    write_file(free, text, is_untouched)


def _notes(mark: str, cases: int) -> list[Json]:
    return [*({_MARK: mark, "step": step} for step in range(1, cases)), {_MARK: mark}]
