"""Compares a build for another machine with the host's."""

from collections import defaultdict
from collections.abc import Sequence

from nnconform.core.errors import BadParameter
from nnconform.core.judged_case import JudgedCase
from nnconform.core.operator import AnyOperator
from nnconform.core.results import Disagreement
from nnconform.domains import domain_of
from nnconform.engine.runner import Runner


def find_disagreements(
    op: AnyOperator, oracle: str, judged_cases: Sequence[JudgedCase], peer: Runner, deadline: float
) -> list[Disagreement]:
    cases, expectations = [each.case for each in judged_cases], [each.expectation for each in judged_cases]
    try:
        theirs = peer.judge(op, cases, deadline, expectations)
    except BadParameter:
        return []
    found = []
    for judged, other in zip(judged_cases, theirs, strict=False):
        if judged.outcome.poisoned or other.outcome.poisoned:
            continue  # An answer that rests on unused memory differs by chance.
        if domain_of(op.name).disagree(judged.outcome.fresh, other.outcome.fresh):
            found.append(_disagreement(op, judged, {peer.oracle.name: other, oracle: judged}))
    return smallest_disagreements(found)


def _disagreement(op: AnyOperator, judged: JudgedCase, by_oracle: dict[str, JudgedCase]) -> Disagreement:
    return Disagreement(
        op=op.name,
        rule=judged.expectation.rule,
        case=judged.case.to_json(),
        expected=judged.expectation.to_json(),
        observed={name: each.outcome.fresh.to_json() for name, each in by_oracle.items()},
        shows={name: [found.id(op.name) for found in each.divergences] for name, each in by_oracle.items()},
    )


def smallest_disagreements(disagreements: Sequence[Disagreement]) -> list[Disagreement]:
    """One for each operator, rule and pair of oracles."""
    groups = defaultdict(list)
    for each in disagreements:
        groups[each.op, each.rule, tuple(each.observed)].append(each)
    return [min(group, key=lambda each: len(str(each.case))) for _, group in sorted(groups.items())]
