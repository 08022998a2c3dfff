"""Compares a build for another machine with the host's."""

from collections import defaultdict
from collections.abc import Sequence

from nnconform.core.errors import BadParameter
from nnconform.core.operator import AnyOperator
from nnconform.core.results import Disagreement
from nnconform.domains import domain_of
from nnconform.engine.runner import JudgedCase, Runner


def find_disagreements(
    op: AnyOperator, oracle: str, judged_cases: Sequence[JudgedCase], peer: Runner, deadline: float
) -> list[Disagreement]:
    try:
        theirs = peer.run(op, [judged.case for judged in judged_cases], deadline)
    except BadParameter:
        return []
    return smallest_disagreements(
        [
            Disagreement(
                op=op.name,
                rule=judged.expectation.rule,
                case=judged.case.to_json(),
                expected=judged.expectation.to_json(),
                observed={peer.oracle.name: other.fresh.to_json(), oracle: judged.outcome.fresh.to_json()},
            )
            for judged, other in zip(judged_cases, theirs, strict=False)
            # An answer that rests on unused memory differs by chance.
            if not (judged.outcome.poisoned or other.poisoned)
            and domain_of(op.name).disagree(judged.outcome.fresh, other.fresh)
        ]
    )


def smallest_disagreements(disagreements: Sequence[Disagreement]) -> list[Disagreement]:
    """One for each operator, rule and pair of oracles."""
    groups = defaultdict(list)
    for each in disagreements:
        groups[each.op, each.rule, tuple(each.observed)].append(each)
    return [min(group, key=lambda each: len(str(each.case))) for _, group in sorted(groups.items())]
