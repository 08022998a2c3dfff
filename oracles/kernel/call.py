"""The vocabulary in which a kernel's spec is written."""

from collections.abc import Sequence
from typing import Any

from nnconform.core.case import Shape, Tensor
from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.shape.call import Call


class KernelCall(Call):
    """A case that the shape spec accepts. `inputs` has no data, which the spec gets as its arguments.

    `param`, `array`, `form`, `region`, `may_refuse`, `require` and `unspecified` are as for a shape spec.
    """

    __slots__ = ("_case", "is_unusual", "other_answers", "shapes")

    def __init__(self, case: KernelCase, inputs: Sequence[Tensor], shapes: Sequence[Shape]) -> None:
        super().__init__(inputs, case.params, case.outputs)
        self._case = case
        self.shapes = shapes
        """The outputs' shapes by the shape spec, if there is one and it knows them."""
        self.other_answers: list[Sequence[Any]] = []
        self.is_unusual = False
        self.form("values")

    @property
    def shape(self) -> Shape:
        return self.shapes[0]

    @property
    def dtype(self) -> str:
        """The type of input 0."""
        return self.inputs[0].dtype

    @property
    def threads(self) -> int:
        return self._case.threads

    def is_constant(self, index: int) -> bool:
        return self._case.inputs[index].constant

    def unusual(self, rule: str, inside: object = True) -> None:
        """A region of valid input that models seldom hold, so that a fault there ranks lower."""
        self.region(rule, inside)
        self.is_unusual |= bool(inside)

    def also_right(self, *outputs: Any) -> None:
        """Another whole answer that is right, where the authorities disagree."""
        self.other_answers.append(outputs)
