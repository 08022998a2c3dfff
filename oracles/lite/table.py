"""The one table that relates the fields of Lite's schema to NNACL's parameters.

Each row has an operator type, its shape spec, and a link for each field that NNACL has a parameter for.
"""

from collections.abc import Mapping
from typing import Any

from nnconform.oracles.lite.relations import Counted, Listed, Paired, Relation, Renumbered
from nnconform.oracles.shape.specs.pooling import CEIL, FLOOR
from nnconform.oracles.shape.specs.sliding_window import PAD_FIELDS

RELATIONS: dict[str, Relation] = {}


def _row(primitives: str, shape: str, links: Mapping[str, Any] | None = None, **constants: Any) -> None:
    for primitive in primitives.split():
        RELATIONS[primitive] = Relation(primitive, shape, links, **constants)


def _same(fields: str) -> dict[str, str]:
    """Fields whose parameters have their names, with an underscore at the end."""
    return {field: f"{field}_" for field in fields.split()}


_NHWC = {"format": "NHWC"}
_STRIDES = ("stride_h_", "stride_w_")
_FUSED = {"activation_type": "act_type_"}
_CONVOLUTION = _same("group pad_mode") | {
    **_FUSED,
    "kernel_size": ("kernel_h_", "kernel_w_"),
    "stride": _STRIDES,
    "dilation": ("dilation_h_", "dilation_w_"),
    "pad_list": PAD_FIELDS,
    "in_channel": "input_channel_",
    "out_channel": "output_channel_",
}
_FROM_THE_WEIGHT = {"kernel_h_": -1, "kernel_w_": -1}
_WINDOW = {"kernel_size": ("window_h_", "window_w_"), "strides": _STRIDES, "pad_mode": "pad_mode_"}
_POOLING = _WINDOW | {
    **_FUSED,
    "pad": PAD_FIELDS,
    "global": "global_",
    "round_mode": Renumbered("round_type_", {0: FLOOR, 1: CEIL}),
}
_MASKS = {
    "begin_mask": "begins_mask_",
    "end_mask": "ends_mask_",
    "ellipsis_mask": "ellipsisMask_",
    "new_axis_mask": "newAxisMask_",
    "shrink_axis_mask": "shrinkAxisMask_",
}
_LSTM = _same("bidirectional has_bias input_size hidden_size zoneout_cell zoneout_hidden")

# Elementwise
_row("Abs Ceil Cos Erf Log Log1p LogicalNot Neg Reciprocal Round Rsqrt Sin Sqrt Square", "Common")
_row("Floor", "CommonWithOneInput")
_row("IsFinite", "IsFinite")
_row("ExpFusion", "Common", _same("base scale shift"))
_row("Activation", "Common", {"activation_type": "type_"} | _same("alpha min_val max_val approximate"))
_row("LeakyRelu Elu", "Common")
_row("Clip", "Common", {"min": "min_val_", "max": "max_val_"})
_row("PReLUFusion", "Common", _same("channel_shared"))
_row("GLU", "Glu", _same("axis"))
_row("AddFusion SubFusion MulFusion DivFusion", "Arithmetic", _same("activation_type"))
_row("RealDiv FloorDiv FloorMod Mod Maximum Minimum SquaredDifference LogicalAnd LogicalOr", "Arithmetic")
_row("BiasAdd", "Arithmetic", fields=_NHWC)
_row("Eltwise", "Arithmetic", {"mode": "eltwise_mode_"})
_row("Equal NotEqual Less LessEqual Greater GreaterEqual", "ArithmeticCompare")
_row("AddN", "Addn")
_row("ScaleFusion", "Common", _same("axis activation_type"))
_row("PowFusion", "Power", _same("scale shift"))
_row("Where", "Where")
_row("Select", "Select")

# Conversions
_row("Cast", "Cast")
_row("QuantDTypeCast", "QuantDtypeCast", {"src_t": "srcT_", "dst_t": "dstT_"})
_row("DynamicQuant", "DynamicQuant", _same("dst_type symmetric"))

# Layers
_row("Conv2DFusion AdderFusion", "Conv2d", _CONVOLUTION, fields=_NHWC, params=_FROM_THE_WEIGHT)
_row(
    "Conv2dTransposeFusion",
    "Deconv2d",
    _CONVOLUTION | {"output_paddings": ("output_padding_h_", "output_padding_w_")},
    fields=_NHWC,
    params=_FROM_THE_WEIGHT,
)
_row("MaxPoolFusion", "Pooling", _POOLING, fields=_NHWC, params={"pool_mode_": 1})
_row("AvgPoolFusion", "Pooling", _POOLING, fields=_NHWC, params={"pool_mode_": 2})
_row("MatMulFusion", "Matmul", _FUSED | {"transpose_a": "a_transpose_", "transpose_b": "b_transpose_"})
_row("FullConnection", "FullConnection", _FUSED | _same("has_bias use_axis axis"))
_row("LSTM", "Lstm", _LSTM | {"proj_size": "project_size_"})
_row("GRU", "Gru", _same("bidirectional"))
_row("Attention", "Attention", _same("head_num head_size cross"))

# Normalisation and reduction
_row("BatchNorm", "Common", _same("epsilon is_training"), fields=_NHWC)
_row("FusedBatchNorm", "FusedBatchNorm", _same("epsilon") | {"mode": "is_training_"})
_row("InstanceNorm", "InstanceNorm", _same("epsilon"))
_row("LayerNormFusion", "LayerNorm", _same("begin_norm_axis begin_params_axis epsilon elementwise_affine"))
_row("GroupNormFusion", "GroupNorm", _same("num_groups epsilon affine"))
_row("LRN", "CommonWithNHWC", _same("depth_radius bias alpha beta"))
_row("L2NormalizeFusion", "Common", _FUSED | _same("epsilon") | {"axis": Counted("axis_", "axis_num_")})
_row("Softmax", "SoftMax", {"axis": ("axis_",)})
_row("LogSoftmax", "LogSoftmax", _same("axis"))
_row("ReduceFusion", "Reduce", _same("keep_dims mode reduce_to_end") | {"coeff": "coeff"})
_row(
    "ArgMaxFusion ArgMinFusion",
    "ArgMinMax",
    _same("axis keep_dims") | {"top_k": "topk_", "out_max_value": "out_value_"},
)
_row("TopKFusion", "TopK", _same("axis sorted"), fields={"largest": 1})
_row("CumSum", "Cumsum", _same("exclusive reverse"))

# Making and describing tensors
_row("OnesLike ZerosLike", "Common")
_row("Range", "Range", _same("start limit delta"))
_row("ConstantOfShape", "ConstantOfShape", _same("data_type"), fields={"value": [1.0]})
_row("OneHot", "OneHot", _same("axis"))
for _type in ("Fill", "FillV2", "RaggedRange", "LinSpace", "Shape", "Size", "Rank", "Unique"):
    _row(_type, _type)
for _type in ("RandomNormal", "RandomStandardNormal", "UniformReal"):
    _row(_type, _type)

# Moving elements
for _type in ("Reshape", "ExpandDims", "Transpose", "Gather", "GatherD", "GatherNd", "InvertPermutation"):
    _row(_type, _type)
for _type in ("Flatten", "Concat", "Stack", "Unstack"):
    _row(_type, _type, _same("axis"))
_row("Squeeze", "Squeeze", {"axis": Counted("axis_", "axis_size_")})
_row("Unsqueeze", "Unsqueeze", {"axis": Counted("dims_", "num_dim_")}, fields={"axis": []})
_row("FormatTranspose", "FormatTranspose", _same("src_format dst_format"))
_row("BroadcastTo", "BroadcastTo", {"shape": Counted("shape_", "shape_size_")})
_row("TileFusion", "Tile", {"dims": Counted("dims_", "dims_size_")})
_row("ReverseV2", "Common", {"axis": Counted("axis_", "num_axis_")})
_row("ReverseSequence", "Common", {"seq_dim": "seq_axis_", "batch_dim": "batch_axis_"})
_row("SliceFusion", "Slice", {"axes": Listed("axis_")}, params={"axis_": list(range(8))})
_row("StridedSlice", "StridedSlice", _MASKS)
_row("Crop", "Crop", _same("axis") | {"offsets": Counted("offset_", "offset_size_")}, fields={"offsets": []})
_row("PadFusion", "Pad", _same("constant_value") | {"padding_mode": "pad_mode_"})
_row(
    "Split",
    "Split",
    {
        "output_num": "num_split_",
        "axis": "split_dim_",
        "size_splits": Counted("split_sizes_", "split_count_"),
    },
    params={"split_sizes_": []},
)
_row(
    "SplitWithOverlap",
    "SplitWithOverlap",
    {"split_dim": "split_dim_", "number_split": "num_split_"}
    | {field: Listed(f"{field}_") for field in ("ratio", "extend_top", "extend_bottom")},
)
_row("Tril Triu", "TriuTril")
_row("NonZero", "")
_row("EmbeddingLookupFusion", "EmbeddingLookup", _same("max_norm"))
_row("ScatterNdUpdate TensorScatterAdd", "ScatterNdUpdate")
_row("ScatterElements", "Common", _same("axis"))
for _type in ("ScatterNd", "UnsortedSegmentSum", "SparseToDense"):
    _row(_type, _type)
for _type in ("SparseReshape", "SparseSegmentSum", "SparseFillEmptyRows"):
    _row(_type, _type)

# Images
_row(
    "DepthToSpace",
    "DepthToSpace",
    _same("block_size") | {"mode": Renumbered("mode_", {"DCR": 0, "CRD": 1})},
    fields=_NHWC,
)
_row("SpaceToDepth", "SpaceToDepth", _same("block_size"), fields=_NHWC)
_row("BatchToSpace", "BatchToSpace", {"block_size": Listed("block_shape_"), "crops": Paired("crops_")})
_row("BatchToSpaceND", "BatchToSpace", {"block_shape": Listed("block_shape_"), "crops": Paired("crops_")})
_TO_BATCH, _PADDINGS = Counted("block_sizes_", "m_"), Paired("paddings_")
_row("SpaceToBatch", "SpaceToBatch", {"block_size": _TO_BATCH, "paddings": _PADDINGS})
_row("SpaceToBatchND", "SpaceToBatchNd", {"block_shape": _TO_BATCH, "paddings": _PADDINGS})
_row(
    "Resize",
    "Resize",
    _same("method new_height new_width preserve_aspect_ratio coordinate_transform_mode cubic_coeff"),
    fields=_NHWC,
)
_row("CropAndResize", "CropAndResize", _same("method extrapolation_value"))
_row("ROIPooling", "ROIPooling", {"pooled_h": "pooledH_", "pooled_w": "pooledW_", "scale": "scale_"})
_row(
    "PriorBox",
    "PriorBox",
    {field: Counted(field, f"{field}_size") for field in ("min_sizes", "max_sizes", "aspect_ratios")}
    | {
        field: field
        for field in ("image_size_w", "image_size_h", "step_w", "step_h", "clip", "flip", "offset")
    }
    | {"variances": Listed("variances")},
    fields={"min_sizes": [], "max_sizes": [], "aspect_ratios": [], "variances": [0.1, 0.1, 0.2, 0.2]},
)
_row("NonMaxSuppression", "NonMaxSuppression", _same("center_point_box"))
_row(
    "DetectionPostProcess",
    "DetectionPostProcess",
    _same("nms_iou_threshold nms_score_threshold max_detections detections_per_class")
    | _same("max_classes_per_detection num_classes use_regular_nms"),
    fields=_NHWC | {"scale": [5.0, 5.0, 10.0, 10.0]},
)

# Speech
_row("AudioSpectrogram", "AudioSpectrogram", _same("window_size stride"))
_row("Mfcc", "Mfcc", _same("dct_coeff_num"))
_row("Rfft", "Rfft", _same("fft_length"))
_row("FftReal", "FftReal")
_row("FftImag", "FftImag")
_row(
    "Splice",
    "Splice",
    _same("output_dim")
    | {field: Counted(f"{field}_", f"{field}_dim_") for field in ("context", "forward_indexes")},
)
_row(
    "Affine",
    "Affine",
    _same("output_dim activation_type")
    | {"context": Counted("context_", "context_size_")}
    | {f"transpose_{side}": f"matmul_parameter_.{side}_transpose_" for side in "ab"},
)

# Control flow and collectives
_row("Assert", "AssertOp")
_row("Call PartialFusion Switch SwitchLayer", "Invalid")
_row("AllGather", "AllGather", _same("rank_size"), fields={"group": "world"})
_row("ReduceScatter", "ReduceScatter", _same("rank_size mode"), fields={"group": "world"})

# The runtime's inner operators, which a file names in a Custom node.
for _type, _shape in {
    "CastGatherReduceFusion": "CastGatherReduceFusion",
    "IsInf": "CustomIsInf",
    "MaskedFill": "CustomMaskedFill",
    "ReduceConcatFusion": "ReduceConcatFusion",
    "TensorScatterMax": "CustomTensorScatterMax",
}.items():
    RELATIONS[f"Custom {_type}"] = Relation("Custom", _shape, fields={"type": _type})

# Training
for _type in ("Adam", "AdamWeightDecay", "ApplyMomentum", "Assign", "AssignAdd"):
    _row(_type, _type)
for _type in ("Dropout", "DropoutGrad", "ActivationGrad", "FlattenGrad"):
    _row(_type, _type)
_row("SGD", "Sgd")
_row("NLLLoss", "NLLLoss", {"reduction": "reduction_type_"})
_row("NLLLossGrad", "NLLLossGrad", {"reduction": "reduction_type_"})
_row("BinaryCrossEntropy", "BinaryCrossEntropy", {"reduction": "reduction"})
_row("SoftmaxCrossEntropyWithLogits", "SoftmaxCrossEntropy")
_row("SparseSoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits", _same("is_grad"))
_row("AbsGrad LogGrad NegGrad PowerGrad", "CommonGrad")
_row("AddGrad SubGrad", "AddSubGrad")
_row("DivGrad MulGrad", "ArithmeticGrad")
_row("MaximumGrad MinimumGrad", "MaxMinGrad")
_row("BiasAddGrad", "BiasGrad")
_row("BatchNormGrad", "BnGrad")
_row("LayerNormGrad", "LayerNormGrad", _same("begin_norm_axis begin_params_axis"))
_row("Conv2DBackpropFilterFusion", "Conv2dGradFilter", _CONVOLUTION, fields=_NHWC)
_row("Conv2DBackpropInputFusion", "Conv2dGradInput", _CONVOLUTION, fields=_NHWC)
_row("AvgPoolGrad MaxPoolGrad", "PoolingGrad", _WINDOW, fields=_NHWC)
_row("ResizeGrad", "ResizeGrad", _same("align_corners") | {"method": "method"})
_row("StridedSliceGrad", "StridedSliceGrad", _MASKS)
_row("LSTMGrad", "LstmGrad", _LSTM)
_row("LSTMGradData", "LstmGradData", _LSTM)
_row("LSTMGradWeight", "LstmGradWeight", _LSTM)
