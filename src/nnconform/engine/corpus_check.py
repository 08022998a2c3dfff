"""Makes sure that a campaign can replay its corpus, since a case that is silently dropped guards nothing."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import ExitStack

from nnconform.core.case import Json
from nnconform.core.errors import BadParameter, CannotRun, some
from nnconform.domains import find_operator
from nnconform.engine.plan import Plan
from nnconform.engine.runner import Runner
from nnconform.files.cases import StoredCase


def replayable(plan: Plan, corpus: Sequence[StoredCase], wanted: Collection[str]) -> dict[str, list[Json]]:
    """The cases of each wanted operator. Files whose operator no oracle has become a gap in the plan."""
    cases: dict[str, list[Json]] = defaultdict(list)
    unreplayed: dict[str, None] = {}
    with ExitStack() as stack:
        runners = [
            (target, stack.enter_context(Runner(target.oracle))) for target in plan.targets.values() if corpus
        ]
        for stored in corpus:
            if stored.case.op not in wanted:
                continue
            if having := [runner for target, runner in runners if stored.case.op in target.ops]:
                require_fit(stored, having)
                cases[stored.case.op].append(stored.case.to_json())
            else:
                unreplayed[stored.file] = None
    if unreplayed:
        files = some(list(unreplayed), 5)
        plan.unmet.append(f"No oracle has the operators of some cases in {files}; remove them, or use --op.")
    return cases


def require_fit(stored: StoredCase, runners: Sequence[Runner]) -> None:
    """Refuses a case that fits the headers of none of these libraries."""
    op = find_operator(stored.case.op)
    if not any(runner.can_run(op, stored.case) for runner in runners[1:]):
        try:
            runners[0].function(op).encode(stored.case)
        except BadParameter as error:
            raise CannotRun(f"{stored.file}:{stored.line}: {error}") from None
