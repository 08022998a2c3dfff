"""Slice, Crop and Pad: operators that move the borders of a tensor."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION
from nnconform.oracles.shape.specs.integer_inputs import INDEX_RULES, checked_axis, from_start, integers

_KERNEL_RANK = 6
_MOST_OFFSETS = 4
_HIGH_RANK = {"rank-above-6": Rule("An input of more than 6 dims may be refused.", CONVENTION)}

SORTED_BY_THE_CONVERTER = (
    "The converter numbers the axes in order, and sorts them again when it changes a layout."
)


@operator(
    "Slice",
    struct="SliceParameter",
    inputs=3,
    empty_is_valid=True,
    authority="mindspore.ops.slice; tf.slice",
    shared=("unknown-value", "empty-input"),
    screened=dict.fromkeys(
        ("unsorted-axes", "repeated-axis", "negative-axis", "axis-out-of-range"),
        SORTED_BY_THE_CONVERTER,
    ),
    rules={
        "shape": "Each dim is its size, or for a size of -1 what follows its begin.",
        "unsorted-axes": Rule("Begin i and size i apply to axis axis_[i], in any order.", CODE_ONLY),
        "negative-axis": Rule("A negative axis counts from the end.", CODE_ONLY),
        "fewer-axes": Rule(
            "Axes that are left out stay whole, or the call is refused or deferred.", "tf.slice refuses it"
        ),
        **_HIGH_RANK,
        "index-count": "There are as many sizes as begins, and no more than axes.",
        "axis-out-of-range": Rule("An axis outside the input's rank is refused.", CODE_ONLY),
        "repeated-axis": Rule("An axis that is named twice is refused.", CODE_ONLY),
        "negative-size": "A size under -1 is refused.",
        "slice-outside-input": "The slice lies within the input.",
        **INDEX_RULES,
    },
)
def slice_(call: Call) -> Sequence[Tensor]:
    x, *given = call.inputs
    call.may_refuse("rank-above-6", x.rank > _KERNEL_RANK)
    call.may_refuse("fewer-axes", given[0].size == given[1].size < x.rank)
    call.may_defer("fewer-axes", given[0].size == given[1].size < x.rank)
    begins, sizes = (integers(call, tensor) for tensor in given)
    call.require("index-count", len(begins) == len(sizes) <= x.rank)
    axes = from_start(call, call.array("axis_", len(begins)), x.rank)
    call.require("repeated-axis", len(set(axes)) == len(axes))
    call.region("negative-axis", min(call.array("axis_", len(begins)), default=0) < 0)
    call.region("unsorted-axes", axes != sorted(axes))
    dims = list(x.shape)
    for axis, begin, size in zip(axes, begins, sizes, strict=True):
        call.require("negative-size", size >= -1)
        call.require("slice-outside-input", 0 <= begin <= dims[axis] - max(size, 0))
        dims[axis] = dims[axis] - begin if size == -1 else size
    return [x.like(dims)]


@operator(
    "Crop",
    struct="CropParameter",
    inputs=2,
    exact_inputs=True,
    authority="Caffe Crop layer",
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "From the axis on, the output has the dims of the reference, input 1.",
        "dims-before-axis": "Before the axis the input's dims stay, whatever the reference has there.",
        "offset-count": "Offsets that are neither one for all cropped axes nor one for each may be refused.",
        "axis-out-of-range": "An axis outside the input's rank is refused.",
        "mixed-ranks": "The reference has the input's rank.",
        "crop-outside-input": "At its offset, the reference lies within the input.",
    },
)
def crop(call: Call) -> Sequence[Tensor]:
    x, reference = call.inputs
    axis = checked_axis(call, call.param("axis_"), x.rank)
    call.require("mixed-ranks", reference.rank == x.rank)
    count, cropped = call.param("offset_size_"), x.rank - axis
    if count == 1:
        offsets = call.array("offset_", 1) * cropped
    elif count == cropped <= _MOST_OFFSETS:
        offsets = call.array("offset_", cropped)
    else:
        call.may_refuse("offset-count", count)
        offsets = [0] * cropped
    for dim, wanted, offset in zip(x.shape[axis:], reference.shape[axis:], offsets, strict=True):
        call.require("crop-outside-input", 0 <= offset <= dim - wanted)
    kept = [
        dim if dim == other else call.decide("dims-before-axis", dim)
        for dim, other in zip(x.shape[:axis], reference.shape, strict=False)
    ]
    return [x.like((*kept, *reference.shape[axis:]))]


@operator(
    "Pad",
    struct="PadParameter",
    inputs=(2, 3),
    empty_is_valid=True,
    rewrites=("paddings_",),
    authority="mindspore.ops.Pad; numpy.pad",
    shared=("unknown-value", "dim-above-int32", "empty-input"),
    rules={
        "shape": "Each dim grows by its pair of paddings, before and after.",
        "kernel-paddings": Rule("Afterwards paddings_ holds the paddings, for the kernel.", CONVENTION),
        "negative-padding": Rule(
            "A negative padding crops as far as the dim allows, or is refused.", "ONNX Pad; numpy.pad"
        ),
        "fewer-pairs": Rule(
            "Fewer pairs than axes apply to the first axes or to the last, or are refused.", CONVENTION
        ),
        **_HIGH_RANK,
        "padding-count": "Paddings come in pairs, and there are no more pairs than axes.",
        **INDEX_RULES,
    },
)
def pad(call: Call) -> Sequence[Tensor]:
    x, given = call.inputs[:2]
    call.may_refuse("rank-above-6", x.rank > _KERNEL_RANK)
    paddings = integers(call, given)
    call.may_refuse("negative-padding", min(paddings, default=0) < 0)
    call.require("padding-count", given.size % 2 == 0 and given.size <= 2 * x.rank)
    growth = [before + after for before, after in zip(paddings[::2], paddings[1::2], strict=True)]
    unpadded = [0] * (x.rank - len(growth))
    dims = [dim + more for dim, more in zip(x.shape, growth + unpadded, strict=True)]
    call.require("negative-padding", min(dims, default=0) >= 0)
    if unpadded:
        call.may_refuse("fewer-pairs")
        call.also_allow(x.like([dim + more for dim, more in zip(x.shape, unpadded + growth, strict=True)]))
    elif not call.may_be_refused():
        call.rewrites("paddings_", [call.decide("kernel-paddings", padding) for padding in paddings])
    return [x.like(dims)]
