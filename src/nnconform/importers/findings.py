"""Writes a divergence up for a node: in plain words, and without the model's data."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import AnyCase, Json
from nnconform.core.divergence import Divergence
from nnconform.core.errors import BadParameter
from nnconform.core.judged_case import JudgedCase
from nnconform.core.model_results import NodeFinding, NodeResult
from nnconform.core.operator import rule_of
from nnconform.core.outcome import CRASH, DEFER, HANG, MEMORY, OK, REJECT, Answer
from nnconform.core.results import Finding
from nnconform.core.standing import Standing
from nnconform.domains import find_operator, presenter_of
from nnconform.engine.checker import Checker
from nnconform.engine.findings import write_up
from nnconform.engine.target import Target
from nnconform.engine.verdict.of_case import verdict_of
from nnconform.files.cases import parse_case
from nnconform.importers.made_up import ModelInput, Tameness, data_for
from nnconform.oracles.kernel.case import KernelCase, Operand

_MOST_ELEMENTS, _MOST_SIZES = 20_000, 16
_FAILURES = {
    REJECT: "a refusal",
    DEFER: "no output shape, although all that decides it is known",
    CRASH: "a crash",
    MEMORY: "a read or write outside its buffers",
    HANG: "no answer in time",
}


class SavedCase(NamedTuple):
    node: NodeResult
    finding_id: str
    case: AnyCase | None
    """None if it is too large for a case file."""


class Findings:
    """The baseline only lends its reasons: a known fault harms a model as much as a new one."""

    def __init__(self, target: Target, checker: Checker, show_data: bool) -> None:
        self.target, self.runner, self.show_data = target, checker.runner, show_data
        self._checker = checker
        self.runner.process.pads_pool = True  # As on Lite, where a read of the padding does a model no harm.
        self.reproducers: dict[str, Finding] = {}
        self._tried: set[str] = set()

    def judge(self, case: AnyCase) -> JudgedCase:
        """Raises BadParameter."""
        (judged,) = self._checker.judge(find_operator(case.op), [case])
        return judged

    def blank(self, op: str, answer: Answer, call: str, right: str) -> NodeFinding:
        observed = answer.to_json()
        if self.show_data and answer.status == OK:
            library = presenter_of(op).observed_text(observed)
        else:
            observed = observed if self.show_data else _without_data(observed)
            library = _answer_text(answer, observed)
        return NodeFinding(
            id="", kind="", rule="", statement="", call=call, onnx=right, library=library, observed=observed
        )

    def of(self, judged: JudgedCase, fault: Divergence, call: str, right: str) -> NodeFinding:
        op = find_operator(judged.case.op)
        rule, finding = rule_of(op, fault.rule), self.blank(op.name, fault.answer, call, right)
        finding.id, finding.kind, finding.rule = fault.id(op.name), fault.kind, fault.rule
        finding.statement, is_screened = rule.statement, bool(rule.screens(fault.kind))
        known = self.target.known_faults(op.name)
        verdict = verdict_of(known, judged, fault)
        finding.known = verdict.standing in (Standing.KNOWN, Standing.SYMPTOM)
        if finding.known and (entry := known.entries.get(verdict.symptom_of or finding.id)):
            finding.reason, finding.workaround = entry.reason, entry.workaround
            is_screened |= entry.screened
        if is_screened:
            finding.harmless = "Lite never calls the library in this way"
        return finding

    def keep_reproducer(self, finding_id: str, case: AnyCase) -> None:
        """From the first of its stand-ins that shows the finding, or else from the baseline's case."""
        if finding_id in self._tried:
            return
        self._tried.add(finding_id)
        entry = self.target.known_faults(case.op).entries.get(finding_id)
        for public in chain(_stand_ins(case), [parse_case(entry.case)] if entry else []):
            try:
                judged = self.judge(public)
            except BadParameter:
                continue
            if fault := judged.showing(finding_id):
                self.reproducers[finding_id] = write_up(self.runner, judged, fault)
                return


def _stand_ins(case: AnyCase) -> Iterator[AnyCase]:
    """The call with made-up data. A shape function's has only what decides shapes, so it stays as it is."""
    if not isinstance(case, KernelCase):
        yield case
    elif sum(operand.data.size for operand in case.inputs) <= _MOST_ELEMENTS:
        for tameness in Tameness:
            operands = (_made_up(index, operand, tameness) for index, operand in enumerate(case.inputs))
            yield replace(case, inputs=list(operands))


def _made_up(index: int, operand: Operand, tameness: Tameness) -> Operand:
    data = operand.data
    if index and operand.constant and data.dtype == np.int32 and data.ndim <= 1 and data.size <= _MOST_SIZES:
        return operand  # Axes, pads and the like.
    return replace(operand, data=data_for(ModelInput(str(index), data.dtype, None), data.shape, tameness))


def _without_data(observed: Json) -> Json:
    public = {name: said for name, said in observed.items() if name not in ("data", "wrong", "reason")}
    if wrong := observed.get("wrong"):
        public["wrong"] = {name: wrong[name] for name in ("output", "count", "unwritten", "of")}
    return public


def _answer_text(answer: Answer, observed: Json) -> str:
    if answer.status != OK:
        return _FAILURES.get(answer.status, answer.status)
    text = ", ".join(f"{each.dtype}{list(each.shape)}" for each in answer.outputs)
    if wrong := observed.get("wrong"):
        return f"{text}, in which {wrong['count']:,} of {wrong['of']:,} values are wrong"
    return text
