"""An NNRt case: a model of one operation, as its API builds it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from nnconform.core.case import Json, Shape, Tensor, jsonable

Indices = tuple[int, ...]


class NnrtTensor(Struct, frozen=True, gc=False):
    """A tensor of an NNRt model. A dtype or format that is a number lies outside its enum."""

    shape: Shape
    dtype: str | int = "float32"
    format: str | int | None = None
    type: int = 0
    """OH_NN_TensorType: 0 for an input or output, and otherwise which parameter it is."""
    data: tuple[Any, ...] | None = None
    constant: bool = False
    """Whether the model holds it, so that it is an input of the operation but not of the model."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def to_json(self) -> Json:
        optional = _given({"format": self.format, "type": self.type or None, "data": self.data})
        optional |= {"constant": True} if self.constant else {}
        return {"dtype": self.dtype, "shape": list(self.shape), **optional}


class Operands(NamedTuple):
    """An operation's tensors, by index. None stands for a NULL array."""

    inputs: Indices | None
    outputs: Indices | None
    params: Indices | None


class Step(NamedTuple):
    """One call of the probe. Build takes the case's own indices wherever it has none."""

    call: str
    inputs: Indices | None = None
    outputs: Indices | None = None
    params: Indices | None = None

    def operands(self, case: "NnrtCase") -> Operands:
        pairs = zip((self.inputs, self.outputs, self.params), case.operands, strict=True)
        return Operands(*(inherited if own is None else own for own, inherited in pairs))

    def to_json(self) -> Json | str:
        fields = _given(self._asdict())
        return fields if len(fields) > 1 else self.call


class Misuse(NamedTuple):
    """One departure from the right sequence of API calls, made at the last call of that name."""

    call: str
    how: str


class NnrtCase(Struct, gc=False):
    """An NNRt model of one operation, then any steps on a builder of its own."""

    op: str
    tensors: Sequence[NnrtTensor]
    inputs: Indices | None
    outputs: Indices | None
    params: Indices | None
    steps: Sequence[Step] = ()
    misuse: Misuse | None = None

    @property
    def operands(self) -> Operands:
        return Operands(self.inputs, self.outputs, self.params)

    def input_tensors(self) -> list[Tensor]:
        tensors = (self.tensors[index] for index in self.inputs or () if index < len(self.tensors))
        return [Tensor(tensor.shape, str(tensor.dtype)) for tensor in tensors]

    def is_constant(self, index: int) -> bool:
        return index < len(self.tensors) and self.tensors[index].constant

    @property
    def model_operands(self) -> Operands:
        inputs = self.inputs and tuple([index for index in self.inputs if not self.is_constant(index)])
        return Operands(inputs, self.outputs, self.params)

    def to_json(self) -> Json:
        fields: Json = {"op": self.op, "tensors": [tensor.to_json() for tensor in self.tensors]}
        fields |= {name: jsonable(indices) for name, indices in self.operands._asdict().items()}
        if self.steps:
            fields["steps"] = [step.to_json() for step in self.steps]
        if self.misuse:
            fields["misuse"] = self.misuse._asdict()
        return fields


def _given(fields: Json) -> Json:
    return {name: jsonable(value) for name, value in fields.items() if value is not None}
