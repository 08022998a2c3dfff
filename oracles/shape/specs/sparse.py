"""Operators on sparse tensors, which are held as coordinates, values and a dense shape."""

import math
from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import sized
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CONVENTION

_NOT_INT32 = Rule("Indices, ids and dense shapes that are not int32 may be refused.", CONVENTION)


def _prefer_int32(call: Call, *tensors: Tensor) -> None:
    call.may_refuse("not-int32", any(each.dtype != "int32" for each in tensors))


def _require_unless_deferred(call: Call, rule: str, holds: bool) -> None:
    """A function that leaves the shape to its kernel may leave the checks to it too."""
    if not holds:
        call.may_always_defer()
        call.refuse(rule)


def _holds_as_many(old: Sequence[int], new: Sequence[int]) -> bool:
    known = [dim for dim in new if dim != -1]
    if min((*old, *known), default=0) < 0 or len(new) - len(known) > 1:
        return False
    size, part = math.prod(old), math.prod(known)
    return size == part if len(known) == len(new) else part > 0 and size % part == 0


@operator(
    "SparseReshape",
    inputs=3,
    outputs=2,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.operations.sparse_ops.SparseReshape",
    shared=("empty-input",),
    rules={
        "shape": "Indices of [count, old rank] become [count, new rank], and the new shape follows them.",
        "indices-rank": "Indices that are not 2-D are refused.",
        "shape-not-1d": "An old or new dense shape that is not 1-D is refused.",
        "coordinate-count": "Each index has a coordinate for each dim of the old shape.",
        "element-count": "Dense shapes that are known to differ in size may be refused here already.",
        "not-int32": _NOT_INT32,
    },
)
def sparse_reshape(call: Call) -> Sequence[Tensor]:
    indices, old, new = call.inputs
    call.require("indices-rank", indices.rank == 2)
    call.require("shape-not-1d", old.rank == new.rank == 1)
    call.require("coordinate-count", indices.shape[1] == old.size)
    if old.data is not None and new.data is not None:
        call.may_refuse("element-count", not _holds_as_many(old.data, new.data))
    _prefer_int32(call, *call.inputs)
    return [indices.like((indices.shape[0], new.size), format=ANY), new.like(format=ANY)]


@operator(
    "SparseSegmentSum",
    inputs=3,
    exact_inputs=True,
    authority="mindspore.ops.operations.sparse_ops.SparseSegmentSum",
    rules={
        "segment-count": "The first dim becomes the last id plus 1, so the call defers. It may answer if the "
        "ids are constant.",
        "scalar-input": "An input of rank 0 is refused, here or by the kernel.",
        "ids-shape": "Indices and ids that are not vectors of one length are refused, here or by the kernel.",
        "unusual-ids": "Ids that are empty, or do not rise from 0 without a gap, may be refused.",
        "negative-id": "A negative id is refused, here or by the kernel.",
        "not-int32": _NOT_INT32,
    },
)
def sparse_segment_sum(call: Call) -> Sequence[Tensor]:
    x, indices, ids = call.inputs
    _require_unless_deferred(call, "scalar-input", x.rank > 0)
    _require_unless_deferred(call, "ids-shape", indices.rank == 1 and ids.shape == indices.shape)
    _prefer_int32(call, indices, ids)
    call.form("segment-count")
    if ids.data is None:
        call.defer("segment-count")
    _require_unless_deferred(call, "negative-id", all(0 <= each < math.inf for each in ids.data))
    call.may_always_defer()
    count = int(max(ids.data, default=-1)) + 1
    call.may_refuse("unusual-ids", not 0 < count == len(set(ids.data)) or sorted(ids.data) != list(ids.data))
    return [x.like((count, *x.shape[1:]))]


@operator(
    "SparseFillEmptyRows",
    inputs=4,
    outputs=(3, 4),
    exact_inputs=True,
    authority="mindspore.ops.operations.sparse_ops.SparseFillEmptyRows",
    rules={
        "shape": "With constant indices, each empty row adds an index and a value, or the call defers.",
        "data-dependent": "Otherwise the number of empty rows is not known, so the call defers.",
        "indices-shape": "Indices that are not [count, rank] for a dense shape of that rank are refused, "
        "here or by the kernel.",
        "values-shape": "Values that are not [count] are refused, here or by the kernel.",
        "default-value": "A default that is not one value of the values' type is refused, here or by the "
        "kernel.",
        "row-out-of-range": "A row outside the dense shape is refused, here or by the kernel.",
        "not-int32": _NOT_INT32,
    },
)
def sparse_fill_empty_rows(call: Call) -> Sequence[Tensor]:
    indices, values, dense, default = call.inputs
    fits = indices.rank == 2 and indices.shape[1:] == dense.shape != (0,)
    _require_unless_deferred(call, "indices-shape", fits)
    count, rank = indices.shape
    _require_unless_deferred(call, "values-shape", values.shape == (count,))
    is_one_value = default.size == 1 and sized(default.dtype) == sized(values.dtype)
    _require_unless_deferred(call, "default-value", is_one_value)
    _prefer_int32(call, indices, dense)
    if indices.data is None or dense.data is None:
        call.defer("data-dependent")
    rows, filled = dense.data[0], set(indices.data[::rank])
    is_inside = 0 <= rows < math.inf and all(0 <= row <= rows - 1 and row % 1 == 0 for row in filled)
    _require_unless_deferred(call, "row-out-of-range", is_inside)
    call.may_always_defer()
    total = count + int(rows) - len(filled)
    outputs = [
        Tensor((total, rank), indices.dtype, ANY),
        Tensor((total,), values.dtype, ANY),
        Tensor((int(rows),), "bool", ANY),
        Tensor((count,), indices.dtype, ANY),
    ]
    return outputs[: call.output_count]
