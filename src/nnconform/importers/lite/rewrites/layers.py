"""Ways around the faults of layers, and of operators on images."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nnconform.importers.lite.rewrites.site import Site, unsupported, way
from nnconform.importers.made_up import Array

_WINDOWED = "Conv ConvTranspose MaxPool AveragePool"
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
}


@way(
    "MaxPool AveragePool Conv ConvTranspose",
    "one-axis",
    "Lite has this operator for images, and fails on a signal of one axis.",
    "Unsqueeze the signal to an image of one row, and Squeeze the result.",
)
def signal(s: Site) -> str | None:
    if s.data().ndim != 3 or len(s.proto.output) > 1:
        return None
    changes: dict[str, Any] = {
        name: [1, *s.attributes[name]]
        for name in ("kernel_shape", "strides", "dilations")
        if name in s.attributes
    }
    before, after = s.attributes.get("pads", [0, 0])
    if "auto_pad" not in s.attributes or s.attributes["auto_pad"] == "NOTSET":
        changes["pads"] = [0, before, 0, after]
    if "output_padding" in s.attributes:
        changes["output_padding"] = [0, *s.attributes["output_padding"]]
    weight = s.constant(1)
    rest = (
        []
        if not s.has(1)
        else [s.along("Unsqueeze", s.inputs[1], [2]) if weight is None else weight[:, :, None]]
    )
    return s.along("Squeeze", s.same(s.along("Unsqueeze", s.x, [2]), *rest, *s.inputs[2:], **changes), [2])


@way(
    "GlobalAveragePool GlobalMaxPool",
    "rank",
    "Lite pools images of rank 4 only.",
    "Use ReduceMean or ReduceMax.",
)
def global_pool(s: Site) -> str:
    return s.along(
        "ReduceMax" if "Max" in s.type else "ReduceMean", s.x, list(range(2, s.data().ndim)), keepdims=1
    )


@way(_WINDOWED, "auto_pad", "Lite does not pad as auto_pad says.", "Give explicit pads.")
def auto_pad(s: Site) -> str | None:
    mode = s.attributes.get("auto_pad", "NOTSET")
    if mode == "NOTSET":
        return None
    kernel = s.attributes.get("kernel_shape") or s.data(1).shape[2:]
    ones = [1] * len(kernel)
    small, large = (s.data(), s.result) if s.type == "ConvTranspose" else (s.result, s.data())
    axes = zip(
        small.shape[2:],
        large.shape[2:],
        kernel,
        s.attributes.get("strides", ones),
        s.attributes.get("dilations", ones),
        strict=True,
    )
    totals = [
        max((count - 1) * stride + (size - 1) * gap + 1 - length, 0)
        for count, length, size, stride, gap in axes
    ]
    less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
    return s.same(auto_pad=None, pads=[*more, *less] if mode == "SAME_LOWER" else [*less, *more])


@way(
    "AveragePool",
    "count_include_pad",
    "Lite's average leaves the padding out of the count.",
    "Pad with a Pad node, and pool without pads.",
)
def count_include_pad(s: Site) -> str | None:
    pads = s.attributes.get("pads", [])
    if not s.attributes.get("count_include_pad") or not any(pads) or s.opset < 11:
        return None
    half = len(pads) // 2
    # Without the multiplication, the converter would fold the Pad back into the pool.
    padded = s.op("Pad", s.op("Mul", s.x, 0.5), [0, 0, *pads[:half], 0, 0, *pads[half:]])
    return s.same(s.op("Add", padded, padded), pads=[0] * len(pads), count_include_pad=0)


@way(
    "Gemm",
    "factors",
    "Lite computes A * B + C only without factors, and with a bias of one row.",
    "Write it as MatMul, Mul and Add.",
)
def gemm(s: Site) -> str:
    operands = (
        s.op("Transpose", s.inputs[i], perm=[1, 0]) if s.attributes.get(name) else s.inputs[i]
        for i, name in enumerate(("transA", "transB"))
    )
    product = s.op("Mul", s.op("MatMul", *operands), s.attributes.get("alpha", 1.0))
    return (
        s.op("Add", product, s.op("Mul", s.inputs[2], s.attributes.get("beta", 1.0))) if s.has(2) else product
    )


@way(
    "MatMul",
    "vector",
    "Lite mishandles an operand of rank 1.",
    "Unsqueeze it to a matrix, and Squeeze the result.",
)
def matmul(s: Site) -> str | None:
    is_row, is_column = (s.data(index).ndim == 1 for index in (0, 1))
    if not is_row and not is_column:
        return None
    a = s.along("Unsqueeze", s.x, [0]) if is_row else s.x
    b = s.along("Unsqueeze", s.inputs[1], [1]) if is_column else s.inputs[1]
    rank = s.result.ndim + is_row + is_column
    return s.along(
        "Squeeze",
        s.same(a, b),
        [axis for axis, added in ((rank - 2, is_row), (rank - 1, is_column)) if added],
    )


def _normalised(s: Site, x: str, axes: Sequence[int], centre: bool = True) -> str:
    centred = s.op("Sub", x, s.along("ReduceMean", x, axes, keepdims=1)) if centre else x
    variance = s.along("ReduceMean", s.op("Mul", centred, centred), axes, keepdims=1)
    return s.op("Div", centred, s.op("Sqrt", s.op("Add", variance, s.attributes.get("epsilon", 1e-5))))


@way(
    "LayerNormalization",
    "inputs",
    "Lite's operator needs a scale and a bias of the normalised shape.",
    "Write it out with ReduceMean.",
)
@unsupported("RMSNormalization", "Write it out with ReduceMean.")
def layer_norm(s: Site) -> str | None:
    if any(s.proto.output[1:]):
        return None
    rank = s.data().ndim
    normalised = _normalised(
        s, s.x, list(range(s.attributes.get("axis", -1) % rank, rank)), s.type == "LayerNormalization"
    )
    scaled = s.op("Mul", normalised, s.inputs[1])
    return s.op("Add", scaled, s.inputs[2]) if s.has(2) else scaled


@way(
    "InstanceNormalization", "rank", "Lite normalises images of rank 4 only.", "Write it out with ReduceMean."
)
@unsupported("GroupNormalization", "Reshape it to groups, and write it out with ReduceMean.")
def group_norm(s: Site) -> str | None:
    scale, bias, channels = s.constant(1), s.constant(2), s.data().shape[1]
    if scale is None or bias is None:
        return None
    groups = s.op("Reshape", s.x, [0, s.attributes.get("num_groups") or channels, -1])
    normalised = s.op("Reshape", _normalised(s, groups, [2]), s.op("Shape", s.x))
    scale, bias = (
        np.repeat(each, channels // each.size).reshape(-1, *[1] * (s.data().ndim - 2))
        for each in (scale, bias)
    )
    return s.op("Add", s.op("Mul", normalised, scale), bias)


@unsupported("LpNormalization", "Write it with ReduceSum and Div.")
def lp_norm(s: Site) -> str:
    axes = [s.attributes.get("axis", -1) % s.data().ndim]
    if s.attributes.get("p", 2) == 1:
        norm = s.along("ReduceSum", s.op("Abs", s.x), axes, keepdims=1)
    else:
        norm = s.op("Sqrt", s.along("ReduceSum", s.op("Mul", s.x, s.x), axes, keepdims=1))
    return s.op("Div", s.x, s.op("Max", norm, float(np.finfo(s.result.dtype).tiny)))


@way(
    "LSTM",
    "optional-inputs",
    "Lite's LSTM needs a bias and both states. For a batch of 1, its hidden size must be a multiple of 8.",
    "Give zeros for what is omitted, and pad the hidden size with zeros.",
)
def lstm(s: Site) -> Sequence[str] | None:
    w, r = s.constant(1), s.constant(2)
    directions, _, hidden = s.data(2).shape
    bias = s.constant(3) if s.has(3) else np.zeros((directions, 8 * hidden), s.data().dtype)
    if w is None or r is None or bias is None or s.has(7) or s.attributes.get("layout"):
        return None
    more = -hidden % 8

    def widened(weight: Array, gates: int) -> Array:
        by_gate = weight.reshape(directions, gates, hidden, -1)
        return np.pad(by_gate, [(0, 0), (0, 0), (0, more), (0, 0)]).reshape(directions, -1, *weight.shape[2:])

    zeros = np.zeros((directions, s.data().shape[1], hidden + more), s.data().dtype)
    states = [
        s.op("Concat", s.inputs[i], zeros[..., hidden:], axis=2)
        if s.has(i) and more
        else s.inputs[i]
        if s.has(i)
        else zeros
        for i in (5, 6)
    ]
    weights = widened(w, 4), np.pad(widened(r, 4), [(0, 0), (0, 0), (0, more)]), widened(bias, 8)
    s.op("LSTM", s.x, *weights, "", *states, outputs=3, **s.attributes | {"hidden_size": hidden + more})
    outputs = zip(list(s.nodes[-1].output), (3, 2, 2), s.proto.output, strict=False)
    return [
        s.slice(name, [axis], [0], [hidden]) if more and wanted else name for name, axis, wanted in outputs
    ]


@way(
    "Resize Upsample",
    "nearest_mode",
    "Lite ignores nearest_mode, and picks its pixels by the coordinate mode alone.",
    'Use coordinate_transformation_mode="asymmetric" with nearest_mode="floor", if that picks the same.',
)
def nearest_as_floor(s: Site) -> str | None:
    if s.attributes.get("mode", "nearest") != "nearest" or s.opset < 11:
        return None
    return s.same(mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor")


@way(
    "Resize Upsample",
    "sampling",
    "Lite resizes only the two image axes of rank 4, and does not sample as this node asks.",
    "For fixed sizes, Gather the pixels by constant indices, and blend them with Mul and Add.",
)
def resize_by_gathering(s: Site) -> str | None:
    mode, x = s.attributes.get("mode", "nearest"), s.x
    if mode not in ("nearest", "linear") or s.attributes.get("antialias") or "axes" in s.attributes:
        return None
    scales = s.constant(2 if s.opset >= 11 else 1)
    for axis, (old, new) in enumerate(zip(s.data().shape, s.result.shape, strict=True)):
        if old == new:
            continue
        places = _source_places(
            s, old, new, float(scales[axis]) if scales is not None and scales.size else new / old
        )
        if mode == "nearest":
            rounding = _ROUNDINGS[
                s.attributes.get("nearest_mode", "round_prefer_floor" if s.opset >= 11 else "floor")
            ]
            x = s.op("Gather", x, rounding(places).clip(0, old - 1).astype(np.int64), axis=axis)
        else:
            places = places.clip(0, old - 1)
            low, high = (
                s.op("Gather", x, each(places).astype(np.int64), axis=axis) for each in (np.floor, np.ceil)
            )
            shares = (places % 1).astype(s.result.dtype).reshape(-1, *[1] * (s.result.ndim - axis - 1))
            x = s.op("Add", low, s.op("Mul", s.op("Sub", high, low), shares))
    return x


def _source_places(s: Site, old: int, new: int, scale: float) -> Array:
    places = np.arange(new, dtype=np.float32)
    mode = s.attributes.get("coordinate_transformation_mode", "half_pixel" if s.opset >= 11 else "asymmetric")
    if mode == "asymmetric":
        return np.asarray(places / scale)
    if mode == "align_corners" or (mode == "pytorch_half_pixel" and new == 1):
        return np.asarray(places * (old - 1) / max(new - 1, 1))
    return np.asarray((places + 0.5) / scale - 0.5)
