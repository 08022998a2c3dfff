"""The operator types that have a CPU kernel in Lite, and no spec here, each with the reason."""

_REASONS = {
    "control flow needs a graph of several nodes": "Assert Call PartialFusion Switch SwitchLayer",
    "it works on tensor lists": (
        "TensorArray TensorArrayRead TensorArrayWrite TensorListFromTensor TensorListGetItem "
        "TensorListReserve TensorListSetItem TensorListStack"
    ),
    "it works on strings": (
        "CustomExtractFeatures CustomNormalize CustomPredict HashtableLookup LshProjection SkipGram"
    ),
    "its result is random": "RandomNormal RandomStandardNormal UniformReal",
    "it is for training on the device": (
        "AbsGrad ActivationGrad Adam AdamWeightDecay AddGrad ApplyMomentum Assign AvgPoolGrad BatchNormGrad "
        "BiasAddGrad BinaryCrossEntropy BinaryCrossEntropyGrad Conv2DBackpropFilterFusion "
        "Conv2DBackpropInputFusion DeConv2DGradFilter DivGrad Dropout DropoutGrad LayerNormGrad LogGrad "
        "LSTMGrad LSTMGradData LSTMGradWeight MaximumGrad MaxPoolGrad MinimumGrad MulGrad NegGrad "
        "NLLLossGrad PowerGrad ResizeGrad RsqrtGrad SGD SigmoidCrossEntropyWithLogits "
        "SigmoidCrossEntropyWithLogitsGrad SmoothL1Loss SmoothL1LossGrad SoftmaxCrossEntropyWithLogits "
        "SparseSoftmaxCrossEntropyWithLogits SqrtGrad StridedSliceGrad SubGrad"
    ),
    "the runtime cannot load it from a file": "BatchToSpaceND FlattenGrad FormatTranspose LeakyRelu",
    "it has no shape function, so the runtime refuses it": "NonZero",
    "it keeps its last output in a tensor array, and does not run without one": "Affine",
    "a collective needs several devices": "AllGather ReduceScatter",
}
UNTESTED = {primitive: why for why, primitives in _REASONS.items() for primitive in primitives.split()}
