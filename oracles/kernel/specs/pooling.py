"""Max and average pooling."""

from functools import partial

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.specs.fused import ACTIVATION_RULE, activated, defined_if
from nnconform.oracles.kernel.specs.windows import patches, placed_windows
from nnconform.oracles.kernel.tolerances import (
    LONG_SUM,
    scale_of_sum,
)
from nnconform.oracles.shape.specs.sliding_window import PAD_FIELDS, SAME, Window

MAX_POOL, AVERAGE_POOL = 1, 2
_WINDOW = (3, 4)

_pooling = partial(kernel, shape="Pooling", dtypes="float32 float16", shared=("infinity",))
_RULES: dict[str, str | Rule] = {
    "global": "With global_, the window is the whole image.",
    "other-rank": "At a rank other than 4, dims 1 and 2 are pooled, or the input is refused.",
    "activation": ACTIVATION_RULE,
}


def _image_and_windows(call: KernelCall, x: Array, mode: int) -> tuple[Array, list[Window]]:
    defined_if(call.param("pool_mode_") == mode and call.inputs[0].format == "NHWC")
    call.region("other-rank", x.ndim != 4)
    image = x.reshape(*x.shape[:3], -1)
    if not call.param("global_"):
        return image, placed_windows(call, (call.param("window_h_"), call.param("window_w_")), dilated=False)
    defined_if(call.param("pad_mode_") != SAME and not any(map(call.param, PAD_FIELDS)))
    call.form("global")
    return image, [Window(size, size, 1, 1, 0, 0) for size in x.shape[1:3]]


@_pooling(
    "MaxPoolFusion",
    authority="ONNX MaxPool",
    rules={
        "values": "Each element is the largest in its window, without padding. NaN leaves it open.",
        **_RULES,
    },
)
def max_pool(call: KernelCall, x: Array) -> Output:
    image, windows = _image_and_windows(call, x, MAX_POOL)
    largest = patches(image, windows, call.shape[1:3], -np.inf).max(_WINDOW).reshape(call.shape)
    return activated(call, "act_type_", Output(largest, free=np.isnan(largest)))


@_pooling(
    "AvgPoolFusion",
    authority="ONNX AveragePool",
    tolerance=LONG_SUM,
    rules={"values": "Each element is the mean of its window, in which padding does not count.", **_RULES},
)
def average_pool(call: KernelCall, x: Array) -> Output:
    image, windows = _image_and_windows(call, x, AVERAGE_POOL)
    total, magnitudes, count = (
        patches(each, windows, call.shape[1:3]).sum(_WINDOW)
        for each in (image, np.abs(image), np.ones((1, *x.shape[1:3], 1)))
    )
    scale = scale_of_sum(total, magnitudes, windows[0].kernel * windows[1].kernel, call.dtype) / count
    return activated(
        call, "act_type_", Output((total / count).reshape(call.shape), scale.reshape(call.shape))
    )
