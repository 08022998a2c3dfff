"""A run as SARIF 2.1.0, with every property that GitHub's code scanning requires."""

import hashlib
import json
import linecache
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from nnconform.core.case import Json
from nnconform.core.errors import some
from nnconform.core.results import Finding, OracleRun, Results
from nnconform.core.standing import Fate, Standing
from nnconform.core.tiers import Tier, tier_of
from nnconform.domains import domain_of
from nnconform.reports import builds, overview
from nnconform.reports.ranking import by_harm
from nnconform.reports.wording import baseline_answer, change, earlier_calls, place_text, remarks, wording

_LEVELS = {Tier.REFUSED: "warning", Tier.UNCHECKED: "warning", Tier.SCREENED: "note"}
_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
"""In SARIF, brackets make links and braces make placeholders."""
_LONGEST_DESCRIPTION = 1024


class Repository(NamedTuple):
    """The checkout that the paths are relative to."""

    root: Path
    anchor: str = ""
    """The file in it that takes the findings whose source it does not hold."""

    def find(self, path: str) -> str:
        """The longest ending of the path that is a file here, since a library may be built elsewhere."""
        parts = [part for part in PurePosixPath(path).parts if part != "/"]
        for start in range(len(parts)):
            try:
                file = self.root.joinpath(*parts[start:]).resolve()
                if file.is_file():
                    return file.relative_to(self.root.resolve()).as_posix()
            except (OSError, ValueError):
                continue
        return ""


def _message(text: str, most: int | None = None) -> Json:
    escaped = text.translate(_ESCAPES)
    return {
        "text": escaped if most is None or len(escaped) <= most else text[: most // 2].translate(_ESCAPES)
    }


def _file_and_line(finding: Finding, oracle: OracleRun, repository: Repository) -> tuple[str, int]:
    place = finding.location
    if place and (source := repository.find(place.file)):
        return source, max(place.line, 1)
    if repository.anchor:
        return repository.anchor, 1
    if place and place.file:
        return PurePosixPath(place.file).name, max(place.line, 1)
    return PurePosixPath(oracle.library).name, 1


def _location(finding: Finding, oracle: OracleRun, repository: Repository) -> Json:
    file, line = _file_and_line(finding, oracle, repository)
    width = len(linecache.getline(str(repository.root / file), line).rstrip())
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": max(width, 1) + 1}
    place, signature = finding.location, oracle.signatures.get(finding.op)
    function = (place and place.function) or (signature.symbol if signature else finding.op)
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(file), "uriBaseId": "%SRCROOT%"},
            "region": region,
        },
        "logicalLocations": [{"name": function, "kind": "function"}],
    }


def _rule(finding: Finding) -> Json:
    rule = f"{finding.statement} Authority: {finding.authority}."
    return {
        "id": finding.id,
        "shortDescription": _message(f"{finding.id}: {finding.statement}", _LONGEST_DESCRIPTION),
        "fullDescription": _message(rule, _LONGEST_DESCRIPTION),
        "help": _message(f"{rule} For a reproducer: nnconform repro {finding.id} --from=REPORT"),
        "properties": {"tags": [domain_of(finding.op).name, finding.kind, tier_of(finding).word]},
    }


def _story(finding: Finding) -> str:
    case, expected, observed = wording(finding)
    sentences = [f"{case} gives {observed}; expected {expected}."]
    if finding.was:
        sentences += [finding.statement, change(finding), f"It gave {baseline_answer(finding)}."]
    else:
        sentences.append(finding.reason or finding.statement)
    if finding.earlier_cases:
        sentences.append(
            f"It needs these calls first, in the same process: {some(earlier_calls(finding), 5)}."
        )
    if finding.location:
        sentences.append(f"At {place_text(finding.location)}.")
    return " ".join([*sentences, *remarks(finding)])


def _suppressions(finding: Finding) -> list[Json]:
    if finding.known:
        return [
            {"kind": "external", "status": "accepted", "justification": finding.reason or "In the baseline."}
        ]
    if finding.standing is Standing.UNADOPTED:
        why = f"{overview.UNADOPTED} To adopt them: {overview.ADOPT}"
        return [{"kind": "external", "status": "underReview", "justification": why}]
    return []


def _baseline_state(finding: Finding) -> str:
    if finding.known:
        return "unchanged"
    return "updated" if finding.was and not finding.was_right else "new"


def _result(finding: Finding, oracle: OracleRun, repository: Repository, rule_index: int) -> Json:
    # GitHub tells alerts apart by this hash alone. Made from the id, it outlives edits to the source.
    line_hash = hashlib.sha256(finding.id.encode()).hexdigest()[:16]
    properties = {"case": finding.case, "expected": finding.expected, "observed": finding.observed}
    optional = ("was", "earlier_cases", "reach", "partly_fixed")
    properties |= {name: value for name in optional if (value := getattr(finding, name))}
    return {
        "ruleId": finding.id,
        "ruleIndex": rule_index,
        "level": _LEVELS.get(tier_of(finding), "error"),
        "message": _message(_story(finding)),
        "locations": [_location(finding, oracle, repository)],
        "partialFingerprints": {"primaryLocationLineHash": f"{line_hash}:1", "findingId/v1": finding.id},
        "baselineState": _baseline_state(finding),
        "suppressions": _suppressions(finding),
        "properties": properties,
    }


def _run(results: Results, oracle: OracleRun, findings: list[Finding], repository: Repository) -> Json:
    notes = overview.caveats(results) + results.notes
    notes += [f"{op} was not tested: {reason}" for op, reason in oracle.untested.items()]
    notes += [
        f"{pin.id} is withdrawn: {pin.reason}"
        for pin in results.pins
        if (pin.oracle, pin.state) == (oracle.name, Fate.WITHDRAWN)
    ]
    return {
        "tool": {
            "driver": {"name": "nnconform", "version": results.version, "rules": list(map(_rule, findings))}
        },
        "automationDetails": {"id": f"nnconform/{oracle.name}/"},
        "originalUriBaseIds": {"%SRCROOT%": {"description": {"text": "The root of the repository."}}},
        "invocations": [
            {
                # GitHub refuses the whole upload if this is false. The gaps are among the notifications.
                "executionSuccessful": True,
                "toolExecutionNotifications": [{"level": "warning", "message": _message(n)} for n in notes],
            }
        ],
        "artifacts": [
            {
                "location": {"uri": quote(PurePosixPath(oracle.library).name)},
                "hashes": {"sha-256": oracle.sha256},
            }
        ],
        "results": [_result(finding, oracle, repository, index) for index, finding in enumerate(findings)],
        "properties": {
            "verdict": overview.verdict(results).title,
            "failOn": results.fail_on,
            "shards": results.shards,
            "cases": results.cases,
            "comparisons": results.comparisons,
            "baselineOracle": oracle.baseline_oracle,
            "folded": {fold.id: fold.into for fold in results.folded if fold.oracle == oracle.name},
        },
    }


def render(results: Results, repository: Repository, *, only_new: bool = False) -> str:
    """One SARIF run for each oracle. One without results closes that oracle's old alerts."""
    results = builds.without_unproven_fixes(results)
    findings = by_harm(results.new_findings if only_new else results.findings)
    runs = [
        _run(results, oracle, [each for each in findings if each.oracle == oracle.name], repository)
        for oracle in results.oracles
    ]
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": runs}, indent=1) + "\n"
