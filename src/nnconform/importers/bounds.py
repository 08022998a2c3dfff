"""How far an output may be from the reference's, and how far it is."""

import math
from typing import NamedTuple

import numpy as np

from nnconform.core.dtypes import INT32_MAX, INT32_MIN
from nnconform.core.model_results import OutputResult
from nnconform.importers.made_up import Array
from nnconform.importers.values import Value, is_float, tensor_text

_SHARE, _SHARE_THROUGH_FLOAT16, _STEPS = 1e-3, 1e-2, 2
_MASK = 1e4
"""A value this large beside ordinary ones stands for infinity, and says nothing of their precision."""
_SMALLEST, BOUNDLESS = 1e-30, 1e30
_MARGIN = 3


class OutputError(NamedTuple):
    result: OutputResult
    excess: float
    """The worst element's error, as a multiple of what it is allowed."""

    @property
    def effect_text(self) -> str:
        return f"in {self.result.name}, {self.result.text}"


def magnitude(array: Array) -> float:
    sizes = np.abs(array.astype(np.float64))
    ordinary = sizes.max(initial=0, where=sizes < _MASK)
    return float(ordinary or sizes.max(initial=0, where=np.isfinite(sizes)))


def rounded(number: float) -> float:
    """Enough digits for a person, and too few to give the data away."""
    return float(f"{min(number, BOUNDLESS):.2g}")


def noise_between(first: Array, second: Array) -> float:
    """Both are right. A third right answer may be a few times as far off."""
    if first.shape != second.shape or first.dtype.kind not in "fiub":
        return 0
    with np.errstate(all="ignore"):
        error = np.abs(_numbers(first) - _numbers(second))
    return _MARGIN * float(error.max(initial=0, where=np.isfinite(error)))


class Bounds(NamedTuple):
    atol: float | None = None
    rtol: float | None = None
    """With either, an element may be off by atol + rtol * |reference|, and the other is 0."""
    show_data: bool = False

    @property
    def are_default(self) -> bool:
        return self.atol is None and self.rtol is None

    def compare(self, name: str, wanted: Value, got: Array | None, noise: float = 0) -> OutputError:
        """`noise` is an error that rounding alone is known to cause."""
        result = OutputResult(name=name, tensor=tensor_text(wanted.data), right=False)
        if problem := _misfit(wanted.data, got):
            result.problem = problem
            return OutputError(result, math.inf)
        assert got is not None
        with np.errstate(all="ignore"):
            right, seen = _as_lite_holds(wanted.exact).ravel(), _numbers(got).ravel()
            same = (seen == right) | (np.isnan(seen) & np.isnan(right))
            error = np.where(same, 0, np.nan_to_num(np.abs(seen - right), nan=np.inf, posinf=np.inf))
            allowed = self._allowed(wanted, np.nan_to_num(right, posinf=0, neginf=0), noise)
            excess = error / np.maximum(allowed, _SMALLEST)
        result.elements, result.wrong_elements = right.size, int((excess > 1).sum())
        result.right, result.unit = not result.wrong_elements, "steps" if wanted.step else ""
        if not right.size:
            return OutputError(result, 0)
        worst = int(np.argmax(error if result.right else np.where(excess > 1, error, 0)))
        unit = wanted.step or 1
        result.error = rounded(error[worst] / unit) if np.isfinite(error[worst]) else None
        result.allowed = rounded(allowed[worst] / unit)
        if self.show_data and not result.right:
            index = list(map(int, np.unravel_index(worst, got.shape)))
            result.sample = f"{seen[worst]:.7g} at {index}, where {right[worst]:.7g} is right"
        return OutputError(result, float(excess.max()))

    def _allowed(self, wanted: Value, right: Array, noise: float) -> Array:
        if not self.are_default:
            return np.asarray((self.atol or 0) + (self.rtol or 0) * np.abs(right))
        if wanted.step:  # The hundredth is for the rounding of a dequantised value.
            return np.broadcast_to(max((_STEPS + 0.01) * wanted.step, noise), right.shape)
        if not is_float(wanted.data):
            return np.broadcast_to(noise, right.shape)
        share = _SHARE_THROUGH_FLOAT16 if wanted.through_float16 else _SHARE
        return np.asarray(
            np.maximum(share * np.abs(right), max(share * magnitude(right), noise, wanted.floor, _SMALLEST))
        )


def _numbers(array: Array) -> Array:
    return np.asarray(array.view(np.uint8) != 0 if array.dtype == bool else array, np.float64)


def _as_lite_holds(array: Array) -> Array:
    """int64's own limits, which mean "to the end", become those of int32."""
    if array.dtype == np.int64:
        array = np.where(
            np.abs(array.astype(np.float64)) > 2**62, np.clip(array, INT32_MIN, INT32_MAX), array
        )
    return _numbers(array)


def _misfit(wanted: Array, got: Array | None) -> str:
    """Lite narrows types, and gives a scalar one dim. Neither misleads a program that reads the output."""
    if got is None:
        return "Lite gives no such output"
    is_scalar = wanted.shape == () and got.shape == (1,)
    if (got.shape != wanted.shape and not is_scalar) or is_float(got) != is_float(wanted):
        return f"Lite gives {tensor_text(got)}"
    return ""
