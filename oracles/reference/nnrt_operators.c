/* The reference's table of NNRt's operators, by OH_NN_OperationType. */
#include "nnrt.h"

/* MindIR's numbers. */
enum { NO_ACTIVATION, RELU, SIGMOID, RELU6, LEAKY_RELU = 5, ABS, TANH = 10, HSWISH = 12, HSIGMOID, SWISH = 18, GELU };
enum { MEAN, MAX, MIN, PROD, SUM, ALL = 7, L2 };
enum { SAME = 1, VALID };
enum { LINEAR };

static const int FUSED[] = {NO_ACTIVATION, RELU, RELU6}, PAD_MODES[] = {SAME, VALID};
static const char *const DEPTH_ORDERS[] = {"DCR", "CRD"}, *const REGIONS[] = {"ACROSS_CHANNELS"};

/* A parameter: its name, then its OH_NN_TensorType and whatever else is said of it. */
#define INT8(field, ...) {.dtype = OH_NN_INT8, .name = field, .type = __VA_ARGS__}
#define INT32(field, ...) {.dtype = OH_NN_INT32, .name = field, .type = __VA_ARGS__}
#define INT64(field, ...) {.dtype = OH_NN_INT64, .name = field, .type = __VA_ARGS__}
#define REAL(field, ...) {.dtype = OH_NN_FLOAT32, .name = field, .type = __VA_ARGS__}
#define FLAG(field, ...) {.dtype = OH_NN_BOOL, .name = field, .type = __VA_ARGS__}

#define WITHIN(least, most) .bounds = BOUNDED, .low = least, .high = most
#define FROM(least) WITHIN(least, INT32_MAX), .fallback = least
#define AXIS .bounds = AN_INPUT_AXIS
#define NEW_AXIS .bounds = AN_OUTPUT_AXIS
#define LIST .count = SEVERAL
#define PAIR .count = 2, FROM(1)
#define MATRIX .count = 4, .is_matrix = true, FROM(0)
#define DATA_TYPE WITHIN(OH_NN_BOOL, OH_NN_FLOAT64), .fallback = OH_NN_FLOAT32
#define OR_INT32 .other_dtype = OH_NN_INT32

#define ACTIVATION(type) INT8("activation_type", type, WITHIN(0, 2), .numbers = FUSED)
#define PADDING(mode, field, list) \
  INT8("pad_mode", mode, WITHIN(0, 1), .numbers = PAD_MODES), INT64(field, list, .count = 4)
#define POOL(first, rounding)                                                                                    \
  .params = {INT64("kernel_size", first, PAIR), INT64("strides", first + 1, PAIR),                               \
             PADDING(first + 2, "pad", first + 3), ACTIVATION(first + 4),                                        \
             INT32("round_mode", rounding, WITHIN(0, 1)), FLAG("global", rounding + 1)}, .check = check_pool
#define FIXED(field, value) .fixed_field = field, .fixed_value = value
#define ACTIVATE(kind) "Activation", .inputs = 1, FIXED("activation_type", kind)
#define REDUCE(mode, keep, to_end)                 \
  "ReduceFusion", .inputs = 2, FIXED("mode", mode), \
      .params = {FLAG("keep_dims", keep), FLAG("reduce_to_end", to_end), REAL("coeff", to_end + 1, .fallback = 1)}

const NnrtOperator NNRT_TABLE[NNRT_OPERATORS + 1] = {
    [1] = {"AddFusion", .inputs = 2, .params = {ACTIVATION(1)}},
    [2] = {"AvgPoolFusion", .inputs = 1, POOL(2, 109), FIXED("format", NNCONFORM_FORMAT_NHWC)},
    [3] = {"FusedBatchNorm", .inputs = 5, .params = {REAL("epsilon", 7)}},
    [4] = {"BatchToSpaceND", .inputs = 1, .check = check_batch_to_space,
           .params = {INT64("block_shape", 8, PAIR), INT64("crops", 9, MATRIX)}},
    [5] = {"BiasAdd", .inputs = 2},
    [6] = {"Cast", .inputs = 2, .check = check_cast},
    [7] = {"Concat", .inputs = SEVERAL, .params = {INT64("axis", 10, AXIS)}},
    [8] = {"Conv2DFusion", .inputs = 3, .check = check_conv2d,
           .params = {INT64("stride", 11, PAIR), INT64("dilation", 13, PAIR), PADDING(14, "pad_list", 12),
                      ACTIVATION(15), INT64("group", 16, FROM(1))}},
    [9] = {"Conv2dTransposeFusion", .inputs = 3, .check = check_conv2d_transpose,
           .params = {INT64("stride", 17, PAIR), INT64("dilation", 19, PAIR), PADDING(21, "pad_list", 18),
                      INT64("output_paddings", 20, LIST, FROM(0)), ACTIVATION(22), INT64("group", 23, FROM(1))}},
    [10] = {"Conv2DFusion", .inputs = 3, .check = check_depthwise,
            .params = {INT64("stride", 24, PAIR), INT64("dilation", 26, PAIR), PADDING(27, "pad_list", 25),
                       ACTIVATION(28)}},
    [11] = {"DivFusion", .inputs = 2, .params = {ACTIVATION(29)}},
    [12] = {"Eltwise", .inputs = 2, .params = {INT8("mode", 30, WITHIN(0, 2))}},
    [13] = {"ExpandDims", .inputs = 2, .check = check_expand_dims},
    [14] = {"Fill", .inputs = 2},
    [15] = {"FullConnection", .inputs = SEVERAL, .check = check_full_connection,
            .params = {INT64("axis", 31, AXIS), ACTIVATION(32), FLAG("has_bias", 111), FLAG("use_axis", 112)}},
    [16] = {"Gather", .inputs = 3},
    [17] = {ACTIVATE(HSWISH)},
    [18] = {"LessEqual", .inputs = 2},
    [19] = {"MatMulFusion", .inputs = 2, .params = {FLAG("transpose_a", 33), FLAG("transpose_b", 34), ACTIVATION(35)}},
    [20] = {"Maximum", .inputs = 2},
    [21] = {"MaxPoolFusion", .inputs = 1, POOL(36, 114)},
    [22] = {"MulFusion", .inputs = 2, .params = {ACTIVATION(41)}},
    [23] = {"OneHot", .inputs = 4, .params = {INT64("axis", 42, NEW_AXIS, .fallback = -1)}},
    [24] = {"PadFusion", .inputs = 2,
            .params = {REAL("constant_value", 43, .other_dtype = OH_NN_FLOAT16),
                       INT32("padding_mode", 116, WITHIN(0, 2))}},
    [25] = {"PowFusion", .inputs = 2, .params = {REAL("scale", 107, .fallback = 1), REAL("shift", 108)}},
    [26] = {"ScaleFusion", .inputs = 3, .params = {INT64("axis", 45, AXIS), ACTIVATION(44)}},
    [27] = {"Shape", .inputs = 1},
    [28] = {ACTIVATE(SIGMOID)},
    [29] = {"SliceFusion", .inputs = 3, .params = {INT64("axes", 127, LIST, AXIS)}},
    [30] = {"Softmax", .inputs = 1, .params = {INT64("axis", 46, AXIS, .fallback = -1)}},
    [31] = {"SpaceToBatchND", .inputs = 1, .check = check_space_to_batch,
            .params = {INT64("block_shape", 47, PAIR), INT64("paddings", 48, MATRIX)}},
    [32] = {"Split", .inputs = 1, .outputs = SEVERAL, .check = check_split,
            .params = {INT64("axis", 49, AXIS), INT64("output_num", 50, FROM(1)),
                       INT64("size_splits", 51, LIST, FROM(1))}},
    [33] = {"Sqrt", .inputs = 1},
    [34] = {"SquaredDifference", .inputs = 2},
    [35] = {"Squeeze", .inputs = 1, .params = {INT64("axis", 52, LIST, AXIS)}},
    [36] = {"Stack", .inputs = SEVERAL, .params = {INT64("axis", 53, NEW_AXIS)}},
    [37] = {"StridedSlice", .inputs = 4, .check = check_strided_slice,
            .params = {INT64("begin_mask", 54), INT64("end_mask", 55), INT64("ellipsis_mask", 56, FROM(0)),
                       INT64("new_axis_mask", 57), INT64("shrink_axis_mask", 58)}},
    [38] = {"SubFusion", .inputs = 2, .params = {ACTIVATION(59)}},
    [39] = {ACTIVATE(TANH)},
    [40] = {"TileFusion", .inputs = 2, .check = check_tile, .params = {INT64("dims", 128, LIST, FROM(0))}},
    [41] = {"Transpose", .inputs = 2},
    [42] = {REDUCE(MEAN, 60, 117)},
    [43] = {"Resize", .inputs = 1, FIXED("method", LINEAR),
            .params = {INT64("new_height", 61, FROM(1)), INT64("new_width", 62, FROM(1)),
                       FLAG("preserve_aspect_ratio", 63), INT8("coordinate_transform_mode", 64, WITHIN(0, 2), OR_INT32),
                       INT64("exclude_outside", 65)}},
    [44] = {"Rsqrt", .inputs = 1},
    [45] = {"Reshape", .inputs = 2},
    [46] = {"PReLUFusion", .inputs = 2},
    [47] = {ACTIVATE(RELU)},
    [48] = {ACTIVATE(RELU6)},
    [49] = {"LayerNormFusion", .inputs = 3, .check = check_layer_norm,
            .params = {INT64("begin_norm_axis", 66, FROM(1), OR_INT32), REAL("epsilon", 67),
                       INT64("begin_params_axis", 68, AXIS, OR_INT32), FLAG("elementwise_affine", 69, .fallback = 1)}},
    [50] = {REDUCE(PROD, 70, 119)},
    [51] = {REDUCE(ALL, 71, 121)},
    [52] = {"QuantDTypeCast", .inputs = 1,
            .params = {INT64("src_t", 72, DATA_TYPE), INT64("dst_t", 73, DATA_TYPE), INT64("axis", 126)}},
    [53] = {"TopKFusion", .inputs = 2, .outputs = 2,
            .params = {FLAG("sorted", 74), INT64("axis", 123, AXIS, OR_INT32, .fallback = -1)}},
    [54] = {"ArgMaxFusion", .inputs = 1,
            .params = {INT64("axis", 75, AXIS), FLAG("keep_dims", 76), INT64("top_k", 124, .fallback = 1),
                       FLAG("out_max_value", 125)}},
    [55] = {"Unsqueeze", .inputs = 1, .check = check_unsqueeze, .params = {INT64("axis", 77, LIST)}},
    [56] = {ACTIVATE(GELU), .params = {FLAG("approximate", 113)}},
    [57] = {"Unstack", .inputs = 1, .outputs = SEVERAL, .check = check_unstack, .params = {INT64("axis", 78, AXIS)}},
    [58] = {ACTIVATE(ABS)},
    [59] = {"Erf", .inputs = 1},
    [60] = {"ExpFusion", .inputs = 1, .check = check_exp,
            .params = {REAL("base", 89, .fallback = -1), REAL("scale", 90, .fallback = 1), REAL("shift", 91)}},
    [61] = {"Less", .inputs = 2},
    [62] = {"Select", .inputs = 3},
    [63] = {"Square", .inputs = 1},
    [64] = {"Flatten", .inputs = 1, .check = check_flatten, .params = {INT64("axis", 79)}},
    [65] = {"DepthToSpace", .inputs = 1,
            .params = {INT64("block_size", 80, WITHIN(1, 0x1p63), .is_required = true),
                       INT32("mode", 81, WITHIN(0, 1), .texts = DEPTH_ORDERS)}},
    [66] = {"Range", .inputs = 1, .params = {INT64("start", 82), INT64("limit", 83), INT64("delta", 84, .fallback = 1)}},
    [67] = {"InstanceNorm", .inputs = 3, .params = {REAL("epsilon", 88)}},
    [68] = {"ConstantOfShape", .inputs = 1, .params = {INT64("data_type", 85, DATA_TYPE), REAL("value", 86, LIST)}},
    [69] = {"BroadcastTo", .inputs = 1, .check = check_broadcast_to, .params = {INT64("shape", 87, LIST, FROM(1))}},
    [70] = {"Equal", .inputs = 2},
    [71] = {"Greater", .inputs = 2},
    [72] = {"NotEqual", .inputs = 2},
    [73] = {"GreaterEqual", .inputs = 2},
    [74] = {ACTIVATE(LEAKY_RELU), .params = {REAL("alpha", 92)}},
    [75] = {"LSTM", .inputs = 6, .outputs = 3, .check = check_lstm,
            .params = {FLAG("bidirectional", 93), FLAG("has_bias", 94), INT64("input_size", 95, FROM(1)),
                       INT64("hidden_size", 96, FROM(1)), INT64("num_layers", 97, FROM(1)),
                       INT64("num_directions", 98, FROM(1)), REAL("dropout", 99, WITHIN(0, 1)),
                       REAL("zoneout_cell", 100, WITHIN(0, 1)), REAL("zoneout_hidden", 101, WITHIN(0, 1)),
                       INT64("proj_size", 102)}},
    [76] = {"Clip", .inputs = 1, .params = {REAL("max", 103), REAL("min", 104)}},
    [77] = {"All", .inputs = 2, .params = {INT64("keep_dims", 105)}},
    [78] = {"Assert", .inputs = SEVERAL, .check = check_assert, .params = {INT64("summarize", 106)}},
    [79] = {"Cos", .inputs = 1},
    [80] = {"Log", .inputs = 1},
    [81] = {"LogicalAnd", .inputs = 2},
    [82] = {"LogicalNot", .inputs = 1},
    [83] = {"Mod", .inputs = 2},
    [84] = {"Neg", .inputs = 1},
    [85] = {"Reciprocal", .inputs = 1},
    [86] = {"Sin", .inputs = 1},
    [87] = {"Where", .inputs = 3},
    [88] = {"SparseToDense", .inputs = 3},
    [89] = {"LogicalOr", .inputs = 2},
    [90] = {"Ceil", .inputs = 1},
    [91] = {"Crop", .inputs = 2, .params = {INT64("axis", 129, AXIS), INT64("offsets", 130, LIST)}},
    [92] = {"DetectionPostProcess", .inputs = 3, .outputs = 4,
            .params = {INT64("input_size", 131, FROM(0)), REAL("scale", 132, LIST), REAL("nms_iou_threshold", 133),
                       REAL("nms_score_threshold", 134), INT64("max_detections", 135, FROM(0)),
                       INT64("detections_per_class", 136, FROM(0)), INT64("max_classes_per_detection", 137, FROM(0)),
                       INT64("num_classes", 138, FROM(0)), FLAG("use_regular_nms", 139), FLAG("out_quantized", 140)}},
    [93] = {"Floor", .inputs = 1},
    [94] = {"L2NormalizeFusion", .inputs = 1,
            .params = {INT64("axis", 141, LIST, AXIS), REAL("epsilon", 142, .fallback = 1e-6), ACTIVATION(143)}},
    [95] = {"LogSoftmax", .inputs = 1, .params = {INT64("axis", 144, AXIS, .fallback = -1)}},
    [96] = {"LRN", .inputs = 1,
            .params = {INT64("depth_radius", 145, FROM(0)), REAL("bias", 146), REAL("alpha", 147), REAL("beta", 148),
                       INT32("norm_region", 149, WITHIN(0, 0), .texts = REGIONS)}},
    [97] = {"Minimum", .inputs = 2},
    [98] = {"Rank", .inputs = 1},
    [99] = {REDUCE(MAX, 151, 152)},
    [100] = {REDUCE(MIN, 154, 155)},
    [101] = {REDUCE(SUM, 157, 158)},
    [102] = {"Round", .inputs = 1},
    [103] = {"ScatterNd", .inputs = 3},
    [104] = {"SpaceToDepth", .inputs = 1, .check = check_space_to_depth, .params = {INT64("block_size", 150, FROM(2))}},
    [105] = {ACTIVATE(SWISH)},
    [106] = {REDUCE(L2, 160, 161)},
    [107] = {ACTIVATE(HSIGMOID)},
    [108] = {"GatherNd", .inputs = 2},
};
