"""NNRt's operator builders behind the Domain interface."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from nnconform.core.divergence import Divergence
from nnconform.core.errors import CannotRun
from nnconform.core.outcome import Outcome
from nnconform.core.results import Finding, OracleRun
from nnconform.domains.interface import Domain, Effort, Reproducer, Survey
from nnconform.domains.nnrt import judge, parser, reproducer, text
from nnconform.oracles.native.library import Library
from nnconform.oracles.nnrt import specs
from nnconform.oracles.nnrt.answer import NnrtAnswer
from nnconform.oracles.nnrt.case import NnrtCase
from nnconform.oracles.nnrt.encoding import NnrtFunction
from nnconform.oracles.nnrt.operator import NNRT_OPERATORS, NnrtExpectation, NnrtOperator
from nnconform.strategies.draw import Draw
from nnconform.strategies.nnrt.generator import NNRT_GENERATORS

_HISTORIES = 100


class NnrtDomain(Domain[NnrtOperator, NnrtCase]):
    name, prefix = "nnrt", "nnrt."

    def operators(self) -> Mapping[str, NnrtOperator]:
        return NNRT_OPERATORS

    def draw_case(self, draw: Draw, op: NnrtOperator) -> NnrtCase:
        return NNRT_GENERATORS[op.name](draw)

    def effort(self, op: NnrtOperator) -> Effort:
        return Effort(500, 4000)

    def has_states(self, op: NnrtOperator) -> bool:
        return op.name == specs.NAME

    def draw_states(self, op: NnrtOperator, seed: int) -> list[NnrtCase]:
        from nnconform.strategies.nnrt.builder_states import (
            run_state_machine,  # Hypothesis is slow to import.
        )

        states: list[NnrtCase] = []
        run_state_machine(states.append, _HISTORIES, seed)
        return states

    def survey(self, library: Library, ops: Sequence[NnrtOperator]) -> Survey:
        return Survey(absent=[op.name for op in ops if not library.offset_of(op.symbol)])

    def bind(self, library: Library, op: NnrtOperator) -> NnrtFunction:
        return NnrtFunction(library.process, op, library.oracle.name)

    def judge(
        self, op: NnrtOperator, case: NnrtCase, expectation: NnrtExpectation, outcome: Outcome
    ) -> list[Divergence]:
        return judge.judge(op, expectation, cast("NnrtAnswer", outcome.fresh))

    def reproducer(self, finding: Finding, oracle: OracleRun) -> Reproducer:
        if finding.op not in NNRT_OPERATORS:
            raise CannotRun(f"results.json has the unknown operator {finding.op[:80]!r}; upgrade nnconform")
        values = reproducer.template_values(NNRT_OPERATORS[finding.op], finding)
        return Reproducer(Path(__file__).with_name("templates"), values, ["stdarg"])

    parse_case = staticmethod(parser.parse_case)
    call_text = staticmethod(text.call_text)
    expected_text = staticmethod(text.expected_text)
    observed_text = staticmethod(text.observed_text)
