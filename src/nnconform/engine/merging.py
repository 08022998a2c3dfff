"""Merges the results of shards, or of any runs on the same libraries."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from nnconform.core.errors import CannotRun
from nnconform.core.results import FileCoverage, Finding, OperatorRun, OracleRun, Results
from nnconform.core.tiers import TIER_WORDS, tier_of
from nnconform.engine.disagreements import smallest_disagreements
from nnconform.engine.evidence import add_runs
from nnconform.engine.totals import Subject
from nnconform.engine.verdict.folding import fold_echoes
from nnconform.engine.verdict.gaps import gaps_in_merge
from nnconform.engine.verdict.of_run import reconcile
from nnconform.files.baseline import is_a_path


def merge(named_runs: Mapping[str, Results]) -> Results:
    """The runs are given by the names of their folders."""
    runs = _under_one_name(list(named_runs.values()))
    oracles: dict[str, OracleRun] = {}
    operators: dict[Subject, OperatorRun] = {}
    found: dict[Subject, list[Finding]] = defaultdict(list)
    for run in runs:
        for oracle in run.oracles:
            oracles[oracle.name] = _merge_oracle(oracles.get(oracle.name, oracle), oracle)
        for part in run.operators:
            empty = OperatorRun(oracle=part.oracle, op=part.op)
            add_runs(operators.setdefault((part.oracle, part.op), empty), part)
        for finding in run.findings:
            found[finding.oracle, finding.op].append(finding)
    findings: list[Finding] = []
    folded = [fold for run in runs for fold in run.folded]
    for group in found.values():
        kept, folds = fold_echoes(group, {each.id for each in group if each.known})
        findings += [_total(each, group) for each in kept]
        folded += folds
    findings, pins = reconcile(findings, [pin for run in runs for pin in run.pins])
    still_found = {(finding.oracle, finding.id) for finding in findings}
    unmet = [
        *(f"The run in {name} did not finish." for name, run in named_runs.items() if _is_unfinished(run)),
        *(gap for run in runs for gap in run.unmet),
    ]
    merged = replace(
        runs[0],
        started=min(run.started for run in runs),
        seconds=max(run.seconds for run in runs),
        seeds=sorted({seed for run in runs for seed in run.seeds}),
        complete=all(run.complete for run in runs),
        stale=False,
        shards=sorted({shard for run in runs for shard in run.shards}),
        left_out=[op for op in runs[0].left_out if all(op in run.left_out for run in runs)],
        unmet=list(dict.fromkeys(unmet)),
        fail_on=max((run.fail_on for run in runs), key=[*TIER_WORDS, ""].index),
        folded=[fold for fold in dict.fromkeys(folded) if (fold.oracle, fold.id) not in still_found],
        cases=sum(run.cases for run in runs),
        comparisons=sum(run.comparisons for run in runs),
        notes=list(dict.fromkeys(note for run in runs for note in run.notes)),
        oracles=list(oracles.values()),
        operators=[run for _, run in sorted(operators.items())],
        findings=sorted(findings, key=lambda finding: (finding.id, finding.oracle)),
        pins=pins,
        disagreements=smallest_disagreements([each for run in runs for each in run.disagreements]),
    )
    return replace(merged, gaps=gaps_in_merge(merged))


def _is_unfinished(run: Results) -> bool:
    """An unfinished shard counts as missing instead, since another run may hold it whole."""
    return not run.complete and not run.shards and not run.stale


def _under_one_name(runs: Sequence[Results]) -> list[Results]:
    """Each machine may have had the same file at another path."""
    first_names: dict[str, str] = {}
    renamed = []
    for run in runs:
        own = [oracle for oracle in run.oracles if is_a_path(oracle.name)]
        names = {oracle.name: first_names.setdefault(oracle.sha256, oracle.name) for oracle in own}
        renamed.append(run.with_oracle_names(names) if len(set(names.values())) == len(names) else run)
    return renamed


def _total(finding: Finding, group: list[Finding]) -> Finding:
    same = [each for each in group if each.id == finding.id]
    # The runs may have had different baselines, and what is new in any of them stays so.
    finding = replace(
        next((each for each in same if not each.known), finding) if finding.known else finding,
        hits=sum(each.hits for each in same),
        first_seen=min(each.first_seen for each in same),
        ordinary=any(each.ordinary for each in same),
        typical=next((each.typical for each in same if each.typical), None),
    )
    return replace(finding, tier=tier_of(finding).word)


def _merge_oracle(first: OracleRun, second: OracleRun) -> OracleRun:
    # The reference is compiled where it runs, so its hash differs from machine to machine.
    if first.sha256 != second.sha256 and first.name != "reference":
        raise CannotRun(
            f"{first.name} is not the same file in all of these runs; compare them with `nnconform diff`"
        )
    coverage = {file.file: file for file in first.coverage}
    for file in second.coverage:
        coverage[file.file] = _missed_by_both(coverage.get(file.file, file), file)
    return replace(
        first,
        shards=sorted({*first.shards, *second.shards}),
        absent=sorted({*first.absent, *second.absent}),
        lost=sorted({*first.lost, *second.lost}),
        untested=first.untested | second.untested,
        signatures=first.signatures | second.signatures,
        coverage=list(coverage.values()),
    )


def _missed_by_both(first: FileCoverage, second: FileCoverage) -> FileCoverage:
    return replace(
        first,
        lines_missed=sorted(set(first.lines_missed) & set(second.lines_missed)),
        branches_missed=sorted(set(first.branches_missed) & set(second.branches_missed)),
    )
