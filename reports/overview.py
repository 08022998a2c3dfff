"""What every rendering says of a run: its verdict, its findings by id, and each operator's standing."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from nnconform.core.results import Finding, Location, OperatorRun, Results
from nnconform.core.tiers import Tier, tier_of
from nnconform.reports.ranking import by_harm

INCOMPLETE = "The run did not finish. This is only what it had found by then."
SECURITY_ADVICE = "Send memory findings to the library's security contact, not to a public tracker."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def state_of(finding: Finding) -> str:
    return "known" if finding.known else "new"


def verdict(results: Results) -> str:
    if new := len(results.new_findings):
        return counted(new, "new finding")
    if not results.cases:
        return "Nothing was tested"
    return "Nothing new" if results.complete else "Nothing new so far"


def totals(results: Results, oracle: str | None = None) -> Counter[str]:
    """New, known and fixed findings, of one oracle or of all."""
    states = [(finding.oracle, state_of(finding)) for finding in results.findings]
    states += [(pin.oracle, pin.state) for pin in results.pins]
    return Counter(state for name, state in states if oracle in (None, name))


def place_text(location: Location) -> str:
    source = location.file and f"{location.file}:{location.line}"
    function = location.function and f"in {location.function}"
    return " ".join(filter(None, [source, function, location.check and f"({location.check})"]))


class Group(NamedTuple):
    """The findings that share an id, one for each oracle that has it."""

    findings: list[Finding]
    """New ones first."""
    tier: Tier

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def variants(self) -> list[list[Finding]]:
        """The findings, with those together that a reader could not tell apart."""
        alike: dict[str, list[Finding]] = {}
        for each in self.findings:
            shown = (each.case, each.observed, each.location, each.typical, each.was, each.reason)
            alike.setdefault(repr((shown, each.poisoned, each.repeatable, each.screened)), []).append(each)
        return list(alike.values())


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """Most harmful first."""
    by_id: dict[str, list[Finding]] = {}
    for finding in by_harm(findings):
        by_id.setdefault(finding.id, []).append(finding)
    return [Group(sorted(same, key=lambda each: each.known), tier_of(same[0])) for same in by_id.values()]


def headline(groups: list[Group], count: int) -> list[Group]:
    """What to read first: new before known, and within a tier, one finding of each operator in turn."""
    turns: Counter[object] = Counter()

    def rank(group: Group) -> tuple[bool, int, int]:
        standing = (group.first.known, list(Tier).index(group.tier))
        turns[standing, group.first.op] += 1
        return (*standing, turns[standing, group.first.op])

    return sorted(groups, key=rank)[:count]


class Cell(NamedTuple):
    state: str
    """new, known, conforming, absent or untested."""
    new: int = 0
    known: int = 0
    reason: str = ""


def matrix(results: Results) -> dict[str, list[Cell]]:
    """For each operator, a cell for each oracle. Only an operator that ran cases can be conforming."""
    found = Counter((each.oracle, each.op, each.known) for each in results.findings)
    tested = {(run.oracle, run.op) for run in results.operators if run.cases}
    names = {run.op for run in results.operators} | {finding.op for finding in results.findings}
    names |= {op for oracle in results.oracles for op in (*oracle.absent, *oracle.untested)}
    rows: dict[str, list[Cell]] = {op: [] for op in sorted(names, key=lambda op: (op.lower(), op))}
    for oracle in results.oracles:
        for op, row in rows.items():
            new, known = found[oracle.name, op, False], found[oracle.name, op, True]
            if new or known:
                row.append(Cell("new" if new else "known", new, known))
            elif op in oracle.absent:
                row.append(Cell("absent"))
            elif op in oracle.untested or (oracle.name, op) not in tested:
                row.append(Cell("untested", reason=oracle.untested.get(op, "no case of it was run")))
            else:
                row.append(Cell("conforming"))
    return rows


def standings(results: Results) -> list[Counter[str]]:
    """For each oracle, how many operators are in each state."""
    rows = matrix(results).values()
    return [Counter(row[column].state for row in rows) for column in range(len(results.oracles))]


def unreached_rules(runs: Iterable[OperatorRun]) -> list[str]:
    return [f"{run.op}/{rule}" for run in runs for rule, count in run.rules.items() if not count]
