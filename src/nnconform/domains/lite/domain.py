"""MindSpore Lite's runtime behind the Domain interface."""

from collections.abc import Mapping

from nnconform.domains.discovery import import_all
from nnconform.domains.interface import Domain, Effort
from nnconform.domains.kernel import elements
from nnconform.domains.kernel import judge as kernel_judge
from nnconform.domains.kernel.domain import KernelDomain
from nnconform.domains.lite import judge, parser, survey
from nnconform.domains.lite.numbers import LiteNumbers
from nnconform.domains.lite.presenter import LitePresenter
from nnconform.oracles.lite import specs
from nnconform.oracles.lite.case import LiteCase
from nnconform.oracles.lite.encoding import LiteFunction
from nnconform.oracles.lite.operator import OPERATORS, PREFIX, LiteOperator
from nnconform.oracles.lite.rules import ALWAYS, QUANTISED, WHERE_THEY_APPLY
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import Oracle
from nnconform.strategies import lite as generators
from nnconform.strategies.lite import large, variations

_SHARED_RULES = {
    "Rules of every operator of Lite": ALWAYS,
    "Rules of Lite's operators, wherever they apply": WHERE_THEY_APPLY,
}


class LiteDomain(Domain[LiteOperator, LiteCase]):
    name, prefix = "lite", PREFIX
    shared_rules = _SHARED_RULES
    numbers = LiteNumbers()

    def __init__(self) -> None:
        self.presenter = LitePresenter(self.operators)

    def operators(self) -> Mapping[str, LiteOperator]:
        KernelDomain().operators()
        import_all(specs, generators)
        return OPERATORS

    @staticmethod
    def borrowed_rules(op: LiteOperator) -> list[str]:
        """Its shape spec's, those of quantisation, and the kernel's as they hold in int8."""
        shape_rules = op.kernel.shape.rules if op.kernel.shape else {}
        of_floats = (*op.kernel.rules, "empty-tensor", "nan", "infinity", "subnormal")
        in_int8 = [f"int8-{name}" for name in of_floats if "int8" in op.rules]
        return [*shape_rules, *op.kernel.rules, *(QUANTISED if op.int8 or op.weights else ()), *in_int8]

    def fits(self, oracle: Oracle) -> bool:
        return oracle.binary.is_lite

    def effort(self, op: LiteOperator) -> Effort:
        return Effort(10, 250) if op.kernel.heavy else Effort(10, 500)

    def bind(self, library: Library, op: LiteOperator) -> LiteFunction:
        return LiteFunction(library, op)

    def entry_point(self, library: Library, op: LiteOperator) -> int:
        return 0

    parse_case = staticmethod(parser.parse_case)
    draw_case = staticmethod(variations.draw_case)
    draw_batch = staticmethod(large.draw_batch)
    is_ordinary = staticmethod(kernel_judge.is_ordinary)
    reuse_rule = staticmethod(kernel_judge.reuse_rule)
    disagree = staticmethod(kernel_judge.disagree)
    has_new_wrong_part = staticmethod(elements.has_new_wrong_element)
    survey = staticmethod(survey.survey)
    judge = staticmethod(judge.judge)
