"""Comparisons of two operands that broadcast against each other."""

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.specs.fused import EDGE_RULES

_OTHER_TYPES = {"bool": "bools", "int64": "int64"}


def _comparison(name: str, compare: np.ufunc, sign: str, other_type: str = "") -> None:
    rules: dict[str, str | Rule] = {"values": f"Each element is the bool a {sign} b."}
    if other_type:
        rules[_OTHER_TYPES[other_type]] = f"Operands of the type {other_type} broadcast and compare alike."

    @kernel(
        name,
        shape="ArithmeticCompare",
        dtypes=f"float32 int32 {other_type}",
        authority=f"numpy.{compare.__name__}",
        shared=EDGE_RULES,
        rules=rules,
    )
    def spec(call: KernelCall, a: Array, b: Array) -> Array:
        if call.dtype == other_type:
            call.form(_OTHER_TYPES[other_type])
        return np.asarray(compare(a, b))


_comparison("Equal", np.equal, "==", "bool")
_comparison("NotEqual", np.not_equal, "!=", "int64")
_comparison("Less", np.less, "<")
_comparison("LessEqual", np.less_equal, "<=")
_comparison("Greater", np.greater, ">")
_comparison("GreaterEqual", np.greater_equal, ">=")
