"""Tells codes, and the lengths of lists, from sizes, by what a generator gives each parameter.

A loader writes no unknown code, and no length other than that of its list, so no mutant may.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from nnconform.core.case import Json

_CODE = re.compile("mode|type|method|format|num|flag|mask", re.IGNORECASE)
_FEW_VALUES = 12


class ParameterRoles:
    def __init__(self, drawn: Iterable[Json] = ()) -> None:
        """From the parameters of some generated cases."""
        self._values: dict[str, set[object]] = defaultdict(set)
        given: Counter[str] = Counter()
        as_length: Counter[str] = Counter()
        for params in drawn:
            lengths = {len(value) for value in params.values() if isinstance(value, list | tuple)}
            for name, value in params.items():
                if not isinstance(value, list | tuple):
                    self._values[name].add(value)
                    given[name] += 1
                    as_length[name] += value in lengths
        self._lengths = {name for name, count in as_length.items() if 2 * count > given[name]}

    def is_size(self, name: str) -> bool:
        """Whether a scalar parameter may hold numbers that were never drawn."""
        drawn = self._values[name]
        is_code = drawn <= {0, 1} or (_CODE.search(name) and len(drawn) <= _FEW_VALUES)
        return not is_code and name not in self._lengths

    def may_hold(self, name: str, number: float) -> bool:
        return self.is_size(name) or (name not in self._lengths and number in self._values[name])
