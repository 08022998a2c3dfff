"""Walks a .ms model, and holds each node, run alone on Lite, to its spec."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from nnconform.core.errors import BadParameter
from nnconform.core.judged_case import JudgedCase
from nnconform.core.model_results import NOT_RUN, NodeFinding, NodeResult
from nnconform.core.outcome import OK, Outcome
from nnconform.domains import domain_of, operators
from nnconform.domains.fields import MAX_DATA
from nnconform.domains.text import value_text
from nnconform.importers.findings import Findings, SavedCase
from nnconform.importers.lite.ms_file import MsModel, MsNode, MsTensor
from nnconform.importers.made_up import Array
from nnconform.importers.values import is_finite, tensor_text
from nnconform.oracles.kernel.case import NUMPY_TYPES, Operand
from nnconform.oracles.lite import encoding, runtime
from nnconform.oracles.lite.case import LiteCase, OutputType, QuantisedOperand
from nnconform.oracles.lite.operator import PREFIX, LiteExpectation, LiteOperator

_SECONDS = 60
_OF_THE_SPEC_ONLY = ("accepts-invalid", "wrong-format", "leak")
"""Kinds that change no output."""


class MsNodeCheck(NamedTuple):
    index_: int
    finding: NodeFinding | None = None
    case: LiteCase | None = None
    why_not: str = ""
    is_undefined: bool = False
    """Whether the spec has no finite answer for the data that it met."""
    outputs: Sequence[Array] = ()
    """What Lite gave, if that is wrong."""


class NodeJudge:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.cases: list[SavedCase] = []

    def walk(self, model: MsModel, values: dict[int, Array], first: int = 0) -> Iterator[MsNodeCheck]:
        """Adds to `values` what each node gives: Lite's output if that is right, and else the spec's."""
        for index, node in enumerate(model.nodes[first:], first):
            if case := _case_of(model, node, values):
                verdict, outputs = self._judge(index, case)
                values |= dict(zip(node.outputs, map(_widened, outputs), strict=False))
                yield verdict
            else:
                is_packed = any(
                    model.tensors[i].is_constant and model.tensors[i].data is None for i in node.inputs
                )
                reason = (
                    "its weights are compressed"
                    if is_packed
                    else "it needs a value that could not be computed"
                )
                yield MsNodeCheck(index, why_not=reason)

    def link(self, model: MsModel, inputs: Sequence[Array], node: NodeResult) -> NodeFinding | None:
        """The suite's finding on an operator that a failing node was converted to, if one breaks its spec."""
        if model.has_control_flow:
            return None
        for verdict in self.walk(model, dict(zip(model.inputs, inputs, strict=True))):
            if verdict.finding and verdict.finding.kind != NOT_RUN:
                self.keep(node, verdict)
                return verdict.finding
        return None

    def keep(self, node: NodeResult, verdict: MsNodeCheck) -> None:
        assert verdict.finding and verdict.case
        case = verdict.case
        self.cases.append(SavedCase(node, verdict.finding.id, case if _fits_a_file(case) else None))
        self._findings.keep_reproducer(verdict.finding.id, case)

    def _judge(self, index: int, case: LiteCase) -> tuple[MsNodeCheck, Sequence[Array]]:
        """With the runtime's own memory, so that a stray access which it hides is no fault."""
        try:
            content, inputs = encoding.model_file(case, case.output_types), encoding.graph_inputs(case.inputs)
        except (KeyError, TypeError):
            return MsNodeCheck(index, why_not="it cannot be written as a model of its own"), ()
        answer = runtime.run_model(self._findings.runner, content, inputs, seconds=_SECONDS)
        is_whole = answer.status == OK and all(
            e.dtype in NUMPY_TYPES and min(e.shape, default=0) >= 0 for e in answer.outputs
        )
        got = [answer.array(each) for each in range(len(answer.outputs))] if is_whole else []
        op = cast("LiteOperator | None", operators().get(case.op))
        expectation = op and _expectation(op, case)
        if not op or not expectation or expectation.status != OK:
            why_not = "its spec does not define this node" if op else "its type has no spec"
            if answer.status != OK and not expectation:
                return MsNodeCheck(index, self._stop(case, answer, ""), case), ()
            return MsNodeCheck(index, why_not=why_not, is_undefined=bool(expectation)), got
        with np.errstate(all="ignore"):
            pairs = zip(expectation.right, expectation.outputs, strict=True)
            right = [each.values.astype(NUMPY_TYPES[kind.dtype]).reshape(kind.shape) for each, kind in pairs]
        is_undefined = not all(map(is_finite, right)) and all(is_finite(each.data) for each in case.inputs)
        outcome = Outcome(answer)
        divergences = domain_of(case.op).judge(op, case, expectation, outcome)
        faults = [each for each in divergences if each.kind not in _OF_THE_SPEC_ONLY]
        right_text = ", ".join(map(tensor_text, right))
        if faults:
            finding = self._finding(JudgedCase(case, expectation, outcome, faults), right_text)
        elif answer.status != OK:
            finding = self._stop(case, answer, right_text)
        else:
            return MsNodeCheck(index, why_not=answer.note, is_undefined=is_undefined), got
        return MsNodeCheck(index, finding, case, "", is_undefined, got), right

    def _finding(self, judged: JudgedCase, right: str) -> NodeFinding:
        """Baselines are taken with guarded memory, where the same fault can have another kind."""
        case = cast("LiteCase", judged.case)
        finding = self._findings.of(judged, judged.divergences[0], _call_text(case), right)
        if not finding.known and _fits_a_file(case):
            try:
                guarded = self._findings.judge(case)
            except BadParameter:
                return finding
            others = (self._findings.of(guarded, each, finding.call, right) for each in guarded.divergences)
            if known := next((each for each in others if each.known), None):
                known.kind, known.library, known.observed = finding.kind, finding.library, finding.observed
                finding = known
        finding.harmless = ""  # It was seen with Lite's own memory.
        return finding

    def _stop(self, case: LiteCase, answer: runtime.LiteAnswer, right: str) -> NodeFinding:
        """For a failure that breaks no rule, and ends the model all the same."""
        finding = self._findings.blank(case.op, answer, _call_text(case), right)
        finding.id, finding.kind, finding.rule = f"{case.op}/unsupported/{NOT_RUN}", NOT_RUN, "unsupported"
        return finding


def _expectation(op: LiteOperator, case: LiteCase) -> LiteExpectation | None:
    try:
        return op.expect(case)
    except (ValueError, TypeError, IndexError, KeyError, BadParameter):  # A file may hold any nonsense.
        return None


def _widened(array: Array) -> Array:
    """On a CPU, Lite computes float16 in float32 unless it is told otherwise."""
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _fits_a_file(case: LiteCase) -> bool:
    return all(each.data.size <= MAX_DATA for each in case.inputs)


def _operand(tensor: MsTensor, data: Array) -> Operand:
    data = np.asarray(_widened(data), order="C")
    if tensor.quant:
        return QuantisedOperand(
            data, data.dtype.name, tensor.is_constant, tensor.format, quant=tuple(tensor.quant)
        )
    return Operand(data, data.dtype.name, tensor.is_constant, tensor.format)


def _case_of(model: MsModel, node: MsNode, values: dict[int, Array]) -> LiteCase | None:
    inputs = []
    for index in node.inputs:
        if (data := values.get(index, model.tensors[index].data)) is None:
            return None
        inputs.append(_operand(model.tensors[index], data))
    made = (model.tensors[index] for index in node.outputs)
    types = [OutputType(each.dtype.replace("float16", "float32"), tuple(each.quant)) for each in made]
    return LiteCase(PREFIX + node.type, node.params, inputs, len(types), output_types=types)


def _call_text(case: LiteCase) -> str:
    inputs = ", ".join(
        ("constant " if each.constant else "") + tensor_text(each.data) for each in case.inputs
    )
    settings = ", ".join(
        f"{name}={value_text(value)}" for name, value in case.params.items() if name != "value"
    )
    return f"{case.op.removeprefix(PREFIX)}({'; '.join(filter(None, [inputs, settings]))})"
