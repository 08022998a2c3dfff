"""Every ONNX operator type that can be checked: NNACL's operator type, its shape function, and how."""

import numpy as np

from nnconform.importers.nnacl.translations import elementwise, images, layers, layout
from nnconform.importers.nnacl.translations.elementwise import (
    Translation,
    activation,
    binary,
    plain,
    reduce,
    removed,
    variadic,
)
from nnconform.importers.node import Call, Node, NotChecked, Operator
from nnconform.importers.onnx_file import STANDARD_DOMAINS

TABLE: dict[str, tuple[str, str, Translation]] = {
    # Nothing is left of these in the converted model.
    "Identity": ("", "", removed),
    "Dropout": ("", "", elementwise.dropout),
    # One operand
    "Abs": ("Abs", "Common", plain()),
    "Ceil": ("Ceil", "Common", plain()),
    "Cos": ("Cos", "Common", plain()),
    "Erf": ("Erf", "Common", plain()),
    "Exp": ("ExpFusion", "Common", plain(base_=-1.0, scale_=1.0)),
    "Floor": ("Floor", "CommonWithOneInput", plain()),
    "IsInf": ("Inner_CustomIsInf", "CustomIsInf", elementwise.is_inf),
    "IsNaN": ("NotEqual", "ArithmeticCompare", elementwise.is_nan),
    "Log": ("Log", "Common", plain()),
    "Log1p": ("Log1p", "Common", plain()),
    "Neg": ("Neg", "Common", plain()),
    "Not": ("LogicalNot", "Common", plain()),
    "Reciprocal": ("Reciprocal", "Common", plain()),
    "Round": ("Round", "Common", plain()),
    "Sin": ("Sin", "Common", plain()),
    "Sqrt": ("Sqrt", "Common", plain()),
    "Cast": ("Cast", "Cast", elementwise.cast),
    "CastLike": ("Cast", "Cast", elementwise.cast),
    "QuantizeLinear": ("QuantDTypeCast", "QuantDtypeCast", elementwise.quantisation),
    "DequantizeLinear": ("QuantDTypeCast", "QuantDtypeCast", elementwise.quantisation),
    # Activations
    "Relu": ("Activation", "Common", activation(1)),
    "Sigmoid": ("Activation", "Common", activation(2)),
    "Elu": ("Activation", "Common", activation(4, alpha=1.0)),
    "LeakyRelu": ("Activation", "Common", activation(5, alpha=0.01)),
    "Softsign": ("Activation", "Common", elementwise.unbuilt_activation),
    "Softplus": ("Activation", "Common", activation(9)),
    "Tanh": ("Activation", "Common", activation(10)),
    "Selu": ("Activation", "Common", elementwise.unbuilt_activation),
    "HardSwish": ("Activation", "Common", activation(12)),
    "ThresholdedRelu": ("Activation", "Common", elementwise.unbuilt_activation),
    "Sign": ("Activation", "Common", elementwise.unbuilt_activation),
    "HardSigmoid": ("Activation", "Common", elementwise.hard_sigmoid),
    "Swish": ("Activation", "Common", elementwise.swish),
    "Gelu": ("Activation", "Common", elementwise.gelu),
    "Clip": ("Clip", "Common", elementwise.clip),
    "PRelu": ("PReLUFusion", "Common", elementwise.prelu),
    "Softmax": ("Softmax", "SoftMax", elementwise.softmax),
    "LogSoftmax": ("LogSoftmax", "LogSoftmax", elementwise.softmax),
    # Several operands
    "Add": ("AddFusion", "Arithmetic", binary),
    "Sub": ("SubFusion", "Arithmetic", binary),
    "Mul": ("MulFusion", "Arithmetic", binary),
    "Div": ("DivFusion", "Arithmetic", binary),
    "Mod": ("Mod", "Arithmetic", elementwise.mod),
    "Pow": ("PowFusion", "Power", elementwise.power),
    "Min": ("Minimum", "Arithmetic", variadic()),
    "Max": ("Maximum", "Arithmetic", variadic()),
    "Sum": ("Eltwise", "Arithmetic", variadic(eltwise_mode_=1)),
    "Mean": ("AddN", "Addn", elementwise.mean),
    "And": ("LogicalAnd", "Arithmetic", binary),
    "Or": ("LogicalOr", "Arithmetic", binary),
    "Xor": ("NotEqual", "ArithmeticCompare", binary),
    "Equal": ("Equal", "ArithmeticCompare", binary),
    "Greater": ("Greater", "ArithmeticCompare", binary),
    "GreaterOrEqual": ("GreaterEqual", "ArithmeticCompare", binary),
    "Less": ("Less", "ArithmeticCompare", binary),
    "LessOrEqual": ("LessEqual", "ArithmeticCompare", binary),
    "Where": ("Where", "Where", plain()),
    # Reductions
    "ReduceMean": ("ReduceFusion", "Reduce", reduce(0)),
    "ReduceMax": ("ReduceFusion", "Reduce", reduce(1)),
    "ReduceMin": ("ReduceFusion", "Reduce", reduce(2)),
    "ReduceProd": ("ReduceFusion", "Reduce", reduce(3)),
    "ReduceSum": ("ReduceFusion", "Reduce", reduce(4)),
    "ReduceSumSquare": ("ReduceFusion", "Reduce", reduce(5)),
    "ReduceL1": ("ReduceFusion", "Reduce", reduce(None)),
    "ReduceL2": ("ReduceFusion", "Reduce", reduce(8)),
    "ReduceLogSum": ("ReduceFusion", "Reduce", reduce(None)),
    "ReduceLogSumExp": ("ReduceFusion", "Reduce", reduce(None)),
    "ArgMax": ("ArgMaxFusion", "ArgMinMax", elementwise.arg_extreme(np.argmax)),
    "ArgMin": ("ArgMinFusion", "ArgMinMax", elementwise.arg_extreme(np.argmin)),
    "TopK": ("TopKFusion", "TopK", elementwise.top_k),
    "CumSum": ("CumSum", "Cumsum", elementwise.cumsum),
    "NegativeLogLikelihoodLoss": ("NLLLoss", "NLLLoss", elementwise.nll_loss),
    # Images
    "Conv": ("Conv2DFusion", "Conv2d", images.conv),
    "ConvTranspose": ("Conv2dTransposeFusion", "Deconv2d", images.conv_transpose),
    "MaxPool": ("MaxPoolFusion", "Pooling", images.pool(images.MAXIMUM)),
    "AveragePool": ("AvgPoolFusion", "Pooling", images.pool(images.AVERAGE)),
    "GlobalMaxPool": ("MaxPoolFusion", "Pooling", images.global_pool(images.MAXIMUM)),
    "GlobalAveragePool": ("AvgPoolFusion", "Pooling", images.global_pool(images.AVERAGE)),
    "MaxRoiPool": ("ROIPooling", "ROIPooling", images.roi_pool),
    "Resize": ("Resize", "Resize", images.resize),
    "Upsample": ("Resize", "Resize", images.resize),
    "DepthToSpace": ("DepthToSpace", "DepthToSpace", images.depth_to_space),
    "SpaceToDepth": ("SpaceToDepth", "SpaceToDepth", images.space_to_depth),
    "GridSample": ("Inner_GridSampler", "GridSampler", images.grid_sample),
    "NonMaxSuppression": ("NonMaxSuppression", "NonMaxSuppression", images.non_max_suppression),
    "LRN": ("LRN", "CommonWithNHWC", images.lrn),
    # Layers
    "MatMul": ("MatMulFusion", "Matmul", plain()),
    "Gemm": ("MatMulFusion", "Matmul", layers.gemm),
    "BatchNormalization": ("FusedBatchNorm", "FusedBatchNorm", layers.batch_norm),
    "InstanceNormalization": ("InstanceNorm", "InstanceNorm", layers.instance_norm),
    "GroupNormalization": ("GroupNormFusion", "GroupNorm", layers.group_norm),
    "LayerNormalization": ("LayerNormFusion", "LayerNorm", layers.layer_norm),
    "LpNormalization": ("L2NormalizeFusion", "Common", layers.lp_norm),
    "LSTM": ("LSTM", "Lstm", layers.recurrent(4, [b"Sigmoid", b"Tanh", b"Tanh"])),
    "GRU": ("GRU", "Gru", layers.recurrent(3, [b"Sigmoid", b"Tanh"])),
    # Layout
    "Reshape": ("Reshape", "Reshape", layout.with_target),
    "Expand": ("BroadcastTo", "BroadcastTo", layout.with_target),
    "Tile": ("TileFusion", "Tile", layout.with_target),
    "Flatten": ("Flatten", "Flatten", layout.flatten),
    "Squeeze": ("Squeeze", "Squeeze", layout.squeeze),
    "Unsqueeze": ("Unsqueeze", "Unsqueeze", layout.unsqueeze),
    "Transpose": ("Transpose", "Transpose", layout.transpose),
    "Concat": ("Concat", "Concat", layout.concat),
    "Split": ("Split", "Split", layout.split),
    "Slice": ("StridedSlice", "StridedSlice", layout.slice_),
    "Pad": ("PadFusion", "Pad", layout.pad),
    "ReverseSequence": ("ReverseSequence", "Common", plain()),
    "Trilu": ("Triu", "TriuTril", layout.trilu),
    # Indexing
    "Gather": ("Gather", "Gather", layout.gather),
    "GatherElements": ("GatherD", "GatherD", layout.gather_elements),
    "GatherND": ("GatherNd", "GatherNd", layout.gather_nd),
    "Scatter": ("ScatterElements", "Common", layout.scatter),
    "ScatterElements": ("ScatterElements", "Common", layout.scatter),
    "ScatterND": ("ScatterNdUpdate", "ScatterNdUpdate", layout.scatter),
    "OneHot": ("OneHot", "OneHot", layout.one_hot),
    "NonZero": ("Where", "Where", layout.non_zero),
    # Generators
    "Shape": ("Shape", "Shape", layout.shape),
    "Size": ("Size", "Size", plain()),
    "Range": ("Range", "Range", layout.from_values),
    "ConstantOfShape": ("ConstantOfShape", "ConstantOfShape", layout.constant_of_shape),
    "RandomNormal": ("RandomNormal", "RandomNormal", layout.random_normal),
    "RandomNormalLike": ("RandomNormal", "RandomNormal", layout.random_normal),
    "RandomUniform": ("UniformReal", "UniformReal", layout.random_uniform),
    "RandomUniformLike": ("UniformReal", "UniformReal", layout.random_uniform),
}


def translate(node: Node) -> list[tuple[Operator, Call]]:
    """Raises NotChecked. It also fills `node.lacking`."""
    if node.proto.domain not in STANDARD_DOMAINS:
        raise NotChecked("it is not an operator of ONNX's standard domain")
    if node.proto.op_type not in TABLE:
        raise NotChecked("there is no translation of its type to NNACL")
    kind, shape_function, translation = TABLE[node.proto.op_type]
    try:
        calls = translation(node)
    except (ValueError, TypeError, IndexError, AssertionError) as error:
        raise NotChecked(
            f"its inputs and attributes are in a form that is not understood ({error})"
        ) from error
    return [(call.operator or Operator(kind, shape_function), call) for call in calls]
