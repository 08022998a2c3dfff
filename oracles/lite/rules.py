"""The rules that Lite's operators share. They have the kernels' shared rules too."""

from nnconform.core.operator import Rule
from nnconform.oracles.kernel import rules as kernel_rules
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
    kernel_rules.INVALID_CALL: Rule("A node that the operator does not define is not judged.", CONVENTION),
}
SHARED = ALWAYS | WHERE_THEY_APPLY
