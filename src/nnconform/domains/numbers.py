"""Where a case's JSON holds its numbers, for the shrinker to lower and for guided search to mutate."""

import math
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

from nnconform.core.case import Json, Place
from nnconform.strategies.numbers import Change, Number, value_at, with_value

_MOST_VALUES = 12
"""Of one tensor's data that count as numbers of the case."""
_MOST_ELEMENTS = 1 << 16


class CaseNumbers:
    """For cases with tensors of `shape` and `data`, named `params`, and perhaps extras such as `threads`."""

    def of(self, case: Json) -> dict[Place, Number]:
        """Dims, parameters and values. Not counts of outputs, nor the indices that tie a model together."""
        return dict(_numbers_in(case, (), inside=False))

    def is_dim(self, place: Place) -> bool:
        return len(place) > 1 and place[-2] == "shape"

    def parameters(self, case: Json) -> Json:
        params = case.get("params")
        return params if isinstance(params, dict) else {}

    def parameter_at(self, place: Place) -> str | None:
        """The name of the scalar parameter that lies there, if one does."""
        return str(place[1]) if place[0] == "params" and len(place) == 2 else None

    def without_parameter(self, case: Json, name: str) -> Json:
        return case | {"params": {other: value for other, value in case["params"].items() if other != name}}

    def without_extras(self, case: Json) -> Iterator[Json]:
        """Variants that make the same call in a plainer way."""
        for extra in ("before", "conditions"):
            if extra in case:
                yield {name: value for name, value in case.items() if name != extra}
        for threads in range(1, case.get("threads", 1)):
            yield case | {"threads": threads}

    def changed(self, case: Json, change: Change) -> Json:
        """A copy with other numbers. A tensor whose dims change repeats or drops values to fit.

        Raises ValueError if that would take very many values.
        """
        for place, number in change.items():
            case = with_value(case, place, number)
        for tensor_place in {place[:-2] for place in change if self.is_dim(place)}:
            tensor = value_at(case, tensor_place)
            data, size = tensor.get("data"), math.prod(tensor["shape"])
            if isinstance(data, list) and len(data) != size:
                if not 0 <= size <= _MOST_ELEMENTS:
                    raise ValueError("too many values")
                case = with_value(case, (*tensor_place, "data"), list(islice(cycle(data or [1]), size)))
        return case


def _numbers_in(value: Any, place: Place, inside: bool) -> Iterator[tuple[Place, Number]]:
    if isinstance(value, dict):
        for key, item in value.items():
            holds_numbers = key in ("shape", "data") or (key == "params" and isinstance(item, dict))
            yield from _numbers_in(item, (*place, key), inside or holds_numbers)
    elif isinstance(value, list):
        for index, item in enumerate(value[:_MOST_VALUES] if place[-1] == "data" else value):
            yield from _numbers_in(item, (*place, index), inside)
    elif inside and type(value) in (int, float):
        yield place, value
