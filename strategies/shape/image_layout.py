"""Images for the generators of the operators that take one."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw

IMAGE_FLAWS = ("input-rank", "scalar-input", "other-layout")


def image(draw: Draw, nhwc: Sequence[int], odd: str = "", layouts: Sequence[str] = ("NCHW",)) -> Tensor:
    """An NHWC image, or one that departs from that in the way that `odd` names, if it is in IMAGE_FLAWS."""
    dtype = draw.choice(edges.NUMBER_DTYPES)
    n, h, w, c = nhwc
    if odd == "other-layout":
        return Tensor((n, c, h, w), dtype, draw.choice(layouts))
    if odd == "input-rank":
        return Tensor(
            draw.choice(((h, w, c), (n, 1, h, w, c), (n, c), (c,), (n, h, w, c, 1, 1, 1, 1))), dtype
        )
    return Tensor(() if odd == "scalar-input" else (n, h, w, c), dtype)


def new_sides(draw: Draw, nhwc: Sequence[int]) -> list[int]:
    """A height and a width to resize an image to."""
    n, h, w, c = nhwc
    if draw.boolean(25):
        up, down = draw.choice(((2, 1), (1, 1), (1, 2), (4, 1)))
        return [max(h * up // down, 1), max(w * up // down, 1)]
    height = edges.size(draw, edges.room(n, c))
    return [
        height,
        height if draw.boolean(25) and height <= 1024 else edges.size(draw, edges.room(n, height, c)),
    ]


def block_size(draw: Draw) -> int:
    return edges.count(draw, 1, 8, 64) if draw.boolean() else draw.choice((2, 2, 4))
