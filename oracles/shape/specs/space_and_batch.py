"""SpaceToDepth, SpaceToBatch, SpaceToBatchNd and BatchToSpace."""

import math
from collections.abc import Sequence

from nnconform.core.case import Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.core.operator import Rule
from nnconform.oracles.shape.call import Call
from nnconform.oracles.shape.operator import operator
from nnconform.oracles.shape.rules import CONVENTION
from nnconform.oracles.shape.specs.image_layout import IMAGE_RULES, image_dims, image_like
from nnconform.oracles.shape.specs.integer_inputs import INDEX_RULES, integers


@operator(
    "SpaceToDepth",
    struct="SpaceToDepthParameter",
    inputs=1,
    exact_inputs=True,
    authority="mindspore.ops.SpaceToDepth; tf.nn.space_to_depth",
    shared=("dim-above-int32", "empty-input"),
    screened=dict.fromkeys(("block-under-1", "block-of-1"), "The loader refuses a block size under 2."),
    rules={
        "shape": "[N, H, W, C] gives [N, H / block, W / block, C * block^2].",
        **IMAGE_RULES,
        "block-under-1": "A block size under 1 is refused.",
        "block-of-1": Rule("A block size of 1 changes nothing, or is refused.", "ONNX SpaceToDepth"),
        "indivisible-space": "The height and the width are multiples of the block size.",
    },
)
def space_to_depth(call: Call) -> Sequence[Tensor]:
    (x,) = call.inputs
    block = call.param("block_size_")
    n, h, w, c = image_dims(call, x)
    call.require("block-under-1", block >= 1)
    call.may_refuse("block-of-1", block == 1)
    call.require("indivisible-space", h % block == 0 and w % block == 0)
    return [image_like(x, n, h // block, w // block, c * block**2)]


_BLOCK_RULES: dict[str, str | Rule] = {
    "channels-first": Rule(
        "A layout other than NHWC may be refused; in NCHW the blocks apply to the last axes.", CONVENTION
    ),
    "not-an-image": Rule("Anything but two blocks on a 4-D input may be refused.", CONVENTION),
    "input-rank": "The input has a batch axis, and an axis for each block.",
    "block-under-1": "A block size under 1 is refused.",
}
_TO_BATCH_RULES: dict[str, str | Rule] = {
    "shape": "Each padded spatial dim is divided by its block, and the batch is multiplied by all blocks.",
    **_BLOCK_RULES,
    "block-count": "There is at least one block, and a pair of paddings for each.",
    "negative-padding": "A negative padding is refused.",
    "indivisible-space": "Each padded spatial dim is a multiple of its block.",
}
_TENSOR_FORM_RULES: dict[str, str | Rule] = {
    "tensor-form": Rule("With three inputs, inputs 1 and 2 replace the attributes.", CONVENTION),
    **INDEX_RULES,
}


def _spatial_axes(call: Call, x: Tensor, blocks: list[int]) -> range:
    """The axes that the blocks apply to, under _BLOCK_RULES."""
    call.require("input-rank", x.rank > len(blocks))
    call.require("block-under-1", min(blocks) >= 1)
    call.may_refuse("not-an-image", (x.rank, len(blocks)) != (4, 2))
    call.may_refuse("channels-first", x.format != "NHWC")
    first = x.rank - len(blocks) if x.format == "NCHW" else 1
    return range(first, first + len(blocks))


def _from_tensors(call: Call) -> tuple[list[int], list[int]]:
    """The blocks, and their paddings or crops."""
    call.form("tensor-form")
    blocks, borders = (integers(call, tensor) for tensor in call.inputs[1:])
    # A single block may come with the four values that the library insists on.
    if len(blocks) == 1 and borders[2:] == [0, 0]:
        borders = borders[:2]
    call.require("block-count", blocks and len(borders) == 2 * len(blocks))
    return blocks, borders


def space_to_batch(call: Call) -> Sequence[Tensor]:
    x = call.inputs[0]
    if len(call.inputs) == 1:
        count = call.param("m_")
        call.require("block-count", count in (1, 2))
        blocks, paddings = call.array("block_sizes_", count), call.array("paddings_", 2 * count)
    else:
        blocks, paddings = _from_tensors(call)
    axes = _spatial_axes(call, x, blocks)
    call.require("negative-padding", min(paddings) >= 0)
    dims = [x.shape[0] * math.prod(blocks), *x.shape[1:]]
    for axis, block, before, after in zip(axes, blocks, paddings[::2], paddings[1::2], strict=True):
        padded = before + dims[axis] + after
        call.require("indivisible-space", padded % block == 0)
        dims[axis] = padded // block
    return [x.like(dims)]


operator(
    "SpaceToBatch",
    struct="SpaceToBatchParameter",
    inputs=1,
    exact_inputs=True,
    authority="mindspore.ops.space_to_batch_nd; tf.space_to_batch",
    shared=("dim-above-int32", "empty-input"),
    rules=_TO_BATCH_RULES,
)(space_to_batch)

operator(
    "SpaceToBatchNd",
    struct="SpaceToBatchParameter",
    inputs=(1, 3),
    exact_inputs=True,
    authority="mindspore.ops.space_to_batch_nd; tf.space_to_batch_nd",
    shared=("unknown-value", "dim-above-int32", "empty-input"),
    rules=_TO_BATCH_RULES | _TENSOR_FORM_RULES,
)(space_to_batch)


@operator(
    "BatchToSpace",
    struct="BatchToSpaceParameter",
    inputs=(1, 3),
    exact_inputs=True,
    authority="mindspore.ops.batch_to_space_nd; tf.batch_to_space",
    shared=("unknown-value", "dim-above-int32", "empty-input"),
    rules={
        "shape": "Each spatial dim grows by its block and is cropped; the batch is divided by all blocks.",
        **_BLOCK_RULES,
        **_TENSOR_FORM_RULES,
        "block-count": "There is at least one block, and a pair of crops for each.",
        "negative-crop": "A negative crop is refused.",
        "indivisible-batch": "The batch is a multiple of the product of the blocks.",
        "crop-above-dim": "The crops take no more than the enlarged dim has.",
        "cropped-to-nothing": "Crops that take the whole dim leave 0, or are refused.",
        "uncropped-above-int32": Rule(
            "A dim above int32 before cropping may be refused; the result is still exact.", overflow=True
        ),
    },
)
def batch_to_space(call: Call) -> Sequence[Tensor]:
    x = call.inputs[0]
    if len(call.inputs) == 1:
        blocks, crops = call.array("block_shape_", 2), call.array("crops_", 4)
    else:
        blocks, crops = _from_tensors(call)
    axes = _spatial_axes(call, x, blocks)
    call.require("negative-crop", min(crops) >= 0)
    call.require("indivisible-batch", x.shape[0] % math.prod(blocks) == 0)
    dims = [x.shape[0] // math.prod(blocks), *x.shape[1:]]
    for axis, block, before, after in zip(axes, blocks, crops[::2], crops[1::2], strict=True):
        uncropped = dims[axis] * block
        dims[axis] = uncropped - before - after
        call.require("crop-above-dim", dims[axis] >= 0)
        call.may_refuse("cropped-to-nothing", uncropped and not dims[axis])
        call.may_refuse("uncropped-above-int32", dims[axis] <= INT32_MAX < uncropped)
    return [x.like(dims)]
