"""What the losses, gradients and optimisers ask of their operands."""

from collections.abc import Sequence

from nnconform.core.case import Shape, Tensor
from nnconform.core.dtypes import INT32S, INTEGERS, sized
from nnconform.core.expectation import ANY
from nnconform.core.operator import Rule
from nnconform.core.outcome import UNSET, UNSET_DIM
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.rules import CONVENTION, NARROWED

Rules = dict[str, str | Rule]

FLOAT_RULES: Rules = {
    "other-dtype": Rule("Operands that are not all float32 or all float16 may be refused.", CONVENTION)
}
RESHAPED_RULES: Rules = {
    "reshaped-operand": Rule(
        "An operand with the right number of elements in another shape may be refused.", CONVENTION
    )
}
SHAPE_OPERAND_RULES: Rules = {
    "malformed-shape": "A shape operand that is not a vector of integers, none negative, is refused.",
    "not-int32": Rule(
        "Integers other than int32 may be refused, but must not be misread.", CONVENTION, screened=NARROWED
    ),
}


def prefer_floats(call: Call, *operands: Tensor) -> None:
    """Applies FLOAT_RULES."""
    dtypes = {operand.dtype for operand in operands}
    call.may_refuse("other-dtype", dtypes not in ({"float32"}, {"float16"}))


def either_dtype(call: Call, rule: str, first: Tensor, second: Tensor) -> str:
    return call.decide(rule, sized(first.dtype), also=(sized(second.dtype),))


def require_elements(call: Call, rule: str, shape: Shape, *operands: Tensor) -> None:
    """Kernels read these operands flat, so only their size is binding. Applies RESHAPED_RULES."""
    if any(operand.shape != shape for operand in operands):
        size = Tensor(shape).size
        call.require(rule, all(operand.size == size for operand in operands))
        call.may_refuse("reshaped-operand")


def shape_operand(call: Call, operand: Tensor) -> Shape:
    """The shape that a constant input spells out, under SHAPE_OPERAND_RULES."""
    call.require("malformed-shape", operand.rank == 1 and operand.dtype in INTEGERS)
    dims = call.constant(operand)
    if min(dims, default=0) < 0:
        # A negative dim may stand for one that is not known yet.
        call.may_defer("malformed-shape")
        call.refuse("malformed-shape")
    call.may_refuse("not-int32", operand.dtype not in INT32S)
    return dims


def layout(source: Tensor, *peers: Tensor) -> str:
    """The layout tag of a result shaped like `source`. It means nothing below rank 3 or in a mixture."""
    return source.format if source.rank > 2 and all(peer.format == source.format for peer in peers) else ANY


def shaped_like(source: Tensor, *peers: Tensor) -> Tensor:
    return source.like(format=layout(source, *peers))


def stored_outputs(call: Call) -> list[Tensor]:
    """The outputs as they were before the call. In the runtime, that is as the model file stores them."""
    return [
        Tensor((UNSET_DIM,) if slot.shape is None else slot.shape, slot.dtype or UNSET, slot.format or UNSET)
        for slot in call.outputs_before()
    ]


def one_value(call: Call, dtype: str) -> Sequence[Tensor]:
    """A sole output of one element: a scalar as in MindSpore, or [1] as Lite stores scalars."""
    call.also_allow(Tensor((1,), dtype, ANY))
    return [Tensor((), dtype, ANY)]
