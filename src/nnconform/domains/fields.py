"""The parts of a case file that all domains read alike."""

import math
import struct
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta

from nnconform.core.dtypes import DTYPES, INT32_MAX, INT32_MIN
from nnconform.core.errors import Invalid

MAX_TENSORS = 1024
MAX_DATA = 2**20
_NOT_FINITE = {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}

Int32 = Annotated[int, Meta(ge=INT32_MIN, le=INT32_MAX)]
Data = Annotated[list[bool | int | float | str], Meta(max_length=MAX_DATA)]


def check_count(data: list[Any], shape: tuple[int, ...], field: str) -> None:
    if len(data) != (size := math.prod(shape)):
        raise Invalid(f"{field}.data: {len(data)} values, but the shape {list(shape)} holds {size}")


def typed_data(data: Sequence[Any], dtype: str, field: str) -> tuple[Any, ...]:
    """The values as C will see them, floats rounded to their type."""
    code = DTYPES[dtype].code if dtype in DTYPES else ""
    if not code:
        raise Invalid(f"{field}: a case cannot hold data of type {dtype}; leave it out")
    values: list[Any] = []
    for index, value in enumerate(data):
        number = special_float(value, f"{field}[{index}]") if isinstance(value, str) else value
        try:
            values += struct.unpack(f"<{code}", struct.pack(f"<{code}", number))
            if dtype == "bool" and number not in (0, 1):
                raise OverflowError
        except (struct.error, OverflowError):
            raise Invalid(f"{field}[{index}]: {str(value)[:40]} does not fit {dtype}") from None
    return tuple(values)


def special_float(word: str, field: str) -> float:
    if word.lower() not in _NOT_FINITE:
        raise Invalid(f'{field}: expected a number, "nan", "inf" or "-inf", got the text {word[:40]!r}')
    return _NOT_FINITE[word.lower()]
