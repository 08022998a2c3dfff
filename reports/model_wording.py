"""What is said of a model and its nodes, in words that need no manual."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nnconform.core.errors import some
from nnconform.core.model_results import (
    ALLOWED_REFUSAL,
    CRASHES,
    MISSING_FIELD,
    NOT_AS_ONNX,
    NOT_CONVERTED,
    NOT_RUN,
    PREDICATES,
    WORKS,
    WRONG,
    ModelResults,
    ModelRun,
    NodeFinding,
    NodeResult,
)
from nnconform.oracles.native.oracle import LITE_RELEASE
from nnconform.reports.wording import counted

_STOPS, _DIFFERS = "the model stops with an error", "the model computes something else, without an error"
_CONSEQUENCES = {
    NOT_CONVERTED: "the model does not convert",
    CRASHES: "the program crashes",
    "crash": "the program crashes",
    "memory": "memory outside the tensors is touched, which can crash the program",
    "hang": "the model never finishes",
    NOT_RUN: _STOPS,
    "rejects-valid": _STOPS,
    "wrong-status": _STOPS,
    ALLOWED_REFUSAL: _STOPS,
    "wrong-shape": "an output has the wrong shape, without an error",
    "wrong-dtype": "an output has the wrong type, without an error",
    "wrong-value": "values are wrong, without an error",
    MISSING_FIELD: _DIFFERS,
    NOT_AS_ONNX: _DIFFERS,
    "accepts-invalid": _DIFFERS,
    "overflow": "a size overflows",
    "unstable": "the answer depends on what memory held before",
}
"""By kind, the most harmful first."""
AFFECTED, RIGHT, UNCHECKED, IDLE = "affected", "not affected", "not checked", "computes nothing"


class Alike(NamedTuple):
    """Nodes that make the same call, with the same result."""

    finding: NodeFinding
    nodes: list[str]


class Fault(NamedTuple):
    op_types: list[str]
    alike: list[Alike]
    """By their effect, the largest first."""

    @property
    def first(self) -> NodeFinding:
        return self.alike[0].finding

    @property
    def title(self) -> str:
        return counted(sum(len(each.nodes) for each in self.alike), f"{' or '.join(self.op_types)} node")


def titles(results: ModelResults) -> list[str]:
    """A node whose name is not its own also has its place."""
    counts = Counter(node.title for node in results.nodes)
    return [n.title if counts[n.title] == 1 else f"{n.title} (node {n.index})" for n in results.nodes]


def kind_of(node: NodeResult) -> str:
    return f"{node.domain}.{node.op_type}" if node.domain else node.op_type


def faults(results: ModelResults) -> list[Fault]:
    """What stops the model first, then what moves its outputs most, and last what does it no harm."""
    groups: dict[object, dict[object, Alike]] = defaultdict(dict)
    types: dict[object, dict[str, None]] = defaultdict(dict)
    for node, title in zip(results.nodes, titles(results), strict=True):
        for finding in node.findings:
            fault = _fault_key(finding)
            key = (
                finding.call,
                finding.library,
                finding.effect_text,
                *finding.together_with,
                *finding.inputs,
            )
            groups[fault].setdefault(key, Alike(finding, [])).nodes.append(title)
            types[fault][kind_of(node)] = None
    found = [
        Fault(list(types[fault]), sorted(group.values(), key=lambda each: -(each.finding.effect or 0)))
        for fault, group in groups.items()
    ]
    return sorted(found, key=lambda fault: _rank(fault.first))


def _fault_key(finding: NodeFinding) -> object:
    return finding.id, finding.reason, finding.workaround


def place_among(all_faults: list[Fault], finding: NodeFinding) -> int:
    """Counted from 1."""
    return [_fault_key(fault.first) for fault in all_faults].index(_fault_key(finding)) + 1


def _rank(finding: NodeFinding) -> tuple[bool, int, float]:
    kinds = list(_CONSEQUENCES)
    harm = kinds.index(finding.kind) if finding.kind in kinds else len(kinds)
    is_measured = finding.effect is not None
    return bool(finding.harmless), kinds.index("wrong-shape") if is_measured else harm, -(finding.effect or 0)


def consequence(finding: NodeFinding) -> str:
    if finding.harmless:
        return f"no harm to the model, since {finding.harmless}"
    return _CONSEQUENCES.get(finding.kind, "the library does not keep to its specification")


def facts(finding: NodeFinding) -> list[tuple[str, str]]:
    way_around = f"{finding.workaround} --fix does this." if finding.fixable else finding.workaround
    rows = [("rule", finding.statement), ("reason", finding.reason), ("avoid it", way_around)]
    rows.append(("later", finding.later))
    # The other kinds exist only here, so their ids would lead nowhere.
    if finding.known or finding.kind not in (ALLOWED_REFUSAL, MISSING_FIELD, NOT_AS_ONNX):
        rows.append(("finding", f"{finding.id} (known)" if finding.known else finding.id))
    return [row for row in rows if row[1]]


def library_name(results: ModelResults) -> str:
    return "Lite" if results.answer else "library"


def unchecked_by_reason(results: ModelResults) -> dict[str, dict[str, list[str]]]:
    """The names of the nodes that were not checked, by the reason and their type."""
    groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for node, title in zip(results.nodes, titles(results), strict=True):
        if state(node) == UNCHECKED:
            reason = f"shapes are right, but {node.why_not}" if node.shapes_checked else node.why_not
            groups[reason][kind_of(node)].append(title)
    return groups


def state(node: NodeResult) -> str:
    if node.affected:
        return AFFECTED
    return IDLE if not node.computes else RIGHT if node.checked else UNCHECKED


def node_text(results: ModelResults, node: NodeResult) -> str:
    """What is known of a node that is not affected."""
    if state(node) != RIGHT:
        return node.why_not or "the converter removes it"
    if results.answer:
        return "the model works with it" if results.answer == WORKS else "right when it is given right inputs"
    return (
        "shapes and values are right"
        if node.values_checked
        else f"shapes are right, but {node.why_no_values}"
    )


def headline(results: ModelResults) -> str:
    if results.answer:
        return f"The model {PREDICATES[results.answer]}"
    if results.affected:
        return f"{counted(len(results.affected), 'node')} affected"
    return "No checked node is affected" if results.unchecked else "No node is affected"


def tone(results: ModelResults) -> str:
    return ("good", "bad", "unsure")[results.exit_status]


def detail(results: ModelResults) -> str:
    """The answer's second half."""
    if results.answer == WORKS:
        steps = "converts, loads, runs" if results.converter else "loads, runs"
        return f"it {steps} and gives the outputs of {results.reference}"
    worst = [output for run in results.runs for output in run.outputs if not output.right]
    if results.answer != WRONG:
        return results.said
    if not worst:
        return "a node is wrong, and that reaches the outputs"
    by_name = {}
    for output in sorted(worst, key=lambda each: float("inf") if each.error is None else each.error):
        size = (
            "holds NaN or infinity"
            if output.error is None
            else f"is off by up to {output.error:g} {output.unit}"
        )
        by_name[output.name] = (
            f"{output.name}: {output.text}" if output.problem else f"{output.name} {size}".strip()
        )
    return some(list(by_name.values()), 5)


def sentence(results: ModelResults) -> str:
    return f"{results.model} {PREDICATES[results.answer]} on {results.oracle}: {detail(results)}."


def which_lite(results: ModelResults) -> str:
    own = "--oracle=FOLDER, with an unpacked release that holds converter_lite"
    if results.oracle.startswith(LITE_RELEASE):
        return f"That is Lite 2.0.0, of 2023, on the CPU. To try your own Lite, pass {own}."
    if results.converter not in ("", results.oracle):
        return (
            f"That Lite has no converter for this host, so that of {results.converter} was used. Pass {own}."
        )
    return "That is your own Lite, on the CPU. Without --oracle, Lite 2.0.0 is tried."


def runs_shown(results: ModelResults) -> list[ModelRun]:
    return [] if results.answer == NOT_CONVERTED else results.runs


def run_outcome(results: ModelResults, run: ModelRun) -> str:
    if not run.counted:
        return f"left out, as the model stops: {run.stopped}"
    if not results.answer:
        return (
            f"{run.affected} affected, as the model stops: {run.stopped}"
            if run.stopped
            else f"{run.affected} affected"
        )
    return run.said or PREDICATES[run.answer]


def remarks(results: ModelResults) -> Iterator[str]:
    if results.untaken:
        yield f"No input led into {'; '.join(results.untaken)}. Use --input to try what is there."
    yield from results.notes
    if repair := results.repair:
        changes = f"with {'; '.join(repair.applied)}" if repair.applied else "unchanged"
        yield f"--fix wrote {repair.file}, {changes}. That model {PREDICATES[repair.answer]}."
        yield from (f"Left in it: {each}" for each in repair.left)


def last_line(results: ModelResults) -> str:
    computing = [node for node in results.nodes if node.computes]
    if results.answer:
        named = f"{counted(len(results.affected), 'node')} affected, " if results.affected else ""
        checked = f"{sum(node.checked for node in computing):,} of {counted(len(computing), 'node')} checked"
        return f"{headline(results)} on {results.oracle}: {named}{checked}."
    values, shapes = sum(n.values_checked for n in computing), sum(n.shapes_checked for n in computing)
    return (
        f"{headline(results)} on {results.oracle}: {values:,} of {counted(len(computing), 'node')} had "
        f"their values checked, and {shapes:,} their shapes. Conversion and its fusions were not checked."
    )
