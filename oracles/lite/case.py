"""Lite cases: a model of one node, and the inputs that it predicts on."""

from collections.abc import Sequence

from msgspec import Struct

from nnconform.core.case import Json
from nnconform.oracles.kernel.case import KernelCase, Operand

Quant = tuple[tuple[float, int], ...]
"""A scale and a zero point for the whole tensor, or for each channel. Empty if it is not quantised."""


class QuantisedOperand(Operand, eq=False, gc=False):
    quant: Quant = ()

    def to_json(self) -> Json:
        return super().to_json() | {"quant": [list(pair) for pair in self.quant]}

    def __repr__(self) -> str:
        return f"{super().__repr__()}{self.quant}"


def quant_of(operand: Operand) -> Quant:
    return operand.quant if isinstance(operand, QuantisedOperand) else ()


class OutputType(Struct, frozen=True, gc=False):
    """What the model file says of an output."""

    dtype: str
    quant: Quant = ()

    def to_json(self) -> Json:
        fields: Json = {"dtype": self.dtype}
        return fields | {"quant": [list(pair) for pair in self.quant]} if self.quant else fields


class LiteCase(KernelCase, gc=False):
    """`params` are the fields of the operator's table in the schema, with enums by name."""

    output_types: Sequence[OutputType] = ()
    """One for each output. Without them, the file has the types that the spec gives."""
    dynamic: bool = False
    """Whether the model that makes the earlier predictions has -1 for each dim that varies."""

    def to_json(self) -> Json:
        fields = super().to_json()
        if self.output_types:
            fields["outputs"] = [each.to_json() for each in self.output_types]
        return fields | {"dynamic": True} if self.dynamic and self.before else fields
