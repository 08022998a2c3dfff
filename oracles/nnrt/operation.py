"""An operation whose parameters are each sound, as a spec's function sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nnconform.oracles.nnrt.api import DYNAMIC
from nnconform.oracles.nnrt.case import NnrtTensor
from nnconform.oracles.nnrt.parameter import slug
from nnconform.oracles.nnrt.signature import Dims, Misfit, Signature
from nnconform.oracles.nnrt.stages import Checks, Primitive, PrimitiveField


class Undecided(Misfit):
    """A rule has already made the operation one that must or may be refused."""


def layout_of(tensor: NnrtTensor) -> str | int:
    return "NHWC" if tensor.format is None or tensor.format == "NONE" else tensor.format


def channels_first(shape: Sequence[Any]) -> tuple[Any, ...]:
    return shape[0], shape[3], shape[1], shape[2]


@dataclass
class Operation:
    signature: Signature
    layouts: Sequence[str]
    checks: Checks
    inputs: Sequence[NnrtTensor]
    output_count: int | None
    """None while the outputs are still to be made."""
    values: dict[str, Any]
    """Those given, and the documented defaults."""
    primitive: Primitive
    result_dtype: str = ""
    """Set by a spec whose outputs do not have the inputs' dtype."""

    @property
    def x(self) -> NnrtTensor:
        return self.inputs[0]

    @cached_property
    def dims(self) -> Dims:
        """The signature's letters. An image is read as "n h w c", whatever its layout."""
        shapes, operands = [tensor.shape for tensor in self.inputs], self.signature.inputs
        self.fits(self.signature.more_inputs or len(shapes) == len(operands))
        if self.layouts:
            self.fits(layout_of(self.x) in self.layouts and len(shapes[0]) == 4)
            if self.x.format == "NCHW":
                shapes[0] = (shapes[0][0], *shapes[0][2:], shapes[0][1])
        dims: Dims = {}
        for operand, shape in zip(operands, shapes, strict=False):
            operand.bind(shape, dims)
        return dims

    def __getitem__(self, name: str) -> Any:
        if name not in self.values:
            raise Undecided
        return self.values[name]

    def static(self, letters: str) -> list[Any]:
        """These letters' values, to calculate with."""
        values = [self.dims[letter] for letter in letters]
        self.fits(all(min(each) > 0 if isinstance(each, tuple) else each > 0 for each in values))
        return values

    def constant(self, index: int) -> tuple[int, ...]:
        """The data of an int32 input."""
        tensor = self.inputs[index]
        self.fits(tensor.data and tensor.dtype == "int32" and DYNAMIC not in tensor.shape)
        return tensor.data or ()

    def require(self, rule: str, holds: object) -> None:
        if not self.checks.require(rule, holds):
            raise Undecided

    def may_refuse(self, rule: str, applies: object) -> None:
        self.checks.may_refuse(rule, applies)
        if applies:
            raise Undecided

    def fits(self, holds: object) -> None:
        if not holds:
            raise Misfit

    def holds(self, name: str, value: Any) -> None:
        """Expects a value of a field of the primitive."""
        self.primitive[name] = PrimitiveField(value, f"primitive-{slug(name)}")
