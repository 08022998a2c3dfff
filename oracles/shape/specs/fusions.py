"""The operators that Lite's runtime fuses from a sum and its neighbours. The unfused graph defines each."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import sized
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import MANY, operator
from nnconform.oracles.shape.rules import CONVENTION, EMPTY_CONSTANT
from nnconform.oracles.shape.specs.integer_inputs import checked_axis, with_dim
from nnconform.oracles.shape.specs.training import stored_outputs

_NEVER_FUSED = Rule("A graph that the runtime's pass would not fuse may be refused.", CONVENTION)


@operator(
    "CastGatherReduceFusion",
    inputs=3,
    authority="the unfused graph: Cast, Gather, and ReduceSum over axis 1 with keep_dims",
    shared=("unknown-value", "empty-input", "rank-above-8"),
    rules={
        "shape": "The shape of the indices takes the place of the table's axis, and then dim 1 becomes 1.",
        "empty-axis": Rule("An empty axis tensor is refused.", screened=EMPTY_CONSTANT),
        "unusual-axis": "An axis that is not one int32 may be refused, but not misread.",
        "axis-out-of-range": "An axis outside the table's rank is refused.",
        "nothing-to-sum": "A gathered tensor of fewer than 2 dims, which has no axis 1, is refused.",
        "never-fused": _NEVER_FUSED,
    },
)
def cast_gather_reduce(call: Call) -> Sequence[Tensor]:
    table, indices, given = call.inputs
    call.require("empty-axis", given.size)
    call.may_refuse("unusual-axis", given.size > 1 or given.dtype != "int32")
    axis = int(checked_axis(call, call.constant(given)[0], table.rank))
    gathered = table.like(table.shape[:axis] + indices.shape + table.shape[axis + 1 :])
    call.require("nothing-to-sum", gathered.rank >= 2)
    call.may_refuse("never-fused", given.data != (0,) or indices.rank != 2)
    return [with_dim(gathered, 1, 1)]


@operator(
    "ReduceConcatFusion",
    inputs=range(1, MANY + 1),
    authority="the unfused graph: ReduceSum over axis 1 with keep_dims, and Concat along axis 2",
    shared=("empty-input", "dim-above-int32"),
    unusual="The runtime fuses only a Concat of 20 sums or more, all of one width from 16 to 128.",
    rules={
        "shape": "Inputs of [batch, any, width] give [batch, 1, the sum of the widths].",
        "summed-axis": "Dim 1 of the output is 1, however many rows the first input has.",
        "input-rank": "Inputs of fewer than 3 dims, or of different ranks, are refused.",
        "other-dims": "Inputs that differ in a dim that is neither summed nor joined are refused.",
        "mixed-dtypes": "Inputs of different types may be refused; otherwise the first decides.",
        "never-fused": _NEVER_FUSED,
    },
)
def reduce_concat(call: Call) -> Sequence[Tensor]:
    first = call.inputs[0]
    call.require("input-rank", all(3 <= each.rank == first.rank for each in call.inputs))
    call.require("other-dims", len({(each.shape[0], each.shape[3:]) for each in call.inputs}) == 1)
    call.may_refuse("mixed-dtypes", any(each.dtype != first.dtype for each in call.inputs))
    widths = [each.shape[2] for each in call.inputs]
    call.may_refuse("never-fused", first.rank != 3 or set(widths) not in ({16}, {32}, {64}, {128}))
    summed = 1 if first.shape[1] == 1 else call.decide("summed-axis", 1)
    return [first.like((first.shape[0], summed, sum(widths), *first.shape[3:]))]


@operator(
    "SplitReduceConcatFusion",
    struct="SplitParameter",
    inputs=1,
    authority="the unfused graph: Split, ReduceSum with keep_dims, and Concat, all along one axis",
    shared=("empty-input",),
    rules={
        "shape": "Each of the num_split_ pieces is summed to one row, so the axis gets that length.",
        "stored-dtype": Rule("The type is the input's, or is left as the model stores it.", CONVENTION),
        "axis-out-of-range": "An axis outside the input's rank is refused.",
        "negative-axis": "A negative axis counts from the end, or is refused.",
        "no-pieces": "A num_split_ under 1 is refused.",
        "piece-sizes": "Sizes that do not cut the axis into whole pieces may be refused before the kernel "
        "runs.",
    },
)
def split_reduce_concat(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    axis, count = checked_axis(call, call.param("split_dim_"), x.rank), call.param("num_split_")
    call.require("no-pieces", count >= 1)
    call.may_refuse("negative-axis", call.param("split_dim_") < 0)
    dim = x.shape[axis]
    sizes = call.array("split_sizes_", min(count, MANY))
    fits = min(sizes) > 0 and sum(sizes) == dim if any(sizes) else dim % count == 0
    call.may_refuse("piece-sizes", not fits)
    dtype = call.decide("stored-dtype", x.dtype, also=(sized(stored_outputs(call)[0].dtype),))
    return [with_dim(x, axis, count).like(dtype=dtype)]
