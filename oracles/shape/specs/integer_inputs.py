"""Reading shapes, axes, counts and type ids that arrive as tensors."""

from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import FLOATS, INT32_MAX, INT32_MIN, INT32S
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.rules import CONVENTION, NARROWED

NARROW_RULES: dict[str, str | Rule] = {
    "narrow-index": Rule(
        "A shape, axis or size tensor of 8 or 16 bits may be refused, but must not be read past its end.",
        CONVENTION,
    )
}
INDEX_RULES: dict[str, str | Rule] = {
    "index-dtype": Rule(
        "A shape, axis or size tensor that is not int32 may be refused, but must not be misread.",
        CONVENTION,
        screened=NARROWED,
    ),
    "index-value": Rule(
        "A shape, axis or size that int32 cannot hold exactly is refused.", CONVENTION, screened=NARROWED
    ),
    **NARROW_RULES,
}
_NARROW = frozenset({"bool", "int8", "uint8", "int16", "uint16", "float16", "bfloat16"})


def mark_narrow(call: Call, tensor: Tensor) -> None:
    """Applies NARROW_RULES."""
    call.may_refuse("narrow-index", tensor.dtype in _NARROW)


def integers(call: Call, tensor: Tensor, *, constant: bool = False) -> list[int]:
    """The values of an index tensor, under INDEX_RULES."""
    values = call.constant(tensor) if constant else call.values(tensor)
    if tensor.dtype == "int32":
        return list(values)
    call.require("index-value", all(INT32_MIN <= value <= INT32_MAX and value % 1 == 0 for value in values))
    mark_narrow(call, tensor)
    call.may_refuse("index-dtype")
    return [int(value) for value in values]


def from_start(call: Call, axes: Sequence[int], rank: int) -> list[int]:
    """The axes counted from the start, under the rule `axis-out-of-range`."""
    return [checked_axis(call, axis, rank) for axis in axes]


def with_dim(tensor: Tensor, axis: int, dim: int) -> Tensor:
    return tensor.like((*tensor.shape[:axis], dim, *tensor.shape[axis + 1 :]))


def one_integer_rules(name: str) -> dict[str, str | Rule]:
    return {
        f"empty-{name}": f"An empty {name} tensor is refused.",
        f"{name}-not-single": f"Several values for the {name} may be refused; otherwise the first counts.",
        f"float-{name}": Rule(f"A float {name} may be refused, but not misread.", CONVENTION),
        f"{name}-not-int32": Rule(
            f"Another integer type than int32 for the {name} may be refused, but not misread.", CONVENTION
        ),
        f"{name}-beyond-int32": Rule(
            f"A value for the {name} that int32 cannot hold is refused, not truncated.",
            CONVENTION,
            overflow=True,
            screened=NARROWED,
        ),
    }


def one_integer(call: Call, tensor: Tensor, name: str, *, constant: bool = True) -> int:
    """The value of an input that holds one integer, under `one_integer_rules(name)`."""
    call.require(f"empty-{name}", tensor.size)
    value = (call.constant(tensor) if constant else call.values(tensor))[0]
    call.require(f"{name}-beyond-int32", INT32_MIN <= value <= INT32_MAX)
    if tensor.dtype not in INT32S:
        call.may_refuse(f"float-{name}" if tensor.dtype in FLOATS else f"{name}-not-int32")
    call.may_refuse(f"{name}-not-single", tensor.size > 1)
    return int(value)


def checked_axis(call: Call, axis: int, rank: int) -> int:
    """The axis counted from the front, under the rule `axis-out-of-range`."""
    call.require("axis-out-of-range", -rank <= axis < rank)
    return axis % rank
