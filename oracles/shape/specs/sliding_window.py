"""The geometry of a window that slides over an image, which convolution and pooling share."""

from collections.abc import Sequence
from typing import NamedTuple

from nnconform.core.dtypes import FLOAT32_EXACT, INT32_MAX
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.rules import CONVENTION

EXPLICIT, SAME, VALID = range(3)
PAD_FIELDS = ("pad_u_", "pad_d_", "pad_l_", "pad_r_")

WINDOW_RULES: dict[str, str | Rule] = {
    "pad-mode": Rule(
        "A pad mode other than explicit, SAME and VALID is refused.",
        "Lite's schema for PadMode",
        screened="The loader refuses an unknown pad mode or, for pooling, takes it for explicit.",
    ),
    "stride-under-1": "A stride under 1 is refused.",
    "window-under-1": "A kernel or window under 1 is refused.",
    "negative-pad": "A negative pad may be refused; otherwise it counts in the formula like any other.",
    "valid-with-pads": "With VALID, pads that are not 0 may be applied, ignored or refused.",
}
SAME_RULES: dict[str, str | Rule] = {
    "same": Rule("With SAME, a size becomes ceil(size / stride).", "TensorFlow's SAME padding"),
    "same-pads": Rule(
        "With SAME, the kernel finds the padding in the pad fields, with the larger half at the end.",
        "TensorFlow's SAME padding",
    ),
    "same-needs-no-pads": Rule("Where SAME needs no padding, the pad fields become 0.", CONVENTION),
    "size-above-2^24": "Windows are counted exactly, also along an axis that is too long for float32.",
    "padded-size-above-int32": Rule(
        "An axis that exceeds int32 once padded may be refused; its windows are still counted exactly.",
        overflow=True,
    ),
}


class Window(NamedTuple):
    """A window along one axis of `size` elements."""

    size: int
    kernel: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def padded(self) -> int:
        return self.before + self.size + self.after

    @property
    def fitting(self) -> int:
        """How many windows lie wholly within the padded axis."""
        return max((self.padded - self.extent) // self.stride + 1, 0)

    def unpadded(self) -> "Window":
        return Window(self.size, self.kernel, self.stride, self.dilation, 0, 0)

    def padded_same(self) -> "Window":
        """With the least padding that makes ceil(size / stride) windows fit."""
        last_start = (self.size - 1) // self.stride * self.stride
        total = max(last_start + self.extent - self.size, 0)
        return Window(self.size, self.kernel, self.stride, self.dilation, total // 2, total - total // 2)


def given_windows(call: Call, sizes: Sequence[int], kernel: Sequence[int], *, dilated: bool) -> list[Window]:
    """The rows and the columns as the parameters describe them, unchecked."""
    up, down, left, right = map(call.param, PAD_FIELDS)
    dilation = (call.param("dilation_h_"), call.param("dilation_w_")) if dilated else (1, 1)
    return [
        Window(sizes[0], kernel[0], call.param("stride_h_"), dilation[0], up, down),
        Window(sizes[1], kernel[1], call.param("stride_w_"), dilation[1], left, right),
    ]


def checked_windows(
    call: Call, sizes: Sequence[int], kernel: Sequence[int], *, dilated: bool
) -> list[Window]:
    """The rows and the columns, under WINDOW_RULES and, if they can be dilated, `dilation-under-1`."""
    rows, columns = given_windows(call, sizes, kernel, dilated=dilated)
    mode = call.param("pad_mode_")
    call.require("pad-mode", mode in (EXPLICIT, SAME, VALID))
    call.require("window-under-1", min(kernel) >= 1)
    call.require("stride-under-1", min(rows.stride, columns.stride) >= 1)
    call.require("dilation-under-1", min(rows.dilation, columns.dilation) >= 1)
    pads = (rows.before, rows.after, columns.before, columns.after)
    call.may_refuse("negative-pad", mode != SAME and min(pads) < 0)
    call.may_refuse("valid-with-pads", mode == VALID and any(pads))
    return [rows, columns]


def mark_long_axes(call: Call, windows: Sequence[Window], *, past_float32: bool = True) -> bool:
    """Names the region of an axis too long for int32 or float32, and tells whether there is one."""
    longest = max(
        [max(each.padded, each.size + each.before, each.kernel * each.dilation) for each in windows]
    )
    call.may_refuse("padded-size-above-int32", longest > INT32_MAX)
    call.region("size-above-2^24", past_float32 and FLOAT32_EXACT < longest <= INT32_MAX)
    return longest > FLOAT32_EXACT


def same_sizes(call: Call, windows: Sequence[Window], *, only_pads_show: bool = False) -> list[int]:
    """The output's height and width with SAME, under SAME_RULES.

    Along a long axis, wrong pads follow from a wrong size, so they count only if that size is not an output.
    """
    call.form("same")
    padded = [each.padded_same() for each in windows]
    is_long = mark_long_axes(call, padded)
    for window, fields in zip(padded, (PAD_FIELDS[:2], PAD_FIELDS[2:]), strict=True):
        if window.size and (only_pads_show or not is_long):
            rule = "same-pads" if window.after else "same-needs-no-pads"
            for field, pad in zip(fields, (window.before, window.after), strict=True):
                call.rewrites(field, pad if is_long else call.decide(rule, pad))
    return [-(-each.size // each.stride) for each in windows]
