"""What files of format 1 do not record themselves."""

_NAMES = """
ActivationGrad Adam AdamWeightDecay Addn AddSubGrad Affine AllGather ApplyMomentum ArgMinMax Arithmetic
ArithmeticCompare ArithmeticGrad AssertOp Assign AssignAdd Attention AudioSpectrogram BatchToSpace BiasGrad
BinaryCrossEntropy BnGrad BroadcastTo Cast Common CommonGrad CommonWithNHWC CommonWithOneInput Concat
ConstantOfShape Conv2d Conv2dGradFilter Conv2dGradInput Crop CropAndResize Cumsum CustomGru DecoderLayer
Deconv2d DepthToSpace DepthwiseConv2d DetectionPostProcess Dropout DropoutGrad DynamicQuant EmbeddingLookup
EncoderLayer ExpandDims FftImag FftReal Fill FillV2 Flatten FlattenGrad FseDecoder FullConnection
FusedBatchNorm Gather GatherNd Glu Gru InstanceNorm Invalid InvertPermutation IsFinite LayerNorm
LayerNormGrad LinSpace LogSoftmax Lstm LstmGrad LstmGradData LstmGradWeight Matmul MaxMinGrad Mfcc NLLLoss
NLLLossGrad nnrt.DepthToSpace NonMaxSuppression OneHot Pad Pooling PoolingGrad Power PriorBox QuantDtypeCast
RaggedRange RandomNormal RandomStandardNormal Range Rank Reduce ReduceScatter Reshape Resize ResizeGrad Rfft
ROIPooling ScatterNd ScatterNdUpdate Select Sgd Shape ShapeFusion Size Slice SoftMax SoftmaxCrossEntropy
SpaceToBatch SpaceToBatchNd SpaceToDepth SparseSoftmaxCrossEntropyWithLogits SparseToDense Splice Split
SplitWithOverlap Squeeze Stack StridedSlice StridedSliceGrad Tile TopK Transpose UniformReal Unique
UnsortedSegmentSum Unsqueeze Unstack Where
"""
OPERATORS = frozenset(_NAMES.split())
"""The operators that had a spec when they were written."""

LATER_FINDINGS = frozenset(
    {
        "ExpandDims/several-axes/accepts-invalid",
        "NLLLoss/unknown-dim/wrong-shape",
        "NLLLossGrad/unknown-dim/wrong-shape",
        "RaggedRange/limits-or-deltas-rank/memory",
        "SpaceToBatch/block-under-1/crash",
        "Splice/negative-count/crash",
        "StridedSliceGrad/malformed-bounds/accepts-invalid",
        "Tile/axis-out-of-range/memory",
        "Tile/more-multiples/memory",
    }
)
"""Faults that 2.10.0 had all along in those operators, and that the suite could not yet report."""
