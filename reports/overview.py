"""What every rendering says of a run: its verdict, what limits it, and each operator's standing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nnconform.core.errors import NEW_FINDINGS, NOTHING_NEW, some
from nnconform.core.results import OperatorRun, OracleRun, Results
from nnconform.core.tiers import exit_status, fails
from nnconform.domains import DOMAINS, domain_of
from nnconform.reports.causes import STATES, count_causes, state_of
from nnconform.reports.wording import counted

INCOMPLETE = "The run did not finish. This is only what it had found by then."
KNOWN = "Known findings are real faults that the baseline lists. They do not fail a run."
UNADOPTED = "The baseline is older than these operators' specs, so their findings fail nothing yet."
ADOPT = "nnconform baseline REPORT --output=BASELINE"
PIN_HEADINGS = {
    "fixed": "Fixed: the pinned case now conforms",
    "superseded": "Not fixed: the pinned case is now wrong under another id",
    "skipped": "Not checked: the pinned case could not be run",
    "withdrawn": "Withdrawn: the suite no longer holds it to be a fault",
}
OPERATOR_STATES = (*STATES, "conforming", "untested", "absent")


class Verdict(NamedTuple):
    title: str
    tone: str
    """good, bad or unsure."""
    reason: str


def verdict(results: Results) -> Verdict:
    status, new = exit_status(results), results.new_findings
    failing = [finding for finding in new if fails(finding, results.fail_on)]
    milder = len(new) - len(failing)
    allowed = f"--fail-on={results.fail_on} lets {counted(milder, 'milder new finding')} pass." * bool(milder)
    if status == NEW_FINDINGS:
        found = f"{counted(len(failing), 'new finding')}, from {counted(count_causes(failing), 'cause')}."
        return Verdict("Failed", "bad", f"{found} {allowed}".strip())
    if not results.cases:
        return Verdict("Not a pass", "unsure", "Nothing was tested.")
    if status != NOTHING_NEW or not results.complete:
        return Verdict("Not a pass", "unsure", f"Part of what was asked for did not run. {allowed}".strip())
    reason = allowed or "Nothing is worse than the baseline."
    if results.left_out:
        tested = sorted({run.op for run in results.operators if run.cases})
        scope = tested[0] if len(tested) == 1 else counted(len(tested), "operator")
        return Verdict(f"Passed for {scope} only", "unsure", reason)
    return Verdict("Passed", "good", reason if results.findings else "No case showed a fault.")


def caveats(results: Results) -> list[str]:
    """What the verdict does not cover, a sentence each."""
    lines = [INCOMPLETE] * (not results.complete) + results.gaps
    if names := results.left_out:
        lines.append(f"This run left out {counted(len(names), 'other operator')}: {some(names, 5)}.")
    if any(sum(of == count for _, of in set(results.shards)) < count for _, count in results.shards):
        lines.append(f"This is part of a campaign: {shards_text(results)}.")
    return lines


def shards_text(results: Results) -> str:
    names = [f"{number}/{count}" for number, count in sorted(results.shards)]
    return f"shard{'s' * (len(names) > 1)} {some(names, 20)}"


def comparison_text(oracle: OracleRun) -> str:
    """How a new fault would have been told from a known one of the same id."""
    if oracle.baseline_oracle:
        return f"Cases under known ids were also run on {oracle.baseline_oracle}, and compared."
    return "Only the pinned cases were compared, so a new fault under a known id can pass."


def totals(results: Results, oracle: str | None = None) -> Counter[str]:
    """Findings and pins by state, of one oracle or of all."""
    states = [(finding.oracle, state_of(finding)) for finding in results.findings]
    states += [(pin.oracle, pin.state) for pin in results.pins]
    return Counter(state for name, state in states if oracle in (None, name))


class Cell(NamedTuple):
    """One operator on one oracle."""

    state: str
    """One of OPERATOR_STATES."""
    findings: dict[str, int]
    """By state."""
    run: OperatorRun | None
    """None if it ran no case."""
    reason: str = ""


def matrix(results: Results) -> dict[str, list[Cell]]:
    """For each operator, a cell for each oracle. Only an operator that ran cases can be conforming."""
    found = Counter((each.oracle, each.op, state_of(each)) for each in results.findings)
    runs = {(run.oracle, run.op): run for run in results.operators if run.cases}
    planned = {run.op for run in results.operators} | {finding.op for finding in results.findings}
    names = planned | {op for oracle in results.oracles for op in (*oracle.absent, *oracle.untested)}
    rows: dict[str, list[Cell]] = {op: [] for op in sorted(names, key=lambda op: (op.lower(), op))}
    for oracle in results.oracles:
        for op, row in rows.items():
            counts = {state: count for state in STATES if (count := found[oracle.name, op, state])}
            run = runs.get((oracle.name, op))
            if counts:
                row.append(Cell(next(iter(counts)), counts, run))
            elif op in oracle.absent or not (op in planned or op in oracle.untested):
                row.append(Cell("absent", {}, None))
            elif op in oracle.untested or run is None:
                row.append(Cell("untested", {}, run, oracle.untested.get(op, "no case of it was run")))
            else:
                row.append(Cell("conforming", {}, run))
    return rows


def standings(results: Results) -> list[Counter[str]]:
    """For each oracle, how many operators are in each state."""
    rows = matrix(results).values()
    return [Counter(row[column].state for row in rows) for column in range(len(results.oracles))]


def by_domain(ops: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {domain.name: [] for domain in DOMAINS}
    for op in ops:
        found[domain_of(op).name].append(op)
    return {name: own for name, own in found.items() if own}


def rules_reached(runs: Iterable[OperatorRun | None]) -> tuple[int, int]:
    """How many rules a case reached on every oracle that ran their operator, and how many there are."""
    counts = [((run.op, rule), count) for run in runs if run for rule, count in run.rules.items()]
    rules = {rule for rule, _ in counts}
    return len(rules - {rule for rule, count in counts if not count}), len(rules)


def rule_counts(run: OperatorRun) -> str:
    return ", ".join(f"{rule} ({count:,})" for rule, count in run.rules.items() if count)


def unreached_rules(runs: Iterable[OperatorRun]) -> list[str]:
    return [f"{run.op}/{rule}" for run in runs for rule, count in run.rules.items() if not count]


def size_ranges(bit_lengths: list[int]) -> Iterator[str]:
    """OperatorRun.sizes as ranges of dims, with neighbours joined."""
    starts = (bits for bits in sorted(set(bit_lengths)) if bits - 1 not in bit_lengths)
    ends = (bits for bits in sorted(set(bit_lengths)) if bits + 1 not in bit_lengths)
    for start, end in zip(starts, ends, strict=True):
        least, most = 2**start // 2, 2**end - 1
        yield str(least) if least == most else f"{least} to {most}"
