"""What a run should have tested and did not. With any such gap, it is not a pass."""

from collections.abc import Iterator

from nnconform.core.errors import some
from nnconform.core.results import OracleRun, Results


def gaps_in(results: Results) -> list[str]:
    gaps = list(results.unmet)
    for oracle in results.oracles:
        if oracle.lost:
            mend = "If that is meant, update the baseline with --prune, or leave them out with --op."
            gaps.append(f"{oracle.name} has lost {some(oracle.lost)}, which its baseline knows. {mend}")
        runs = [run for run in results.operators if run.oracle == oracle.name]
        if idle := [run.op for run in runs if run.cases == run.unjudged]:
            mend = " Raise --time or --cases, or choose operators with --op."
            gaps.append(
                f"No case of {some(idle)} ran on {oracle.name}.{mend if results.command == 'fuzz' else ''}"
            )
    return gaps


def gaps_in_merge(merged: Results) -> list[str]:
    """One shard may pass alone. A merge speaks for the whole campaign, on each of its oracles."""
    gaps = [gap for oracle in merged.oracles for gap in _missing_shards(merged, oracle)]
    return [*gaps, *gaps_in(merged)]


def _missing_shards(merged: Results, oracle: OracleRun) -> Iterator[str]:
    for total in sorted({total for _, total in merged.shards}):
        wanted = [(index, total) for index in range(1, total + 1)]
        if missing := [f"{index}/{total}" for index, _ in wanted if (index, total) not in oracle.shards]:
            yield f"The merge lacks shard {some(missing)} of {oracle.name}, or holds it unfinished."
