"""How far a float result may lie from the exact one. Each bound follows from the computation.

One rounding in float32 is off by at most 6e-8 of its result.
"""

from typing import NamedTuple


class Tolerance(NamedTuple):
    """An error of `relative` times the scale: the exact result's magnitude, unless a spec gives one."""

    relative: float
    floor: float = 0.0
    """The least scale, for a result that is a difference of terms of about this size."""
    of: str = "its magnitude"
    """The scale in words."""

    @property
    def sentence(self) -> str:
        scale = f"{self.of} or of {self.floor:g}, whichever is more" if self.floor else self.of
        return f"A float result is within {self.relative:g} of {scale}."


ROUNDED = Tolerance(5e-7)
"""A few correctly rounded operations: 4 units in the last place."""
ESTIMATED = Tolerance(2**-8)
"""A processor's estimate of a reciprocal or its root. It tells a coarse result from a wrong one."""
EXPONENTIAL = Tolerance(5e-5, floor=2e-33)
"""exp turns its argument's absolute error into a relative one, and the argument reaches 88.

Its power of 2 is made apart from the rest, and may be flushed to 0 while the result is still up to 1e-37.
"""
CANCELLING = Tolerance(1e-5, floor=1.0)
"""A short chain of operations in which terms of about 1 may cancel."""
SATURATING = Tolerance(4e-4, floor=1.0)
"""Libraries take tanh for 1 from about 5 on, where it is 9e-5 less. GELU multiplies that by x / 2."""
SUM = Tolerance(1e-6, of="the sum of its terms' magnitudes")
"""A sum or dot product of up to 16 terms, in any order. The spec gives that sum as the output's scale."""
LONG_SUM = Tolerance(1e-6, of="the sum of its terms' magnitudes, for every 16 terms")
"""The same with one rounding for each term. The spec multiplies the scale by `roundings`."""
TRANSFORMED = Tolerance(
    1e-5, of="the largest input's magnitude times the sum of the filter's, for every 160 terms"
)
"""Winograd's transforms mix all the pixels of a tile, with coefficients that cost about a digit."""
AMPLIFIED = Tolerance(1e-6, of="its magnitude times the formula's condition number")
"""A short chain in which a difference feeds a power or a quotient. The spec gives the scale."""


def roundings(terms: int) -> float:
    """How many times the error of a 16-term sum a sum of this many terms can have."""
    return max(terms / 16, 1)
