"""The generator for Resize."""

from nnconform.core.case import Json
from nnconform.oracles.kernel.case import KernelCase
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.data import (
    case,
    given,
    length,
    numbers,
)
from nnconform.strategies.kernel.windows import pair
from nnconform.strategies.lite.variations import generator

_NEAREST_MODES = ("FLOOR", "ROUND_HALF_DOWN", "ROUND_HALF_UP", "CEIL")


@generator("Resize")
def resize(draw: Draw, dtype: str) -> KernelCase:
    method = draw.choice(("LINEAR", "NEAREST", "LINEAR", "NEAREST", "CUBIC"))
    mode = draw.choice(("ASYMMETRIC", "HALF_PIXEL", "ALIGN_CORNERS"))
    fields: Json = {"format": "NHWC", "method": method, "coordinate_transform_mode": mode}
    if method == "NEAREST" and draw.boolean(40):
        fields["nearest_mode"] = draw.choice(_NEAREST_MODES)
    if method == "CUBIC":
        fields |= {"cubic_coeff": draw.choice((-0.75, -0.5)), "exclude_outside": int(draw.boolean(20))}
    old, batch = pair(draw, 1, 9, 20), draw.integer(1, 3)
    x = numbers(draw, (batch, *old, length(draw) % 20 + 1), dtype)
    form, constant = draw.choice(("sizes", "fields", "two-sizes", "scales")), not draw.boolean(15)
    if form == "scales":
        scales = [_scale(draw, size, mode) for size in old]
        return case(x, given([1, *scales, 1], "float32", constant=constant), **fields)
    new = [size * draw.integer(1, 3) for size in old] if draw.boolean(25) else pair(draw, 1, 14, 20)
    if form == "fields":
        return case(x, new_height=new[0], new_width=new[1], **fields)
    return case(x, given([batch, *new, x.shape[3]] if form == "sizes" else new, constant=constant), **fields)


def _scale(draw: Draw, size: int, mode: str) -> float:
    scale = draw.choice((2, 1, 3, 2, 4, 0.5, 1.5, 1.25))
    is_undefined = size * scale < 1 or (mode == "ALIGN_CORNERS" and size * scale % 1)
    return 2 if is_undefined else scale
