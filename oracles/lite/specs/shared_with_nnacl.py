"""The operators that a kernel spec describes."""

from nnconform.oracles.lite.operator import from_kernel

from_kernel("Range RaggedRange TileFusion", family="core")
from_kernel("DepthToSpace", family="core", without=("other-mode",))

from_kernel("Activation", family="activations", dtypes="float32", without=("integers",))
from_kernel("Clip PReLUFusion", family="activations")
from_kernel("Abs Neg Ceil Floor Round Square Sqrt Rsqrt Reciprocal Log Log1p", family="unary")
from_kernel("Sin Cos Erf IsFinite LogicalNot ExpFusion", family="unary")
from_kernel("AddFusion", family="arithmetic", optional_dtypes="bool")
from_kernel("SubFusion MulFusion DivFusion RealDiv FloorDiv FloorMod Mod", family="arithmetic")
from_kernel("Maximum Minimum SquaredDifference Eltwise LogicalAnd LogicalOr", family="arithmetic")
from_kernel("AddN BiasAdd ScaleFusion PowFusion", family="arithmetic")
from_kernel("Equal", family="comparisons", optional_dtypes="bool")
from_kernel("NotEqual", family="comparisons", optional_dtypes="int64")
from_kernel("Less LessEqual Greater GreaterEqual", family="comparisons")

from_kernel("Conv2DFusion", family="convolution", without=("dynamic-shape",))
from_kernel("Conv2dTransposeFusion", family="convolution")
from_kernel("MaxPoolFusion AvgPoolFusion", family="pooling")
from_kernel("MatMulFusion FullConnection", family="matmul")
from_kernel("BatchNorm FusedBatchNorm LayerNormFusion GroupNormFusion LRN", family="normalisation")
from_kernel("ReduceFusion ArgMaxFusion ArgMinFusion Softmax LogSoftmax", family="reductions")
from_kernel("NLLLoss", family="reductions", without=("int64-labels",))
from_kernel("CropAndResize PriorBox NonMaxSuppression", family="detection")

from_kernel("Fill FillV2 OnesLike ZerosLike Size Rank", family="creation")
from_kernel("Shape", family="creation", optional_dtypes="bool")
from_kernel("Gather GatherD GatherNd Unique Tril Triu", family="indexing")
from_kernel("OneHot", family="indexing", without=("int64-indices",))
from_kernel("Concat Stack Splice Where", family="joining")
from_kernel("Reshape Flatten Squeeze Unsqueeze ExpandDims ReverseV2 BatchToSpace", family="reshaping")
from_kernel("Transpose", family="reshaping", without=("int64-permutation",))
from_kernel("SliceFusion Crop PadFusion", family="slicing")
from_kernel("StridedSlice", family="slicing", optional_dtypes="bool", without=("attribute-form",))
