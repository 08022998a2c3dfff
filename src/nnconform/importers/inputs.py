"""The runs of a model: on the user's inputs, and on made-up ones at a spread of sizes."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from nnconform.core.errors import CannotRun
from nnconform.core.model_results import ModelRun
from nnconform.importers.given import MOST_ELEMENTS, read_options, shape_of
from nnconform.importers.made_up import (
    LARGER,
    SPREAD,
    Array,
    ModelInput,
    Sizes,
    Tameness,
    data_for,
    size_of,
)


class TooWild(Exception):
    """Made-up data upset the reference. The run starts again, on the tamer probe."""

    def __init__(self, tamer: "Probe") -> None:
        self.tamer = tamer


@dataclass(frozen=True)
class Probe:
    """The inputs of one run."""

    shapes: Sequence[tuple[ModelInput, tuple[int, ...]]]
    given: Mapping[str, Array]
    symbols: Mapping[str, int]
    flag: bool
    tameness: Mapping[str, Tameness] = field(default_factory=dict)

    @cached_property
    def values(self) -> dict[str, Any]:
        longest = max((shape[1] for _, shape in self.shapes if len(shape) > 1), default=1)
        values: dict[str, Any] = dict(self.given)
        for wanted, shape in self.shapes:
            if wanted.name not in values:
                data = data_for(wanted, shape, self._tameness(wanted.name), longest, self.flag)
                values[wanted.name] = [data, data] if wanted.is_sequence else data
        return {wanted.name: values[wanted.name] for wanted, _ in self.shapes}

    @cached_property
    def label(self) -> str:
        words = []
        for wanted, shape in self.shapes:
            words.append(f"{wanted.name}={','.join(map(str, shape)) or 'scalar'}")
            if wanted.dtype == bool and math.prod(shape) == 1 and wanted.name not in self.given:
                words.append("(true)" if self.flag else "(false)")
        return " ".join(words)

    def _tameness(self, name: str) -> Tameness:
        return self.tameness.get(name, Tameness.SIGNED)

    def tame(self, names: Collection[str]) -> None:
        """Raises TooWild, unless these inputs are the user's or cannot be tamer."""
        made_up = (each.name for each, _ in self.shapes if each.name in names and each.name not in self.given)
        wild = [name for name in made_up if self._tameness(name) < Tameness.POSITIVE]
        if wild:
            tamer = {name: Tameness(self._tameness(name) + 1) for name in wild}
            raise TooWild(replace(self, tameness={**self.tameness, **tamer}))

    def conceal(self, message: str) -> str:
        """Another program's message, without the numbers that may be the user's data."""
        dims = {dim for _, shape in self.shapes for dim in shape}
        arrays = [array for array in self.given.values() if array.dtype.kind in "iuf"]

        def concealed(match: re.Match[str]) -> str:
            number = float(match[0])
            is_common = abs(number) < 10 or number in dims
            is_data = "." in match[0] or (not is_common and any((each == number).any() for each in arrays))
            return "#" if is_data else match[0]

        return re.sub(r"(?<![\w.])-?\d+(\.\d+(e[-+]?\d+)?)?(?!\w|\.\d)", concealed, message)


class HasRecord(Protocol):
    @property
    def record(self) -> ModelRun: ...


Run = TypeVar("Run", bound=HasRecord)


class Inputs:
    def __init__(self, inputs: Iterable[ModelInput], options: Sequence[str]) -> None:
        self._inputs = {each.name: each for each in inputs}
        self._given = read_options(options, self._inputs)
        self._symbols = {
            dim: size
            for name, given in self._given.items()
            for dim, size in zip(self._inputs[name].dims or (), shape_of(given), strict=False)
            if isinstance(dim, str) and dim
        }

    @property
    def has_choices(self) -> bool:
        """Whether any size is the user's choice or ours, and not the model's."""
        dims = (dim for each in self._inputs.values() for dim in each.dims or ())
        return bool(self._given) or any(isinstance(dim, str) for dim in dims)

    def only_shapes(self) -> dict[str, tuple[int, ...]]:
        """Of each input, if the model and the user leave no choice."""
        first, last = (self._probe(sizes, flag=True) for sizes in (Sizes(1, 1, 1), Sizes(2, 2, 2)))
        if not first or not last or first.label != last.label:
            raise CannotRun("--fixed-sizes needs --input for each input that has dynamic dims")
        return {wanted.name: shape for wanted, shape in first.shapes}

    def runs(self, run: Callable[[Probe], Run]) -> list[Run]:
        """What happens at a size that the model does not take is no fault, so such a run does not count."""
        runs: dict[str, Run] = {}
        for spread in (SPREAD, *([sizes] for sizes in LARGER)):
            for turn, sizes in enumerate(spread):
                probe = self._probe(sizes, flag=turn % 2 == 0)
                if probe and probe.label not in runs:
                    runs[probe.label] = _tamed(run, probe)
            if not all(each.record.stopped for each in runs.values()):
                break
        if not runs:
            raise CannotRun(f"an input would have more than {MOST_ELEMENTS:,} elements; fix it with --input")
        for each in runs.values():
            each.record.counted = not each.record.stopped
        return list(runs.values())

    def _probe(self, sizes: Sizes, flag: bool) -> Probe | None:
        symbols, shapes = dict(self._symbols), []
        for name, wanted in self._inputs.items():
            if name in self._given:
                shapes.append((wanted, shape_of(self._given[name])))
            elif (dims := wanted.dims) is not None:
                shapes.append(
                    (wanted, tuple(size_of(dims, axis, sizes, symbols) for axis in range(len(dims))))
                )
            else:
                raise CannotRun(f"the model does not say what rank {name!r} has; give it with --input")
        if any(math.prod(shape) > MOST_ELEMENTS for _, shape in shapes):
            return None
        data = {name: given for name, given in self._given.items() if isinstance(given, np.ndarray)}
        return Probe(shapes, data, symbols, flag)


def _tamed(run: Callable[[Probe], Run], probe: Probe) -> Run:
    while True:
        try:
            return run(probe)
        except TooWild as wild:
            probe = wild.tamer
