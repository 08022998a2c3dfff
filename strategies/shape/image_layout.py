"""Images for the generators of the operators that take one."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw

IMAGE_FLAWS = ("input-rank", "scalar-input", "other-layout")


def image(draw: Draw, nhwc: Sequence[int], odd: str = "", layouts: Sequence[str] = ("NCHW",)) -> Tensor:
    """An NHWC image, or one that departs from that in the way that `odd` names, if it is in IMAGE_FLAWS."""
    dtype = draw.choice(edges.DATA_DTYPES)
    n, h, w, c = nhwc
    if odd == "other-layout":
        return Tensor((n, c, h, w), dtype, draw.choice(layouts))
    if odd == "input-rank":
        return Tensor(
            draw.choice(((h, w, c), (n, 1, h, w, c), (n, c), (c,), (n, h, w, c, 1, 1, 1, 1))), dtype
        )
    return Tensor(() if odd == "scalar-input" else (n, h, w, c), dtype)
