"""Runs a node's calls on a library, and says where its answers are not ONNX's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import AnyCase
from nnconform.core.divergence import Divergence
from nnconform.core.errors import BadParameter
from nnconform.core.expectation import Decided
from nnconform.core.judged_case import JudgedCase
from nnconform.core.model_results import ALLOWED_REFUSAL, MISSING_FIELD, NOT_AS_ONNX, NodeFinding
from nnconform.core.outcome import DEFER, OK, REJECT, Answer
from nnconform.domains import presenter_of
from nnconform.domains.fields import MAX_DATA
from nnconform.importers.findings import Findings
from nnconform.importers.nnacl import cases, comparing
from nnconform.importers.nnacl.reading import Reader
from nnconform.importers.nnacl.translations.table import translate
from nnconform.importers.node import Call, Node, NotChecked, Operator
from nnconform.importers.onnx_file import STANDARD_DOMAINS, ModelFile, all_nodes
from nnconform.importers.runtime import Runtime
from nnconform.importers.tracing import Step
from nnconform.oracles.kernel.answer import KernelAnswer
from nnconform.oracles.kernel.case import MAX_INPUT_BYTES, MAX_OUTPUT_BYTES

_ABOUT_THE_SPEC = ("accepts-invalid", "wrong-shape", "wrong-dtype")
"""Kinds that do a model no harm if the answer is ONNX's all the same."""
_NOT_ABOUT_ONE_RUN = ("wrong-format", "leak", "unchecked")
"""A tensor's format is the converter's choice, and the others need many runs or memory to run out."""
_WAYS_AROUND = {
    "last-window-in-padding": "Turn ceil mode off, and give the end pads that lead to the same size.",
    "empty-input": "Keep the tensor from being empty: in place of picking by a mask, use Where.",
    "rank-above-4": "Reshape to rank 4 or less before it, and back afterwards.",
    "general-broadcast": "Expand both operands to the result's shape first.",
    "broadcast-bias": "Leave the bias out, and Add it afterwards.",
    "no-bias": "Give it a bias of zeros.",
    "negative-padding": "Crop with Slice, and pad only by amounts of 0 or more.",
}
"""By rule, for answers that are allowed and so have no baseline entry."""


class Found(NamedTuple):
    finding: NodeFinding
    case: AnyCase | None
    """None if it is too large for a case file."""


class NodeCheck(NamedTuple):
    found: Sequence[Found] = ()
    operators: Sequence[str] = ()
    why_not: str = ""
    """Why the shapes were not checked, or else why the values were not."""
    shapes_checked: bool = False
    values_checked: bool = False
    computes: bool = True


class Judge:
    def __init__(self, model: ModelFile, runtime: Runtime, findings: Findings) -> None:
        self._findings, self._target, self._reader = findings, findings.target, Reader(runtime)
        quantisers = (node for _, node in all_nodes(model.graph) if node.op_type == "QuantizeLinear")
        self._quantised = {name for node in quantisers for name in node.input[:1]}
        self._shapes: dict[str, JudgedCase] = {}
        self._right_values: set[str] = set()

    def judge(self, step: Step) -> NodeCheck:
        assert step.node
        if idle := _why_it_computes_nothing(step.node):
            return NodeCheck(why_not=idle, computes=False)
        found: list[Found] = []
        ran: list[str] = []
        shapes_checked = False
        try:
            node = self._reader.as_converted(step.node)
            calls = translate(node)
            if not calls:
                return NodeCheck(why_not="the converter removes it", shapes_checked=True, computes=False)
            for operator, call in calls:
                found += self._judge_shapes(node, operator, call)
                ran.append(operator.shape_function)
            if any(value.step for value in step.inputs.values()) and self._quantised & step.outputs.keys():
                raise NotChecked("Lite runs it in int8, and only float calls are made here")
            shapes_checked = True
            if any(not each.finding.harmless for each in found):
                return NodeCheck(
                    found, ran, "", shapes_checked
                )  # After a wrong shape the values have no meaning.
            for operator, call in calls:
                found += self._judge_values(operator, call)
                ran.append(cases.kernel_name(operator))
            if any(each.finding.harmless and each.finding.observed["status"] != OK for each in found):
                raise NotChecked("the call failed in a way that it does not on Lite")
        except NotChecked as error:
            return NodeCheck(found, ran, str(error), shapes_checked)
        return NodeCheck(found, ran, "", shapes_checked, values_checked=True)

    def _require(self, op: str, otherwise: str) -> None:
        if op in self._target.record.untested:
            raise NotChecked(f"{op} cannot be tested: {self._target.record.untested[op]}")
        if op not in self._target.ops:
            raise NotChecked(otherwise)

    def _run(self, case: AnyCase) -> JudgedCase:
        try:
            return self._findings.judge(case)
        except BadParameter as error:
            raise NotChecked(f"the call does not fit the library's struct: {error}") from None

    def _judge_shapes(self, node: Node, operator: Operator, call: Call) -> Iterator[Found]:
        self._require(operator.shape_function, f"the library lacks {operator.shape_function}")
        case = cases.shape_case(operator, call)
        if (key := repr(case)) not in self._shapes:
            self._shapes[key] = self._run(case)
        judged = self._shapes[key]
        answer = judged.outcome.fresh
        if answer.status == DEFER:  # All data is there, so to Lite any other deferral is an error.
            is_right = call.sized_by_kernel
        else:
            is_right = answer.status == OK and comparing.have_shapes(call.outputs, answer.outputs)
        ignored = (*_NOT_ABOUT_ONE_RUN, *_ABOUT_THE_SPEC) if is_right else _NOT_ABOUT_ONE_RUN
        findings = self._faults(
            judged, call, [each for each in judged.divergences if each.kind not in ignored]
        )
        for lack in node.lacking:
            kind = NOT_AS_ONNX if lack.is_misread else MISSING_FIELD
            subject = "The converter misreads" if lack.is_misread else "NNACL has no field for"
            finding = replace(
                self._blank(case.op, call, answer),
                id=f"{node.proto.op_type}/{lack.attribute}/{kind}",
                kind=kind,
                rule=lack.attribute,
                statement=f"{subject} {node.proto.op_type}'s {lack.attribute}: {lack.effect}.",
                workaround=lack.workaround,
            )
            if is_right and finding.library == finding.onnx:
                finding.library += ", with other values"
            findings.append(finding)
        if not is_right and not findings:
            findings.append(self._within_the_spec(judged, call))
        return (Found(finding, case) for finding in findings)

    def _judge_values(self, operator: Operator, call: Call) -> list[Found]:
        self._require(cases.kernel_name(operator), "the library has no C kernel for it")
        _require_values(call)
        case = cases.kernel_case(operator, call)
        if (key := repr(case)) in self._right_values:
            return []
        judged = self._run(case)
        answer = cast("KernelAnswer", judged.outcome.fresh)
        if answer.note:
            raise NotChecked(answer.note)
        seen = [answer.array(index) for index in range(len(answer.outputs))] if answer.status == OK else []
        is_right = bool(seen) and not comparing.difference(call.outputs, seen, comparing.SAME)
        faults = [each for each in judged.divergences if each.kind not in _NOT_ABOUT_ONE_RUN]
        findings = self._faults(
            judged, call, [e for e in faults if not (is_right and _is_about_the_values(e))]
        )
        if not findings and not is_right:
            if not seen:
                findings.append(self._within_the_spec(judged, call))
            elif words := comparing.difference(call.outputs, seen, comparing.FAR, self._findings.show_data):
                findings.append(replace(self._within_the_spec(judged, call), library=words))
        if not findings:
            self._right_values.add(key)
        fits_a_file = all(each.array.size <= MAX_DATA for each in call.inputs)
        return [Found(finding, case if fits_a_file else None) for finding in findings]

    def _texts(self, op: str, call: Call) -> tuple[str, str]:
        """The call, and ONNX's answer."""
        right = ", ".join(f"{each.dtype}{list(each.shape)}" for each in call.outputs if each)
        return presenter_of(op).call_text(cases.outline(op, call)), right

    def _blank(self, op: str, call: Call, answer: Answer) -> NodeFinding:
        return self._findings.blank(op, answer, *self._texts(op, call))

    def _faults(self, judged: JudgedCase, call: Call, faults: Sequence[Divergence]) -> list[NodeFinding]:
        findings = [self._findings.of(judged, each, *self._texts(judged.case.op, call)) for each in faults]
        for finding in findings:
            self._findings.keep_reproducer(finding.id, judged.case)
        return findings

    def _within_the_spec(self, judged: JudgedCase, call: Call) -> NodeFinding:
        """For an answer that the spec allows, and that is of no use to this model."""
        rule, answer = _lenient_rule(judged), judged.outcome.fresh
        if answer.status == REJECT:
            kind, reason = ALLOWED_REFUSAL, "The library may refuse this, but the model cannot go on."
        else:
            kind, reason = NOT_AS_ONNX, "Frameworks disagree here, and the library's answer is not ONNX's."
        finding = self._findings.of(
            judged, Divergence(rule, kind, answer), *self._texts(judged.case.op, call)
        )
        return replace(finding, reason=reason, workaround=_WAYS_AROUND.get(rule, ""), harmless="")


def _why_it_computes_nothing(node: Node) -> str:
    op_type = node.proto.op_type if node.proto.domain in STANDARD_DOMAINS else ""
    if op_type == "Constant":
        return "it only holds a constant"
    if op_type in ("If", "Loop", "Scan"):
        return "control flow is not NNACL's work; the nodes inside it have their own verdicts"
    if op_type in ("QuantizeLinear", "DequantizeLinear") and node.given[0].constant:
        return "the converter folds it into the weight's quantisation"
    return ""


def _lenient_rule(judged: JudgedCase) -> str:
    """The rule that allows the library's other choice of a dim, or else that of the whole case."""
    for wanted, seen in zip(judged.expectation.outputs, judged.outcome.fresh.outputs, strict=False):
        for dim, seen_dim in zip(wanted.shape, seen.shape, strict=False):
            if isinstance(dim, Decided) and dim != seen_dim:
                return dim.rule
    return judged.expectation.rule


def _is_about_the_values(fault: Divergence) -> bool:
    is_a_side_effect = fault.rule in ("inputs-unchanged", "true-is-1")
    return fault.kind in ("wrong-value", *_ABOUT_THE_SPEC) and not is_a_side_effect


def _require_values(call: Call) -> None:
    if call.no_kernel:
        raise NotChecked(call.no_kernel)
    if sum(each.kernel_bytes for each in call.inputs) > MAX_INPUT_BYTES:
        raise NotChecked(f"its inputs are past a kernel case's limit of {MAX_INPUT_BYTES >> 20} MiB")
    if sum(each.kernel_bytes for each in call.outputs if each) > MAX_OUTPUT_BYTES:
        raise NotChecked(f"its outputs are past a kernel case's limit of {MAX_OUTPUT_BYTES >> 20} MiB")
    if any(each.array.dtype.kind == "f" and np.isnan(each.array).any() for each in call.inputs):
        raise NotChecked("it met NaN, as made-up inputs can cause; give real data with --input")
