"""A finding as something that shows it without this tool: a case, a C program, a test or a bug report."""

import json
from pathlib import PurePosixPath

from nnconform.core.results import Finding, OracleRun
from nnconform.domains import domain_of
from nnconform.domains.c_source.program import SIGNATURE, render_program
from nnconform.reports import markdown

FORMATS = ("c", "gtest", "markdown", "case")


def build_command(oracle: OracleRun, source: str = "repro.c", compiler: str = "cc") -> list[str]:
    folder = str(PurePosixPath(oracle.library).parent)
    rpath = ["-Xlinker", "-rpath", "-Xlinker", folder] if "," in folder else [f"-Wl,-rpath,{folder}"]
    sanitizers = [f"-fsanitize={','.join(oracle.sanitizers)}"] * bool(oracle.sanitizers)
    return [compiler, source, *sanitizers, f"-I{oracle.include}", oracle.library, *rpath, "-o", "repro"]


def render(finding: Finding, oracle: OracleRun, form: str, file_name: str | None = None) -> str:
    """`file_name` is what the command in a source file's head calls that file."""
    if form == "case":
        return json.dumps({**finding.case, "note": f"{SIGNATURE} for {finding.id}"}) + "\n"
    domain = domain_of(finding.op)
    if form == "gtest":
        command = build_command(oracle, file_name or "repro_test.cc", "c++")
        return render_program(
            domain, finding, oracle, "cc", [*command, "-lgtest", "-lgtest_main", "-pthread"]
        )
    if form == "c":
        return render_program(domain, finding, oracle, "c", build_command(oracle, file_name or "repro.c"))
    return markdown.bug_report(finding, oracle, render(finding, oracle, "c"))
