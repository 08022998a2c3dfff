"""Slice, StridedSlice, Crop and Pad: kernels that move the borders of a tensor."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.shape.rules import CONVENTION
from nnconform.oracles.shape.specs.slicing import SORTED_BY_THE_CONVERTER
from nnconform.oracles.shape.specs.strided_slice import MASKS

_CONSTANT, _REFLECT, _SYMMETRIC = range(3)


@kernel(
    "SliceFusion",
    shape="Slice",
    dtypes="float32 int32 float16",
    authority="tf.slice; ONNX Slice",
    copies=True,
    shared=("empty-tensor",),
    rules={
        "values": "The output is the block that starts at the begins.",
        "unsorted-axes": Rule(
            "Begin i applies to axis axis_[i], in any order.", screened=SORTED_BY_THE_CONVERTER
        ),
    },
)
def slice_(call: KernelCall, x: Array, begins: Array, sizes: Array) -> Array:
    axes = [axis % x.ndim for axis in call.array("axis_", begins.size)]
    call.unusual("unsorted-axes", axes != list(range(len(axes))))
    starts = dict(zip(axes, begins.ravel().tolist(), strict=True))
    return _block(x, [starts.get(axis, 0) for axis in range(x.ndim)], call)


def _window(starts: Sequence[int], dims: Sequence[int]) -> Any:
    """An index. Its ellipsis keeps a scalar an array."""
    return ..., *(slice(start, start + dim) for start, dim in zip(starts, dims, strict=True))


def _block(x: Array, starts: list[int], call: KernelCall) -> Array:
    return np.asarray(x[_window(starts, call.shape)])


@kernel(
    "Crop",
    shape="Crop",
    dtypes="float32 int32 float16",
    authority="Caffe Crop layer",
    copies=True,
    rules={
        "values": "From the axis on, the output is the block that starts at the offsets.",
        "one-offset": "A single offset holds for every cropped axis.",
        "negative-axis": "A negative axis counts from the end.",
        "not-4d": "An input that is not 4-D is cropped like any other. A vector may be refused.",
    },
)
def crop(call: KernelCall, x: Array, reference: Array) -> Array:
    axis, count = call.param("axis_") % x.ndim, call.param("offset_size_")
    cropped = x.ndim - axis
    if count not in (0, 1, cropped):
        raise ValueError("no authority says which axes these offsets are for")
    offsets = (
        call.array("offset_", 1) * cropped if count == 1 else call.array("offset_", cropped if count else 0)
    )
    call.region("not-4d", x.ndim != 4)
    if x.ndim < 2:
        call.may_always_refuse()
    call.region("negative-axis", call.param("axis_") < 0)
    call.region("one-offset", count == 1 < cropped)
    return _block(x, [0] * (x.ndim - len(offsets)) + offsets, call)


@kernel(
    "StridedSlice",
    shape="StridedSlice",
    dtypes="float32 int32 int8 int64 bool float16",
    authority="NumPy indexing; tf.strided_slice",
    copies=True,
    shared=("empty-tensor",),
    rules={
        "values": "The output is x[begin:end:stride, ...] under the five masks.",
        "attribute-form": Rule("With one input, the struct holds the indices.", CONVENTION),
        "onnx-form": Rule("Five inputs are the data, starts, ends, axes and steps.", "ONNX Slice"),
        "reversed": "A negative stride walks its axis backwards.",
        "new-axis": "A new axis takes no axis of the input, so that the later indices move on by one.",
        "ellipsis": "An ellipsis stands for all axes that no other index takes.",
        "bound-outside-dim": "A begin or end outside the dim is clamped to it.",
    },
)
def strided_slice(call: KernelCall, x: Array, *given: Array) -> Array:
    lists = [each.ravel().tolist() for each in given]
    if not given:
        call.form("attribute-form")
        lists = [call.array(name, x.ndim) for name in ("begins_", "ends_", "strides_")]
    begins, ends, *rest = lists
    strides = (rest[-1] if rest else []) or [1] * len(begins)
    entries = list(zip(begins, ends, strides, strict=True))
    if len(rest) == 2:
        call.form("onnx-form")
        by_axis = dict(zip([axis % x.ndim for axis in rest[0] or range(len(begins))], entries, strict=True))
        index: list[Any] = [
            slice(*by_axis[axis]) if axis in by_axis else slice(None) for axis in range(x.ndim)
        ]
    else:
        index = _masked_index(call, entries, masks_single=False)
        # TensorFlow ignores the begin mask of a single index, and TensorFlow Lite obeys it.
        if call.param("begins_mask_") & call.param("shrinkAxisMask_"):
            call.also_right(x[*_masked_index(call, entries, masks_single=True)])
    call.region("ellipsis", ... in index)
    call.region("new-axis", None in index)
    call.region("reversed", any(isinstance(each, slice) and (each.step or 1) < 0 for each in index))
    call.region("bound-outside-dim", _is_clamped(index, x.shape))
    return np.asarray(x[tuple(index)])


def _masked_index(call: KernelCall, entries: list[tuple[int, int, int]], masks_single: bool) -> list[Any]:
    index: list[Any] = []
    masks = [call.param(mask) for mask in MASKS]
    for place, (begin, end, stride) in enumerate(entries):
        open_begin, open_end, ellipsis, new, single = (mask >> place & 1 for mask in masks)
        if ellipsis or new:
            index.append(... if ellipsis else None)
        elif single:
            index.append(0 if open_begin and masks_single else begin)
        else:
            index.append(slice(None if open_begin else begin, None if open_end else end, stride))
    return index


def _is_clamped(index: list[Any], dims: tuple[int, ...]) -> bool:
    taking = [each for each in index if each is not None]
    if ... in taking:
        at = taking.index(...)
        taking[at : at + 1] = [0] * (len(dims) - len(taking) + 1)
    slices = [(each, dim) for each, dim in zip(taking, dims, strict=False) if isinstance(each, slice)]
    return any(
        not (-dim <= (each.start or 0) < max(dim, 1) and -dim - 1 <= (each.stop or 0) <= dim)
        for each, dim in slices
    )


@kernel(
    "PadFusion",
    shape="Pad",
    dtypes="float32 float16",
    authority="numpy.pad; ONNX Pad",
    copies=True,
    shared=("empty-tensor",),
    rules={
        "values": "The new elements hold input 2 if there is one, and else constant_value_. A negative "
        "padding crops.",
        "small-constant": "A pad value close to 0 is written as it is.",
        "reflect": "In mode 1 the new elements mirror the input, without its border.",
        "symmetric": "In mode 2 the new elements mirror the input with its border.",
        "wide-mirror": Rule(
            "A mirror that is wider than its axis repeats, or is refused.", "numpy.pad; tf.pad refuses it"
        ),
    },
)
def pad(call: KernelCall, x: Array, paddings: Array, value: Array | None = None) -> Array:
    pairs, mode = paddings.reshape(-1, 2).tolist(), call.param("pad_mode_")
    if len(pairs) != x.ndim or mode not in (_CONSTANT, _REFLECT, _SYMMETRIC):
        raise ValueError("no authority defines it")
    widths = [(max(before, 0), max(after, 0)) for before, after in pairs]
    if mode == _CONSTANT:
        constant = call.param("constant_value_") if value is None else value.flat[0]
        call.unusual("small-constant", 0 < abs(constant) < 1e-3)
        padded = np.full(
            [dim + sum(width) for dim, width in zip(x.shape, widths, strict=True)], constant, x.dtype
        )
        padded[_window([before for before, _ in widths], x.shape)] = x
    else:
        call.form("reflect" if mode == _REFLECT else "symmetric")
        spare = [dim - (mode == _REFLECT) for dim in x.shape]
        call.may_refuse(
            "wide-mirror", any(max(w) > max(most, 0) for w, most in zip(widths, spare, strict=True))
        )
        padded = np.pad(x, widths, "reflect" if mode == _REFLECT else "symmetric") if widths else x
    return _block(padded, [max(-before, 0) for before, _ in pairs], call)
