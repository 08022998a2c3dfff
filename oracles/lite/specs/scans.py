"""CumSum."""

import numpy as np

from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.tolerances import LONG_SUM, roundings
from nnconform.oracles.lite.operator import lite


@lite(
    "CumSum",
    dtypes="float32 int32",
    authority="ONNX CumSum",
    tolerance=LONG_SUM,
    rules={
        "values": "Each element is the sum of those up to it along the axis.",
        "exclusive": "An exclusive sum leaves out the element itself.",
        "reverse": "A reverse sum runs from the end of the axis.",
    },
)
def cum_sum(call: KernelCall, x: Array, given_axis: Array) -> Output:
    axis, exclusive, reverse = given_axis.item(), call.param("exclusive"), call.param("reverse")
    call.region("reverse", reverse)
    call.region("exclusive", exclusive)

    def running(terms: Array) -> Array:
        sums = np.flip(np.cumsum(np.flip(terms, axis), axis), axis) if reverse else np.cumsum(terms, axis)
        return sums - terms if exclusive else sums

    return Output(running(x), (running(np.abs(x)) + np.abs(x)) * roundings(x.shape[axis]))
