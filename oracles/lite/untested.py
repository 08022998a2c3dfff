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
    "a collective needs several devices": "AllGather ReduceScatter",
}
UNTESTED = {primitive: why for why, primitives in _REASONS.items() for primitive in primitives.split()}
