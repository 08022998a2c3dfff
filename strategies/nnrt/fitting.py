"""For the builders whose dims and parameters depend on each other: values that fit together.

A fitter chooses letters of the signature and values of parameters, with None for one to leave out. It may
also choose the shared "dtype", the "data" of a constant input, or the "shapes" of all inputs.
Whatever it does not choose is drawn freely.
"""

import math
from collections.abc import Callable
from typing import Any

from nnconform.core.case import Shape
from nnconform.oracles.nnrt.api import DATA_TYPES
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw

Choices = dict[str, Any]
Fitter = Callable[[Draw], Choices]
FITTERS: dict[str, Fitter] = {}
_SIZES = (1, 2, 3, 4, 5, 6, 8, 16, 28, 64)


def fitter(*names: str) -> Callable[[Fitter], Fitter]:
    def register(function: Fitter) -> Fitter:
        FITTERS.update({f"nnrt.{name}": function for name in names})
        return function

    return register


def dims(draw: Draw, count: int) -> Shape:
    return tuple([draw.choice(_SIZES) for _ in range(count)])


def _small(draw: Draw, count: int, low: int = 1, high: int = 3) -> Shape:
    return tuple([draw.integer(low, high) for _ in range(count)])


def _shape_and_axis(draw: Draw, least_rank: int = 1) -> tuple[Shape, int]:
    shape = dims(draw, draw.integer(least_rank, 4))
    return shape, draw.integer(0, len(shape) - 1)


def _padding(draw: Draw, name: str) -> Choices:
    return {"pad_mode": None, name: _small(draw, 4, 0, 2)} if draw.boolean() else {name: None}


@fitter("AvgPool", "MaxPool")
def _pool(draw: Draw) -> Choices:
    window = {"kernel_size": _small(draw, 2), "strides": _small(draw, 2)}
    return {"h": 2 + dims(draw, 1)[0], "w": 2 + dims(draw, 1)[0], **window, **_padding(draw, "pad")}


def _convolution(draw: Draw, groups: int, per_group: int, filters: int) -> Choices:
    (y, x), (height, width) = _small(draw, 2), dims(draw, 2)
    sizes = {"h": 4 + height, "w": 4 + width, "c": groups * per_group, "o": filters, "i": per_group}
    window = {"y": y, "x": x, "stride": _small(draw, 2), "dilation": _small(draw, 2, 1, 2)}
    return {**sizes, **window, "group": groups, **_padding(draw, "pad_list")}


@fitter("Conv2d", "Conv2dTranspose")
def _grouped(draw: Draw) -> Choices:
    groups, (per_group, filters) = draw.choice((1, 1, 2, 3)), dims(draw, 2)
    chosen = _convolution(draw, groups, per_group, filters if groups == 1 else groups)
    extra = tuple([draw.integer(0, stride - 1) for stride in chosen["stride"]])
    return chosen | {"output_paddings": (min(extra),) if draw.boolean(15) else extra}


@fitter("DepthwiseConv2dNative")
def _depthwise(draw: Draw) -> Choices:
    (channels,) = dims(draw, 1)
    return _convolution(draw, channels, 1, channels * draw.integer(1, 2))


@fitter("DepthToSpace")
def _depth_to_space(draw: Draw) -> Choices:
    block = draw.choice((2, 2, 2, 2, 3, 4, 1, 8))
    return {"block_size": block, "c": draw.integer(1, 4) * block**2}


@fitter("SpaceToDepth")
def _space_to_depth(draw: Draw) -> Choices:
    block, (height, width) = draw.integer(2, 4), dims(draw, 2)
    return {"block_size": block, "h": height * block, "w": width * block}


@fitter("BatchToSpaceNd")
def _batch_to_space(draw: Draw) -> Choices:
    block, (height, width) = _small(draw, 2), _small(draw, 2, 3, 5)
    sizes = {"n": math.prod(block) * draw.integer(1, 2), "h": height, "w": width}
    return {"block_shape": block, "crops": _small(draw, 4, 0, 1), **sizes}


@fitter("SpaceToBatchNd")
def _space_to_batch(draw: Draw) -> Choices:
    block, pads, (rows, columns) = _small(draw, 2), _small(draw, 4, 0, 2), _small(draw, 2, 5, 8)
    sizes = {"h": rows * block[0] - sum(pads[:2]), "w": columns * block[1] - sum(pads[2:])}
    return {"block_shape": block, "paddings": pads, **sizes}


@fitter("Clip")
def _clip(draw: Draw) -> Choices:
    low = draw.choice((0.0, -1.0, 0.5))
    return {"min": low, "max": low + draw.choice((6.0, 1.0, 0.0))}


@fitter("Cast")
def _cast(draw: Draw) -> Choices:
    return {"data": (draw.integer(1, len(DATA_TYPES) - 1),)}


@fitter("QuantDtypeCast")
def _quant_dtype_cast(draw: Draw) -> Choices:
    source, target = edges.sample(draw, ("float32", "float16"), 2)
    return {"dtype": source, "src_t": DATA_TYPES.index(source), "dst_t": DATA_TYPES.index(target)}


@fitter("LayerNorm")
def _layer_norm(draw: Draw) -> Choices:
    shape = dims(draw, draw.integer(2, 4))
    axis = draw.integer(1, len(shape) - 1)
    axes = {"begin_norm_axis": axis, "begin_params_axis": axis}
    return {"X": shape, "G": shape[axis:], "B": shape[axis:], **axes, "elementwise_affine": None}


@fitter("Scale")
def _scale(draw: Draw) -> Choices:
    shape, axis = _shape_and_axis(draw)
    return {"X": shape, "S": shape[axis : draw.integer(axis + 1, len(shape))], "axis": axis}


@fitter("Matmul")
def _matmul(draw: Draw) -> Choices:
    batch, (rows, inner, columns) = _small(draw, draw.integer(0, 2)), dims(draw, 3)
    first, second = draw.boolean(), draw.boolean()
    left, right = (rows, inner)[:: -1 if first else 1], (inner, columns)[:: -1 if second else 1]
    return {"A": batch + left, "B": batch + right, "transpose_a": first, "transpose_b": second}


@fitter("FullConnection")
def _full_connection(draw: Draw) -> Choices:
    shape = _small(draw, draw.integer(2, 4), 1, 6)
    axis, use_axis = draw.choice(((1, True), (1, True), (None, None), (None, False)))
    return {"X": shape, "k": math.prod(shape[1:]), "axis": axis, "use_axis": use_axis}


@fitter("Lstm")
def _lstm(draw: Draw) -> Choices:
    (size, hidden), (layers, directions) = dims(draw, 2), _small(draw, 2, 1, 2)
    return {
        **{"i": size, "h": hidden, "g": 4 * hidden, "b": 8 * hidden, "l": layers * directions},
        **{"input_size": size, "hidden_size": hidden, "num_layers": layers, "num_directions": directions},
        **{"bidirectional": directions == 2, "proj_size": draw.integer(0, hidden - 1)},
    }


@fitter("DetectionPostProcess")
def _detection(draw: Draw) -> Choices:
    classes = draw.integer(1, 5)
    scale = draw.choice(((10.0, 10.0, 5.0, 5.0), (1.0, 2.0, 3.0, 4.0)))
    return {"num_classes": classes, "k": classes + draw.integer(0, 1), "scale": scale}


@fitter("All", *(f"Reduce{mode}" for mode in ("Mean", "Prod", "All", "Max", "Min", "Sum", "L2")))
def _reduce(draw: Draw) -> Choices:
    shape, axis = _shape_and_axis(draw)
    return {"X": shape, "r": axis + 1}


@fitter("TopK", "L2Normalize")
def _with_a_choice_of_axes(draw: Draw) -> Choices:
    """In a vector, a wrong default axis would still be the right dim."""
    return {"X": _shape_and_axis(draw, 2)[0]}


@fitter("Concat")
def _concat(draw: Draw) -> Choices:
    shape, axis = _shape_and_axis(draw)
    return {
        "shapes": [edges.with_dim(shape, axis, size) for size in dims(draw, draw.integer(2, 4))],
        "axis": axis,
    }


@fitter("Stack")
def _stack(draw: Draw) -> Choices:
    return {"shapes": [_shape_and_axis(draw)[0]] * draw.integer(2, 4)}


@fitter("Split")
def _split(draw: Draw) -> Choices:
    (shape, axis), count, is_even = _shape_and_axis(draw), draw.choice((2, 3, 1, 4)), draw.boolean()
    sizes = dims(draw, 1) * count if is_even else dims(draw, count)
    given = {"axis": axis, "output_num": count, "size_splits": None if is_even else sizes}
    return {"X": edges.with_dim(shape, axis, sum(sizes)), **given}


@fitter("Unstack")
def _unstack(draw: Draw) -> Choices:
    return {"X": _small(draw, draw.integer(1, 4), 1, 4)}


def _some_axes(draw: Draw, rank: int, count: int) -> Shape:
    return tuple([axis - rank * draw.boolean(30) for axis in edges.sample(draw, range(rank), count)])


@fitter("Squeeze")
def _squeeze(draw: Draw) -> Choices:
    shape = dims(draw, draw.integer(2, 4))
    axes = _some_axes(draw, len(shape), draw.integer(1, len(shape) - 1))
    for axis in axes:
        shape = edges.with_dim(shape, axis, 1)
    return {"X": shape, "axis": axes}


@fitter("Unsqueeze")
def _unsqueeze(draw: Draw) -> Choices:
    shape = dims(draw, draw.integer(2, 4))
    several = tuple(edges.sample(draw, range(len(shape)), 2))
    return {"X": shape, "axis": several if draw.boolean(20) else _some_axes(draw, len(shape), 1)}


@fitter("ExpandDims")
def _expand_dims(draw: Draw) -> Choices:
    shape = dims(draw, draw.integer(1, 4))
    return {"X": shape, "data": (edges.axis(draw, len(shape) + 1),)}


@fitter("Reshape")
def _reshape(draw: Draw) -> Choices:
    shape, cut = _shape_and_axis(draw)
    target = (math.prod(shape[cut:]), *shape[:cut])
    return {"X": shape, "r": len(target), "data": target}


@fitter("BroadcastTo")
def _broadcast_to(draw: Draw) -> Choices:
    target, first = _shape_and_axis(draw)
    return {"X": tuple([1 if draw.boolean(30) else dim for dim in target[first:]]), "shape": target}


@fitter("Tile", "Slice", "Crop")
def _one_for_each_dim(draw: Draw) -> Choices:
    shape, axis = _shape_and_axis(draw)
    each = {
        "dims": _small(draw, len(shape)),
        "axes": tuple(edges.sample(draw, range(len(shape)), len(shape))),
    }
    return {"X": shape, **each, "axis": axis, "offsets": _small(draw, len(shape) - axis, 0, 2)}


@fitter("StridedSlice")
def _strided_slice(draw: Draw) -> Choices:
    return {} if draw.boolean(30) else {"new_axis_mask": 0, "shrink_axis_mask": 0}


@fitter("Pad")
def _pad(draw: Draw) -> Choices:
    """Its constant follows the input's dtype, so both are common."""
    return {"dtype": draw.choice(("float32", "float16"))}


@fitter("Range")
def _range(draw: Draw) -> Choices:
    start, delta = draw.integer(-5, 5), draw.choice((1, 2, -1, 3, -2))
    return {"start": start, "limit": start + delta * draw.integer(1, 8), "delta": delta}
