"""What a run should have tested and did not. With any such gap, it is not a pass."""

from collections.abc import Iterator

from nnconform.core.errors import some
from nnconform.core.results import Results


def gaps_in(results: Results) -> list[str]:
    return [*_lost_operators(results), *_operators_without_cases(results)]


def _lost_operators(results: Results) -> Iterator[str]:
    for oracle in results.oracles:
        if oracle.lost:
            yield (
                f"{oracle.name} has lost {some(oracle.lost)}, which its baseline knows. "
                "If that is meant, update the baseline with --prune."
            )


def _operators_without_cases(results: Results) -> Iterator[str]:
    advice = " Raise --time or --cases, or choose operators with --op." * (results.command == "fuzz")
    for oracle in results.oracles:
        if idle := [
            run.op for run in results.operators if run.oracle == oracle.name and run.cases == run.unjudged
        ]:
            yield f"No case of {some(idle)} ran on {oracle.name}.{advice}"


def missing_shards(results: Results) -> Iterator[str]:
    for total in sorted({total for _, total in results.shards}):
        held = {index for index, of in results.shards if of == total}
        if missing := [f"{index}/{total}" for index in range(1, total + 1) if index not in held]:
            yield f"The merge lacks shard {some(missing)}."
