"""NNACL's shape functions behind the Domain interface."""

from collections.abc import Mapping
from pathlib import Path

from nnconform.core.case import Case, Json
from nnconform.core.results import Finding, OracleRun
from nnconform.domains.discovery import import_all
from nnconform.domains.interface import Domain, Effort
from nnconform.domains.presenter import Presenter, Reproducer
from nnconform.domains.shape import answers, judge, marking, ordinary, parser, reproducer, survey, text
from nnconform.domains.shape.missing_fields import loss
from nnconform.oracles.native.library import Library
from nnconform.oracles.shape import specs
from nnconform.oracles.shape.encoding import ShapeFunction, locate
from nnconform.oracles.shape.operator import OPERATORS, Operator
from nnconform.oracles.shape.rules import ALWAYS, WHERE_THEY_APPLY
from nnconform.oracles.shape.template import MutableShapeFunction
from nnconform.strategies import shape as generators
from nnconform.strategies.shape import variations

_CORE = ("Range", "Tile", "AudioSpectrogram", "DepthToSpace", "ShapeFusion")
_SHARED_RULES = {
    "Rules of every shape function": ALWAYS,
    "Rules that hold wherever they apply": WHERE_THEY_APPLY,
}


class _Presenter(Presenter):
    expected_type, observed_type = answers.Expected, answers.Observed

    def reproducer(self, finding: Finding, oracle: OracleRun) -> Reproducer:
        values = reproducer.template_values(self.relevant_case(finding, finding.case), finding, oracle)
        return Reproducer(Path(__file__).with_name("templates"), values)

    call_text = staticmethod(text.call_text)
    expected_text = staticmethod(text.expected_text)
    observed_text = staticmethod(text.observed_text)
    marked_answers = staticmethod(marking.marked_answers)


class ShapeDomain(Domain[Operator, Case]):
    name, prefix = "shape", ""
    shared_rules = _SHARED_RULES
    presenter = _Presenter()

    def operators(self) -> Mapping[str, Operator]:
        import_all(specs, generators)
        return OPERATORS

    def structs(self) -> set[str]:
        """The C structs whose layout it needs from a library's headers."""
        return {op.struct for op in self.operators().values()}

    def parse_case(self, op: Operator, value: Json) -> Case:
        return parser.parse_case(op.name, value)

    def effort(self, op: Operator) -> Effort:
        return Effort(200, 10_000) if op.name in _CORE else Effort(40, 4000)

    def bind(self, library: Library, op: Operator) -> ShapeFunction:
        function, lost = ShapeFunction(library, op), loss(library, op)
        function.missing_fields, function.unreachable_rules = lost.fields, lost.rules
        return function

    def mutable(self, op: Operator, function: ShapeFunction) -> MutableShapeFunction:
        return MutableShapeFunction(function)

    draw_case = staticmethod(variations.draw_case)
    draw_batch = staticmethod(variations.draw_batch)
    is_ordinary = staticmethod(ordinary.is_ordinary)
    is_model_sized = staticmethod(ordinary.is_model_sized)
    survey = staticmethod(survey.survey)
    entry_point = staticmethod(locate)
    reuse_rule = staticmethod(judge.reuse_rule)
    has_new_wrong_part = staticmethod(answers.has_new_wrong_part)
    judge = staticmethod(judge.judge)
