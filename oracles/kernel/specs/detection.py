"""CropAndResize, PriorBox and NonMaxSuppression."""

import math

import numpy as np

from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.expectation import Output
from nnconform.oracles.kernel.operator import kernel
from nnconform.oracles.kernel.tolerances import (
    AMPLIFIED,
    ROUNDED,
)

_LINEAR, _NEAREST = range(2)
_NEAR = 1e-4
"""A float32 coordinate this close to a border or a tie may fall on either side. More on a long axis."""
_INTERPOLATED = AMPLIFIED._replace(floor=1e-30, of="the image's largest magnitude times its longer side")


def _sample_points(first: float, last: float, count: int, dim: int) -> Array:
    shares = np.linspace(first, last, count) if count > 1 else np.array([(first + last) / 2])
    return shares * (dim - 1)


def _weights(points: Array, dim: int, method: int) -> Array:
    """For each point, how much each pixel of the axis counts."""
    distances = np.abs(
        np.clip(np.floor(points + 0.5) if method else points, 0, dim - 1)[:, None] - np.arange(dim)
    )
    return np.asarray(np.maximum(1 - distances, 0))


def _is_in_doubt(points: Array, dim: int, method: int, exact: bool) -> Array:
    near = max(_NEAR, ROUNDED.relative * dim)
    at_border = (np.abs(points) < near) | (np.abs(points - (dim - 1)) < near)
    at_tie = np.abs(points % 1 - 0.5) < near
    return np.asarray(at_border & (not exact) | at_tie & (method == _NEAREST))


@kernel(
    "CropAndResize",
    shape="CropAndResize",
    struct="CropAndResizeParameter",
    dtypes="float32",
    authority="tf.image.crop_and_resize",
    tolerance=_INTERPOLATED,
    heavy=True,
    rules={
        "values": "Each box is sampled at evenly spaced points from corner to corner, bilinearly.",
        "one-point": "A crop height or width of 1 samples the middle of the box.",
        "nearest": "With method 1, each point takes its nearest pixel.",
        "outside-image": "A point outside the image gives the extrapolation value.",
        "box-index": "A box index outside the batch is refused.",
    },
)
def crop_and_resize(call: KernelCall, x: Array, boxes: Array, indices: Array, size: Array) -> Output:
    method, (_, height, width, _) = call.param("method_"), call.shape
    if method not in (_LINEAR, _NEAREST) or call.inputs[0].format != "NHWC":
        raise ValueError("no authority defines it")
    call.require("box-index", ((indices >= 0) & (indices < len(x))).all())
    call.region("nearest", method == _NEAREST)
    call.region("outside-image", boxes.min(initial=0) < 0 or boxes.max(initial=0) > 1)
    call.region("one-point", 1 in (height, width))
    crops, in_doubt = np.empty(call.shape), np.empty((*call.shape[:3], 1), bool)
    for number, ((top, left, bottom, right), index) in enumerate(zip(boxes, indices, strict=True)):
        axes = (top, bottom, height, x.shape[1]), (left, right, width, x.shape[2])
        weights, inside, doubts = [], [], []
        for first, last, count, dim in axes:
            points = _sample_points(first, last, count, dim)
            weights.append(_weights(points, dim, method))
            inside.append((points >= 0) & (points <= dim - 1))
            # With 1, 2, 3, 5 or 9 points the step is exact if the corners are.
            exact = dim == 1 or (count in (1, 2, 3, 5, 9) and not (first * 64 % 1 or last * 64 % 1))
            doubts.append(_is_in_doubt(points, dim, method, exact))
        sampled = weights[1] @ np.tensordot(weights[0], x[index], 1)
        crops[number] = np.where(np.outer(*inside)[..., None], sampled, call.param("extrapolation_value_"))
        in_doubt[number] = np.logical_or.outer(*doubts)[..., None]
    return Output(crops, scale=np.abs(x).max(initial=0) * max(x.shape[1:3]), free=in_doubt)


def _prior_sizes(call: KernelCall) -> list[tuple[float, float]]:
    """The width and height of each box of one pixel."""
    smallest, largest, given = (
        call.array(name, call.param(f"{name}_size")) for name in ("min_sizes", "max_sizes", "aspect_ratios")
    )
    ratios = [1.0]
    for ratio in given:
        if all(abs(ratio - each) >= 1e-6 for each in ratios):
            ratios += [ratio, 1 / ratio] if call.param("flip") else [ratio]
    sizes = []
    for index, side in enumerate(smallest):
        sizes += [(side, side), *[(math.sqrt(side * larger),) * 2 for larger in largest[index : index + 1]]]
        sizes += [(side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in ratios[1:]]
    return sizes


@kernel(
    "PriorBox",
    shape="PriorBox",
    dtypes="float32",
    authority="SSD's Caffe PriorBox layer",
    tolerance=ROUNDED._replace(floor=1),
    rules={
        "values": "The corners of each pixel's boxes, as shares of the image, precede their variances.",
        "clip": "With clip, the corners are held to [0, 1].",
        "image-from-input": "Without an image size among the parameters, it is that of input 1.",
        "steps": "A given step sets the distance between the boxes' centres, in pixels of the image.",
    },
)
def prior_box(call: KernelCall, features: Array, image: Array) -> Array:
    cells = np.array(features.shape[2:0:-1])
    given_size, given_steps = (
        [call.param(f"{name}_{side}") for side in "wh"] for name in ("image_size", "step")
    )
    call.region("clip", call.param("clip"))
    call.region("image-from-input", min(given_size) <= 0)
    call.region("steps", min(given_steps) > 0)
    call.region("values")  # A fault that shows without any of those is not theirs.
    size = np.array(given_size if min(given_size) > 0 else image.shape[2:0:-1])
    steps = given_steps if min(given_steps) > 0 else size / cells
    centres = (np.stack(np.meshgrid(*map(np.arange, cells)), -1)[:, :, None] + call.param("offset")) * steps
    halves = np.array(_prior_sizes(call)) / 2
    corners = np.concatenate([(centres - halves) / size, (centres + halves) / size], -1).ravel()
    corners = np.clip(corners, 0, 1) if call.param("clip") else corners
    return np.concatenate([corners, np.resize(call.array("variances", 4), corners.size)]).reshape(call.shape)


def _overlaps(boxes: Array, from_centres: bool) -> Array:
    """The intersection over union of each box with the first."""
    first, second = boxes[:, :2], boxes[:, 2:]
    corners = (first - second / 2, first + second / 2) if from_centres else (first, second)
    low, high = np.minimum(*corners), np.maximum(*corners)
    areas = (high - low).prod(-1)
    common = np.maximum(np.minimum(high[0], high) - np.maximum(low[0], low), 0).prod(-1)
    return np.asarray(np.where(common > 0, common / (areas[0] + areas - common), 0))


@kernel(
    "NonMaxSuppression",
    shape="NonMaxSuppression",
    struct="NMSParameter",
    dtypes="float32",
    authority="ONNX NonMaxSuppression",
    copies=True,
    sizes_outputs=lambda _: True,
    screened="Lite always runs a C++ kernel of its own in place of this one.",
    rules={
        "values": "For each batch and class, the best boxes are listed that overlap no better one "
        "by more than the threshold.",
        "no-limit": "Without a limit on their number, no box is selected.",
    },
)
def non_max_suppression(call: KernelCall, boxes: Array, scores: Array, *limits: Array) -> Array:
    if (boxes.ndim, scores.ndim) != (3, 3):
        raise ValueError("ONNX has only the batched form")
    call.region("no-limit", not limits)
    most, overlap, least = [each.flat[0] for each in limits] + [0, 0.0, -math.inf][len(limits) :]
    selected = []
    for batch, class_ in np.ndindex(scores.shape[:2]):
        ranked = np.argsort(-scores[batch, class_], kind="stable")
        left = ranked[scores[batch, class_, ranked] > least]
        kept: list[int] = []
        while left.size and len(kept) < most:
            kept.append(left[0])
            overlaps = _overlaps(boxes[batch, left].astype(float), call.param("center_point_box_"))
            left = left[1:][overlaps[1:] <= overlap]
        selected += [(batch, class_, box) for box in kept]
    return np.array(selected, np.int32).reshape(-1, 3)
