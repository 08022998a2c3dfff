"""Findings and summaries for the terminal."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from nnconform.core.errors import printable
from nnconform.core.results import Finding, OracleRun, Results
from nnconform.domains import domain_of
from nnconform.reports.ranking import by_harm

_MOST_LISTED = 10


def replay_command(finding: Finding, oracle: OracleRun) -> str:
    is_a_path = oracle.library.endswith(Path(oracle.name).name) and oracle.name != "reference"
    include = [f"--include={oracle.include}"] if is_a_path else []
    check = shlex.join(["nnconform", "check", "-", f"--oracle={oracle.name}", *include])
    return f"echo {shlex.quote(json.dumps(finding.case))} | {check}"


def describe(finding: Finding, oracle: OracleRun | None = None) -> str:
    """With `oracle`, it ends in a command that replays the case."""
    domain = domain_of(finding.op)
    rows = [("rule", f"{finding.statement} ({finding.authority})"), ("case", domain.call_text(finding.case))]
    rows += [
        ("expected", domain.expected_text(finding.expected)),
        ("observed", domain.observed_text(finding.observed)),
    ]
    if finding.poisoned:
        rows.append(("when", "unused shape slots and stack memory are not zero"))
    if finding.was:
        rows.append(("baseline", json.dumps(finding.was)))
    if place := finding.location:
        source = f"{place.file}:{place.line}" if place.file else ""
        rows.append(
            ("at", " ".join(filter(None, [source, place.function, place.check and f"({place.check})"])))
        )
    if finding.reason:
        rows.append(("reason", finding.reason))
    if oracle:
        rows.append(("replay", replay_command(finding, oracle)))
    lines = [f"{finding.id} on {finding.oracle}", *(f"  {name:<9} {text}" for name, text in rows)]
    return "\n".join(map(printable, lines))


def describe_new(results: Results) -> Iterator[str]:
    oracles = {oracle.name: oracle for oracle in results.oracles}
    for finding in by_harm(results.new_findings)[:_MOST_LISTED]:
        yield describe(finding, oracles[finding.oracle])


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + (
        f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
    )


def _oracle_lines(results: Results, oracle: OracleRun) -> Iterator[str]:
    runs = [run for run in results.operators if run.oracle == oracle.name]
    findings = [finding for finding in results.findings if finding.oracle == oracle.name]
    known = by_harm([finding for finding in findings if finding.known])
    fixed = [pin.id for pin in results.pins if pin.oracle == oracle.name and pin.state == "fixed"]
    unreached = [f"{run.op}/{rule}" for run in runs for rule, count in run.rules.items() if not count]
    tested = sum(run.cases > 0 for run in runs)
    yield (
        f"{oracle.name}: {len(findings) - len(known)} new, {len(known)} known, {len(fixed)} fixed; "
        f"{sum(run.cases for run in runs):,} cases; operators: {tested} tested, {len(oracle.absent)} absent, "
        f"{len(oracle.untested)} untested"
    )
    for finding in known[:_MOST_LISTED]:
        yield f"  known: {finding.id}" + (f": {finding.reason}" if finding.reason else "")
    if len(known) > _MOST_LISTED:
        yield f"  ... and {len(known) - _MOST_LISTED} more known findings in the report"
    for label, names in (
        ("fixed", fixed),
        ("untested", list(oracle.untested)),
        ("rules not reached", unreached),
    ):
        if names:
            yield f"  {label}: {_some(names)}"
    for file in oracle.coverage:
        yield (
            f"  {file.file}: {file.lines - len(file.lines_missed)}/{file.lines} lines, "
            f"{file.branches - len(file.branches_missed)}/{file.branches} branches"
            + (f"; missed lines {_some(list(map(str, file.lines_missed)))}" if file.lines_missed else "")
        )


def summary(results: Results) -> Iterator[str]:
    lines = [line for oracle in results.oracles for line in _oracle_lines(results, oracle)]
    if results.disagreements:
        lines.append(
            f"The builds disagree on: {_some([f'{each.op}/{each.rule}' for each in results.disagreements])}"
        )
    lines += [f"Note: {note}" for note in results.notes]
    if not results.complete:
        lines.append("Note: the run did not finish, so this is only what it had found by then.")
    new = len(results.new_findings)
    seeds = ", ".join(map(str, results.seeds))
    verdict = f"{new} new finding{'s' * (new != 1)}" if new else "Nothing new"
    lines.append(f"{verdict} in {results.cases:,} cases and {results.seconds:.1f} s (seed {seeds}).")
    return map(printable, lines)
