"""Reading an axis, a count or a type id that arrives as a tensor."""

from nnconform.case import Tensor
from nnconform.dtypes import FLOATS, INT32_MAX, INT32_MIN, INT32S
from nnconform.oracles.call import Call
from nnconform.oracles.rules import CONVENTION, Rule


def one_integer_rules(name: str) -> dict[str, str | Rule]:
    return {
        f"empty-{name}": f"An empty {name} tensor is refused.",
        f"{name}-not-single": f"Several values for the {name} may be refused; otherwise the first counts.",
        f"float-{name}": Rule(f"A float {name} may be refused, but not misread.", CONVENTION),
        f"{name}-not-int32": Rule(
            f"Another integer type than int32 for the {name} may be refused, but not misread.", CONVENTION
        ),
        f"{name}-beyond-int32": Rule(
            f"A value for the {name} that int32 cannot hold is refused, not truncated.", CONVENTION, True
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
