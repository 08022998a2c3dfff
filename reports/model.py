"""A model's verdict, for the terminal and as a page."""

import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple, Self, TextIO

from nnconform.core.divergence import KINDS
from nnconform.core.errors import printable
from nnconform.core.model_results import ModelResults, NodeFinding, NodeResult
from nnconform.reports.wording import counted

_MOST_NAMED = 12
_CLEAR_LINE = "\r\x1b[K"


class Alike(NamedTuple):
    """Nodes that make the same call in the same runs."""

    finding: NodeFinding
    nodes: list[str]


def titles(results: ModelResults) -> dict[int, str]:
    """By the id() of a node. One whose name is not its own also has its place."""
    counts = Counter(node.title for node in results.nodes)
    return {id(n): n.title + f" (node {n.index})" * (counts[n.title] > 1) for n in results.nodes}


def by_finding(results: ModelResults) -> list[list[Alike]]:
    groups: dict[str, dict[object, Alike]] = defaultdict(dict)
    names = titles(results)
    for node in results.affected:
        for finding in node.findings:
            key = (node.op_type, finding.call, *finding.inputs)
            groups[finding.id].setdefault(key, Alike(finding, [])).nodes.append(names[id(node)])
    harm = {kind: rank for rank, kind in enumerate(KINDS)}
    lists = (list(group.values()) for group in groups.values())
    return sorted(lists, key=lambda group: harm.get(group[0].finding.kind, len(harm)))


def _kind_of(node: NodeResult) -> str:
    return f"{node.domain}.{node.op_type}" if node.domain else node.op_type


def by_reason(results: ModelResults) -> dict[str, dict[str, list[str]]]:
    """The names of the nodes that were not checked, by the reason and their type."""
    groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    names = titles(results)
    for node in results.unchecked:
        reason = f"shapes are right, but {node.why_not}" if node.shapes_checked else node.why_not
        groups[reason][_kind_of(node)].append(names[id(node)])
    return groups


def verdict(results: ModelResults) -> str:
    if results.affected:
        return f"{counted(len(results.affected), 'node')} affected"
    return "No checked node is affected" if results.unchecked else "No node is affected"


def limits(results: ModelResults) -> str:
    shapes_only = (
        "" if results.values else "Only shapes and types were judged; --values also runs the kernels. "
    )
    return f"{shapes_only}The converter's fusions, and whether it supports an operator, are not judged."


def _finding_lines(group: list[Alike], runs: int) -> Iterator[str]:
    first = group[0].finding
    yield f"{first.id}{' (known)' * first.known}: {counted(sum(len(each.nodes) for each in group), 'node')}"
    rows = [("rule", first.statement), ("reason", first.reason), ("avoid it", first.workaround)]
    yield from (f"  {name:<9} {text}" for name, text in rows if text)
    for finding, nodes in group:
        yield from (f"  node      {node}" for node in nodes)
        rows = [("call", finding.call), ("ONNX", finding.onnx), ("library", finding.library)]
        if runs > 1:
            rows.append(("with", "every run" if len(finding.inputs) == runs else "; ".join(finding.inputs)))
        yield from (f"    {name:<7} {text}" for name, text in rows)
    yield ""


def terminal(results: ModelResults) -> Iterator[str]:
    for group in by_finding(results):
        yield from _finding_lines(group, sum(run.counted for run in results.runs))
    for reason, kinds in by_reason(results).items():
        yield f"Not checked: {reason}"
        for kind, names in kinds.items():
            more = f"; and {len(names) - _MOST_NAMED} more, which --json names" * (len(names) > _MOST_NAMED)
            yield f"  {len(names)} {kind}: {'; '.join(names[:_MOST_NAMED])}{more}"
        yield ""
    yield from summary(results)


def summary(results: ModelResults) -> Iterator[str]:
    for run in results.runs:
        outcome = f"{run.affected} affected" if run.counted else "left out"
        stopped = f", as the model stops: {run.stopped}" * bool(run.stopped)
        yield f"{run.inputs or 'Without inputs'}: {outcome}{stopped}"
    yield from results.notes
    yield limits(results)
    total, unchecked = len(results.nodes), len(results.unchecked)
    yield (
        f"{verdict(results)} on {results.oracle}: "
        f"{total - unchecked:,} of {counted(total, 'node')} checked, {unchecked:,} not checked."
    )


def render(results: ModelResults) -> str:
    from nnconform.reports.html import page  # Only --report has a use for the template engine.

    return page(
        "model.html.jinja",
        results=results,
        verdict=verdict(results),
        limits=limits(results),
        groups=by_finding(results),
        unchecked=by_reason(results),
        passed=Counter(_kind_of(node) for node in results.nodes if node.checked and not node.affected),
    )


class Progress:
    """One live line on a terminal, and now and then a plain line elsewhere."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._live = stream, stream.isatty()
        self._pause = 0.1 if self._live else 10
        self._next = time.monotonic() + self._pause

    def __enter__(self) -> Self:
        return self

    def __call__(self, inputs: str, done: int, total: int) -> None:
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + self._pause
            line = printable(f"Node {done:,} of {total:,} with {inputs}")
            width = shutil.get_terminal_size().columns - 1
            self._stream.write(_CLEAR_LINE + line[:width] if self._live else f"{line}\n")
            self._stream.flush()

    def __exit__(self, *_: object) -> None:
        self._stream.write(_CLEAR_LINE * self._live)
        self._stream.flush()
