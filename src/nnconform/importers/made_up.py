"""Sizes and data for the inputs that the user does not give."""

import math
import re
import zlib
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Dims = Sequence[int | str]
"""A dynamic dim is its name, which may be empty."""

_FLOAT_EDGES = (-2.5, 0.5, 0, 1.5, -0.5, 2.5)
_INTEGER_EDGES = (-7, 5, 0, -2, 8, 3)


class Tameness(IntEnum):
    """An input's data gets tamer while the reference refuses it, or makes NaN or infinity of it."""

    SIGNED = 0
    NONZERO = 1
    POSITIVE = 2


class ModelInput(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    dims: Dims | None
    """None if not even the rank is known."""
    is_sequence: bool = False
    is_index: bool = False
    """Whether sizes or indices are computed from its values."""
    is_quantised: bool = False


class Sizes(NamedTuple):
    """What the dynamic dims become, by the kind of axis that each seems to be."""

    batch: int
    length: int
    image: int


SPREAD = (Sizes(1, 1, 224), Sizes(1, 3, 97), Sizes(2, 8, 128), Sizes(1, 21, 64), Sizes(1, 40, 160))
LARGER = (Sizes(1, 512, 512), Sizes(1, 3000, 640), Sizes(1, 16000, 1024))
"""For a model that runs at none of the usual sizes, as one that takes raw audio."""


def size_of(dims: Dims, axis: int, sizes: Sizes, symbols: dict[str, int]) -> int:
    """A named dim keeps the size that `symbols` has for it, and is added there otherwise."""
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


def data_for(
    wanted: ModelInput, shape: Sequence[int], tameness: Tameness, longest: int = 1, flag: bool = True
) -> Array:
    """`longest` is for an input that is named as a length, and `flag` for a single bool."""
    name, dtype = wanted.name.lower(), wanted.dtype
    random = np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
    if dtype.kind in "OSU":
        return np.full(shape, "a", object)
    if dtype.kind == "b" and math.prod(shape) == 1:
        return np.full(shape, flag)
    if dtype.kind in "biu" and "mask" in name:
        return _padding_mask(shape, tameness).astype(dtype)
    if dtype.kind == "b":
        values = _with_edges(random.random(shape) < 0.5, (True, False), random)
        return np.asarray(values | (tameness == Tameness.POSITIVE))
    if dtype.kind not in "iu":
        return _floats(shape, Tameness.POSITIVE if wanted.is_index else tameness, random).astype(dtype)
    if re.search(r"(^|_)len(gth)?s?($|_)", name):
        return np.full(shape, min(longest, np.iinfo(dtype).max), dtype)
    return _integers(wanted, shape, tameness, random).astype(dtype)


def _padding_mask(shape: Sequence[int], tameness: Tameness) -> Array:
    mask = np.ones(shape, bool)
    if tameness == Tameness.SIGNED and shape and shape[-1] > 2:
        mask[..., -1] = False
    return mask


def _with_edges(values: Any, edges: Sequence[float], random: np.random.Generator) -> Array:
    """Scatters the edges. One is the last element, since a vector kernel leaves its tail to other code."""
    array = np.array(values)
    flat = array.reshape(-1)
    count = max(min(len(edges), (flat.size + 1) * 2 // 3), flat.size // 16) if flat.size > 1 else 0
    # One from each stretch, which costs less than a permutation of millions.
    stretch = flat.size // max(count, 1)
    from_the_end = np.arange(count) * stretch + random.integers(max(stretch, 1), size=count)
    from_the_end[:1] = 0
    flat[-1 - from_the_end] = np.resize(edges, count)
    return array


def _floats(shape: Sequence[int], tameness: Tameness, random: np.random.Generator) -> Array:
    if tameness == Tameness.POSITIVE:
        return np.asarray(0.25 + 0.75 * random.random(shape, np.float32))
    values = _with_edges(1.5 * random.standard_normal(shape, np.float32), _FLOAT_EDGES, random)
    return values if tameness == Tameness.SIGNED else np.where(abs(values) < 0.25, 0.75, values)


def _integers(
    wanted: ModelInput, shape: Sequence[int], tameness: Tameness, random: np.random.Generator
) -> Array:
    if tameness == Tameness.POSITIVE:
        return np.ones(shape)  # 1 is a token, a mask, a size and an index.
    if wanted.is_index:
        is_scalar = math.prod(shape) == 1  # More likely a count than an index, and 0 would skip the work.
        return np.asarray(random.integers(is_scalar, 8 if tameness == Tameness.SIGNED else 2, shape))
    if wanted.is_quantised or wanted.dtype == np.uint8:
        limits = np.iinfo(wanted.dtype)
        values = np.asarray(random.integers(limits.min, limits.max, shape, wanted.dtype, endpoint=True))
    else:
        values = _with_edges(random.integers(-9, 10, shape), _INTEGER_EDGES, random)
    values = np.asarray(abs(values)) if wanted.dtype.kind == "u" else values
    return values if tameness == Tameness.SIGNED else np.where(values == 0, 4, values)
