"""Runs a node's calls on a library, and says where its answers are not ONNX's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from nnconform.core.case import AnyCase, Case, Tensor
from nnconform.core.dtypes import sized
from nnconform.core.errors import BadParameter
from nnconform.core.model_results import ALLOWED_REFUSAL, MISSING_FIELD, NOT_AS_ONNX, NodeFinding
from nnconform.core.outcome import DEFER, OK, REJECT
from nnconform.domains import domain_of, operators
from nnconform.engine.plan import Target
from nnconform.engine.runner import JudgedCase, Runner
from nnconform.importers.cases import shape_case
from nnconform.importers.node import Call, Node, NotChecked, Operand
from nnconform.importers.translations.table import translate

_ABOUT_THE_SPEC = ("accepts-invalid", "wrong-shape", "wrong-dtype", "wrong-format")
"""Kinds that do a model no harm if the answer is ONNX's all the same."""
_AROUND_REFUSALS = {
    "empty-input": "Keep the tensor from being empty, for example with Where on whole tensors in place of "
    "picking elements by a mask.",
    "rank-above-4": "Reshape to rank 4 or less before it, and back afterwards.",
    "general-broadcast": "Expand both operands to the result's shape first.",
    "no-bias": "Give it a bias of zeros.",
    "negative-padding": "Crop with Slice, and pad by amounts of 0 or more.",
}


class Found(NamedTuple):
    finding: NodeFinding
    case: AnyCase | None
    """None if it is too large for a case file."""


class Verdict(NamedTuple):
    found: Sequence[Found] = ()
    operators: Sequence[str] = ()
    why_not: str = ""
    shapes_checked: bool = False


class Judge:
    def __init__(self, target: Target, runner: Runner, values: bool) -> None:
        self._target, self._runner, self._values = target, runner, values
        self._known = {entry.id: entry for entry in target.known}
        self._shapes: dict[str, JudgedCase] = {}

    def judge(self, node: Node) -> Verdict:
        found: list[Found] = []
        ran: list[str] = []
        shapes_checked = False
        try:
            calls = translate(node)
            for operator, call in calls:
                found += self._judge_shapes(node, call, shape_case(operator, call))
                ran.append(operator.shape_function)
            shapes_checked = True
        except NotChecked as error:
            return Verdict(found, ran, str(error), shapes_checked)
        return Verdict(found, ran, "", shapes_checked)

    def _require(self, op: str, what: str) -> None:
        if op in self._target.record.untested:
            raise NotChecked(f"{op} cannot be tested: {self._target.record.untested[op]}")
        if op not in self._target.ops:
            raise NotChecked(f"the library has no {what}")

    def _run(self, case: AnyCase) -> JudgedCase:
        try:
            (judged,) = self._runner.judge(operators()[case.op], [case])
        except BadParameter as error:
            raise NotChecked(f"the call does not fit: {error}") from None
        return judged

    def _judge_shapes(self, node: Node, call: Call, case: Case) -> Iterator[Found]:
        self._require(case.op, f"shape function {case.op}")
        if (key := repr(case)) not in self._shapes:
            self._shapes[key] = self._run(case)
        judged = self._shapes[key]
        answer, expectation = judged.outcome.fresh, judged.expectation
        if answer.status == DEFER:
            is_right = expectation.status == DEFER or expectation.may_defer
        else:
            is_right = answer.status == OK and all(map(_is_like, call.outputs, answer.outputs))
        faults = [each for each in judged.divergences if each.kind != "wrong-format"]
        faults = [each for each in faults if not (is_right and each.kind in _ABOUT_THE_SPEC)]
        if is_right and not faults and not node.lacking:
            return
        domain = domain_of(case.op)
        shown = NodeFinding(
            **dict.fromkeys(("id", "kind", "rule", "statement"), ""),
            call=domain.call_text(case.to_json()),
            onnx=", ".join(f"{each.dtype}{list(each.shape)}" for each in call.outputs if each),
            library=domain.observed_text(answer.to_json()),
            observed=answer.to_json(),
        )
        for fault in faults:
            observed = fault.answer.to_json()
            seen = replace(shown, observed=observed, library=domain.observed_text(observed))
            yield Found(self._named(seen, fault.id(case.op), fault.rule, fault.kind), case)
        for attribute, effect, workaround in node.lacking:
            lack = replace(
                shown,
                id=f"{case.op}/{attribute}/{MISSING_FIELD}",
                kind=MISSING_FIELD,
                rule=attribute,
                statement=f"NNACL has no field for {node.proto.op_type}'s {attribute}: {effect}.",
                workaround=workaround,
                library=shown.library + ", with other values" * is_right,
            )
            yield Found(lack, case)
        if not is_right and not faults and not node.lacking:
            yield Found(self._within_the_spec(shown, judged), case)

    def _named(self, shown: NodeFinding, finding_id: str, rule: str, kind: str) -> NodeFinding:
        statement = operators()[finding_id.partition("/")[0]].rule(rule).statement
        finding = replace(shown, id=finding_id, kind=kind, rule=rule, statement=statement)
        if entry := self._known.get(finding_id):
            return replace(finding, known=True, reason=entry.reason, workaround=entry.workaround)
        return finding

    def _within_the_spec(self, shown: NodeFinding, judged: JudgedCase) -> NodeFinding:
        """For an answer that the spec allows, and that is of no use to this model."""
        op, rule = judged.case.op, judged.expectation.rule
        if judged.outcome.fresh.status != REJECT:
            finding = self._named(shown, f"{op}/{rule}/{NOT_AS_ONNX}", rule, NOT_AS_ONNX)
            return replace(finding, reason="The spec allows this answer, but it is not ONNX's.")
        finding = self._named(shown, f"{op}/{rule}/{ALLOWED_REFUSAL}", rule, ALLOWED_REFUSAL)
        reason = "The spec allows this refusal, but the model cannot go on."
        return replace(finding, reason=reason, workaround=_AROUND_REFUSALS.get(rule, ""))


def _is_like(wanted: Operand | None, seen: Tensor) -> bool:
    return wanted is None or (wanted.shape, wanted.dtype) == (seen.shape, sized(seen.dtype))
