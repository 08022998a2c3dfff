"""StridedSlice, which stands for both TensorFlow's operator of that name and ONNX Slice."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import INT32_MAX, INT32_MIN, MAX_RANK
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CONVENTION, NARROWED
from nnconform.oracles.shape.specs.integer_inputs import INDEX_RULES, from_start, integers

MASKS = ("begins_mask_", "ends_mask_", "ellipsisMask_", "newAxisMask_", "shrinkAxisMask_")
_ONNX = "ONNX Slice"


@operator(
    "StridedSlice",
    struct="StridedSliceParameter",
    inputs=(1, 3, 4, 5),
    empty_is_valid=True,
    authority="mindspore.ops.strided_slice; tf.strided_slice; NumPy indexing",
    shared=("unknown-value", "rank-above-8", "empty-input"),
    screened={
        "attribute-form": "The loader fills only the masks, never the begins, ends and strides.",
        "bound-beyond-int32": NARROWED,
    },
    unusual={
        "bound-after-new-axis": "It takes a new axis and, after it, a bound outside its dim.",
        "ellipsis-entry": "TensorFlow gives an ellipsis a stride of 1 and no other mask.",
    },
    rules={
        "shape": "Four inputs give the shape of x[begin:end:stride, ...] under the five masks.",
        "attribute-form": Rule("With one input, the struct holds an index for every axis.", CONVENTION),
        "three-inputs": Rule("Without strides, each is 1, or the call is refused.", _ONNX),
        "onnx-form": Rule("Five inputs are the data, starts, ends, axes and steps.", _ONNX),
        "ellipsis-width": "An ellipsis stands for all axes that no other index takes, none or many.",
        "ellipsis-entry": "The stride and the other masks of an ellipsis are ignored; a stride of 0 may be "
        "refused.",
        "new-axis-with-axes-left": "A new axis is valid also where there are fewer indices than axes.",
        "bound-outside-dim": "A begin or end outside the dim is clamped to it.",
        "bound-after-new-axis": "A begin or end is clamped also where a new axis comes before it.",
        "start-past-dim": Rule("With five inputs too, a start past the dim is clamped to it.", _ONNX),
        "reverse-from-dim": "With a negative stride, a begin equal to the dim starts at the last element.",
        "reverse-from-before-start": Rule(
            "With a negative step, a start before the first element selects nothing, or starts at that "
            "element.",
            "NumPy indexing; ONNX Slice",
        ),
        "bound-beyond-int32": Rule(
            "An int64 begin or end is clamped like any other, up to the limits of its type.", _ONNX, True
        ),
        "stride-near-int32": Rule("A stride and a dim may add up to more than int32.", overflow=True),
        "reversed-single-index": "A single index with a negative stride may be refused.",
        "no-indices": "An empty list of indices may be refused; otherwise it selects everything.",
        "omitted-input": Rule("Empty axes or steps take their defaults, or are refused.", _ONNX),
        "8-axes": Rule("8 or more indices, or axes with the new ones, may be refused.", CONVENTION),
        "masks-with-axes": Rule("No authority defines the masks for five inputs.", CONVENTION),
        "index-count": "There are as many ends, strides and axes as begins.",
        "too-many-indices": "More indices than axes are refused.",
        "more-than-8-indices": "Too many indices are refused also where there are more than 8.",
        "several-ellipses": "More than one ellipsis is refused.",
        "zero-stride": "A stride of 0 is refused.",
        "single-index-outside-dim": "A single index, which removes its axis, lies within the dim.",
        "axis-out-of-range": Rule("An axis outside the input's rank is refused.", _ONNX),
        "repeated-axis": Rule("An axis that is named twice is refused.", "ONNX Runtime's Slice"),
        **INDEX_RULES,
    },
)
def strided_slice(call: Call) -> Sequence[Tensor]:
    x, *given = call.inputs
    if not given:
        call.form("attribute-form")
        begins, ends, strides = (call.array(name, x.rank) for name in ("begins_", "ends_", "strides_"))
        return [x.like(_masked_dims(call, x, begins, ends, strides))]
    if len(given) == 2:
        call.region("three-inputs")
        call.may_refuse("three-inputs")
    begins, ends = (_bounds(call, tensor) for tensor in given[:2])
    rest = [integers(call, tensor) for tensor in given[2:]]
    call.may_refuse("no-indices", not begins)
    if len(rest) == 2:
        return [x.like(_onnx_dims(call, x, begins, ends, *rest))]
    return [x.like(_masked_dims(call, x, begins, ends, rest[0] if rest else [1] * len(begins)))]


def _bounds(call: Call, tensor: Tensor) -> list[int]:
    if tensor.dtype != "int64":
        return integers(call, tensor)
    bounds = list(call.values(tensor))
    call.region("bound-beyond-int32", any(not INT32_MIN <= bound < INT32_MAX for bound in bounds))
    return bounds


def _length(call: Call, dim: int, begin: int | None, end: int | None, stride: int) -> int:
    call.require("zero-stride", stride)
    call.region("reverse-from-dim", stride < 0 and begin == dim)
    call.region("stride-near-int32", dim + abs(stride) > INT32_MAX)
    return len(range(dim)[begin:end:stride])


def _check_index_count(call: Call, count: int, fits: bool) -> None:
    call.require("more-than-8-indices" if count > MAX_RANK else "too-many-indices", fits)


def _onnx_dims(
    call: Call, x: Tensor, starts: list[int], ends: list[int], named: list[int], steps: list[int]
) -> list[int]:
    call.form("onnx-form")
    if any(map(call.param, MASKS)):
        call.unspecified("masks-with-axes")
    count = len(starts)
    call.may_refuse("omitted-input", count and not (named and steps))
    named, steps = named or list(range(count)), steps or [1] * count
    call.require("index-count", count == len(ends) == len(named) == len(steps))
    _check_index_count(call, count, count <= x.rank)
    axes = from_start(call, named, x.rank)
    call.require("repeated-axis", len(set(axes)) == count)
    call.may_refuse("8-axes", x.rank == MAX_RANK)
    dims = list(x.shape)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        dim = dims[axis]
        call.region("start-past-dim", start > dim and not call.is_in("bound-beyond-int32"))
        dims[axis] = _length(call, dim, start, end, step)
        if step < 0 and max(start, end) < -dim < 0:
            dims[axis] = call.decide("reverse-from-before-start", 0, also=(1,))
    return dims


def _masked_dims(call: Call, x: Tensor, begins: list[int], ends: list[int], strides: list[int]) -> list[int]:
    count = len(begins)
    call.require("index-count", count == len(ends) == len(strides))
    open_begin, open_end, ellipsis, new, single = (call.param(mask) & ((1 << count) - 1) for mask in MASKS)
    call.require("several-ellipses", ellipsis.bit_count() <= 1)
    unused_stride = strides[ellipsis.bit_length() - 1] if ellipsis else 1
    call.region("ellipsis-entry", unused_stride not in (0, 1) or ellipsis & (new | single))
    call.may_refuse("ellipsis-entry", unused_stride == 0)
    new &= ~ellipsis
    untaken = x.rank - (count - (new | ellipsis).bit_count())
    _check_index_count(call, count, untaken >= 0)
    call.may_refuse("8-axes", max(count, x.rank + new.bit_count()) >= MAX_RANK)
    ellipsis_is_last = ellipsis.bit_length() == count
    call.region("ellipsis-width", ellipsis and (untaken == 0 or (untaken > 1 and not ellipsis_is_last)))
    call.region("new-axis-with-axes-left", new and count < x.rank)

    left, dims = list(x.shape), []
    for place, (begin, end, stride) in enumerate(zip(begins, ends, strides, strict=True)):
        bit = 1 << place
        if ellipsis & bit:
            dims += [left.pop(0) for _ in range(untaken)]
        elif new & bit:
            dims.append(1)
        else:
            dim = left.pop(0)
            first, last = None if open_begin & bit else begin, None if open_end & bit else end
            inside = -dim <= (first or 0) <= dim and -dim - 1 <= (last or 0) <= dim
            if not inside and not call.is_in("bound-beyond-int32"):
                shifted = place >= x.rank and new and (last or 0) <= dim
                call.region("bound-after-new-axis" if shifted else "bound-outside-dim")
            if single & bit:
                call.require("zero-stride", stride)
                call.require("single-index-outside-dim", -dim <= (first or 0) < dim)
                call.may_refuse("reversed-single-index", stride < 0)
            else:
                dims.append(_length(call, dim, first, last, stride))
    return dims + left
