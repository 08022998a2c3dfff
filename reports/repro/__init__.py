"""A finding as something that shows it without this tool: a case, a C program, a test or a bug report."""

import json
import re
import shlex
from functools import cache
from pathlib import Path, PurePosixPath

import jinja2

from nnconform.calltext import call_text, expected_text, observed_text
from nnconform.dtypes import DTYPES
from nnconform.outcome import FATAL
from nnconform.reports import markdown
from nnconform.reports.overview import relevant_case, sanitizer_check, sanitizer_remark
from nnconform.reports.repro import ctext, model_calls, shape_call
from nnconform.results import Finding, OracleRun

FORMATS = ("c", "gtest", "markdown", "case")
SIGNATURE = "Written by nnconform"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {"comment": ctext.comment, "string": ctext.string}
    environment.globals |= {"DTYPES": DTYPES, "SIGNATURE": SIGNATURE}
    return environment


def build_command(oracle: OracleRun, source: str = "repro.c", compiler: str = "cc") -> list[str]:
    folder = str(PurePosixPath(oracle.library).parent)
    rpath = ["-Xlinker", "-rpath", "-Xlinker", folder] if "," in folder else [f"-Wl,-rpath,{folder}"]
    sanitizers = [f"-fsanitize={','.join(oracle.sanitizers)}"] * bool(oracle.sanitizers)
    return [compiler, source, *sanitizers, f"-I{oracle.include}", oracle.library, *rpath, "-o", "repro"]


def _source(finding: Finding, oracle: OracleRun, language: str, command: list[str]) -> str:
    is_model = "tensors" in finding.case
    values = model_calls.template_values(finding) if is_model else shape_call.template_values(finding, oracle)
    # A wrong answer that is the same in any memory needs no guard pages, and its program is half as long.
    rests_on_memory = finding.kind in FATAL or finding.kind == "unstable" or not finding.repeatable
    under_asan = "address" in oracle.sanitizers
    guarded = rests_on_memory and not under_asan
    headers = ["math", "signal", "stdbool", "stdint", "stdio", "stdlib", "string", "sys/time", "unistd"]
    headers += ["stdarg"] * is_model + ["alloca"] * rests_on_memory
    headers += ["malloc", "sys/mman", "sys/resource"] * guarded
    template = _templates().get_template(f"{'model' if is_model else 'shape'}.{language}.jinja")
    return template.render(
        values,
        finding=finding,
        oracle=oracle,
        call=call_text(relevant_case(finding, finding.case)),
        expected=expected_text(finding.expected),
        observed=observed_text(finding.observed) + sanitizer_remark(finding),
        command=f"{shlex.join(command)} && ./repro",
        test_name="".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", finding.id)),
        check=sanitizer_check(finding),
        system_headers=[f"{header}.h" for header in sorted(headers)],
        is_cpp=language == "cc",
        under_asan=under_asan,
        guarded=guarded,
        rests_on_memory=rests_on_memory,
    )


def render(finding: Finding, oracle: OracleRun, form: str, file_name: str | None = None) -> str:
    """`file_name` is what the command in a source file's head calls that file."""
    if form == "case":
        return json.dumps({**finding.case, "note": f"{SIGNATURE} for {finding.id}"}) + "\n"
    if form == "gtest":
        command = build_command(oracle, file_name or "repro_test.cc", "c++")
        return _source(finding, oracle, "cc", [*command, "-lgtest", "-lgtest_main", "-pthread"])
    if form == "c":
        return _source(finding, oracle, "c", build_command(oracle, file_name or "repro.c"))
    return markdown.bug_report(finding, oracle, render(finding, oracle, "c"))
