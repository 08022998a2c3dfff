"""Fills a domain's template for a C program or a GoogleTest case."""

import re
import shlex
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import jinja2

from nnconform.core.dtypes import DTYPES
from nnconform.core.errors import CannotRun
from nnconform.core.outcome import FATAL
from nnconform.core.results import Finding, OracleRun
from nnconform.core.templates import template_environment
from nnconform.domains.c_source import ctext
from nnconform.domains.presenter import Presenter
from nnconform.domains.text import sanitizer_check, sanitizer_remark

SIGNATURE = "Written by nnconform"


@cache
def _templates(folder: Path) -> jinja2.Environment:
    environment = template_environment(folder, Path(__file__).parent, keep_trailing_newline=True)
    environment.filters |= {"comment": ctext.comment, "string": ctext.string}
    environment.globals |= {"DTYPES": DTYPES, "SIGNATURE": SIGNATURE}
    return environment


def render_programs(
    presenter: Presenter, finding: Finding, oracle: OracleRun, commands: Mapping[str, list[str]]
) -> list[str]:
    """`commands` has, for each language that is wanted, c or cc, the command that builds the program."""
    try:
        program = presenter.reproducer(finding, oracle)
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise CannotRun(
            f"{finding.id[:80]} is damaged in results.json ({error!r}); make the run again"
        ) from error
    # A wrong answer that is the same in any memory needs no guard pages, and its program is half as long.
    rests_on_memory = finding.kind in FATAL or finding.kind == "unstable" or not finding.repeatable
    under_asan = "address" in oracle.sanitizers
    guarded = rests_on_memory and not under_asan
    headers = ["math", "signal", "stdbool", "stdint", "stdio", "stdlib", "string", "sys/time", "unistd"]
    headers += [*program.system_headers, *["alloca"] * rests_on_memory]
    headers += ["malloc", "sys/mman", "sys/resource"] * guarded
    values = program.values | {
        "finding": finding,
        "oracle": oracle,
        "call": presenter.call_text(presenter.relevant_case(finding, finding.case)),
        "expected": presenter.expected_text(finding.expected),
        "observed": presenter.observed_text(finding.observed) + sanitizer_remark(finding),
        "test_name": "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", finding.id)),
        "check": sanitizer_check(finding),
        "system_headers": [f"{header}.h" for header in sorted(headers)],
        "under_asan": under_asan,
        "guarded": guarded,
        "rests_on_memory": rests_on_memory,
    }
    return [
        _templates(program.templates)
        .get_template(f"program.{language}.jinja")
        .render(values, command=f"{shlex.join(command)} && ./repro", is_cpp=language == "cc")
        for language, command in commands.items()
    ]
