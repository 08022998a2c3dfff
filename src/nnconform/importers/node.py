"""An ONNX node with the values that it met, and the calls of NNACL that stand for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import onnx

from nnconform.core.case import Json
from nnconform.core.dtypes import DTYPES, INT32_MAX, INT32_MIN, MAX_RANK
from nnconform.importers.made_up import Array

_NARROWED = {"int64": "int32", "float64": "float32"}


class NotChecked(Exception):
    """The message says why, in a phrase that fits after "not checked:"."""


@dataclass(frozen=True)
class Operand:
    """A tensor as ONNX has it. `array` may be a view, so that a change of layout copies nothing."""

    array: Array
    constant: bool = False
    """Whether the converted model holds it: it is a weight, or is computed from weights alone."""
    format: str = "NHWC"
    decides_shape: bool = False
    """Whether the shape function reads its data."""
    must_have_data: bool = False
    """Whether the shape function only asks that there is some."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def rank(self) -> int:
        return self.array.ndim

    @property
    def dtype(self) -> str:
        """In the converted model."""
        return _NARROWED.get(self.array.dtype.name, self.array.dtype.name)

    @property
    def kernel_dtype(self) -> str:
        """Lite asks for the float32 kernel unless the CPU's float16 is switched on."""
        return "float32" if self.dtype == "float16" else self.dtype

    @property
    def kernel_bytes(self) -> int:
        return self.array.size * np.dtype(self.kernel_dtype).itemsize

    def narrowed(self) -> Array:
        """The data in the converted model. Lite saturates, which keeps a Slice's "to the end" meaning."""
        if self.array.dtype == np.int64:
            return np.asarray(np.clip(self.array, INT32_MIN, INT32_MAX), np.int32)
        with np.errstate(over="ignore"):
            return np.asarray(self.array, self.dtype)

    def holding(self, values: Any) -> "Operand":
        return replace(self, array=np.asarray(values))

    def read(self) -> "Operand":
        return replace(self, decides_shape=True)

    def present(self) -> "Operand":
        return replace(self, must_have_data=True)

    def channels_last(self) -> "Operand":
        return self.holding(np.moveaxis(self.array, 1, -1)) if self.rank > 2 else self

    def tagged(self, format: str) -> "Operand":
        return replace(self, format=format)


def constant(values: Any, dtype: Any = np.int64) -> Operand:
    """An attribute that the converter turns into an input."""
    return Operand(np.asarray(values, dtype), constant=True, decides_shape=True)


def aligned(array: Array, rank: int, axis: int) -> Array:
    """Before opset 7, a second operand could start at any axis of the first. This one broadcasts alike."""
    return array.reshape(array.shape + (1,) * (rank - axis % max(rank, 1) - array.ndim))


class Operator(NamedTuple):
    type: str
    """The name in NNACL's PrimType enum, which is also that of its kernel."""
    shape_function: str


@dataclass
class Call:
    inputs: Sequence[Operand]
    outputs: Sequence[Operand | None]
    """ONNX's answer in NNACL's layout. None is an output that the node does not ask for."""
    params: Json = field(default_factory=dict)
    kernel_params: Json = field(default_factory=dict)
    """Fields that the kernel's struct has and the shape function's lacks."""
    operator: Operator | None = None
    """If it is not the one in the table."""
    sized_by_kernel: bool = False
    """Whether the output's shape depends on data, so that the shape function has to defer."""
    no_kernel: str = ""
    """Why the values cannot be checked, if they cannot."""


class Lack(NamedTuple):
    """An attribute that NNACL has no field for, and that changes this node's answer."""

    attribute: str
    effect: str
    workaround: str
    is_misread: bool = False
    """True if NNACL could be told, and the converter tells it something else."""


@dataclass
class Node:
    proto: onnx.NodeProto
    opset: int
    given: Sequence[Any]
    """An Operand for each input, None for an omitted one, and anything else for a sequence or a map."""
    answers: Sequence[Any]
    """Likewise for the outputs. One that nothing uses may be None."""
    lacking: list[Lack] = field(default_factory=list)

    @cached_property
    def _attributes(self) -> Json:
        return attributes_of(self.proto)

    def attribute(self, name: str, default: Any = None) -> Any:
        return self._attributes.get(name, default)

    @property
    def inputs(self) -> list[Operand]:
        return [_usable(each) for each in self.given if each is not None]

    @property
    def x(self) -> Operand:
        return _usable(self.given[0])

    @property
    def y(self) -> Operand:
        return _usable(self.answers[0])

    def input(self, index: int) -> Operand | None:
        return _optional(self.given, index)

    def output(self, index: int) -> Operand | None:
        return _optional(self.answers, index)

    def setting(self, name: str, index: int, dtype: Any = np.int64) -> Operand | None:
        """What older opsets have as an attribute, and newer ones as an input."""
        if name in self._attributes:
            return constant(self._attributes[name], dtype)
        given = self.input(index)
        return given and given.read()

    def misreads(self, attribute: str, matters: object, effect: str, workaround: str = "") -> None:
        if matters:
            self.lacking.append(Lack(attribute, effect, workaround, is_misread=True))

    def lacks(self, attribute: str, matters: object, effect: str, workaround: str = "") -> None:
        if matters:
            self.lacking.append(Lack(attribute, effect, workaround))


def attributes_of(node: onnx.NodeProto) -> Json:
    values = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    return {
        name: each.decode(errors="replace") if isinstance(each, bytes) else each
        for name, each in values.items()
    }


def _optional(values: Sequence[Any], index: int) -> Operand | None:
    return _usable(values[index]) if index < len(values) and values[index] is not None else None


def _usable(value: object) -> Operand:
    if not isinstance(value, Operand):
        raise NotChecked("it takes or gives a value that is not a tensor")
    if value.dtype not in DTYPES or not DTYPES[value.dtype].code:
        name = "string" if value.array.dtype.kind in "OUS" else value.dtype
        raise NotChecked(f"a case cannot hold a tensor of {name}")
    if value.rank > MAX_RANK or max(value.shape, default=0) > INT32_MAX:
        raise NotChecked(f"NNACL's tensors hold at most {MAX_RANK} dims of int32")
    return value
