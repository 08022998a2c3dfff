"""A model's answer, for the terminal and as a page."""

from collections import Counter
from collections.abc import Iterator

from nnconform.core.errors import some
from nnconform.core.model_results import ModelResults, ModelRun
from nnconform.reports import model_wording as words
from nnconform.reports.model_wording import Fault
from nnconform.reports.wording import counted

_MOST_NAMED = 12


def _rows(rows: list[tuple[str, str]], indent: int) -> Iterator[str]:
    return (f"{'':{indent}}{name:<{12 - indent}} {text}" for name, text in rows if text)


def _fault_lines(results: ModelResults, fault: Fault) -> Iterator[str]:
    first, runs = fault.first, sum(run.counted for run in results.runs)
    yield f"{fault.title}: {words.consequence(first)}"
    yield from _rows(words.facts(first), 2)
    for finding, nodes in fault.alike:
        yield from _rows([("node", node) for node in nodes], 2)
        rows = [
            ("call", finding.call),
            ("right", finding.onnx),
            (words.library_name(results), finding.library),
        ]
        rows.append(("after", some(finding.together_with, 3)))
        rows.append(("effect", finding.effect_text))
        if runs > 1 and not results.answer:
            rows.append(("with", "every run" if len(finding.inputs) == runs else "; ".join(finding.inputs)))
        yield from _rows(rows, 4)
    yield ""


def _unchecked_lines(results: ModelResults) -> Iterator[str]:
    for reason, kinds in words.unchecked_by_reason(results).items():
        yield f"Not checked: {reason}"
        for kind, names in kinds.items():
            shown = "; ".join(names[:_MOST_NAMED])
            more = f"; and {len(names) - _MOST_NAMED} more, which --json names" if names[_MOST_NAMED:] else ""
            yield f"  {len(names)} {kind}: {shown}{more}"
        yield ""


def _run_lines(results: ModelResults, run: ModelRun) -> Iterator[str]:
    yield f"{run.inputs or 'Without inputs'}: {words.run_outcome(results, run)}"
    yield from (f"  {output.name} ({output.tensor}): {output.text}" for output in run.outputs)


def _head(results: ModelResults) -> Iterator[str]:
    if results.answer:
        yield words.sentence(results)
        yield words.which_lite(results)
        yield ""
        for run in words.runs_shown(results):
            yield from _run_lines(results, run)
        if words.runs_shown(results):
            yield ""


def _foot(results: ModelResults) -> Iterator[str]:
    for run in () if results.answer else results.runs:
        yield from _run_lines(results, run)
    yield from words.remarks(results)
    yield words.last_line(results)


def terminal(results: ModelResults) -> Iterator[str]:
    yield from _head(results)
    for fault in words.faults(results):
        yield from _fault_lines(results, fault)
    yield from _unchecked_lines(results)
    yield from _foot(results)


def summary(results: ModelResults) -> Iterator[str]:
    """For beside the JSON lines, which name the nodes."""
    yield from _head(results)
    yield from _foot(results)


def render(results: ModelResults) -> str:
    from nnconform.reports.html import page  # Only --report has a use for the template engine.

    return page(
        "model.html.jinja",
        "model.js",
        results=results,
        words=words,
        titles=words.titles(results),
        faults=words.faults(results),
        unchecked=words.unchecked_by_reason(results),
        states=Counter(words.state(node) for node in results.nodes),
        count=counted,
    )
