"""Markdown: a run as a CI job's summary, and a finding as a bug report."""

import json
import re
from collections.abc import Iterable, Iterator

from nnconform.core.errors import printable
from nnconform.core.results import Example, Finding, OracleRun, Results
from nnconform.reports import overview
from nnconform.reports.wording import wording

SIGNATURE = "<!-- A summary by nnconform -->"
_MOST_NEW, _MOST_KNOWN, _MOST_LISTED = 50, 10, 30
_LONGEST_IN_SUMMARY = 400
_OPERATOR_STATES = ("conforming", "untested", "absent")


def _text(text: str) -> str:
    """Prose that can start no markup, link or mention."""
    escaped = re.sub(
        r"[\\`*_\[\]<>|~#&$!]|^[-+=]|(?<=\d)[.)](?= )|:(?=\S)|(?<=www)\.", r"\\\g<0>", printable(text)
    )
    return escaped.replace("@", "@&#8203;")


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    fence = _fence(text, 1)
    padding = " " * (len(fence) > 1 or not text)
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def _block(text: str, language: str) -> str:
    return f"{_fence(text, 3)}{language}\n{text.rstrip()}\n{_fence(text, 3)}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_IN_SUMMARY else f"{text[:_LONGEST_IN_SUMMARY]}..."


def _answers(finding: Finding, example: Example | None = None) -> dict[str, str]:
    return dict(zip(("Case", "Expected", "Observed"), wording(finding, example), strict=True))


def _bullets(finding: Finding, example: Example | None = None) -> str:
    return "\n".join(f"- {label}: {_code(text)}" for label, text in _answers(finding, example).items())


def bug_report(finding: Finding, oracle: OracleRun, program: str) -> str:
    parts = [f"# {_text(finding.id)}"]
    if finding.kind == "memory":
        parts.append(f"> **{overview.SECURITY_ADVICE}**")
    parts += filter(None, [_text(finding.reason)])
    parts.append(f"**Rule:** {_text(finding.statement)} ({_text(finding.authority)})")
    parts.append(
        f"**Library:** {_code(oracle.name)} for {_text(oracle.machine)}, SHA-256 {_code(oracle.sha256)}"
    )
    if finding.location:
        parts.append(f"**At:** {_code(overview.place_text(finding.location))}")
    parts += ["## The smallest case", _bullets(finding)]
    if finding.poisoned:
        parts.append("It shows when unused shape slots and stack memory are not zero.")
    if finding.screened:
        parts.append("The model loader refuses such input first, so only a direct caller meets this.")
    if finding.typical:
        parts += ["## A model-sized case", _bullets(finding, finding.typical)]
    parts += ["## To reproduce", "Save this as `repro.c`. Its head has the command.", _block(program, "c")]
    parts += ["The same case, for `nnconform check`:", _block(json.dumps(finding.case), "json")]
    return "\n\n".join(parts) + "\n"


def _limited(heading: str, items: list[str], most: int) -> Iterator[str]:
    if items:
        yield f"### {heading}"
        yield "\n".join(items[:most])
    if len(items) > most:
        yield f"The report has {len(items) - most:,} more."


def _finding_items(findings: Iterable[Finding]) -> list[str]:
    items = []
    groups = overview.grouped(findings)
    for group in overview.headline(groups, len(groups)):
        first, oracles = group.first, ", ".join(each.oracle for each in group.findings)
        gist = _text(_short(first.reason or first.statement))
        items.append(
            f"1. {_code(_short(first.id))} on {_code(_short(oracles))}: {gist}"
            + "".join(f"\n   - {label}: {_code(_short(text))}" for label, text in _answers(first).items())
        )
    return items


def summary(results: Results) -> str:
    """Its size is bounded, since GitHub drops a job summary of more than 1 MiB."""
    parts = [SIGNATURE, f"## nnconform: {overview.verdict(results)}"]
    parts += [f"> **{overview.INCOMPLETE}**"] * (not results.complete)
    seeds = _short(", ".join(map(str, results.seeds)))
    parts.append(f"{overview.counted(results.cases, 'case')} in {results.seconds:.0f} s, seed {seeds}.")
    table = [
        "| Oracle | New | Known | Fixed | Operators conforming | Untested | Absent |",
        "|---" + "|--:" * 6 + "|",
    ]
    for oracle, standing in zip(results.oracles, overview.standings(results), strict=True):
        totals = overview.totals(results, oracle.name)
        counts = [totals[state] for state in ("new", "known", "fixed")]
        counts += [standing[state] for state in _OPERATOR_STATES]
        table.append(f"| {_text(_short(oracle.name))} | {' | '.join(map(str, counts))} |")
    parts.append("\n".join(table))
    fixed = [f"- {_code(_short(f'{p.id} on {p.oracle}'))}" for p in results.pins if p.state == "fixed"]
    disagreements = [f"- {_code(_short(f'{each.op}/{each.rule}'))}" for each in results.disagreements]
    known = [finding for finding in results.findings if finding.known]
    parts += _limited("Notes", [f"- {_text(_short(note))}" for note in results.notes], _MOST_LISTED)
    parts += _limited("New, most harmful first", _finding_items(results.new_findings), _MOST_NEW)
    parts += _limited("Fixed", fixed, _MOST_LISTED)
    parts += _limited("Where the builds disagree", disagreements, _MOST_LISTED)
    parts += _limited("Known, most harmful first", _finding_items(known), _MOST_KNOWN)
    return "\n\n".join(parts) + "\n"
