"""Images under a sliding window, which pooling and convolution share."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.specs.fused import defined_if
from nnconform.oracles.shape.specs.sliding_window import SAME, VALID, Window, given_windows


def placed_windows(call: KernelCall, kernel: Sequence[int], *, dilated: bool) -> list[Window]:
    """The rows and the columns of input 0, with the pads that the pad mode gives them."""
    defined_if(call.inputs[0].format == "NHWC" and call.inputs[0].size)
    windows = given_windows(call, call.inputs[0].shape[1:3], kernel, dilated=dilated)
    if call.param("pad_mode_") == SAME:
        return [each.padded_same() for each in windows]
    pads = [pad for each in windows for pad in (each.before, each.after)]
    defined_if(min(pads) >= 0 and not (call.param("pad_mode_") == VALID and any(pads)))
    return windows


def patches(x: Array, windows: Sequence[Window], sizes: Sequence[int], fill: float = 0) -> Array:
    """A view of [batch, output row, output column, window row, window column, channel]."""
    rows, columns = windows
    height, width = (
        max((count - 1) * each.stride + each.extent, each.before + each.size)
        for each, count in zip(windows, sizes, strict=True)
    )
    padded = np.full((len(x), height, width, x.shape[3]), fill, np.float64)
    padded[:, rows.before : rows.before + rows.size, columns.before : columns.before + columns.size] = x
    item, down, across, channel = padded.strides
    steps = (down * rows.stride, across * columns.stride, down * rows.dilation, across * columns.dilation)
    dims = (len(x), *sizes, rows.kernel, columns.kernel, x.shape[3])
    return as_strided(padded, dims, (item, *steps, channel), writeable=False)
