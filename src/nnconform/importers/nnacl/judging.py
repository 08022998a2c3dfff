"""Runs a node's calls on a library, and says where its answers are not ONNX's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import AnyCase
from nnconform.core.divergence import Divergence
from nnconform.core.errors import BadParameter
from nnconform.core.expectation import Decided
from nnconform.core.model_results import ALLOWED_REFUSAL, MISSING_FIELD, NOT_AS_ONNX, NodeFinding
from nnconform.core.operator import AnyOperator
from nnconform.core.outcome import DEFER, OK, REJECT, Answer
from nnconform.domains import domain_of, operators
from nnconform.domains.fields import MAX_DATA
from nnconform.engine.plan import Target
from nnconform.engine.runner import JudgedCase, Runner
from nnconform.importers.nnacl import cases, comparing
from nnconform.importers.nnacl.translations.table import translate
from nnconform.importers.node import Call, Node, NotChecked, Operator
from nnconform.oracles.kernel.answer import KernelAnswer
from nnconform.oracles.kernel.case import MAX_INPUT_BYTES, MAX_OUTPUT_BYTES

_ABOUT_THE_SPEC = ("accepts-invalid", "wrong-shape", "wrong-dtype")
"""Kinds that do a model no harm if the answer is ONNX's all the same."""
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


class Verdict(NamedTuple):
    found: Sequence[Found] = ()
    operators: Sequence[str] = ()
    why_not: str = ""
    shapes_checked: bool = False


def wanted_operators(values: bool) -> list[AnyOperator]:
    domains = ("shape", "kernel") if values else ("shape",)
    return [op for op in operators().values() if domain_of(op.name).name in domains]


class Judge:
    def __init__(self, target: Target, runner: Runner, values: bool) -> None:
        self._target, self._runner, self._values = target, runner, values
        self._known = {entry.id: entry for entry in target.known}
        self._shapes: dict[str, JudgedCase] = {}
        self._right_values: set[str] = set()

    def judge(self, node: Node) -> Verdict:
        found: list[Found] = []
        ran: list[str] = []
        shapes_checked = False
        try:
            calls = translate(node)
            for operator, call in calls:
                found += self._judge_shapes(node, operator, call)
                ran.append(operator.shape_function)
            shapes_checked = True
            # After a wrong shape the values have no meaning.
            for operator, call in calls if self._values and not found else ():
                found += self._judge_values(operator, call)
                ran.append(cases.kernel_name(operator))
        except NotChecked as error:
            return Verdict(found, ran, str(error), shapes_checked)
        return Verdict(found, ran, "", shapes_checked)

    def _require(self, op: str, otherwise: str) -> None:
        if op in self._target.record.untested:
            raise NotChecked(f"{op} cannot be tested: {self._target.record.untested[op]}")
        if op not in self._target.ops:
            raise NotChecked(otherwise)

    def _run(self, case: AnyCase) -> JudgedCase:
        try:
            (judged,) = self._runner.judge(operators()[case.op], [case])
        except BadParameter as error:
            raise NotChecked(f"the call does not fit the library's struct: {error}") from None
        return judged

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
        # A tensor's format is the converter's choice, which is not ours to guess.
        harmless = ("wrong-format", *_ABOUT_THE_SPEC * is_right)
        findings = [
            self._fault(case.op, call, each) for each in judged.divergences if each.kind not in harmless
        ]
        for attribute, effect, workaround in node.lacking:
            lack = replace(
                _blank(case.op, call, answer),
                id=f"{node.proto.op_type}/{attribute}/{MISSING_FIELD}",
                kind=MISSING_FIELD,
                rule=attribute,
                statement=f"NNACL has no field for {node.proto.op_type}'s {attribute}: {effect}.",
                workaround=workaround,
            )
            findings.append(replace(lack, library=lack.library + ", with other values" * is_right))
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
        faults = [each for each in judged.divergences if not (is_right and _is_about_the_values(each))]
        findings = [self._fault(case.op, call, each) for each in faults]
        if not findings and not is_right:
            if not seen:
                findings.append(self._within_the_spec(judged, call))
            elif words := comparing.difference(call.outputs, seen, comparing.FAR):
                findings.append(replace(self._within_the_spec(judged, call), library=words))
        if not findings:
            self._right_values.add(key)
        fits_a_file = all(each.array.size <= MAX_DATA for each in call.inputs)
        return [Found(finding, case if fits_a_file else None) for finding in findings]

    def _fault(self, op: str, call: Call, fault: Divergence) -> NodeFinding:
        statement = operators()[op].rule(fault.rule).statement
        finding = replace(
            _blank(op, call, fault.answer),
            id=fault.id(op),
            kind=fault.kind,
            rule=fault.rule,
            statement=statement,
        )
        if entry := self._known.get(finding.id):
            return replace(finding, known=True, reason=entry.reason, workaround=entry.workaround)
        return finding

    def _within_the_spec(self, judged: JudgedCase, call: Call) -> NodeFinding:
        """For an answer that the spec allows, and that is of no use to this model."""
        rule, answer = _lenient_rule(judged), judged.outcome.fresh
        if answer.status == REJECT:
            kind, reason = ALLOWED_REFUSAL, "It is refused, which is allowed, but the model cannot go on."
        else:
            kind, reason = NOT_AS_ONNX, "The spec allows this answer, but it is not ONNX's."
        finding = self._fault(judged.case.op, call, Divergence(rule, kind, answer))
        return replace(finding, reason=reason, workaround=_WAYS_AROUND.get(rule, ""))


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


def _blank(op: str, call: Call, answer: Answer) -> NodeFinding:
    observed = answer.to_json()
    return NodeFinding(
        id="",
        kind="",
        rule="",
        statement="",
        call=domain_of(op).presenter.call_text(cases.outline(op, call)),
        onnx=", ".join(f"{each.dtype}{list(each.shape)}" for each in call.outputs if each),
        library=domain_of(op).presenter.observed_text(observed),
        observed=observed,
    )
