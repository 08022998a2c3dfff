"""SpaceToDepth and SpaceToBatch, which move the pixels of each block of an image apart."""

import numpy as np

from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import Array
from nnconform.oracles.kernel.specs.fused import defined_if
from nnconform.oracles.lite.operator import lite


@lite(
    "SpaceToDepth",
    dtypes="float32",
    authority="ONNX SpaceToDepth",
    copies=True,
    rules={"values": "The pixels of each block become the channels of one pixel, row by row."},
)
def space_to_depth(call: KernelCall, x: Array) -> Array:
    defined_if(call.inputs[0].format == "NHWC")
    block, (batch, height, width, _) = call.param("block_size"), call.shape
    return x.reshape(batch, height, block, width, block, -1).swapaxes(2, 3).reshape(call.shape)


def space_to_batch(
    call: KernelCall, x: Array, blocks: Array | None = None, pads: Array | None = None
) -> Array:
    defined_if(call.inputs[0].format == "NHWC")
    if blocks is None or pads is None:
        blocks, pads = np.array(call.array("block_sizes_", 2)), np.array(call.array("paddings_", 4))
    call.region("paddings", pads.any())
    (down, across), (_, height, width, channels) = blocks, call.shape
    padded = np.pad(x, [(0, 0), *pads.reshape(2, 2), (0, 0)])
    by_block = padded.reshape(len(x), height, down, width, across, channels)
    return by_block.transpose(2, 4, 0, 1, 3, 5).reshape(call.shape)


for _primitive in ("SpaceToBatch", "SpaceToBatchND"):
    lite(
        _primitive,
        dtypes="float32",
        authority="tf.space_to_batch",
        copies=True,
        rules={
            "values": "Each place in a block gives a batch of images, made of that pixel of every block.",
            "paddings": "The image is first padded with 0.",
        },
    )(space_to_batch)
