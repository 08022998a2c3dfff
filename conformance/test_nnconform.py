"""Every operator on every oracle: the known findings, and a search for new ones."""

from functools import lru_cache

import pytest

from nnconform.core.case import AnyCase
from nnconform.core.operator import AnyOperator
from nnconform.core.standing import Fate
from nnconform.core.tiers import fails
from nnconform.domains import domain_of, find_operator, select
from nnconform.engine.search import CHUNK, Search
from nnconform.engine.search_results import SearchResult
from nnconform.engine.target import Target
from nnconform.engine.totals import OperatorTotals
from nnconform.engine.worker import Worker
from nnconform.files.entries import Entry
from nnconform.plugin import PLAN
from nnconform.reports.terminal import describe
from nnconform.strategies.draw import Tape
from nnconform.strategies.hypothesis_draw import examples

MOST_CHUNKS = 40
"""Of the fast driver's cases, which follow Hypothesis's until every rule is reached."""
CHUNKS_BEFORE_STATES = 2


class StillThere(pytest.fail.Exception):  # type: ignore[name-defined, misc]
    """A known finding's pinned case is as wrong as it was."""


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    plan = metafunc.config.stash[PLAN]
    targets = plan.targets
    wanted = [op.name for op in select(metafunc.config.option.op)]
    if "entry" in metafunc.fixturenames:
        pins = [
            pytest.param(
                name, entry, id=f"{name}-{entry.id}", marks=_expected_failure(entry, plan.fixes_fail)
            )
            for name, target in targets.items()
            for entry in target.known
            if entry.op in target.ops
        ]
        metafunc.parametrize(("oracle", "entry"), pins)
    elif "op" in metafunc.fixturenames:
        subjects = []
        for name, target in targets.items():
            skipped = dict.fromkeys(target.record.absent, f"absent from {name}")
            skipped |= {op: f"untested: {reason}" for op, reason in target.record.untested.items()}
            for op in dict.fromkeys([*(op for op in wanted if op in target.ops or op in skipped), *skipped]):
                marks = [pytest.mark.skip(reason=skipped[op])] if op in skipped else []
                subjects.append(pytest.param(name, op, id=f"{name}-{op}", marks=marks))
        metafunc.parametrize(("oracle", "op"), subjects)
    else:
        metafunc.parametrize("oracle", [name for name, target in targets.items() if _with_states(target)])


def _with_states(target: Target) -> list[AnyOperator]:
    return [op for op in map(find_operator, target.ops) if domain_of(op.name).effort(op).state_machine]


def _expected_failure(entry: Entry, strict: bool) -> pytest.MarkDecorator:
    return pytest.mark.xfail(reason=entry.reason or entry.id, raises=StillThere, strict=strict)


@lru_cache(maxsize=8)
def _hypothesis_cases(op: str, seed: int) -> list[tuple[AnyCase, Tape]]:
    operator, domain = find_operator(op), domain_of(op)
    count = domain.effort(operator).hypothesis_cases
    return examples(lambda draw: domain.draw_case(draw, operator), count, f"{seed}/{op}")


def _run_generated_cases(search: Search, op: str, seed: int) -> int:
    """Returns how many of them came from Hypothesis."""
    drawn = _hypothesis_cases(op, seed)
    search.run_cases([case for case, _ in drawn], [tape for _, tape in drawn])
    least = domain_of(op).effort(find_operator(op)).fast_cases
    size = min(CHUNK, least)
    for chunk in range(MOST_CHUNKS):
        if chunk * size >= least and not search.unreached():
            break
        search.run_chunk(seed, chunk, size)
    return len(drawn)


def test_generated_cases(
    oracle: str, op: str, worker: Worker, search_results: list[SearchResult], pytestconfig: pytest.Config
) -> None:
    seed = pytestconfig.option.seed or 0
    search = worker.search(oracle, op)
    search.replay_pins(worker.plan.targets[oracle].pins(op))
    hypothesis_cases = _run_generated_cases(search, op, seed)
    search.run_comparisons(str(seed))
    _conclude(search, hypothesis_cases, worker, search_results)


def test_builder_states(
    oracle: str, worker: Worker, search_results: list[SearchResult], pytestconfig: pytest.Config
) -> None:
    seed, runner = pytestconfig.option.seed or 0, worker.checker(oracle).runner
    ops = [
        op for op in _with_states(worker.plan.targets[oracle]) if not runner.function(op).unreachable_rules
    ]
    if not ops:
        pytest.skip(f"{oracle} has no probe")
    for op in ops:
        search = worker.search(oracle, op.name)
        search.replay_pins(worker.plan.targets[oracle].pins(op.name))
        # The generator's cases go first, so that a finding which only echoes one of theirs is seen as that.
        for chunk in range(CHUNKS_BEFORE_STATES):
            search.run_chunk(seed, MOST_CHUNKS + chunk)
        state_machine = domain_of(op.name).effort(op).state_machine
        assert state_machine
        states = state_machine(seed)
        search.run_cases(sorted(states, key=lambda case: len(repr(case))))
        _conclude(search, len(states), worker, search_results)


def _conclude(
    search: Search, hypothesis_cases: int, worker: Worker, search_results: list[SearchResult]
) -> None:
    result = search.result()
    result.run.hypothesis_cases = hypothesis_cases
    oracle = result.run.oracle
    operator = OperatorTotals((oracle, result.run.op), worker.plan)
    operator.add(result)
    for shrinkable in operator.to_shrink():
        operator.settle(shrinkable, worker.shrink(shrinkable))
    result.shrinkables = list(operator.shrinkables.values())
    search_results.append(result)
    record = worker.plan.targets[oracle].record
    if new := [
        describe(finding, record) for finding in operator.findings() if fails(finding, worker.plan.fail_on)
    ]:
        pytest.fail("\n\n".join(new), pytrace=False)


def test_known_finding(
    oracle: str, entry: Entry, worker: Worker, search_results: list[SearchResult], pytestconfig: pytest.Config
) -> None:
    search = worker.search(oracle, entry.op)
    search.replay_pins([entry])
    result = search.result()
    result.shrinkables = []  # test_generated_cases reports whatever else this case shows.
    search_results.append(result)
    operator = OperatorTotals((oracle, entry.op), worker.plan)
    operator.add(result)
    for finding in operator.findings():
        text = describe(finding, worker.plan.targets[oracle].record)
        if not fails(finding, worker.plan.fail_on):
            raise StillThere(text, pytrace=False)
        pytest.fail(f"The pinned case is now wrong in another way.\n{text}", pytrace=False)
    if result.pins[0].state is Fate.WITHDRAWN:
        pytest.skip(f"withdrawn: {result.pins[0].reason}")
    if result.pins[0].state is not Fate.FIXED:
        pytest.skip(f"its pinned case was {result.pins[0].state}")
    others = worker.search(oracle, entry.op)
    _run_generated_cases(others, entry.op, pytestconfig.option.seed or 0)
    if any(
        each.finding.id == entry.id and not each.finding.also_under for each in others.result().shrinkables
    ):
        raise StillThere(
            "Partly fixed: its pinned case conforms, but other cases still show it.", pytrace=False
        )
