"""Restates a case as a call of MindSpore's own operator, and gives that operator's outputs.

A function here only moves operands and attributes. It checks nothing, so that every refusal is MindSpore's.
"""

import importlib
import pkgutil
import re

import mindspore
import numpy as np

from nnconform.core.dtypes import INTEGERS, sized

CALLS = {}
_NO_VERDICT = re.compile(
    "unsupported op|Select CPU operator|unregistered|KernelMod Init Failed|Launch kernel failed"
    "|Framework Unexpected Exception|bad_alloc|allocate .*memory failed|memcpy|vector::_M_",
    re.IGNORECASE,
)
"""Errors in which MindSpore fails, or lacks a kernel or memory, rather than turning the input down."""
_AXIS_ORDER = {"NC4HW4": "NCHW", "NC8HW8": "NCHW"}


class Incomparable(Exception):
    """MindSpore cannot express the case, or gives no verdict on it."""


class Refused(Exception):
    pass


def load():
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return CALLS


def call(*names):
    def register(function):
        CALLS.update(dict.fromkeys(names, function))
        return function

    return register


def only_if(condition):
    if not condition:
        raise Incomparable


class Variable:
    """An operand that the operator updates in place."""

    def __init__(self, array):
        self.array = array


def _operand(value):
    if isinstance(value, Variable):
        return mindspore.Parameter(_operand(value.array), name="variable")
    if isinstance(value, list):
        return [_operand(each) for each in value]
    return mindspore.Tensor(value) if isinstance(value, np.ndarray) else value


def run(operator, *operands, **attributes):
    """Calls a function, or makes a primitive with the attributes and calls that. Arrays become tensors."""
    given = _operand(list(operands))
    try:
        if isinstance(operator, type):
            result = operator(**attributes)(*given)
        else:
            result = operator(*given, **attributes)
        outputs = result if isinstance(result, tuple | list) else [result]
        return [each.asnumpy() if isinstance(each, mindspore.Tensor) else np.array(each) for each in outputs]
    except MemoryError:
        raise Incomparable from None
    except (ValueError, TypeError, IndexError, RuntimeError) as error:
        only_if(not _NO_VERDICT.search(str(error)))
        raise Refused(" ".join(str(error).partition("- C++ Call Stack")[0].split()).rstrip(" -")) from None


def typed(tensor, dtype=None):
    """The tensor's data, or zeros, in its own type."""
    dtype = dtype or sized(tensor.dtype)
    if tensor.data is None:
        return np.zeros(tensor.shape, dtype)
    return np.array(tensor.data, dtype).reshape(tensor.shape)


def in_one_type(*tensors):
    """As float32 if their types agree, so that only a rule about types rests on them."""
    return list(map(floats if len({sized(each.dtype) for each in tensors}) == 1 else typed, tensors))


def floats(tensor):
    """As float32, which every CPU kernel takes."""
    return typed(tensor, "float32")


def longs(tensor):
    return typed(tensor, "int64")


def numbers(tensor):
    """A constant as the tuple that MindSpore takes for a shape or a list of axes."""
    only_if(tensor.data is not None)
    return tuple(tensor.data)


def integers(tensor):
    """As `numbers`, where NNACL's convention also reads whole floats."""
    only_if(tensor.dtype in INTEGERS)
    return numbers(tensor)


def integer(tensor):
    only_if(tensor.size == 1)
    return integers(tensor)[0]


def _letters(layout):
    return _AXIS_ORDER.get(layout, layout).replace("K", "N")


def nchw(tensor):
    """An image or a filter in MindSpore's layout. One of another rank has no layout, and goes as it is."""
    array = floats(tensor)
    return np.einsum(f"{_letters(tensor.format)}->NCHW", array).copy() if array.ndim == 4 else array


def in_layout(array, like):
    return np.einsum(f"NCHW->{_letters(like.format)}", array) if array.ndim == 4 else array
