"""A model for the converter, whatever its format: what the reference makes of it, and its pieces."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nnconform.core.model_results import ModelRun, NodeResult
from nnconform.importers.inputs import Probe
from nnconform.importers.lite.trial import ModelBytes
from nnconform.importers.made_up import Array, ModelInput
from nnconform.importers.values import Place, Value

_MOST_IN_MEMORY, _BLOCK = 1 << 29, 1 << 30


@dataclass(frozen=True, eq=False)
class Seen:
    """A node with the values that it first met."""

    place: Place
    op_type: str
    inputs: Mapping[str, Value]
    outputs: Mapping[str, Value]
    definition: Any
    """The node as its format has it."""
    is_random: bool = False

    @property
    def is_constant(self) -> bool:
        return all(value.constant for value in self.outputs.values())


@dataclass
class Recording:
    """One run of the reference."""

    record: ModelRun
    probe: Probe
    outputs: Mapping[str, Value | None] = field(default_factory=dict)
    """None for one that could not be computed."""
    reached: dict[Place, str] = field(default_factory=dict)
    """Each with the reason why it did not run, if it did not."""
    nodes: list[Seen] = field(default_factory=list)
    """In the order that they ended, if they were asked for."""


class Cut(NamedTuple):
    """Some nodes of one graph, as a model of their own."""

    nodes: Sequence[Seen]
    constants: Mapping[str, Value]
    inputs: Mapping[str, Value]
    outputs: Mapping[str, Value]
    dynamic: Collection[str] = ()
    """The inputs whose sizes the converter is not told, as it is not in the whole model."""


class Piece(NamedTuple):
    model: ModelBytes
    feeds: Mapping[str, Any]
    outputs: Sequence[str]
    """The piece's names for the cut's outputs."""


class Cause(NamedTuple):
    rule: str
    reason: str
    workaround: str = ""
    fixable: bool = False
    is_known: bool = True


class Subject(ABC):
    reference: str
    """The name of the runtime that says what is right."""
    whole: ModelBytes
    inputs: Sequence[ModelInput]
    nodes: dict[Place, NodeResult]

    @abstractmethod
    def fix_sizes(self, shapes: Mapping[str, Sequence[int]]) -> None: ...

    @abstractmethod
    def record(self, probe: Probe, with_nodes: bool = False) -> Recording: ...

    @abstractmethod
    def piece(self, cut: Cut) -> Piece: ...

    @abstractmethod
    def outputs_after(self, recording: Recording, replaced: Mapping[str, Array]) -> Mapping[str, Any] | None:
        """The reference's outputs with these values in place of the right ones. None if it then stops."""

    def unused_inputs(self) -> list[str]:
        """Those that no output depends on, if the converter refuses such inputs."""
        return []

    def noise(self, recording: Recording) -> dict[str, float]:
        """For each output, an error that the rounding of correct kernels can add up to."""
        return {}

    @abstractmethod
    def call_text(self, seen: Seen) -> str: ...

    def cause(self, seen: Seen, cut: Cut, works: Callable[[Piece], bool], is_alone: bool) -> Cause | None:
        """Why a node fails, if that is known. `works` tries a changed form of the cut on Lite."""
        return None


class Shelf:
    """Keeps all the values of a run. Past a limit they go to temporary files, which can be paged out."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Place, str], Value] = {}
        self._in_memory = 0
        self._free: Array = np.zeros(0, np.uint8)

    def keep(self, graph: Place, values: Mapping[str, Value]) -> dict[str, Value]:
        for name, value in values.items():
            if (graph, name) not in self._kept:
                self._kept[graph, name] = value._replace(
                    data=self._stored(value.data), unrounded=self._stored(value.unrounded)
                )
        return {name: self._kept[graph, name] for name in values}

    def _stored(self, data: Any) -> Any:
        if not isinstance(data, np.ndarray) or data.dtype.hasobject or data.nbytes < 4096:
            return data
        if self._in_memory + data.nbytes < _MOST_IN_MEMORY:
            self._in_memory += data.nbytes
            return data
        if self._free.size < data.nbytes:
            with tempfile.TemporaryFile() as file:
                self._free = np.asarray(np.memmap(file, np.uint8, "w+", shape=max(_BLOCK, data.nbytes)))
        stored = self._free[: data.nbytes].view(data.dtype).reshape(data.shape)
        stored[...] = data
        self._free = self._free[-(-data.nbytes // 64) * 64 :]
        return stored
