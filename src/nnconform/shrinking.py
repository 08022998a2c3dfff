"""Shrinks a finding's case with Hypothesis."""

import math
import time

from msgspec.structs import replace

from nnconform.bench import Bench, Trial, try_cases
from nnconform.case import AnyCase
from nnconform.catalog import find_operator
from nnconform.exploration import Lead, Tape
from nnconform.strategies.hypothesis_draw import StopShrinking, shrink
from nnconform.strategies.variations import draw_case

MOST_ATTEMPTS = 400


def shrink_lead(bench: Bench, lead: Lead, deadline: float = math.inf) -> Lead:
    """The lead with the simplest case that shows the same finding, under no further rule."""
    finding, op = lead.finding, find_operator(lead.finding.op)
    verdicts: dict[str, Trial | None] = {}
    best: tuple[tuple[int, list[int]], Trial] | None = None
    attempts, out_of_time = 0, False

    def still_fails(case: AnyCase, tape: Tape) -> bool:
        nonlocal best, attempts, out_of_time
        attempts += 1
        out_of_time = time.monotonic() > deadline
        if out_of_time or attempts > MOST_ATTEMPTS:
            raise StopShrinking
        if (key := repr(case)) not in verdicts:
            verdicts[key] = _showing(bench, case, lead)
        if trial := verdicts[key]:
            order = (len(tape), [2 * abs(value) - (value > 0) for value in tape])
            if best is None or order < best[0]:
                best = (order, trial)
        return trial is not None

    if lead.tape is not None:
        shrink(lambda draw: draw_case(draw, op), lead.tape, still_fails)
    smaller = bench.confirm(op, best[1], finding.id) if best else None
    return Lead(replace(smaller, shrunk=not out_of_time) if smaller else finding, None, 0)


def _showing(bench: Bench, case: AnyCase, lead: Lead) -> Trial | None:
    op = find_operator(case.op)
    if not bench.can_run(op, case):
        return None
    (trial,) = try_cases(bench.library, op, [case])
    divergence = trial.showing(lead.finding.id)
    return trial if divergence and set(divergence.others) <= set(lead.finding.also_under) else None
