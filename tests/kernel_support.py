"""Runs kernel cases, and the programs that reproduce their findings."""

import subprocess

from support import (
    unavailable,
)

from nnconform.core.errors import CannotRun
from nnconform.core.results import OracleRun
from nnconform.domains import domain_of, find_operator, struct_names
from nnconform.engine.findings import write_up
from nnconform.engine.runner import Runner
from nnconform.oracles.native.oracle import resolve
from nnconform.oracles.native.toolchain import HOST
from nnconform.reports import repro


def findings_of(library, case):
    (judged,) = library.judge(find_operator(case.op), [case])
    return [write_up(library, judged, each) for each in judged.divergences]


def execute(finding, library, running, folder, form="c", also=()):
    oracle = running.oracle
    signatures = domain_of(finding.op).survey(running, [find_operator(finding.op)]).signatures
    record = OracleRun(
        name="it",
        sha256="",
        machine=HOST,
        library=str(library),
        include=oracle.include,
        signatures=signatures,
    )
    source, compiler, extra = (
        ("repro.c", "cc", []) if form == "c" else ("repro.cc", "c++", ["-lgtest", "-lgtest_main"])
    )
    (folder / source).write_text(repro.render(finding, record, form))
    subprocess.run([*repro.build_command(record, source, compiler), *extra, *also], cwd=folder, check=True)
    return subprocess.run([folder / "repro"], capture_output=True, text=True)


def release(name):
    try:
        return Runner(resolve(f"mindspore=={name}", None, struct_names()))
    except CannotRun as error:
        return unavailable(str(error))
