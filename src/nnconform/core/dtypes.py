"""NNACL's element types, layouts and limits."""

import math
import struct
from typing import NamedTuple

INT32_MIN = -(2**31)
INT32_MAX = 2**31 - 1
INT64_MIN = -(2**63)
INT64_MAX = 2**63 - 1
FLOAT32_EXACT = 2**24
"""float32 holds every integer up to this one."""
MAX_RANK = 8


class Dtype(NamedTuple):
    id: int
    code: str
    """The `struct` code of one element; empty for a type whose data a case cannot hold."""


DTYPES = {
    "string": Dtype(12, ""),
    "bool": Dtype(30, "?"),
    "int": Dtype(31, "i"),
    "int8": Dtype(32, "b"),
    "int16": Dtype(33, "h"),
    "int32": Dtype(34, "i"),
    "int64": Dtype(35, "q"),
    "uint": Dtype(36, "I"),
    "uint8": Dtype(37, "B"),
    "uint16": Dtype(38, "H"),
    "uint32": Dtype(39, "I"),
    "uint64": Dtype(40, "Q"),
    "float": Dtype(41, "f"),
    "float16": Dtype(42, "e"),
    "float32": Dtype(43, "f"),
    "float64": Dtype(44, "d"),
    "complex64": Dtype(47, ""),
    "complex128": Dtype(48, ""),
}
DTYPE_NAMES = {dtype.id: name for name, dtype in DTYPES.items()}
INTEGERS = frozenset(name for name in DTYPES if "int" in name)
FLOATS = frozenset(name for name in DTYPES if name.startswith("float"))
INT32S = frozenset({"int32", "int"})
FLOAT32S = frozenset({"float32", "float"})

FORMAT_NAMES = dict(
    enumerate(
        (
            *("NCHW", "NHWC", "NHWC4", "HWKC", "HWCK", "KCHW", "CKHW", "KHWC", "CHWK", "HW", "HW4"),
            *("NC", "NC4", "NC4HW4", "NONE", "NCDHW", "NWC", "NCW", "NDHWC", "NC8HW8", "NC16HW16"),
        )
    )
)
FORMATS = {name: number for number, name in FORMAT_NAMES.items()}

_SIZED = {"int": "int32", "uint": "uint32", "float": "float32"}
_FLOAT32 = struct.Struct("<f")


def sized(dtype: str) -> str:
    """The type that a width-less id stands for."""
    return _SIZED.get(dtype, dtype)


def float32(value: float) -> float:
    """The nearest float32, with overflow to infinity as in C."""
    try:
        rounded: float = _FLOAT32.unpack(_FLOAT32.pack(value))[0]
    except OverflowError:
        return math.copysign(math.inf, value)
    return rounded
