"""Whether a library's outputs are ONNX's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnconform.core.case import Tensor
from nnconform.core.dtypes import sized
from nnconform.importers.made_up import Array
from nnconform.importers.node import Operand


class Bound(NamedTuple):
    of_the_element: float
    of_the_largest: float


SAME, FAR = Bound(1e-6, 0), Bound(0, 1e-2)
"""Between these two errors, the kernel's own tolerance decides."""


def have_shapes(wanted: Sequence[Operand | None], seen: Sequence[Tensor]) -> bool:
    pairs = zip(wanted, seen, strict=True)
    return all(not want or (want.shape, want.dtype) == (got.shape, sized(got.dtype)) for want, got in pairs)


def difference(
    wanted: Sequence[Operand | None], seen: Sequence[Array], bound: Bound, show_data: bool = False
) -> str:
    """Where the values differ, in words, or "" if they do not."""
    for want, got in zip(wanted, seen, strict=True):
        if want is None:
            continue
        right = want.narrowed()
        if got.size != right.size:
            return f"{got.size} elements where ONNX has {right.size}"
        got = got.reshape(right.shape)
        if right.dtype.kind == "f":
            largest = np.abs(right, dtype=np.float32).max(initial=0, where=np.isfinite(right))
            allowed = bound.of_the_largest * float(largest) + float(np.finfo(right.dtype).tiny)
            with np.errstate(all="ignore"):
                wrong = ~np.isclose(got, right, rtol=bound.of_the_element, atol=allowed, equal_nan=True)
        else:
            wrong = (got.view(np.uint8) != 0 if got.dtype == bool else got) != right
        if wrong.any():
            first = np.unravel_index(np.argmax(wrong), right.shape)
            words = f"{wrong.sum()} of {right.size} values differ, the first at {list(map(int, first))}"
            return f"{words}: {got[first]!s} where ONNX has {right[first]!s}" if show_data else words
    return ""
