"""Findings and summaries for the terminal."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from nnconform.core.errors import COULD_NOT_RUN, printable, some
from nnconform.core.results import Finding, OracleRun, Results
from nnconform.core.tiers import exit_status, fails, tier_of
from nnconform.domains import presenter_of
from nnconform.files.store import RESULTS
from nnconform.reports.causes import count_causes
from nnconform.reports.ranking import by_harm

_MOST_LISTED = 10


def replay_command(finding: Finding, oracle: OracleRun) -> str:
    is_a_path = oracle.library.endswith(Path(oracle.name).name) and oracle.name != "reference"
    include = [f"--include={oracle.include}"] if is_a_path else []
    check = shlex.join(["nnconform", "check", "-", f"--oracle={oracle.name}", *include])
    cases = [*finding.earlier_cases, finding.case] if finding.earlier_cases else finding.case
    return f"echo {shlex.quote(json.dumps(cases))} | {check}"


def describe(finding: Finding, oracle: OracleRun | None = None) -> str:
    """With `oracle`, it ends in a command that replays the case."""
    presenter = presenter_of(finding.op)
    rows = [
        ("rule", f"{finding.statement} ({finding.authority})"),
        ("case", presenter.call_text(finding.case)),
    ]
    rows += [
        ("expected", presenter.expected_text(finding.expected)),
        ("observed", presenter.observed_text(finding.observed)),
    ]
    if finding.poisoned:
        rows.append(("when", "unused shape slots and stack memory are not zero"))
    if finding.was:
        rows.append(("baseline", presenter.observed_text(finding.was)))
    if count := len(finding.earlier_cases):
        first = presenter.call_text(finding.earlier_cases[0])
        rows.append(("after", first + f" and {count - 1} more calls in the same process" * (count > 1)))
    if place := finding.location:
        source = f"{place.file}:{place.line}" if place.file else ""
        rows.append(
            ("at", " ".join(filter(None, [source, place.function, place.check and f"({place.check})"])))
        )
    if finding.reason:
        rows.append(("known as" if finding.was else "reason", finding.reason))
    rows.append(
        ("tier", tier_of(finding).word + f": {finding.screened_because}" * bool(finding.screened_because))
    )
    if oracle:
        rows.append(("replay", replay_command(finding, oracle)))
    lines = [f"{finding.id} on {finding.oracle}", *(f"  {name:<9} {text}" for name, text in rows)]
    return "\n".join(map(printable, lines))


def describe_new(results: Results) -> Iterator[str]:
    oracles = {oracle.name: oracle for oracle in results.oracles}
    for finding in by_harm(results.new_findings)[:_MOST_LISTED]:
        yield describe(finding, oracles[finding.oracle])


def adopt_command(oracle: OracleRun, folder: Path) -> str:
    baseline = Path(oracle.baseline or "")
    is_a_run = baseline.is_dir() or baseline.name == RESULTS
    return shlex.join(
        ["nnconform", "baseline", str(folder), f"--output={'known.json' if is_a_run else baseline}"]
    )


def _oracle_lines(results: Results, oracle: OracleRun, folder: Path) -> Iterator[str]:
    runs = [run for run in results.operators if run.oracle == oracle.name]
    findings = [finding for finding in results.findings if finding.oracle == oracle.name]
    known = by_harm([finding for finding in findings if finding.known])
    new = [finding for finding in results.new_findings if finding.oracle == oracle.name]
    fixed, withdrawn = (
        [pin.id for pin in results.pins if pin.oracle == oracle.name and pin.state == state]
        for state in ("fixed", "withdrawn")
    )
    unreached = [f"{run.op}/{rule}" for run in runs for rule, count in run.rules.items() if not count]
    tested = sum(run.cases > 0 for run in runs)
    yield (
        f"{oracle.name}: {len(new)} new, {len(known)} known, {len(fixed)} fixed; "
        f"{sum(run.cases for run in runs):,} cases; operators: {tested} tested, {len(oracle.absent)} absent, "
        f"{len(oracle.untested)} untested"
    )
    for finding in known[:_MOST_LISTED]:
        yield f"  known: {finding.id}" + (f": {finding.reason}" if finding.reason else "")
    if len(known) > _MOST_LISTED:
        more = len(known) - _MOST_LISTED
        yield f"  ... and {more} more known findings in the report; {count_causes(known)} causes in all"
    for label, names in (
        ("fixed", fixed),
        ("withdrawn, as no fault after all", withdrawn),
        ("untested", list(oracle.untested)),
        ("rules not reached", unreached),
    ):
        if names:
            yield f"  {label}: {some(names)}"
    if unadopted := [finding.id for finding in by_harm(findings) if finding.unadopted]:
        yield f"  not failing the run, as they are newer than the baseline: {some(unadopted)}"
        yield f"  adopt those with: {adopt_command(oracle, folder)}"
    if unfit := [f"{run.op} ({run.unfit:,})" for run in runs if run.unfit]:
        yield f"  cases not run, for a field that the library lacks: {some(unfit)}"
    if oracle.edges:
        yield "  guided by coverage: {1:,} edges reached, the last after {0:.0f} s".format(*oracle.edges[-1])
    for file in oracle.coverage:
        yield (
            f"  {file.file}: {file.lines - len(file.lines_missed)}/{file.lines} lines, "
            f"{file.branches - len(file.branches_missed)}/{file.branches} branches"
            + (f"; missed lines {some(list(map(str, file.lines_missed)))}" if file.lines_missed else "")
        )


def summary(results: Results, folder: Path) -> Iterator[str]:
    lines = [line for oracle in results.oracles for line in _oracle_lines(results, oracle, folder)]
    if results.disagreements:
        lines.append(
            f"The builds disagree on: {some([f'{each.op}/{each.rule}' for each in results.disagreements])}"
        )
    lines += [f"Note: {note}" for note in results.notes]
    if results.left_out:
        count = len(results.left_out)
        lines.append(
            f"Left out by --op or -k: {count} operator{'s' * (count != 1)} ({some(results.left_out, 5)})."
        )
    if not results.complete:
        lines.append("Note: the run did not finish, so this is only what it had found by then.")
    lines += [f"Not a pass: {gap}" for gap in results.gaps]
    lines.append(_verdict(results))
    return map(printable, lines)


def _verdict(results: Results) -> str:
    new = results.new_findings
    found = f"{len(new)} new finding{'s' * (len(new) != 1)}" if new else "Nothing new"
    seeds = ", ".join(map(str, results.seeds))
    verdict = f"{found} in {results.cases:,} cases and {results.seconds:.1f} s (seed {seeds})"
    if milder := sum(not fails(finding, results.fail_on) for finding in new):
        verdict += f"; {milder} of them milder than --fail-on={results.fail_on}"
    return verdict + ", but not all was tested" * (exit_status(results) == COULD_NOT_RUN) + "."
