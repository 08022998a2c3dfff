"""The Lite release, and models to run on it."""

from functools import cache

import pytest
from support import unavailable

from nnconform.core.errors import CannotRun
from nnconform.domains import find_operator
from nnconform.oracles.native.oracle import LITE_RELEASE, resolve

LITE = f"--oracle={LITE_RELEASE}"


@cache
def need_lite(name=LITE_RELEASE):
    try:
        return resolve(name, None, ())
    except CannotRun as error:
        return unavailable(str(error))


def need_avx512(runner):
    if runner.function(find_operator("lite.Abs")).unreachable_rules:
        pytest.skip("this host has no AVX-512")


def tensor(data, shape=None, dtype="float32", **fields):
    return {"dtype": dtype, "shape": shape or [len(data)], "data": data, **fields}


def constant(*values):
    return tensor(list(values), dtype="int32", constant=True)


def node(op, *inputs, params=None, **fields):
    return {"op": f"lite.{op}", "params": params or {}, "inputs": list(inputs), **fields}


SHARED_SCRATCH = node(
    "ROIPooling",
    tensor([1, 3, 2, 0, 1, 3, 2, 0], [1, 2, 2, 2]),
    tensor([0, 0, 0, 0, 0, 0, 0, 0, 1, 1], [2, 5]),
    params={"pooled_h": 1, "pooled_w": 1, "scale": 1.0},
    threads=2,
)
OVERLAPPING_TASKS = node(
    "Conv2DFusion",
    tensor([1, -1, 1, 1, -1, 0, -1, 1, -1, 1, 1, -1], [1, 6, 1, 2]),
    tensor([1, -1, 1, -1, 0, 1, -1, 1, -1, 0, 1, -1], [1, 2, 3, 2], format="KHWC", constant=True),
    params={"group": 1, "stride": [1, 1], "dilation": [3, 3], "pad_list": [0, 0, 3, 3]},
    threads=2,
)
DEEP_PRODUCT = node(
    "MatMulFusion", tensor([1] * 1501, [1, 1501]), tensor([1] * 3002, [1501, 2], constant=True)
)
"""With AVX-512, the second block of the depth reads a whole vector back from an output of two floats."""
