"""Adds a run to a baseline, and writes the baseline out."""

import json
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from nnconform.core.results import Remarks, Results
from nnconform.files.baseline import FORMAT, Baseline, Entry, from_results

_FIELD_ORDER = ("id", "oracle", *Remarks.__struct_fields__, "earlier_cases", "case", "observed", "typical")


def updated(old: Baseline, results: Results, *, prune: bool) -> Baseline:
    """The run's findings with the old remarks, and the old entries that it did not show to be gone.

    Only the entries of the run's own oracles change. A library that the baseline had not met gets copies.
    """
    found = from_results(results)
    entries = {(entry.oracle, entry.id): entry for entry in old.entries}
    tested = dict(old.tested)
    for oracle in results.oracles:
        name = oracle.name
        applied = {entry.id: entry for entry in old.applying_to(name, alone=len(results.oracles) == 1)}
        # An entry that names no oracle belongs to the library that the baseline is first updated from.
        owns_unnamed = name != "reference" and set(old.oracles) <= {name}
        for entry in applied.values():
            if not entry.oracle and owns_unnamed:
                del entries["", entry.id]
                entries[name, entry.id] = replace(entry, oracle=name)
            elif entry.op in results.left_out and not old.has_met(name) and name != "reference":
                entries[name, entry.id] = replace(entry, oracle=name)
        for pin in results.pins:
            if prune and pin.oracle == name and pin.state != "skipped":
                entries.pop((name, pin.id), None)
        for entry in (entry for entry in found.entries if entry.oracle == name):
            earlier = applied.get(entry.id, entry).remarks()
            entries[name, entry.id] = replace(entry, **{key: said for key, said in earlier.items() if said})
        lost = {*oracle.absent, *oracle.untested} if prune else set()
        tested[name] = list({*old.operators_of(name), *found.tested[name]} - lost)
    # An operator that the run left out stays unadopted, unless the baseline is new.
    unadopted = set(results.left_out) - old.adopted() if old.entries or old.oracles else set()
    operators = {*old.operators, *found.operators} - unadopted
    return Baseline(list(entries.values()), [*old.oracles, *found.oracles], list(operators), tested)


def to_text(baseline: Baseline) -> str:
    """Stable and made for review: entries in order of id, a field a line."""
    entries = sorted(baseline.entries, key=lambda entry: (entry.id.lower(), entry.oracle))
    head = {
        "format": FORMAT,
        "oracles": sorted(set(baseline.oracles) - {""}),
        "operators": sorted(baseline.operators),
        "tested": {oracle: sorted(ops) for oracle, ops in sorted(baseline.tested.items())},
    }
    lines = _joined(f' "{name}": {json.dumps(value)}' for name, value in head.items())
    return f'{{\n{lines},\n "findings": [\n{_joined(map(_entry_text, entries))}\n ]\n}}\n'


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
