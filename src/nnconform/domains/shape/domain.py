"""NNACL's shape functions behind the Domain interface."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import cast

from nnconform.core.case import Case, Json, Tensor
from nnconform.core.divergence import Divergence
from nnconform.core.expectation import Expectation
from nnconform.core.outcome import OK, describe_outputs
from nnconform.core.results import Example, Finding, OracleRun
from nnconform.domains.discovery import import_all
from nnconform.domains.interface import Domain, Effort, Reproducer
from nnconform.domains.shape import (
    answers,
    judge,
    marking,
    old_ids,
    ordinary,
    parser,
    reproducer,
    survey,
    text,
)
from nnconform.domains.shape.missing_fields import loss
from nnconform.oracles.native.library import Library
from nnconform.oracles.shape import specs
from nnconform.oracles.shape.encoding import ShapeFunction, locate
from nnconform.oracles.shape.operator import OPERATORS, Operator
from nnconform.oracles.shape.rules import ALWAYS, WHERE_THEY_APPLY
from nnconform.strategies import shape as generators
from nnconform.strategies.shape import variations

_CORE = ("Range", "Tile", "AudioSpectrogram", "DepthToSpace", "ShapeFusion")
_ARGUMENT_RULES = ("input-count", "output-count", "no-inputs", "no-outputs", "null-argument")
_SHARED_RULES = {
    "Rules of every shape function": ALWAYS,
    "Rules that hold wherever they apply": WHERE_THEY_APPLY,
}


class ShapeDomain(Domain[Operator, Case]):
    name, prefix = "shape", ""
    shared_rules = _SHARED_RULES

    def operators(self) -> Mapping[str, Operator]:
        import_all(specs, generators)
        return OPERATORS

    def structs(self) -> Iterable[str]:
        return {op.struct for op in self.operators().values()}

    def parse_case(self, op: Operator, value: Json) -> Case:
        return parser.parse_case(op.name, value)

    def inputs_of(self, case: Case) -> Iterable[Tensor | None]:
        return case.inputs or ()

    def effort(self, op: Operator) -> Effort:
        return Effort(200, 10_000) if op.name in _CORE else Effort(40, 4000)

    def bind(self, library: Library, op: Operator) -> ShapeFunction:
        function, lost = ShapeFunction(library, op), loss(library, op)
        function.missing_fields, function.unreachable_rules = lost.fields, lost.rules
        return function

    def example(self, op: Operator, case: Case, expectation: Expectation, divergence: Divergence) -> Example:
        shown = super().example(op, case, expectation, divergence)
        if witness := divergence.witness:
            outputs = describe_outputs(list(op.expect(cast("Case", witness)).outputs))
            shown.expected["witness"] = {"case": witness.to_json(), **outputs}
        return shown

    def is_wrong_in_another_way(self, finding: Finding, was: Json) -> bool:
        has_no_right_answer = finding.expected["status"] != OK and finding.rule in _ARGUMENT_RULES
        return not has_no_right_answer and super().is_wrong_in_another_way(finding, was)

    def reproducer(self, finding: Finding, oracle: OracleRun) -> Reproducer:
        return Reproducer(Path(__file__).with_name("templates"), reproducer.template_values(finding, oracle))

    withdrawal = staticmethod(old_ids.withdrawal)
    current_id = staticmethod(old_ids.current_id)
    draw_case = staticmethod(variations.draw_case)
    draw_batch = staticmethod(variations.draw_batch)
    entry_point = staticmethod(locate)
    survey = staticmethod(survey.survey)
    reuse_rule = staticmethod(judge.reuse_rule)
    judge = staticmethod(judge.judge)
    is_ordinary = staticmethod(ordinary.is_ordinary)
    is_model_sized = staticmethod(ordinary.is_model_sized)
    check_answers = staticmethod(answers.check_answers)
    call_text = staticmethod(text.call_text)
    expected_text = staticmethod(text.expected_text)
    observed_text = staticmethod(text.observed_text)
    relevant_case = staticmethod(text.relevant_case)
    marked_answers = staticmethod(marking.marked_answers)
