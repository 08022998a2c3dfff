"""Compares what the runtime did with a model with what the specs allow."""

from functools import partial
from typing import cast

import numpy as np
from msgspec.structs import replace

from nnconform.core.divergence import Divergence
from nnconform.core.dtypes import sized
from nnconform.core.outcome import FATAL, OK, Outcome
from nnconform.domains.faults import judge_faults
from nnconform.domains.kernel.conditions import judge_avx512, judge_trials
from nnconform.domains.kernel.judge import fitting_answers, judge_reuse, judge_values
from nnconform.domains.shape.judge import wrong_shapes
from nnconform.oracles.kernel.answer import KernelAnswer
from nnconform.oracles.kernel.rules import INVALID_CALL
from nnconform.oracles.lite.case import LiteCase
from nnconform.oracles.lite.operator import LiteExpectation, LiteOperator
from nnconform.oracles.lite.runtime import LiteAnswer


def judge(
    op: LiteOperator, case: LiteCase, expectation: LiteExpectation, outcome: Outcome
) -> list[Divergence]:
    found = _judge_runs(op, case, expectation, outcome)
    fresh = cast("LiteAnswer", outcome.fresh)
    is_right = fresh.was_judged and expectation.status == OK and all(each.rule == "reuse" for each in found)
    if is_right and (variant := fresh.with_avx512):
        judge_runs = partial(_judge_runs, op, case, expectation)
        found += judge_avx512(variant, judge_runs, found, expectation.regions)
    return found


def _judge_runs(
    op: LiteOperator, case: LiteCase, expectation: LiteExpectation, outcome: Outcome
) -> list[Divergence]:
    fresh, reused = cast("tuple[LiteAnswer, LiteAnswer | None]", (outcome.fresh, outcome.reused))
    found = judge_answer(expectation, fresh)
    if not (fresh.was_judged and fresh.status == expectation.status == OK):
        return found
    races = judge_trials(fresh.trials, partial(_judge_trial, expectation), not found, ())
    if reused:
        found += judge_reuse(op, case, found, judge_answer(expectation, reused))
    return [*found, *races]


def _judge_trial(expectation: LiteExpectation, answer: KernelAnswer) -> list[Divergence]:
    return judge_answer(expectation, cast("LiteAnswer", answer))


def judge_answer(expectation: LiteExpectation, answer: LiteAnswer) -> list[Divergence]:
    answer.expectation = expectation
    if expectation.rule == INVALID_CALL:
        answer.note = "the operator does not define this node, so it was not judged"
        return []
    if expectation.status != OK:
        return judge_values(expectation, answer)
    if answer.status != OK:
        return judge_values(_with_the_shapes_regions(expectation, answer), answer)
    _narrow_retyped_outputs(expectation, answer)
    if wrong := _wrong_tensors(expectation, answer):
        return [*judge_faults(expectation, answer), *wrong]
    if not fitting_answers(expectation, answer) and _was_inferred(expectation):
        answer.note = "the shape is one of several right ones, and the spec has the values for another"
        return []
    return judge_values(expectation, answer)


def _with_the_shapes_regions(expectation: LiteExpectation, answer: LiteAnswer) -> LiteExpectation:
    """Inference may be at fault too. For a crash, the kernel is the likelier cause."""
    inferred = expectation.inferred
    if not inferred or not inferred.regions:
        return expectation
    if answer.status in FATAL:
        regions = list(dict.fromkeys([*expectation.regions, *inferred.regions]))
    else:
        regions = list(dict.fromkeys([*inferred.regions, *expectation.regions]))
    return replace(expectation, rule=regions[0], regions=regions)


def _was_inferred(expectation: LiteExpectation) -> bool:
    return expectation.inferred is not None and expectation.inferred.status == OK


def _narrow_retyped_outputs(expectation: LiteExpectation, answer: LiteAnswer) -> None:
    """A runtime without float16 kernels hands such an output back as float32."""
    outputs, contents = list(answer.outputs), list(answer.contents)
    for index, (wanted, seen) in enumerate(zip(expectation.outputs, outputs, strict=False)):
        if (wanted.dtype, seen.dtype) == ("float16", "float32") and len(contents[index]) == 4 * seen.size:
            with np.errstate(over="ignore"):
                contents[index] = answer.array(index).astype(np.float16).tobytes()
            outputs[index] = seen.like(dtype="float16")
    answer.outputs, answer.contents = tuple(outputs), contents


def _wrong_tensors(expectation: LiteExpectation, answer: LiteAnswer) -> list[Divergence]:
    """The number of outputs, their shapes by the shape spec, and their types."""
    wanted = expectation.outputs
    if len(answer.outputs) != len(wanted):
        return [Divergence(expectation.rule, "wrong-shape", answer)]
    for right in (wanted, *expectation.alternatives):
        if [(each.shape, each.dtype) for each in right] == [
            (each.shape, each.dtype) for each in answer.outputs
        ]:
            return []
    pairs = list(zip(wanted, answer.outputs, strict=True))
    inferred = expectation.inferred
    if inferred and len(inferred.outputs) == len(wanted) and (wrong := wrong_shapes(inferred, answer)):
        return wrong
    is_retyped = any(sized(want.dtype) != sized(got.dtype) for want, got in pairs)
    if is_retyped and not fitting_answers(expectation, answer):
        return [Divergence("dtype", "wrong-dtype", answer)]
    return []
