"""A baseline's entries: known findings, each pinned to a case and the answer observed."""

from typing import Any

from msgspec import Struct, field

from nnconform.core.case import Json
from nnconform.core.divergence import KINDS
from nnconform.core.errors import Invalid
from nnconform.core.results import Finding, Remarks
from nnconform.core.validation import convert, known_name
from nnconform.domains import borrowed_rules, domain_of, find_operator, shared_rules
from nnconform.files.cases import parse_case
from nnconform.files.migrations import current_id, withdrawal


class PinnedCase(Struct, forbid_unknown_fields=True):
    case: Json
    observed: Json | None = None
    """None where the wrong answer is not repeatable."""


class Entry(Remarks, forbid_unknown_fields=True, kw_only=True):
    id: str
    oracle: str = ""
    withdrawn: str = ""
    """Why the suite no longer reports this id, if it does not."""
    earlier_cases: list[Json] = field(default_factory=list)
    case: Json
    observed: Json | None = None
    typical: PinnedCase | None = None
    """A second pin, of a model's size."""

    @property
    def op(self) -> str:
        return self.id.partition("/")[0]

    @property
    def rule(self) -> str:
        return self.id.split("/")[1]

    @property
    def kind(self) -> str:
        return self.id.split("/")[2]

    @property
    def needs_sanitizer(self) -> bool:
        return self.id.count("/") == 3


def parse_entry(value: Any) -> Entry:
    """With its id as it was stored, but properly spelt. Raises Invalid."""
    entry = convert(value, Entry)
    entry.case = _clean_case(entry.case, "case")
    if entry.typical:
        entry.typical.case = _clean_case(entry.typical.case, "typical.case")
    entry.earlier_cases = [_clean_case(case, "earlier_cases") for case in entry.earlier_cases]
    op = find_operator(entry.case["op"])
    name, *parts = entry.id.lower().split("/")
    if len(parts) not in (2, 3) or name != op.name.lower():
        raise Invalid(f"id: expected {op.name}/RULE/KIND, as its case is of {op.name}; got {entry.id[:80]!r}")
    if entry.typical and entry.typical.case["op"] != op.name:
        raise Invalid(f"typical.case.op: expected {op.name}")
    if any(case["op"] != op.name for case in entry.earlier_cases):
        raise Invalid(f"earlier_cases: expected cases of {op.name}")
    entry.id = "/".join([op.name, *parts])
    if not withdrawal(entry.id) and current_id(entry.id, entry.case) == entry.id:
        rules = (*op.rules, *shared_rules(domain_of(op.name)), *borrowed_rules(op))
        rule = known_name(parts[0], {each.lower(): each for each in rules}, "id.rule")
        kind = known_name(parts[1], {each: each for each in KINDS}, "id.kind")
        entry.id = "/".join([op.name, rule, kind, *parts[2:]])
    return entry


def entry_for(finding: Finding) -> Entry:
    typical = finding.typical if finding.repeatable else None
    remarks: Json = finding.remarks() | {"screened": finding.screened and not finding.screened_because}
    return Entry(
        id=finding.id,
        oracle=finding.oracle,
        **remarks,
        earlier_cases=[_clean_case(case, "earlier_cases") for case in finding.earlier_cases],
        case=_clean_case(finding.case, "case"),
        observed=finding.observed if finding.repeatable else None,
        typical=PinnedCase(_clean_case(typical.case, "typical.case"), typical.observed) if typical else None,
    )


def migrate(entry: Entry) -> Entry:
    entry.withdrawn, entry.id = withdrawal(entry.id), current_id(entry.id, entry.case)
    return entry


def with_note_of(source: Json, case: Json) -> Json:
    """A case's note is the user's, and no parsed case holds it."""
    return case | {"note": source["note"]} if "note" in source else case


def _clean_case(case: Json, name: str) -> Json:
    try:
        return with_note_of(case, parse_case(case).to_json())
    except Invalid as error:
        raise Invalid(f"{name}: {error}") from None
