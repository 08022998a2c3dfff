"""What several counterparts of computing kernels share."""

import numpy as np

from kernel_counterparts import run


def one(op_type, *arrays, **attributes):
    return run(op_type, *arrays, **attributes)[0]


def number(value):
    return np.array(value, np.float32)


def activated(y, kind):
    bounds = [
        np.array(bound, y.dtype)
        for bound in {1: (0, np.inf if y.dtype.kind == "f" else 2**31 - 1), 3: (0, 6)}.get(kind, ())
    ]
    return one("Clip", y, *bounds) if kind else y


def finite(function):
    """For an operator in which ONNX Runtime does not treat NaN and infinity as NumPy does."""

    def checked(case, *arrays):
        return function(case, *arrays) if all(np.isfinite(each).all() for each in arrays) else None

    return checked
