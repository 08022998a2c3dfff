"""Edge-biased building blocks that all generators share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import FLOAT32_EXACT, FLOAT32S, INT32_MAX, INT32_MIN, MAX_RANK, float32
from nnconform.strategies.draw import Draw

T = TypeVar("T")
Generator = Callable[[Draw], Case]
GENERATORS: dict[str, Generator] = {}

MODEL_SIZES = (8, 16, 3, 7, 10, 12, 13, 28, 32, 49, 56, 64, 100, 128, 224, 256, 512, 768, 1000)
LARGE_SIZES = (
    *(65536, 46341, 65535, FLOAT32_EXACT, FLOAT32_EXACT + 1, FLOAT32_EXACT + 3),
    *(2**30 - 1, 2**30, 2**30 + 1, INT32_MAX - 1, INT32_MAX),
)
NEGATIVES = (-1, -2, -1, -3, -7, -100, -65536, -INT32_MAX, INT32_MIN)
PAST_INT32 = (2**32 + 2, 2**31, 2**32, 2**32 + 1, 2**40 + 3, 2**63 - 1)
"""For int64 values. Several look small and valid once truncated."""
DATA_DTYPES = ("float32", "float32", "float32", "float16", "int32", "int8")
PLAIN_FORMATS = ("NHWC", "NHWC", "NCHW")


def generator(*names: str) -> Callable[[Generator], Generator]:
    """Registers a generator for the operators of these names."""

    def register(function: Generator) -> Generator:
        GENERATORS.update(dict.fromkeys(names, function))
        return function

    return register


def case(*inputs: Tensor, outputs: int = 1, **params: Any) -> Case:
    return Case("", params, inputs, outputs)


def flaw(draw: Draw, *names: str, percent: int = 30) -> str:
    """The one way in which this case will be invalid, or "" for none."""
    return draw.choice(names) if draw.boolean(percent) else ""


def size(draw: Draw) -> int:
    """An ordinary positive size: small, or as in real models."""
    return draw.choice(MODEL_SIZES) if draw.boolean(30) else draw.integer(1, 6)


def large(draw: Draw) -> int:
    """A size at which float32 or int32 arithmetic starts to go wrong."""
    return draw.integer(FLOAT32_EXACT, INT32_MAX) if draw.boolean(15) else draw.choice(LARGE_SIZES)


def edge_size(draw: Draw, percent: int = 10) -> int:
    """A positive size that is large in `percent` of draws."""
    return large(draw) if draw.boolean(percent) else size(draw)


def negative(draw: Draw) -> int:
    return draw.choice(NEGATIVES)


def not_positive(draw: Draw) -> int:
    return negative(draw) if draw.boolean() else 0


def other_than(draw: Draw, dim: int) -> int:
    """A positive int32 that differs from `dim`. It may be 1, which broadcasts."""
    other = draw.choice((dim + 1, dim - 1, 1, 2 * dim, dim + 3))
    return other if other != dim and 0 < other <= INT32_MAX else (3 if dim == 2 else 2)


def rank(draw: Draw, low: int = 0, high: int = MAX_RANK) -> int:
    """Mostly up to 4, and otherwise anything up to the limit."""
    return draw.integer(low, high if draw.boolean(30) else max(low, min(high, 4)))


def other_rank(draw: Draw, *allowed: int) -> int:
    return draw.choice([each for each in range(MAX_RANK + 1) if each not in allowed])


def plain_shape(draw: Draw, rank: int) -> Shape:
    """A shape without edges: small, or model-sized."""
    if rank <= 4 and draw.boolean(35):
        return tuple(
            [draw.integer(1, 2) if index < rank - 3 else draw.choice(MODEL_SIZES) for index in range(rank)]
        )
    return tuple([draw.integer(1, 5) for _ in range(rank)])


def shape(draw: Draw, rank: int) -> Shape:
    """Usually a plain shape; else one that is empty or has a large dim or two."""
    if not rank or not draw.boolean(20):
        return plain_shape(draw, rank)
    edge = draw.choice(("empty", "large", "alone", "empty", "alone", "two"))
    dims = [1] * rank if edge == "alone" else [draw.integer(1, 4) for _ in range(rank)]
    for _ in range(2 if edge == "two" else 1):
        dims[draw.integer(0, rank - 1)] = 0 if edge == "empty" else large(draw)
    return tuple(dims)


def any_shape(draw: Draw, low: int = 0, high: int = MAX_RANK) -> Shape:
    return shape(draw, rank(draw, low, high))


def operand_shape(draw: Draw, broken: str, low: int = 0, high: int = MAX_RANK) -> Shape:
    """Any shape for a valid case, and a plain one for a case that has a flaw."""
    return (plain_shape if broken else shape)(draw, rank(draw, low, high))


def with_dim(dims: Sequence[int], index: int, dim: int) -> Shape:
    changed = list(dims)
    changed[index] = dim
    return tuple(changed)


def axis(draw: Draw, rank: int) -> int:
    """A valid axis, counted from either end. For rank 0 there is none, and this gives 0."""
    return draw.integer(-rank, rank - 1) if rank else 0


def bad_axis(draw: Draw, rank: int) -> int:
    return draw.choice((rank, -rank - 1, rank + 1, -rank - 2, MAX_RANK + 1, 100, -100, INT32_MAX, INT32_MIN))


def sample(draw: Draw, options: Iterable[T], count: int) -> list[T]:
    """`count` different options in any order; shrinks to the first ones, in order."""
    left = list(options)
    return [left.pop(draw.integer(0, len(left) - 1)) for _ in range(count)]


def tensor(
    draw: Draw,
    dims: Iterable[int],
    dtypes: Sequence[str] = DATA_DTYPES,
    formats: Sequence[str] = PLAIN_FORMATS,
) -> Tensor:
    """An activation: a tensor without data."""
    return Tensor(tuple(dims), draw.choice(dtypes), draw.choice(formats))


def index_dtype(draw: Draw) -> str:
    """The type of a shape, axis or count tensor: int32 as the converters leave it, or int64."""
    return "int64" if draw.boolean(12) else "int32"


def constant(values: Iterable[Any], dtype: str = "int32", dims: Iterable[int] | None = None) -> Tensor:
    """A tensor with data, 1-D unless `dims` says otherwise."""
    data = tuple(map(float32, values) if dtype in FLOAT32S else values)
    return Tensor((len(data),) if dims is None else tuple(dims), dtype, "NHWC", data)


def scalar(draw: Draw, value: Any, dtype: str = "int32") -> Tensor:
    """One value, in the shape [] or [1]."""
    return constant((value,), dtype, (1,) if draw.boolean() else ())
