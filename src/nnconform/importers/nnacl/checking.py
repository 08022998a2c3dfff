"""Checks a model at each of its sizes, and adds the verdicts up by node."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from nnconform import __version__
from nnconform.core.case import AnyCase
from nnconform.core.errors import CannotRun, printable
from nnconform.core.model_results import ModelResults, ModelRun, NodeResult
from nnconform.engine.plan import Target
from nnconform.engine.runner import Runner
from nnconform.importers.inputs import LARGER, MOST_ELEMENTS, SPREAD, Inputs, Probe
from nnconform.importers.nnacl.judging import Judge, Verdict
from nnconform.importers.onnx_file import ModelFile, Place, all_nodes, text
from nnconform.importers.tracing import Tracer

Progress = Callable[[str, int, int], None]
"""Takes the run's inputs, the nodes done and the nodes in all."""


class SavedCase(NamedTuple):
    node: NodeResult
    finding_id: str
    case: AnyCase | None


class _Run(NamedTuple):
    record: ModelRun
    verdicts: list[tuple[Place, Verdict]]


class ModelCheck:
    def __init__(self, model: ModelFile, inputs: Inputs) -> None:
        self._model, self._inputs, self._tracer = model, inputs, Tracer(model)
        self._nodes = dict(_blank_results(model))
        self.cases: list[SavedCase] = []
        """One for each finding of each node."""

    def run(self, target: Target, values: bool, progress: Progress) -> ModelResults:
        with Runner(target.oracle) as runner:
            runs = self._runs(Judge(target, runner, values), progress)
        for run in runs:
            if run.record.counted:
                self._add(run)
        for node in self._nodes.values():
            node.affected = bool(node.findings)
            if not node.shapes_checked:
                node.why_not = node.why_not or "no run reached it"
            node.checked = node.affected or not node.why_not
            node.why_not = "" if node.checked else node.why_not
        return ModelResults(
            version=__version__,
            model=printable(self._model.path.name),
            oracle=target.oracle.name,
            values=values,
            runs=[run.record for run in runs],
            nodes=list(self._nodes.values()),
        )

    def _runs(self, judge: Judge, progress: Progress) -> list[_Run]:
        """What happens at a size that the model does not take is no fault, so such a run does not count."""
        runs = [self._run(probe, judge, progress) for probe in self._inputs.probes(SPREAD)]
        if not runs:
            raise CannotRun(f"an input would have more than {MOST_ELEMENTS:,} elements; fix it with --input")
        tried = {run.record.inputs for run in runs}
        for sizes in LARGER:
            if all(run.record.stopped for run in runs):
                probes = [probe for probe in self._inputs.probes([sizes]) if probe.label not in tried]
                runs += [self._run(probe, judge, progress) for probe in probes]
                tried.update(probe.label for probe in probes)
        for run in runs:
            run.record.counted = not run.record.stopped
        if not any(run.record.counted for run in runs):
            furthest = max(runs, key=lambda run: sum(verdict.shapes_checked for _, verdict in run.verdicts))
            if self._inputs.has_choices:
                raise CannotRun(
                    f"the model does not run on {furthest.record.inputs}: {furthest.record.stopped}. "
                    "Give other sizes, or real data, with --input"
                )
            furthest.record.counted = True
        return runs

    def _run(self, probe: Probe, judge: Judge, progress: Progress) -> _Run:
        run, done = _Run(ModelRun(inputs=probe.label), []), 0
        for step in self._tracer.trace(probe):
            if step.failure and not run.record.stopped:
                node = self._nodes[step.place]
                run.record.stopped = f"{node.title} ({node.op_type}) says: {step.failure}"
            verdict = judge.judge(step.node) if step.node else Verdict(why_not=step.why_not)
            run.verdicts.append((step.place, verdict))
            done += len(step.place) == 1
            progress(probe.label, done, len(self._model.graph.node))
        return run

    def _add(self, run: _Run) -> None:
        run.record.affected = len({place for place, verdict in run.verdicts if verdict.found})
        for place, verdict in run.verdicts:
            node = self._nodes[place]
            node.shapes_checked |= verdict.shapes_checked
            node.why_not = node.why_not or verdict.why_not
            node.operators = list(dict.fromkeys([*node.operators, *verdict.operators]))
            for finding, case in verdict.found:
                if (first := next((each for each in node.findings if each.id == finding.id), None)) is None:
                    node.findings.append(first := replace(finding, inputs=[]))
                    self.cases.append(SavedCase(node, finding.id, case))
                if run.record.inputs not in first.inputs:
                    first.inputs.append(run.record.inputs)


def _blank_results(model: ModelFile) -> Iterator[tuple[Place, NodeResult]]:
    titles: dict[Sequence[int | str], str] = {}
    for place, node in all_nodes(model.graph):
        *outer, index = place
        result = NodeResult(
            node=text(node.name),
            op_type=text(node.op_type),
            domain=text(node.domain),
            graph=f"the {outer[-1]} of {titles[place[:-2]]}" if outer else "",
            index=int(index),
            output=text(next(filter(None, node.output), "")),
        )
        titles[place] = result.title
        yield place, result
