import functools

import numpy as np

from counterparts import array, counterpart


@counterpart("Arithmetic", refuses=["incompatible-shapes"])
@counterpart("Addn", refuses=["incompatible-shapes", "incompatible-later-inputs", "incompatible-ranks"])
def add(case):
    return [functools.reduce(np.add, map(array, case.inputs))]


@counterpart("ArithmeticCompare", refuses=["incompatible-shapes"])
def less(case):
    return [np.less(*map(array, case.inputs))]


@counterpart("Power", refuses=["incompatible-shapes"])
def power(case):
    base, *exponent = map(array, case.inputs)
    return [np.power(base, exponent[0] if exponent else int(abs(case.params["power_"])))]


@counterpart("Where", refuses=["incompatible-shapes"])
def where(case):
    condition, *branches = map(array, case.inputs)
    return [np.where(condition, *branches) if branches else np.argwhere(condition).astype("int32")]
