"""Reshape, Flatten and BroadcastTo."""

import math
from collections.abc import Sequence
from itertools import zip_longest

from nnconform.core.case import Tensor
from nnconform.core.dtypes import INT32_MAX, MAX_RANK
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CONVENTION
from nnconform.oracles.shape.specs.integer_inputs import INDEX_RULES, integers

_TARGET_RULES: dict[str, str | Rule] = {
    "attribute-form": Rule("With one input, the target is shape_.", CONVENTION),
    "target-not-1d": "A target that is not 1-D may be refused; otherwise it is read flat.",
    "negative-dim": "A target dim under -1 is refused.",
    **INDEX_RULES,
}


def _target(call: Call, length_field: str) -> list[int]:
    """The shape that is asked for, under _TARGET_RULES."""
    if len(call.inputs) == 1:
        call.form("attribute-form")
        call.require("rank-above-8", 0 <= call.param(length_field) <= MAX_RANK)
        return call.array("shape_", call.param(length_field))
    given = call.inputs[1]
    call.may_refuse("target-not-1d", given.rank != 1)
    target = integers(call, given)
    call.require("rank-above-8", len(target) <= MAX_RANK)
    return target


@operator(
    "Reshape",
    struct="ReshapeParameter",
    inputs=(1, 2),
    empty_is_valid=True,
    authority="ONNX Reshape; numpy.reshape",
    shared=("unknown-value", "dim-above-int32", "rank-above-8", "reuse-at-another-rank"),
    screened=dict.fromkeys(("attribute-form", "attribute-indivisible"), "The loader never fills shape_.")
    | dict.fromkeys(
        (
            "dim-above-int32/overflow",
            "huge-tensor/overflow",
            "nothing-to-copy/unstable",
            "empty-input/wrong-shape",
        ),
        "In Lite's source only the attribute form answers wrongly, and the loader never fills shape_.",
    ),
    rules={
        "shape": "The output has the target shape, in which -1 stands for what is left.",
        **_TARGET_RULES,
        "copied-dim": Rule("A 0 in the target copies the input's dim at that place.", "ONNX Reshape"),
        "nothing-to-copy": Rule("A 0 at a place past the input's rank is refused.", "ONNX Reshape"),
        "several-wildcards": "A target with more than one -1 is refused.",
        "element-count": "The target has as many elements as the input.",
        "indivisible": "With a -1, the other dims of the target divide the element count.",
        "attribute-indivisible": "With a -1 in shape_ too, the other dims divide the element count.",
        "target-above-int32": Rule(
            "A target of too many elements is refused, also where their count wraps in int32.", overflow=True
        ),
        "empty-input": "For an empty input a 0 is literal or copies a dim, and the target must be valid and "
        "empty in one of the two readings. Beside a literal 0, a -1 has no defined value.",
    },
)
def reshape(call: Call) -> Sequence[Tensor]:
    x, target = call.inputs[0], _target(call, "shape_dim_")
    if not x.size:
        return _reshape_empty(call, x, target)
    call.require("negative-dim", min(target, default=0) >= -1)
    call.require("several-wildcards", target.count(-1) <= 1)
    call.require("nothing-to-copy", 0 not in target[x.rank :])
    dims = [dim or call.decide("copied-dim", x.shape[axis]) for axis, dim in enumerate(target)]
    known = abs(math.prod(dims))
    call.require("target-above-int32", known <= max(x.size, INT32_MAX))
    if -1 in dims:
        call.require(
            "attribute-indivisible" if call.is_in("attribute-form") else "indivisible", x.size % known == 0
        )
        dims[dims.index(-1)] = x.size // known
    else:
        call.require("element-count", known == x.size)
    return [x.like(dims)]


def _reshape_empty(call: Call, x: Tensor, target: list[int]) -> Sequence[Tensor]:
    call.require("empty-input", min(target, default=0) >= -1 and target.count(-1) <= 1)
    readings = [target]
    if 0 not in target[x.rank :]:
        readings.append([dim or x.shape[axis] for axis, dim in enumerate(target)])
    answers = [x.like([max(dim, 0) for dim in dims]) for dims in readings if (0 in dims) != (-1 in dims)]
    if not answers and -1 in target:
        call.unspecified("empty-input")
    call.require("empty-input", answers)
    call.may_refuse("empty-input", len(answers) == 1)
    call.also_allow(answers[-1])
    if 0 in target:
        call.also_allow(x.like([max(dim, 0) for dim in target]))  # MindSpore makes a -1 beside a 0 another 0.
    return answers[:1]


@operator(
    "Flatten",
    struct="FlattenParameter",
    inputs=1,
    exact_inputs=True,
    empty_is_valid=True,
    authority="ONNX Flatten",
    shared=("dim-above-int32", "empty-input", "reuse-at-another-rank"),
    rules={
        "shape": "The output is 2-D: the product of the dims before the axis, and that of the rest.",
        "negative-axis": "A negative axis counts from the end.",
        "axis-at-rank": "An axis equal to the rank gives [elements, 1].",
        "scalar-input": "A scalar may be refused; otherwise it gives [1, 1].",
        "axis-out-of-range": "An axis outside [-rank, rank] is refused.",
    },
)
def flatten(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    axis = call.param("axis_")
    call.require("axis-out-of-range", abs(axis) <= x.rank)
    call.region("negative-axis", axis < 0)
    call.region("axis-at-rank", axis == x.rank > 0)
    call.may_refuse("scalar-input", x.rank == 0)
    return [x.like((math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))]


@operator(
    "BroadcastTo",
    struct="BroadcastToParameter",
    inputs=(1, 2),
    empty_is_valid=True,
    authority="mindspore.ops.broadcast_to; ONNX Expand",
    shared=("unknown-value", "rank-above-8", "empty-input", "reuse-at-another-rank"),
    unusual={"kept-dim-in-attribute": "Current exporters give the target as a tensor."},
    rules={
        "shape": "Aligned at the last axis, each dim of 1 is stretched to the target's.",
        **_TARGET_RULES,
        "two-way": Rule(
            "The target is itself broadcast where it is shorter or has a 1, or the call is refused.",
            "ONNX Expand; numpy.broadcast_to",
        ),
        "incompatible": "Two aligned dims are equal, or one of them is 1.",
        "kept-dim": "A -1 in the target keeps the input's dim.",
        "kept-dim-in-attribute": "A -1 keeps the input's dim in the attribute form too.",
        "kept-dim-at-another-rank": "Where the ranks differ, a -1 keeps the dim that it is aligned with.",
        "nothing-to-keep": "A -1 for an axis that the input lacks is refused.",
        "empty-target": "A target tensor of no values stands for the shape of a scalar.",
        "rank-8": Rule("An output of 8 dims may be refused.", CONVENTION),
    },
)
def broadcast_to(call: Call) -> Sequence[Tensor]:
    x, target = call.inputs[0], _target(call, "shape_size_")
    added = len(target) - x.rank
    call.require("negative-dim", min(target, default=0) >= -1)
    call.require("nothing-to-keep", -1 not in target[: max(added, 0)])
    if len(call.inputs) == 1:
        call.region("kept-dim-in-attribute", -1 in target)
    else:
        call.region("kept-dim-at-another-rank", -1 in target and added)
        call.region("empty-target", not target)
    pairs = list(zip_longest(x.shape[::-1], target[::-1], fillvalue=1))[::-1]
    call.require("incompatible", all(dim == 1 or wanted in (dim, 1, -1) for dim, wanted in pairs))
    call.may_refuse("rank-8", len(pairs) == MAX_RANK)
    call.may_refuse("two-way", target and (added < 0 or any(wanted == 1 != dim for dim, wanted in pairs)))
    call.may_refuse("empty-target" if len(call.inputs) > 1 else "two-way", not target and x.rank)
    if -1 in target:
        call.form("kept-dim")
    return [x.like([dim if wanted in (1, -1) else wanted for dim, wanted in pairs])]
