"""Window geometries for the convolution and pooling generators."""

from dataclasses import dataclass

from nnconform.core.case import Json
from nnconform.core.dtypes import INT32_MAX
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw

EXPLICIT, SAME, VALID = range(3)
WINDOW_FLAWS = ("pad-mode", "stride", "negative-pad", "valid-with-pads")
LONG_AXES = ("long", "long", "long-padded")
"""Oddities for which the other dims must be 1, or the tensor would be huge."""


@dataclass(slots=True)
class Axis:
    size: int = 1
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1


@dataclass(slots=True)
class Geometry:
    mode: int
    rows: Axis
    columns: Axis
    chosen: Axis
    """The one of the two that carries the case's oddity."""

    def params(self) -> Json:
        rows, columns = self.rows, self.columns
        return {
            **{"pad_mode_": self.mode, "stride_h_": rows.stride, "stride_w_": columns.stride},
            **{
                "pad_u_": rows.before,
                "pad_d_": rows.after,
                "pad_l_": columns.before,
                "pad_r_": columns.after,
            },
        }

    def conv_params(self) -> Json:
        return self.params() | {
            **{"kernel_h_": self.rows.kernel, "kernel_w_": self.columns.kernel},
            **{"dilation_h_": self.rows.dilation, "dilation_w_": self.columns.dilation},
        }

    def pool_params(self) -> Json:
        return self.params() | {"window_h_": self.rows.kernel, "window_w_": self.columns.kernel}

    def counts(self) -> list[int]:
        """How many windows fit down and across."""
        return [
            (axis.size - 1 if self.mode == SAME else axis.before + axis.size + axis.after - axis.extent)
            // axis.stride
            + 1
            for axis in (self.rows, self.columns)
        ]


def _axis(draw: Draw, *, padded: bool, dilated: bool) -> Axis:
    axis = Axis(edges.size(draw), draw.choice((1, 3, 2, 3, 5, 7, 4)), draw.choice((1, 2, 1, 2, 3, 4)))
    if dilated:
        axis.dilation = draw.choice((1, 1, 1, 1, 1, 2, 3))
    if padded:
        axis.before, axis.after = draw.integer(0, axis.kernel - 1), draw.integer(0, axis.kernel - 1)
    if axis.before + axis.size + axis.after < axis.extent:
        axis.size += axis.extent - 1
    return axis


def _mode(draw: Draw, odd: str) -> int:
    if odd == "valid-with-pads":
        return VALID
    if odd in ("negative-pad", "pad-mode"):
        return EXPLICIT
    if odd in ("kernel-exceeds", "dilated-exceeds"):
        return draw.choice((EXPLICIT, VALID))
    return draw.choice((EXPLICIT, SAME, EXPLICIT, SAME, VALID))


def geometry(draw: Draw, odd: str, *, dilated: bool) -> Geometry:
    """Windows that fit their image, apart from the oddity that `odd` names."""
    mode = _mode(draw, odd)
    # SAME has to overwrite whatever pads it finds.
    padded = mode == EXPLICIT or (mode == SAME and draw.boolean(20))
    axis = _axis(draw, padded=padded, dilated=dilated)
    other = Axis() if odd in LONG_AXES else _axis(draw, padded=padded, dilated=dilated)
    if odd == "pad-mode":
        mode = draw.choice((3, 100))
    elif odd == "stride":
        axis.stride = draw.choice((0, -1, -2, -INT32_MAX))
    elif odd == "dilation":
        axis.dilation = draw.choice((0, 0, -1, -2))
    elif odd == "negative-pad":
        axis.size, axis.before = axis.size + axis.extent + 2, -draw.integer(1, 2)
    elif odd == "valid-with-pads":
        axis.kernel, axis.size, axis.after = axis.kernel + 1, axis.size + axis.dilation, 1
    elif odd == "kernel-exceeds":
        axis.kernel = axis.before + axis.size + axis.after + draw.integer(1, 5)
    elif odd == "dilated-exceeds":
        axis.size, axis.kernel = axis.size + 1, max(axis.kernel, 2)
        axis.size = max(axis.size, axis.kernel)
        axis.dilation = (axis.before + axis.size + axis.after) // (axis.kernel - 1) + draw.integer(1, 2)
    elif odd == "empty":
        axis.size = 0
    elif odd == "long":
        axis.size = edges.large(draw)
    elif odd == "long-padded":
        axis.size, axis.kernel = INT32_MAX - draw.integer(0, 1), draw.integer(3, 5)
        if mode == EXPLICIT:
            axis.before, axis.after = axis.kernel - 1, draw.integer(0, axis.kernel - 1)
    return Geometry(mode, axis, other, axis) if draw.boolean() else Geometry(mode, other, axis, axis)
