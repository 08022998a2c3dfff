"""Resize."""

import math
from collections.abc import Callable

import numpy as np

from nnconform.core.dtypes import float32
from nnconform.core.operator import Rule
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.specs.fused import defined_if
from nnconform.oracles.kernel.subnormals import LEAST_NORMAL
from nnconform.oracles.kernel.tolerances import AMPLIFIED
from nnconform.oracles.lite.operator import lite

_INTERPOLATED = AMPLIFIED._replace(relative=2e-6, of="the image's largest magnitude times its longer side")
"""A float32 coordinate is off by a rounding of the side's length, which moves the weights by as much."""
_MOST_TERMS = 20
"""CUBIC has 4 in each of 4 rows, and then the rows. Each may be flushed to 0."""
_NEAR = 1e-4
"""A float32 coordinate this close to where the nearest pixel changes may fall on either side."""
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "ROUND_HALF_UP": lambda points: np.floor(points + 0.5),
    "ROUND_HALF_DOWN": lambda points: np.ceil(points - 0.5),
}


def _points(mode: str, old: int, new: int, scale: float) -> tuple[Array, bool]:
    """Where each new pixel lies among the old ones, and whether float32 computes that exactly."""
    places = np.arange(new)
    if mode == "ALIGN_CORNERS":
        if min(old, new) == 1:
            return places * 0.0, True
        scale = (new - 1) / (old - 1)
    points = (places + 0.5) / scale - 0.5 if mode == "HALF_PIXEL" else places / scale
    return points, math.frexp(scale)[0] == 0.5


def _tensorflows_rounding(call: KernelCall) -> str:
    return "FLOOR" if call.param("coordinate_transform_mode") == "ASYMMETRIC" else "ROUND_HALF_UP"


def _nearest(call: KernelCall, points: Array, old: int) -> Array:
    mode = call.param("nearest_mode")
    rounding = _ROUNDINGS[_tensorflows_rounding(call) if mode == "NORMAL" else mode]
    return np.asarray(np.clip(rounding(points), 0, old - 1))


def _cubic(distances: Array, a: float) -> Array:
    near = ((a + 2) * distances - (a + 3)) * distances**2 + 1
    far = (((distances - 5) * distances + 8) * distances - 4) * a
    return np.asarray(np.where(distances <= 1, near, far))


def _taps(call: KernelCall, points: Array, old: int) -> tuple[Array, Array]:
    """For each point, the old pixels that count, and how much."""
    method = call.param("method")
    if method == "NEAREST":
        return _nearest(call, points, old)[:, None], np.ones((len(points), 1))
    pixels = np.floor(points)[:, None] + ((0, 1) if method == "LINEAR" else (-1, 0, 1, 2))
    distances = np.abs(points[:, None] - pixels)
    weights = 1 - distances if method == "LINEAR" else _cubic(distances, float32(call.param("cubic_coeff")))
    if call.param("exclude_outside"):
        weights *= (pixels >= 0) & (pixels < old)
        weights /= weights.sum(1, keepdims=True)
    return np.clip(pixels, 0, old - 1), weights


@lite(
    "Resize",
    dtypes="float32",
    authority="ONNX Resize",
    tolerance=_INTERPOLATED,
    rules={
        "values": "LINEAR blends the four pixels around each point. The coordinate mode places the points.",
        "nearest": Rule(
            "NEAREST takes one pixel. With the nearest_mode NORMAL, an ASYMMETRIC point is rounded down, "
            "and any other to the nearest pixel, with a half going up.",
            "tf.raw_ops.ResizeNearestNeighbor",
        ),
        "cubic": "CUBIC blends 16 pixels by Keys' kernel with cubic_coeff. Border pixels repeat outwards.",
        "one-aligned-pixel": "With ALIGN_CORNERS, a new size of 1 takes the first pixel.",
        "nearest-mode": "Any other nearest_mode says how a point is rounded to its pixel.",
        "nearest-half-pixel": Rule(
            "With NORMAL and HALF_PIXEL, new pixel i takes the old pixel floor((i + 0.5) / scale).",
            "tf.raw_ops.ResizeNearestNeighbor; TensorFlow Lite RESIZE_NEAREST_NEIGHBOR",
        ),
        "exclude-outside": "With exclude_outside, pixels outside the image do not count.",
        "fractional-size": "Where scales give a size that is not whole, the scales place the points.",
    },
)
def resize(call: KernelCall, x: Array, given: Array | None = None) -> Output:
    method, mode = call.param("method"), call.param("coordinate_transform_mode")
    nearest_mode = call.param("nearest_mode")
    defined_if(method in ("LINEAR", "NEAREST", "CUBIC") and nearest_mode in ("NORMAL", *_ROUNDINGS))
    defined_if(
        mode in ("ASYMMETRIC", "ALIGN_CORNERS", "HALF_PIXEL") and not call.param("preserve_aspect_ratio")
    )
    defined_if(call.inputs[0].format == "NHWC" and call.shape[::3] == x.shape[::3] and np.isfinite(x).all())
    scales = by_sizes = [call.shape[axis] / x.shape[axis] for axis in (1, 2)]
    if given is not None and given.dtype.kind == "f":
        scales = (given.ravel()[1:3] if given.size == 4 else given.ravel()).tolist()
    is_fractional = not np.allclose(scales, by_sizes, 1e-7, 0)
    defined_if(not (is_fractional and mode == "ALIGN_CORNERS"))  # ONNX and ONNX Runtime disagree.
    if method != "LINEAR":
        call.form(method.lower())
    call.region("one-aligned-pixel", mode == "ALIGN_CORNERS" and 1 in call.shape[1:3])
    call.region("nearest-mode", method == "NEAREST" and nearest_mode != "NORMAL")
    call.region("nearest-half-pixel", (method, mode, nearest_mode) == ("NEAREST", "HALF_PIXEL", "NORMAL"))
    call.region("exclude-outside", method == "CUBIC" and call.param("exclude_outside"))
    call.region("fractional-size", is_fractional)
    y, doubts = x, []
    for axis, scale in zip((1, 2), scales, strict=True):
        old = x.shape[axis]
        points, is_exact = _points(mode, old, call.shape[axis], scale)
        pixels, weights = _taps(call, points, old)
        blended = (np.moveaxis(y, axis, -1)[..., pixels.astype(int)] * weights).sum(-1)
        y = np.moveaxis(blended, -1, axis)
        at_a_change = _nearest(call, points - _NEAR, old) != _nearest(call, points + _NEAR, old)
        doubts.append(at_a_change & (method == "NEAREST" and not is_exact))
    scale = 0.0 if method == "NEAREST" else np.abs(x).max() * max(x.shape[1:3])
    flushed = 0.0 if method == "NEAREST" else _MOST_TERMS * LEAST_NORMAL
    return Output(y, scale, free=np.logical_or.outer(*doubts)[..., None], slack=flushed)
