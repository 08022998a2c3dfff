"""Checks a model at each of its sizes, and adds the verdicts up by node."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from nnconform import __version__
from nnconform.core.errors import CannotRun
from nnconform.core.model_results import ModelResults, ModelRun, NodeResult
from nnconform.importers.findings import Findings, SavedCase
from nnconform.importers.inputs import Inputs, Probe
from nnconform.importers.nnacl.judging import Judge, NodeCheck
from nnconform.importers.onnx_file import ModelFile, blank_results
from nnconform.importers.tracing import Tracer
from nnconform.importers.values import Place, untaken


class _Run(NamedTuple):
    record: ModelRun
    verdicts: list[tuple[Place, NodeCheck]]


class NnaclCheck:
    def __init__(
        self, model: ModelFile, inputs: Inputs, findings: Findings, progress: Callable[[str], None]
    ) -> None:
        self._model, self._inputs, self._findings, self._progress = model, inputs, findings, progress
        self._tracer = Tracer(model)
        self._judge = Judge(model, self._tracer.runtime, findings)
        self._nodes = blank_results(model.graph)
        self.cases: list[SavedCase] = []
        """One for each finding of each node."""

    def run(self, needs_values: bool) -> ModelResults:
        runs = self._inputs.runs(self._run)
        if not any(run.record.counted for run in runs):
            furthest = max(runs, key=lambda run: sum(verdict.shapes_checked for _, verdict in run.verdicts))
            if self._inputs.has_choices:
                raise CannotRun(
                    f"the model does not run on {furthest.record.inputs}: {furthest.record.stopped}. "
                    "Give other sizes, or real data, with --input"
                )
            furthest.record.counted = True
        counted = [run for run in runs if run.record.counted]
        for run in counted:
            self._add(run)
        for node in self._nodes.values():
            _conclude(node, needs_values)
        return ModelResults(
            version=__version__,
            model=self._model.path.name,
            oracle=self._findings.target.oracle.name,
            values=needs_values,
            runs=[run.record for run in runs],
            untaken=untaken(self._nodes, {place for run in counted for place, _ in run.verdicts}),
            nodes=list(self._nodes.values()),
        )

    def _run(self, probe: Probe) -> _Run:
        run, done = _Run(ModelRun(inputs=probe.label), []), 0
        for step in self._tracer.trace(probe):
            if step.failure and not run.record.stopped:
                node = self._nodes[step.place]
                run.record.stopped = f"{node.title} ({node.op_type}) says: {step.failure}"
            verdict = self._judge.judge(step) if step.node else NodeCheck(why_not=step.why_not)
            run.verdicts.append((step.place, verdict))
            done += len(step.place) == 1
            self._progress(f"node {done:,} of {len(self._model.graph.node):,} with {probe.label}")
        return run

    def _add(self, run: _Run) -> None:
        harmed = (
            place for place, verdict in run.verdicts if any(not f.finding.harmless for f in verdict.found)
        )
        run.record.affected = len(set(harmed))
        for place, verdict in run.verdicts:
            node = self._nodes[place]
            node.computes &= verdict.computes
            node.shapes_checked |= verdict.shapes_checked
            node.values_checked |= verdict.values_checked
            node.why_not = node.why_not or verdict.why_not
            node.operators = list(dict.fromkeys([*node.operators, *verdict.operators]))
            for finding, case in verdict.found:
                if (first := next((each for each in node.findings if each.id == finding.id), None)) is None:
                    node.findings.append(first := replace(finding, inputs=[]))
                    self.cases.append(SavedCase(node, finding.id, case))
                if run.record.inputs not in first.inputs:
                    first.inputs.append(run.record.inputs)


def _conclude(node: NodeResult, needs_values: bool) -> None:
    reason = node.why_not or "no run reached it"
    node.affected = any(not finding.harmless for finding in node.findings)
    node.checked = node.affected or (node.values_checked if needs_values else node.shapes_checked)
    node.why_not = "" if node.checked else reason
    if node.shapes_checked and not node.values_checked and not node.affected:
        node.why_no_values = reason
