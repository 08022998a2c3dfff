"""The pytest side of the suite: one plan for all workers, and one report from all their tests."""

import dataclasses
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from typing import Any

import msgspec
import pytest

from nnconform.core.errors import COULD_NOT_RUN, CannotRun
from nnconform.core.results import Results
from nnconform.domains import select
from nnconform.engine.options import Options
from nnconform.engine.plan import Plan, prepare, require_what_was_asked_for
from nnconform.engine.search_results import SearchResult
from nnconform.engine.totals import RunTotals
from nnconform.engine.worker import Worker, pack, unpack
from nnconform.files.store import DEFAULT_REPORT, claim_report_folder
from nnconform.pytest_options import INSTALLED_SUITE
from nnconform.reports.saving import save_report
from nnconform.reports.summary import summary

PLAN = pytest.StashKey[Plan]()
RESULTS = pytest.StashKey[Results]()
FIXES_FAIL = pytest.StashKey[bool]()
_SEARCH_RESULTS = pytest.StashKey[list[SearchResult]]()


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        config.stash[PLAN] = unpack(config.workerinput["nnconform"])
    elif not config.option.help:
        config.pluginmanager.register(Controller(config))


class Controller:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._folder = (config.option.report or DEFAULT_REPORT).absolute()
        self._broken = self._has_results = False
        self._lines: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        config, resources = self._config, ExitStack()
        config.add_cleanup(resources.close)
        try:
            if not config.option.collectonly:
                claim_report_folder(self._folder)
            plan = resources.enter_context(
                prepare(Options.from_arguments(config.option), select(config.option.op))
            )
            require_what_was_asked_for(plan, config.option.op)
        except CannotRun as error:
            pytest.exit(f"nnconform: {error.line}", COULD_NOT_RUN)
        plan.fixes_fail = config.stash.get(FIXES_FAIL, True)
        config.stash[PLAN] = plan
        if any(not spec.endswith("popen") for spec in config.getoption("tx", default=())):
            _address_remote_workers(config)
        self._totals = RunTotals(plan, "suite", config.option.seed or 0)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["nnconform"] = pack(self._totals.plan, remote=not node.gateway.spec.popen)
        # xdist sends the options too, and can only send plain values.
        self._config.option.include = self._config.option.report = None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        search_results = msgspec.json.decode(getattr(report, "nnconform", "[]"), type=list[SearchResult])
        for result in search_results:
            self._totals.add(result)
        self._has_results |= bool(search_results)
        self._broken |= report.failed and not search_results

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._has_results:
            return
        self._totals.plan.collect_coverage()
        finished = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        complete = finished and not self._broken and not session.shouldfail
        results = self._totals.results(complete=complete, by_name=complete)
        if results.gaps and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = COULD_NOT_RUN
        try:
            save_report(self._folder, results)
        except CannotRun as error:
            print(f"nnconform: {error.line}", file=sys.stderr)
            pytest.exit("the report was not written", COULD_NOT_RUN)
        self._lines = list(summary(results, self._folder))
        self._config.stash[RESULTS] = results

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._lines:
            terminalreporter.section("nnconform")
        for line in self._lines:
            terminalreporter.line(line)


def _address_remote_workers(config: pytest.Config) -> None:
    """xdist hands our command line to its workers, and a remote one has none of the paths on it."""
    option = config.option
    arguments = [*INSTALLED_SUITE, f"--seed={option.seed or 0}", *(f"--op={name}" for name in option.op)]
    if option.keyword:
        arguments.append(f"-k{option.keyword}")
    config.invocation_params = dataclasses.replace(config.invocation_params, args=tuple(arguments))


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A test with no oracle or known finding to run on is no test, and must not pad the skips."""
    items[:] = [item for item in items if "[NOTSET" not in item.name]


@pytest.fixture(scope="session")
def worker(pytestconfig: pytest.Config) -> Iterator[Worker]:
    with closing(Worker(pytestconfig.stash[PLAN])) as running:
        yield running


@pytest.fixture
def search_results(request: pytest.FixtureRequest) -> list[SearchResult]:
    """What a test appends here travels with its report, over xdist if need be, into results.json."""
    return request.node.stash.setdefault(_SEARCH_RESULTS, [])  # type: ignore[no-any-return]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.when == "call" and _SEARCH_RESULTS in item.stash:
        report.__dict__["nnconform"] = msgspec.json.encode(item.stash[_SEARCH_RESULTS]).decode()
    return report
