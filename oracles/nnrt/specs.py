"""NNRt's DepthToSpace builder."""

from nnconform.core.dtypes import INT32_MAX
from nnconform.core.operator import Rule
from nnconform.oracles.nnrt.api import DYNAMIC
from nnconform.oracles.nnrt.case import NnrtTensor
from nnconform.oracles.nnrt.operator import (
    API,
    BUILDERS,
    Checks,
    Operation,
    Primitive,
    PrimitiveField,
    nnrt_operator,
)

NAME = "nnrt.DepthToSpace"
BLOCK_SIZE, MODE = 80, 81
MODES = {0: "DCR", 1: "CRD"}


@nnrt_operator(
    NAME,
    operator_type=65,
    authority="OH_NN_OPS_DEPTH_TO_SPACE in NNRt's neural_network_runtime_type.h, and ONNX DepthToSpace",
    inputs=1,
    outputs=1,
    rules={
        "parameter-count": Rule("More than two parameters get code 2.", API),
        "parameter-type": Rule("A parameter that is neither the block size nor the mode gets code 2.", API),
        "repeated-parameter": Rule("A parameter given twice is superfluous, and gets code 2.", API),
        "block-size-required": "The block size has no default: an operation without one gets code 2.",
        "block-size-dtype": Rule("A block size that is not int64 gets code 2.", BUILDERS),
        "block-size-scalar": "A block size that is not exactly one element gets code 2.",
        "block-size-data": Rule("A block size without data gets code 2.", BUILDERS),
        "block-size-positive": "A block size under 1 gets code 2.",
        "block-size-1": "A block size of 1 is valid.",
        "mode-dtype": Rule("A mode that is not int32 gets code 2.", BUILDERS),
        "mode-scalar": "A mode that is not exactly one element gets code 2.",
        "mode-data": Rule("A mode without data gets code 2.", BUILDERS),
        "mode-value": "A mode other than 0 (DCR) and 1 (CRD) gets code 2.",
        "mode-optional": "The mode may be omitted.",
        "rank-0-parameter": Rule("A parameter may have rank 0.", BUILDERS),
        "nested-parameter": Rule("A parameter of one element and rank 2 or more may be refused.", BUILDERS),
        "dynamic-dim": Rule("Any dim of the input and the output may be -1.", API),
        "huge-block-size": "A block size whose square exceeds int32 divides no depth, and may be refused.",
        "tensor-shapes": "An input and output whose shapes, dtypes or formats do not fit may be refused.",
    },
    primitive_rules={
        "primitive-block-size": "The primitive holds the block size that was given.",
        "primitive-huge-block-size": Rule(
            "A block size past int32 that was accepted reaches the primitive whole.", overflow=True
        ),
        "primitive-format": Rule("The primitive's format is NCHW.", BUILDERS),
        "primitive-mode": "The primitive's mode is DCR for 0 and CRD for 1.",
        "default-mode": "Without a mode parameter, the primitive's mode is DCR.",
    },
)
def depth_to_space(checks: Checks, operation: Operation) -> Primitive:
    params = {tensor.type: tensor for tensor in operation.params}
    if not (
        checks.require("parameter-count", len(operation.params) <= 2)
        and checks.require("parameter-type", params.keys() <= {BLOCK_SIZE, MODE})
        and checks.require("repeated-parameter", len(params) == len(operation.params))
    ):
        return {}
    block = mode = None
    if checks.require("block-size-required", BLOCK_SIZE in params):
        block = _scalar(checks, "block-size", params[BLOCK_SIZE], "int64")
        checks.require("block-size-positive", block is None or block >= 1)
    if MODE in params:
        mode = _scalar(checks, "mode", params[MODE], "int32")
        checks.require("mode-value", mode is None or mode in MODES)
    if block is None or block < 1 or mode not in (None, *MODES):
        return {}

    x, y = operation.inputs[0], operation.outputs[0]
    if block**2 > INT32_MAX:
        checks.may_refuse("huge-block-size", True)
    else:
        checks.may_refuse("tensor-shapes", not _fit_together(x, y, block))
    checks.region("block-size-1", block == 1)
    checks.region("mode-optional", mode is None)
    checks.region("dynamic-dim", DYNAMIC in x.shape + y.shape)
    block_rule = "primitive-huge-block-size" if block > INT32_MAX else "primitive-block-size"
    return {
        "block_size": PrimitiveField(block, block_rule),
        "format": PrimitiveField("NCHW", "primitive-format"),
        "mode": PrimitiveField("DCR", "default-mode", is_default=True)
        if mode is None
        else PrimitiveField(MODES[mode], "primitive-mode"),
    }


def _scalar(checks: Checks, name: str, tensor: NnrtTensor, dtype: str) -> int | None:
    """The value of a parameter, or None if it breaks a rule."""
    checks.region("rank-0-parameter", not tensor.shape)
    is_one_element = set(tensor.shape) <= {1}
    checks.may_refuse("nested-parameter", is_one_element and len(tensor.shape) > 1)
    sound = [
        checks.require(f"{name}-dtype", tensor.dtype == dtype),
        checks.require(f"{name}-data", tensor.data),
        checks.require(f"{name}-scalar", is_one_element),
    ]
    return int(tensor.data[0]) if tensor.data and all(sound) else None


def _fit_together(x: NnrtTensor, y: NnrtTensor, block: int) -> bool:
    """Whether a library that checks shapes has no ground to refuse. Without a format, a tensor is NHWC."""
    layout, output_layout = ("NHWC" if each.format in (None, "NONE") else each.format for each in (x, y))
    if layout not in ("NHWC", "NCHW") or (layout, x.dtype) != (output_layout, y.dtype):
        return False
    if len(x.shape) != 4 or len(y.shape) != 4:
        return False
    depth_axis = layout.index("C")
    for axis, (dim, declared) in enumerate(zip(x.shape, y.shape, strict=True)):
        if dim == DYNAMIC:
            right = DYNAMIC
        elif axis == depth_axis:
            right, remainder = divmod(dim, block**2)
            if remainder:
                return False
        else:
            right = dim * block if axis else dim
        if right > INT32_MAX or declared not in (right, DYNAMIC):
            return False
    return True
