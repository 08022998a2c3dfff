"""The end of a run on the terminal: what was tested, the few causes that matter, and what to type next."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from nnconform.core.errors import printable, some
from nnconform.core.results import OracleRun, Results
from nnconform.core.standing import Fate, Standing
from nnconform.files.store import PAGE, RESULTS
from nnconform.reports import builds, evidence, overview
from nnconform.reports.causes import Cause, causes, headline
from nnconform.reports.ranking import by_harm
from nnconform.reports.terminal import brief_rows
from nnconform.reports.wording import counted, fault

_MOST_NEW, _MOST_KNOWN, _MOST_NAMED = 5, 3, 3
_NEW_BASELINE = "known.json"


def summary(results: Results, folder: Path) -> Iterator[str]:
    """`folder` holds the run's report."""
    results = builds.without_unproven_fixes(results)
    found = headline(causes(results.findings))
    new = [cause for cause in found if cause.standing is Standing.NEW]
    known = [cause for cause in found if cause.standing is Standing.KNOWN]
    verdict = overview.verdict(results)
    paragraphs = [
        [line for oracle in results.oracles for line in _oracle_lines(results, oracle)],
        list(_limits(results)),
        list(_new_causes(new) if new else _known_causes(known)),
        [
            *(f"Gap: {gap}" for gap in overview.gaps(results)),
            f"{verdict.title}: {verdict.reason} {overview.effort(results)}, {overview.origin(results)}.",
            f"Report: {folder.absolute() / PAGE}",
            *dict.fromkeys(_next_steps(results, new, folder)),
        ],
    ]
    for number, lines in enumerate(filter(None, paragraphs)):
        if number:
            yield ""
        yield from map(printable, lines)


def _oracle_lines(results: Results, oracle: OracleRun) -> Iterator[str]:
    runs = [run for run in results.operators if run.oracle == oracle.name]
    findings = by_harm(finding for finding in results.findings if finding.oracle == oracle.name)
    totals, pins = overview.totals(results, oracle.name), builds.pins_by_fate(results, oracle.name)
    gathered = evidence.gather(results, oracle.name)
    work = overview.work_text(sum(run.cases for run in runs), sum(run.comparisons for run in runs))
    counts = ", ".join(f"{totals[state]} {state}" for state in (Standing.NEW, Standing.KNOWN, Fate.FIXED))
    operators = f"{len(gathered)} tested, {len(oracle.absent)} absent, {len(oracle.untested)} untested"
    yield f"{oracle.name}: {counts}; {work}; operators: {operators}"
    lists = {
        "fixed": [pin.id for pin in pins[Fate.FIXED]],
        "partly fixed": [finding.id for finding in findings if finding.partly_fixed],
        f"not showing on {oracle.machine}": [pin.id for pin in pins[builds.OTHER_MACHINE]],
        "withdrawn, as no fault after all": [pin.id for pin in pins[Fate.WITHDRAWN]],
        "unadopted, so not failing the run": [
            each.id for each in findings if each.standing is Standing.UNADOPTED
        ],
        "untested": list(oracle.untested),
        "rules not reached": evidence.unreached_rules(gathered),
        "cases not run, for a field that the library lacks": [
            f"{run.op} ({run.unfit:,})" for run in runs if run.unfit
        ],
    }
    yield from (f"  {label}: {some(names, _MOST_NAMED)}" for label, names in lists.items() if names)
    if oracle.edges:
        seconds, edges = oracle.edges[-1]
        yield f"  guided by coverage: {edges:,} edges reached, the last after {seconds:.0f} s"
    for file in oracle.coverage:
        missed = f"; missed lines {some(list(map(str, file.lines_missed)))}" if file.lines_missed else ""
        yield (
            f"  {file.file}: {file.lines - len(file.lines_missed)}/{file.lines} lines, "
            f"{file.branches - len(file.branches_missed)}/{file.branches} branches{missed}"
        )


def _limits(results: Results) -> Iterator[str]:
    if rules := [f"{each.op}/{each.rule}" for each in results.disagreements]:
        yield f"The builds disagree on: {some(rules, _MOST_NAMED)}"
    yield from (f"Note: {note}" for note in [*builds.machine_warnings(results), *results.notes])
    if names := results.left_out:
        yield f"Left out by --op or -k: {counted(len(names), 'operator')} ({some(names, _MOST_NAMED)})."


def _heading(count: int, most: int, noun: str) -> str:
    if count > most:
        return f"The {most} most harmful of {counted(count, noun)}:"
    return f"{counted(count, noun)}:"


def _new_causes(new: list[Cause]) -> Iterator[str]:
    yield _heading(len(new), _MOST_NEW, "new cause")
    for cause in new[:_MOST_NEW]:
        worst, *others = (group for group in cause.groups if group.standing is Standing.NEW)
        oracles = [finding.oracle for finding in worst.findings if finding.standing is Standing.NEW]
        yield f"{cause.first.id} on {', '.join(oracles)}"
        yield from brief_rows(cause.first)
        if others:
            yield f"  also      {some([group.first.id for group in others], _MOST_NAMED)}"


def _known_causes(known: list[Cause]) -> Iterator[str]:
    if known:
        yield _heading(len(known), _MOST_KNOWN, "known cause")
        yield from (f"  {cause.first.id}: {fault(cause.first)}" for cause in known[:_MOST_KNOWN])


def _baseline_file(oracle: OracleRun) -> str:
    """The baseline, if it is a file that can be updated, and not a run, a library or a shipped one."""
    path = Path(oracle.baseline or "")
    return str(path) if path.suffix == ".json" and path.name != RESULTS else ""


def _command(*words: object) -> str:
    return shlex.join(["nnconform", *map(str, words)])


def _next_steps(results: Results, new: list[Cause], folder: Path) -> Iterator[str]:
    if new:
        worst = new[0].first
        options = [f"--oracle={worst.oracle}"] if builds.labels(results) else []
        if worst.earlier_cases:
            options.append("--format=case")
        yield f"To reproduce the first: {_command('repro', worst.id, f'--from={folder}', *options)}"
    for oracle in results.oracles:
        totals, file = overview.totals(results, oracle.name), _baseline_file(oracle)
        update = _command("baseline", folder, f"--output={file or _NEW_BASELINE}")
        if not file:
            update += f"  # then run with --baseline={_NEW_BASELINE}"
        if totals[Standing.NEW] and not oracle.baseline:
            yield f"To fail only on what gets worse: {update}"
        elif totals[Standing.UNADOPTED] and not new:  # The command would accept the new ones too.
            yield f"To adopt those that are unadopted: {update}"
        elif totals[Fate.FIXED] and file and not new:
            yield f"To drop what is fixed from the baseline: {update} --prune"
