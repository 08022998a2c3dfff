"""NNACL's kernels behind the Domain interface."""

from collections.abc import Mapping
from pathlib import Path

from nnconform.core.errors import CannotRun
from nnconform.core.outcome import OK
from nnconform.core.results import Finding, OracleRun
from nnconform.domains.discovery import import_all
from nnconform.domains.interface import Domain, Effort
from nnconform.domains.kernel import answers, elements, judge, parser, reproducer, survey, text
from nnconform.domains.presenter import Presenter, Reproducer
from nnconform.oracles.kernel import specs
from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.kernel.encoding import INTERFACE, KernelFunction
from nnconform.oracles.kernel.expectation import KernelExpectation
from nnconform.oracles.kernel.operator import KERNELS, PREFIX, Kernel
from nnconform.oracles.kernel.rules import ALWAYS, WHERE_THEY_APPLY
from nnconform.oracles.native.library import Library
from nnconform.oracles.shape import specs as shape_specs
from nnconform.strategies import kernel as generators
from nnconform.strategies import shape as shape_generators
from nnconform.strategies.kernel import variations

_SHARED_RULES = {"Rules of every kernel": ALWAYS, "Rules of kernels, wherever they apply": WHERE_THEY_APPLY}


class _Presenter(Presenter):
    expected_type, observed_type = answers.Expected, answers.Observed

    def reproducer(self, finding: Finding, oracle: OracleRun) -> Reproducer:
        if not (op := KernelDomain().operators().get(finding.op)):
            raise CannotRun(f"results.json has the unknown operator {finding.op[:80]!r}; upgrade nnconform")
        case = parser.parse_case(op, self.relevant_case(finding, finding.case))
        values = reproducer.template_values(op, case, finding, oracle)
        return Reproducer(Path(__file__).with_name("templates"), values)

    call_text = staticmethod(text.call_text)
    expected_text = staticmethod(text.expected_text)
    observed_text = staticmethod(text.observed_text)


class KernelDomain(Domain[Kernel, KernelCase]):
    name, prefix = "kernel", PREFIX
    shared_rules = _SHARED_RULES
    presenter = _Presenter()

    def operators(self) -> Mapping[str, Kernel]:
        import_all(shape_specs, shape_generators, specs, generators)
        return KERNELS

    def structs(self) -> set[str]:
        """The C structs whose layout it needs from a library's headers."""
        ops = self.operators().values()
        return {*INTERFACE, *(op.struct for op in ops), *(op.wrapper.struct for op in ops if op.wrapper)}

    def effort(self, op: Kernel) -> Effort:
        return Effort(30, 500) if op.heavy else Effort(60, 1000)

    def bind(self, library: Library, op: Kernel) -> KernelFunction:
        return KernelFunction(library, op)

    def is_ordinary(self, case: KernelCase, expectation: KernelExpectation) -> bool:
        is_required = expectation.status == OK and not expectation.may_refuse
        return is_required and not expectation.is_unusual and case.inputs[0].data.ndim <= 5

    parse_case = staticmethod(parser.parse_case)
    draw_case = staticmethod(variations.draw_case)
    entry_point = staticmethod(survey.entry_point)
    reuse_rule = staticmethod(judge.reuse_rule)
    disagree = staticmethod(judge.disagree)
    has_new_wrong_part = staticmethod(elements.has_new_wrong_element)
    survey = staticmethod(survey.survey)
    judge = staticmethod(judge.judge)
