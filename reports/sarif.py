"""A run as SARIF 2.1.0, for code scanning."""

import json
from pathlib import PurePosixPath
from urllib.parse import quote

from nnconform.core.case import Json
from nnconform.core.results import Finding, OracleRun, Results
from nnconform.core.tiers import Tier, tier_of
from nnconform.reports import overview
from nnconform.reports.ranking import by_harm
from nnconform.reports.wording import wording

_LEVELS = {Tier.REFUSED: "warning", Tier.UNCHECKED: "warning", Tier.SCREENED: "note"}


def _message(text: str) -> Json:
    """In SARIF, brackets make links and braces make placeholders."""
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": "".join(escapes.get(char, char) for char in text)}


def _artifact(path: str) -> Json:
    return {"uri": PurePosixPath(path).as_uri() if path.startswith("/") else quote(path)}


def _location(finding: Finding, oracle: OracleRun) -> Json:
    """The source line where a sanitizer or debug information gave one, and otherwise the library."""
    place, signature = finding.location, oracle.signatures.get(finding.op)
    physical: Json = {"artifactLocation": _artifact(place.file if place and place.file else oracle.library)}
    if place and place.file and place.line > 0:
        physical["region"] = {"startLine": place.line}
    function = (place and place.function) or (signature.symbol if signature else finding.op)
    return {"physicalLocation": physical, "logicalLocations": [{"name": function, "kind": "function"}]}


def _rule(finding: Finding) -> Json:
    return {
        "id": finding.id,
        "shortDescription": _message(finding.statement),
        "help": _message(f"{finding.statement} Authority: {finding.authority}."),
        "properties": {"tags": [finding.kind]},
    }


def _result(finding: Finding, oracle: OracleRun, rule_index: int) -> Json:
    case, expected, observed = wording(finding)
    text = f"{case} gives {observed}; expected {expected}. {finding.reason or finding.statement}"
    accepted = {
        "kind": "external",
        "status": "accepted",
        "justification": finding.reason or "In the baseline.",
    }
    return {
        "ruleId": finding.id,
        "ruleIndex": rule_index,
        "level": _LEVELS.get(tier_of(finding), "error"),
        "message": _message(text),
        "locations": [_location(finding, oracle)],
        "partialFingerprints": {"findingId/v1": finding.id},
        "baselineState": "unchanged" if finding.known else "updated" if finding.was else "new",
        "suppressions": [accepted] * finding.known,
        "properties": {"case": finding.case, "expected": finding.expected, "observed": finding.observed},
    }


def _run(results: Results, oracle: OracleRun) -> Json:
    findings = by_harm(finding for finding in results.findings if finding.oracle == oracle.name)
    notes = [overview.INCOMPLETE] * (not results.complete) + results.notes
    notes += [f"{op} was not tested: {reason}" for op, reason in oracle.untested.items()]
    return {
        "tool": {
            "driver": {"name": "nnconform", "version": results.version, "rules": list(map(_rule, findings))}
        },
        "automationDetails": {"id": f"nnconform/{oracle.name}/"},
        "invocations": [
            {
                "executionSuccessful": results.complete,
                "toolExecutionNotifications": [{"level": "warning", "message": _message(n)} for n in notes],
            }
        ],
        "artifacts": [{"location": _artifact(oracle.library), "hashes": {"sha-256": oracle.sha256}}],
        "results": [_result(finding, oracle, index) for index, finding in enumerate(findings)],
    }


def render(results: Results) -> str:
    """One SARIF run for each oracle."""
    runs = [_run(results, oracle) for oracle in results.oracles]
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": runs}, indent=1) + "\n"
