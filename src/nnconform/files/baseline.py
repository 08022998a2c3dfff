"""Baselines: the findings that are already known, the libraries that have them, and how one is read."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from nnconform.core.errors import CannotRun, Invalid, nearest, unknown_name
from nnconform.core.operator import rule_of
from nnconform.core.results import OperatorRun, OracleRun, Results
from nnconform.core.scope import Scope
from nnconform.core.validation import convert
from nnconform.domains import borrowed_rules, domain_of, operators, shared_rules
from nnconform.files import migrations
from nnconform.files.entries import Entry, entry_for, migrate, parse_entry
from nnconform.files.jsonfile import Scanner
from nnconform.files.store import is_our_results, load_results
from nnconform.oracles.native.oracle import RELEASE_NAME
from nnconform.oracles.native.toolchain import HOST

FORMAT = 3
SHIPPED = Path(__file__).parent.parent / "conformance" / "baselines"
_NOT_IN_RELEASES = SHIPPED / "nnacl-d08b96b.json"
"""The faults of what Lite's own builds of NNACL have, and the releases lack."""
_VERSIONED_NAME = re.compile(r"[\w-]+==[\w.+!]+(@\w+)?")


class Build(Struct, forbid_unknown_fields=True):
    """What tells two libraries apart, whatever their paths."""

    machine: str
    sanitizers: list[str] = []


_TOP_FIELDS: dict[str, Any] = {
    "format": int,
    "oracles": list[str],
    "builds": dict[str, Build],
    "operators": list[str],
    "tested": dict[str, list[str]],
    "rules": dict[str, str],
    "unadopted": list[str],
    "findings": list,
}


def is_a_path(oracle: str) -> bool:
    return oracle not in ("", "reference") and not _VERSIONED_NAME.fullmatch(oracle)


class Baseline(Struct):
    entries: list[Entry] = []
    oracles: list[str] = []
    """The oracles that it was taken from, with or without findings."""
    builds: dict[str, Build] = {}
    tested: dict[str, list[str]] = {}
    """The operators that each oracle had."""
    scope: Scope = field(default_factory=Scope)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.oracles, *(entry.oracle for entry in self.entries if entry.oracle)]))

    def names_for(self, oracles: Sequence[OracleRun]) -> dict[str, str]:
        """Its own name for each of a run's oracles. A library stays the same one at another path."""
        names = {oracle.name: oracle.name for oracle in oracles}
        free = [name for name in self.names if is_a_path(name) and name not in names]
        moved = [oracle for oracle in oracles if is_a_path(oracle.name) and oracle.name not in self.names]
        pairs = [(name, oracle) for name in free for oracle in moved if self._could_be(name, oracle)]
        for name, oracle in sorted(pairs, key=lambda pair: -_common_ending(pair[0], pair[1].name)):
            if names[oracle.name] == oracle.name and name not in names.values():
                names[oracle.name] = name
        return names

    def _could_be(self, name: str, oracle: OracleRun) -> bool:
        build = Build(oracle.machine, oracle.sanitizers)
        had = self.operators_of(name)
        has_none_of_them = bool(had) and had <= set(oracle.absent)
        return self.builds.get(name, build) == build and not has_none_of_them

    def applying_to(self, oracle: str, *, alone: bool) -> list[Entry]:
        """An oracle's own entries or, for a library that the baseline has not met, all of them."""
        if oracle in self.names or (oracle == "reference" and not alone):
            own = [entry for entry in self.entries if entry.oracle in (oracle, "")]
            entries = sorted(own, key=lambda entry: not entry.oracle)
        else:
            entries = self.entries
        first_of_each: dict[str, Entry] = {}
        for entry in entries:
            first_of_each.setdefault(entry.id, entry)
        return list(first_of_each.values())

    def operators_of(self, oracle: str) -> set[str]:
        """The operators that this very oracle is known to have had."""
        if oracle in self.tested:
            return set(self.tested[oracle])
        return {entry.op for entry in self.entries if entry.oracle == oracle}


def _common_ending(first: str, second: str) -> int:
    pairs = zip(reversed(PurePath(first).parts), reversed(PurePath(second).parts), strict=False)
    return sum(one == other for one, other in pairs)


def shipped(name: str) -> Baseline | None:
    """The baseline that comes with the suite for a release, such as mindspore==2.10.0 or nnrt==097bd33."""
    if not _VERSIONED_NAME.fullmatch(name):
        return None
    release, _, machine = name.replace("==", "-").partition("@")
    file = SHIPPED / (
        f"{release}-{machine or HOST}.json" if RELEASE_NAME.fullmatch(name) else f"{release}.json"
    )
    if not file.exists():
        return None
    baseline = read(file)
    if name.startswith("mindspore=="):
        baseline.entries += read(_NOT_IN_RELEASES).entries
    return replace(baseline, scope=Scope())


def undefined_in_releases() -> set[str]:
    """The ids that any shipped baseline marks as undefined behaviour."""
    files = (json.loads(file.read_bytes()) for file in SHIPPED.glob("*.json"))
    return {entry["id"] for file in files for entry in file["findings"] if entry.get("undefined")}


def load(choice: str) -> Baseline:
    """What the user wrote after --baseline, unless that is a library."""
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
    if is_our_results(scanner.text):
        return from_results(load_results(path))
    head: dict[str, Any] = {}
    entries: list[Entry] = []
    lines: dict[tuple[str, str], int] = {}
    for line, value in _entry_values(scanner, head):
        try:
            entry = parse_entry(value)
        except Invalid as error:
            raise scanner.error(line, error) from None
        if earlier := lines.get((entry.oracle, entry.id)):
            raise scanner.error(line, f"id: {entry.id} is also on line {earlier}; keep one")
        lines[entry.oracle, entry.id] = line
        entries.append(migrate(entry))
    listed = head.get("operators")
    with_spec = [*listed, *(entry.op for entry in entries)] if listed else None
    rules = {op: names.split() for op, names in head.get("rules", {}).items()}
    scope = migrations.scope_of(
        head.get("format", FORMAT), Scope(with_spec, rules, head.get("unadopted", []))
    )
    return Baseline(entries, head.get("oracles", []), head.get("builds", {}), head.get("tested", {}), scope)


def _entry_values(scanner: Scanner, head: dict[str, Any]) -> Iterator[tuple[int, Any]]:
    """The entries under "findings" or, in a file without that wrapper, each value. `head` gets the rest."""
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
        try:
            head[key] = convert(value, _TOP_FIELDS[key])
        except Invalid as error:
            raise scanner.error(line, f"{key}: {error}") from None
    scanner.expect("")


def from_results(results: Results) -> Baseline:
    try:
        entries = [migrate(entry_for(finding)) for finding in results.findings]
    except Invalid as error:
        raise CannotRun(f"a finding in results.json is damaged: {error}") from None
    tested = {
        oracle.name: [run.op for run in results.operators if run.oracle == oracle.name and run.cases]
        for oracle in results.oracles
    }
    builds = {oracle.name: Build(oracle.machine, oracle.sanitizers) for oracle in results.oracles}
    return Baseline(
        entries, list(tested), builds, tested, migrations.scope_of_run(results) or _scope(results)
    )


def _scope(results: Results) -> Scope:
    named = {*results.left_out, *(run.op for run in results.operators)}
    for oracle in results.oracles:
        named |= {*oracle.absent, *oracle.untested}
    # A run names no operator of a domain that fits none of its oracles.
    unfitting = results.shared_rules.keys() - {domain_of(op).name for op in named}
    with_spec = [op for op in operators() if op in named or domain_of(op).name in unfitting]
    rules: dict[str, set[str]] = {}
    for run in results.operators:
        if run.op in with_spec:
            rules.setdefault(run.op, set()).update(_rules_tested(results, run))
    return Scope(with_spec, {op: sorted(names) for op, names in rules.items()})


def _rules_tested(results: Results, run: OperatorRun) -> list[str]:
    op, domain = operators()[run.op], domain_of(run.op)
    today = {*op.rules, *shared_rules(domain)}
    then = today & {*run.rules, *results.shared_rules.get(domain.name, today)}
    then |= set(borrowed_rules(op))
    return [rule for rule in then if run.rules.get(rule) or not rule_of(op, rule).host_dependent]
