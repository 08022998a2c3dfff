"""Runs one operator on a Lite runtime: cases to models, and records to outcomes."""

from collections.abc import Sequence
from typing import cast

from nnconform.core.case import Shape
from nnconform.core.dtypes import DTYPES
from nnconform.core.outcome import OK, Outcome
from nnconform.oracles.kernel.case import Array, Operand
from nnconform.oracles.kernel.encoding import Avx512, avx512_of
from nnconform.oracles.kernel.trial import AVX512, RACE, Trial
from nnconform.oracles.lite import runtime
from nnconform.oracles.lite.case import LiteCase, OutputType
from nnconform.oracles.lite.ms_file import one_node_model
from nnconform.oracles.lite.operator import PREFIX, LiteOperator
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.process import JOB_LITE, POISONED, Job
from nnconform.oracles.shape.encoding import add_answer

_BATCH_BYTES = 16 << 20
_PATIENCE = 4
"""Times the limit of a shape function: idle threads spin, and their time counts too."""
_MS_PER_MIB = 2000


def output_types(op: LiteOperator, case: LiteCase) -> Sequence[OutputType]:
    """Those that the case gives, or else what a converter would infer."""
    if case.output_types:
        return case.output_types
    _, inferred = op.kernel.inferred(op.kernel_case(case))
    known = [str(each.dtype) for each in inferred.outputs if each.dtype in DTYPES] if inferred else []
    return [OutputType(dtype) for dtype in (known + [case.inputs[0].dtype] * case.outputs)[: case.outputs]]


def graph_inputs(inputs: Sequence[Operand]) -> list[Array]:
    return [operand.data for operand in inputs if not operand.constant]


def model_file(case: LiteCase, outputs: Sequence[OutputType], *, reused: bool = False) -> bytes:
    """The model for the case's last prediction alone or, if it is reused, for all of them."""
    shapes = _first_shapes(case) if reused else ()
    return one_node_model(case.op.removeprefix(PREFIX), case.params, case.inputs, outputs, shapes)


def _first_shapes(case: LiteCase) -> list[Shape]:
    shapes = []
    for operands in zip(*case.before, case.inputs, strict=True):
        first, last = operands[0].shape, operands[-1].shape
        if operands[-1].constant:
            first = last
        elif case.dynamic:
            sizes = zip(*(operand.shape for operand in operands), strict=False)
            first = tuple(each[0] if len(set(each)) == 1 else -1 for each in sizes)
        shapes.append(first)
    return shapes


def request(case: LiteCase, outputs: Sequence[OutputType]) -> bytes:
    fresh = runtime.session(model_file(case, outputs), [graph_inputs(case.inputs)])
    if not case.before:
        return runtime.guarded_request(case.threads, fresh)
    predictions = [graph_inputs(inputs) for inputs in (*case.before, case.inputs)]
    reused = runtime.session(model_file(case, outputs, reused=True), predictions)
    return runtime.guarded_request(case.threads, fresh, reused)


def run_requests(library: Library, requests: Sequence[bytes]) -> list[Outcome]:
    """The outcomes of the first requests: of all, unless one hangs or the answers are huge."""
    process = library.process
    limit = _PATIENCE * process.hang_ms + (max(map(len, requests)) * _MS_PER_MIB >> 20)
    outcomes: list[Outcome] = []
    for record in process.run(Job(JOB_LITE), requests, limit):
        phase, answer = record[0], runtime.decode(record)
        if phase == POISONED:
            answer.trial = Trial(RACE)
            cast("runtime.LiteAnswer", outcomes[-1].fresh).trials = (answer,)
        else:
            add_answer(outcomes, phase, answer)
    return outcomes


def run_all(library: Library, requests: Sequence[bytes]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    while len(outcomes) < len(requests):
        outcomes += run_requests(library, requests[len(outcomes) :])
    return outcomes


class LiteFunction:
    def __init__(self, library: Library, op: LiteOperator) -> None:
        self._library, self._op = library, op
        self._has_avx512 = avx512_of(library) == Avx512.SWITCHED_ON
        self.unreachable_rules = frozenset(() if self._has_avx512 else (AVX512,))

    def encode(self, case: LiteCase) -> bytes:
        return request(case, output_types(self._op, case))

    def run_some(self, cases: Sequence[LiteCase]) -> list[Outcome]:
        requests, total = [], 0
        for case in cases:
            requests.append(self.encode(case))
            if (total := total + len(requests[-1])) > _BATCH_BYTES:
                break
        outcomes = run_requests(self._library, requests)
        if self._has_avx512:
            self._add_avx512(requests, outcomes)
        return outcomes

    def _add_avx512(self, requests: Sequence[bytes], outcomes: Sequence[Outcome]) -> None:
        answers = [cast("runtime.LiteAnswer", each.fresh) for each in outcomes]
        again = [index for index, each in enumerate(answers) if each.status == OK and each.asked_for_avx512]
        with self._library.process.untraced():
            variants = run_all(self._library, [runtime.allowing_avx512(requests[index]) for index in again])
        for index, variant in zip(again, variants, strict=True):
            answers[index].with_avx512 = variant
