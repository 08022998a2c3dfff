"""Generators for Range, Tile, AudioSpectrogram and DepthToSpace.

A case has at most one edge or flaw, and is plain otherwise, so that a finding has one cause.
"""

import math
from collections.abc import Sequence
from typing import cast

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import FLOAT32_EXACT, INT32_MAX, INT32_MIN, MAX_RANK
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, constant, flaw, generator, scalar, tensor
from nnconform.strategies.shape.image_layout import block_size
from nnconform.strategies.sizes import SAMPLE_RATES

_INT_BOUNDS = (0, 1, -1, FLOAT32_EXACT + 1, 2**30, -(2**30), 2 * 10**9, -2 * 10**9, INT32_MAX, INT32_MIN)
_INT_STEPS = (1, -1, 2, 10**9, -(10**9), INT32_MAX, INT32_MIN)
_FLOAT_STEPS = (1.0, 0.5, 0.25, 0.1, 0.3, 2.5, 1e-3, 2e-6, 1e10)
_TINY_STEPS = (1e-6, 5e-7, 1e-30)
_FAR_LIMITS = (1e10, 2.0**31, 2.0**31 - 128, 2.0**24, 3e38, -1e10, -3e38)
_RANGE_DTYPES = ("int32", "float32") * 6 + ("int", "float", "int64", "int64", "float64")


def _sign(draw: Draw) -> int:
    return -1 if draw.boolean(30) else 1


def _plain_integer_range(draw: Draw) -> tuple[int, int, int]:
    sign = _sign(draw)
    start = _sign(draw) * edges.size(draw) if draw.boolean(25) else draw.integer(-10, 10) * draw.integer(0, 1)
    return start, sign * edges.size(draw) * draw.choice((0, 1, 1, 1, 3)), sign * edges.count(draw, 1, 4, 4096)


def _plain_float_range(draw: Draw, steps: tuple[float, ...] = _FLOAT_STEPS) -> tuple[float, float, float]:
    delta = draw.choice(steps) * _sign(draw)
    start = draw.integer(-4, 4) * delta
    steps_taken = edges.size(draw) if draw.boolean(30) else draw.integer(-4, 40)
    return start, start + delta * steps_taken / draw.choice((1, 2, 4)), delta


def integer_range(draw: Draw) -> tuple[int, int, int]:
    """A start, a limit and a delta that is not 0."""
    style = draw.choice(("plain",) * 7 + ("long", "extreme", "longest") * 2)
    if style == "plain":
        return _plain_integer_range(draw)
    if style == "extreme":
        return draw.choice(_INT_BOUNDS), draw.choice(_INT_BOUNDS), draw.choice(_INT_STEPS)
    sign = _sign(draw)
    if style == "long":
        return (
            0,
            sign * edges.large(draw),
            sign * draw.choice((1, 1, 2, 3, 1000, FLOAT32_EXACT, FLOAT32_EXACT + 1)),
        )
    return sign * draw.integer(-1, 1), sign * INT32_MAX, sign * draw.choice((1, -1))


def float_range(draw: Draw) -> tuple[float, float, float]:
    """A finite start and limit, and a delta that is not 0."""
    style = draw.choice(("plain",) * 7 + ("tiny", "far", "far", "widest"))
    if style == "far":
        return 0.0, draw.choice(_FAR_LIMITS), draw.choice((1.0, 0.5, 4.0, 1e10)) * _sign(draw)
    if style == "widest":
        limit = 3e38 * _sign(draw)
        return -limit, limit, draw.choice((1e38, 2e37)) * _sign(draw)
    return _plain_float_range(draw, _TINY_STEPS if style == "tiny" else _FLOAT_STEPS)


def _attribute_range(draw: Draw) -> Case:
    broken = flaw(draw, "zero", "dummy", "dummy", percent=30)
    start, limit, delta = _plain_integer_range(draw) if broken else integer_range(draw)
    dims = edges.any_shape(draw) if broken == "dummy" else draw.choice(((), (1,)))
    return case(tensor(draw, dims), start_=start, limit_=limit, delta_=0 if broken == "zero" else delta)


@generator("Range")
def range_(draw: Draw) -> Case:
    if draw.boolean(25):
        return _attribute_range(draw)
    broken = flaw(
        draw, "zero", "not-finite", "mixed", "alias", "empty", "vector", "bool", "narrow", percent=25
    )
    dtype = "float32" if broken == "not-finite" else draw.choice(_RANGE_DTYPES)
    is_float = dtype.startswith("float")
    bounds: list[float]
    if broken:
        bounds = list(_plain_float_range(draw) if is_float else _plain_integer_range(draw))
    else:
        bounds = list(float_range(draw) if is_float else integer_range(draw))
    index = draw.integer(0, 2) if broken else 0
    if broken == "zero":
        bounds[2] = 0
    elif broken == "not-finite":
        bounds[index] = draw.choice((math.nan, math.inf, -math.inf))
    elif broken == "bool":
        dtype, bounds = "bool", [False, True, True]
    elif broken == "narrow":
        dtype = draw.choice(("int8", "uint8", "int16", "uint16", "uint32", "uint64", "float16"))
        bounds = [draw.integer(0, 10), draw.integer(0, 127), draw.integer(1, 4)]
    inputs = [scalar(draw, bound, dtype) for bound in bounds]
    if broken == "mixed":
        inputs[index] = scalar(draw, 1, draw.choice(("int32" if is_float else "float32", "int8", "float16")))
    elif broken == "alias" and dtype.endswith("32"):
        inputs[index] = scalar(draw, bounds[index], dtype.removesuffix("32"))
    elif broken in ("empty", "vector"):
        inputs[index] = constant([bounds[index], 1] if broken == "vector" else [], dtype)
    inputs[0] = Tensor(inputs[0].shape, inputs[0].dtype, draw.choice(edges.PLAIN_FORMATS), inputs[0].data)
    return case(*inputs)


def _multiples(draw: Draw, count: int) -> list[int]:
    return [
        edges.count(draw, 1, 3, 2048 if count < 3 else 64) if index < 4 else draw.integer(1, 3)
        for index in range(count)
    ]


def _tile_case(draw: Draw, dims: Shape, multiples: list[int], axes: list[int]) -> Case:
    x, given = tensor(draw, dims), constant(multiples, "int" if draw.boolean(10) else "int32")
    return case(x, given, dims_=axes, dims_size_=len(axes)) if axes else case(x, given)


def _tile_with_odd_axes(draw: Draw) -> Case:
    broken = draw.choice(("past", "negative", "below", "repeated", "count"))
    rank = draw.choice((2, 1, 3, 1, 2, 4)) if broken in ("negative", "below") else edges.rank(draw, 2)
    axes = edges.sample(draw, range(rank), draw.integer(2 if broken == "repeated" else 1, min(rank, 3)))
    index = draw.integer(0, len(axes) - 1)
    if broken == "past":
        axes[index] = draw.integer(rank, MAX_RANK + 1) if draw.boolean(80) else INT32_MAX
    elif broken == "negative":
        axes = [-draw.integer(1, min(rank, 2))]
    elif broken == "below":
        axes[index] = draw.choice((-rank - 1, -rank - 1, INT32_MIN))
    elif broken == "repeated":
        axes[index] = axes[index - 1]
    count = len(axes) + draw.choice((1, -1, MAX_RANK)) if broken == "count" else len(axes)
    return _tile_case(draw, edges.plain_shape(draw, rank), _multiples(draw, count), axes)


def _tile_with_odd_multiples(draw: Draw) -> Case:
    broken = draw.choice(("negative", "fewer", "more", "negative", "dtype", "not-1d"))
    rank = edges.rank(draw, 0 if broken == "more" else 1)
    dims, count = edges.plain_shape(draw, rank), rank
    if broken == "fewer":
        count = draw.integer(0, rank - 1)
    elif broken == "more":
        count = draw.choice((rank + 1, rank + 2, MAX_RANK, MAX_RANK + 1))
    multiples = _multiples(draw, count)
    if broken == "negative":
        multiples[draw.integer(0, rank - 1)] = edges.negative(draw)
    dtype = draw.choice(("int64", "float32", "int8")) if broken == "dtype" else "int32"
    if dtype == "int8":
        multiples = [min(multiple, 127) for multiple in multiples]
    shape = ((1, count) if count > 1 else ()) if broken == "not-1d" else None
    return case(tensor(draw, dims), constant(multiples, dtype, shape))


@generator("Tile")
def tile(draw: Draw) -> Case:
    style = draw.choice(("plain",) * 10 + ("shape", "shape", "multiple", "reused") + ("axes", "odd") * 3)
    if style == "axes":
        return _tile_with_odd_axes(draw)
    if style == "odd":
        return _tile_with_odd_multiples(draw)
    rank = edges.rank(draw, 0 if style == "shape" else 1)
    dims = edges.plain_shape(draw, rank)
    axes = edges.sample(draw, range(rank), draw.integer(1, rank)) if rank and draw.boolean(40) else []
    multiples = _multiples(draw, len(axes) or rank)
    if rank and style in ("shape", "multiple"):
        index = draw.integer(0, len(multiples) - 1)
        axis = axes[index] if axes else index
        if style == "shape":
            dims = edges.with_dim(dims, axis, edges.large(draw) if draw.boolean() else 0)
        else:
            most = INT32_MAX // dims[axis]
            multiples[index] = draw.choice((0, most, min(most + 1, INT32_MAX), edges.large(draw)))
    made = _tile_case(draw, dims, multiples, axes)
    if style == "reused":
        x, given = cast("Sequence[Tensor]", made.inputs)
        other = edges.other_rank(draw, 0, rank)
        earlier = constant(_multiples(draw, len(axes) or other), given.dtype)
        made.before = [[x if other < rank and draw.boolean(70) else x.like((2,) * other), earlier]]
    return made


@generator("AudioSpectrogram")
def audio_spectrogram(draw: Draw) -> Case:
    broken = flaw(draw, "window", "stride", "rank", percent=20)
    style = draw.choice(
        ("small", "speech") if broken else ("small", "speech", "power", "any") * 3 + ("edge",)
    )
    stride, channels = edges.size(draw), edges.count(draw, 1, 2, 64)
    if style == "small":
        window = draw.integer(2, 9)
    elif style == "speech":
        window = draw.choice((512, 400, 1024, 480, 256, 640, 320, 2048))
        stride = draw.choice((160, 128, 320, window // 4, window // 2, window))
    elif style == "power":
        window = max(2, 2 ** draw.integer(1, 24) + draw.choice((0, 1, -1, 0)))
    elif style == "any":
        window = edges.size(draw) + 1
    else:
        window, channels = draw.choice((2, edges.large(draw))), 1
        stride = edges.large(draw) if draw.boolean() else 1
    last = window + stride * edges.count(draw, 0, 9, 4096)
    samples = draw.choice((window, last, last - 1, last + 1, window - 1, last + stride // 2))
    if draw.boolean(25):
        samples = (
            edges.size(draw) if draw.boolean() else draw.choice(SAMPLE_RATES) * edges.count(draw, 1, 3, 60)
        )
    if not broken and draw.boolean(8):
        samples, channels = draw.choice(((0, channels), (samples, 0), (INT32_MAX, 1)))
    dims: Shape = (min(samples, INT32_MAX), channels)
    if broken == "window":
        window = draw.choice((1, 0, -1, INT32_MIN))
    elif broken == "stride":
        stride = edges.not_positive(draw)
    elif broken == "rank":
        dims = edges.plain_shape(draw, edges.other_rank(draw, 2))
    return case(tensor(draw, dims, edges.NUMBER_DTYPES), window_size_=window, stride_=stride)


@generator("DepthToSpace")
def depth_to_space(draw: Draw) -> Case:
    broken = flaw(draw, "block", "indivisible", "rank", "huge-block", percent=25)
    block = block_size(draw)
    n, h, w, depth = edges.image_shape(draw) if broken or draw.boolean() else edges.shape(draw, 4)
    if depth % block**2 == 0 or n * h * w * depth > edges.room(block, block):
        depth = -(-depth // block**2)
    if not broken and draw.boolean(12):
        block = draw.choice((block, 46340))
        side = min(INT32_MAX // block + draw.integer(0, 1), INT32_MAX)
        n, h, w, depth = (1, side, 1, 1) if draw.boolean() else (1, 1, side, 1)
    c = (depth if depth * block**2 <= INT32_MAX else 1) * block**2
    if broken == "block":
        block = draw.choice((0, -block, -1, INT32_MIN))
    elif broken == "indivisible":
        c += draw.choice((1, block, -1)) if c > 1 else 1
    elif broken == "huge-block":
        block = draw.choice((46341, 65536, 65537, INT32_MAX))
    layout = draw.choice(("NCHW", "NCHW", "NC4HW4")) if not broken and draw.boolean(12) else "NHWC"
    dims: Shape = (n, h, w, c) if layout == "NHWC" else (n, c, h, w)
    if broken == "rank":
        dims = (*dims, 1, 1, 1, 1)[: edges.other_rank(draw, 4)]
    return case(tensor(draw, dims, formats=(layout,)), block_size_=block, mode_=draw.integer(0, 1))
