"""Builders that pick, place or make elements."""

from dataclasses import replace

from nnconform.oracles.nnrt.operation import Operation
from nnconform.oracles.nnrt.operator import builder
from nnconform.oracles.nnrt.parameter import AS_INPUT, LIST, Param, real
from nnconform.oracles.nnrt.signature import Outline
from nnconform.oracles.nnrt.specs.elementwise import data_type
from nnconform.oracles.nnrt.values import (
    DATA_TYPE,
    FORWARD_AXIS,
    INTEGER,
    Values,
    axes,
    between,
    one_of,
    usually,
)

builder("GATHER", 16, "X, int32:k, int32:1 -> ?X")
builder("GATHER_ND", 108, "X, int32:k #X -> k")
builder("SCATTER_ND", 103, "int32:k 2, k, int32:2 -> ? ?")
builder("SPARSE_TO_DENSE", 88, "int32:k 2, k, int32:2 -> ? ?")
builder("FILL", 14, "(), int32:r -> ?r")

builder(
    "SLICE",
    29,
    "X, int32:#X, int32:#X -> ?X",
    Param("axes", 127, FORWARD_AXIS, LIST),
    primitive="SliceFusion",
    spec=lambda op: op.fits(sorted(op["axes"]) == list(range(len(op.x.shape)))),
)
builder(
    "CROP",
    91,
    "X, int32:#X -> ?X",
    Param("axis", 129, FORWARD_AXIS),
    Param("offsets", 130, usually(0), LIST),
    spec=lambda op: op.fits(len(op["offsets"]) in (1, len(op.x.shape) - op["axis"])),
)

_MASK = Values(usual=lambda value, rank: 0 <= value < 2**rank)
_ONE_BIT = Values(
    "value",
    "with more than one bit set",
    lambda value, _: int(value).bit_count() <= 1 and value >= 0,
    _MASK.usual,
)
builder(
    "STRIDED_SLICE",
    37,
    "X, int32:#X, int32:#X, int32:#X -> ?X",
    *(Param("begin_mask", 54, _MASK), Param("end_mask", 55, _MASK), Param("ellipsis_mask", 56, _ONE_BIT)),
    *(Param("new_axis_mask", 57, _MASK), Param("shrink_axis_mask", 58, _MASK)),
    # The header leaves the output's rank in doubt for these two.
    spec=lambda op: op.fits(op["new_axis_mask"] == op["shrink_axis_mask"] == 0),
)

_PADDING_MODES = replace(one_of("CONSTANT", "REFLECT", "SYMMETRIC", "RESERVED"), usual=between(0, 2))
builder(
    "PAD",
    24,
    "X, int32:#X 2 -> ?X",
    real("constant_value", 43, stated=AS_INPUT),
    Param("padding_mode", 116, _PADDING_MODES, dtype="int32"),
    primitive="PadFusion",
)


def one_hot(op: Operation) -> list[Outline]:
    shape = op.dims["X"]
    axis = op["axis"] % (len(shape) + 1)
    return [(*shape[:axis], None, *shape[axis:])]


builder(
    "ONE_HOT",
    23,
    "int32:X, int32:(), (), () -> Y",
    Param("axis", 42, axes(extra=1, lowest_usual=-1), scalar=True),
    spec=one_hot,
)


def constant_of_shape(op: Operation) -> None:
    op.fits(len(op["value"]) == 1)
    op.result_dtype = data_type(op, op["data_type"])


builder(
    "CONSTANT_OF_SHAPE",
    68,
    "int32:r -> ?r",
    Param("data_type", 85, DATA_TYPE),
    real("value", 86, shape=LIST),
    spec=constant_of_shape,
)


def number_range(op: Operation) -> None:
    op.may_refuse("unusual-value", op["delta"] == 0)
    op.dims["n"] = -((op["start"] - op["limit"]) // op["delta"])
    op.fits(op.dims["n"] > 0)


builder(
    "RANGE",
    66,
    "X -> n",
    *(
        Param(name, number, INTEGER, scalar=True)
        for name, number in (("start", 82), ("limit", 83), ("delta", 84))
    ),
    spec=number_range,
    dtypes=["int32", "float32"],
)
