"""A finding's case and answers in the words of its presenter, and what else is to be said of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from nnconform.core.expectation import UNSPECIFIED
from nnconform.core.outcome import FATAL, REJECT
from nnconform.core.results import Example, Finding, Location
from nnconform.domains import presenter_of
from nnconform.domains.marks import differing_elements
from nnconform.domains.text import sanitizer_check, sanitizer_remark, value_text

SECURITY_ADVICE = "Send memory findings to the library's security contact, not to a public tracker."
_CONSEQUENCES = {
    "refused": "The kernel then refuses to run.",
    "silent": "The kernel then runs, and nothing reports an error.",
    "memory": "The kernel then touches memory outside its buffers.",
}
REACH_LABELS = {
    "fatal": "crashes Lite",
    "wrong": "wrong in Lite",
    "refused": "Lite refuses it",
    "right": "right in Lite",
}
_REACHES = {
    "fatal": "A Lite runtime that is given this case as a model crashes, hangs or strays in memory.",
    "wrong": "A Lite runtime that is given this case as a model runs it, and answers wrongly.",
    "refused": "A Lite runtime that is given this case as a model refuses it.",
    "right": "A Lite runtime that is given this case as a model gets it right.",
}
_INPUTS = {REJECT: "invalid input", UNSPECIFIED: "input that no authority defines"}
_LONGEST_ANSWER = 80


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def shortened(text: str, most: int) -> str:
    """Cuts the middle, since an answer's text ends in what else went wrong."""
    return text if len(text) <= most else f"{text[: most // 2]} ... {text[-(most // 2) :]}"


def place_text(location: Location) -> str:
    source = location.file and f"{location.file}:{location.line}"
    function = location.function and f"in {location.function}"
    aside = location.check or ("the function's first line" if location.whole_function else "")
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


def fault(finding: Finding) -> str:
    """A sentence on what is wrong. The baseline's reason is about another fault if the answer has changed."""
    if finding.reason and not finding.was:
        return finding.reason
    kind_of_input = _INPUTS.get(finding.expected["status"], "valid input")
    observed = presenter_of(finding.op).observed_text(finding.observed)
    if check := sanitizer_check(finding):
        return f"A sanitizer reports {check}, on {kind_of_input}."
    if finding.kind == "leak":
        return f"Leaks memory: {observed}."
    if finding.observed.get("trial"):  # The text starts with the condition that the case ran under.
        condition = observed.partition(": ")[0]
        effect = fault(replace(finding, observed=finding.observed | {"trial": None}))
        return f"{condition[:1].upper()}{condition[1:]}: {effect[0].lower()}{effect[1:]}"
    observed = shortened(observed, _LONGEST_ANSWER)
    if finding.observed["status"] in FATAL or finding.kind == "rejects-valid":
        return f"{kind_of_input.capitalize()} ends in {observed}."
    if finding.kind == "accepts-invalid":
        return f"Accepts invalid input, and gives {observed}."
    if wrong := differing_elements(finding.expected, finding.observed):
        first = wrong.first[0]
        seen = "was never written" if first.observed is None else f"is {value_text(first.observed)}"
        return (
            f"Gets {wrong.count:,} of {counted(wrong.of, 'element')} wrong: "
            f"{first.index} {seen}, and should be {value_text(first.expected)}."
        )
    right, seen = map(_gist, presenter_of(finding.op).marked_answers(finding.expected, finding.observed))
    return f"Gives {seen}; expected {right}."


def _gist(answer: Markup) -> str:
    """Of a long answer, only the parts that are marked as differing."""
    text = Markup(re.sub("</?mark>", "", answer)).unescape()
    if len(text) > _LONGEST_ANSWER and (marked := re.findall("<mark>(.*?)</mark>", answer)):
        text = Markup(", ".join(marked)).unescape()
    return shortened(text, _LONGEST_ANSWER)


def change(finding: Finding) -> str:
    """Why a finding is new, if the baseline has an answer to its case."""
    if finding.was_right:
        return "The baseline's library gets this case right."
    if not finding.was:
        return ""
    listed = f" The baseline lists this id as: {finding.reason}" if finding.reason else ""
    return f"The baseline's library answers this case otherwise.{listed}"


def earlier_calls(finding: Finding) -> list[str]:
    return [presenter_of(case["op"]).call_text(case) for case in finding.earlier_cases]


def baseline_answer(finding: Finding) -> str:
    return presenter_of(finding.op).observed_text(finding.was) if finding.was else ""


def remarks(finding: Finding) -> Iterator[str]:
    """Sentences on how much the finding matters, and on what to do about it."""
    if finding.partly_fixed:
        yield "It is partly fixed: its pinned case is right now, but this case is not."
    if finding.symptom_of:
        yield f"It is how this build shows the known fault {finding.symptom_of}."
    if finding.cause:
        yield f"Cause: {finding.cause}"
    if finding.end_to_end:
        yield "It was reproduced from a model file, through a converter and a runtime."
    if finding.reach:
        yield _REACHES[finding.reach]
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
