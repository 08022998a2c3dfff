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
from nnconform.core.errors import NEW_FINDINGS, NOTHING_NEW, BadParameter, CannotRun, printable
from nnconform.core.outcome import DEFER, OK, REJECT
from nnconform.core.results import Finding
from nnconform.domains import find_operator, operators, select
from nnconform.engine.findings import write_up
from nnconform.engine.plan import Options, Target, prepare
from nnconform.engine.runner import Runner
from nnconform.files.cases import read_cases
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


class _Given(NamedTuple):
    file: str
    line: int
    case: AnyCase


class _Verdict(NamedTuple):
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
        _Given(file, line, case)
        for file in arguments.files
        for line, case in read_cases(Path("/dev/stdin" if file == "-" else file))
    ]
    if not given:
        raise CannotRun(f"{', '.join(arguments.files)}: no case to check")
    ops = select({each.case.op for each in given})
    flagged = absent = refused = 0
    with prepare(Options.from_arguments(arguments, baseline="none"), ops) as plan, ExitStack() as stack:
        for note in plan.notes:
            print(printable(f"Note: {note}"), file=sys.stderr)
        # By default the release answers, and the reference for the operators that the release lacks.
        libraries: dict[str, Runner] = {}
        for target in plan.targets.values():
            libraries |= dict.fromkeys(target.ops, stack.enter_context(Runner(target.oracle)))
        _check_parameters(given, libraries)
        for start in range(0, len(given), _BATCH):
            batch = given[start : start + _BATCH]
            for each, verdict in zip(
                batch, _verdicts(batch, libraries, list(plan.targets.values())), strict=True
            ):
                flagged += bool(verdict.findings)
                refused += verdict.is_allowed_refusal
                absent += not verdict.findings and (verdict.oracle is None or "note" in verdict.observed)
                for text in [_json_line(each, verdict)] if arguments.json else _text(each, verdict):
                    print(text)
    if not arguments.json:
        refusals = f" ({refused} refused, which is allowed)" * bool(refused)
        print(
            f"{len(given) - flagged - absent} conforming{refusals}, {flagged} with findings, {absent} not run"
        )
    if not libraries:
        raise CannotRun(f"no case was run: {' and '.join(plan.targets)} cannot be tested on {ops[0].name}")
    return NEW_FINDINGS if flagged else NOTHING_NEW


def _check_parameters(given: Sequence[_Given], libraries: dict[str, Runner]) -> None:
    """Refuses a file before the first verdict is printed."""
    for file, line, case in given:
        if case.op in libraries:
            try:
                libraries[case.op].function(find_operator(case.op)).encode(case)
            except BadParameter as error:
                raise CannotRun(f"{file}:{line}: {error}") from None


def _verdicts(batch: Sequence[_Given], libraries: dict[str, Runner], targets: list[Target]) -> list[_Verdict]:
    by_op = defaultdict(list)
    for each in batch:
        by_op[each.case.op].append(each.case)
    verdicts = {op: _judge_all(cases, libraries.get(op), targets) for op, cases in by_op.items()}
    return [next(verdicts[each.case.op]) for each in batch]


def _judge_all(cases: list[AnyCase], library: Runner | None, targets: list[Target]) -> Iterator[_Verdict]:
    op = find_operator(cases[0].op)
    if library is None:
        status = "untested" if any(op.name in target.record.untested for target in targets) else "absent"
        for case in cases:
            yield _Verdict(
                None, op.expect(case).to_json(), {"status": status, "code": None, "shapes": None}, []
            )
        return
    judged_cases = library.judge(op, cases)
    for index, judged in enumerate(judged_cases):
        if any(each.report for each in judged.divergences) and index and not library.oracle.binary.sanitizers:
            (judged,) = library.judge(op, [judged.case])  # An earlier case may have damaged the process.
        _, expectation, outcome, divergences = msgspec.structs.astuple(judged)
        findings = [write_up(library, judged, each) for each in divergences]
        observed = (outcome.reused or outcome.fresh).to_json()
        yield _Verdict(library.oracle.name, expectation.to_json(), observed, findings)


def _json_line(given: _Given, verdict: _Verdict) -> str:
    findings = [{name: getattr(finding, name) for name in _SHOWN_FIELDS} for finding in verdict.findings]
    line = {"op": given.case.op, "file": printable(given.file), "line": given.line, **verdict._asdict()}
    line |= {"findings": findings, "allowed_refusal": verdict.is_allowed_refusal}
    return msgspec.json.format(msgspec.json.encode(line), indent=0).decode()


def _text(given: _Given, verdict: _Verdict) -> Iterator[str]:
    place = printable(f"{given.file}:{given.line}")
    if verdict.oracle is None:
        yield f"{place}: {given.case.op} is {verdict.observed['status']}, so this case was not run"
    if note := verdict.observed.get("note"):
        yield f"{place}: {note}"
    if verdict.is_allowed_refusal:
        yield f"{place}: {given.case.op} was refused, which is allowed ({verdict.expected['rule']})"
    for finding in verdict.findings:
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
