"""What a kernel must write, and which elements of an output are not that."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from nnconform.core.case import Json, Tensor
from nnconform.core.expectation import Expectation
from nnconform.core.outcome import OK
from nnconform.oracles.kernel.case import NUMPY_TYPES, Array, json_values
from nnconform.oracles.kernel.tolerances import Tolerance

MOST_SHOWN = 128
"""JSON holds the data of an output of up to this many elements."""


class Output(Struct, eq=False, gc=False):
    """An output of which a spec has more to say than its values. Each array broadcasts to the values."""

    values: Array
    scale: Array | float | None = None
    """What the tolerance is relative to, if not the values' own magnitudes."""
    also: Array | None = None
    """A second right value for each element, where the authorities disagree."""
    free: Array | None = None
    """True for the elements that no authority defines."""
    roughly: tuple[str, Tolerance] | None = None
    """A rule of accuracy, and a coarse bound. A wrong output within that bound breaks only this rule."""
    slack: Array | float = 0.0
    """An error that is allowed on top of the tolerance."""
    overflows: bool = False
    """Whether an integer result is free because its type cannot hold it."""

    def wrong(self, seen: Array, tolerance: Tolerance | None) -> Array:
        """For each element of `seen`, which has the values' shape, whether it is wrong."""
        with np.errstate(all="ignore"):
            right = self._matches(self.values, seen, tolerance)
            if self.also is not None and not right.all():
                right |= self._matches(self.also, seen, tolerance)
        return np.asarray(~right if self.free is None else ~(right | self.free))

    def allowed_error(self, values: Array, tolerance: Tolerance, dtype: np.dtype[Any]) -> Array:
        scale = np.abs(values) if self.scale is None else self.scale
        flushed = float(np.finfo(dtype).tiny)  # A build may flush subnormals to 0.
        return np.asarray(tolerance.error(scale, dtype.name) + (self.slack + flushed))

    def _matches(self, values: Array, seen: Array, tolerance: Tolerance | None) -> Array:
        right: Array = seen == values.astype(seen.dtype)
        if seen.dtype.kind != "f" or right.all():
            return right
        if tolerance:
            allowed = self.allowed_error(values, tolerance, seen.dtype)
            right |= (np.abs(seen - values) <= allowed) & np.isfinite(values)
        return right if right.all() else right | (np.isnan(seen) & np.isnan(values))


class KernelExpectation(Expectation, gc=False):
    """`outputs` has the shapes and dtypes, and `right` the values."""

    right: Sequence[Output] = ()
    also_right: Sequence[Sequence[Output]] = ()
    """The values of `alternatives`."""
    tolerance: Tolerance | None = None
    is_unusual: bool = False

    @property
    def overflows(self) -> bool:
        """Whether a result may be anything, so that a sanitizer's report of its overflow is no fault."""
        return any(output.overflows for output in self.right)

    @property
    def answers(self) -> list[tuple[Sequence[Tensor], Sequence[Output]]]:
        """Each whole answer that is right, as its tensors and their values. The usual one is first."""
        return list(zip((self.outputs, *self.alternatives), (self.right, *self.also_right), strict=True))

    def to_json(self) -> Json:
        fields = super().to_json()
        if self.status == OK:
            with np.errstate(all="ignore"):
                fields["data"] = [
                    json_values(right.values.astype(NUMPY_TYPES[output.dtype]))
                    if output.size <= MOST_SHOWN
                    else None
                    for output, right in zip(self.outputs, self.right, strict=True)
                ]
            floats = [output.dtype for output in self.outputs if output.dtype.startswith("float")]
            if self.tolerance and floats:
                fields["tolerance"] = self.tolerance.at(floats[0])
        return fields
