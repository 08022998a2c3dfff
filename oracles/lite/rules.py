"""The rules that Lite's operators share. They have the kernels' shared rules too."""

from nnconform.core.operator import Rule
from nnconform.oracles.kernel import rules as kernel_rules
from nnconform.oracles.kernel.trial import AVX512, RACE
from nnconform.oracles.shape.rules import CONVENTION

ALWAYS = {
    "inputs-unchanged": Rule("A prediction does not modify the model's inputs.", CONVENTION),
    "reuse": Rule(
        "A model that has predicted on other inputs, and is resized, gives the same answer as a new one.",
        "Lite's Model::Resize",
    ),
}
WHERE_THEY_APPLY = kernel_rules.WHERE_THEY_APPLY | {
    "dtype": Rule("An output has the type that the operator gives it.", CONVENTION),
    "float16": Rule("A float16 tensor is computed on in float16 or in float32, or is refused.", CONVENTION),
    RACE: kernel_rules.CONDITIONS[RACE],
    AVX512: kernel_rules.CONDITIONS[AVX512],
    kernel_rules.INVALID_CALL: Rule("A node that the operator does not define is not judged.", CONVENTION),
}

INT8, INT8_WEIGHTS = "int8", "int8-weights"
INT8_BROADCAST, INT8_OTHER_SCALE, INT8_ACTIVATION = "int8-broadcast", "int8-other-scale", "int8-activation"
INT8_PER_CHANNEL, INT8_WEIGHT_ZERO_POINT = "int8-per-channel", "int8-weight-zero-point"
QUANTISATION_SPEC = "TensorFlow Lite's 8-bit quantisation specification"
QUANTISED = {
    INT8: Rule(
        "An int8 value q stands for (q - zero point) * scale. The output is the float result of those, "
        "rounded to its own steps and held to the range of int8.",
        QUANTISATION_SPEC,
    ),
    INT8_BROADCAST: Rule("int8 operands broadcast as floats do.", "NumPy broadcasting"),
    INT8_OTHER_SCALE: Rule(
        "A scale or zero point other than the operator's usual one is obeyed, or refused.",
        "ONNX QuantizeLinear",
        unusual="TensorFlow Lite's quantiser gives this operator its input's scale, or a fixed one.",
    ),
    INT8_ACTIVATION: Rule("A fused ReLU or ReLU6 narrows the output's range.", QUANTISATION_SPEC),
    INT8_PER_CHANNEL: Rule(
        "A weight with a scale for each output channel is right, or is refused.", QUANTISATION_SPEC
    ),
    INT8_WEIGHT_ZERO_POINT: Rule(
        "A weight whose zero point is not 0 is right, or is refused.", "ONNX QLinearConv and QLinearMatMul"
    ),
    INT8_WEIGHTS: Rule(
        "In a float model, an int8 weight stands for (q - zero point) * scale.", "ONNX DequantizeLinear"
    ),
}
SHARED = ALWAYS | WHERE_THEY_APPLY | QUANTISED
