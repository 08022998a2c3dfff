"""Writes up the nodes that fail: what happens, why, the way around, and the effect on the model's outputs."""

import math
import time
from collections.abc import Callable, Collection, Sequence

import numpy as np

from nnconform.core.model_results import NOT_CONVERTED, WRONG, NodeFinding, NodeResult
from nnconform.importers.bounds import BOUNDLESS, Bounds, rounded
from nnconform.importers.lite.attempts import Attempt
from nnconform.importers.lite.blame import Blame, BlameSearch
from nnconform.importers.lite.feeding import CannotFeed, graph_inputs
from nnconform.importers.lite.later import in_later_source
from nnconform.importers.lite.ms_file import MsModel
from nnconform.importers.lite.subject import Cause, Piece, Recording, Seen, Subject
from nnconform.importers.lite.trial import Lite
from nnconform.importers.made_up import Array
from nnconform.importers.values import Place, tensor_text
from nnconform.oracles.native.oracle import LITE_RELEASE

Link = Callable[[MsModel, Sequence[Array], NodeResult], NodeFinding | None]
"""Finds the suite's own finding in the operators that a piece was converted to."""
_SECONDS_FOR_EFFECTS = 60
_DYNAMIC_SIZES = Cause(
    "dynamic-sizes",
    "It works if the sizes of the model's inputs are fixed, and fails if they are only known at run time.",
    "Fix the sizes when you convert, with converter_lite's --inputShape. --fixed-sizes checks that.",
    is_known=False,
)
_TOGETHER = Cause(
    "together",
    "Each of these nodes is right alone. Together they meet a fusion or a change of layout that is not.",
    is_known=False,
)


class Explainer:
    def __init__(self, subject: Subject, lite: Lite, bounds: Bounds, link: Link) -> None:
        self._subject, self._lite, self._bounds, self._link = subject, lite, bounds, link
        self.right: set[Place] = set()
        self.has_harmed_an_output = False

    def explain(
        self,
        recording: Recording,
        search: BlameSearch,
        unsupported: Collection[Place],
        progress: Callable[[str], None],
    ) -> list[str]:
        """Adds the findings to the subject's nodes, and returns notes."""
        seen_at, cutter = {seen.place: seen for seen in recording.nodes}, search.attempts.cutter
        blames = list(search.blames)
        for place in unsupported:
            words = f"the converter does not support {self._subject.nodes[place].op_type}"
            if seen := seen_at.get(place):
                blames.append(Blame(seen, Attempt(cutter.cut([seen]), NOT_CONVERTED, words)))
            elif not self._subject.nodes[place].findings:
                self._add(place, self._unsupported(place, words), recording)
        deadline = time.monotonic() + _SECONDS_FOR_EFFECTS
        for done, blame in enumerate(sorted(blames, key=lambda each: -_own_excess(each.attempt))):
            progress(f"explaining failed node {done + 1:,} of {len(blames):,}")
            if self._subject.nodes[blame.seen.place].findings:
                continue
            finding = self._finding(blame, search, recording, blame.seen.place in unsupported)
            if blame.attempt.answer == WRONG and len(blame.seen.place) == 1 and time.monotonic() < deadline:
                self._measure_effect(finding, blame.attempt, recording)
            self._add(blame.seen.place, finding, recording)
        tried = (each.place for blame in search.blames for each in blame.attempt.cut.nodes)
        self.right |= {*search.right, *tried}
        return _notes(search, bool(blames or unsupported))

    def _add(self, place: Place, finding: NodeFinding, recording: Recording) -> None:
        finding.inputs = [recording.record.inputs]
        self._subject.nodes[place].findings.append(finding)

    def _unsupported(self, place: Place, words: str) -> NodeFinding:
        op_type = self._subject.nodes[place].op_type
        return NodeFinding(
            id=f"{op_type}/unsupported/{NOT_CONVERTED}",
            kind=NOT_CONVERTED,
            rule="unsupported",
            known=True,
            statement="",
            reason=f"The converter has no parser for {op_type}.",
            call=op_type,
            onnx="",
            library=words,
            later=self._later(op_type, "unsupported"),
        )

    def _later(self, op_type: str, rule: str) -> str:
        return (
            in_later_source(op_type, rule) if self._lite.library.oracle.name.startswith(LITE_RELEASE) else ""
        )

    def _finding(
        self, blame: Blame, search: BlameSearch, recording: Recording, is_unsupported: bool
    ) -> NodeFinding:
        seen, attempt = blame.seen, blame.attempt
        kind, words = _kind(attempt), recording.probe.conceal(attempt.words)
        cause = self._cause(blame, search)
        if is_unsupported:
            finding = self._unsupported(seen.place, words)
        else:
            rule = cause.rule if cause else "unexplained"
            finding = NodeFinding(
                id=f"{seen.op_type}/{rule}/{kind}",
                kind=kind,
                rule=rule,
                known=bool(cause and cause.is_known),
                statement="",
                reason=cause.reason if cause else "",
                later=self._later(seen.op_type, rule),
                call="",
                onnx="",
                library=words or "; ".join(e.result.text for e in attempt.comparisons if not e.result.right),
            )
        finding.call, finding.onnx = self._subject.call_text(seen), _outputs_text(seen)
        finding.together_with = [self._subject.nodes[each.place].title for each in blame.partners]
        if cause:
            finding.workaround, finding.fixable = cause.workaround, cause.fixable
        # An operator that is run alone can fail for that reason, so a rule's word needs a baseline behind it.
        if (linked := self._linked(blame)) and (linked.known or (not cause and linked.kind == kind)):
            finding.id, finding.rule, finding.known = linked.id, linked.rule, linked.known or finding.known
            if finding.reason and linked.reason:  # The baseline's also says what a later build does.
                finding.statement = linked.reason
            finding.reason = finding.reason or linked.reason
            finding.workaround = finding.workaround or linked.workaround
        return finding

    def _linked(self, blame: Blame) -> NodeFinding | None:
        converted, feeds = blame.attempt.converted, blame.attempt.feeds
        if not converted or len(feeds) != len(converted.inputs):
            return None
        inputs = graph_inputs(converted, self._subject.whole.kind, feeds)
        return self._link(converted, inputs, self._subject.nodes[blame.seen.place])

    def _cause(self, blame: Blame, search: BlameSearch) -> Cause | None:
        def works(piece: Piece) -> bool:
            return not search.attempts.on_piece(blame.attempt.cut, piece).fails

        try:
            cause = self._subject.cause(blame.seen, blame.attempt.cut, works, is_alone=not blame.partners)
        except CannotFeed:
            cause = None
        is_dropped = blame.attempt.converted and not blame.attempt.converted.nodes
        if is_dropped and (not cause or cause.rule == "unsupported"):
            return (cause or Cause("", ""))._replace(
                rule="dropped", reason="The converter drops it without a word."
            )
        if blame.needs_dynamic_sizes and not (cause and cause.fixable):
            return _DYNAMIC_SIZES
        return cause or (_TOGETHER if blame.partners else None)

    def _measure_effect(self, finding: NodeFinding, attempt: Attempt, recording: Recording) -> None:
        """Runs the reference with Lite's outputs of this one node."""
        replaced = {}
        for name, got in attempt.outputs.items():
            right = attempt.cut.outputs[name].data
            with np.errstate(all="ignore"):
                replaced[name] = np.asarray(
                    got.reshape(()) if got.shape == (1,) and not right.ndim else got, right.dtype
                )
        outputs = self._subject.outputs_after(recording, replaced)
        if outputs is None:
            finding.effect, finding.effect_text = BOUNDLESS, "a later node cannot take its output"
        else:
            named = ((name, wanted) for name, wanted in recording.outputs.items() if wanted)
            comparisons = [self._bounds.compare(name, wanted, outputs.get(name)) for name, wanted in named]
            if not comparisons:
                return
            worst = max(comparisons, key=lambda each: each.excess)
            finding.effect = rounded(worst.excess)
            finding.effect_text = worst.effect_text
        self.has_harmed_an_output |= finding.effect > 1


def _own_excess(attempt: Attempt) -> float:
    return max((each.excess for each in attempt.comparisons), default=math.inf)


def _kind(attempt: Attempt) -> str:
    if attempt.answer != WRONG:
        return attempt.answer
    return "wrong-shape" if any(each.result.problem for each in attempt.comparisons) else "wrong-value"


def _outputs_text(seen: Seen) -> str:
    return ", ".join(tensor_text(value.data) for value in seen.outputs.values())


def _notes(search: BlameSearch, has_found: bool) -> list[str]:
    rest = search.rest
    if not rest:
        return []
    if not has_found and rest.fails:
        return ["No single node was found to be the cause."]
    if not has_found:
        return ["The same nodes work in a new file, so the cause lies in how this file holds them."]
    if rest.fails:
        return [f"Without the nodes named, the model still fails: {rest.words or 'its outputs are wrong'}."]
    return ["The rest of the model works when it is given the right outputs of the nodes named."]
