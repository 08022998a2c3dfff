"""Fills in what a case leaves unknown.

An answer to such a case is only called wrong when one of these completions is a witness against it.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import cast

from msgspec.structs import replace

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import FLOATS, MAX_RANK

_MOST = 200
_LONGEST_DATA = 64


def completions(case: Case, *, values: bool) -> Iterator[Case]:
    """The case with guesses for its unknown dims or, with `values`, for its missing data."""
    inputs = cast("Sequence[Tensor]", case.inputs)
    guesses = _with_values(inputs) if values else _with_dims(inputs, _likely_dims(case, inputs))
    return (replace(case, inputs=guess, before=()) for guess in islice(guesses, _MOST))


def _likely_dims(case: Case, inputs: Sequence[Tensor]) -> list[int]:
    nearby = [dim for tensor in inputs for dim in tensor.shape if dim > 0]
    return list(dict.fromkeys([2, 1, *nearby[:12], case.output_count or 1, 3, 4, 720]))


def _with_dims(inputs: Sequence[Tensor], dims: list[int]) -> Iterator[list[Tensor]]:
    def shapes(tensor: Tensor, dim: int, rank: int) -> Shape:
        if tensor.shape == (-1,):
            return (dim,) * rank
        return tuple(dim if known < 0 else known for known in tensor.shape)

    ranks = range(1, 6) if any(tensor.shape == (-1,) for tensor in inputs) else (1,)
    for dim, rank in product(dims, ranks):
        yield [replace(tensor, shape=shapes(tensor, dim, rank)) for tensor in inputs]
    for peer in inputs:
        if len(ranks) > 1 and min(peer.shape, default=0) >= 0:
            yield [peer.like(dtype=t.dtype, format=t.format) if t.shape == (-1,) else t for t in inputs]


def _with_values(inputs: Sequence[Tensor]) -> Iterator[list[Tensor]]:
    missing = [i for i, tensor in enumerate(inputs) if tensor.data is None and tensor.size <= _LONGEST_DATA]
    # The first input is the operator's data, unless it is the only one that can be meant.
    missing = missing[1:] if missing[:1] == [0] and missing[1:] and inputs[0].rank > 1 else missing
    patterns = {i: _likely_values(inputs[i], inputs[0].shape) for i in missing}
    for turn in range(max(map(len, patterns.values()), default=0)):
        yield [
            replace(tensor, data=patterns[i][turn % len(patterns[i])]) if i in patterns else tensor
            for i, tensor in enumerate(inputs)
        ]


def _likely_values(tensor: Tensor, first_shape: Shape) -> list[tuple[float, ...]]:
    count = tensor.size
    ones = (1,) * count
    patterns = [ones, (2,) * count, (0,) * count, tuple(range(count)), tuple(reversed(range(count)))]
    patterns += [(*ones, *first_shape)[-count:], (*ones[1:], -1), (3,) * count, (MAX_RANK,) * count]
    patterns += [(*ones[1:], dim - count + 1) for dim in first_shape]
    number = float if tensor.dtype in FLOATS else int
    return [tuple(map(number, pattern[:count])) for pattern in patterns]
