"""The rules that kernels share."""

from nnconform.core.operator import Rule
from nnconform.oracles.shape.rules import CONVENTION

VALUES = "values"
INVALID_CALL = "invalid-call"
_IEEE = "IEEE 754; NumPy"

ALWAYS = {
    "inputs-unchanged": Rule("A kernel does not modify its inputs, which other nodes may read.", CONVENTION),
    "reuse": Rule(
        "A kernel that has run on other inputs and is resized gives the same answer as a new one.", CONVENTION
    ),
}

WHERE_THEY_APPLY = {
    "dtype": Rule("A library that has a kernel has it for each of the operator's usual types.", CONVENTION),
    "empty-tensor": Rule("An input or output with a dim of 0 follows the same formula as any other."),
    "nan": Rule("A NaN among the inputs or the results is treated as in NumPy.", _IEEE),
    "infinity": Rule("An infinity among the inputs or the results is treated as in NumPy.", _IEEE),
    "true-is-1": Rule("A bool output holds the byte 1 for true.", "C's bool; NumPy"),
    "float16": Rule(
        "A kernel that is registered for float16 computes in it.",
        CONVENTION,
        screened="Lite asks for a float16 kernel only in a build that has float16 arithmetic.",
    ),
    INVALID_CALL: Rule(
        "An invalid call is for the shape function to refuse, and is not judged here.",
        CONVENTION,
    ),
}

SHARED = ALWAYS | WHERE_THEY_APPLY
