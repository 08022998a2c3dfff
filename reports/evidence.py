"""The evidence on each operator: its state on each oracle, and the rules that its cases reached."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nnconform.core.results import OperatorRun, Results
from nnconform.core.standing import Fate
from nnconform.domains import DOMAINS, domain_of
from nnconform.reports.causes import STANDINGS, counted_as

OPERATOR_STATES = (*STANDINGS, "conforming", "untested", "absent")


class Evidence(NamedTuple):
    """One operator's run on one oracle."""

    run: OperatorRun
    replayed: list[str]
    """The rules that no generated case reached, but a stored one did, such as a pin."""
    unreached: list[str]


def gather(results: Results, oracle: str | None = None) -> list[Evidence]:
    """Of the operators that ran cases, on one oracle or on all."""
    shown = {(finding.oracle, finding.op, finding.rule) for finding in results.findings}
    for pin in results.pins:
        if pin.state in (Fate.FIXED, Fate.SUPERSEDED):
            rule = pin.id.removeprefix(f"{pin.op}/").partition("/")[0]
            shown.add((pin.oracle, pin.op, rule))
    gathered = []
    for run in results.operators:
        if run.cases and oracle in (None, run.oracle):
            uncounted = [rule for rule, count in run.rules.items() if not count]
            replayed = [rule for rule in uncounted if (run.oracle, run.op, rule) in shown]
            gathered.append(Evidence(run, replayed, [rule for rule in uncounted if rule not in replayed]))
    return gathered


def unreached_rules(gathered: Iterable[Evidence]) -> list[str]:
    return [f"{each.run.op}/{rule}" for each in gathered for rule in each.unreached]


def rules_reached(gathered: list[Evidence]) -> tuple[int, int]:
    """How many rules a case reached on every oracle that ran their operator, and how many there are."""
    rules = {f"{each.run.op}/{rule}" for each in gathered for rule in each.run.rules}
    return len(rules.difference(unreached_rules(gathered))), len(rules)


def rule_counts(run: OperatorRun) -> str:
    return ", ".join(f"{rule} ({count:,})" for rule, count in run.rules.items() if count)


class Cell(NamedTuple):
    """One operator on one oracle."""

    state: str
    """One of OPERATOR_STATES."""
    findings: dict[str, int]
    """By standing."""
    evidence: Evidence | None
    """None if it ran no case."""
    reason: str = ""


def matrix(results: Results) -> dict[str, list[Cell]]:
    """For each operator, a cell for each oracle. Only an operator that ran cases can be conforming."""
    found = Counter((each.oracle, each.op, counted_as(each)) for each in results.findings)
    gathered = {(each.run.oracle, each.run.op): each for each in gather(results)}
    planned = {run.op for run in results.operators} | {finding.op for finding in results.findings}
    names = planned | {op for oracle in results.oracles for op in (*oracle.absent, *oracle.untested)}
    rows: dict[str, list[Cell]] = {op: [] for op in sorted(names, key=lambda op: (op.lower(), op))}
    for oracle in results.oracles:
        for op, row in rows.items():
            counts: dict[str, int] = {
                each: count for each in STANDINGS if (count := found[oracle.name, op, each])
            }
            evidence = gathered.get((oracle.name, op))
            if counts:
                row.append(Cell(next(iter(counts)), counts, evidence))
            elif op in oracle.absent or not (op in planned or op in oracle.untested):
                row.append(Cell("absent", {}, None))
            elif op in oracle.untested or evidence is None:
                row.append(Cell("untested", {}, evidence, oracle.untested.get(op, "no case of it was run")))
            else:
                row.append(Cell("conforming", {}, evidence))
    return rows


def operators_by_state(results: Results) -> list[Counter[str]]:
    """For each oracle, how many operators are in each state."""
    rows = matrix(results).values()
    return [Counter(row[column].state for row in rows) for column in range(len(results.oracles))]


def by_domain(ops: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {domain.name: [] for domain in DOMAINS}
    for op in ops:
        found[domain_of(op).name].append(op)
    return {name: own for name, own in found.items() if own}


def size_ranges(bit_lengths: list[int]) -> Iterator[str]:
    """OperatorRun.sizes as ranges of dims, with neighbours joined."""
    starts = (bits for bits in sorted(set(bit_lengths)) if bits - 1 not in bit_lengths)
    ends = (bits for bits in sorted(set(bit_lengths)) if bits + 1 not in bit_lengths)
    for start, end in zip(starts, ends, strict=True):
        least, most = 2**start // 2, 2**end - 1
        yield str(least) if least == most else f"{least} to {most}"
