"""Takes a model to the check that fits its format and the oracle."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nnconform.core.errors import CannotRun, printable
from nnconform.core.model_results import ModelResults
from nnconform.domains import domain_of, operators
from nnconform.engine.checker import Checker
from nnconform.engine.options import Options
from nnconform.engine.plan import prepare
from nnconform.engine.runner import Runner
from nnconform.engine.target import Target
from nnconform.files import baseline
from nnconform.importers.bounds import Bounds
from nnconform.importers.file_kinds import FileKind, kind_of
from nnconform.importers.findings import Findings, SavedCase
from nnconform.importers.inputs import Inputs
from nnconform.importers.lite.checking import LiteCheck, Setup
from nnconform.importers.lite.converter import Converter
from nnconform.importers.lite.ms_checking import MsCheck, MsFile, read_ms
from nnconform.importers.lite.ms_nodes import NodeJudge
from nnconform.importers.lite.subject import Subject
from nnconform.importers.lite.trial import Lite
from nnconform.oracles.lite.runtime import require_interface
from nnconform.oracles.native.oracle import LITE_RELEASE

if TYPE_CHECKING:
    from nnconform.importers.onnx_file import ModelFile

Progress = AbstractContextManager[Callable[[str], None]]
_EXTRAS = {
    FileKind.ONNX: ("ONNX and ONNX Runtime", "onnx", "onnxruntime"),
    FileKind.TFLITE: ("LiteRT", "ai_edge_litert"),
}


class Question(NamedTuple):
    file: Path
    options: Options
    inputs: Sequence[str] = ()
    bounds: Bounds = Bounds()
    needs_values: bool = False
    fix: Path | None = None
    fixed_sizes: bool = False
    seconds: float | None = None


def ask(question: Question, progress: Progress) -> tuple[ModelResults, list[SavedCase]]:
    """The file and the inputs are read first, so that a mistake in them costs no download."""
    kind = kind_of(question.file)
    what, *modules = _EXTRAS.get(kind, ("",))
    if not all(map(find_spec, modules)):
        raise CannotRun(f"checking this model needs {what}: pip install 'nnconform[{kind.value}]'")
    if question.fix:
        _claim_fix(question.fix, question.file, kind)
    model = read_ms(question.file) if kind == FileKind.MS else _subject(question.file, kind)
    inputs = Inputs(model.inputs, question.inputs)
    if question.fixed_sizes:
        if not isinstance(model, Subject):
            raise CannotRun("--fixed-sizes is about conversion, and a .ms file is converted already")
        model.fix_sizes(inputs.only_shapes())
        inputs = Inputs(model.inputs, question.inputs)
    ops = [op for op in operators().values() if domain_of(op.name).name != "nnrt"]
    with prepare(question.options, ops) as plan:
        (target,) = plan.targets.values()
        with closing(Checker(target.oracle, target.baseline_oracle, target.compared_ops)) as checker:
            findings = Findings(target, checker, question.bounds.show_data)
            if target.oracle.binary.is_lite:
                results, cases = _on_lite(question, model, inputs, findings, progress)
            else:
                results, cases = _on_nnacl(
                    question, _onnx_file(question, model, target), inputs, findings, progress
                )
    results.model = printable(question.file.name)
    results.library, results.reproducers = target.record, list(findings.reproducers.values())
    return results, cases


def _subject(file: Path, kind: FileKind) -> Subject:
    """These import the extras."""
    if kind == FileKind.TFLITE:
        from nnconform.importers.lite.tflite_subject import TfliteSubject

        return TfliteSubject(file)
    from nnconform.importers.lite.onnx_subject import OnnxSubject
    from nnconform.importers.onnx_file import ModelFile

    return OnnxSubject(ModelFile(file))


def _claim_fix(output: Path, file: Path, kind: FileKind) -> None:
    if kind != FileKind.ONNX:
        raise CannotRun("--fix rewrites ONNX models only")
    from nnconform.importers.lite import fixing

    fixing.claim(output, file)


def _onnx_file(question: Question, model: object, target: Target) -> "ModelFile":
    instead = f"leave out --oracle={target.oracle.name}, which is no Lite runtime"
    if kind_of(question.file) != FileKind.ONNX:
        raise CannotRun(f"an NNACL library is checked on ONNX models only; {instead}")
    if question.fix or not question.bounds.are_default:
        raise CannotRun(f"--fix, --atol and --rtol are about a whole model's outputs; {instead}")
    from nnconform.importers.lite.onnx_subject import OnnxSubject

    assert isinstance(model, OnnxSubject)
    return model.model


def _on_nnacl(
    question: Question, model: "ModelFile", inputs: Inputs, findings: Findings, progress: Progress
) -> tuple[ModelResults, list[SavedCase]]:
    from nnconform.importers.nnacl.checking import NnaclCheck

    with progress as show:
        check = NnaclCheck(model, inputs, findings, show)
        return check.run(question.needs_values), check.cases


def _on_lite(
    question: Question, model: Subject | MsFile, inputs: Inputs, findings: Findings, progress: Progress
) -> tuple[ModelResults, list[SavedCase]]:
    require_interface(findings.runner)
    if not findings.target.record.baseline and (known := baseline.shipped(LITE_RELEASE)):
        findings.target.known = known.entries  # Few of its faults have been mended since.
    judge = NodeJudge(findings)
    if isinstance(model, Subject):
        return _through_the_converter(question, model, inputs, findings.runner, judge, progress), judge.cases
    with progress as show:
        lite = Lite(findings.runner, None, question.seconds)
        return MsCheck(model, inputs, lite, question.bounds, judge, show).run(), judge.cases


def _through_the_converter(
    question: Question, subject: Subject, inputs: Inputs, runner: Runner, judge: NodeJudge, progress: Progress
) -> ModelResults:
    with Converter(runner.oracle) as converter, progress as show:
        lite = Lite(runner, converter, question.seconds)
        check = LiteCheck(subject, inputs, Setup(lite, question.bounds, judge.link, show))
        results = check.run()
        if question.fix:
            from nnconform.importers.lite import fixing

            results.repair = fixing.fix(check, results, question.fix)
        return results
