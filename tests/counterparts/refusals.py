"""Tells a framework's refusal of its input from a mistake in a counterpart, which proves nothing."""

import re
from pathlib import Path
from traceback import extract_tb

import numpy as np
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

_NO_VERDICT = re.compile("Unrecognized attribute|No Op registered|Unsupported model|Failed to allocate")
_FROM_NUMPY_S_C = re.compile(
    "broadcast|cannot reshape|negative dimensions|matmul:|out of bounds|too many indices|single ellipsis"
    "|slice step cannot be zero|non-empty take|input array|need at least one array|zero-dimensional arrays"
    "|Cannot cast array|cannot be interpreted as an integer|C int|array of size 1|axes don't match"
    "|repeated axis|duplicate value in 'axis'|cannot select an axis|multi_index|Maximum allowed size"
)
"""What NumPy raises from C has no frame of its own, so it is known by its words."""


def is_refusal(error):
    if isinstance(error, Fail | InvalidArgument | RuntimeException):
        return not _NO_VERDICT.search(str(error))
    last = extract_tb(error.__traceback__)[-1]
    if isinstance(error, ZeroDivisionError):
        return "np.arange(" in last.line  # Its way to refuse a step of 0.
    if isinstance(error, ValueError) and Path(last.filename).is_relative_to(Path(np.__file__).parent):
        return True
    is_about_values = isinstance(error, ValueError | IndexError | TypeError | OverflowError)
    return is_about_values and bool(_FROM_NUMPY_S_C.search(str(error)))
