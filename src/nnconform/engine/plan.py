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
from nnconform.domains import DOMAINS, domain_of, find_operator, struct_names
from nnconform.files import baseline as baselines
from nnconform.files.baseline import Baseline, Entry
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
    baseline_oracle: str | None = None
    fail_on: str = ""

    @classmethod
    def from_arguments(cls, parsed: Namespace, baseline: str | None = None) -> "Options":
        return cls(
            oracles=parsed.oracle,
            include=parsed.include,
            baseline=baseline or parsed.baseline,
            launcher=parsed.launcher,
            baseline_oracle=getattr(parsed, "baseline_oracle", None),
            fail_on=getattr(parsed, "fail_on", None) or "",
        )


class Target(Struct):
    """An oracle, ready to be tested."""

    oracle: Oracle
    record: OracleRun
    ops: list[str]
    known: list[Entry] = []
    peer: str | None = None
    """An oracle for another machine, whose answers are compared with this one's."""
    baseline_oracle: Oracle | None = None
    """The library that the baseline describes, unless it is this one or cannot be had."""
    compared_ops: list[str] = []
    """The operators that that library has too."""
    unadopted: list[str] = []
    """The operators, and the single ids, that are newer than the baseline."""

    def pins(self, op: str) -> list[Entry]:
        return [entry for entry in self.known if entry.op == op]


class Plan(Struct):
    targets: dict[str, Target]
    notes: list[str] = []
    fail_on: str = ""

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
    chosen = None if options.baseline is None else baselines.load(options.baseline)
    plan = Plan({}, fail_on=options.fail_on)
    oracles = _resolve_all(options, plan.notes)
    with ExitStack() as folders:
        for oracle in oracles:
            if oracle.binary.gcov_files:
                oracle.counters = folders.enter_context(tempfile.TemporaryDirectory(prefix="nnconform-"))
            target = plan.targets[oracle.name] = _survey(oracle, ops, plan.notes)
            baseline = chosen or baselines.shipped(oracle.name)
            if baseline is not None and options.baseline != "none":
                _apply_baseline(target, baseline, options, alone=len(oracles) == 1)
                _find_baseline_oracle(target, options, plan.notes)
            others = (each for each in oracles if each.binary.machine == HOST and each.name != "reference")
            target.peer = next((each.name for each in others if oracle.binary.machine != HOST), None)
        if options.baseline_oracle and not any(each.record.baseline for each in plan.targets.values()):
            raise CannotRun(
                "--baseline-oracle names the library that a baseline describes; pass --baseline too"
            )
        yield plan


def _apply_baseline(target: Target, baseline: Baseline, options: Options, *, alone: bool) -> None:
    record = target.record
    record.baseline = options.baseline or record.name
    target.known = baseline.applying_to(record.name, alone=alone)
    adopted, had = baseline.adopted(), baseline.operators_of(record.name)
    target.unadopted = [op for op in target.ops if op not in adopted] + list(baseline.could_not_know())
    record.lost = [op for op in (*record.absent, *record.untested) if op in had]


def _find_baseline_oracle(target: Target, options: Options, notes: list[str]) -> None:
    record = target.record
    if not target.known and (record.name == "reference" or not options.baseline_oracle):
        return
    described = {entry.oracle for entry in target.known}
    release_name = next(filter(RELEASE_NAME.fullmatch, described), None) if len(described) == 1 else None
    only_pins = f"On {record.name}, only the baseline's pinned cases were compared with what it recorded"
    if not (name := options.baseline_oracle or release_name):
        notes.append(f"{only_pins}; pass --baseline-oracle to compare every case under a known id.")
        return
    try:
        brings_headers = name == "reference" or RELEASE_NAME.fullmatch(name) or name.endswith(".whl")
        old = resolve(name, None if brings_headers else options.include, struct_names())
        if old.sha256 != target.oracle.sha256:
            old.launcher = target.oracle.launcher if old.binary.machine == record.machine else ()
            target.compared_ops = _survey(old, list(map(find_operator, target.ops)), []).ops
            target.baseline_oracle = old
        record.baseline_oracle = name
    except CannotRun as error:
        if options.baseline_oracle:
            raise CannotRun(f"--baseline-oracle: {error}") from None
        notes.append(f"{only_pins}, since {name} could not be had: {error}.")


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
