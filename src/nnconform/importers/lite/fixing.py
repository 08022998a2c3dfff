"""--fix: writes an ONNX model with the ways around that worked on its nodes, if they help the whole."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from nnconform.core.errors import CannotRun, printable, some
from nnconform.core.model_results import ANSWERS, WORKS, ModelResults, Repair
from nnconform.importers.bounds import Bounds
from nnconform.importers.inputs import TooWild
from nnconform.importers.lite.checking import LiteCheck
from nnconform.importers.lite.onnx_subject import OnnxSubject
from nnconform.importers.lite.rewrites.site import Rewritten
from nnconform.importers.onnx_file import ModelFile, needs, subgraphs
from nnconform.importers.values import Place

_MARK = "nnconform --fix"
_MOST_ROUNDS = 3
"""A rewrite can bring a fault to light that another hid."""
_SAME = 0.1
"""The share of the usual bound by which a rewrite may move ONNX Runtime's outputs."""
_MOST_BYTES = 2**31 - 2**20
Rewrites = Mapping[Place, Rewritten]


def claim(output: Path, model: Path) -> None:
    """Fails now, and not after the check, if the file could not be written or is someone else's."""
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        if output.exists() and (output.samefile(model) or not _is_ours(output)):
            raise CannotRun(
                f"--fix: {output} exists, and is the model or was not written by --fix; choose another name"
            )
    except OSError as error:
        raise CannotRun(f"cannot write {output}: {error.strerror}") from None
    if not os.access(output.parent, os.W_OK):
        raise CannotRun(f"cannot write {output}: its folder is read-only")


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        content = path.read_bytes()
        return not content or any(
            each.key == _MARK for each in onnx.load_model_from_string(content).metadata_props
        )
    except DecodeError:
        return False


def fix(check: LiteCheck, results: ModelResults, output: Path) -> Repair:
    subject = check.subject
    assert isinstance(subject, OnnxSubject)
    if subject.whole.size > _MOST_BYTES:
        raise CannotRun(
            "--fix writes one file, and this model with its weights is past the 2 GiB that one can hold"
        )
    original, applied, left = check, Counter[str](), list[str]()
    with tempfile.TemporaryDirectory(prefix="nnconform-") as folder:
        for turn in range(_MOST_ROUNDS):
            file = Path(folder, f"{turn}.onnx")
            rewrites = _harmless(original, subject, file, left) if results.answer != WORKS else {}
            if not rewrites and not (subject.model.weight_files and results.exit_status == 1):
                break
            changed = _with(subject, rewrites, file)
            again = LiteCheck(changed, check.inputs, check.setup._replace(link=lambda *_: None))
            new_results = again.run()
            if _standing(again, new_results) <= _standing(check, results):
                left.append("the ways around for these nodes did not make the whole model better")
                break
            applied.update(_label(subject, place, each) for place, each in rewrites.items())
            check, results, subject = again, new_results, changed
        _write(subject.model.whole(), output)
    failing = Counter(node.op_type for node in results.affected)
    if results.answer != WORKS:
        left.insert(0, some([f"{count} {op_type}" for op_type, count in failing.items()]) or results.said)
    return Repair(
        file=printable(str(output)),
        applied=[f"{count} {label}" for label, count in applied.items()],
        answer=results.answer,
        left=list(dict.fromkeys(filter(None, left))) if results.answer != WORKS else [],
    )


def _label(subject: OnnxSubject, place: Place, rewritten: Rewritten) -> str:
    return f"{subject.nodes[place].op_type} ({rewritten.cause.rule})"


def _standing(check: LiteCheck, results: ModelResults) -> tuple[int, float, int]:
    """Higher is better."""
    return ANSWERS.index(results.answer), -check.excess, -len(results.affected)


def _harmless(original: LiteCheck, subject: OnnxSubject, file: Path, left: list[str]) -> Rewrites:
    """The rewrites that leave ONNX Runtime's outputs as they are: all, or else kind by kind."""
    if not subject.rewritten or _is_the_same(original, _with(subject, subject.rewritten, file)):
        return subject.rewritten
    kinds: dict[str, dict[Place, Rewritten]] = defaultdict(dict)
    for place, each in subject.rewritten.items():
        kinds[_label(subject, place, each)][place] = each
    kept: dict[Place, Rewritten] = {}
    for label, rewrites in kinds.items():
        if _is_the_same(original, _with(subject, kept | rewrites, file)):
            kept |= rewrites
        else:
            left.append(f"the way around for {label} would change ONNX Runtime's outputs at some size")
    return kept


def _is_the_same(original: LiteCheck, changed: OnnxSubject) -> bool:
    """A random output cannot tell, so there the trial of each rewrite on its own node has to do."""
    for run in (run for run in original.runs if run.record.counted):
        original.setup.progress(f"comparing the rewritten model with {run.record.inputs}")
        try:
            again = changed.record(run.probe)
        except TooWild:
            return False
        if again.record.stopped and not run.record.stopped:
            return False
        for name, wanted in run.outputs.items():
            got = again.outputs.get(name)
            if (
                wanted
                and not wanted.doubt
                and (not got or Bounds().compare(name, wanted, got.exact).excess > _SAME)
            ):
                return False
    return True


def _with(subject: OnnxSubject, rewrites: Rewrites, file: Path) -> OnnxSubject:
    model = subject.model.whole()
    _replace_nodes(model.graph, (), rewrites)
    for change in dict.fromkeys(each.whole for each in rewrites.values() if each.whole):
        change(model)
    model.ir_version = max(model.ir_version, 4)  # Before that, each weight had to be an input too.
    file.write_bytes(model.SerializeToString())
    return OnnxSubject(ModelFile(file))


def _replace_nodes(graph: onnx.GraphProto, within: Place, rewrites: Rewrites) -> None:
    nodes: list[onnx.NodeProto] = []
    was_needed = {name for node in graph.node for name in needs(node)}
    for index, node in enumerate(graph.node):
        for attribute, inner in subgraphs(node):
            _replace_nodes(inner, (*within, index, attribute), rewrites)
        rewritten = rewrites.get((*within, index))
        nodes += rewritten.nodes if rewritten and not rewritten.whole else [node]
        graph.initializer.extend(rewritten.weights if rewritten else ())
    needed = {each.name for each in (*graph.output, *graph.input)}
    needed |= {name for node in nodes for name in needs(node)}
    kept = [
        node for node in nodes if needed.intersection(node.output) or not was_needed.intersection(node.output)
    ]
    weights = [each for each in graph.initializer if each.name in needed or each.name not in was_needed]
    graph.CopyFrom(_holding(graph, kept, weights))


def _holding(
    graph: onnx.GraphProto, nodes: list[onnx.NodeProto], weights: list[onnx.TensorProto]
) -> onnx.GraphProto:
    fields: dict[str, Any] = {field.name: value for field, value in graph.ListFields()}
    fields.update(node=nodes, initializer=weights)
    return onnx.GraphProto(**fields)


def _write(model: onnx.ModelProto, output: Path) -> None:
    if not any(each.key == _MARK for each in model.metadata_props):
        model.metadata_props.add(key=_MARK, value="rewritten for MindSpore Lite")
    partial = output.with_name(f".nnconform-{os.getpid()}.partial")
    try:
        partial.write_bytes(model.SerializeToString())
        partial.replace(output)
    except OSError as error:
        raise CannotRun(f"cannot write {output}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
