"""A few cases of a model's size. The runtime chooses its kernels and shares work among threads by size."""

from nnconform.oracles.lite.case import LiteCase
from nnconform.oracles.lite.operator import LiteOperator
from nnconform.strategies.draw import Batch, Draw, RandomDraw
from nnconform.strategies.kernel.large import LargeDraw
from nnconform.strategies.lite.variations import (
    GENERATORS,
    GROWING,
    MOST_THREADS,
    draw_case,
    plain_case,
)
from nnconform.strategies.sizes import log_scale

_ONE_IN, _ONE_HEAVY_IN = 100, 40
_FEWEST, _MOST, _TOO_MANY = 1 << 12, 1 << 17, 1 << 19
"""Elements."""


def _large_case(draw: Draw, op: LiteOperator) -> LiteCase:
    """A generator may overshoot, or an operator grow its input. Then it is asked for less."""
    elements = log_scale(draw, _FEWEST, _MOST)
    while True:
        case = plain_case(LargeDraw(draw, elements), op, draw.choice(op.dtypes))
        _, inferred = op.kernel.inferred(op.kernel_case(case))
        sizes = [each.size for each in (*case.input_tensors(), *(inferred.outputs if inferred else ()))]
        if max(sizes) <= _TOO_MANY:
            case.threads = draw.integer(1, MOST_THREADS)
            return case
        elements //= 2


def draw_batch(draw: RandomDraw, op: LiteOperator, count: int) -> Batch:
    """A large case has no tape, so it stands for a finding only if no small one does."""
    can_grow = op.name not in GENERATORS or op.name in GROWING
    large_count = count // (_ONE_HEAVY_IN if op.kernel.heavy else _ONE_IN) if can_grow else 0
    batch = Batch([], [], [])
    for left in range(count, 0, -1):
        is_large, draw.tape = left <= large_count, []
        batch.cases.append(case := _large_case(draw, op) if is_large else draw_case(draw, op))
        batch.tapes.append(None if is_large else draw.tape)
        batch.expectations.append(op.expect(case))
    return batch
