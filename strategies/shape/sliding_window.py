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
_MODEL_WINDOWS = (
    *((3, 1, 1), (3, 1, 1), (1, 1, 0), (3, 2, 1), (3, 2, 0), (2, 2, 0), (1, 2, 0), (4, 2, 1), (4, 4, 0)),
    *(
        (5, 1, 2),
        (5, 2, 2),
        (7, 2, 3),
        (7, 1, 0),
        (7, 1, 3),
        (11, 4, 2),
        (14, 14, 0),
        (16, 16, 0),
        (32, 32, 0),
    ),
)
"""A kernel, a stride and a pad."""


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
    batch: int
    channels: int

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

    def is_exact(self) -> bool:
        """Whether the last windows end where the padded image does, so that rounding changes nothing."""
        axes = (self.rows, self.columns)
        return all((axis.before + axis.size + axis.after - axis.extent) % axis.stride == 0 for axis in axes)

    def counts(self) -> list[int]:
        """How many windows fit down and across."""
        return [
            (axis.size - 1 if self.mode == SAME else axis.before + axis.size + axis.after - axis.extent)
            // axis.stride
            + 1
            for axis in (self.rows, self.columns)
        ]


def _window(draw: Draw, *, padded: bool, dilated: bool) -> Axis:
    if draw.boolean(30):
        kernel, stride, pad = draw.choice(_MODEL_WINDOWS)
        return Axis(1, kernel, stride, 1, pad * padded, pad * padded)
    axis = Axis(1, edges.count(draw, 1, 5, 40), edges.count(draw, 1, 3, 40))
    if dilated and draw.boolean(30):
        axis.dilation = edges.count(draw, 2, 3, 40)
    if padded:
        # A convolution may be padded by more than its kernel covers.
        most = axis.extent + 1 if dilated and draw.boolean(15) else axis.extent - 1
        axis.before = draw.integer(0, most)
        axis.after = axis.before if draw.boolean(30) else draw.integer(0, most)
    return axis


def _over(window: Axis, size: int) -> Axis:
    """The window along an axis of this size, or of a larger one if it would not fit."""
    if window.before + size + window.after < window.extent:
        size += window.extent - 1
    return Axis(size, window.kernel, window.stride, window.dilation, window.before, window.after)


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
    batch, height, width, channels = (1, 1, 1, 1) if odd in LONG_AXES else edges.image_shape(draw)
    window = _window(draw, padded=padded, dilated=dilated)
    rows = _over(window, height)
    if odd in LONG_AXES:
        rows, columns = (rows, Axis()) if (by_rows := draw.boolean()) else (Axis(), rows)
    else:
        columns = _over(window if draw.boolean(45) else _window(draw, padded=padded, dilated=dilated), width)
        by_rows = draw.boolean()
    axis = rows if by_rows else columns
    if odd == "pad-mode":
        mode = draw.choice((3, 100))
    elif odd == "stride":
        axis.stride = draw.choice((0, -1, -2, -INT32_MAX))
    elif odd == "dilation":
        axis.dilation = draw.choice((0, 0, -1, -2))
    elif odd == "negative-pad":
        cropped = edges.count(draw, 1, 2, 8)
        axis.size += axis.extent + cropped
        setattr(axis, draw.choice(("before", "after")), -cropped)
    elif odd == "valid-with-pads":
        axis.kernel, axis.size = axis.kernel + 1, axis.size + axis.dilation
        axis.before, axis.after = draw.choice(((0, 1), (1, 0), (1, 1)))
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
    return Geometry(mode, rows, columns, axis, batch, channels)
