"""Functions of one element."""

import math

import numpy as np

from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.tolerances import EXPONENTIAL


@kernel(
    "ExpFusion",
    shape="Common",
    struct="ExpParameter",
    dtypes="float32 float16",
    authority="Caffe Exp layer; numpy.exp",
    tolerance=EXPONENTIAL,
    rules={
        "values": "Each element is base ** (scale * x), where a base of -1 stands for e.",
        "shift": "With a shift, each element is base ** (scale * x + shift).",
    },
)
def exp(call: KernelCall, x: Array) -> Array:
    base, scale, shift = call.param("base_"), call.param("scale_"), call.param("shift_")
    call.region("shift", shift)
    return np.exp((scale * x + shift) * (1 if base == -1 else math.log(base)))
