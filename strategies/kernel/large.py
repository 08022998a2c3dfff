"""The sizes of large cases. Given a LargeDraw, a generator makes tensors of about so many elements."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from nnconform.core.case import Shape
from nnconform.strategies.draw import Draw, IntegerDraw
from nnconform.strategies.sizes import CHANNELS, MODEL_SIZES, WIDTHS, log_scale

T = TypeVar("T")

_CASES_BY_OCTAVE = {
    7: 6,
    8: 6,
    9: 8,
    10: 8,
    11: 8,
    12: 8,
    13: 8,
    14: 8,
    15: 6,
    16: 5,
    17: 3,
    18: 2,
    19: 1,
    20: 1,
}
"""Of every 500 cases, how many have from 2^k to 2^(k+1) elements. The time goes to the last few."""
_OCTAVES = [octave for octave, cases in _CASES_BY_OCTAVE.items() for _ in range(cases)]
_RARE_PERCENT = 15
_HUGE, _RARE_PERCENT_IF_HUGE = 1 << 19, 40
_ATTEMPTS = 150
_STYLES = ("long", "long", "model", "model", "model", "spread", "spread")


class LargeDraw(IntegerDraw):
    """Leaves the rare options to small cases, so that the few large ones are not spent on a refusal."""

    def __init__(self, draw: Draw, elements: int) -> None:
        self.plain, self.elements = draw, elements
        self._rare = _RARE_PERCENT_IF_HUGE if elements >= _HUGE else _RARE_PERCENT

    def integer(self, low: int, high: int) -> int:
        return self.plain.integer(low, high)

    def boolean(self, percent: int = 50) -> bool:
        return percent > self._rare and self.plain.boolean(percent)


def ladder(draw: Draw, cases: int) -> list[int]:
    """The sizes of the large ones among so many cases, rising. Every 500 cases have each octave."""
    offset = draw.integer(0, 499)
    places = range(offset, cases * len(_OCTAVES), 500)
    octaves = [_OCTAVES[place // cases] for place in places]
    return sorted(draw.integer(1 << octave, (2 << octave) - 1) for octave in octaves)


def elements(draw: Draw) -> int:
    """How many the case's largest tensor is to have. 0 for a small case."""
    return draw.elements if isinstance(draw, LargeDraw) else 0


def share(draw: Draw, parts: int) -> Draw:
    """For a tensor that the kernel's output holds so many times."""
    return LargeDraw(draw.plain, -(-draw.elements // parts)) if isinstance(draw, LargeDraw) else draw


def dim(draw: Draw, low: int, high: int, usual: Sequence[int] = MODEL_SIZES) -> int:
    """One that models use, or any other on a logarithmic scale."""
    if draw.boolean():
        return log_scale(draw, low, high)
    return draw.choice([each for each in usual if low <= each <= high] or [low])


def fitting(draw: Draw, make: Callable[[Draw], T], cost: Callable[[T], float]) -> T:
    """Something whose cost, in elements, is a little over the case's size, or else as near as was found."""
    candidates = []
    for _ in range(_ATTEMPTS):
        candidate = make(draw)
        ratio = cost(candidate) / elements(draw)
        if 1 <= ratio <= 1.4:
            return candidate
        candidates.append((abs(math.log(ratio)), candidate))
    return min(candidates, key=lambda each: each[0])[1]


def any_fitting(
    draw: Draw, staple: Callable[[Draw], T], others: Sequence[Callable[[Draw], T]], cost: Callable[[T], float]
) -> T:
    """A layer. Models spend their time in the staple kind, so most of the few huge cases are of that."""
    is_staple = draw.integer(0, 9) < (6 if elements(draw) >= _HUGE else 2)
    return fitting(draw, staple if is_staple else draw.choice(others), cost)


def cost_of_layer(inputs: int, outputs: int, products: int) -> float:
    """In elements. The time limit grows with the inputs' size, so a layer may not do too much with few."""
    return max(inputs, outputs, products / 128) if products <= 512 * inputs else math.inf


def _model_shape(draw: Draw, rank: int) -> Shape:
    """Tokens by a width, a square matrix, a picture or a feature map, with 1 for any further dims."""
    total = elements(draw)
    if rank >= 4 and draw.integer(0, 3):
        most = min(max(total // 49, 16), 4096)  # So that the map has 7 x 7 pixels or more.
        channels = draw.choice((draw.choice((3, 3, 1, 4)), dim(draw, 16, most, CHANNELS), min(most, 256)))
        side = math.isqrt(total // channels) + 1
        dims: Shape = (side, side, channels) if draw.integer(0, 3) else (channels, side, side)
    else:
        least = min(total, 256)
        width = draw.choice((math.isqrt(total), dim(draw, least, max(total // 32, least), WIDTHS)))
        dims = -(-total // width), width
    return (1,) * (rank - len(dims)) + dims


def large_shape(draw: Draw, rank: int) -> Shape:
    """With one long axis, a model's, or with the elements spread over the axes in any way."""
    total, style = elements(draw), draw.choice(_STYLES)
    if style == "model" and rank > 1:
        return _model_shape(draw, rank)
    sides: list[int] = []
    for _ in range(rank - 1):
        room = max(total // math.prod(sides), 1)
        side = draw.choice((1, 1, 2, 3)) if style == "long" else dim(draw, 1, room)
        sides.insert(draw.integer(0, len(sides)), min(side, room))
    last = rank - 1 if draw.integer(0, 2) == 0 else draw.integer(0, rank - 1)
    return (*sides[:last], -(-total // math.prod(sides)), *sides[last:])
