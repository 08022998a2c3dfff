"""Baselines: the findings that are already known, each pinned to a case and the answer observed."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from nnconform.core.case import Json
from nnconform.core.divergence import KINDS
from nnconform.core.errors import CannotRun, Invalid, nearest, unknown_name
from nnconform.core.results import Finding, Remarks, Results
from nnconform.core.validation import convert, known_name
from nnconform.domains import domain_of, find_operator
from nnconform.files.cases import parse_case
from nnconform.files.jsonfile import Scanner
from nnconform.files.store import is_our_results, load_results
from nnconform.oracles.native.oracle import RELEASE_NAME
from nnconform.oracles.native.toolchain import HOST

FORMAT = 1
SHIPPED = Path(__file__).parent.parent / "conformance" / "baselines"
_TOP_FIELDS = ("format", "oracles", "findings")


class PinnedCase(Struct, forbid_unknown_fields=True):
    case: Json
    observed: Json | None = None
    """None where the wrong answer is not repeatable."""


class Entry(Remarks, forbid_unknown_fields=True, kw_only=True):
    id: str
    oracle: str = ""
    case: Json
    observed: Json | None = None
    typical: PinnedCase | None = None
    """A second pin, of a model's size."""

    @property
    def op(self) -> str:
        return self.id.partition("/")[0]


_FIELD_ORDER = ("id", "oracle", *Remarks.__struct_fields__, "case", "observed", "typical")


class Baseline(Struct):
    entries: list[Entry] = []
    oracles: list[str] = []
    """The oracles that it was taken from, with or without findings."""

    def applying_to(self, oracle: str, *, alone: bool) -> list[Entry]:
        """An oracle's own entries or, for a library that the baseline has not met, all of them."""
        met = oracle in self.oracles or any(entry.oracle == oracle for entry in self.entries)
        if met or (oracle == "reference" and not alone):
            return [entry for entry in self.entries if entry.oracle in (oracle, "")]
        return list({entry.id: entry for entry in reversed(self.entries)}.values())[::-1]


def shipped(name: str) -> Baseline | None:
    """The baseline that comes with the suite for a release, such as mindspore==2.10.0 or nnrt==097bd33."""
    if named := RELEASE_NAME.fullmatch(name):
        stem = f"mindspore-{named['version']}-{named['machine'] or HOST}"
    elif re.fullmatch(r"nnrt==\w+", name):
        stem = name.replace("==", "-")
    else:
        return None
    parts = [read(file) for file in sorted(SHIPPED.glob(f"{stem}*.json"))]
    return Baseline([e for part in parts for e in part.entries], parts[0].oracles) if parts else None


def load(choice: str) -> Baseline:
    """What the user wrote after --baseline."""
    if choice in ("none", "reference"):
        return Baseline()
    if found := shipped(choice):
        return found
    if not (path := Path(choice).expanduser()).exists():
        hint = nearest(choice, ("none", "mindspore==2.10.0", "mindspore==2.10.0@aarch64"))
        raise CannotRun(f"the baseline {choice!r} is no file, folder or shipped baseline. {hint}")
    return from_results(load_results(path)) if path.is_dir() else read(path)


def read(path: Path) -> Baseline:
    scanner = Scanner(path)
    if is_our_results(scanner.text[:200]):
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
        if key == "format" and value != FORMAT:
            raise scanner.error(line, f"format: this release reads format {FORMAT}; upgrade nnconform")
        if key == "oracles":
            try:
                baseline.oracles = convert(value, list[str])
            except Invalid as error:
                raise scanner.error(line, f"oracles: {error}") from None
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
    entry.id = domain_of(op.name).current_id("/".join([op.name, *parts[1:]]))
    if domain_of(op.name).withdrawal(entry.id):
        return entry
    parts = entry.id.split("/")
    shared = [name for rules in domain_of(op.name).shared_rules.values() for name in rules]
    rule = known_name(parts[1], {name.lower(): name for name in (*op.rules, *shared)}, "id.rule")
    kind = known_name(parts[2], {name: name for name in KINDS}, "id.kind")
    entry.id = "/".join([op.name, rule, kind, *(part.lower() for part in parts[3:])])
    return entry


def _clean_case(case: Json, field: str) -> Json:
    try:
        return parse_case(case).to_json()
    except Invalid as error:
        raise Invalid(f"{field}: {error}") from None


def _entry_for(finding: Finding) -> Entry:
    typical = finding.typical if finding.repeatable else None
    return Entry(
        id=finding.id,
        oracle=finding.oracle,
        **finding.remarks() | {"screened": finding.screened and not finding.screened_because},
        case=_clean_case(finding.case, "case"),
        observed=finding.observed if finding.repeatable else None,
        typical=PinnedCase(_clean_case(typical.case, "typical.case"), typical.observed) if typical else None,
    )


def from_results(results: Results) -> Baseline:
    try:
        return Baseline(list(map(_entry_for, results.findings)), [oracle.name for oracle in results.oracles])
    except Invalid as error:
        raise CannotRun(f"a finding in results.json is damaged: {error}") from None


def updated(old: Baseline, results: Results, *, prune: bool) -> Baseline:
    """The run's findings with the old reasons, and the old entries that it did not show to be gone."""
    found = from_results(results)
    gone = {(pin.oracle, pin.id) for pin in results.pins if prune and pin.state != "skipped"}
    entries: dict[tuple[str, str], Entry] = {}
    carried: set[int] = set()
    for oracle in found.oracles:
        for entry in old.applying_to(oracle, alone=len(found.oracles) == 1):
            carried.add(id(entry))
            if (oracle, entry.id) not in gone:
                entries[oracle, entry.id] = replace(entry, oracle=oracle)
    for entry in found.entries:
        if earlier := entries.get((entry.oracle, entry.id)):
            entry = replace(entry, **{name: said for name, said in earlier.remarks().items() if said})
        entries[entry.oracle, entry.id] = entry
    others = [entry for entry in old.entries if id(entry) not in carried]
    return Baseline([*entries.values(), *others], [*found.oracles, *(entry.oracle for entry in others)])


def to_text(baseline: Baseline) -> str:
    """Stable and made for review: entries in order of id, a field a line."""
    entries = sorted(baseline.entries, key=lambda entry: (entry.id.lower(), entry.oracle))
    oracles = json.dumps(sorted(set(baseline.oracles) - {""}))
    body = _joined(_entry_text(entry) for entry in entries)
    return f'{{\n "format": {FORMAT},\n "oracles": {oracles},\n "findings": [\n{body}\n ]\n}}\n'


def _entry_text(entry: Entry) -> str:
    typical = entry.typical and {"case": entry.typical.case, "observed": entry.typical.observed}
    fields: Sequence[tuple[str, object]] = [
        (name, typical if name == "typical" else getattr(entry, name)) for name in _FIELD_ORDER
    ]
    lines = (
        f'   "{name}": {json.dumps(value, ensure_ascii=False)}'
        for name, value in fields
        if value or name == "reason"
    )
    return f"  {{\n{_joined(lines)}\n  }}"


def _joined(lines: Iterable[str]) -> str:
    return ",\n".join(lines)
