"""The generator for Pooling."""

from nnconform.core.case import Case
from nnconform.oracles.shape.specs.pooling import CEIL, FLOOR
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator
from nnconform.strategies.shape.image_layout import image
from nnconform.strategies.shape.sliding_window import EXPLICIT, LONG_AXES, SAME, WINDOW_FLAWS, geometry

_ODDITIES = (
    *WINDOW_FLAWS,
    *LONG_AXES,
    *("input-rank", "other-layout", "kernel-exceeds", "kernel-exceeds", "no-window", "rounding"),
    *("pad-covers", "wide-pad", "empty", "no-batch", "outputs", "global-padded"),
)


@generator("Pooling")
def pooling(draw: Draw) -> Case:
    odd = flaw(draw, *_ODDITIES, percent=45)
    windows = geometry(draw, odd, dilated=False)
    axis = windows.chosen
    if odd == "no-window":
        axis.kernel = draw.choice((0, -1, -3))
    elif odd == "pad-covers":
        windows.mode = EXPLICIT
        setattr(axis, draw.choice(("after", "before")), axis.kernel + draw.integer(0, 2))
    elif odd == "wide-pad":
        windows.mode, axis.kernel, axis.before, axis.after = EXPLICIT, 101, 51, 50
    elif not odd and draw.boolean(6):
        for each in (windows.rows, windows.columns):
            each.kernel, each.before, each.after = each.size, 0, 0
    batch, channels = windows.batch, windows.channels
    x = image(
        draw, (0 if odd == "no-batch" else batch, windows.rows.size, windows.columns.size, channels), odd
    )
    if odd == "input-rank" and x.rank > 2:
        x = x.like((batch, windows.rows.size, windows.columns.size) + (2,) * (x.rank - 3))
    rounding = 0 if odd == "rounding" else draw.choice((FLOOR, CEIL))
    if odd == "global-padded" or (not odd and draw.boolean(12)):
        stride = draw.integer(0, 2)
        padding = draw.choice(({"pad_mode_": SAME}, {"pad_u_": 1, "pad_r_": 2})) if odd else {}
        return case(x, global_=True, round_type_=rounding, stride_h_=stride, stride_w_=stride, **padding)
    return case(x, outputs=2 if odd == "outputs" else 1, round_type_=rounding, **windows.pool_params())
