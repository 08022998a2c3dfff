"""Turns the user's options into a plan: the oracles, what each one has, and its known findings."""

import shlex
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from nnconform import baseline as baselines
from nnconform.baseline import Entry
from nnconform.catalog import AnyOperator, operators, struct_names
from nnconform.errors import CannotRun
from nnconform.oracles.native import release
from nnconform.oracles.native.coverage import read_coverage
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import DEFAULT_RELEASE, RELEASE_NAME, Oracle, resolve
from nnconform.oracles.native.shape_function import BadParameter
from nnconform.oracles.native.toolchain import HOST
from nnconform.oracles.nnacl_operator import Operator
from nnconform.results import OracleRun, Signature
from nnconform.self_check import confirm_layout
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.edges import GENERATORS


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
            shipped = baselines.shipped_file(oracle.name)
            baseline = baselines.read(shipped) if shipped and chosen is None else chosen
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
    # A release that has its checksum, and its own headers, needs only a spot check.
    verified = (
        oracle.sha256 in release.SHA256.values()
        and Path(oracle.include).parent == Path(oracle.library).parent
    )
    with Library(oracle) as library:
        library.find([op.symbol for op in operators().values()])
        present = [op for op in wanted if library.has(op)]
        record.absent = [op.name for op in wanted if op not in present]
        functions = [op for op in present if isinstance(op, Operator)]
        for op in functions:
            if not verified and (reason := _why_untestable(library, op)):
                record.untested[op.name] = reason
                notes.append(f"{op.name} was not tested on {oracle.name}: {reason}.")
            else:
                record.signatures[op.name] = _signature(oracle, op)
        testable = [op for op in functions if op.name not in record.untested]
        confirm_layout(library, [op for op in testable if not verified or op.family == "core"])
        record.untested |= _without_spec(library)
    return Target(oracle, record, [op.name for op in present if op.name not in record.untested])


def _why_untestable(library: Library, op: Operator) -> str | None:
    layout = library.oracle.layout
    if op.struct in layout.unreadable:
        return f"{layout.unreadable[op.struct]}; pass complete headers with --include"
    draw = RandomDraw(op.name)
    cases = [GENERATORS[op.name](draw) for _ in range(40)]
    used = {*op.rewrites, *(name for case in cases for name in case.params or ())}
    if missing := sorted(used - layout.structs[op.struct].fields.keys()):
        return f"{op.struct} has no field {missing[0]}, which its spec needs; restore it, or adapt the spec"
    try:
        for case in cases:
            library.function(op).encode(case)
    except BadParameter as error:
        return (
            f"{op.struct} differs from the one that its spec is for ({error}); restore it, or adapt the spec"
        )
    return None


def _signature(oracle: Oracle, op: Operator) -> Signature:
    layout = oracle.layout.structs[op.struct]
    fields = {name: (field.path, field.code, field.length) for name, field in layout.fields.items()}
    return Signature(
        symbol=op.symbol, struct=op.struct, header=layout.header, least_inputs=op.inputs[0], fields=fields
    )


def _without_spec(library: Library) -> dict[str, str]:
    """The functions that the library registers and that no spec covers."""
    covered = {library.locate(op) for op in operators().values() if isinstance(op, Operator)}
    untested: dict[str, str] = {}
    for number, (offset, name) in library.registry.items():
        if offset not in covered:
            covered.add(offset)
            untested[name.replace("InferShape", "") or f"operator type {number}"] = "it has no spec"
    return dict(sorted(untested.items()))
