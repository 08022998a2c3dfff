"""Kernel cases: inference and then the kernel, on real data."""

import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from nnconform.core.case import Json, Tensor, jsonable
from nnconform.core.dtypes import DTYPES
from nnconform.oracles.kernel.formula import Formula

Array = NDArray[Any]
NUMPY_TYPES = {name: np.dtype(dtype.code) for name, dtype in DTYPES.items() if dtype.code}
MAX_THREADS = 64
MAX_INPUT_BYTES = 32 << 20
"""Of all the inputs of one call."""
MAX_OUTPUT_BYTES = 15 << 20
"""Of all its outputs."""
MOST_LISTED = 256
"""An operand with more elements is stored as its formula, if it has one."""


class Operand(Struct, eq=False, gc=False):
    """An input with its data. It is constant if the model file holds it."""

    data: Array
    dtype: str
    constant: bool = False
    format: str = "NHWC"
    origin: Formula | None = None
    """The formula that made the data, which may have been changed since."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    def as_tensor(self, with_data: bool = False) -> Tensor:
        data = tuple(self.data.ravel().tolist()) if with_data else None
        return Tensor(self.data.shape, self.dtype, self.format, data)

    def formula(self) -> Formula | None:
        """One that gives exactly the data. None if the data is short or has to be listed."""
        return self.origin.fitted_to(self.data) if self.origin and self.data.size > MOST_LISTED else None

    def to_json(self) -> Json:
        fields = self.as_tensor().to_json()
        if formula := self.formula():
            fields["formula"] = _formula_to_json(formula)
        else:
            fields["data"] = json_values(self.data)
        return fields | {"constant": True} if self.constant else fields

    def __repr__(self) -> str:
        """Tells operands apart, which NumPy's shortened and rounded text would not."""
        checksum = zlib.crc32(self.data.tobytes())
        return f"Operand({self.dtype}{list(self.shape)}, {self.constant}, {self.format}, {checksum:08x})"


class _Wishes(Struct, kw_only=True, gc=False):
    conditions: bool = False
    """Whether it is also run under the conditions of docs/kernel-conditions.md."""


class KernelCase(_Wishes, gc=False):
    op: str
    params: Json
    inputs: Sequence[Operand]
    outputs: int = 1
    threads: int = 1
    before: Sequence[Sequence[Operand]] = ()
    """The inputs that the same kernel computed on earlier."""

    def input_tensors(self) -> list[Tensor]:
        return [operand.as_tensor() for operand in self.inputs]

    def to_json(self) -> Json:
        fields: Json = {
            "op": self.op,
            "params": {name: jsonable(value) for name, value in self.params.items()},
            "inputs": [operand.to_json() for operand in self.inputs],
        }
        fields |= {name: count for name in ("outputs", "threads") if (count := getattr(self, name)) != 1}
        if self.before:
            fields["before"] = [[operand.to_json() for operand in inputs] for inputs in self.before]
        return fields | {"conditions": True} if self.conditions else fields


def _formula_to_json(formula: Formula) -> Json:
    fields: Json = {"seed": formula.seed, "low": formula.low, "high": formula.high}
    if formula.scale != 1:
        fields["scale"] = formula.scale
    if formula.runs:
        fields["runs"] = [
            [run.start, run.length, *json_values(np.asarray(run.value))] for run in formula.runs
        ]
    return fields


def json_values(array: Array) -> list[Any]:
    """The elements in order. A float has the fewest digits that give it back in its own type."""
    if array.dtype.kind != "f":
        return list(array.ravel().tolist())
    numbers = map(float, array.ravel().astype(str).tolist())
    return [number if math.isfinite(number) else str(number) for number in numbers]
