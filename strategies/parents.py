"""Decides which numbers of generated cases the runner may mutate, and within which bounds."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from nnconform.core.case import AnyCase, Place, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.oracles.native.comparison import MOST_NUMBERS, NO_TENSOR, Number, Parent
from nnconform.strategies.parameter_roles import ParameterRoles

_SMALL = 8
"""A number that is never drawn larger than this is likely an axis or a count."""
_HIGHEST_IF_SMALL = 32
_MOST_DERIVED = 12
_DIM: Place = ("shape",)


class _Bounds(NamedTuple):
    lowest: int
    highest: int
    role: int
    is_size: bool


class ParentMaker:
    def __init__(self, drawn: Sequence[Mapping[Place, int]], roles: ParameterRoles, highest: int) -> None:
        """`drawn` has the numbers of some valid cases. Mutants keep to the sign that those have."""
        by_place: dict[Place, list[int]] = defaultdict(list)
        for numbers in drawn:
            for place, value in numbers.items():
                by_place[place].append(value)
        by_role: dict[Place, list[int]] = defaultdict(list)
        for place, values in by_place.items():
            if len(place) > 2 or roles.is_size(str(place[1])):
                by_role[_role(place)] += values
        bounds = {
            role: _bounds(values, number, highest, is_dim=role == _DIM)
            for number, (role, values) in enumerate(by_role.items())
        }
        self._bounds = {place: bounds[_role(place)] for place in by_place if _role(place) in bounds}

    def parent(self, case: AnyCase, numbers: Mapping[Place, int], outputs: Sequence[Tensor]) -> Parent:
        sizes: dict[Place, Number] = {}
        others: dict[Place, Number] = {}
        for place, value in numbers.items():
            if (bounds := self._bounds.get(place)) and abs(value) <= INT32_MAX:
                lowest, highest, role, is_size = bounds
                tensor = int(place[1]) if place[-2] == "shape" else NO_TENSOR
                (sizes if is_size else others)[place] = (value, lowest, highest, tensor, role)
                if len(sizes) + len(others) == MOST_NUMBERS:
                    break
        return Parent(sizes | others, len(sizes), _derived(case, outputs, set(numbers.values())))


def _role(place: Place) -> Place:
    """All dims are alike, and so are the entries of one list."""
    if place[-2] == "shape":
        return _DIM
    return place[:-1] if isinstance(place[-1], int) else place


def _bounds(values: Sequence[int], role: int, highest: int, *, is_dim: bool) -> _Bounds:
    least, most = min(values), max(values)
    if is_dim:
        return _Bounds(1, highest, role, is_size=True)
    if least >= -_SMALL and most <= _SMALL:
        return _Bounds(min(least, 1), _HIGHEST_IF_SMALL, role, is_size=False)
    return _Bounds(min(least, 1) if least >= -_SMALL else -highest, highest, role, is_size=True)


def _derived(case: AnyCase, outputs: Sequence[Tensor], given: Collection[int]) -> list[int]:
    counts = [math.prod(tensor.shape) for tensor in (*case.input_tensors()[:1], *outputs[:1])]
    dims = [dim for tensor in outputs[:2] for dim in tensor.shape if dim not in given]
    return [each for each in dict.fromkeys(counts + dims) if 0 < each <= INT32_MAX][:_MOST_DERIVED]
