"""Builders that move blocks of an image, or resize it."""

from dataclasses import replace

from nnconform.core.dtypes import FORMAT_NAMES, INT32_MAX
from nnconform.core.operator import Rule
from nnconform.oracles.nnrt.api import DATA_TYPES, DEPTH_TO_SPACE, DYNAMIC
from nnconform.oracles.nnrt.builder import Field
from nnconform.oracles.nnrt.operation import Operation
from nnconform.oracles.nnrt.operator import builder
from nnconform.oracles.nnrt.parameter import Param, flag
from nnconform.oracles.nnrt.rules import BUILDERS
from nnconform.oracles.nnrt.stages import PrimitiveField
from nnconform.oracles.nnrt.values import NOT_NEGATIVE, POSITIVE, Values, between, one_of, usually


def depth_to_space(op: Operation) -> None:
    block = op["block_size"]
    op.checks.region("block-size-1", block == 1)
    if block > INT32_MAX:
        op.primitive["block_size"] = PrimitiveField(block, "primitive-huge-block-size")
    op.may_refuse("huge-block-size", block**2 > INT32_MAX)
    height, width, depth = (op.dims[letter] for letter in "hwc")
    op.fits(depth == DYNAMIC or depth % block**2 == 0)
    op.dims.update(p=max(height * block, DYNAMIC), q=max(width * block, DYNAMIC), d=depth // block**2)


builder(
    "DEPTH_TO_SPACE",
    DEPTH_TO_SPACE,
    "n h w c -> n p q d",
    # The header names no dtypes. These two are the builders' convention, which the suite holds this one to.
    Param("block_size", 80, replace(POSITIVE, usual=None), stated="int64", presence="required"),
    Param("mode", 81, one_of("DCR", "CRD", mindir={}), dtype="int32", stated="int32", default=0),
    also="ONNX DepthToSpace",
    primitive="",
    spec=depth_to_space,
    own_rules={
        "block-size-dtype": Rule("`block_size` in another dtype than int64 gets code 2.", BUILDERS),
        "mode-dtype": Rule("`mode` in another dtype than int32 gets code 2.", BUILDERS),
        "block-size-1": "A block size of 1 is valid.",
        "huge-block-size": "A block size whose square exceeds int32 divides no depth, and may be refused.",
        "primitive-huge-block-size": Rule(
            "A block size past int32 that was accepted reaches the primitive whole.", overflow=True
        ),
        "primitive-format": Rule("The primitive's format is NCHW.", BUILDERS),
    },
    fields={"format": Field(FORMAT_NAMES, fixed="NCHW")},
    dtypes=["float32", *(dtype for dtype in DATA_TYPES[1:] if dtype != "float32")],
    layouts=["NHWC", "NCHW"],
)


def space_to_depth(op: Operation) -> None:
    block, (height, width) = op["block_size"], op.static("hw")
    op.require("block-divides", height % block == width % block == 0)
    op.dims.update(p=height // block, q=width // block, d=op.static("c")[0] * block**2)


builder(
    "SPACE_TO_DEPTH",
    104,
    "n h w c -> n p q d",
    Param("block_size", 150, Values("range", "under 2", between(2))),
    spec=space_to_depth,
    own_rules={"block-divides": "A block size that does not divide the height and the width gets code 2."},
    layouts=["NHWC", "NCHW"],
)


def batch_to_space(op: Operation) -> None:
    (rows, columns), (batch,) = op["block_shape"], op.static("n")
    op.require("block-divides", batch % (rows * columns) == 0)
    (top, bottom, left, right), (height, width) = op["crops"], op.static("hw")
    height, width = height * rows - top - bottom, width * columns - left - right
    op.require("crops-fit", min(height, width) >= 0)
    op.dims.update(b=batch // (rows * columns), p=height, q=width)


builder(
    "BATCH_TO_SPACE_ND",
    4,
    "n h w c -> b p q c",
    Param("block_shape", 8, POSITIVE, (2,)),
    Param("crops", 9, usually(0), (2, 2)),
    primitive="BatchToSpaceND",
    spec=batch_to_space,
    own_rules={
        "block-divides": "Blocks whose number does not divide the batch get code 2.",
        "crops-fit": "Crops that take more than the whole height or width get code 2.",
    },
    layouts=["NHWC"],
)


def space_to_batch(op: Operation) -> None:
    (rows, columns), (top, bottom, left, right) = op["block_shape"], op["paddings"]
    height, width = op.static("hw")
    height, width = height + top + bottom, width + left + right
    op.require("block-divides", height % rows == width % columns == 0)
    op.dims.update(b=op.static("n")[0] * rows * columns, p=height // rows, q=width // columns)


builder(
    "SPACE_TO_BATCH_ND",
    31,
    "n h w c -> b p q c",
    Param("block_shape", 47, POSITIVE, (2,)),
    Param("paddings", 48, NOT_NEGATIVE, (2, 2)),
    primitive="SpaceToBatchND",
    spec=space_to_batch,
    own_rules={"block-divides": "A block that does not divide the padded height or width gets code 2."},
    layouts=["NCHW"],
)


def resize_bilinear(op: Operation) -> None:
    if not op["preserve_aspect_ratio"]:
        op.dims.update(p=op["new_height"], q=op["new_width"])


_SIZE = Values("range", "that no dim can have, under 1 or past int32,", between(1, INT32_MAX))
_TRANSFORMS = one_of("ASYMMETRIC", "ALIGN_CORNERS", "HALF_PIXEL")
builder(
    "RESIZE_BILINEAR",
    43,
    "n h w c -> n p q c",
    Param("new_height", 61, _SIZE),
    Param("new_width", 62, _SIZE),
    flag("preserve_aspect_ratio", 63),
    Param("coordinate_transform_mode", 64, _TRANSFORMS, dtype="int8", stated="int32"),
    Param("exclude_outside", 65, usually(0, 1), stated="int64"),
    primitive="Resize",
    spec=resize_bilinear,
    fields={"method": Field({0: "LINEAR", 1: "NEAREST", 2: "CUBIC"}, fixed="LINEAR")},
    layouts=["NHWC"],
)
