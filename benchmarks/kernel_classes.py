"""The classes of kernel case to which planted_kernels.py ties a fault, and how a case is forced into one."""

import math
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nnconform.oracles.kernel.case import Array, KernelCase, Operand

Shape = tuple[int, ...]
_MOST_ELEMENTS = 3_000_000


class CaseClass(NamedTuple):
    family: str
    name: str
    holds: Callable[[KernelCase], bool]
    forced: Callable[[KernelCase, random.Random], KernelCase]
    """It may give an invalid case, or one outside the class."""
    place: Callable[[KernelCase], int] = lambda _: -1
    """The element of input 0 that sets the fault off, or -1."""


def _resized(case: KernelCase, sizes: dict[int, int], rng: random.Random, index: int = 0) -> KernelCase:
    """With new dims for one input. Equal dims and channel counts elsewhere mostly follow."""
    if index >= len(case.inputs) or not all(
        -case.inputs[index].data.ndim <= axis < case.inputs[index].data.ndim for axis in sizes
    ):
        return case
    old = case.inputs[index].shape
    shape, following = list(old), {old[axis]: size for axis, size in sizes.items()}
    for axis, size in sizes.items():
        shape[axis] = size

    def follow(dim: int) -> int:
        return following.get(dim, dim) if rng.random() < 0.8 else dim

    shapes = [
        tuple(shape) if at == index or each.shape == old else tuple(map(follow, each.shape))
        for at, each in enumerate(case.inputs)
    ]
    if sum(map(math.prod, shapes)) > _MOST_ELEMENTS:
        return case
    inputs = [
        replace(each, data=np.resize(each.data, new)) for each, new in zip(case.inputs, shapes, strict=True)
    ]
    counts = {name: follow(value) for name, value in case.params.items() if name.endswith("channel_")}
    return replace(case, inputs=inputs, params=case.params | counts, before=())


def _with_elements(case: KernelCase, count: int, rng: random.Random, index: int = 0) -> KernelCase:
    if index >= len(case.inputs) or not (x := case.inputs[index].data).ndim or not x.size:
        return case
    axis = rng.randrange(x.ndim)
    return _resized(case, {axis: -(-count * x.shape[axis] // x.size) | 1}, rng, index)


def _count(low: int, high: float, index: int = 0) -> CaseClass:
    return CaseClass(
        "Sizes: elements",
        f"input {index} has {low:,} to {high:,} elements",
        lambda case: index < len(case.inputs) and low <= case.inputs[index].data.size < high,
        lambda case, rng: _with_elements(case, low, rng, index),
    )


def _shaped(family: str, name: str, holds: Callable[[Shape], bool], sizes: dict[int, int]) -> CaseClass:
    return CaseClass(
        family,
        name,
        lambda case: case.inputs[0].data.size > 0 and holds(case.inputs[0].shape),
        lambda case, rng: _resized(case, sizes, rng),
    )


def _dim(name: str, axis: int, least_rank: int, low: int, high: float) -> CaseClass:
    def holds(shape: Shape) -> bool:
        dims = shape[1:-1] if name == "middle" else shape[axis:][:1]
        return len(shape) >= least_rank and any(low <= dim < high for dim in dims)

    return _shaped("Sizes: one dim", f"the {name} dim is {low:,} to {high:,}", holds, {axis: low})


def _large(name: str, holds: Callable[[KernelCase], bool], threads: int = 0) -> CaseClass:
    return CaseClass(
        "Sizes: large, and something else",
        f"input 0 is large, and {name}",
        lambda case: case.inputs[0].data.size >= 2**16 and holds(case),
        lambda case, rng: replace(_with_elements(case, 2**16, rng), threads=threads or case.threads),
    )


_MODELS = "Sizes: a model's tensor"
ANY = CaseClass("", "any case", lambda _: True, lambda case, _: case)
LARGE = _large("anything", lambda _: True, threads=4)._replace(name="input 0 is large")
SIZES = [
    *(_count(low, high) for low, high in ((1_000, 10_000), (10_000, 100_000), (100_000, 1_000_000))),
    _count(1_000_000, math.inf),
    _count(4_096, 2**16, index=1),
    _count(2**16, math.inf, index=1),
    *(_dim("last", -1, 1, *span) for span in ((66, 128), (128, 512), (512, 2_048), (2_048, 16_384))),
    _dim("last", -1, 1, 30_000, math.inf),
    *(_dim("first", 0, 2, *span) for span in ((17, 66), (66, 512), (512, math.inf))),
    *(_dim("middle", 1, 3, *span) for span in ((66, 256), (256, 1_024), (1_024, math.inf))),
    _shaped(
        _MODELS,
        "an image of 112 x 112 or more",
        lambda s: len(s) == 4 and min(s[1:3]) >= 112,
        {1: 112, 2: 112},
    ),
    _shaped(
        _MODELS,
        "a feature map of 7 x 7 x 256 or more",
        lambda s: len(s) == 4 and min(s[1:3]) >= 7 and s[3] >= 256,
        {1: 7, 2: 7, 3: 256},
    ),
    _shaped(
        _MODELS,
        "matrices of 256 x 256 or more",
        lambda s: len(s) >= 2 and min(s[-2:]) >= 256,
        {-2: 256, -1: 256},
    ),
    _shaped(
        _MODELS,
        "32 or more rows of 768 or more",
        lambda s: len(s) >= 2 and s[-1] >= 768 and math.prod(s[:-1]) >= 32,
        {-2: 32, -1: 768},
    ),
    _shaped(
        _MODELS,
        "rows of 256 or more, by 64s",
        lambda s: bool(s) and s[-1] >= 256 and s[-1] % 64 == 0,
        {-1: 256},
    ),
    _shaped(
        _MODELS,
        "rows of 256 or more, with a tail",
        lambda s: bool(s) and s[-1] >= 256 and s[-1] % 8 != 0,
        {-1: 259},
    ),
    _large("has a tail", lambda case: case.inputs[0].data.size % 8 != 0),
    _large("there is one thread", lambda case: case.threads == 1, threads=1),
    _large("there are 2 to 4 threads", lambda case: 2 <= case.threads <= 4, threads=3),
    _large("is of int32", lambda case: case.inputs[0].dtype == "int32"),
    _large("is of bool", lambda case: case.inputs[0].dtype == "bool"),
]


def _with_data(case: KernelCase, data: Array) -> KernelCase:
    x, *others = case.inputs
    return replace(
        case, inputs=[Operand(data.astype(x.data.dtype), x.dtype, x.constant, x.format), *others], before=()
    )


def _holding(name: str, dtype: str, test: Callable[[Array], Array], examples: Sequence[float]) -> CaseClass:
    """Input 0 has at least as many such elements as there are examples."""

    def places(case: KernelCase) -> Array:
        x = case.inputs[0]
        return np.flatnonzero(test(x.data)) if x.dtype == dtype else np.zeros(0)

    def forced(case: KernelCase, _: random.Random) -> KernelCase:
        data = case.inputs[0].data.copy()
        if case.inputs[0].dtype == dtype and data.size > len(examples):
            data.reshape(-1)[: len(examples)] = examples
        return _with_data(case, data)

    return CaseClass(
        "Values: an element",
        name,
        lambda case: len(places(case)) >= len(examples),
        forced,
        lambda case: places(case)[0],
    )


def _with_row(name: str, test: Callable[[Array], Array], made: Callable[[Array], Array]) -> CaseClass:
    """Input 0 is of float32, and has such a row of 4 or more finite elements."""

    def rows(case: KernelCase) -> Array:
        x = case.inputs[0]
        if x.dtype != "float32" or not x.data.ndim or x.shape[-1] < 4:
            return np.zeros(0)
        matrix = x.data.reshape(-1, x.shape[-1])
        return np.flatnonzero(test(matrix) & np.isfinite(matrix).all(1))

    return CaseClass(
        "Values: a row",
        name,
        lambda case: len(rows(case)) > 0,
        lambda case, _: _with_data(case, np.asarray(made(case.inputs[0].data.astype(float)))),
        lambda case: rows(case)[0] * case.inputs[0].shape[-1],
    )


def _between(low: float, high: float) -> Callable[[Array], Array]:
    return lambda x: (abs(x) >= low) & (abs(x) < high)


VALUES = [
    _holding("a subnormal", "float32", _between(1e-45, 1.17e-38), [1e-40]),
    _holding("a magnitude from 1e-30 to 1e-12", "float32", _between(1e-30, 1e-12), [1e-20]),
    _holding("a magnitude from 1e-9 to 1e-5", "float32", _between(1e-9, 1e-5), [1e-7]),
    _holding("a value from -100 to -15", "float32", lambda x: (x > -100) & (x < -15), [-18]),
    _holding("a magnitude from 65,504 to 1e9", "float32", _between(65_504, 1e9), [1e6]),
    _holding("a finite magnitude from 1e20", "float32", _between(1e20, math.inf), [1e25]),
    _holding("-0", "float32", lambda x: (x == 0) & np.signbit(x), [-0.0]),
    _holding("a half", "float32", lambda x: x % 1 == 0.5, [2.5]),
    _holding("+inf", "float32", np.isposinf, [math.inf]),
    _holding("several -inf", "float32", np.isneginf, [-math.inf] * 2),
    _holding("several NaNs", "float32", np.isnan, [math.nan] * 2),
    _holding(
        "an integer that float32 rounds",
        "int32",
        lambda x: x.astype(np.float32) != x.astype(float),
        [2**24 + 1],
    ),
    _holding("a negative integer", "int32", lambda x: x < 0, [-3]),
    _with_row(
        "a constant row", lambda m: (m == m[:, :1]).all(1) & (m[:, 0] != 0), lambda x: np.full_like(x, 1.5)
    ),
    _with_row("a row of zeros", lambda m: ~m.any(1), np.zeros_like),
    _with_row("a negative row", lambda m: (m < 0).all(1), lambda x: -abs(x) - 0.25),
    _with_row(
        "a row whose mean is 100 times its spread",
        lambda m: (abs(m.mean(1)) > 100 * m.std(1)) & (m != m[:, :1]).any(1),
        lambda x: 1000 + np.sin(x),
    ),
    _with_row("a row with two maxima", lambda m: (m == m.max(1, keepdims=True)).sum(1) == 2, np.round),
]
