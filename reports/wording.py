"""A finding's case and answers in the words of its presenter, and what else is to be said of it."""

from collections.abc import Iterator
from typing import NamedTuple

from nnconform.core.results import Example, Finding, Location
from nnconform.domains import presenter_of
from nnconform.domains.text import sanitizer_remark

SECURITY_ADVICE = "Send memory findings to the library's security contact, not to a public tracker."
_CONSEQUENCES = {
    "refused": "The kernel then refuses to run.",
    "silent": "The kernel then runs, and nothing reports an error.",
    "memory": "The kernel then touches memory outside its buffers.",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def place_text(location: Location) -> str:
    source = location.file and f"{location.file}:{location.line}"
    function = location.function and f"in {location.function}"
    aside = location.check or "the function's first line" * location.whole_function
    return " ".join(filter(None, [source, function, aside and f"({aside})"]))


class Wording(NamedTuple):
    case: str
    expected: str
    observed: str


def case_text(finding: Finding, example: Example | Finding) -> str:
    presenter = presenter_of(finding.op)
    return presenter.call_text(presenter.relevant_case(finding, example.case))


def wording(finding: Finding, example: Example | None = None) -> Wording:
    """Of the finding's own case, or of another that shows it."""
    presenter, shown = presenter_of(finding.op), example or finding
    return Wording(
        case_text(finding, shown),
        presenter.expected_text(shown.expected),
        presenter.observed_text(shown.observed) + sanitizer_remark(finding),
    )


def earlier_calls(finding: Finding) -> list[str]:
    return [presenter_of(case["op"]).call_text(case) for case in finding.earlier_cases]


def baseline_answer(finding: Finding) -> str:
    return presenter_of(finding.op).observed_text(finding.was) if finding.was else ""


def remarks(finding: Finding) -> Iterator[str]:
    """Sentences on how much the finding matters, and on what to do about it."""
    if finding.symptom_of:
        yield f"It is how this build shows the known fault {finding.symptom_of}."
    if finding.cause:
        yield f"Cause: {finding.cause}"
    if finding.end_to_end:
        yield "It was reproduced from a model file, through a converter and a runtime."
    if finding.consequence:
        yield _CONSEQUENCES[finding.consequence]
    if finding.screened:
        yield f"No model can reach it: {finding.screened_because or 'only a direct caller meets this.'}"
    if finding.workaround:
        yield f"Workaround: {finding.workaround}"
    if finding.upstream_test:
        yield f"A fix will break the library's test {finding.upstream_test}, which asserts the wrong answer."
    if finding.poisoned:
        yield "It shows when unused memory is not zero."
    elif not finding.repeatable:
        yield "The answer rests on stray memory, so yours may differ."
    if finding.undefined:
        yield "It is undefined behaviour, so another build may show it in another way."
    if finding.also_under:
        yield f"The case also falls under {', '.join(finding.also_under)}, which may be the cause."
