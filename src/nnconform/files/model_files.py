"""What checking a model writes: its report, and the affected nodes as cases."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from nnconform.core.case import AnyCase, Json
from nnconform.core.errors import CannotRun, unknown_name
from nnconform.core.model_results import FORMAT, ModelResults
from nnconform.core.results import Results
from nnconform.files.jsonfile import read_text
from nnconform.files.store import PAGE, RESULTS, check_writable, is_our_page, is_our_results, write_file
from nnconform.oracles.native.cache import digest

MODEL_RESULTS = "model.json"
_MARK = "found_in_model"


def _is_our_cases(text: str) -> bool:
    return all(_MARK in line for line in text.splitlines() if line.strip())


def claim(report: Path | None, case_file: Path | None, corpus: Path | None) -> None:
    """Fails now, and not after the check, if something could not be written."""
    if report:
        if (report / RESULTS).exists():
            raise CannotRun(f"{report} holds a run's report; choose another folder for the model's")
        check_writable(report / MODEL_RESULTS, is_our_results)
        check_writable(report / PAGE, is_our_page)
        for name in (MODEL_RESULTS, PAGE):  # An earlier pass must not stand for this check, however it ends.
            (report / name).unlink(missing_ok=True)
    if case_file:
        check_writable(case_file, _is_our_cases)
    if corpus:
        check_writable(corpus / "model.jsonl", lambda _: True)


def save_report(folder: Path, results: ModelResults, page: str) -> Path:
    write_file(folder / MODEL_RESULTS, msgspec.json.encode(results).decode(), is_our_results)
    write_file(folder / PAGE, page, is_our_page)
    return folder / PAGE


def is_a_report(path: Path) -> bool:
    """Whether it is a model's report, or its model.json, and not a run's."""
    return (
        (path / MODEL_RESULTS).exists() and not (path / RESULTS).exists()
        if path.is_dir()
        else path.name == MODEL_RESULTS
    )


def load_report(path: Path) -> ModelResults:
    file = path / MODEL_RESULTS if path.is_dir() else path
    try:
        results = msgspec.json.decode(read_text(file), type=ModelResults)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CannotRun(f"{file} is not a model's report: {error}") from None
    if results.format != FORMAT:
        raise CannotRun(
            f"{file} has format {results.format}, and this release reads {FORMAT}; upgrade nnconform"
        )
    return results


def reproducers(path: Path, finding_id: str) -> Results:
    """A model's report as a run, for `repro`."""
    report = load_report(path)
    ids = [finding.id for node in report.nodes for finding in node.findings]
    if finding_id not in ids:
        raise CannotRun(unknown_name("finding", finding_id, ids) if ids else "this model has no findings")
    if not report.library:
        raise CannotRun(f"{path} is from a release that kept no reproducers; check the model again")
    if not any(each.id == finding_id for each in report.reproducers):
        raise CannotRun(
            f"the report has no reproducer for {finding_id}: it breaks no rule of the suite's, or only "
            "shows with the model's own data, which `nnconform model --save=FILE` writes"
        )
    return Results(version=report.version, oracles=[report.library], findings=report.reproducers)


def save_cases(
    model: str, cases: Iterable[tuple[str, str, AnyCase]], case_file: Path | None, corpus: Path | None
) -> int:
    """Takes a node's title, a finding's id and the case. Nodes that make the same call share a case."""
    distinct: dict[str, Json] = {}
    for node, finding_id, case in cases:
        fields = case.to_json()
        note = {_MARK: model, "finding": finding_id, "nodes": []}
        distinct.setdefault(digest([json.dumps(fields)]), fields | {"note": note})["note"]["nodes"].append(
            node
        )
    lines = {key: json.dumps(fields) + "\n" for key, fields in distinct.items()}
    if case_file and lines:
        write_file(case_file, "".join(lines.values()), _is_our_cases)
    for key, line in lines.items() if corpus else ():
        # A file for each case, so that a later model or library only ever adds to the corpus.
        name = re.sub(r"[^\w.-]", "_", distinct[key]["op"])
        write_file(Path(corpus or "") / f"model.{name}.{key[:10]}.jsonl", line, _is_our_cases)
    return len(lines)
