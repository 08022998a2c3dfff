"""Converts a model, runs it at each of its sizes, and gives the answer. If it fails, has the cause found."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from nnconform import __version__
from nnconform.core.errors import CannotRun, some
from nnconform.core.model_results import ANSWERS, PREDICATES, UNKNOWN, WORKS, WRONG, ModelResults
from nnconform.importers.bounds import Bounds, OutputError
from nnconform.importers.inputs import Inputs, Probe
from nnconform.importers.lite.attempts import Attempts
from nnconform.importers.lite.blame import BlameSearch
from nnconform.importers.lite.explaining import Explainer, Link
from nnconform.importers.lite.feeding import CannotFeed, Order, in_order
from nnconform.importers.lite.ms_file import MsModel
from nnconform.importers.lite.subject import Recording, Subject
from nnconform.importers.lite.trial import Failure, Lite, Ran
from nnconform.importers.made_up import Array
from nnconform.importers.values import untaken


class Setup(NamedTuple):
    lite: Lite
    bounds: Bounds = Bounds()
    link: Link = lambda *_: None
    progress: Callable[[str], None] = lambda _: None


class LiteCheck:
    def __init__(self, subject: Subject, inputs: Inputs, setup: Setup) -> None:
        self.subject, self.inputs, self.setup = subject, inputs, setup
        self._lite, self._bounds, self._progress = setup.lite, setup.bounds, setup.progress
        self._explainer = Explainer(subject, setup.lite, setup.bounds, setup.link)
        self._got: dict[str, Sequence[Array | None]] = {}
        """Lite's outputs, by the run's inputs."""
        self._excess: dict[str, float] = {}
        self._transposed: dict[str, Mapping[str, Order]] = {}
        self._notes: list[str] = []
        self.runs: list[Recording] = []

    def run(self) -> ModelResults:
        self._progress("converting the model")
        converted = self._lite.convert(self.subject.whole)
        self.runs = self.inputs.runs(self._record)
        counted = [run for run in self.runs if run.record.counted]
        if not counted:
            counted = [max(self.runs, key=lambda run: sum(not why for why in run.reached.values()))]
            counted[0].record.counted = True
        for run in counted:
            self._progress(f"running Lite with {run.record.inputs}")
            self._judge(run, converted)
        self._look_for_causes(counted, converted.unsupported if isinstance(converted, Failure) else ())
        worst = min(counted, key=self._rank).record
        if "not found in graph" in worst.said and (unused := self.subject.unused_inputs()):
            self._notes.append(
                f"The converter refuses an input that no output depends on. Remove {some(unused)}."
            )
        self._notes += [
            f"The converted model takes {name} transposed by {list(order)}, and your program must feed it so."
            for name, order in self._transposed.get(worst.inputs, {}).items()
        ]
        self._mark_nodes(counted)
        return ModelResults(
            version=__version__,
            model="",
            oracle=self._lite.library.oracle.name,
            answer=worst.answer,
            said=worst.said,
            reference=self.subject.reference,
            converter=self._lite.converter_name,
            values=True,
            runs=[run.record for run in self.runs],
            untaken=untaken(self.subject.nodes, {place for run in counted for place in run.reached}),
            notes=list(dict.fromkeys(self._notes)),
            nodes=list(self.subject.nodes.values()),
        )

    @property
    def excess(self) -> float:
        """The worst error of any run, as a multiple of what is allowed."""
        return max(self._excess.values(), default=0)

    def _rank(self, run: Recording) -> tuple[int, float, int]:
        """The worst first. Of equals, the one with the fewest dims of 1, since those hide faults."""
        ones = sum(shape.count(1) for _, shape in run.probe.shapes)
        return ANSWERS.index(run.record.answer), -self._excess.get(run.record.inputs, 0), ones

    def _record(self, probe: Probe) -> Recording:
        self._progress(f"running {self.subject.reference} with {probe.label}")
        return self.subject.record(probe)

    def _judge(self, run: Recording, converted: MsModel | Failure) -> None:
        record = run.record
        ran = converted if isinstance(converted, Failure) else self._run_on_lite(run, converted)
        if isinstance(ran, Failure) and (not record.stopped or ran is converted or ran.is_on_loading):
            record.answer, record.said = ran.answer, run.probe.conceal(ran.words)
        elif isinstance(ran, Failure) or record.stopped:
            record.answer = UNKNOWN
            record.said = (
                f"the model converts and loads, but {self.subject.reference} does not run it on "
                f"{record.inputs}: {record.stopped}. Give other sizes, or real data, with --input"
            )
        else:
            self._got[record.inputs] = in_order(ran, list(run.outputs))
            self._compare(run, {})

    def _run_on_lite(self, run: Recording, converted: MsModel) -> Ran:
        kind, feeds = self.subject.whole.kind, run.probe.values
        try:
            ran, transposed = self._lite.run_in_any_layout(converted, kind, feeds, run.outputs)
        except CannotFeed as error:
            raise CannotRun(
                f"the model converts, but its input {error} has a type that nnconform cannot hand to Lite"
            ) from None
        if not isinstance(ran, Failure):
            self._transposed[run.record.inputs] = transposed
        return ran

    def _compare(self, run: Recording, noise: Mapping[str, float]) -> None:
        record, doubts = run.record, []
        comparisons: list[OutputError] = []
        for (name, wanted), got in zip(run.outputs.items(), self._got[record.inputs], strict=True):
            if wanted and not wanted.doubt:
                comparisons.append(self._bounds.compare(name, wanted, got, noise.get(name, 0)))
            else:
                doubts.append(
                    f"{name} cannot be compared, since {wanted.doubt if wanted else self._stuck(run)}"
                )
        record.outputs = [each.result for each in comparisons]
        self._excess[record.inputs] = max((each.excess for each in comparisons), default=0)
        is_right = all(each.right for each in record.outputs)
        record.answer = WRONG if not is_right else UNKNOWN if doubts else WORKS
        record.said = f"the model converts and runs, but {doubts[0]}" if record.answer == UNKNOWN else ""

    def _stuck(self, run: Recording) -> str:
        place = next((place for place, why in run.reached.items() if why), None)
        what = self.subject.nodes[place].op_type if place else "it"
        return f"{self.subject.reference} cannot run {what}"

    def _look_for_causes(self, runs: Sequence[Recording], unsupported: Sequence[str]) -> None:
        """The worst run first. Another is searched if it fails in another way, or takes another branch."""
        searched: list[Recording] = []
        for run in sorted(runs, key=self._rank):
            is_like = (
                o.record.answer == run.record.answer and run.reached.keys() <= o.reached.keys()
                for o in searched
            )
            has_outputs = run.record.inputs in self._got
            if (
                run.record.answer == WORKS
                or (run.record.answer == UNKNOWN and not has_outputs)
                or any(is_like)
            ):
                continue
            self._search(run, unsupported)
            searched.append(run)
        findings = [node.findings[0] for node in self.subject.nodes.values() if node.findings]
        for run in searched:
            run.record.affected = sum(run.record.inputs in each.inputs for each in findings)

    def _search(self, run: Recording, unsupported: Sequence[str]) -> None:
        record = run.record

        def progress(step: str) -> None:
            self._progress(f"the model {PREDICATES[record.answer]}; {step}")

        recording = self.subject.record(run.probe, with_nodes=True)
        attempts = Attempts(self._lite, self.subject, recording, self._bounds)
        search = BlameSearch(
            attempts, recording, WRONG if record.answer == UNKNOWN else record.answer, progress
        )
        known = [place for place, node in self.subject.nodes.items() if node.op_type in unsupported]
        search.each_node(known)
        noise = dict.fromkeys(run.outputs, 0.0)
        if record.answer == WRONG and self._bounds.are_default:
            progress("measuring how rounding adds up")
            noise |= self.subject.noise(recording)
            if not search.blames:
                self._compare(run, noise)
        if record.answer == WORKS:
            self._notes.append(
                "No node is wrong alone, so the bounds were widened to what rounding adds up to."
            )
            return
        if record.answer != UNKNOWN:
            search.the_rest(noise)
        self._notes += self._explainer.explain(recording, search, known, progress)
        if record.answer == UNKNOWN and self._explainer.has_harmed_an_output:
            record.answer, record.said = WRONG, ""

    def _mark_nodes(self, runs: Sequence[Recording]) -> None:
        right = {place for run in runs if run.record.answer == WORKS for place in run.reached}
        all_work = all(run.record.answer == WORKS for run in runs)
        for place, node in self.subject.nodes.items():
            node.affected = bool(node.findings)
            is_right = place in self._explainer.right or (all_work and place in right)
            node.checked = node.shapes_checked = node.values_checked = node.affected or (
                is_right and node.computes
            )
            if node.checked:
                continue
            reasons = [run.reached[place] for run in runs if place in run.reached]
            if not node.computes:
                node.why_not = "it only holds a constant"
            elif not reasons:
                node.why_not = "no run reached it"
            else:
                node.why_not = reasons[0] or "it could not be tried apart from the model, which fails"
