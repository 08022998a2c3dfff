"""Turns the user's options into a plan: the oracles, what each one has, and its known findings."""

import shlex
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from nnconform.core.errors import CannotRun
from nnconform.core.operator import AnyOperator
from nnconform.core.results import OracleRun
from nnconform.domains import DOMAINS, domain_of, struct_names
from nnconform.files import baseline as baselines
from nnconform.files.baseline import Entry
from nnconform.oracles.native import release
from nnconform.oracles.native.coverage import read_coverage
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import DEFAULT_RELEASE, RELEASE_NAME, Oracle, resolve
from nnconform.oracles.native.toolchain import HOST


class Options(Struct, kw_only=True):
    oracles: Sequence[str] = ()
    include: Path | None = None
    baseline: str | None = None
    launcher: str | None = None

    @classmethod
    def from_arguments(cls, parsed: Namespace, baseline: str | None = None) -> "Options":
        baseline = baseline or parsed.baseline
        return cls(oracles=parsed.oracle, include=parsed.include, baseline=baseline, launcher=parsed.launcher)


class Target(Struct):
    """An oracle, ready to be tested."""

    oracle: Oracle
    record: OracleRun
    ops: list[str]
    known: list[Entry] = []
    peer: str | None = None
    """An oracle for another machine, whose answers are compared with this one's."""

    def pins(self, op: str) -> list[Entry]:
        return [entry for entry in self.known if entry.op == op]


class Plan(Struct):
    targets: dict[str, Target]
    notes: list[str] = []

    def collect_coverage(self) -> None:
        for target in self.targets.values():
            if target.oracle.counters:
                try:
                    target.record.coverage = read_coverage(target.oracle)
                except CannotRun as error:
                    self.notes.append(f"No coverage for {target.oracle.name}: {error}.")


@contextmanager
def prepare(options: Options, ops: Sequence[AnyOperator]) -> Iterator[Plan]:
    chosen = None if options.baseline is None else baselines.load(options.baseline)
    plan = Plan({})
    oracles = _resolve_all(options, plan.notes)
    with ExitStack() as folders:
        for oracle in oracles:
            if oracle.binary.gcov_files:
                oracle.counters = folders.enter_context(tempfile.TemporaryDirectory(prefix="nnconform-"))
            target = plan.targets[oracle.name] = _survey(oracle, ops, plan.notes)
            baseline = chosen or baselines.shipped(oracle.name)
            if baseline is not None and options.baseline != "none":
                target.record.baseline = options.baseline or oracle.name
                target.known = baseline.applying_to(oracle.name, alone=len(oracles) == 1)
            others = (each for each in oracles if each.binary.machine == HOST and each.name != "reference")
            target.peer = next((each.name for each in others if oracle.binary.machine != HOST), None)
        yield plan


def require_something_to_test(plan: Plan) -> None:
    if not any(target.ops for target in plan.targets.values()):
        reasons = [why for target in plan.targets.values() for why in target.record.untested.values()]
        cause = (
            reasons[0] if reasons else "it exports none of the wanted functions, nor a GetInferFunc with them"
        )
        raise CannotRun(f"nothing to test in {' or '.join(plan.targets)}: {cause}; see `nnconform ops`")


def _resolve_all(options: Options, notes: list[str]) -> list[Oracle]:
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
            notes.append(f"{DEFAULT_RELEASE} was NOT tested, only the reference: {error}.")
    # --include is for the libraries that bring no headers. Only if there is none does it replace a wheel's.
    bare = [
        name
        for name in names
        if name != "reference" and not RELEASE_NAME.fullmatch(name) and not name.endswith(".whl")
    ]
    takers = bare or [name for name in names if name != "reference"] or names
    oracles = [resolve(name, options.include if name in takers else None, struct_names()) for name in names]
    # Likewise, --launcher is for the libraries of another machine, if there are any.
    for oracle in [each for each in oracles if each.binary.machine != HOST] or oracles:
        oracle.launcher = launcher
    return oracles


def _survey(oracle: Oracle, wanted: Sequence[AnyOperator], notes: list[str]) -> Target:
    record = OracleRun(
        name=oracle.name,
        sha256=oracle.sha256,
        machine=oracle.binary.machine,
        library=oracle.library,
        include=oracle.include,
        include_prefix=oracle.layout.prefix,
        sanitizers=list(oracle.binary.sanitizers),
    )
    with Library(oracle) as library:
        surveys = [
            domain.survey(library, [op for op in wanted if domain_of(op.name) is domain])
            for domain in DOMAINS
        ]
    absent = {op for survey in surveys for op in survey.absent}
    record.absent = [op.name for op in wanted if op.name in absent]
    for survey in surveys:
        record.untested |= survey.untested
        record.signatures |= survey.signatures
        notes += survey.notes
    ops = [op.name for op in wanted if op.name not in absent and op.name not in record.untested]
    return Target(oracle, record, ops)
