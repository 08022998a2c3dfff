"""Generators for Range, Tile, AudioSpectrogram, DepthToSpace and ShapeFusion."""

import math

from nnconform.case import Case, Tensor
from nnconform.dtypes import FLOAT32_EXACT, INT32_MAX, INT32_MIN, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar, tensor

_INT_BOUNDS = (0, 1, -1, FLOAT32_EXACT + 1, 2**30, -(2**30), 2 * 10**9, -2 * 10**9, INT32_MAX, INT32_MIN)
_FLOAT_STEPS = (1.0, 0.5, 0.25, 0.1, 0.3, 2.5, 1e-3, 1e-6, 2e-6, 5e-7, 1e-30, 1e10)
_FLOAT_BOUNDS = (0.0, 1e10, 2.0**31, 2.0**31 - 128, 2.0**24, 3e38, -3e38, -1e10)


def integer_range(draw: Draw) -> tuple[int, int, int]:
    """A start, a limit and a delta that is not 0."""
    sign = -1 if draw.boolean(30) else 1
    style = draw.choice(("small", "small", "long", "extreme"))
    if style == "small":
        return draw.integer(-10, 10), sign * edges.size(draw) * draw.integer(0, 3), sign * draw.integer(1, 4)
    if style == "long":
        return 0, sign * edges.large(draw), sign * draw.choice((1, 1, 2, 3, 1000, FLOAT32_EXACT))
    delta = draw.choice((1, 2, 10**9, INT32_MAX, INT32_MIN, -1, -(10**9)))
    return draw.choice(_INT_BOUNDS), draw.choice(_INT_BOUNDS), delta


def float_range(draw: Draw) -> tuple[float, float, float]:
    """A finite start and limit, and a delta that is not 0."""
    delta = draw.choice(_FLOAT_STEPS) * (-1 if draw.boolean(30) else 1)
    if draw.boolean(25):
        return draw.choice(_FLOAT_BOUNDS), draw.choice(_FLOAT_BOUNDS), delta
    start = draw.integer(-4, 4) * delta
    return start, start + delta * draw.integer(-4, 40) / draw.choice((1, 2, 4)), delta


@generator("Range")
def range_(draw: Draw) -> Case:
    if draw.boolean(30):
        start, limit, delta = integer_range(draw)
        dummy = tensor(draw, edges.shape(draw, draw.integer(0, 2)))
        return case(dummy, start_=start, limit_=limit, delta_=0 if draw.boolean(8) else delta)
    dtype = draw.choice(("int32", "float32") * 5 + ("int", "float", "int64", "float64"))
    is_float = dtype.startswith("float")
    bounds: list[float] = list(float_range(draw) if is_float else integer_range(draw))
    broken = flaw(draw, "zero", "not-finite", "mixed", "empty", "vector", "bool", percent=25)
    index = draw.integer(0, 2) if broken else 0
    if broken == "zero":
        bounds[2] = 0
    if broken == "not-finite" and is_float:
        bounds[index] = draw.choice((math.nan, math.inf, -math.inf))
    if broken == "bool":
        dtype, bounds = "bool", [False, True, True]
    inputs = [scalar(draw, bound, dtype) for bound in bounds]
    if broken == "mixed":
        inputs[index] = scalar(draw, 1, "int32" if is_float else "float32")
    if broken in ("empty", "vector"):
        inputs[index] = constant([bounds[index]] * (0 if broken == "empty" else 2), dtype)
    inputs[0] = Tensor(inputs[0].shape, inputs[0].dtype, draw.choice(edges.PLAIN_FORMATS), inputs[0].data)
    return case(*inputs)


@generator("Tile")
def tile(draw: Draw) -> Case:
    x = tensor(draw, edges.any_shape(draw))
    broken = flaw(draw, "negative", "short", "long", "dtype", "axis", "repeat", "count", "matrix", percent=40)
    with_axes = broken in ("axis", "repeat", "count") or (
        broken not in ("short", "long") and draw.boolean(40)
    )
    axes = edges.sample(draw, range(x.rank), draw.integer(1, x.rank)) if with_axes and x.rank else []
    count = len(axes) or x.rank
    if broken == "short":
        count = draw.integer(0, max(count - 1, 0))
    elif broken == "long":
        count = draw.integer(count + 1, MAX_RANK + 1)
    multiples = [draw.integer(1, 3) for _ in range(count)]
    index = draw.integer(0, count - 1) if count else 0
    if count and broken == "negative":
        multiples[index] = edges.negative(draw)
    elif count and not broken and draw.boolean(30):
        most = INT32_MAX // (x.shape[axes[index] if axes else index] or 1)
        multiples[index] = draw.choice((0, most, min(most + 1, INT32_MAX), edges.large(draw)))
    dims_size = len(axes)
    if axes and broken == "axis":
        axes[index] = draw.choice((x.rank, -x.rank - 1, -1, MAX_RANK, MAX_RANK + 1, 100, -100, INT32_MIN))
    elif axes and broken == "repeat":
        axes[index] = axes[index - 1]
    elif axes and broken == "count":
        dims_size = draw.choice((dims_size + 1, dims_size - 1 or 2, MAX_RANK + 1))
    dtype = (
        draw.choice(("int64", "float32", "int8"))
        if broken == "dtype"
        else draw.choice(("int32",) * 7 + ("int",))
    )
    given = constant(multiples, dtype, (1, count) if broken == "matrix" else None)
    return case(x, given, dims_=axes, dims_size_=dims_size) if axes else case(x, given)


@generator("AudioSpectrogram")
def audio_spectrogram(draw: Draw) -> Case:
    broken = flaw(draw, "window", "stride", "rank", percent=25)
    style = draw.choice(("small", "speech", "power", "power", "large"))
    if style == "small":
        window = draw.integer(2, 9)
    elif style == "speech":
        window = draw.choice((400, 480, 512, 640, 1024))
    else:
        window = (
            edges.large(draw) if style == "large" else max(2, 2 ** draw.integer(1, 30) + draw.integer(-1, 1))
        )
    stride = 160 if style == "speech" else edges.edge_size(draw)
    samples = draw.choice(
        (window, 16000, window - 1, window + stride, window + stride - 1, window + 7 * stride, 0, INT32_MAX)
    )
    dims = (min(samples, INT32_MAX), draw.choice((1, 2, 1, 2, 6, 0)))
    if broken == "window":
        window = draw.choice((1, 0, -1, INT32_MIN))
    elif broken == "stride":
        stride = edges.not_positive(draw)
    x = tensor(draw, edges.plain_shape(draw, edges.other_rank(draw, 2)) if broken == "rank" else dims)
    return case(x, window_size_=window, stride_=stride)


@generator("DepthToSpace")
def depth_to_space(draw: Draw) -> Case:
    broken = flaw(draw, "block", "indivisible", "rank", "layout", "huge-block")
    block = draw.choice((2, 2, 3, 4, 8, 1, 46340))
    n, h, w, c = edges.shape(draw, 4)
    if draw.boolean(12):
        most = INT32_MAX // block
        side = min(most + draw.integer(0, 1), INT32_MAX)
        n, h, w, c = (1, side, 1, 1) if draw.boolean() else (1, 1, side, 1)
    dims = (n, h, w, (c if c * block**2 <= INT32_MAX else 1) * block**2)
    if broken == "block":
        block = draw.choice((0, -block, -1, INT32_MIN))
    elif broken == "indivisible":
        dims = (n, h, w, dims[3] + draw.choice((1, block)) if dims[3] < 2**30 else 1)
    elif broken == "huge-block":
        block = draw.choice((46341, 65536, 65537, INT32_MAX))
    layout = "NCHW" if broken == "layout" else "NHWC"
    x = tensor(
        draw,
        edges.plain_shape(draw, edges.other_rank(draw, 4)) if broken == "rank" else dims,
        formats=[layout],
    )
    return case(x, block_size_=block, mode_=draw.integer(0, 1))


def _matrix_row(draw: Draw, dims: tuple[int, ...]) -> list[float]:
    style = draw.choice(("gather", "affine", "affine", "divide", "edge"))
    row = [draw.integer(-2, 3) if style == "affine" else 0.0 for _ in range(len(dims) + 1)]
    index = draw.integer(0, len(dims))
    if style == "gather":
        row[index] = 1
    elif style == "divide":
        own = dims[index] if index < len(dims) and 0 < dims[index] <= 1000 else 2
        divisor = draw.choice((2, 3, own, 4, 7, 41))
        row[index] = draw.choice((1, 1, 2, -1)) / divisor
        if draw.boolean(40):
            row[draw.integer(0, len(dims))] += 1 / divisor
    elif style == "edge":
        row[index] = draw.choice(
            (4096, 2.0**24, 2.0**30, 2.0**31, -(2.0**31), 2.0**31 - 128, -(2.0**32), 1e30)
        )
        row[index - 1] += draw.integer(-1, 1)
    return row


@generator("ShapeFusion")
def shape_fusion(draw: Draw) -> Case:
    dims = edges.any_shape(draw)
    if dims and draw.boolean(10):
        dims = edges.with_dim(dims, 0, draw.choice((41, 47, 55, 61, 82, 97)))
    matrices = []
    for _ in range(draw.choice((1, 1, 1, 2, 3))):
        rows = draw.choice((1, None, 2, 3, 1, 2, 0))
        values = [value for _ in range(1 if rows is None else rows) for value in _matrix_row(draw, dims)]
        matrix_dims = (len(dims) + 1,) if rows is None else (rows, len(dims) + 1)
        matrices.append(constant(values, "float" if draw.boolean(8) else "float32", matrix_dims))
    broken = flaw(draw, "narrow", "wide", "rank", "dtype", "float16", "not-finite", "count", percent=25)
    if broken:
        width = len(dims) + 1 + {"narrow": -1, "wide": 1}.get(broken, 0)
        shape = draw.choice(((), (1, 1, width)) if broken == "rank" else ((2, width), (width,)))
        dtype = {"dtype": draw.choice(("int32", "float64")), "float16": "float16"}.get(broken, "float32")
        value = draw.choice((math.nan, math.inf, -math.inf)) if broken == "not-finite" else 1
        gather = [[0] * (len(dims) + 1)] * (len(matrices) - 1)
        matrices = [
            *(constant(row, "float32") for row in gather),
            constant([value] * math.prod(shape), dtype, shape),
        ]
    surplus = draw.choice((1, -1)) if broken == "count" else 0
    return case(tensor(draw, dims), *matrices, outputs=len(matrices) + surplus)
