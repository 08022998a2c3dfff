"""The conditions, in C, under which an NNACL finding is gone."""

from typing import Any, NamedTuple

from nnconform.core.case import Json
from nnconform.core.dtypes import MAX_RANK
from nnconform.core.expectation import UNSPECIFIED
from nnconform.core.outcome import DEFER, FATAL, OK, REJECT
from nnconform.core.results import Finding, Signature
from nnconform.domains.c_source import ctext
from nnconform.domains.shape.allowed import Part, allowed_parts
from nnconform.domains.text import sanitizer_check

_STATUS_TESTS = {
    frozenset({OK}): "ret == NNACL_OK",
    frozenset({DEFER}): "ret == NNACL_INFER_INVALID",
    frozenset({REJECT}): "ret != NNACL_OK && ret != NNACL_INFER_INVALID",
    frozenset({OK, DEFER}): "ret == NNACL_OK || ret == NNACL_INFER_INVALID",
    frozenset({OK, REJECT}): "ret != NNACL_INFER_INVALID",
    frozenset({DEFER, REJECT}): "ret != NNACL_OK",
    frozenset({OK, DEFER, REJECT}): "",
}
_UNKNOWNS = ("unknown-dim", "unknown-rank", "unknown-value")
_PARTS_BY_KIND = {
    "wrong-shape": {"shapes"},
    "wrong-dtype": {"dtypes"},
    "wrong-format": {"formats"},
    "wrong-value": {"data", "params"},
    "overflow": {"shapes", "data", "params"},
    "unstable": {"shapes", "dtypes", "formats", "data", "params"},
}


class Test(NamedTuple):
    subject: str
    value: str = ""
    """What the subject must equal. If empty, the subject is a whole condition."""

    def __str__(self) -> str:
        return f"{self.subject} == {self.value}" if self.value else self.subject


class Conditions(NamedTuple):
    status_test: str
    """Empty if any return code will do."""
    answers: list[list[Test]]
    """On success, all the tests of one of these hold. Empty if success is enough."""


def conditions(finding: Finding, signature: Signature) -> Conditions:
    """Only the parts that this finding is about count, so that another fault cannot keep it alive."""
    expected, observed = finding.expected, finding.observed
    status = expected["status"]
    statuses = [OK, DEFER, REJECT] if status == UNSPECIFIED else [status, *expected.get("or_status", ())]
    has_unknowns = status == DEFER and expected["rule"] in _UNKNOWNS
    statuses += [OK] * has_unknowns
    if sanitizer_check(finding) or finding.rule == "inputs-unchanged":
        return Conditions(_STATUS_TESTS[frozenset([*statuses, observed["status"]]) - FATAL], [])

    wanted = _PARTS_BY_KIND.get(finding.kind, set())
    if status == OK:
        answers = [expected, *expected.get("or", ())]
        tests = [
            _tests({**each, "params": expected.get("params", {})}, wanted, signature) for each in answers
        ]
    elif witness := expected.get("witness"):
        tests = [_tests(witness, {"shapes", "data"}, signature)]
    elif OK in statuses and observed.get("shapes"):
        tests = [_well_formed(len(observed["shapes"]))]
    else:
        tests = []
    return Conditions(_STATUS_TESTS[frozenset(statuses)], tests if all(tests) else [])


def _well_formed(outputs: int) -> list[Test]:
    tests = []
    for output in (f"outputs[{number}]" for number in range(outputs)):
        tests.append(Test(f"{output}->shape_size_ <= {MAX_RANK}"))
        tests.append(Test(f"!has_negative_dim({output})"))
    return tests


def _tests(answer: Json, wanted: set[str], signature: Signature) -> list[Test]:
    tests = []
    for part in allowed_parts(answer):
        if part.path[0] == "data" and part.path[2] == 0 and "data" in wanted:
            tests.append(Test(f"outputs[{part.path[1]}]->data_ != NULL"))
        if part.path[0] in wanted:
            tests.append(_test(part, signature))
    return tests


def _test(part: Part, signature: Signature) -> Test:
    subject = _subject(part, signature)
    spell: Any = {"dtypes": ctext.dtype, "formats": ctext.layout}.get(part.path[0], ctext.number)
    suffix = "u" if part.is_rank else ""
    values = [spell(value) + suffix for value in part.values]
    if len(values) == 1 and not part.span:
        return Test(subject, values[0])
    options = [f"{subject} == {value}" for value in values]
    if part.span:
        least, greatest = part.span
        upper = "" if greatest is None else f" && {subject} <= {ctext.number(greatest)}"
        options.append(f"({subject} >= {ctext.number(least)}{upper})")
    return Test(f"({' || '.join(options)})" if options[1:] else options[0])


def _subject(part: Part, signature: Signature) -> str:
    kind, owner, *rest = part.path
    index = "".join(f"[{each}]" for each in rest)
    if kind == "params":
        return f"parameter->{ctext.name(signature.fields[owner][0])}{index}"
    if kind == "data":
        return f"((int32_t *)outputs[{owner}]->data_){index}"
    member = {"dtypes": "data_type_", "formats": "format_", "shapes": "shape_" if rest else "shape_size_"}
    return f"outputs[{owner}]->{member[kind]}{index}"
