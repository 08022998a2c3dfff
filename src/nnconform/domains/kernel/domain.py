"""NNACL's kernels behind the Domain interface."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import cast

from nnconform.core.case import Json, Tensor
from nnconform.core.errors import CannotRun
from nnconform.core.outcome import OK, Outcome
from nnconform.core.results import Finding, OracleRun
from nnconform.domains.discovery import import_all
from nnconform.domains.interface import Domain, Effort, Reproducer
from nnconform.domains.kernel import answers, consequences, elements, judge, parser, reproducer, survey, text
from nnconform.oracles.kernel import specs
from nnconform.oracles.kernel.answer import KernelAnswer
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


class KernelDomain(Domain[Kernel, KernelCase]):
    name, prefix = "kernel", PREFIX
    shared_rules = _SHARED_RULES

    def operators(self) -> Mapping[str, Kernel]:
        import_all(shape_specs, shape_generators, specs, generators)
        return KERNELS

    def structs(self) -> Iterable[str]:
        ops = self.operators().values()
        return {*INTERFACE, *(op.struct for op in ops), *(op.wrapper.struct for op in ops if op.wrapper)}

    def inputs_of(self, case: KernelCase) -> Iterable[Tensor]:
        return [operand.as_tensor() for operand in case.inputs]

    def effort(self, op: Kernel) -> Effort:
        return Effort(30, 500) if op.heavy else Effort(60, 1000)

    def bind(self, library: Library, op: Kernel) -> KernelFunction:
        return KernelFunction(library, op)

    def is_ordinary(self, case: KernelCase, expectation: KernelExpectation) -> bool:
        is_required = expectation.status == OK and not expectation.may_refuse
        return is_required and not expectation.is_unusual and case.inputs[0].data.ndim <= 5

    def was_judged(self, outcome: Outcome) -> bool:
        return not cast("KernelAnswer", outcome.fresh).note

    def is_wrong_in_another_way(self, finding: Finding, was: Json) -> bool:
        if not was.get("status") == finding.observed["status"] == finding.expected["status"] == OK:
            return False
        return elements.has_new_wrong_element(finding.expected, finding.observed, was)

    def relevant_case(self, finding: Finding, case: Json) -> Json:
        return {name: value for name, value in case.items() if name != "before" or finding.rule == "reuse"}

    def reproducer(self, finding: Finding, oracle: OracleRun) -> Reproducer:
        if not (op := self.operators().get(finding.op)):
            raise CannotRun(f"results.json has the unknown operator {finding.op[:80]!r}; upgrade nnconform")
        case = self.parse_case(op, self.relevant_case(finding, finding.case))
        values = reproducer.template_values(op, case, finding, oracle)
        return Reproducer(Path(__file__).with_name("templates"), values)

    parse_case = staticmethod(parser.parse_case)
    draw_case = staticmethod(variations.draw_case)
    consequence = staticmethod(consequences.consequence)
    entry_point = staticmethod(survey.entry_point)
    survey = staticmethod(survey.survey)
    reuse_rule = staticmethod(judge.reuse_rule)
    disagree = staticmethod(judge.disagree)
    judge = staticmethod(judge.judge)
    check_answers = staticmethod(answers.check_answers)
    call_text = staticmethod(text.call_text)
    expected_text = staticmethod(text.expected_text)
    observed_text = staticmethod(text.observed_text)
