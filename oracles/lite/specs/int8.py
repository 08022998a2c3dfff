"""Which operators have an int8 kernel or take int8 weights, and what their arithmetic may cost."""

from collections.abc import Sequence

from nnconform.core.case import Json
from nnconform.oracles.kernel.case import Operand
from nnconform.oracles.lite.case import Quant
from nnconform.oracles.lite.operator import IN_INT8, WEIGHTS
from nnconform.oracles.lite.quantisation import Int8, Weights

_FROM_0_TO_1: Quant = ((1 / 256, -128),)
_FROM_MINUS_1_TO_1: Quant = ((1 / 128, 0),)
_IMAGES = (4,)
_ANY_RANK = range(7)


def _in_int8(primitives: str, int8: Int8) -> None:
    IN_INT8.update(dict.fromkeys(primitives.split(), int8))


def _activation_scale(fields: Json) -> Quant:
    return {"SIGMOID": _FROM_0_TO_1, "TANH": _FROM_MINUS_1_TO_1}.get(fields.get("activation_type", ""), ())


def _first_axis(fields: Json, inputs: Sequence[Operand]) -> int:
    return 0


def _product_columns(fields: Json, inputs: Sequence[Operand]) -> int:
    return -2 if fields.get("transpose_b") else -1


def _transposed_filters(fields: Json, inputs: Sequence[Operand]) -> int:
    is_depthwise = fields.get("group") == inputs[1].shape[0] and inputs[1].shape[-1] == 1
    return 0 if is_depthwise else -1


def _gathered_axis(fields: Json, inputs: Sequence[Operand]) -> int:
    return int(inputs[2].data.flat[0])


# Elements that are only moved or picked keep their values exactly.
_MOVED = Int8(steps=0, keeps_scale=True)
_in_int8("Reshape Squeeze Unsqueeze ExpandDims Transpose Concat Split Crop SliceFusion StridedSlice", _MOVED)
_in_int8("Gather GatherNd DepthToSpace BatchToSpace SpaceToBatch SpaceToBatchND", _MOVED)
_in_int8("TopKFusion", _MOVED)
_in_int8("Shape PriorBox", Int8(steps=0, gives_floats=True, reads_values=False))
_in_int8("DetectionPostProcess", Int8(steps=0, gives_floats=True))

# One rounding to the output's steps, which a fixed-point multiplier may do in two goes.
_in_int8("PadFusion ArgMaxFusion ArgMinFusion", Int8(keeps_scale=True))
_in_int8("MaxPoolFusion AvgPoolFusion", Int8(keeps_scale=True, ranks=_IMAGES))
_in_int8("Abs Square Sqrt Rsqrt Reciprocal Log Sin Cos LogicalNot", Int8(ranks=_ANY_RANK))
_in_int8("QuantDTypeCast", Int8(from_floats=False, ranks=_ANY_RANK))
_in_int8("Floor Ceil Round", Int8(jumps=True, ranks=_ANY_RANK))
_in_int8("Equal NotEqual Less LessEqual Greater GreaterEqual", Int8(steps=0, jumps=True))
_in_int8("AddFusion SubFusion MulFusion Eltwise", Int8(broadcasts=True))
_in_int8("DivFusion", Int8(broadcasts=True, divisor=1))
_in_int8("BiasAdd PowFusion BatchNorm FusedBatchNorm", Int8())
_in_int8(
    "Activation",
    Int8(
        fixed_scale=_activation_scale,
        rounds_like_its_input=True,
        forms=("values", "relu6", "sigmoid", "tanh", "hard-swish", "leaky-relu"),
        ranks=_ANY_RANK,
    ),
)
_in_int8("Conv2DFusion Conv2dTransposeFusion MatMulFusion FullConnection LayerNormFusion", Int8(bias=2))

# A second rounding, of a partial result, a coefficient or a reciprocal.
_in_int8("ScaleFusion", Int8(steps=2))
_in_int8("Softmax", Int8(steps=2, fixed_scale=lambda _: _FROM_0_TO_1))
_in_int8(
    "L2NormalizeFusion",
    Int8(steps=2, fixed_scale=lambda _: _FROM_MINUS_1_TO_1, forms=("values", "activation")),
)
_in_int8("Resize", Int8(steps=2, keeps_scale=True, inputs=(0,), forms=("values", "nearest")))
_in_int8(
    "ReduceFusion",
    Int8(
        steps=2,
        rounds_like_its_input=True,
        forms=("values", "mean", "max", "min", "product", "sum-of-squares"),
    ),
)

WEIGHTS.update(
    Conv2DFusion=Weights(axis=_first_axis),
    Conv2dTransposeFusion=Weights(axis=_transposed_filters),
    FullConnection=Weights(axis=_first_axis),
    MatMulFusion=Weights(axis=_product_columns),
    Gather=Weights((0,), _gathered_axis),
    LSTM=Weights((1, 2)),
)
