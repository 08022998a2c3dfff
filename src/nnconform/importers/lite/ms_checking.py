"""Checks a .ms model: runs it whole, and holds it to the specs node by node."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from nnconform import __version__
from nnconform.core.errors import CannotRun
from nnconform.core.model_results import ANSWERS, UNKNOWN, WORKS, WRONG, ModelResults, ModelRun, NodeResult
from nnconform.importers.bounds import Bounds, OutputError, rounded
from nnconform.importers.file_kinds import FileKind
from nnconform.importers.inputs import Inputs, Probe
from nnconform.importers.lite.feeding import graph_inputs
from nnconform.importers.lite.ms_file import Damaged, MsModel
from nnconform.importers.lite.ms_nodes import MsNodeCheck, NodeJudge
from nnconform.importers.lite.trial import Failure, Lite
from nnconform.importers.made_up import Array, ModelInput
from nnconform.importers.values import Value
from nnconform.oracles.kernel.case import NUMPY_TYPES

_MOST_BYTES = 2**31 - 1
_MOST_EFFECTS = 8


class MsFile(NamedTuple):
    model: MsModel
    inputs: list[ModelInput]


def read_ms(path: Path) -> MsFile:
    if path.stat().st_size > _MOST_BYTES:
        raise CannotRun(f"{path} is past the limit of 2 GiB")
    try:
        model = MsModel(path.read_bytes())
    except Damaged:
        raise CannotRun(f"{path} is a .ms file that is damaged, or cut short") from None
    if not model.outputs:
        raise CannotRun(f"{path} is a .ms file without outputs")
    inputs = []
    for index in model.inputs:
        tensor = model.tensors[index]
        if tensor.dtype not in NUMPY_TYPES:
            raise CannotRun(f"{path} takes an input of {tensor.dtype}, which nnconform cannot hand to Lite")
        dims = [dim if dim >= 0 else "" for dim in tensor.dims]
        is_index = tensor.dtype in ("int32", "int64") and not tensor.quant
        name, dtype = model.name_of(index), NUMPY_TYPES[tensor.dtype]
        inputs.append(ModelInput(name, dtype, dims, is_index=is_index, is_quantised=bool(tensor.quant)))
    return MsFile(model, inputs)


class _Run(NamedTuple):
    record: ModelRun
    verdicts: list[MsNodeCheck]


class MsCheck:
    def __init__(
        self,
        file: MsFile,
        inputs: Inputs,
        lite: Lite,
        bounds: Bounds,
        judge: NodeJudge,
        progress: Callable[[str], None],
    ) -> None:
        self._model, self._inputs, self._lite = file.model, inputs, lite
        self._bounds, self._judge, self._progress = bounds, judge, progress
        self._nodes = [
            NodeResult(
                node=node.name,
                op_type=node.type,
                index=index,
                output=self._model.name_of(node.outputs[0]) if node.outputs else "",
            )
            for index, node in enumerate(self._model.nodes)
        ]

    def run(self) -> ModelResults:
        runs = self._inputs.runs(self._run)
        counted = [run for run in runs if run.record.counted] or runs[:1]
        for run in counted:
            run.record.counted = True
            self._add(run)
        for node in self._nodes:
            node.affected = any(not each.harmless for each in node.findings)
            node.checked = node.shapes_checked = node.values_checked = node.checked or node.affected
            node.why_not = "" if node.checked else node.why_not or "it is in a model with control flow"
        worst = min((run.record for run in counted), key=lambda record: ANSWERS.index(record.answer))
        return ModelResults(
            version=__version__,
            model="",
            oracle=self._lite.library.oracle.name,
            answer=worst.answer,
            said=worst.said,
            reference="nnconform's specs",
            values=True,
            runs=[run.record for run in runs],
            nodes=self._nodes,
        )

    def _add(self, run: _Run) -> None:
        for verdict in run.verdicts:
            node = self._nodes[verdict.index_]
            node.checked |= not verdict.why_not
            node.why_not = node.why_not or verdict.why_not
            if finding := verdict.finding:
                if run.record.answer in (WORKS, UNKNOWN):
                    finding.harmless = "it changes no output by more than is allowed"
                run.record.affected += not finding.harmless
                same = next((each for each in node.findings if each.id == finding.id), None)
                if same is None:
                    node.findings.append(same := finding)
                    self._judge.keep(node, verdict)
                same.inputs, same.harmless = (
                    [*same.inputs, run.record.inputs],
                    same.harmless and finding.harmless,
                )

    def _run(self, probe: Probe) -> _Run:
        model, record = self._model, ModelRun(inputs=probe.label)
        given = dict(zip(model.inputs, graph_inputs(model, FileKind.MS, probe.values), strict=True))
        values, verdicts = dict(given), []
        for verdict in () if model.has_control_flow else self._judge.walk(model, values):
            self._progress(f"node {verdict.index_ + 1:,} of {len(model.nodes):,} with {probe.label}")
            if verdict.is_undefined:
                probe.tame(probe.values)
            verdicts.append(verdict)
        self._progress(f"running Lite with {probe.label}")
        ran = self._lite.run(model, FileKind.MS, probe.values)
        undefined = next((each for each in verdicts if each.is_undefined and each.why_not), None)
        if isinstance(ran, Failure):
            record.answer, record.said = ran.answer, probe.conceal(ran.words)
            if undefined and self._inputs.has_choices and not ran.is_on_loading:
                node = self._nodes[undefined.index_]
                record.stopped = f"{node.title} ({node.op_type}) does not take what it is given"
                record.answer, record.said = (
                    UNKNOWN,
                    f"{record.stopped}. Give other sizes, or real data, with --input",
                )
            return _Run(record, verdicts)
        got = {index: ran.get(model.name_of(index)) for index in model.outputs}
        record.outputs = [each.result for each in self._compare(values, got)]
        unchecked = [self._nodes[each.index_].op_type for each in verdicts if each.why_not]
        if not all(each.right for each in record.outputs):
            record.answer = WRONG
            self._measure_effects(verdicts, values, got)
        elif unchecked or len(record.outputs) < len(model.outputs):
            which = ", ".join(dict.fromkeys(unchecked)) or "control flow"
            record.answer, record.said = UNKNOWN, f"the model loads and runs, but no spec could check {which}"
        else:
            record.answer = WORKS
        return _Run(record, verdicts)

    def _compare(self, right: dict[int, Array], got: dict[int, Array | None]) -> list[OutputError]:
        comparisons = []
        for index in self._model.outputs:
            if index in right:
                is_quantised = self._model.tensors[index].quant and right[index].dtype.kind in "iu"
                wanted = Value(right[index], step=1 if is_quantised else 0)
                comparisons.append(self._bounds.compare(self._model.name_of(index), wanted, got.get(index)))
        return comparisons

    def _measure_effects(
        self, verdicts: list[MsNodeCheck], right: dict[int, Array], got: dict[int, Array | None]
    ) -> None:
        """Walks the nodes after each wrong one again, from what Lite gave for it."""
        wrong = [each for each in verdicts if each.finding and each.outputs]
        for verdict in wrong[:_MOST_EFFECTS]:
            assert verdict.finding
            if len(wrong) > 1:
                self._progress(f"measuring the effect of node {verdict.index_}")
                values = right | dict(
                    zip(self._model.nodes[verdict.index_].outputs, verdict.outputs, strict=False)
                )
                for _ in self._judge.walk(self._model, values, first=verdict.index_ + 1):
                    pass
                got = dict(values)
            worst = max(self._compare(right, got), key=lambda each: each.excess)
            verdict.finding.effect = rounded(worst.excess)
            verdict.finding.effect_text = worst.effect_text
