"""The formula that stands for a large operand's data in case files and reproducers.

Stored cases depend on it, so it never changes. docs/case-files.md states it.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

MOST_RUNS = 64
MOST_CHOICES = 2**32


class Run(NamedTuple):
    """Neighbouring elements that hold one value in place of the formula's."""

    start: int
    length: int
    value: Any


class Formula(Struct, frozen=True, gc=False):
    """Each element is a whole number from `low` to `high`, which its index chooses, times `scale`."""

    seed: int
    low: int
    high: int
    scale: float = 1.0
    """Only for floats."""
    runs: Sequence[Run] = ()

    def array(self, shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any]:
        choices = _hashes(self.seed, math.prod(shape)).astype(np.uint64)
        choices *= np.uint64(self.high - self.low + 1)
        choices >>= np.uint64(32)
        whole = choices.view(np.int64)
        whole += self.low
        with np.errstate(over="ignore"):
            data = (whole * self.scale if dtype.kind == "f" else whole).astype(dtype)
        for start, length, value in self.runs:
            data[start : start + length] = value
        return data.reshape(shape)

    def fitted_to(self, data: NDArray[Any]) -> "Formula | None":
        """With the runs that make it give exactly this data. None if that takes too many."""
        plain = Formula(self.seed, self.low, self.high, self.scale)
        flat = data.ravel()
        bits = flat.view(f"u{flat.itemsize}")
        differs = bits != plain.array(flat.shape, flat.dtype).view(bits.dtype)
        starts = np.flatnonzero(np.concatenate([[True], bits[1:] != bits[:-1]]))
        (needed,) = np.nonzero(np.logical_or.reduceat(differs, starts))
        if len(needed) > MOST_RUNS:
            return None
        lengths = np.diff(starts, append=flat.size)
        runs = [Run(int(starts[each]), int(lengths[each]), flat[starts[each]]) for each in needed]
        return Formula(self.seed, self.low, self.high, self.scale, runs)


def _hashes(seed: int, count: int) -> NDArray[np.uint32]:
    """MurmurHash3's 32-bit finaliser of each index, offset by the seed."""
    hashes = np.arange(count, dtype=np.uint32)
    hashes += np.uint32(seed * 0x9E3779B9 % 2**32)
    hashes ^= hashes >> 16
    hashes *= np.uint32(0x85EBCA6B)
    hashes ^= hashes >> 13
    hashes *= np.uint32(0xC2B2AE35)
    hashes ^= hashes >> 16
    return hashes
