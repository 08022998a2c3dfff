"""`nnconform check` and `nnconform ops`."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import msgspec

from nnconform.cli.arguments import Commands
from nnconform.core.case import AnyCase, Json
from nnconform.core.errors import COULD_NOT_RUN, NEW_FINDINGS, NOTHING_NEW, CannotRun, printable
from nnconform.core.outcome import DEFER, OK, REJECT
from nnconform.core.results import Finding
from nnconform.domains import find_operator, operators, select
from nnconform.engine.corpus_check import require_fit
from nnconform.engine.findings import write_up
from nnconform.engine.options import Options
from nnconform.engine.plan import prepare
from nnconform.engine.runner import Runner
from nnconform.engine.target import Target
from nnconform.files.cases import StoredCase, read_cases
from nnconform.pytest_options import add_oracle_options
from nnconform.reports.operator_table import operator_table
from nnconform.reports.terminal import describe

_BATCH = 2000
_SHOWN_FIELDS = ("id", "kind", "rule", "statement", "authority", "observed", "location", "also_under")


def register(commands: Commands) -> None:
    check = commands.add_parser("check", help="judge the cases in files")
    check.add_argument("files", nargs="+", metavar="FILE", help="a case file, or - for standard input")
    add_oracle_options(check.add_argument)
    check.add_argument("--json", action="store_true", help="print a JSON line for each case")
    check.set_defaults(run=run_check)

    ops = commands.add_parser("ops", help="list the operators and their rules")
    style = ops.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true")
    style.add_argument("--markdown", action="store_true", help="every rule, with its authority")
    ops.set_defaults(run=run_ops)


class _Checked(NamedTuple):
    oracle: str | None
    expected: Json
    observed: Json
    findings: list[Finding]

    @property
    def is_allowed_refusal(self) -> bool:
        """The case is valid and the library refused it, as the spec lets it."""
        is_valid = self.expected["status"] in (OK, DEFER) and "note" not in self.observed
        return is_valid and self.observed["status"] == REJECT and not self.findings


def run_check(arguments: argparse.Namespace) -> int:
    if len(arguments.oracle) > 1:
        raise CannotRun("check takes one --oracle; run it once for each")
    given = [
        StoredCase(file, line, case)
        for file in arguments.files
        for line, case in read_cases(Path("/dev/stdin" if file == "-" else file))
    ]
    if not given:
        raise CannotRun(f"{', '.join(arguments.files)}: no case to check")
    ops = select({each.case.op for each in given})
    flagged = absent = refused = 0
    with prepare(Options.from_arguments(arguments, baseline="none"), ops) as plan, ExitStack() as stack:
        for note in (*plan.unmet, *plan.notes):
            print(printable(f"Note: {note}"), file=sys.stderr)
        # By default the release answers, and the reference for the operators that the release lacks.
        libraries: dict[str, Runner] = {}
        for target in plan.targets.values():
            libraries |= dict.fromkeys(target.ops, stack.enter_context(Runner(target.oracle)))
        for each in given:  # A bad file is refused before anything is printed.
            if each.case.op in libraries:
                require_fit(each, [libraries[each.case.op]])
        for start in range(0, len(given), _BATCH):
            batch = given[start : start + _BATCH]
            for each, checked in zip(
                batch, _checked_cases(batch, libraries, list(plan.targets.values())), strict=True
            ):
                flagged += bool(checked.findings)
                refused += checked.is_allowed_refusal
                absent += not checked.findings and (checked.oracle is None or "note" in checked.observed)
                for text in [_json_line(each, checked)] if arguments.json else _text(each, checked):
                    print(text)
    if not arguments.json:
        refusals = f" ({refused} refused, which is allowed)" if refused else ""
        print(
            f"{len(given) - flagged - absent} conforming{refusals}, {flagged} with findings, {absent} not run"
        )
    if not libraries:
        raise CannotRun(f"no case was run: {' and '.join(plan.targets)} cannot be tested on {ops[0].name}")
    if flagged:
        return NEW_FINDINGS
    return COULD_NOT_RUN if plan.unmet or any(op.name not in libraries for op in ops) else NOTHING_NEW


def _checked_cases(
    batch: Sequence[StoredCase], libraries: dict[str, Runner], targets: list[Target]
) -> list[_Checked]:
    by_op = defaultdict(list)
    for each in batch:
        by_op[each.case.op].append(each.case)
    checked_cases = {op: _judge_all(cases, libraries.get(op), targets) for op, cases in by_op.items()}
    return [next(checked_cases[each.case.op]) for each in batch]


def _judge_all(cases: list[AnyCase], library: Runner | None, targets: list[Target]) -> Iterator[_Checked]:
    op = find_operator(cases[0].op)
    if library is None:
        status = "untested" if any(op.name in target.record.untested for target in targets) else "absent"
        for case in cases:
            yield _Checked(
                None, op.expect(case).to_json(), {"status": status, "code": None, "shapes": None}, []
            )
        return
    judged_cases = library.judge(op, cases)
    for index, judged in enumerate(judged_cases):
        if any(each.report for each in judged.divergences) and index and not library.oracle.binary.sanitizers:
            (judged,) = library.judge(op, [judged.case])  # An earlier case may have damaged the process.
        findings = [write_up(library, judged, each) for each in judged.divergences]
        observed = (judged.outcome.reused or judged.outcome.fresh).to_json()
        yield _Checked(library.oracle.name, judged.expectation.to_json(), observed, findings)


def _json_line(given: StoredCase, checked: _Checked) -> str:
    findings = [{name: getattr(finding, name) for name in _SHOWN_FIELDS} for finding in checked.findings]
    line = {"op": given.case.op, "file": printable(given.file), "line": given.line, **checked._asdict()}
    line |= {"findings": findings, "allowed_refusal": checked.is_allowed_refusal}
    return msgspec.json.format(msgspec.json.encode(line), indent=0).decode()


def _text(given: StoredCase, checked: _Checked) -> Iterator[str]:
    place = printable(f"{given.file}:{given.line}")
    if checked.oracle is None:
        yield f"{place}: {given.case.op} is {checked.observed['status']}, so this case was not run"
    if note := checked.observed.get("note"):
        yield f"{place}: {note}"
    if checked.is_allowed_refusal:
        yield f"{place}: {given.case.op} was refused, which is allowed ({checked.expected['rule']})"
    for finding in checked.findings:
        yield f"{place}: {describe(finding)}\n"


def run_ops(arguments: argparse.Namespace) -> int:
    ops = operators().values()
    if arguments.json:
        print(
            json.dumps(
                [{"op": op.name, "family": op.family, "rules": list(op.rules)} for op in ops], indent=1
            )
        )
    elif arguments.markdown:
        print(operator_table(ops), end="")
    else:
        for op in ops:
            print(f"{op.name:<36} {op.family:<18} {len(op.rules):>2} rules")
    return NOTHING_NEW
