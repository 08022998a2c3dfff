"""How far a float result may lie from the exact one. Each bound follows from the computation.

One rounding is off by at most 6e-8 of its result in float32, and by 4.9e-4 in float16.
"""

import math
from typing import NamedTuple

import numpy as np

from nnconform.core.operator import Rule
from nnconform.oracles.kernel.case import Array


class Tolerance(NamedTuple):
    """An error of `relative` times the scale: the exact result's magnitude, unless a spec gives one."""

    relative: float
    in_float16: float
    floor: float = 0.0
    """The least scale."""
    of: str = "its magnitude"
    """The scale in words."""
    if_small: float = math.inf
    """A second bound, relative to the scale without its floor. In float16 it is 100 times this."""

    def at(self, dtype: str) -> float:
        return self.in_float16 if dtype == "float16" else self.relative

    def error(self, scale: Array | float, dtype: str) -> Array:
        allowed = self.at(dtype) * np.maximum(scale, self.floor)
        if self.if_small < math.inf:
            allowed = np.minimum(
                allowed, (self.if_small * 100 if dtype == "float16" else self.if_small) * scale
            )
        return np.asarray(allowed)

    @property
    def sentence(self) -> str:
        scale = f"{self.of} or of {self.floor:g}, whichever is more" if self.floor else self.of
        return f"A float result is within {self.relative:g} of {scale}."


ROUNDED = Tolerance(5e-7, 2e-3)
"""A few correctly rounded operations: eight roundings in float32, four in float16."""
ESTIMATED = Tolerance(2**-8, 2**-7)
"""A processor's estimate of a reciprocal or its root. It tells a coarse result from a wrong one."""
ELEMENTARY = Tolerance(2e-6, 4e-3)
"""A reduced argument and a polynomial, as vector libraries compute log, erf and sin."""
POLYNOMIAL = Tolerance(1e-5, 4e-3)
"""What is built on a fast exp, whose polynomial of degree 5 is off by 3.3e-6."""
EXPONENTIAL = POLYNOMIAL._replace(floor=1e-32, of="its magnitude times 1 + |exponent| / 16")
"""The same where the exponent can be large. The spec multiplies the scale by `exponent_growth`.

The power of 2 is made apart from the rest, and may be flushed to 0 while the result is still up to 1e-37.
"""
SUM = ROUNDED._replace(of="the sum of its terms' magnitudes")
"""A few terms that may cancel. The spec gives that sum as the output's scale."""
LONG_SUM = SUM._replace(of=f"{SUM.of}, times what their number adds")
"""A sum or dot product of any length, in any order. The spec takes the scale from `scale_of_sum`."""
AMPLIFIED = Tolerance(1e-6, 4e-3, of="its magnitude times the formula's condition number")
"""A short chain in which a difference feeds a power or a quotient. The spec gives the scale."""

SATURATION = 1.2e-4
"""Libraries take tanh for 1 from about 5 on, where it is 9e-5 less, and bend towards that from 3.5 on."""
WINOGRAD = 1e-5
"""Its transforms mix all the pixels of a tile, with coefficients that cost over a digit."""
MOST_CANCELLED = 0.02
"""What a one-pass variance or a running sum may lose of a normalised value. More is a wrong answer."""
_MOST_DRIFT = 1 / 16
"""A sum that has drifted further has stopped growing, and needed a wider accumulator."""
_FLUSHED_TERM = 1e-30
"""As a scale, it allows for a term that underflows."""
_SMALL, _IF_SMALL = 0.25, 1e-4
"""Under the first, a difference such as exp(x) - 1 loses digits. The second says that four must be left."""


def exponent_growth(exponent: Array) -> Array:
    """exp turns its argument's absolute error into a relative one."""
    return np.asarray(1 + np.minimum(np.abs(exponent), 104) / 16)


def growth(terms: int, dtype: str, alike: Array | float = 1.0) -> Array | float:
    """How many times the error of a few terms a sum of so many can have.

    Roundings that are independent add up as the root of their number. Where the terms have one sign, which is
    where `alike` nears 1, every rounding may go the same way.
    """
    return 1 + math.sqrt(terms) / 10 + min(terms / 8, _MOST_DRIFT / SUM.at(dtype)) * alike


def scale_of_sum(total: Array, magnitudes: Array, terms: int, dtype: str) -> Array:
    """For LONG_SUM."""
    magnitudes = magnitudes + terms * _FLUSHED_TERM
    return np.asarray(magnitudes * growth(terms, dtype, np.square(total / magnitudes)))


def keeping_small_results(tolerance: Tolerance) -> Tolerance:
    """For a function that is near 0 somewhere, where a plain formula has only an absolute bound."""
    return tolerance._replace(floor=_SMALL, if_small=_IF_SMALL)


def small_results(subject: str) -> Rule:
    return Rule(
        f"A small result of {subject} is within {_IF_SMALL:g} of its own magnitude too.",
        "IEEE 754; numpy.expm1 and numpy.log1p",
        unusual="The error is small beside the other elements, and matters after a logarithm or a quotient.",
    )


def but_for_small_results(rule: str, tolerance: Tolerance) -> tuple[str, Tolerance]:
    """For `Output.roughly`."""
    return rule, tolerance._replace(if_small=math.inf)
