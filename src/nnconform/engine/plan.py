"""Turns the user's options into a plan: the oracles, what each one has, and its known findings."""

import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from msgspec import Struct

from nnconform.core.errors import CannotRun, some
from nnconform.core.operator import AnyOperator
from nnconform.domains import domain_of, operators, select, struct_names
from nnconform.engine.baselines import apply_library, apply_lists, is_a_library
from nnconform.engine.options import Options
from nnconform.engine.target import Target, survey
from nnconform.files import baseline as baselines
from nnconform.files.baseline import is_a_path
from nnconform.oracles.native import release
from nnconform.oracles.native.coverage import read_coverage
from nnconform.oracles.native.oracle import DEFAULT_RELEASE, Oracle, resolve, takes_headers
from nnconform.oracles.native.toolchain import HOST


class Plan(Struct):
    targets: dict[str, Target]
    notes: list[str] = []
    unmet: list[str] = []
    """What was asked for and cannot be tested, a sentence each. With any, the run is not a pass."""
    fail_on: str = ""
    fixes_fail: bool = True
    """Whether a fixed finding fails its test, as a strict xfail does."""

    @property
    def possible_ops(self) -> list[str]:
        """Those of the domains that fit any of its oracles."""
        oracles = [target.oracle for target in self.targets.values()]
        return [op for op in operators() if any(map(domain_of(op).fits, oracles))]

    def oracles(self) -> list[Oracle]:
        pairs = ((target.oracle, target.baseline_oracle) for target in self.targets.values())
        return [oracle for pair in pairs for oracle in pair if oracle]

    def collect_coverage(self) -> None:
        for target in self.targets.values():
            if target.oracle.counters:
                try:
                    target.record.coverage = read_coverage(target.oracle)
                except CannotRun as error:
                    self.notes.append(f"No coverage for {target.oracle.name}: {error}.")


@contextmanager
def prepare(options: Options, ops: Sequence[AnyOperator]) -> Iterator[Plan]:
    library = options.baseline if options.baseline and is_a_library(options.baseline) else None
    chosen = None if options.baseline is None or library else baselines.load(options.baseline)
    plan = Plan({}, fail_on=options.fail_on)
    with ExitStack() as folders:
        for oracle in _resolve_all(options, plan.unmet):
            if oracle.binary.gcov_files:
                oracle.counters = folders.enter_context(tempfile.TemporaryDirectory(prefix="nnconform-"))
            plan.targets[oracle.name] = survey(oracle, ops, plan.notes)
        targets = list(plan.targets.values())
        for target in targets:
            target.peer = _peer_of(target, targets)
        if library:
            apply_library(targets, library, options)
        else:
            apply_lists([] if options.baseline == "none" else targets, chosen, options, plan.notes)
        yield plan


def _peer_of(target: Target, targets: Sequence[Target]) -> str | None:
    if target.oracle.binary.machine == HOST:
        return None
    on_host = (
        each for each in targets if each.oracle.binary.machine == HOST and each.oracle.name != "reference"
    )
    return next((each.oracle.name for each in on_host if set(each.ops) & set(target.ops)), None)


def require_what_was_asked_for(plan: Plan, patterns: Sequence[str]) -> None:
    """Each --op must lead to an operator that is tested. The reference stands in for no library."""
    targets = list(plan.targets.values())
    if not any(target.ops for target in targets):
        reasons = [why for target in targets for why in target.record.untested.values()]
        cause = (
            reasons[0] if reasons else "it exports none of the wanted functions, nor a GetInferFunc with them"
        )
        raise CannotRun(f"nothing to test in {' or '.join(plan.targets)}: {cause}; see `nnconform ops`")
    if any(map(is_a_path, plan.targets)):
        targets = [target for target in targets if target.oracle.name != "reference"]
    tested = {op for target in targets for op in target.ops}
    if missing := [each for each in patterns if tested.isdisjoint(op.name for op in select([each]))]:
        names = " or ".join(target.oracle.name for target in targets)
        plan.unmet.append(f"--op asks for {some(missing)}, which cannot be tested on {names}.")


def _resolve_all(options: Options, unmet: list[str]) -> list[Oracle]:
    names = list(dict.fromkeys(options.oracles)) or ["reference", DEFAULT_RELEASE]
    try:
        launcher = tuple(shlex.split(options.launcher or ""))
    except ValueError as error:
        raise CannotRun(f"--launcher is not a whole command: {error}") from None
    if options.include and not options.include.is_dir():
        raise CannotRun(f"--include={options.include} is not a folder")
    if not options.oracles:
        try:
            release.release_folder(release.DEFAULT_VERSION, HOST)
        except CannotRun as error:
            names.remove(DEFAULT_RELEASE)
            offline = "--oracle=reference works offline"
            unmet.append(f"{DEFAULT_RELEASE} was NOT tested, only the reference: {error}. {offline}.")
    # --include is for the libraries that bring no headers. Only if there is none does it replace a wheel's.
    takers = list(filter(takes_headers, names)) or [name for name in names if name != "reference"] or names
    oracles = [resolve(name, options.include if name in takers else None, struct_names()) for name in names]
    # Likewise, --launcher is for the libraries of another machine, if there are any.
    for oracle in [each for each in oracles if each.binary.machine != HOST] or oracles:
        oracle.launcher = launcher
    return oracles
