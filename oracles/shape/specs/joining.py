"""Concat and Stack, and the operators that take a tensor apart: Unstack, Split and SplitWithOverlap."""

from collections.abc import Sequence
from itertools import accumulate

from nnconform.core.case import Tensor
from nnconform.core.dtypes import INT32_MAX, sized
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import MANY, operator
from nnconform.oracles.shape.rules import CODE_ONLY, CONVENTION
from nnconform.oracles.shape.specs.integer_inputs import INDEX_RULES, checked_axis, integers, with_dim

_ONE_OR_MORE = range(1, MANY + 1)
_MOST_OVERLAPPING_PIECES = 10
_DTYPE_RULES: dict[str, str | Rule] = {
    "mixed-dtypes": "The inputs have one element type.",
    "mixed-precision": Rule(
        "float16 beside float32, or a width-less id beside its own type, may be refused; otherwise the "
        "first input decides.",
        CONVENTION,
    ),
}


def _check_dtypes(call: Call) -> None:
    dtypes = {x.dtype for x in call.inputs}
    if len(dtypes) > 1:
        widths = set(map(sized, dtypes))
        call.require("mixed-dtypes", len(widths) == 1 or widths == {"float16", "float32"})
        call.may_refuse("mixed-precision")


@operator(
    "Concat",
    struct="ConcatParameter",
    inputs=_ONE_OR_MORE,
    empty_is_valid=True,
    authority="mindspore.ops.concat; ONNX Concat",
    shared=("dim-above-int32", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The dims along the axis add up, and the others stay.",
        "axis-out-of-range": "An axis outside the inputs' rank is refused, and so is any axis of a scalar.",
        "mixed-ranks": "The inputs have one rank.",
        "mixed-dims": "The inputs agree in every dim but that of the axis.",
        **_DTYPE_RULES,
    },
)
def concat(call: Call) -> Sequence[Tensor]:
    first = call.inputs[0]
    axis = checked_axis(call, call.param("axis_"), first.rank)
    call.require("mixed-ranks", all(x.rank == first.rank for x in call.inputs))
    call.require("mixed-dims", len({(x.shape[:axis], x.shape[axis + 1 :]) for x in call.inputs}) == 1)
    _check_dtypes(call)
    return [with_dim(first, axis, sum(x.shape[axis] for x in call.inputs))]


@operator(
    "Stack",
    struct="StackParameter",
    inputs=_ONE_OR_MORE,
    empty_is_valid=True,
    authority="mindspore.ops.stack; numpy.stack",
    shared=("rank-above-8", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The number of inputs becomes a new dim at the axis.",
        "axis-out-of-range": "An axis outside the output's rank is refused.",
        "mixed-shapes": "The inputs have one shape.",
        **_DTYPE_RULES,
    },
)
def stack(call: Call) -> Sequence[Tensor]:
    first = call.inputs[0]
    axis = checked_axis(call, call.param("axis_"), first.rank + 1)
    call.require("mixed-shapes", all(x.shape == first.shape for x in call.inputs))
    _check_dtypes(call)
    return [first.like((*first.shape[:axis], len(call.inputs), *first.shape[axis:]))]


@operator(
    "Unstack",
    struct="UnstackParameter",
    inputs=1,
    outputs=_ONE_OR_MORE,
    empty_is_valid=True,
    authority="mindspore.ops.unstack; tf.unstack",
    shared=("empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "Each output has the input's shape without the axis.",
        "axis-out-of-range": "An axis outside the input's rank is refused.",
        "piece-count": "There is one output for each index along the axis.",
    },
)
def unstack(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    axis = checked_axis(call, call.param("axis_"), x.rank)
    call.require("piece-count", call.output_count == x.shape[axis])
    return [x.like(x.shape[:axis] + x.shape[axis + 1 :])] * call.output_count


@operator(
    "Split",
    struct="SplitParameter",
    inputs=(1, 2),
    outputs=_ONE_OR_MORE,
    empty_is_valid=True,
    authority="ONNX Split; tf.split",
    shared=("unknown-value", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "Along the axis, each output has its own size, from split_sizes_ or from input 1.",
        "equal-pieces": "Without sizes, the axis is cut into equal pieces.",
        "uneven-pieces": Rule("Uneven pieces are rounded up, with a smaller last one.", "ONNX Split"),
        "empty-last-piece": "Rounded-up pieces that leave nothing for the last one may be refused.",
        "too-many-pieces": Rule("Rounded-up pieces that overrun the axis are refused.", "ONNX Split"),
        "dim-near-int32": Rule(
            "A dim just under 2^31 is cut into equal pieces like any other.", overflow=True
        ),
        "remainder": Rule("A last size of -1 stands for what is left.", "tf.split"),
        "remainder-not-last": Rule(
            "The size of -1 may stand at any place.", "mindspore.ops.SplitV; tf.split"
        ),
        "empty-sizes": Rule("An empty tensor of sizes asks for equal pieces, or is refused.", CONVENTION),
        "implied-count": Rule("num_split_ of 0 stands for the number of outputs, or is refused.", CONVENTION),
        "piece-count": "There are num_split_ outputs.",
        "size-count": "There is one size for each output.",
        "negative-size": "A negative size other than a single -1 is refused.",
        "size-sum": "The sizes add up to the dim.",
        "axis-out-of-range": "An axis outside the input's rank is refused.",
        **INDEX_RULES,
    },
)
def split(call: Call) -> Sequence[Tensor]:
    x, *given = call.inputs
    count = call.output_count
    call.require("null-argument", "split_sizes_" in call.given_params())
    call.require("piece-count", call.param("num_split_") in (0, count))
    call.may_refuse("implied-count", call.param("num_split_") == 0)
    axis = checked_axis(call, call.param("split_dim_"), x.rank)
    if given:
        sizes = integers(call, given[0])
        call.may_refuse("empty-sizes", not sizes)
    else:
        sizes = call.array("split_sizes_", count) if call.param("split_count_") else []
    dim = x.shape[axis]
    pieces = _sized_pieces(call, dim, sizes) if sizes else _equal_pieces(call, dim)
    return [with_dim(x, axis, piece) for piece in pieces]


def _equal_pieces(call: Call, dim: int) -> list[int]:
    call.form("equal-pieces")
    count = call.output_count
    piece = -(-dim // count)
    last = dim - piece * (count - 1)
    call.require("too-many-pieces", last >= 0)
    call.region("dim-near-int32", dim + count > INT32_MAX)
    call.may_refuse("empty-last-piece", piece and not last)
    if last != piece:
        call.form("uneven-pieces")
    return [piece] * (count - 1) + [last]


def _sized_pieces(call: Call, dim: int, sizes: list[int]) -> list[int]:
    call.require("size-count", len(sizes) == call.output_count)
    call.require("negative-size", min(sizes) >= -1 and sizes.count(-1) <= 1)
    left = dim - sum(size for size in sizes if size > 0)
    call.require("size-sum", left >= 0 if -1 in sizes else left == 0)
    call.region("remainder-not-last", -1 in sizes[:-1])
    if sizes[-1] == -1:
        call.form("remainder")
    return [left if size == -1 else size for size in sizes]


@operator(
    "SplitWithOverlap",
    struct="SplitWithOverlapParameter",
    inputs=1,
    outputs=_ONE_OR_MORE,
    authority=CODE_ONLY,
    shared=("empty-input",),
    screened={"more-than-10-pieces": "The loader refuses more than 10 pieces."},
    rules={
        "shape": "The axis is cut in the proportions of ratio_, with each border rounded up; a piece then "
        "grows by its extend_top_ and extend_bottom_.",
        "one-piece": "A single piece may be refused.",
        "8-to-10-pieces": "As many pieces as the parameter holds follow the same formula, or are refused.",
        "negative-axis": "A negative axis counts from the end, or is refused.",
        "borders-above-int32": Rule(
            "A dim whose product with the ratios exceeds int32 may be refused; its borders are still exact.",
            overflow=True,
        ),
        "piece-count": "There are num_split_ outputs.",
        "more-than-10-pieces": "More pieces than the parameter holds are refused.",
        "axis-out-of-range": "An axis outside the input's rank is refused.",
        "bad-ratio": "No ratio is negative, and not all are 0.",
        "piece-outside-input": "Each extended piece lies within the input, from which the kernel copies it.",
    },
)
def split_with_overlap(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    count = call.output_count
    call.require("piece-count", call.param("num_split_") == count)
    call.require("more-than-10-pieces", count <= _MOST_OVERLAPPING_PIECES)
    call.may_refuse("8-to-10-pieces", count >= 8)
    call.may_refuse("one-piece", count == 1)
    axis = checked_axis(call, call.param("split_dim_"), x.rank)
    call.may_refuse("negative-axis", call.param("split_dim_") < 0)
    ratios, dim = call.array("ratio_", count), x.shape[axis]
    total = sum(ratios)
    call.require("bad-ratio", min(ratios) >= 0 and total)
    call.may_refuse("borders-above-int32", (dim + 1) * total > INT32_MAX)
    borders = [-(-dim * share // total) for share in accumulate(ratios, initial=0)]
    tops, bottoms = call.array("extend_top_", count), call.array("extend_bottom_", count)
    spans = [(borders[i] - tops[i], borders[i + 1] + bottoms[i]) for i in range(count)]
    call.require("piece-outside-input", all(0 <= start <= end <= dim for start, end in spans))
    return [with_dim(x, axis, end - start) for start, end in spans]
