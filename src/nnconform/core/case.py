"""Cases: the plain data that generators make, specs judge and oracles run."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from msgspec import Struct

Shape = tuple[int, ...]
Json = dict[str, Any]
Place = tuple[str | int, ...]
"""The keys and indices that lead to a value in a case's JSON."""


class Tensor(Struct, frozen=True, gc=False):
    """A negative dim is unknown, and so is `data` that is None."""

    shape: Shape
    dtype: str = "float32"
    format: str = "NHWC"
    data: tuple[Any, ...] | None = None

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def like(
        self, shape: Iterable[int] | None = None, dtype: str | None = None, format: str | None = None
    ) -> "Tensor":
        """A tensor without data that differs from this one only in what is given."""
        return Tensor(
            self.shape if shape is None else tuple(shape), dtype or self.dtype, format or self.format
        )

    def to_json(self) -> Json:
        fields: Json = {"dtype": self.dtype, "shape": list(self.shape)}
        if self.format != "NHWC":
            fields["format"] = self.format
        if self.data is not None:
            fields["data"] = jsonable(self.data)
        return fields


class OutputSlot(Struct, frozen=True, gc=False):
    """What an output tensor holds before the call. A field that is None holds a sentinel."""

    shape: Shape | None = None
    dtype: str | None = None
    format: str | None = None

    def to_json(self) -> Json:
        fields = {name: getattr(self, name) for name in self.__struct_fields__}
        return {name: jsonable(value) for name, value in fields.items() if value is not None}


Inputs = Sequence[Tensor | None]


class Case(Struct, gc=False):
    """One call of an NNACL shape function. None stands for a NULL pointer."""

    op: str
    params: Json | None
    inputs: Inputs | None
    outputs: int | Sequence[OutputSlot | None] = 1
    before: Sequence[Inputs] = ()
    """The inputs of earlier calls on the same parameter struct and outputs."""

    @property
    def output_count(self) -> int:
        return self.outputs if isinstance(self.outputs, int) else len(self.outputs)

    def input_tensors(self) -> list[Tensor]:
        return [tensor for tensor in self.inputs or () if tensor]

    def to_json(self) -> Json:
        fields: Json = {
            "op": self.op,
            "params": self.params and {name: jsonable(value) for name, value in self.params.items()},
            "inputs": None if self.inputs is None else _each_to_json(self.inputs),
            "outputs": self.outputs if isinstance(self.outputs, int) else _each_to_json(self.outputs),
        }
        if self.before:
            fields["before"] = [_each_to_json(inputs) for inputs in self.before]
        return fields


class AnyCase(Protocol):
    """A case of any domain."""

    @property
    def op(self) -> str: ...

    def input_tensors(self) -> list[Tensor]:
        """For the evidence of which dtypes, ranks and sizes an operator met."""

    def to_json(self) -> Json: ...


def _each_to_json(tensors: Sequence[Tensor | OutputSlot | None]) -> list[Json | None]:
    return [None if tensor is None else tensor.to_json() for tensor in tensors]


def jsonable(value: Any) -> Any:
    """The value with lists for tuples, and "nan", "inf" and "-inf" for the floats that JSON lacks."""
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
