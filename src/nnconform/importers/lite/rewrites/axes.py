"""Ways around the faults of operators that work along axes, or that rearrange a tensor."""

from collections.abc import Sequence

import numpy as np
from onnx import numpy_helper

from nnconform.core.dtypes import INT32_MAX
from nnconform.importers.lite.rewrites.site import Site, unsupported, way

_REDUCTIONS = "ReduceMean ReduceMax ReduceMin ReduceProd ReduceSum ReduceSumSquare ReduceL2"


def _reversed(s: Site, x: str, axis: int) -> str:
    return s.slice(x, [axis], [-1], [-INT32_MAX], step=-1)


@way(
    "Flatten Concat Split Softmax LogSoftmax Gather GatherElements ScatterElements TopK ArgMax OneHot",
    "negative-axis",
    "Lite does not count this operator's axis from the end.",
    "Count the axis from the start.",
)
def negative_axis(s: Site) -> str | None:
    rank = s.result.ndim if s.type == "OneHot" else s.data().ndim
    return s.same(axis=s.attributes["axis"] + rank) if s.attributes.get("axis", 0) < 0 else None


@way(
    "Softmax LogSoftmax",
    "old-opset",
    "Before opset 13 it works on all axes from `axis` on, and Lite takes one axis alone.",
    "Export with opset 13 or later, or Flatten first and Reshape afterwards.",
)
def old_softmax(s: Site) -> str | None:
    if s.opset >= 13:
        return None
    flat = s.op("Flatten", s.x, axis=s.attributes.get("axis", 1) % s.data().ndim)
    return s.op("Reshape", s.same(flat, axis=1), s.op("Shape", s.x))


@way(
    "Shape",
    "start",
    "Lite ignores start and end, and gives every dim.",
    "Take the whole Shape, and Slice it.",
)
def shape(s: Site) -> str | None:
    if not s.attributes:
        return None
    start, end, _ = slice(s.attributes.get("start"), s.attributes.get("end")).indices(s.data().ndim)
    return s.slice(s.op("Shape", s.x), [0], [start], [end])


@unsupported("Size", "Write it as ReduceProd of Shape.")
def size(s: Site) -> str:
    return s.along("ReduceProd", s.op("Shape", s.x), [0], keepdims=0)


@unsupported("ArgMin", "Write it as ArgMax of the negated input.")
@way(
    "ArgMax",
    "select_last_index",
    "Of equal elements, Lite takes the first.",
    "Reverse the axis, and count back.",
)
def arg_extreme(s: Site) -> str | None:
    axis, keep = s.attributes.get("axis", 0) % s.data().ndim, s.attributes.get("keepdims", 1)
    x = s.op("Neg", s.x) if s.type == "ArgMin" else s.x
    if not s.attributes.get("select_last_index"):
        return s.op("ArgMax", x, axis=axis, keepdims=keep) if s.type == "ArgMin" else None
    last = s.op("Sub", s.op("Gather", s.op("Shape", s.x), np.array(axis)), np.array(1))
    return s.op("Sub", last, s.op("ArgMax", _reversed(s, x, axis), axis=axis, keepdims=keep))


@way(
    "TopK",
    "largest",
    "Lite ignores largest=0, and takes the largest.",
    "Negate the input, and the values that come out.",
)
def smallest(s: Site) -> Sequence[str] | None:
    if s.attributes.get("largest", 1):
        return None
    s.same(s.op("Neg", s.x), *s.inputs[1:], largest=1)
    values, indices = s.nodes[-1].output
    return s.op("Neg", values), indices


@way(
    "CumSum",
    "exclusive",
    "The converter drops exclusive and reverse.",
    "Reverse the axis with Slice, and subtract the input.",
)
def cumsum(s: Site) -> str | None:
    if (axis := s.constant(1)) is None:
        return None
    along = axis.item() % s.data().ndim
    x = _reversed(s, s.x, along) if s.attributes.get("reverse") else s.x
    sums = s.op("CumSum", x, np.array(along, np.int32))
    sums = s.op("Sub", sums, x) if s.attributes.get("exclusive") else sums
    return _reversed(s, sums, along) if s.attributes.get("reverse") else sums


def _axes(s: Site) -> list[int] | None:
    """Of a reduction. None if they are not constant."""
    given = s.constant(1) if s.has(1) else np.array(s.attributes.get("axes", []), np.int64)
    if given is None:
        return None
    rank = s.data().ndim
    return [axis % rank for axis in given.tolist()] or (
        [] if s.attributes.get("noop_with_empty_axes") else list(range(rank))
    )


@unsupported("ReduceL1 ReduceLogSum ReduceLogSumExp", "Write it with ReduceSum.")
def derived_sum(s: Site) -> str | None:
    if not (axes := _axes(s)):
        return None
    keep = s.attributes.get("keepdims", 1)
    if s.type == "ReduceL1":
        return s.along("ReduceSum", s.op("Abs", s.x), axes, keepdims=keep)
    if s.type == "ReduceLogSum":
        return s.op("Log", s.along("ReduceSum", s.x, axes, keepdims=keep))
    largest = s.along("ReduceMax", s.x, axes, keepdims=1)
    total = s.along("ReduceSum", s.op("Exp", s.op("Sub", s.x, largest)), axes, keepdims=1)
    result = s.op("Add", s.op("Log", total), largest)
    return result if keep else s.along("Squeeze", result, axes)


@way(
    "ReduceMax",
    "negative-values",
    "Lite starts from the smallest positive float, so where all values are negative it gives 0.",
    "Write it as ReduceMin of the negated input, negated.",
)
def reduce_max(s: Site) -> str | None:
    if not (axes := _axes(s)) or s.result.dtype.kind != "f" or s.result.min(initial=0) >= 0:
        return None
    return s.op("Neg", s.along("ReduceMin", s.op("Neg", s.x), axes, keepdims=s.attributes.get("keepdims", 1)))


@way(
    _REDUCTIONS,
    "empty-axes",
    "Lite misreads an empty list of axes.",
    "Name the axes, or remove a reduction that has none.",
)
def no_axes(s: Site) -> str | None:
    if (axes := _axes(s)) is None or s.attributes.get("axes") or (s.has(1) and s.data(1).size):
        return None
    return s.along(s.type, s.x, axes, keepdims=s.attributes.get("keepdims", 1)) if axes else s.x


@way(
    "Pad",
    "pads",
    "Lite has no axes, no negative pads and no edge mode, and pads only floats.",
    "Crop with Slice, pad all axes, and build an edge with Concat.",
)
def pad(s: Site) -> str | None:
    given, rank = s.constant(1) if s.has(1) else np.array(s.attributes.get("pads", [])), s.data().ndim
    axes, mode = s.constant(3), s.attributes.get("mode", "constant")
    if given is None or (s.has(3) and axes is None) or s.opset < 11:
        return None
    pads = np.zeros((2, rank), np.int64)
    pads[:, slice(None) if axes is None else axes] = given.reshape(2, -1)
    x = s.x
    for axis, (before, after) in enumerate(pads.T.tolist()):
        if before < 0 or after < 0:
            x = s.slice(x, [axis], [max(-before, 0)], [after if after < 0 else INT32_MAX])
        if mode in ("edge", "wrap") and max(before, after) > 0:
            x = s.op(
                "Concat",
                *_border(s, x, axis, before, mode, True),
                x,
                *_border(s, x, axis, after, mode, False),
                axis=axis,
            )
    if mode in ("edge", "wrap") or pads.max() <= 0:
        return x
    amounts, value = pads.clip(0).ravel(), s.constant(2)
    if s.result.dtype.kind == "f":
        return s.same(x, amounts, *s.inputs[2:3])
    filler = np.array(0 if value is None else value.item(), np.float32)
    return s.cast(s.same(s.cast(x, np.float32), amounts, filler), s.result.dtype)


def _border(s: Site, x: str, axis: int, width: int, mode: str, is_before: bool) -> list[str]:
    if width <= 0:
        return []
    if mode == "wrap":
        return [s.slice(x, [axis], [-width], [INT32_MAX]) if is_before else s.slice(x, [axis], [0], [width])]
    return [s.slice(x, [axis], [0], [1]) if is_before else s.slice(x, [axis], [-1], [INT32_MAX])] * width


@way(
    "OneHot",
    "absent-attribute",
    "The converter takes an absent axis to be 0, where ONNX has -1.",
    "Give axis.",
)
def one_hot_axis(s: Site) -> str | None:
    return None if "axis" in s.attributes else s.same(axis=-1)


@way(
    "OneHot",
    "types",
    "Lite takes an integer depth, float values and indices of 0 or more.",
    "Gather rows from a constant table.",
)
def one_hot(s: Site) -> str | None:
    depth, values = s.constant(1), s.constant(2)
    if depth is None or values is None or depth.item() > 2048:
        return None
    indices = s.x if s.data().dtype.kind == "i" else s.cast(s.x, np.int64)
    rows = s.op("Gather", values[np.eye(int(depth.item()), dtype=int)], indices, axis=0)
    last, axis = s.result.ndim - 1, s.attributes.get("axis", -1) % s.result.ndim
    return rows if axis == last else s.op("Transpose", rows, perm=[*range(axis), last, *range(axis, last)])


@way("Transpose", "absent-attribute", "Lite does not reverse the axes when perm is absent.", "Give perm.")
def transpose(s: Site) -> str | None:
    return None if "perm" in s.attributes else s.same(perm=list(range(s.data().ndim))[::-1])


@way("ConstantOfShape", "absent-attribute", "Lite has no default for the value.", "Give the value.")
def constant_of_shape(s: Site) -> str | None:
    return None if "value" in s.attributes else s.same(value=numpy_helper.from_array(np.zeros(1, np.float32)))


@way("Unsqueeze", "unsorted-axes", "Lite takes the axes to be in rising order.", "Sort them.")
def unsqueeze(s: Site) -> str | None:
    given = s.constant(1) if s.has(1) else np.array(s.attributes["axes"])
    return None if given is None else s.along("Unsqueeze", s.x, sorted((given % s.result.ndim).tolist()))


@way("Split", "num_outputs", "Lite splits only into equal parts, unless it has the sizes.", "Give the sizes.")
def split(s: Site) -> str | None:
    if "num_outputs" not in s.attributes:
        return None
    sizes = [value.data.shape[s.attributes.get("axis", 0)] for value in s.seen.outputs.values()]
    return s.same(s.x, sizes, num_outputs=None)
