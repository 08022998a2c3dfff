"""Merges the results of shards, or of any runs on the same libraries."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from nnconform.core.errors import CannotRun
from nnconform.core.results import FileCoverage, Finding, OperatorRun, OracleRun, Results
from nnconform.core.tiers import TIER_WORDS, tier_of
from nnconform.engine.disagreements import smallest_disagreements
from nnconform.engine.evidence import add_runs
from nnconform.engine.folding import fold_echoes
from nnconform.engine.gaps import gaps_in, missing_shards
from nnconform.engine.totals import Subject


def merge(runs: Sequence[Results]) -> Results:
    oracles: dict[str, OracleRun] = {}
    operators: dict[Subject, OperatorRun] = {}
    found: dict[Subject, list[Finding]] = defaultdict(list)
    for run in runs:
        for oracle in run.oracles:
            oracles[oracle.name] = _merge_oracle(oracles.get(oracle.name, oracle), oracle)
        for part in run.operators:
            add_runs(
                operators.setdefault((part.oracle, part.op), OperatorRun(oracle=part.oracle, op=part.op)),
                part,
            )
        for finding in run.findings:
            found[finding.oracle, finding.op].append(finding)
    findings: list[Finding] = []
    folded = [fold for run in runs for fold in run.folded]
    for group in found.values():
        kept, folds = fold_echoes(group)
        findings += [_total(each, group) for each in kept]
        folded += folds
    still_found = {(finding.oracle, finding.id) for finding in findings}
    pins = {(pin.oracle, pin.id): pin for run in runs for pin in run.pins}
    merged = replace(
        runs[0],
        started=min(run.started for run in runs),
        seconds=max(run.seconds for run in runs),
        seeds=sorted({seed for run in runs for seed in run.seeds}),
        complete=all(run.complete for run in runs),
        shards=sorted({shard for run in runs for shard in run.shards}),
        left_out=[op for op in runs[0].left_out if all(op in run.left_out for run in runs)],
        fail_on=max((run.fail_on for run in runs), key=[*TIER_WORDS, ""].index),
        folded=[fold for fold in dict.fromkeys(folded) if (fold.oracle, fold.id) not in still_found],
        cases=sum(run.cases for run in runs),
        notes=list(dict.fromkeys(note for run in runs for note in run.notes)),
        oracles=list(oracles.values()),
        operators=[run for _, run in sorted(operators.items())],
        findings=sorted(findings, key=lambda finding: (finding.id, finding.oracle)),
        pins=[pin for key, pin in pins.items() if key not in still_found],
        disagreements=smallest_disagreements([each for run in runs for each in run.disagreements]),
    )
    merged.gaps = [*missing_shards(merged), *gaps_in(merged)]
    return merged


def _total(finding: Finding, group: list[Finding]) -> Finding:
    same = [each for each in group if each.id == finding.id]
    finding = replace(
        finding if not finding.known else next((each for each in same if not each.known), finding),
        hits=sum(each.hits for each in same),
        first_seen=min(each.first_seen for each in same),
        ordinary=any(each.ordinary for each in same),
        typical=next((each.typical for each in same if each.typical), None),
    )
    finding.tier = tier_of(finding).word
    return finding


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
