"""Edge-biased building blocks that all generators share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import (
    DTYPES,
    FLOAT32_EXACT,
    FLOAT32S,
    INT32_MAX,
    INT32_MIN,
    MAX_RANK,
    float32,
    sized,
)
from nnconform.strategies import model_tensors
from nnconform.strategies.draw import Draw
from nnconform.strategies.sizes import MODEL_SIZES as MODEL_SIZES
from nnconform.strategies.sizes import batch as batch
from nnconform.strategies.sizes import count as count
from nnconform.strategies.sizes import fitted as fitted
from nnconform.strategies.sizes import log_scale as log_scale
from nnconform.strategies.sizes import room as room
from nnconform.strategies.sizes import size as size

T = TypeVar("T")
Generator = Callable[[Draw], Case]
GENERATORS: dict[str, Generator] = {}

LARGE_SIZES = (
    *(65536, 46341, 65535, FLOAT32_EXACT, FLOAT32_EXACT + 1, FLOAT32_EXACT + 3),
    *(2**30 - 1, 2**30, 2**30 + 1, INT32_MAX - 1, INT32_MAX),
)
MOST_DATA = 64
NEGATIVES = (-1, -2, -1, -3, -7, -100, -65536, -INT32_MAX, INT32_MIN)
PAST_INT32 = (2**32 + 2, 2**31, 2**32, 2**32 + 1, 2**40 + 3, 2**63 - 1)
"""For int64 values. Several look small and valid once truncated."""
NUMBER_DTYPES = (
    *("float32",) * 14,
    *("float16", "int32", "int8") * 3,
    *("int64", "uint8") * 2,
    *("float64", "int16", "uint16", "uint32", "uint64", "float", "int", "uint"),
)
"""For an operator that computes with its elements."""
DATA_DTYPES = (*NUMBER_DTYPES, "bool", "bool", "complex64", "complex128")
"""For one that only moves them. Strings are left out: Lite packs a tensor of them into one run of bytes."""
MOSTLY_FLOATS = ("float32", "float32", "float16") * 10 + ("float64", "float64", "int16", *DATA_DTYPES)
"""For one that is defined for floats. It may refuse the rest, but must not get them wrong."""
PLAIN_FORMATS = ("NHWC", "NHWC", "NCHW")
_RARE_FORMATS = {2: ("NC",), 3: ("NWC", "NCW"), 4: ("KHWC", "KCHW"), 5: ("NDHWC", "NCDHW")}
"""No blocked format: it changes the count of elements, and only a few operators are given one."""
_FORMATS_BY_RANK = {rank: PLAIN_FORMATS * 7 + rare for rank, rare in _RARE_FORMATS.items()}
_RANK_SPANS = ((0, 4), (1, 4), (1, 4), (2, 4), (2, 4), (3, 4), (0, MAX_RANK), (4, 6), (5, MAX_RANK))
_SHAPE_STYLES = ("small",) * 5 + ("mixed",) * 4 + ("model",) * 5 + ("equal", "long")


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


def large(draw: Draw) -> int:
    """A size at which float32 or int32 arithmetic starts to go wrong, or any other above the ordinary."""
    return log_scale(draw, 2**16, INT32_MAX) if draw.boolean(35) else draw.choice(LARGE_SIZES)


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
    if low == high:
        return low
    least, most = draw.choice(_RANK_SPANS)
    return draw.integer(max(low, min(least, high)), max(low, min(most, high)))


def other_rank(draw: Draw, *allowed: int) -> int:
    return draw.choice([each for each in range(MAX_RANK + 1) if each not in allowed])


def plain_shape(draw: Draw, rank: int) -> Shape:
    """A shape without edges: small, a model's, or of any ordinary sizes."""
    style = draw.choice(_SHAPE_STYLES) if rank else "small"
    if style == "model" and rank <= model_tensors.MOST_DIMS:
        return model_tensors.model_shape(draw, rank)
    if style in ("mixed", "model"):
        return fitted([size(draw) for _ in range(rank)])
    if style == "equal":
        return fitted([size(draw, round(room() ** (1 / rank)))] * rank)
    dims = [draw.integer(1, 5) for _ in range(rank)]
    if style == "long":
        dims[draw.integer(0, rank - 1)] = log_scale(draw, 2**8, 2**22)
        return fitted(dims)
    return tuple(dims)


def image_shape(draw: Draw) -> Shape:
    """A batch, a height, a width and a channel count, without edges."""
    if draw.boolean(35):
        return model_tensors.model_image(draw)
    if draw.boolean(5):  # A waveform, for which one side is 1.
        length = log_scale(draw, 2**10, 2**23)
        return fitted([batch(draw), *sample(draw, (1, length), 2), size(draw, 64)])
    images, height = batch(draw), size(draw)
    return fitted([images, height, height if draw.boolean(20) else size(draw), size(draw)])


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
    if draw.boolean(40):
        return draw.choice((max(rank, MAX_RANK), MAX_RANK + 2, 100, -100, INT32_MAX, INT32_MIN))
    past = count(draw, 0, 1, MAX_RANK)
    return -rank - 1 - past if draw.boolean() else rank + past


def sample(draw: Draw, options: Iterable[T], count: int) -> list[T]:
    """`count` different options in any order; shrinks to the first ones, in order."""
    left = list(options)
    return [left.pop(draw.integer(0, len(left) - 1)) for _ in range(count)]


def tensor(
    draw: Draw,
    dims: Iterable[int],
    dtypes: Sequence[str] = DATA_DTYPES,
    formats: Sequence[str] = (),
) -> Tensor:
    """An activation: a tensor without data. By default it has any layout tag that suits its rank."""
    dims = tuple(dims)
    formats = formats or _FORMATS_BY_RANK.get(len(dims), PLAIN_FORMATS)
    return Tensor(dims, draw.choice(dtypes), draw.choice(formats))


def other_dtype(draw: Draw, dtype: str) -> str:
    """A common type of another width or kind."""
    common = ("float32", "int32", "float16", "int8", "int64", "uint8")
    return draw.choice([each for each in common if each != sized(dtype)])


def filled(tensor: Tensor, value: int) -> Tensor:
    """The tensor as a constant, if it is small and a case can hold data of its type."""
    if tensor.size > MOST_DATA or not DTYPES[tensor.dtype].code:
        return tensor
    return Tensor(tensor.shape, tensor.dtype, tensor.format, (value,) * tensor.size)


def index_dtype(draw: Draw) -> str:
    """The type of a shape, axis or count tensor: int32 as the converters leave it, or int64."""
    return "int64" if draw.boolean(20) else "int32"


def constant(values: Iterable[Any], dtype: str = "int32", dims: Iterable[int] | None = None) -> Tensor:
    """A tensor with data, 1-D unless `dims` says otherwise. A case cannot hold complex data."""
    data = tuple(map(float32, values) if dtype in FLOAT32S else values)
    dims = (len(data),) if dims is None else tuple(dims)
    return Tensor(dims, dtype, "NHWC", data if DTYPES[dtype].code else None)


def scalar(draw: Draw, value: Any, dtype: str = "int32") -> Tensor:
    """One value, in the shape [] or [1]."""
    return constant((value,), dtype, (1,) if draw.boolean() else ())
