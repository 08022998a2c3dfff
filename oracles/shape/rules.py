"""The rules that shape functions share."""

from nnconform.core.operator import Rule

CONVENTION = "NNACL calling convention"
CODE_ONLY = "no authority but NNACL's own kernel and loader"

NO_LOADER = "Lite has no parameter loader for this operator, so its scheduler refuses the node."
NO_KERNEL = "Lite has no CPU kernel for this operator, so it refuses the model."
NARROWED = "Source formats allow only int32 and int64 here, and the converter narrows int64 constants."
EMPTY_CONSTANT = "An empty constant is loaded without data, and without it the node is refused."
_AGAIN = "An unknown dim only passes to the first output, so the runtime infers the node again."
DIM_INFERRED_AGAIN = {"unknown-dim/wrong-shape": _AGAIN}
INFERRED_AGAIN = DIM_INFERRED_AGAIN | {"unknown-rank/wrong-shape": _AGAIN}

ALWAYS = {
    "dtype": Rule(
        "Each output has the element type that the operator defines for it. An operator for floats may "
        "refuse other types."
    ),
    "format": Rule("Each output carries the layout tag that the operator defines for it.", CONVENTION),
    "null-argument": Rule(
        "A NULL pointer among the arguments is refused.",
        CONVENTION,
        screened="The runtime builds the arguments from checked tensor indices, and passes no NULL.",
    ),
    "no-inputs": Rule(
        "A call without inputs is refused.",
        CONVENTION,
        screened="The runtime refuses a node without inputs before it calls the shape function.",
    ),
    "no-outputs": Rule(
        "A call without outputs is refused.",
        CONVENTION,
        screened="The scheduler refuses a node without outputs before it calls the shape function.",
    ),
    "input-count": Rule(
        "A call with too few inputs is refused. Surplus ones are refused, or change nothing."
    ),
    "output-count": Rule(
        "A call with too few outputs is refused. Surplus ones are refused, or may hold anything.", CONVENTION
    ),
    "unknown-dim": Rule(
        "With an unknown dim, the answer is a deferral or is right whatever that dim is.", CONVENTION
    ),
    "unknown-rank": Rule(
        "With the shape [-1], which also means an unknown rank, the answer is a deferral or is right "
        "whatever the shape is.",
        CONVENTION,
    ),
    "reuse": Rule(
        "A parameter struct and outputs that are reused after a resize give the same answer as fresh ones.",
        CONVENTION,
    ),
    "inputs-unchanged": Rule("Shape inference does not modify its inputs.", "the const in the signature"),
}

WHERE_THEY_APPLY = {
    "unknown-value": Rule(
        "When a value is not known yet, the answer is a deferral or is right whatever the value is.",
        CONVENTION,
    ),
    "reuse-at-another-rank": Rule(
        "A parameter struct and outputs that are reused at another rank give the same answer as fresh ones.",
        CONVENTION,
        unusual="A resize may change an input's rank, but applications change only its sizes.",
    ),
    "reuse-with-another-weight": Rule(
        "A parameter struct that is reused with a weight of another shape gives the same answer as a "
        "fresh one.",
        CONVENTION,
        screened="A weight is a constant, and a resize changes only the graph's inputs.",
    ),
    "empty-input": Rule("An input with a dim of 0 follows the same formula as any other."),
    "dim-above-int32": Rule("An output dim above 2^31-1 is refused.", "TensorC holds int32 dims", True),
    "rank-above-8": Rule("An output of more than 8 dims is refused.", "TensorC holds 8 dims"),
    "huge-tensor": Rule(
        "A tensor of more than 2^31-1 elements may be refused, but must not get a wrong answer.",
        CONVENTION,
        True,
    ),
}

SHARED = ALWAYS | WHERE_THEY_APPLY
