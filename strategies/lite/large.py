"""A few cases of a model's size. The runtime chooses its kernels and shares work among threads by size."""

from msgspec.structs import replace

from nnconform.oracles.lite.case import LiteCase
from nnconform.oracles.lite.operator import LiteOperator
from nnconform.strategies.draw import Batch, Draw, RandomDraw
from nnconform.strategies.kernel.large import LargeDraw
from nnconform.strategies.kernel.variations import draw_large_case
from nnconform.strategies.lite.variations import (
    GENERATORS,
    GROWING,
    MOST_THREADS,
    as_a_node,
    draw_case,
    plain_case,
)
from nnconform.strategies.sizes import log_scale

_ONE_IN, _ONE_HEAVY_IN = 100, 40
_FEWEST, _MOST = 1 << 12, 1 << 17
"""Elements."""


def _large_case(draw: Draw, op: LiteOperator) -> LiteCase:
    elements = log_scale(draw, _FEWEST, _MOST)
    if op.name in GENERATORS:
        case = plain_case(LargeDraw(draw, elements), op, draw.choice(op.dtypes))
    else:
        call = draw_large_case(draw, op.kernel, elements)
        case = as_a_node(op, replace(call, params=op.relation.to_fields(call.params)), call.inputs[0].dtype)
    case.threads = draw.integer(1, MOST_THREADS)
    return case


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
