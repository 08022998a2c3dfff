"""Markdown: a run as a CI job's summary, and a finding as a bug report."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from nnconform.core.errors import printable, some
from nnconform.core.results import Example, Finding, OracleRun, Results
from nnconform.core.standing import Fate, Standing
from nnconform.core.tiers import Tier
from nnconform.reports import builds, evidence, overview
from nnconform.reports.causes import STANDINGS, Cause, causes, headline, tally
from nnconform.reports.wording import (
    SECURITY_ADVICE,
    baseline_answer,
    change,
    counted,
    earlier_calls,
    fault,
    place_text,
    remarks,
    wording,
)

T = TypeVar("T")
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
    runs = re.findall("`+", text) if "`" in text else []
    return "`" * max([least, *(len(run) + 1 for run in runs)])


def _code(text: str) -> str:
    fence = _fence(text, 1)
    padding = " " if len(fence) > 1 or not text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def _block(text: str, language: str) -> str:
    return f"{_fence(text, 3)}{language}\n{text.rstrip()}\n{_fence(text, 3)}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_IN_SUMMARY else f"{text[:_LONGEST_IN_SUMMARY]}..."


def _answers(finding: Finding, example: Example | None = None) -> list[tuple[str, str]]:
    rows = list(zip(("Case", "Expected", "Observed"), wording(finding, example), strict=True))
    if example is None:
        rows[:0] = [("First, in the same process", call) for call in earlier_calls(finding)[-_MOST_KNOWN:]]
        if finding.was:
            rows.append(("The baseline's library gave", baseline_answer(finding)))
    return rows


def _bullets(finding: Finding, example: Example | None = None) -> str:
    return "\n".join(f"- {label}: {_code(text)}" for label, text in _answers(finding, example))


def bug_report(finding: Finding, oracle: OracleRun, program: str) -> str:
    """`program` is empty where none shows the finding."""
    parts = [f"# {_text(finding.id)}"]
    if finding.kind == "memory":
        parts.append(f"> **{SECURITY_ADVICE}**")
    parts += map(_text, filter(None, [fault(finding), change(finding)]))
    parts.append(f"**Rule:** {_text(finding.statement)} ({_text(finding.authority)})")
    parts.append(
        f"**Library:** {_code(oracle.name)} for {_text(oracle.machine)}, SHA-256 {_code(oracle.sha256)}"
    )
    if finding.location:
        parts.append(f"**At:** {_code(place_text(finding.location))}")
    parts += ["## The smallest case", _bullets(finding), *map(_text, remarks(finding))]
    if finding.typical:
        parts += ["## A model-sized case", _bullets(finding, finding.typical)]
    parts.append("## To reproduce")
    if program:
        parts += ["Save this as `repro.c`. Its head has the command.", _block(program, "c")]
        parts.append("The same case, for `nnconform check`:")
    else:
        parts.append("No C program shows this. Save these lines, and run them with `nnconform check`:")
    parts.append(_block("\n".join(map(json.dumps, [*finding.earlier_cases, finding.case])), "json"))
    return "\n\n".join(parts) + "\n"


def _limited(heading: str, items: Sequence[T], text: Callable[[T], str], most: int) -> Iterator[str]:
    if items:
        yield f"### {heading}"
        yield "\n".join(map(text, items[:most]))
    if len(items) > most:
        yield f"The report has {len(items) - most:,} more."


def _name_item(name: str) -> str:
    return f"- {_code(_short(name))}"


def _prose_item(text: str) -> str:
    return f"- {_text(_short(text))}"


def _cause_item(cause: Cause) -> str:
    first, oracles = cause.first, ", ".join(each.oracle for each in cause.groups[0].findings)
    rows = _answers(first) + ([("At", place_text(first.location))] if first.location else [])
    lines = [f"- {label}: {_code(_short(text))}" for label, text in rows]
    lines += map(_prose_item, filter(None, [change(first), *remarks(first)]))
    if others := [group.first.id for group in cause.groups[1:]]:
        lines.append(f"- Of the same cause, {_code(_short(cause.title))}: {_code(_short(some(others, 3)))}")
    gist = _text(_short(fault(first)))
    return "\n   ".join([f"1. {_code(_short(first.id))} on {_code(_short(oracles))}: {gist}", *lines])


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heads, ["---", *["--:"] * (len(heads) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _causes_table(found: list[Cause]) -> str:
    def cell(tier: Tier | None, domain: str) -> str:
        total, new = tally(found, tier, domain)
        if not new:
            return str(total)
        return f"**{new} new**" if new == total else f"{total} (**{new} new**)"

    domains = list(evidence.by_domain(group.first.op for cause in found for group in cause.groups))
    tiers = [tier for tier in Tier if tally(found, tier).total]
    rows = [
        [tier.value if tier else "All", *(cell(tier, name) for name in domains)] for tier in (*tiers, None)
    ]
    return _table(["Causes", *domains], rows)


def _oracles_table(results: Results) -> str:
    rows = []
    for oracle, standing in zip(results.oracles, evidence.operators_by_state(results), strict=True):
        totals = overview.totals(results, oracle.name)
        counts = [totals[Standing.NEW], totals[Standing.KNOWN], totals[Fate.FIXED]]
        rows.append([_text(_short(oracle.name)), *counts, *(standing[state] for state in _OPERATOR_STATES)])
    return _table(["Oracle", "New", "Known", "Fixed", "Operators conforming", "Untested", "Absent"], rows)


def _notes(results: Results) -> Iterator[str]:
    yield from results.notes
    for oracle in results.oracles:
        if overview.totals(results, oracle.name)[Standing.KNOWN]:
            yield f"{oracle.name}: {overview.comparison_text(oracle)}"
        if oracle.edges:
            yield f"{oracle.name}: the campaign reached {counted(oracle.edges[-1][1], 'edge')}."
    if results.folded:
        yield f"Folded into findings that explain them: {counted(len(results.folded), 'divergence')}."


def summary(results: Results) -> str:
    """Its size is bounded, since GitHub drops a job summary of more than 1 MiB."""
    results = builds.without_unproven_fixes(results)
    verdict, found = overview.verdict(results), headline(causes(results.findings))
    new, known, unadopted = ([cause for cause in found if cause.standing is each] for each in STANDINGS)
    parts = [SIGNATURE, f"## nnconform: {_text(_short(verdict.title))}", _text(_short(verdict.reason))]
    parts += [f"> **{_text(_short(each))}**" for each in overview.caveats(results)[:_MOST_LISTED]]
    parts.append(_short(f"{overview.effort(results)}, {overview.origin(results)}."))
    if new or known:
        parts.append(_causes_table(new + known))
    parts.append(_oracles_table(results))
    if known:
        parts.append(overview.KNOWN)
    parts += _limited("Notes", list(_notes(results)), _prose_item, _MOST_LISTED)
    parts += _limited("New, most harmful first", new, _cause_item, _MOST_NEW)
    parts += _limited("Not adopted yet", unadopted, _cause_item, _MOST_KNOWN)
    if unadopted:
        parts.append(f"{overview.UNADOPTED} To adopt them: `{overview.ADOPT}`")
    partly_fixed = [f"{each.id} on {each.oracle}" for each in results.findings if each.partly_fixed]
    parts += _limited(overview.PARTLY_FIXED, partly_fixed, _name_item, _MOST_LISTED)
    pins = builds.pins_by_fate(results)
    for fate in (Fate.FIXED, builds.OTHER_MACHINE, Fate.WITHDRAWN):
        names = [f"{pin.id} on {pin.oracle}" for pin in pins[fate]]
        parts += _limited(builds.FATE_HEADINGS[fate], names, _name_item, _MOST_LISTED)
    disagreements = [f"{each.op}/{each.rule}" for each in results.disagreements]
    parts += _limited("Where the builds disagree", disagreements, _name_item, _MOST_LISTED)
    parts += _limited("Known, most harmful first", known, _cause_item, _MOST_KNOWN)
    return "\n\n".join(parts) + "\n"
