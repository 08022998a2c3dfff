"""Inputs to run a model on: the user's, and made-up ones at a spread of sizes."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from onnx import GraphProto, TypeProto, helper

from nnconform.core.errors import CannotRun, unknown_name
from nnconform.importers.node import Array
from nnconform.importers.onnx_file import text

MOST_ELEMENTS = 2**28
Given = tuple[int, ...] | Array


class Sizes(NamedTuple):
    """What the dynamic dims become, by the kind of axis that each seems to be."""

    batch: int
    length: int
    image: int


SPREAD = (Sizes(1, 1, 224), Sizes(1, 3, 97), Sizes(2, 8, 128), Sizes(1, 21, 64), Sizes(1, 40, 160))
LARGER = (Sizes(1, 512, 512), Sizes(1, 3000, 640), Sizes(1, 16000, 1024))
"""For a model that runs at none of the usual sizes, as one that takes raw audio."""


class Probe(NamedTuple):
    """One run of the model."""

    label: str
    values: dict[str, Any]
    """An input that cannot be made up is missing."""
    symbols: dict[str, int]


class Inputs:
    def __init__(self, graph: GraphProto, options: Sequence[str]) -> None:
        weights = {weight.name for weight in graph.initializer}
        self._types = {each.name: each.type for each in graph.input if each.name not in weights}
        self._given: dict[str, Given] = {}
        self._symbols: dict[str, int] = {}
        for option in options:
            self._give(option)

    def _give(self, option: str) -> None:
        problem = f"--input={option[:200]}"
        name, equals, value = option.rpartition("=")
        if not equals:
            raise CannotRun(f"{problem}: expected NAME=1,3,224,224 or NAME=FILE.npy")
        if (name := name if name in self._types else name.strip()) not in self._types:
            raise CannotRun(f"{problem}: {unknown_name('input', name, map(text, self._types))}")
        if name in self._given:
            raise CannotRun(f"{problem}: this input is given twice; keep one")
        if not (kind := self._types[name]).HasField("tensor_type"):
            raise CannotRun(f"{problem}: this input is not a tensor")
        given = _read_array(value, kind, problem) if value.endswith(".npy") else _read_dims(value, problem)
        shape, declared = given if isinstance(given, tuple) else given.shape, dims_of(kind)
        if declared is not None:
            fixed = [(dim, size) for dim, size in zip(declared, shape, strict=False) if isinstance(dim, int)]
            if len(declared) != len(shape) or any(dim != size for dim, size in fixed):
                raise CannotRun(f"{problem}: the model takes [{', '.join(str(d or '?') for d in declared)}]")
            self._symbols |= {d: n for d, n in zip(declared, shape, strict=True) if isinstance(d, str) and d}
        self._given[name] = given

    @property
    def has_choices(self) -> bool:
        """Whether any size is the user's choice or ours, and not the model's."""
        shapes = (dims_of(_element(kind)) or () for kind in self._types.values())
        return bool(self._given) or any(isinstance(dim, str) for dims in shapes for dim in dims)

    def probes(self, spread: Sequence[Sizes]) -> list[Probe]:
        """Those that differ, and are not too large."""
        probes = (self._probe(sizes, flag=turn % 2 == 0) for turn, sizes in enumerate(spread))
        return list({probe.label: probe for probe in probes if probe}.values())

    def _probe(self, sizes: Sizes, flag: bool) -> Probe | None:
        symbols = dict(self._symbols)
        shapes: dict[str, tuple[int, ...]] = {}
        for name, kind in self._types.items():
            if (given := self._given.get(name)) is not None:
                shapes[name] = given if isinstance(given, tuple) else given.shape
            elif (dims := dims_of(_element(kind))) is not None:
                shapes[name] = tuple(_size(dims, axis, sizes, symbols) for axis in range(len(dims)))
            elif kind.HasField("tensor_type"):
                raise CannotRun(f"the model does not say what rank {text(name)!r} has; give it with --input")
        if any(math.prod(shape) > MOST_ELEMENTS for shape in shapes.values()):
            return None
        random, values, words = np.random.default_rng(0), {}, []
        longest = max((shape[1] for shape in shapes.values() if len(shape) > 1), default=1)
        for name, shape in shapes.items():
            kind, value = self._types[name], self._given.get(name)
            word = f"{text(name)}={','.join(map(str, shape))}"
            if not isinstance(value, np.ndarray):
                whole = longest if re.search(r"(^|_)len(gth)?s?($|_)", text(name).lower()) else 1
                value = _made_up(shape, _dtype(_element(kind)), random, whole, flag)
                word += f" ({str(flag).lower()})" * (value.dtype == bool and value.size == 1)
            values[name] = [value, value] if kind.HasField("sequence_type") else value
            words.append(word)
        return Probe(" ".join(words), values, symbols)


def dims_of(kind: TypeProto) -> list[int | str] | None:
    """A dynamic dim is its name, which may be empty. None if not even the rank is known."""
    if not kind.tensor_type.HasField("shape"):
        return None
    return [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else text(dim.dim_param).strip("?")
        for dim in kind.tensor_type.shape.dim
    ]


def _element(kind: TypeProto) -> TypeProto:
    return kind.sequence_type.elem_type if kind.HasField("sequence_type") else kind


def _dtype(kind: TypeProto) -> np.dtype[Any]:
    try:
        return helper.tensor_dtype_to_np_dtype(kind.tensor_type.elem_type)
    except KeyError:
        raise CannotRun("the model is damaged: an input has no known element type") from None


def _size(dims: Sequence[int | str], axis: int, sizes: Sizes, symbols: dict[str, int]) -> int:
    dim = dims[axis]
    if isinstance(dim, int):
        return dim
    if dim not in symbols and "+" in dim:  # Exporters write "past_sequence_length + 1".
        terms = [term.strip() for term in dim.split("+")]
        return sum(int(t) if t.isdecimal() else symbols.setdefault(t, sizes.length) for t in terms)
    if "batch" in dim.lower() or (axis == 0 and len(dims) > 1 and not re.search("seq|len|time", dim.lower())):
        size = sizes.batch
    elif "channel" in dim.lower():
        size = 3
    elif len(dims) == 4 and sum(isinstance(each, str) for each in dims[1:]) > 1:
        size = 3 if axis == 1 and isinstance(dims[3], str) else sizes.image
    else:
        size = sizes.length
    return symbols.setdefault(dim, size) if dim else size


def _made_up(
    shape: Sequence[int], dtype: np.dtype[Any], random: np.random.Generator, whole: int, flag: bool
) -> Array:
    """Values that nearly any model takes: 1 is a token and a mask, and a positive float has a logarithm."""
    if dtype.kind == "b":
        return np.full(shape, flag or math.prod(shape) > 1)
    if dtype.kind in "iu":
        return np.full(shape, min(whole, np.iinfo(dtype).max), dtype)
    if dtype.kind == "O":
        return np.full(shape, "a", dtype)
    return np.asarray(0.25 + 0.75 * random.random(shape, np.float32), dtype)


def declared_value(kind: TypeProto, symbols: Mapping[str, int]) -> Array | None:
    """A stand-in for a float tensor whose shape the model states. Integers could be shapes or indices."""
    dims = dims_of(kind)
    if dims is None or kind.tensor_type.elem_type not in (1, 10, 11):
        return None
    shape = [dim if isinstance(dim, int) else symbols.get(dim, -1) for dim in dims]
    if min(shape, default=0) < 0 or math.prod(shape) > MOST_ELEMENTS:
        return None
    return _made_up(shape, _dtype(kind), np.random.default_rng(0), 1, True)


def _read_dims(value: str, problem: str) -> tuple[int, ...]:
    dims = re.split(r"\s*[,xX]\s*|\s+", inner) if (inner := value.strip("[]() ,")) else []
    if not all(re.fullmatch("[0-9]{1,18}", dim) for dim in dims) or len(dims) > 32:
        raise CannotRun(f"{problem}: expected sizes, as in NAME=1,3,224,224, or NAME=FILE.npy")
    if math.prod(int(dim) or 1 for dim in dims) > MOST_ELEMENTS:
        raise CannotRun(f"{problem}: more than the limit of {MOST_ELEMENTS:,} elements")
    return tuple(map(int, dims))


def _read_array(value: str, kind: TypeProto, problem: str) -> Array:
    try:
        stored = np.lib.format.open_memmap(Path(value).expanduser(), "r")
    except (OSError, ValueError) as error:
        raise CannotRun(f"{problem}: {getattr(error, 'strerror', 'not an array that NumPy saved')}") from None
    if stored.size > MOST_ELEMENTS:
        raise CannotRun(f"{problem}: more than the limit of {MOST_ELEMENTS:,} elements")
    if not np.can_cast(stored.dtype, _dtype(kind), "same_kind"):
        raise CannotRun(f"{problem}: the model takes {_dtype(kind)}, not {stored.dtype}")
    return np.array(stored, _dtype(kind), order="C")
