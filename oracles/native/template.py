"""An encoded case, with the places at which the runner may change its integers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from nnconform.core.case import Json, Place, Tensor
from nnconform.oracles.native.process import Job

TENSOR_HEADER_SIZE = 16
"""Of what comes before an encoded tensor's dims."""
_MOST_OF_A_LIST = 12

Slot = tuple[int, int, int]
"""An integer's value, and its offset and size in the encoded case."""


class Template(NamedTuple):
    encoded: bytes
    slots: dict[Place, Slot]
    details: bytes
    """What else the runner needs to know, to call this kind of function on a mutant."""


class Mutable(Protocol):
    """One operator of one running library, whose cases the runner can mutate."""

    @property
    def job(self) -> Job: ...

    @property
    def highest(self) -> int:
        """The largest number that is worth trying."""

    @property
    def mutants_per_case(self) -> int:
        """For each generated case. They take less than half as long as it does."""

    def suits(self, case: Any) -> bool:
        """Whether a valid case is small and plain enough to be mutated."""

    def may_be_slow(self, case: Any, outputs: Sequence[Tensor]) -> bool:
        """Whether a mutant may ask for so much work that a slow build only seems to hang."""

    def parameters(self, case: Any) -> Json: ...

    def template(self, case: Any) -> Template:
        """Without the case's earlier calls. Raises BadParameter."""

    def mutant(self, case: Any, change: Mapping[Place, int]) -> Any:
        """The case that the runner makes of the template with these numbers."""


def list_slots(place: Place, values: Sequence[int], offset: int, size: int) -> dict[Place, Slot]:
    return {
        (*place, index): (value, offset + index * size, size)
        for index, value in enumerate(values[:_MOST_OF_A_LIST])
    }


def changed_list(place: Place, values: Sequence[int], change: Mapping[Place, int]) -> list[int]:
    return [change.get((*place, index), value) for index, value in enumerate(values)]


def changed_params(params: Mapping[str, Any], change: Mapping[Place, int]) -> dict[str, Any]:
    return {
        name: changed_list(("params", name), value, change)
        if isinstance(value, list | tuple)
        else change.get(("params", name), value)
        for name, value in params.items()
    }
