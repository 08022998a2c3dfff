"""How far a float result may lie from the exact one. Each bound follows from the computation."""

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
EXPONENTIAL = Tolerance(5e-5)
"""exp turns its argument's absolute error into a relative one, and the argument reaches 88."""
CANCELLING = Tolerance(1e-5, floor=1.0)
"""A short chain of operations in which terms of about 1 may cancel."""
SUM = Tolerance(1e-6, of="the sum of its terms' magnitudes")
"""A sum or dot product in any order. The spec gives that sum as the output's scale."""
