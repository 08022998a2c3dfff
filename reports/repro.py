"""A finding as something that shows it without this tool: a case, a C program, a test or a bug report."""

import json
from pathlib import PurePosixPath

from nnconform.core.errors import CannotRun
from nnconform.core.results import Finding, OracleRun
from nnconform.domains import presenter_of
from nnconform.domains.c_source.program import SIGNATURE, render_programs
from nnconform.reports import markdown

_NEEDS_EARLIER_CASES = (
    "a C reproducer runs one case, so it cannot show a fault that needs earlier cases in the same process; "
    "take --format=case, and run that with `nnconform check`"
)


def build_command(oracle: OracleRun, source: str = "repro.c", compiler: str = "cc") -> list[str]:
    folder = str(PurePosixPath(oracle.library).parent)
    rpath = ["-Xlinker", "-rpath", "-Xlinker", folder] if "," in folder else [f"-Wl,-rpath,{folder}"]
    sanitizers = [f"-fsanitize={','.join(oracle.sanitizers)}"] if oracle.sanitizers else []
    return [compiler, source, *sanitizers, f"-I{oracle.include}", oracle.library, *rpath, "-o", "repro"]


def _cases(finding: Finding) -> str:
    note = f"{SIGNATURE} for {finding.id}"
    return "".join(
        json.dumps({**case, "note": note}) + "\n" for case in (*finding.earlier_cases, finding.case)
    )


def _programs(
    finding: Finding, oracle: OracleRun, forms: list[str], file_name: str | None = None
) -> list[str]:
    if finding.earlier_cases:
        raise CannotRun(_NEEDS_EARLIER_CASES)
    presenter = presenter_of(finding.op)
    linked, commands = presenter.built_against(oracle), {}
    if "c" in forms:
        commands["c"] = build_command(linked, file_name or "repro.c")
    if "gtest" in forms:
        command = build_command(linked, file_name or "repro_test.cc", "c++")
        commands["cc"] = [*command, "-lgtest", "-lgtest_main", "-pthread"]
    return render_programs(presenter, finding, oracle, commands)


def render(finding: Finding, oracle: OracleRun, form: str, file_name: str | None = None) -> str:
    """`file_name` is what the command in a source file's head calls that file."""
    if form == "case":
        return _cases(finding)
    if form == "markdown":
        return markdown.bug_report(
            finding, oracle, "" if finding.earlier_cases else render(finding, oracle, "c")
        )
    return _programs(finding, oracle, [form], file_name)[0]


def render_all(finding: Finding, oracle: OracleRun) -> dict[str, str]:
    """Every form. In place of one that cannot be written stands the reason."""
    try:
        program, test = _programs(finding, oracle, ["c", "gtest"])
        report = markdown.bug_report(finding, oracle, program)
    except CannotRun as error:
        program = test = f"Not available: {error.line}"
        report = markdown.bug_report(finding, oracle, "")
    return {"c": program, "gtest": test, "markdown": report, "case": _cases(finding)}
