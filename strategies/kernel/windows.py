"""Windows over an image, for pooling and convolution."""

from collections.abc import Sequence

from nnconform.core.case import Json
from nnconform.oracles.shape.specs.sliding_window import EXPLICIT, PAD_FIELDS, SAME, VALID, Window
from nnconform.strategies.draw import Draw
from nnconform.strategies.kernel.large import dim
from nnconform.strategies.sizes import BATCHES, CHANNELS, FEATURE_SIDES, IMAGE_SIDES, SAMPLE_RATES


def pair(draw: Draw, low: int, high: int, alike: int = 60) -> tuple[int, int]:
    """A number for the rows and one for the columns, which agree in at least `alike` percent of draws."""
    first = draw.integer(low, high)
    return first, draw.integer(low, high) if draw.boolean(100 - alike) else first


def large_image(draw: Draw) -> tuple[int, int, int, int]:
    """The NHWC dims of pictures, feature maps or waveforms."""
    batch, kind = draw.choice((1, 1, 1, dim(draw, 1, 256, BATCHES))), draw.integer(0, 5)
    if kind == 0:
        samples, channels = dim(draw, 100, 2**18, SAMPLE_RATES), draw.choice((1, dim(draw, 2, 512)))
        return draw.choice(((batch, 1, samples, channels), (batch, samples, 1, channels)))
    low, high, usual = (32, 1280, IMAGE_SIDES) if kind == 1 else (2, 256, FEATURE_SIDES)
    height = dim(draw, low, high, usual)
    width = draw.choice((height, height, dim(draw, low, high, usual)))
    return batch, height, width, draw.choice((3, 3, 1, 4)) if kind == 1 else dim(draw, 8, 4096, CHANNELS)


def pad_mode(draw: Draw) -> int:
    return draw.choice((EXPLICIT, EXPLICIT, SAME, VALID))


def fitted(draw: Draw, window: Window, mode: int, widest_pad: int) -> Window:
    """With pads if the mode has any, and grown by as much as the window needs to fit once."""
    if mode == SAME:
        return window
    if mode == EXPLICIT and widest_pad and draw.boolean(75):
        before, after = pair(draw, 0, widest_pad)
        window = window._replace(before=before, after=after)
    return window._replace(size=window.size + max(window.extent - window.padded, 0))


def window_params(windows: Sequence[Window], mode: int) -> Json:
    rows, columns = windows
    pads = zip(PAD_FIELDS, (rows.before, rows.after, columns.before, columns.after), strict=True)
    given = {field: pad for field, pad in pads if pad}
    return {"stride_h_": rows.stride, "stride_w_": columns.stride, "pad_mode_": mode, **given}
