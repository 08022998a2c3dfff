"""Every operator on every oracle: the known findings, and a search for new ones."""

from functools import lru_cache

import pytest

from nnconform.baseline import Entry
from nnconform.case import AnyCase
from nnconform.catalog import find_operator, select
from nnconform.exploration import Explorer, Harvest
from nnconform.ledger import Account
from nnconform.plugin import PLAN
from nnconform.reports.terminal import describe
from nnconform.shrinking import shrink_lead
from nnconform.strategies.builder_states import run_state_machine
from nnconform.strategies.draw import Tape
from nnconform.strategies.hypothesis_draw import examples
from nnconform.strategies.variations import draw_case
from nnconform.workbench import Workbench

HYPOTHESIS_CASES = 200
CORE_HYPOTHESIS_CASES = 500
BUILDER, BUILDER_HISTORIES = "nnrt.DepthToSpace", 100
CORE = ("Range", "Tile", "AudioSpectrogram", "DepthToSpace", "ShapeFusion", BUILDER)
LEAST_CHUNKS, MOST_CHUNKS = 2, 40
"""Of the fast driver's cases, which follow Hypothesis's until every rule is reached."""


class StillThere(pytest.fail.Exception):  # type: ignore[name-defined, misc]
    """A known finding's pinned case is as wrong as it was."""


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    targets = metafunc.config.stash[PLAN].targets
    wanted = [op.name for op in select(metafunc.config.option.op)]
    if "entry" in metafunc.fixturenames:
        pins = [
            pytest.param(name, entry, id=f"{name}-{entry.id}", marks=_expected_failure(entry))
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
            for op in dict.fromkeys([*wanted, *skipped]):
                marks = [pytest.mark.skip(reason=skipped[op])] if op in skipped else []
                subjects.append(pytest.param(name, op, id=f"{name}-{op}", marks=marks))
        metafunc.parametrize(("oracle", "op"), subjects)
    else:
        metafunc.parametrize("oracle", [name for name, target in targets.items() if BUILDER in target.ops])


def _expected_failure(entry: Entry) -> pytest.MarkDecorator:
    return pytest.mark.xfail(reason=entry.reason or entry.id, raises=StillThere, strict=True)


@lru_cache(maxsize=len(CORE))
def _hypothesis_cases(op: str, seed: int) -> list[tuple[AnyCase, Tape]]:
    operator = find_operator(op)
    count = CORE_HYPOTHESIS_CASES if op in CORE else HYPOTHESIS_CASES
    return examples(lambda draw: draw_case(draw, operator), count, f"{seed}/{op}")


def test_generated_cases(
    oracle: str, op: str, workbench: Workbench, harvests: list[Harvest], pytestconfig: pytest.Config
) -> None:
    seed = pytestconfig.option.seed or 0
    explorer = workbench.explorer(oracle, op)
    explorer.replay_pins(workbench.plan.targets[oracle].pins(op))
    drawn = _hypothesis_cases(op, seed)
    explorer.examine([case for case, _ in drawn], [tape for _, tape in drawn])
    for chunk in range(MOST_CHUNKS):
        if chunk >= LEAST_CHUNKS * (4 if op in CORE else 1) and not explorer.unreached():
            break
        explorer.explore(seed, chunk)
    _conclude(explorer, len(drawn), workbench, harvests)


def test_builder_states(
    oracle: str, workbench: Workbench, harvests: list[Harvest], pytestconfig: pytest.Config
) -> None:
    if workbench.bench(oracle).library.unreachable_rules(find_operator(BUILDER)):
        pytest.skip(f"{oracle} has no probe")
    explorer = workbench.explorer(oracle, BUILDER)
    explorer.replay_pins(workbench.plan.targets[oracle].pins(BUILDER))
    # The generator's cases go first, so that a finding which only echoes one of theirs is seen as that.
    for chunk in range(LEAST_CHUNKS):
        explorer.explore(pytestconfig.option.seed or 0, MOST_CHUNKS + chunk)
    states: list[AnyCase] = []
    run_state_machine(states.append, BUILDER_HISTORIES, pytestconfig.option.seed or 0)
    explorer.examine(sorted(states, key=lambda case: len(repr(case))))
    _conclude(explorer, len(states), workbench, harvests)


def _conclude(
    explorer: Explorer, hypothesis_cases: int, workbench: Workbench, harvests: list[Harvest]
) -> None:
    harvest = explorer.harvest()
    harvest.run.hypothesis_cases = hypothesis_cases
    oracle = harvest.run.oracle
    account = Account((oracle, harvest.run.op), workbench.plan)
    account.add(harvest)
    for lead in account.to_shrink():
        account.settle(lead, shrink_lead(workbench.bench(oracle), lead))
    harvest.leads = list(account.leads.values())
    harvests.append(harvest)
    record = workbench.plan.targets[oracle].record
    if new := [describe(finding, record) for finding in account.findings() if not finding.known]:
        pytest.fail("\n\n".join(new), pytrace=False)


def test_known_finding(oracle: str, entry: Entry, workbench: Workbench, harvests: list[Harvest]) -> None:
    explorer = workbench.explorer(oracle, entry.op)
    explorer.replay_pins([entry])
    harvest = explorer.harvest()
    harvest.leads = []  # test_generated_cases reports whatever else this case shows.
    harvests.append(harvest)
    for finding in harvest.pinned:
        text = describe(finding, workbench.plan.targets[oracle].record)
        if finding.known:
            raise StillThere(text, pytrace=False)
        pytest.fail(f"The pinned case is now wrong in another way.\n{text}", pytrace=False)
    if harvest.pins[0].state != "fixed":
        pytest.skip(f"its pinned case was {harvest.pins[0].state}")
