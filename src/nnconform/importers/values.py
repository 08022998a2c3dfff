"""The values that a model's nodes meet when the reference runs it."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from nnconform.core.model_results import NodeResult

Place = tuple[int | str, ...]
"""A node's index, after the index and the attribute of each node that it lies within."""

SATURATION_FLOOR = 1e-6
"""Sigmoid and its like are polynomials, whose error near a limit does not shrink with the value."""


class Value(NamedTuple):
    data: Any
    """An array, unless it is a sequence or a map."""
    constant: bool = False
    """Whether it is a weight, or is computed from weights alone."""
    sources: frozenset[str] = frozenset()
    """The inputs whose data it is computed from. Their sizes do not count."""
    doubt: str = ""
    """Why another runtime need not give the same, if it need not."""
    step: float = 0
    """The distance between its levels, if it is quantised."""
    through_float16: bool = False
    """Whether it, or anything that it is computed from, has only 16 bits."""
    floor: float = 0
    """An error that the reference itself may have, however small the values are."""
    unrounded: Any = None
    """For float16, the float32 that it was computed in. On a CPU, both runtimes go on with that."""

    @property
    def exact(self) -> Any:
        return self.data if self.unrounded is None else self.unrounded


def tensor_text(data: Any) -> str:
    if not isinstance(data, np.ndarray):
        return "a sequence or a map"
    return f"{'string' if data.dtype.kind in 'OSU' else data.dtype}{list(data.shape)}"


def is_float(data: Any) -> bool:
    """NumPy's own kind does not cover bfloat16 and the narrower ones."""
    return isinstance(data, np.ndarray) and "float" in data.dtype.name


def is_finite(data: Any) -> bool:
    return not isinstance(data, np.ndarray) or data.dtype.kind != "f" or bool(np.isfinite(data).all())


def untaken(nodes: Mapping[Place, NodeResult], reached: Collection[Place]) -> list[str]:
    """The subgraphs that no run entered, of the nodes that a run did reach."""
    entered = {place[:-1] for place in reached}
    missed = (place for place in nodes if place[:-2] in reached and place[:-1] not in entered)
    return list(dict.fromkeys(nodes[place].graph for place in missed))
