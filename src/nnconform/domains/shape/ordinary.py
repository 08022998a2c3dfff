"""Tells the calls that real models make from the extreme and the odd ones."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, cast

from nnconform.core.case import Case, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.core.expectation import Expectation
from nnconform.core.outcome import OK
from nnconform.domains.shape.judge import reuse_rule
from nnconform.oracles.shape.operator import OPERATORS

_ORDINARY_LIMIT = 20_000
_MODEL_SIZED = 16
_LARGEST_BATCH = 64
_MOST_ELEMENTS = 2**25
_TAKE_INTEGERS_FIRST = frozenset({"OneHot", "ScatterNd", "SparseToDense", "InvertPermutation"})


def _numbers(case: Case) -> Iterator[Any]:
    for value in (case.params or {}).values():
        yield from value if isinstance(value, list | tuple) else (value or 0,)
    for tensor in case.inputs or ():
        yield from (tensor and tensor.data) or ()


def _dims(case: Case) -> list[int] | None:
    """The dims of a case without extremes, or None."""
    if not case.inputs:
        return None
    dims: list[int] = []
    for tensor in case.inputs:
        if tensor is None or tensor.rank > 5 or math.prod(tensor.shape) > INT32_MAX >> 3:
            return None
        dims += tensor.shape
    if dims and not 0 < min(dims) <= max(dims) <= _ORDINARY_LIMIT:
        return None
    return dims if all(abs(number) <= _ORDINARY_LIMIT for number in _numbers(case)) else None


def is_ordinary(case: Case, expectation: Expectation) -> bool:
    """Whether a case is valid, must be supported, has no extreme sizes, and is what a converter emits."""
    if expectation.status != OK or expectation.may_refuse or _dims(case) is None:
        return False
    op = OPERATORS[case.op]
    names = {*expectation.reached, *filter(None, [reuse_rule(op, case) if case.before else None])}
    return not any(rule.screened or rule.unusual for rule in map(op.rule, names))


def is_model_sized(case: Case) -> bool:
    """Whether a case looks like a node of a converted model: in its sizes, its types and its layout."""
    if max(_dims(case) or [0]) < _MODEL_SIZED:
        return False
    first, *others = inputs = cast("Sequence[Tensor]", case.inputs)
    usual_first = "int32" if first.data is not None or case.op in _TAKE_INTEGERS_FIRST else "float32"
    return (
        (first.dtype in ("float32", usual_first) or (first.dtype == "bool" and len(others) == 2))
        and first.format == "NHWC"
        and (first.rank < 4 or first.shape[0] <= _LARGEST_BATCH)
        and all(each.dtype in ("float32", "int32") and each.format in ("NHWC", "KHWC") for each in others)
        and all(each.rank <= 4 and each.size <= _MOST_ELEMENTS for each in inputs)
    )
