"""Compares what a kernel did with what its spec allows."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np
from msgspec.structs import replace

from nnconform.core.case import Tensor
from nnconform.core.divergence import Divergence
from nnconform.core.dtypes import sized
from nnconform.core.expectation import Expectation
from nnconform.core.operator import AnyOperator
from nnconform.core.outcome import FATAL, OK, REJECT, Outcome
from nnconform.domains.faults import judge_faults
from nnconform.domains.kernel.conditions import judge_avx512, judge_trials
from nnconform.domains.kernel.elements import describe_wrong
from nnconform.domains.reruns import worse_when_poisoned, worse_when_reused
from nnconform.oracles.kernel.answer import INFERENCE, SUPPORT, TOO_LARGE, KernelAnswer, is_unwritten
from nnconform.oracles.kernel.case import Array, KernelCase, Operand
from nnconform.oracles.kernel.expectation import KernelExpectation, Output
from nnconform.oracles.kernel.operator import Kernel
from nnconform.oracles.kernel.rules import HALF_PRECISION, INVALID_CALL, WRONG_INFERENCE
from nnconform.oracles.kernel.trial import EMPTY_CONSTANT
from nnconform.oracles.kernel.wrapper_fields import shape_flags


def judge(op: Kernel, case: KernelCase, expectation: KernelExpectation, outcome: Outcome) -> list[Divergence]:
    fresh = cast("KernelAnswer", outcome.fresh)
    if fresh.has_float16 and op.dtype_of(case) == "float16":
        expectation = _as_models_reach_it(expectation)
    found = _judge_runs(op, case, expectation, outcome)
    if fresh.note or expectation.status != OK or not (fresh.trials or fresh.with_avx512):
        return found
    is_right = all(each.kind == "overflow" or each.rule in ("true-is-1", "reuse") for each in found)
    if not is_right and "float16" in expectation.regions:
        return found  # The kernel may have taken the data for float32.
    trials = [each for each in fresh.trials if not _lacks_what_a_model_has(op, case, each)]
    further = judge_trials(
        trials, partial(_judge_answer, op, case, expectation), is_right, expectation.regions
    )
    if is_right and (variant := fresh.with_avx512):
        judge_runs = partial(_judge_runs, op, case, expectation)
        further += judge_avx512(variant, judge_runs, found, expectation.regions)
    return [*found, *further]


def _as_models_reach_it(expectation: KernelExpectation) -> KernelExpectation:
    """Where Lite runs float16 kernels, their faults are not screened."""
    rule, *regions = (
        HALF_PRECISION if name == "float16" else name for name in (expectation.rule, *expectation.regions)
    )
    return replace(expectation, rule=rule, regions=regions)


def _lacks_what_a_model_has(op: Kernel, case: KernelCase, answer: KernelAnswer) -> bool:
    """A case may leave out a parameter that inference fills in. While inference defers, a kernel needs it."""
    needed = shape_flags(op).given_by_the_model
    return bool(answer.trial and answer.trial.unknown and needed and not case.params.get(needed))


def _judge_runs(
    op: Kernel, case: KernelCase, expectation: KernelExpectation, outcome: Outcome
) -> list[Divergence]:
    fresh, poisoned, reused = cast(
        "tuple[KernelAnswer, KernelAnswer | None, KernelAnswer | None]",
        (outcome.fresh, outcome.poisoned, outcome.reused),
    )
    found = _judge_answer(op, case, expectation, fresh)
    if fresh.note or fresh.status in FATAL:
        return found
    # A bool that is true and not 1 is still the right answer to compare further runs with.
    odd_bools = [each for each in found if each.rule == "true-is-1"]
    found = [each for each in found if each.rule != "true-is-1"]

    def judge_again(answer: KernelAnswer) -> list[Divergence]:
        again = _judge_answer(op, case, expectation, answer)
        return [each for each in again if not (odd_bools and each.rule == "true-is-1")]

    if poisoned:
        found += worse_when_poisoned(found, judge_again(poisoned))
    if reused and expectation.status == OK and "float16" not in expectation.regions:
        found += judge_reuse(op, case, found, judge_again(reused))
    return [*odd_bools, *found]


def judge_reuse(
    op: AnyOperator, case: KernelCase, fresh: list[Divergence], reused: list[Divergence]
) -> list[Divergence]:
    """A valid case that was answered rightly when fresh, and not after its earlier calls."""
    worse = all(each.check for each in fresh) and worse_when_reused(fresh, reused)
    if not worse or not reuse_rule(op, case):
        return []
    return [Divergence("reuse", worse.kind, worse.answer, _regions_met(op, case), worse.report)]


def _regions_met(op: AnyOperator, case: KernelCase) -> list[str]:
    """A resize can expose a region's own fault, as when it lowers the thread count. New data cannot."""
    calls = (*case.before, case.inputs)
    if len({tuple(each.shape for each in inputs) for inputs in calls}) == 1:
        return []
    expectations = [op.expect(replace(case, inputs=inputs, before=())) for inputs in calls]
    return list(dict.fromkeys(region for each in expectations for region in each.regions))


def reuse_rule(op: AnyOperator, case: KernelCase) -> str | None:
    """The rule for a case's earlier calls, or None if the runtime would never make them."""
    for earlier in case.before:
        if not all(map(_may_follow, earlier, case.inputs)):
            return None
        if op.expect(replace(case, inputs=earlier, before=())).status != OK:
            return None
    return "reuse"


def _may_follow(old: Operand, new: Operand) -> bool:
    if (old.dtype, old.format, old.constant, old.data.ndim) != (
        new.dtype,
        new.format,
        new.constant,
        new.data.ndim,
    ):
        return False
    return (
        not new.constant or old is new or (old.shape, old.data.tobytes()) == (new.shape, new.data.tobytes())
    )


def _judge_answer(
    op: Kernel, case: KernelCase, expectation: KernelExpectation, answer: KernelAnswer
) -> list[Divergence]:
    answer.expectation = expectation
    if why := _why_not_judged(op, case, expectation, answer):
        if answer.status not in FATAL:
            answer.note = why
            return []
        rule = expectation.rule if expectation.rule in (INVALID_CALL, "float16") else WRONG_INFERENCE
        others = [WRONG_INFERENCE] if rule == "float16" else []
        return judge_faults(Expectation(expectation.status, rule, others), answer)
    if answer.stage == SUPPORT and answer.status == REJECT:
        return [*judge_faults(expectation, answer), Divergence("dtype", "rejects-valid", answer)]
    return judge_values(expectation, answer)


def judge_values(expectation: KernelExpectation, answer: KernelAnswer) -> list[Divergence]:
    """The status, the outputs and the faults of one answer, from a kernel or from a runtime."""
    rule, regions = expectation.rule, expectation.regions
    found = judge_faults(expectation, answer)
    if expectation.overflows:
        found = [each for each in found if each.kind != "overflow"]
    if kind := _kind_of_difference(expectation, answer):
        rule = _accuracy_rule(expectation, answer) or rule
        found.append(Divergence(rule, kind, answer, [each for each in regions if each != rule]))
    elif answer.status == expectation.status == OK and _has_odd_bool(answer):
        found.append(Divergence("true-is-1", "wrong-value", answer, regions))
    if answer.modified_input and "float16" not in regions:
        found.append(Divergence("inputs-unchanged", "wrong-value", answer))
    return found


def _why_not_judged(
    op: Kernel, case: KernelCase, expectation: KernelExpectation, answer: KernelAnswer
) -> str:
    if expectation.rule == INVALID_CALL:
        return "the call is invalid, which is for the shape function to say, so the kernel was not judged"
    if answer.stage == SUPPORT and answer.status == REJECT:
        is_usual = (dtype := op.dtype_of(case)) in op.dtypes and dtype != "float16"
        return "" if is_usual else f"the library has no such kernel for {dtype}"
    # No shape case has an empty tensor that is constant and yet without data.
    if op.shape is None or (answer.trial and answer.trial.rule == EMPTY_CONSTANT):
        return ""
    if answer.stage == INFERENCE:
        is_wrong = expectation.status != REJECT or answer.status != REJECT
    elif answer.stage == TOO_LARGE:
        is_wrong = True
    else:
        is_checked = answer.outputs and expectation.status == OK and not op.sizes_outputs(case)
        is_wrong = bool(is_checked) and not answer.was_reshaped and not fitting_answers(expectation, answer)
    return (
        f"inference did not give the right outputs, which is for {op.shape.name} to judge" if is_wrong else ""
    )


def _kind_of_difference(expectation: KernelExpectation, answer: KernelAnswer) -> str:
    if answer.status in FATAL:
        return ""
    if answer.status != OK:
        return "rejects-valid" if expectation.status == OK and not expectation.may_refuse else ""
    if expectation.status != OK:
        return "accepts-invalid" if expectation.status == REJECT else ""
    if not (fitting := fitting_answers(expectation, answer)):
        return "wrong-shape"
    return "" if mark_wrong(fitting, expectation, answer) else "wrong-value"


def _accuracy_rule(expectation: KernelExpectation, answer: KernelAnswer) -> str:
    """The rule of accuracy, for an answer that is wrong but roughly right."""
    if not answer.wrong or not (right := expectation.right[answer.wrong["output"]]).roughly:
        return ""
    rule, coarse = right.roughly
    seen = answer.array(answer.wrong["output"]).reshape(right.values.shape)
    return "" if right.wrong(seen, coarse).any() else rule


def _fits(wanted: Tensor, seen: Tensor) -> bool:
    """Dims of 1 move no element, so they are left to the shape spec."""
    if wanted.dtype != seen.dtype and sized(wanted.dtype) != sized(seen.dtype):
        return False
    return wanted.shape == seen.shape or (
        [dim for dim in wanted.shape if dim != 1] == [dim for dim in seen.shape if dim != 1]
    )


def is_ordinary(case: KernelCase, expectation: KernelExpectation) -> bool:
    is_required = expectation.status == OK and not expectation.may_refuse
    return is_required and not expectation.is_unusual and case.inputs[0].data.ndim <= 5


def fitting_answers(expectation: KernelExpectation, answer: KernelAnswer) -> list[Sequence[Output]]:
    """The right answers that have this one's shapes and types."""
    return [right for outputs, right in expectation.answers if all(map(_fits, outputs, answer.outputs))]


def mark_wrong(
    fitting: Sequence[Sequence[Output]], expectation: KernelExpectation, answer: KernelAnswer
) -> bool:
    """Whether the answer is one of the right ones. If not, notes on it where it differs from the first."""
    differences = []
    for outputs in fitting:
        for index, right in enumerate(outputs):
            if right.values.tobytes() == answer.contents[index]:
                continue
            seen = answer.array(index).reshape(right.values.shape)
            if (wrong := _wrong_elements(right, seen, expectation)).any():
                differences.append((index, right.values, seen, wrong))
                break
        else:
            return True
    answer.wrong = describe_wrong(*differences[0])
    return False


def _wrong_elements(right: Output, seen: Array, expectation: KernelExpectation) -> Array:
    if seen.dtype != bool:
        return right.wrong(seen, expectation.tolerance)
    return right.wrong(np.asarray(seen.view(np.uint8) != 0), None) | is_unwritten(seen)


def _has_odd_bool(answer: KernelAnswer) -> bool:
    pairs = zip(answer.outputs, answer.contents, strict=True)
    return any(output.dtype == "bool" and content.strip(b"\0\1") for output, content in pairs)


def disagree(first: KernelAnswer, second: KernelAnswer) -> bool:
    """Right answers may differ within the tolerance. So two builds disagree if they are wrong differently."""
    expectation = first.expectation
    if (
        first.note
        or expectation is None
        or expectation.status != OK
        or SUPPORT in (first.stage, second.stage)
    ):
        return False
    if first.status != OK or second.status != OK:
        return first.status != second.status
    if first.outputs != second.outputs or first.contents == second.contents:
        return first.outputs != second.outputs
    if fitting := fitting_answers(expectation, second):
        mark_wrong(fitting, expectation, second)
    return (first.wrong or {}).get("grid") != (second.wrong or {}).get("grid")
