"""NNRt's operator builders behind the Domain interface."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

from nnconform.core.case import Json
from nnconform.core.divergence import Divergence
from nnconform.core.errors import CannotRun
from nnconform.core.outcome import OK, Outcome
from nnconform.core.results import Finding, OracleRun
from nnconform.domains.discovery import import_all
from nnconform.domains.interface import Domain, Effort
from nnconform.domains.nnrt import answers, judge, parser, reproducer, survey, text
from nnconform.domains.presenter import Presenter, Reproducer
from nnconform.oracles.native.library import Library
from nnconform.oracles.nnrt import rules, specs
from nnconform.oracles.nnrt.answer import NnrtAnswer
from nnconform.oracles.nnrt.case import NnrtCase
from nnconform.oracles.nnrt.encoding import NnrtFunction
from nnconform.oracles.nnrt.operator import NNRT_OPERATORS, NnrtOperator
from nnconform.oracles.nnrt.stages import NnrtExpectation
from nnconform.strategies.draw import TapeDraw
from nnconform.strategies.nnrt import generator
from nnconform.strategies.nnrt.changes import changes_of

_HISTORIES = 60
_CASES_PER_CHANGE = 12
_ORDINARY_LIMIT = 20_000
_SHARED_RULES = {
    "Rules of every NNRt builder": rules.EVERY_BUILDER | rules.LIFE_CYCLE,
    "Rules of NNRt parameters, wherever they apply": rules.WITH_PARAMETERS,
    "Rules of the NNRt model, tested under nnrt.DepthToSpace": rules.MODEL_RULES,
}

import_all(specs)


def _builder_states(seed: int) -> list[NnrtCase]:
    from nnconform.strategies.nnrt.builder_states import run_state_machine  # Hypothesis is slow to import.

    states: list[NnrtCase] = []
    run_state_machine(states.append, _HISTORIES, seed)
    return states


class _Presenter(Presenter):
    expected_type, observed_type = answers.Expected, answers.Observed

    def reproducer(self, finding: Finding, oracle: OracleRun) -> Reproducer:
        if finding.op not in NNRT_OPERATORS:
            raise CannotRun(f"results.json has the unknown operator {finding.op[:80]!r}; upgrade nnconform")
        values = reproducer.template_values(NNRT_OPERATORS[finding.op], finding)
        return Reproducer(Path(__file__).with_name("templates"), values, ["stdarg"])

    call_text = staticmethod(text.call_text)
    expected_text = staticmethod(text.expected_text)
    observed_text = staticmethod(text.observed_text)
    marked_answers = staticmethod(text.marked_answers)


class NnrtDomain(Domain[NnrtOperator, NnrtCase]):
    name, prefix = "nnrt", "nnrt."
    shared_rules = _SHARED_RULES
    presenter = _Presenter()

    def operators(self) -> Mapping[str, NnrtOperator]:
        return NNRT_OPERATORS

    def effort(self, op: NnrtOperator) -> Effort:
        if op.tests_the_model:
            return Effort(200, 4000, _builder_states)
        return Effort(5, _CASES_PER_CHANGE * len(changes_of(op)))

    def bind(self, library: Library, op: NnrtOperator) -> NnrtFunction:
        return NnrtFunction(library.process, op, library.oracle.name, generator.draw_valid(TapeDraw(()), op))

    def entry_point(self, library: Library, op: NnrtOperator) -> int:
        """NNRt exports no builder, so this is the call that runs them all."""
        return library.offset_of(op.symbol)

    def is_ordinary(self, case: NnrtCase, expectation: NnrtExpectation) -> bool:
        numbers = (number for tensor in case.tensors for number in (*tensor.shape, *(tensor.data or ())))
        is_valid = expectation.status == OK and not expectation.may_refuse
        return is_valid and all(abs(number) <= _ORDINARY_LIMIT for number in numbers)

    def has_new_wrong_part(self, expected: Json, observed: Json, was: Json) -> bool:
        return judge.has_other_wrong_field(expected, observed, was)

    def judge(
        self, op: NnrtOperator, case: NnrtCase, expectation: NnrtExpectation, outcome: Outcome
    ) -> list[Divergence]:
        return judge.judge(op, expectation, cast("NnrtAnswer", outcome.fresh))

    parse_case = staticmethod(parser.parse_case)
    draw_case = staticmethod(generator.draw_case)
    survey = staticmethod(survey.survey)
