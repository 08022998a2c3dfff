"""The Lite release, and models to run on it."""

from functools import cache

from support import unavailable

from nnconform.core.errors import CannotRun
from nnconform.oracles.native.oracle import LITE_RELEASE, resolve

LITE = f"--oracle={LITE_RELEASE}"


@cache
def need_lite(name=LITE_RELEASE):
    try:
        return resolve(name, None, ())
    except CannotRun as error:
        return unavailable(str(error))


def tensor(data, shape=None, dtype="float32", **fields):
    return {"dtype": dtype, "shape": shape or [len(data)], "data": data, **fields}


def constant(*values):
    return tensor(list(values), dtype="int32", constant=True)


def node(op, *inputs, params=None, **fields):
    return {"op": f"lite.{op}", "params": params or {}, "inputs": list(inputs), **fields}
