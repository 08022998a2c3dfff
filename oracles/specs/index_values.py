"""How the layout operators read their shape, axis and size tensors."""

from collections.abc import Sequence

from nnconform.case import Tensor
from nnconform.dtypes import INT32_MAX, INT32_MIN
from nnconform.oracles.call import Call
from nnconform.oracles.rules import CONVENTION, Rule
from nnconform.oracles.specs.integer_inputs import checked_axis

INDEX_RULES: dict[str, str | Rule] = {
    "index-dtype": Rule(
        "A shape, axis or size tensor that is not int32 may be refused, but must not be misread.", CONVENTION
    ),
    "index-value": Rule("A shape, axis or size that int32 cannot hold exactly is refused.", CONVENTION),
}


def integers(call: Call, tensor: Tensor, *, constant: bool = False) -> list[int]:
    """The values of an index tensor, under INDEX_RULES."""
    values = call.constant(tensor) if constant else call.values(tensor)
    if tensor.dtype == "int32":
        return list(values)
    call.require("index-value", all(INT32_MIN <= value <= INT32_MAX and value % 1 == 0 for value in values))
    call.may_refuse("index-dtype")
    return [int(value) for value in values]


def from_start(call: Call, axes: Sequence[int], rank: int) -> list[int]:
    """The axes counted from the start, under the rule `axis-out-of-range`."""
    return [checked_axis(call, axis, rank) for axis in axes]


def with_dim(tensor: Tensor, axis: int, dim: int) -> Tensor:
    return tensor.like((*tensor.shape[:axis], dim, *tensor.shape[axis + 1 :]))
