"""The rules that kernels share."""

from nnconform.core.operator import Rule
from nnconform.oracles.kernel import trial
from nnconform.oracles.shape.rules import CONVENTION

VALUES = "values"
INVALID_CALL = "invalid-call"
WRONG_INFERENCE = "wrong-inference"
HALF_PRECISION = "half-precision"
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
    "subnormal": Rule(
        "A subnormal input counts as its value, or as 0.", "IEEE 754; Arm's flush-to-zero mode"
    ),
    "true-is-1": Rule("A bool output holds the byte 1 for true.", "C's bool; NumPy"),
    "float16": Rule(
        "A kernel that is registered for float16 computes in it.",
        CONVENTION,
        screened="Lite asks for a float16 kernel only in a build that has float16 arithmetic.",
    ),
    HALF_PRECISION: Rule(
        "In a build that has float16 arithmetic, a float16 kernel follows the same formula as the others."
    ),
    INVALID_CALL: Rule(
        "An invalid call is for the shape function to refuse. If it does not, the kernel must not fault.",
        CONVENTION,
    ),
    WRONG_INFERENCE: Rule("A valid call does not end in a fault, whatever inference made of it.", CONVENTION),
}


def _condition(statement: str, host_dependent: bool = False) -> Rule:
    return Rule(statement, CONVENTION, condition=True, host_dependent=host_dependent)


CONDITIONS = {
    trial.RACE: _condition("Tasks that run side by side give the same answer as one after another."),
    trial.RELEASE: _condition("`Release` gives back all that `Alloc` and `malloc` gave the kernel."),
    trial.GROWTH: _condition("A kernel does not hold more memory after each `Resize` and `Compute`."),
    trial.FAILED_ALLOCATION: _condition(
        "If an allocation fails, the kernel returns an error or still gives the right answer."
    ),
    trial.SHARED_WEIGHTS: _condition(
        "A kernel is right on weights that it packs for others, or others for it."
    ),
    trial.UNKNOWN_SHAPES: _condition(
        "A kernel that is prepared before its shapes are known is right once resized."
    ),
    trial.EMPTY_CONSTANT: _condition("An empty constant needs no data."),
    trial.AVX512: _condition("What is right without AVX-512 is right with it.", host_dependent=True),
}

SHARED = ALWAYS | WHERE_THEY_APPLY | CONDITIONS
