"""The generator for StridedSlice."""

from typing import Any

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, tensor
from nnconform.strategies.shape.integer_inputs import INDEX_FLAWS, from_either_end, index_tensor, place

Index = list[int]
"""A begin, an end and a stride."""

_SHARED_FLAWS = (
    *INDEX_FLAWS,
    "outside",
    "outside",
    "reverse",
    "int64",
    "stride",
    "zero",
    "count",
    "many",
    "none",
)
_MASKED_FLAWS = (
    *("ellipsis", "ellipsis", "ellipsis", "ellipsis-entry", "ellipses", "new", "new", "new"),
    *("single-outside", "single-reversed", "three", "surplus", "empty", "new-outside"),
)
_ONNX_FLAWS = ("dtype", "dtype", "axis", "repeat", "omitted", "masks", "before-start", "empty")


@generator("StridedSlice")
def strided_slice(draw: Draw) -> Case:
    return _onnx_case(draw) if draw.boolean(35) else _masked_case(draw)


def _index(draw: Draw, dim: int) -> Index:
    """An index within the dim, which seldom selects nothing."""
    low = draw.integer(0, max(dim - 1, 0))
    high = draw.integer(low, dim) if draw.boolean(10) else draw.integer(min(low + 1, dim), dim)
    if draw.boolean(20):
        low, high = 0, dim
    stride = edges.count(draw, 1, 3, 256) * draw.choice((1, 1, -1)) if draw.boolean(60) else 1
    begin, end = (low, high) if stride > 0 else (high - 1, low - 1)
    if begin < 0 or draw.boolean(20):
        begin = begin - dim if 0 <= begin < dim else 0
    return [begin, end - dim if end < 0 or (end < dim and draw.boolean(30)) else end, stride]


def _spoil(draw: Draw, indices: list[Index], dims: Shape, broken: str) -> None:
    """Applies the flaws that both forms share to indices for these dims."""
    if not broken or not indices:
        return
    at = place(draw, indices)
    index, dim = indices[at], dims[at]
    if broken == "outside":
        index[draw.integer(0, 1)] = draw.choice((dim + 1, -dim - 2, dim + 100, INT32_MAX, INT32_MIN))
    elif broken == "reverse":
        index[:] = dim, draw.integer(-dim - 1, dim - 1), -draw.integer(1, 3)
    elif broken == "int64":
        index[draw.integer(0, 1)] = draw.choice((INT64_MAX, INT64_MIN, INT32_MAX, -INT64_MAX, -(2**32)))
    elif broken == "stride":
        index[:] = draw.choice(((0, dim, INT32_MAX), (-1, -dim - 1, INT32_MIN), (dim - 1, 0, -INT32_MAX)))
    elif broken == "zero":
        index[2] = 0
    elif broken == "many":
        indices += [[0, 1, 1]] * draw.choice((MAX_RANK, 200))
    elif broken == "none":
        indices.clear()


def _tensors(draw: Draw, columns: list[list[int]], broken: str) -> list[Tensor]:
    """The begins and ends, and then the axes and strides that the form has."""
    if broken == "count":
        column = draw.choice(columns)
        column[-1:] = column[-1:] * draw.choice((2, 0))
    bounds = "int64" if broken == "int64" or (not broken and draw.boolean(10)) else "int32"
    given = [constant(column, bounds if i < 2 else "int32") for i, column in enumerate(columns)]
    if broken in INDEX_FLAWS:
        at = draw.integer(0 if broken == "dtype" and draw.boolean(30) else 2, len(columns) - 1)
        given[at] = index_tensor(draw, columns[at], broken)
    return given


def _columns(indices: list[Index]) -> list[list[int]]:
    return [[index[part] for index in indices] for part in range(3)]


def _onnx_case(draw: Draw) -> Case:
    broken = flaw(draw, *_SHARED_FLAWS, *_ONNX_FLAWS, percent=50)
    dims = edges.operand_shape(draw, broken, 2, 6) if broken else edges.operand_shape(draw, broken, 1)
    rank = len(dims)
    axes = edges.sample(draw, range(rank), draw.integer(2 if broken == "repeat" else 1, rank))
    omit_axes = broken == "omitted" and draw.boolean()
    if omit_axes:
        axes = list(range(len(axes)))
    if broken == "empty":
        dims = edges.with_dim(dims, axes[0], 0)
    indices = [_index(draw, dims[axis]) for axis in axes]
    if not broken and indices[0][2] > 0 and draw.boolean(30):
        indices[0][1] = draw.choice((INT32_MAX - 1, min(dims[axes[0]] + 1, INT32_MAX - 1)))
    _spoil(draw, indices, tuple(dims[axis] for axis in axes), broken)
    axes = (from_either_end(draw, axes, rank) + [0] * len(indices))[: len(indices)]
    if broken == "axis":
        axes[place(draw, axes)] = edges.bad_axis(draw, rank)
    elif broken == "repeat":
        axes[draw.integer(1, len(axes) - 1)] = axes[0]
    elif broken == "before-start":
        indices[0] = [INT32_MIN, INT32_MIN, -1]
    elif broken == "empty":
        indices[0] = [-1, INT32_MIN, -1]
    starts, ends, steps = _columns(indices)
    if broken == "omitted":
        (axes if omit_axes else steps).clear()
    given = _tensors(draw, [starts, ends, axes, steps], broken)
    return case(tensor(draw, dims), *given, shrinkAxisMask_=int(broken == "masks"))


def _masked_case(draw: Draw) -> Case:
    broken = flaw(draw, *_SHARED_FLAWS, *_MASKED_FLAWS, percent=53)
    dims = edges.operand_shape(draw, broken, 1, 5) if broken else edges.operand_shape(draw, broken)
    rank = len(dims)
    if broken == "empty":
        dims = (0, *dims[1:])
    every_axis = broken in ("surplus", "new-outside") or draw.boolean(20 if broken == "new" else 65)
    count = rank if every_axis else draw.integer(0 if broken == "new" else min(rank, 1), rank)
    indexed = dims[:count]
    ellipsis_at = draw.integer(0, count) if broken.startswith("ellips") else None
    if ellipsis_at is not None:
        width = 1 if broken == "ellipsis-entry" else draw.integer(0, rank)
        ellipsis_at = min(ellipsis_at, rank - width)
        indexed = dims[:ellipsis_at] + dims[ellipsis_at + width :]
    indices = [_index(draw, dim) for dim in indexed]
    _spoil(draw, indices, indexed, broken)
    masks: list[tuple[str, ...]] = [()] * len(indices)
    if broken not in _SHARED_FLAWS and broken != "three" and draw.boolean():
        masks = [_plain_masks(draw, index, dim) for index, dim in zip(indices, indexed, strict=True)]

    def insert(at: int, index: Index, *names: str) -> None:
        indices.insert(at, index)
        masks.insert(at, names)

    if ellipsis_at is not None:
        stride, other = 1, ""
        if broken == "ellipsis-entry":
            stride, other = draw.choice(((2, ""), (0, ""), (1, "shrinkAxisMask_")))
        for _ in range(2 if broken == "ellipses" else 1):
            insert(ellipsis_at, [0, 0, stride], "ellipsisMask_", other)
    if broken == "new" or (broken == "ellipsis" and draw.boolean(25)):
        for _ in range(draw.choice((1, 1, 1, 1, 2, MAX_RANK + 1 - rank))):
            insert(draw.integer(0, len(indices)), [0, 0, 1], "newAxisMask_")
    elif broken == "new-outside":
        indices[-1], masks[-1] = [-dims[-1] - draw.integer(1, 9), dims[-1], 1], ()
        insert(0, [0, 0, 1], "newAxisMask_")
    elif broken == "empty":
        indices[0], masks[0] = [0, 0, draw.choice((1, -1))], ("begins_mask_", "ends_mask_")
    elif broken == "surplus":
        insert(count, [0, draw.integer(0, 1), 1])
    elif broken.startswith("single"):
        begin = draw.choice((dims[0], dims[0], -dims[0] - 1)) if broken == "single-outside" else 0
        indices[0], masks[0] = [begin, 0, 1 if begin else -1], ("shrinkAxisMask_",)

    params: dict[str, Any] = {}
    for at, names in enumerate(masks):
        for name in filter(None, names):
            params[name] = params.get(name, 0) | 1 << at
    x, columns = tensor(draw, dims), _columns(indices)
    if len(indices) == rank and broken not in (*INDEX_FLAWS, "int64", "count", "three") and draw.boolean(35):
        sliced = case(x, begins_=columns[0], ends_=columns[1], strides_=columns[2], num_axes_=rank, **params)
        if not broken and draw.boolean(20):
            sliced.before = [[x.like([min(dim + 1, INT32_MAX) for dim in dims])]]
        return sliced
    return case(x, *_tensors(draw, columns[:2] if broken == "three" else columns, broken), **params)


def _plain_masks(draw: Draw, index: Index, dim: int) -> tuple[str, ...]:
    """The masks of one index. One that becomes a single index is rewritten as TensorFlow writes it."""
    if dim and draw.boolean(20):
        begin = draw.integer(-dim, dim - 1)
        index[:] = begin, begin + 1, 1
        return ("shrinkAxisMask_",)
    return draw.choice(((), ("begins_mask_",), ("ends_mask_",), ("begins_mask_", "ends_mask_")))
