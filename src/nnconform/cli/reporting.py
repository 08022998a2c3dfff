"""`nnconform report`, `repro` and `diff`, which work from results.json alone.

Each imports its renderer when it runs, so that the other commands start without the template engine.
"""

import argparse
import os
import re
import sys
from pathlib import Path
from urllib.parse import parse_qs, unquote

from nnconform.cli.arguments import Commands
from nnconform.core.errors import NOTHING_NEW, CannotRun, printable, unknown_name
from nnconform.core.results import Finding, OracleRun, Results
from nnconform.files import model_files
from nnconform.files.store import PAGE, IsOurs, is_our_page, load_results, write_file

_RUN = "a run's folder, or its results.json"


def register(commands: Commands) -> None:
    parser = commands.add_parser("report", help="render a run as HTML, SARIF or Markdown")
    parser.add_argument("folder", type=Path, metavar="DIR", help=_RUN)
    parser.add_argument("--format", choices=("html", "sarif", "markdown"), default="html")
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help=f"(DIR/{PAGE} for html, else standard output)"
    )
    parser.add_argument(
        "--only-new",
        action="store_true",
        help="sarif: leave out known findings, as GitHub would open alerts for them",
    )
    parser.add_argument(
        "--anchor",
        type=Path,
        metavar="FILE",
        help="sarif: the repository's file for findings whose source it lacks",
    )
    parser.set_defaults(run=report)

    parser = commands.add_parser("repro", help="write a finding as a C program, a test, a case or a report")
    parser.add_argument("id", metavar="ID", help="such as Tile/negative-axis/wrong-shape")
    parser.add_argument("--from", dest="folder", type=Path, required=True, metavar="DIR", help=_RUN)
    parser.add_argument("--format", choices=("c", "gtest", "case", "markdown", "ms"), default="c")
    parser.add_argument("--oracle", metavar="O", help="(the first that has the finding)")
    parser.add_argument("--output", type=Path, metavar="FILE", help="(standard output); for ms, a new folder")
    parser.set_defaults(run=reproduce)

    parser = commands.add_parser("diff", help="say whether a later run's build is safe to take")
    parser.add_argument("before", type=Path, metavar="A", help=_RUN)
    parser.add_argument("after", type=Path, metavar="B", help="a later run, made with --baseline=A")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write the comparison as a page")
    parser.set_defaults(run=diff)


def _deliver(text: str, output: Path | None, is_ours: IsOurs) -> None:
    if output is None:
        sys.stdout.write(text)
    else:
        write_file(output, text, is_ours)
        print(printable(str(output)))


def _page_of(run: Path) -> Path:
    return (run if run.is_dir() else run.parent) / PAGE


def _repository(anchor: Path | None) -> tuple[Path, str]:
    """The root of the checkout that we run in, and the anchor's path from there."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    if anchor and not (anchor.is_file() and anchor.resolve().is_relative_to(root)):
        raise CannotRun(f"--anchor: {anchor} is not a file under {root}")
    return root, anchor.resolve().relative_to(root).as_posix() if anchor else ""


def report(arguments: argparse.Namespace) -> int:
    from nnconform.reports import html, markdown, model, sarif

    if arguments.format != "sarif" and (arguments.only_new or arguments.anchor):
        raise CannotRun("--only-new and --anchor need --format=sarif")
    if model_files.is_a_report(arguments.folder):
        if arguments.format != "html":
            raise CannotRun("a model's report has only the format html")
        page = model.render(model_files.load_report(arguments.folder))
        _deliver(page, arguments.output or _page_of(arguments.folder), is_our_page)
        return NOTHING_NEW
    results, output = load_results(arguments.folder), arguments.output
    if arguments.format == "html":
        _deliver(html.render(results), output or _page_of(arguments.folder), is_our_page)
    elif arguments.format == "sarif":
        repository = sarif.Repository(*_repository(arguments.anchor))
        text = sarif.render(results, repository, only_new=arguments.only_new)
        _deliver(text, output, re.compile(r'"driver": {\s*"name": "nnconform"').search)
    else:
        _deliver(markdown.summary(results), output, lambda text: text.startswith(markdown.SIGNATURE))
    return NOTHING_NEW


def _find(results: Results, finding_id: str, oracle_name: str | None) -> tuple[Finding, OracleRun]:
    oracles = {oracle.name: oracle for oracle in results.oracles}
    if oracle_name is not None and oracle_name not in oracles:
        raise CannotRun(unknown_name("oracle of this run", oracle_name, oracles))
    findings = {(each.oracle, each.id): each for each in results.findings}
    for name in [oracle_name] if oracle_name else oracles:
        if finding := findings.get((name, finding_id)):
            return finding, oracles[name]
    if others := [name for name, each in findings if each == finding_id]:
        raise CannotRun(f"{oracle_name} does not have {finding_id}; pass --oracle={others[0]}")
    if pin := next((pin for pin in results.pins if pin.id == finding_id), None):
        raise CannotRun(f"{finding_id} is {pin.state} in this run; take it from the run that found it")
    if not findings:
        raise CannotRun("this run has no findings")
    raise CannotRun(unknown_name("finding", finding_id, [each for _, each in findings]))


def reproduce(arguments: argparse.Namespace) -> int:
    from nnconform.domains import presenter_of
    from nnconform.domains.c_source.program import SIGNATURE
    from nnconform.reports import repro

    # A link into the report serves as an id, and may name a build.
    address, _, fragment = arguments.id.rpartition("#")
    finding_id, is_of_a_model = unquote(fragment), model_files.is_a_report(arguments.folder)
    results = (
        model_files.reproducers(arguments.folder, finding_id)
        if is_of_a_model
        else load_results(arguments.folder)
    )
    query = parse_qs(address.partition("?")[2])
    having = {finding.oracle for finding in results.findings if finding.id == finding_id}
    linked = (name for name in query.get("build", []) + query.get("oracle", []) if name in having)
    finding, oracle = _find(results, finding_id, arguments.oracle or next(linked, None))
    output = arguments.output
    if arguments.format == "ms":
        _write_folder(output, presenter_of(finding.op).model_files(finding))
    else:
        text = repro.render(finding, oracle, arguments.format, output and str(output))
        _deliver(text, output, lambda text: SIGNATURE in text)
    return NOTHING_NEW


def _path_to_report(run: Path, from_page: Path) -> str:
    """Relative, so that it holds when the folders are published together. Empty if the run has no page."""
    page = _page_of(run)
    return os.path.relpath(page, from_page.parent) if page.is_file() else ""


def _write_folder(folder: Path | None, files: dict[str, bytes]) -> None:
    if not files:
        raise CannotRun("only a finding of a lite.* operator has a .ms file; take another --format")
    if folder is None:
        raise CannotRun("--format=ms writes several files; name a new folder for them with --output")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise CannotRun(f"{folder} is not empty; name a new folder")
        for name, content in files.items():
            (folder / name).write_bytes(content)
            print(printable(str(folder / name)))
    except OSError as error:
        raise CannotRun(f"cannot write to {folder}: {error.strerror}") from error


def diff(arguments: argparse.Namespace) -> int:
    from nnconform.reports import html
    from nnconform.reports.advice import advise
    from nnconform.reports.diff import compare
    from nnconform.reports.diff_text import comparison_text

    before, after = arguments.before, arguments.after
    comparison = compare(load_results(before), load_results(after), (str(before), str(after)))
    if arguments.html:
        reports = (_path_to_report(before, arguments.html), _path_to_report(after, arguments.html))
        write_file(arguments.html, html.render_comparison(comparison, reports), is_our_page)
    print(comparison_text(comparison))
    return advise(comparison).exit_status
