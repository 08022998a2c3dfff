"""Baselines: the findings that are already known, each pinned to a case and the answer observed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from nnconform.core.case import Json
from nnconform.core.divergence import KINDS
from nnconform.core.errors import CannotRun, Invalid, nearest, unknown_name
from nnconform.core.operator import STATE_RULE
from nnconform.core.results import Finding, Remarks, Results
from nnconform.core.validation import convert, known_name
from nnconform.domains import domain_of, find_operator, operators
from nnconform.files import format_1
from nnconform.files.cases import parse_case
from nnconform.files.jsonfile import Scanner
from nnconform.files.migrations import current_id, withdrawal
from nnconform.files.store import is_our_results, load_results
from nnconform.oracles.native.oracle import RELEASE_NAME
from nnconform.oracles.native.toolchain import HOST

FORMAT = 2
SHIPPED = Path(__file__).parent.parent / "conformance" / "baselines"
_TOP_FIELDS: dict[str, Any] = {
    "format": int,
    "oracles": list[str],
    "operators": list[str],
    "tested": dict[str, list[str]],
    "findings": list,
}


class PinnedCase(Struct, forbid_unknown_fields=True):
    case: Json
    observed: Json | None = None
    """None where the wrong answer is not repeatable."""


class Entry(Remarks, forbid_unknown_fields=True, kw_only=True):
    id: str
    oracle: str = ""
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


class Baseline(Struct):
    entries: list[Entry] = []
    oracles: list[str] = []
    """The oracles that it was taken from, with or without findings."""
    operators: list[str] = []
    """Those that had a spec when it was written. Format 1 does not say."""
    tested: dict[str, list[str]] = {}
    """The operators that each oracle had."""

    def has_met(self, oracle: str) -> bool:
        return oracle in self.oracles or any(entry.oracle == oracle for entry in self.entries)

    def applying_to(self, oracle: str, *, alone: bool) -> list[Entry]:
        """An oracle's own entries or, for a library that the baseline has not met, all of them."""
        if self.has_met(oracle) or (oracle == "reference" and not alone):
            own = [entry for entry in self.entries if entry.oracle in (oracle, "")]
            entries = sorted(own, key=lambda entry: not entry.oracle)
        else:
            entries = self.entries
        return list({entry.id: entry for entry in reversed(entries)}.values())[::-1]

    def adopted(self) -> set[str]:
        """The operators that it can speak for."""
        return {*format_1.OPERATORS, *self.operators, *(entry.op for entry in self.entries)}

    def could_not_know(self) -> frozenset[str]:
        """The ids that the suite could not report when it was written, though it had their operators."""
        return format_1.LATER_FINDINGS if format_1.OPERATORS.issuperset(self.operators) else frozenset()

    def operators_of(self, oracle: str) -> set[str]:
        """The operators that this very oracle is known to have had."""
        if oracle in self.tested:
            return set(self.tested[oracle])
        return {entry.op for entry in self.entries if entry.oracle == oracle}


def shipped(name: str) -> Baseline | None:
    """The baseline that comes with the suite for a release, such as mindspore==2.10.0 or nnrt==097bd33."""
    if named := RELEASE_NAME.fullmatch(name):
        stem = f"mindspore-{named['version']}-{named['machine'] or HOST}"
    elif re.fullmatch(r"nnrt==\w+", name):
        stem = name.replace("==", "-")
    else:
        return None
    file = SHIPPED / f"{stem}.json"
    return replace(read(file), operators=list(operators())) if file.exists() else None


def load(choice: str) -> Baseline:
    """What the user wrote after --baseline."""
    if choice in ("none", "reference"):
        return Baseline(operators=list(operators()))
    if found := shipped(choice):
        return found
    if not (path := Path(choice).expanduser()).exists():
        hint = nearest(choice, ("none", "mindspore==2.10.0", "mindspore==2.10.0@aarch64"))
        raise CannotRun(f"the baseline {choice!r} is no file, folder or shipped baseline. {hint}")
    return from_results(load_results(path)) if path.is_dir() else read(path)


def read(path: Path) -> Baseline:
    scanner = Scanner(path)
    if is_our_results(scanner.text):
        return from_results(load_results(path))
    baseline = Baseline()
    seen: dict[tuple[str, str], int] = {}
    for line, value in _entry_values(scanner, baseline):
        try:
            entry = _parse_entry(value)
        except Invalid as error:
            raise scanner.error(line, error) from None
        if (entry.oracle, entry.id) in seen:
            raise scanner.error(
                line, f"id: {entry.id} is also on line {seen[entry.oracle, entry.id]}; keep one"
            )
        seen[entry.oracle, entry.id] = line
        entry.id = current_id(entry.id, entry.case)
        baseline.entries.append(entry)
    return baseline


def _entry_values(scanner: Scanner, baseline: Baseline) -> Iterator[tuple[int, Any]]:
    """The entries under "findings" or, in a file without that wrapper, each value."""
    if scanner.first_key() in (None, *Entry.__struct_fields__):
        yield from scanner.values()
        return
    for key in scanner.keys():  # noqa: SIM118
        if key == "findings":
            yield from scanner.array()
            continue
        line, value = scanner.value()
        if key not in _TOP_FIELDS:
            raise scanner.error(line, unknown_name("field of a baseline", str(key), _TOP_FIELDS))
        if key == "format" and value not in range(1, FORMAT + 1):
            raise scanner.error(line, f"format: this release reads up to format {FORMAT}; upgrade nnconform")
        if key in Baseline.__struct_fields__:
            try:
                setattr(baseline, key, convert(value, _TOP_FIELDS[key]))
            except Invalid as error:
                raise scanner.error(line, f"{key}: {error}") from None
    scanner.expect("")


def _parse_entry(value: Any) -> Entry:
    entry = convert(value, Entry)
    entry.case = _clean_case(entry.case, "case")
    if entry.typical:
        entry.typical.case = _clean_case(entry.typical.case, "typical.case")
    op = find_operator(entry.case["op"])
    parts = entry.id.split("/")
    if len(parts) not in (3, 4) or parts[0].lower() != op.name.lower():
        raise Invalid(f"id: expected {op.name}/RULE/KIND, as its case is of {op.name}; got {entry.id[:80]!r}")
    if entry.typical and entry.typical.case["op"] != op.name:
        raise Invalid(f"typical.case.op: expected {op.name}")
    entry.earlier_cases = [_clean_case(case, "earlier_cases") for case in entry.earlier_cases]
    if any(case["op"] != op.name for case in entry.earlier_cases):
        raise Invalid(f"earlier_cases: expected cases of {op.name}")
    domain = domain_of(op.name)
    entry.id = "/".join([op.name, *(part.lower() for part in parts[1:])])
    if withdrawal(entry.id) or current_id(entry.id, entry.case) != entry.id:
        return entry
    shared = [STATE_RULE, *(name for rules in domain.shared_rules.values() for name in rules)]
    rule = known_name(parts[1], {name.lower(): name for name in (*op.rules, *shared)}, "id.rule")
    kind = known_name(parts[2], {name: name for name in KINDS}, "id.kind")
    entry.id = "/".join([op.name, rule, kind, *(part.lower() for part in parts[3:])])
    return entry


def _clean_case(case: Json, name: str) -> Json:
    try:
        return parse_case(case).to_json()
    except Invalid as error:
        raise Invalid(f"{name}: {error}") from None


def _entry_for(finding: Finding) -> Entry:
    typical = finding.typical if finding.repeatable else None
    remarks: Json = finding.remarks() | {"screened": finding.screened and not finding.screened_because}
    return Entry(
        id=current_id(finding.id, finding.case),
        oracle=finding.oracle,
        **remarks,
        earlier_cases=[_clean_case(case, "earlier_cases") for case in finding.earlier_cases],
        case=_clean_case(finding.case, "case"),
        observed=finding.observed if finding.repeatable else None,
        typical=PinnedCase(_clean_case(typical.case, "typical.case"), typical.observed) if typical else None,
    )


def from_results(results: Results) -> Baseline:
    try:
        entries = list(map(_entry_for, results.findings))
    except Invalid as error:
        raise CannotRun(f"a finding in results.json is damaged: {error}") from None
    tested = {
        oracle.name: [run.op for run in results.operators if run.oracle == oracle.name and run.cases]
        for oracle in results.oracles
    }
    absent = (op for oracle in results.oracles for op in oracle.absent)
    with_spec = {*results.left_out, *absent, *(run.op for run in results.operators)}
    return Baseline(entries, list(tested), sorted(with_spec), tested)
