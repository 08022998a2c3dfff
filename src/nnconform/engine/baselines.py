"""Gives each target of a plan its baseline, and the library that the baseline describes."""

from collections.abc import Sequence
from pathlib import Path

from nnconform.core.errors import CannotRun
from nnconform.domains import find_operator, struct_names
from nnconform.engine.options import Options
from nnconform.engine.target import Target, survey
from nnconform.files import baseline as baselines
from nnconform.files.baseline import Baseline, is_a_path
from nnconform.files.store import RESULTS
from nnconform.oracles.native.oracle import RELEASE_NAME, resolve, takes_headers

_LIBRARY_STARTS = (b"\x7fELF", b"PK\x03\x04")
"""A shared library, and a wheel."""


def is_a_library(choice: str) -> bool:
    """Whether what the user wrote after --baseline names a library, and not a list of findings."""
    path = Path(choice).expanduser()
    if choice in ("none", "reference"):
        return False
    if path.is_dir():
        return not (path / RESULTS).exists() and any(path.glob("**/lib/*.so"))
    if not path.is_file():
        return bool(RELEASE_NAME.fullmatch(choice)) and baselines.shipped(choice) is None
    try:
        with path.open("rb") as file:
            return file.read(4) in _LIBRARY_STARTS
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from error


def apply_library(targets: Sequence[Target], name: str, options: Options) -> None:
    """What that library gets wrong in the same way is known, and what it has must still be there."""
    if options.baseline_oracle:
        raise CannotRun("--baseline names a library already; leave --baseline-oracle out")
    for target in targets:
        record = target.record
        if record.name == "reference" and len(targets) > 1:
            continue
        try:
            had = _compare_with(target, name, options)
        except CannotRun as error:
            raise CannotRun(f"--baseline: {error}") from None
        record.baseline, target.baseline_is_a_library = name, True
        target.undefined_ids = baselines.undefined_in_releases()
        record.lost = [op for op in (*record.absent, *record.untested) if op in had]


def apply_lists(
    targets: Sequence[Target], chosen: Baseline | None, options: Options, notes: list[str]
) -> None:
    """The chosen baseline, or else each release's own."""
    for target in targets:
        record = target.record
        if (baseline := chosen or baselines.shipped(record.name)) is None:
            continue
        name = baseline.names_for([each.record for each in targets])[record.name]
        record.baseline = options.baseline or record.name
        target.known, target.scope = baseline.applying_to(name, alone=len(targets) == 1), baseline.scope
        had = baseline.operators_of(name)
        record.lost = [op for op in (*record.absent, *record.untested) if op in had]
        sources = {name} if name in baseline.names else {entry.oracle for entry in target.known}
        machines = {build.machine for source, build in baseline.builds.items() if source in sources}
        record.baseline_machine = machines.pop() if len(machines) == 1 else ""
        target.baseline_has_sanitizer = any(entry.needs_sanitizer for entry in target.known)
        _find_described_library(target, options, notes)
    if options.baseline_oracle and not any(target.record.baseline for target in targets):
        raise CannotRun("--baseline-oracle names the library that a baseline describes; pass --baseline too")


def _find_described_library(target: Target, options: Options, notes: list[str]) -> None:
    record = target.record
    if not target.known and (record.name == "reference" or not options.baseline_oracle):
        return
    only_pins = f"On {record.name}, only the baseline's pinned cases were compared with what it recorded"
    if not (name := options.baseline_oracle or _described_release(target)):
        notes.append(f"{only_pins}; pass --baseline-oracle to compare every case under a known id.")
        return
    try:
        _compare_with(target, name, options)
    except CannotRun as error:
        if options.baseline_oracle:
            raise CannotRun(f"--baseline-oracle: {error}") from None
        notes.append(f"{only_pins}, since {name} could not be had: {error}.")


def _described_release(target: Target) -> str | None:
    described = {entry.oracle for entry in target.known}
    releases = list(filter(RELEASE_NAME.fullmatch, described))
    return releases[0] if len(releases) == 1 and not any(map(is_a_path, described)) else None


def _compare_with(target: Target, name: str, options: Options) -> list[str]:
    """Makes a library the one that diverging cases also run on. Returns which of the operators it has."""
    record = target.record
    old = resolve(name, options.include if takes_headers(name) else None, struct_names())
    old.launcher = target.oracle.launcher if old.binary.machine == record.machine else ()
    had = target.ops
    if old.sha256 != target.oracle.sha256:
        had = survey(
            old, [find_operator(op) for op in (*target.ops, *record.absent, *target.untestable)], []
        ).ops
        target.baseline_oracle, target.compared_ops = old, [op for op in target.ops if op in had]
    record.baseline_oracle, record.baseline_machine = name, old.binary.machine
    target.baseline_has_sanitizer = bool(old.binary.sanitizers)
    return had
