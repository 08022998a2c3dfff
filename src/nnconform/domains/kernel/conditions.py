"""Judges a case's trials. Each counts only where it is worse than the case's plain runs."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from nnconform.core.case import Json
from nnconform.core.divergence import KINDS, Divergence
from nnconform.core.outcome import FATAL, HANG, OK, Outcome
from nnconform.domains.kernel.elements import has_new_wrong_element
from nnconform.oracles.kernel.answer import INFERENCE, KernelAnswer
from nnconform.oracles.kernel.trial import (
    AVX512,
    FAILED_ALLOCATION,
    GROWTH,
    RACE,
    RELEASE,
    UNKNOWN_SHAPES,
    Trial,
)

Judge = Callable[[KernelAnswer], list[Divergence]]


def _worst(divergences: Sequence[Divergence]) -> Divergence | None:
    """A sanitizer's report of arithmetic is for the plain run to make."""
    harmful = (each for each in divergences if each.kind != "overflow" and each.rule != "true-is-1")
    return min(harmful, key=lambda each: KINDS.index(each.kind), default=None)


def judge_trials(
    trials: Sequence[KernelAnswer], judge: Judge, is_right: bool, regions: Sequence[str]
) -> list[Divergence]:
    """At most one divergence for each rule. `is_right` is said of the plain runs."""
    found: dict[str, Divergence] = {}
    unchecked = []
    for answer in trials:
        assert answer.trial
        rule = answer.trial.rule
        if rule in (RELEASE, GROWTH):
            if answer.status == OK:
                found.setdefault(rule, Divergence(rule, "leak", answer, (), answer.allocated_at))
        elif rule == FAILED_ALLOCATION:
            if answer.status in FATAL or (is_right and _worst(judge(answer))):
                unchecked.append(answer)
        elif is_right and _is_conclusive(answer, rule) and (worst := _worst(judge(answer))):
            kind = "unstable" if rule == RACE and worst.kind not in FATAL else worst.kind
            # Unknown shapes may select other code, which may have a region's own fault.
            others = regions if rule == UNKNOWN_SHAPES else ()
            found.setdefault(rule, Divergence(rule, kind, answer, others, worst.report))
    if unchecked:
        first = unchecked[0]
        assert first.trial
        first.trial = replace(first.trial, count=len(unchecked))
        found[FAILED_ALLOCATION] = Divergence(FAILED_ALLOCATION, "unchecked", first, (), first.allocated_at)
    return list(found.values())


def _is_conclusive(answer: KernelAnswer, rule: str) -> bool:
    if rule == RACE:
        return answer.status != HANG  # A task may spin while it waits for one that the trial has stopped.
    return rule != UNKNOWN_SHAPES or answer.stage != INFERENCE  # That is for the shape domain.


def judge_avx512(
    outcome: Outcome,
    judge_runs: Callable[[Outcome], list[Divergence]],
    found_without: Sequence[Divergence],
    regions: Sequence[str],
) -> list[Divergence]:
    """The runs with AVX-512 of a case that is right without it, at least when fresh."""
    if any(each.rule == "reuse" for each in found_without):
        outcome = replace(outcome, reused=None)
    if not (worst := _worst(judge_runs(outcome))):
        return []
    answer = worst.answer
    assert isinstance(answer, KernelAnswer)
    answer.trial = Trial(AVX512, answer is outcome.reused, answer is outcome.poisoned)
    return [Divergence(AVX512, worst.kind, answer, regions, worst.report)]


def has_new_wrong_part(expected: Json, observed: Json, was: Json) -> bool:
    """A known leak or unchecked allocation does not excuse a second one."""
    if count := observed.get("trial", {}).get("count"):
        return bool(count > was.get("trial", {}).get("count", 0))
    return has_new_wrong_element(expected, observed, was)
