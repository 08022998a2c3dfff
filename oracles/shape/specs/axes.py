"""Transpose, Squeeze, Unsqueeze and ExpandDims: operators that move, drop or add axes."""

from collections.abc import Container, Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import MAX_RANK
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION
from nnconform.oracles.shape.specs.integer_inputs import INDEX_RULES, from_start, integers

_WEIGHT_QUANTIZED = 4
_DEQUANTIZED = {"dequantized": Rule("With weight quantization, the output is float32.", CODE_ONLY)}
_LAYOUT_CHANGES: dict[tuple[str, tuple[int, ...]], str] = {
    ("NCHW", (0, 2, 3, 1)): "NHWC",
    ("NHWC", (0, 3, 1, 2)): "NCHW",
}
_MOST_UNSQUEEZED = 4


def _dequantized_dtype(call: Call, x: Tensor) -> str:
    quantized = call.param("quant_type_") == _WEIGHT_QUANTIZED
    return call.decide("dequantized", "float32") if quantized else x.dtype


def _with_ones(x: Tensor, axes: Container[int], rank: int) -> list[int]:
    dims = iter(x.shape)
    return [1 if axis in axes else next(dims) for axis in range(rank)]


@operator(
    "Transpose",
    struct="TransposeParameter",
    inputs=2,
    exact_inputs=True,
    empty_is_valid=True,
    authority="mindspore.ops.transpose; numpy.transpose",
    shared=("unknown-value", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "Dim i of the output is dim perm[i] of the input.",
        "layout-change": Rule("The permutations between NCHW and NHWC change the layout tag.", CONVENTION),
        **_DEQUANTIZED,
        "negative-axis": "A negative axis counts from the end, or is refused as in ONNX.",
        "no-permutation": "An empty permutation reverses the axes, or is refused.",
        "four-axes-on-rank-3": Rule(
            "A permutation of four axes swaps the last two of a 3-D input, or is refused.", CODE_ONLY
        ),
        "permutation-not-1d": "A permutation that is not 1-D is refused or read flat.",
        "permutation-length": "The permutation has one entry for each axis.",
        "axis-out-of-range": "An axis outside the input's rank is refused.",
        "repeated-axis": "An axis that is named twice is refused.",
        **INDEX_RULES,
    },
)
def transpose(call: Call) -> Sequence[Tensor]:
    x, given = call.inputs
    call.may_refuse("permutation-not-1d", given.rank != 1)
    order = integers(call, given) if given.size else []
    layout = _LAYOUT_CHANGES.get((x.format, tuple(order))) if x.rank == 4 else None
    if not order:
        call.may_refuse("no-permutation")
        order = list(reversed(range(x.rank)))
    elif (x.rank, len(order)) == (3, 4):
        call.may_refuse("four-axes-on-rank-3")
        order = [0, 2, 1]
    call.require("permutation-length", len(order) == x.rank)
    axes = from_start(call, order, x.rank)
    call.require("repeated-axis", len(set(axes)) == x.rank)
    call.may_refuse("negative-axis", axes != order)
    tag = call.decide("layout-change", layout) if layout else ANY
    return [x.like([x.shape[axis] for axis in axes], _dequantized_dtype(call, x), tag)]


@operator(
    "Squeeze",
    struct="SqueezeParameter",
    inputs=(1, 2),
    empty_is_valid=True,
    authority="ONNX Squeeze; numpy.squeeze",
    shared=("unknown-value", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The named axes are removed.",
        "no-axes": "Without axes, every dim of 1 is removed.",
        "empty-axes": "An empty tensor of axes removes every dim of 1, or none as in NumPy.",
        "unsorted-axes": "The order of the axes does not matter.",
        "repeated-axis": "An axis that is named twice is removed once, or is refused as in NumPy.",
        "scalar-input": "Axis 0 or -1 leaves a scalar as it is, or is refused as in ONNX.",
        "more-than-8-axes": Rule("More than 8 axes are refused.", "axis_ holds 8 axes"),
        "axis-out-of-range": "An axis outside the input's rank is refused.",
        "dim-not-1": Rule(
            "An axis whose dim is not 1 stays, or is refused.",
            "mindspore.ops.squeeze keeps it; ONNX Squeeze and numpy.squeeze refuse it",
        ),
        **INDEX_RULES,
    },
)
def squeeze(call: Call) -> Sequence[Tensor]:
    x, *given = call.inputs
    count = given[0].size if given else call.param("axis_size_")
    named = integers(call, given[0], constant=True) if given else call.array("axis_", MAX_RANK)[:count]
    call.require("more-than-8-axes", 0 <= count <= MAX_RANK)
    if not named:
        call.form("empty-axes" if given else "no-axes")
        if given:
            call.also_allow(x.like())
        return [x.like([dim for dim in x.shape if dim != 1])]
    axes = from_start(call, named, x.rank or 1)
    call.may_refuse("scalar-input", x.rank == 0)
    call.region("unsorted-axes", axes != sorted(axes))
    call.may_refuse("repeated-axis", len(set(axes)) < count)
    call.may_refuse("dim-not-1", any(dim != 1 for axis, dim in enumerate(x.shape) if axis in axes))
    return [x.like([dim for axis, dim in enumerate(x.shape) if axis not in axes or dim != 1])]


@operator(
    "Unsqueeze",
    struct="UnSqueezeParameter",
    inputs=1,
    exact_inputs=True,
    empty_is_valid=True,
    authority="ONNX Unsqueeze",
    shared=("rank-above-8", "empty-input", "reuse-at-another-rank"),
    screened={"axis-count": "The loader takes the count from the list, and refuses more than 4 axes."},
    rules={
        "shape": "The output has a new dim of 1 at each axis, counted against the output's rank.",
        "unsorted-axes": "The order of the axes does not matter.",
        "no-axes": "Without axes, the call changes nothing or is refused.",
        "axis-count": Rule("A count of axes under 0 or above 4 is refused.", "dims_ holds 4 axes"),
        "axis-out-of-range": "An axis outside the output's rank is refused.",
        "repeated-axis": "An axis that is named twice is refused.",
    },
)
def unsqueeze(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    count = call.param("num_dim_")
    call.require("axis-count", 0 <= count <= _MOST_UNSQUEEZED)
    call.may_refuse("no-axes", count == 0)
    axes = from_start(call, call.array("dims_", count), x.rank + count)
    call.require("repeated-axis", len(set(axes)) == count)
    call.region("unsorted-axes", axes != sorted(axes))
    return [x.like(_with_ones(x, axes, x.rank + count))]


@operator(
    "ExpandDims",
    inputs=2,
    empty_is_valid=True,
    authority="mindspore.ops.expand_dims; numpy.expand_dims",
    shared=("unknown-value", "rank-above-8", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The output has a new dim of 1 at the axis, counted against the output's rank.",
        **_DEQUANTIZED,
        "missing-axis": "An axis tensor of no values is refused.",
        "several-axes": "Several different axes are all inserted, as in NumPy, or are refused.",
        "axis-out-of-range": "An axis outside the output's rank is refused.",
        **INDEX_RULES,
    },
)
def expand_dims(call: Call) -> Sequence[Tensor]:
    x, given = call.inputs
    call.require("missing-axis", given.size)
    call.may_refuse("several-axes", given.size > 1)
    rank = x.rank + given.size
    axes = set(from_start(call, integers(call, given, constant=True), rank))
    call.require("several-axes", len(axes) == given.size)
    return [x.like(_with_ones(x, axes, rank), _dequantized_dtype(call, x))]
