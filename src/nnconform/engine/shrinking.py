"""Shrinks a finding's case.

A batched sweep lowers the numbers on its tape. Each attempt by Hypothesis costs as much as some fifty of the
sweep's, so it gets the cases that are still long after that. Last, large numbers are lowered in the case.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hypothesis.configuration import set_hypothesis_home_dir
from msgspec.structs import replace

from nnconform.core.case import AnyCase, Json
from nnconform.core.errors import Invalid
from nnconform.core.judged_case import JudgedCase
from nnconform.core.outcome import OK
from nnconform.domains import domain_of
from nnconform.engine.checker import Checker
from nnconform.engine.confirming import confirm
from nnconform.engine.lowering import drop_parameters, lower_numbers
from nnconform.engine.search_results import Group, Shrinkable
from nnconform.engine.verdict.known_faults import KnownFaults
from nnconform.engine.verdict.of_case import verdict_of
from nnconform.files.cases import parse_case
from nnconform.oracles.native.cache import cache_root
from nnconform.strategies.draw import Draw, Tape, TapeDraw
from nnconform.strategies.hypothesis_draw import StopShrinking, shrink

set_hypothesis_home_dir(cache_root() / "hypothesis")  # and not the folder that the user stands in

_PATIENCE = 25
"""Attempts without a simpler case, after which Hypothesis is stopped."""
_MOST_SWEEPS = 4
_FEW_NUMBERS = 10
"""A case with no more can be checked by hand."""
_SMALL = 8
_VARIANTS_AT_ONCE = 4
"""They may be large, and an early one often fails."""


def _order(tape: Tape) -> tuple[int, list[int]]:
    """As in Hypothesis: shorter is simpler, and then nearer to 0."""
    return len(tape), [2 * abs(value) - (value > 0) for value in tape]


def _lowered(tape: Tape, index: int) -> Iterator[Tape]:
    value, before, after = tape[index], tape[:index], tape[index + 1 :]
    sign = 1 if value > 0 else -1
    steps = (1 << bit for bit in range(abs(value).bit_length()))
    for lower in dict.fromkeys([0, sign, abs(value), value // 2, *(value - sign * step for step in steps)]):
        if lower != value:
            yield [*before, lower, *after]
    # A lower count, or a branch not taken, leaves draws over.
    for lower in {0, value - sign} if value else ():
        for dropped in (1, 2, 3):
            yield [*before, lower, *after[dropped:]]


class _Shrinker:
    def __init__(self, checker: Checker, known: KnownFaults, shrinkable: Shrinkable, deadline: float) -> None:
        self._checker, self._known, self._deadline = checker, known, deadline
        self._finding, self.op = shrinkable.finding, known.op
        self.group = Group.of(self._finding.id, self._finding.verdict)
        self.numbers = domain_of(self.op.name).numbers
        self._tried: dict[str, JudgedCase | None] = {}
        self.tape = shrinkable.tape or []
        self.best: JudgedCase | None = None

    def _generate(self, draw: Draw) -> AnyCase:
        case: AnyCase = domain_of(self.op.name).draw_case(draw, self.op)
        return case

    def _shows_it(self, judged: JudgedCase) -> bool:
        divergence = judged.showing(self._finding.id)
        if divergence is None or not set(divergence.others) <= set(self._finding.also_under):
            return False
        return Group.of(self._finding.id, verdict_of(self._known, judged, divergence)) == self.group

    def _try(self, candidates: Sequence[tuple[AnyCase, Tape]]) -> bool:
        """Keeps the simplest that still fails. Returns whether any does."""
        if time.monotonic() > self._deadline:
            raise StopShrinking
        keys = [repr(case) for case, _ in candidates]
        unseen = {
            key: case
            for key, (case, _) in zip(keys, candidates, strict=True)
            if key not in self._tried and self._checker.runner.can_run(self.op, case)
        }
        judged_cases = self._checker.judge(self.op, list(unseen.values()), self._deadline)
        for key, judged in zip(unseen, judged_cases, strict=False):
            self._tried[key] = judged if self._shows_it(judged) else None
        failing = [
            (tape, key) for key, (_, tape) in zip(keys, candidates, strict=True) if self._tried.get(key)
        ]
        for tape, key in failing:
            if _order(tape) <= _order(self.tape):
                self.tape, self.best = tape, self._tried[key]
        return bool(failing)

    def sweep(self) -> None:
        for _ in range(_MOST_SWEEPS):
            start, index = self.tape, 0
            while index < len(self.tape):
                before = self.tape
                draws = [TapeDraw(tape) for tape in _lowered(before, index)]
                self._try([(self._generate(draw), draw.tape) for draw in draws])
                index += self.tape[: index + 1] == before[: index + 1]
            if self.tape == start:
                return

    def case_json(self) -> Json:
        return self.best.case.to_json() if self.best else self._finding.case

    def is_long(self) -> bool:
        return len(self.numbers.of(self.case_json())) > _FEW_NUMBERS

    def first_failing(self, variants: list[Json]) -> Json | None:
        for start in range(0, len(variants), _VARIANTS_AT_ONCE):
            if failing := self._first_failing_of(variants[start : start + _VARIANTS_AT_ONCE]):
                return failing
        return None

    def _first_failing_of(self, variants: list[Json]) -> Json | None:
        if time.monotonic() > self._deadline:
            raise StopShrinking
        runnable = []
        for fields in variants:
            with suppress(Invalid):
                if self._checker.runner.can_run(self.op, case := parse_case(fields)):
                    runnable.append((fields, case))
        judged_cases = self._checker.judge(self.op, [case for _, case in runnable], self._deadline)
        for (fields, _), judged in zip(runnable, judged_cases, strict=False):
            if self._shows_it(judged):
                self.best = judged
                return fields
        return None

    def ask_hypothesis(self) -> None:
        fruitless = 0

        # Counted here, since many attempts run out of tape before they have made a case.
        def generate(draw: Draw) -> AnyCase:
            nonlocal fruitless
            if (fruitless := fruitless + 1) > _PATIENCE:
                raise StopShrinking
            return self._generate(draw)

        def still_fails(case: AnyCase, tape: Tape) -> bool:
            nonlocal fruitless
            before = self.best
            fails = self._try([(case, tape)])
            if self.best is not before:
                fruitless = 0
            return fails

        shrink(generate, self.tape, still_fails)


def shrink_finding(
    checker: Checker, known: KnownFaults, shrinkable: Shrinkable, deadline: float = math.inf
) -> Shrinkable:
    """The shrinkable with the simplest case that shows the same finding, under no further rule.

    If the baseline's library answers the case in another way, it does so for the simpler one too.
    """
    shrinker = _Shrinker(checker, known, shrinkable, deadline)
    with suppress(StopShrinking):
        if shrinkable.tape is None:
            shrinker.first_failing([shrinkable.finding.case])
            if shrinkable.finding.expected["status"] == OK:
                drop_parameters(shrinker.numbers, shrinkable.finding.case, shrinker.first_failing)
            lower_numbers(shrinker.numbers, shrinker.case_json(), shrinker.first_failing)
        else:
            shrinker.sweep()
            if shrinker.is_long():
                swept = shrinker.best
                shrinker.ask_hypothesis()
                if shrinker.best is not swept:
                    shrinker.sweep()
            if shrinkable.finding.kind != "overflow":  # There the generator's powers of two say more.
                lower_numbers(shrinker.numbers, shrinker.case_json(), shrinker.first_failing, above=_SMALL)
    in_time = time.monotonic() <= deadline
    finding = shrinkable.finding
    smaller = shrinker.best and confirm(checker, known, shrinker.best, finding.id, finding.verdict)
    if not smaller or Group.of(smaller.id, smaller.verdict) != shrinker.group:
        return replace(shrinkable, tape=None, size=0)
    return Shrinkable(replace(smaller, shrunk=in_time), None, 0)
