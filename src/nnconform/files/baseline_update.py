"""Adds a run to a baseline, and writes the baseline out."""

import json
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from nnconform.core.results import OracleRun, Remarks, Results
from nnconform.core.scope import Scope
from nnconform.core.standing import Fate
from nnconform.domains import operators
from nnconform.files.baseline import FORMAT, Baseline, from_results
from nnconform.files.entries import Entry, with_note_of

_FIELD_ORDER = (
    "id",
    "oracle",
    "withdrawn",
    *Remarks.__struct_fields__,
    "earlier_cases",
    "case",
    "observed",
    "typical",
)
_Entries = dict[tuple[str, str], Entry]
"""By oracle and id."""


def updated(old: Baseline, results: Results, *, prune: bool) -> Baseline:
    """The run's findings with the old remarks, and the old entries that it did not show to be gone.

    The run's oracles must have the baseline's names for them. Only their entries change.
    """
    found = from_results(results)
    entries = {(entry.oracle, entry.id): entry for entry in old.entries}
    tested = dict(old.tested)
    for oracle in results.oracles:
        name = oracle.name
        applied = {entry.id: entry for entry in old.applying_to(name, alone=len(results.oracles) == 1)}
        _take_over(entries, old, oracle, applied.values(), results.left_out)
        for pin in results.pins:
            if prune and pin.oracle == name and pin.state is not Fate.SKIPPED:
                entries.pop((name, pin.id), None)
        for entry in found.entries:
            if entry.oracle == name:
                entries[name, entry.id] = _with_users_words(entry, applied.get(entry.id, entry))
        lost = {*oracle.absent, *oracle.untested} if prune else set()
        tested[name] = list({*old.operators_of(name), *found.tested[name]} - lost)
    scope = _widened(old, found, results, tested) if old.entries or old.oracles else found.scope
    return Baseline(
        list(entries.values()), [*old.oracles, *found.oracles], old.builds | found.builds, tested, scope
    )


def _take_over(
    entries: _Entries, old: Baseline, oracle: OracleRun, applied: Iterable[Entry], left_out: list[str]
) -> None:
    """Gives an oracle the entries that applied to it without being its own, where the run cannot."""
    if oracle.name == "reference":
        return
    for entry in applied:
        # An entry that names no oracle belongs to the library that the baseline is first updated from.
        if not entry.oracle and set(old.oracles) <= {oracle.name}:
            entries.pop(("", entry.id), None)
            entries[oracle.name, entry.id] = replace(entry, oracle=oracle.name)
        elif entry.op in left_out and oracle.name not in old.names:
            entries[oracle.name, entry.id] = replace(entry, oracle=oracle.name)


def _with_users_words(entry: Entry, earlier: Entry) -> Entry:
    entry = replace(entry, **{name: said for name, said in earlier.remarks().items() if said})
    entry.case = with_note_of(earlier.case, entry.case)
    if earlier.typical and entry.typical:
        entry.typical = replace(entry.typical, case=with_note_of(earlier.typical.case, entry.typical.case))
    elif earlier.typical and "note" in earlier.typical.case:
        entry.typical = earlier.typical
    for index, case in enumerate(earlier.earlier_cases[: len(entry.earlier_cases)]):
        entry.earlier_cases[index] = with_note_of(case, entry.earlier_cases[index])
    return entry


def _widened(old: Baseline, found: Baseline, results: Results, tested: dict[str, list[str]]) -> Scope:
    """The run adopts the rules of the operators that it tested. One that it left out stays as it was."""
    ran = {op for ops in found.tested.values() for op in ops}
    adopted = [op for op in operators() if found.scope.has_operator(op) and op not in results.left_out]
    rules = {
        op: names
        for op, names in old.scope.rules.items()
        if op in results.left_out or any(op in ops for ops in tested.values())
    }
    for op in ran & found.scope.rules.keys():
        rules[op] = sorted({*rules.get(op, ()), *found.scope.rules[op]})
    later = [
        each
        for each in old.scope.later_findings
        if each.partition("/")[0] not in ran or not found.scope.includes(each)
    ]
    return Scope([op for op in operators() if old.scope.has_operator(op) or op in adopted], rules, later)


def to_text(baseline: Baseline) -> str:
    """Stable and made for review: entries in order of id, a field a line."""
    scope = baseline.scope
    head = {
        "format": FORMAT,
        "oracles": sorted(set(baseline.oracles) - {""}),
        "builds": msgspec.to_builtins(baseline.builds, order="sorted"),
        "operators": sorted(filter(scope.has_operator, operators())),
        "tested": {oracle: sorted(ops) for oracle, ops in sorted(baseline.tested.items())},
        "unadopted": sorted(scope.later_findings),
    }
    fields = [
        f' "{name}": {json.dumps(value)}' for name, value in head.items() if value or name != "unadopted"
    ]
    entries = sorted(baseline.entries, key=lambda entry: (entry.id.lower(), entry.oracle))
    fields.append(f' "findings": [\n{_joined(map(_entry_text, entries))}\n ]')
    rules = (
        f"  {json.dumps(op)}: {json.dumps(' '.join(sorted(names)))}"
        for op, names in sorted(scope.rules.items())
    )
    fields.append(f' "rules": {{\n{_joined(rules)}\n }}')
    return f"{{\n{_joined(fields)}\n}}\n"


def _entry_text(entry: Entry) -> str:
    fields = msgspec.to_builtins(entry)
    shown = (name for name in _FIELD_ORDER if fields[name] or name == "reason")
    lines = (f'   "{name}": {json.dumps(fields[name], ensure_ascii=False)}' for name in shown)
    return f"  {{\n{_joined(lines)}\n  }}"


def _joined(lines: Iterable[str]) -> str:
    return ",\n".join(lines)
