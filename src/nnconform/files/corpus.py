"""The corpus: a folder of case files that carries findings from one campaign to the next."""

import json
import re
from collections import defaultdict
from pathlib import Path

from nnconform.core.case import Json
from nnconform.core.errors import CannotRun
from nnconform.core.results import Finding
from nnconform.files.cases import read_cases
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
    text = json.dumps(finding.case | {"note": {_MARK: finding.id}}) + "\n"
    write_file(folder / f"{name}.{digest([finding.oracle])[:6]}.jsonl", text, lambda old: _MARK in old)
