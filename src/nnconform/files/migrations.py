"""The ids that baselines may hold and that the suite no longer gives. docs/reach.md explains them."""

from nnconform.core.case import Json
from nnconform.domains import domain_of, operators
from nnconform.files.cases import parse_case

_SURPLUS_OUTPUTS = 'NNACL\'s counts mean "at least", so surplus outputs may be accepted.'
_SURPLUS_INPUTS = 'NNACL\'s counts mean "at least", so surplus inputs may be ignored.'
WITHDRAWN = {
    **dict.fromkeys(
        [f"{op}/output-count/accepts-invalid" for op in ("Lstm", "NLLLoss", "TopK")], _SURPLUS_OUTPUTS
    ),
    "Where/output-count/wrong-status": _SURPLUS_OUTPUTS,
    "AudioSpectrogram/input-count/accepts-invalid": _SURPLUS_INPUTS,
    "Lstm/input-count/accepts-invalid": _SURPLUS_INPUTS,
    "SoftmaxCrossEntropy/loss-rank": "A loss of [batch, 1] is NNACL's convention: its kernel "
    "and its unit test agree on it.",
}
"""By id, or by operator and rule."""

MOVED = {
    "FusedBatchNorm/output-count/accepts-invalid": "FusedBatchNorm/no-outputs/accepts-invalid",
    "GatherNd/scalar-indices/accepts-invalid": "GatherNd/scalar-indices/wrong-shape",
}
"""Ids whose fault has another one now, whatever their case."""

SPLIT_OFF = {
    "input-count": "no-inputs",
    "output-count": "no-outputs",
    "index-dtype": "narrow-index",
    "other-integer-shape": "narrow-index",
    "size-count": "empty-sizes",
    "indivisible": "attribute-indivisible",
    "reuse": "attribute-form",
}
"""For a rule, the one that has taken over some of its cases."""

_SEVERAL_OUTPUTS = """
AddSubGrad ArithmeticGrad BnGrad DetectionPostProcess Gru LayerNormGrad Lstm LstmGrad LstmGradData
MaxMinGrad NLLLoss RaggedRange SparseFillEmptyRows SparseReshape TopK Unique
""".split()  # noqa: SIM905


def withdrawal(finding_id: str) -> str:
    op, _, rest = finding_id.partition("/")
    # Too few outputs for an operator that needs one are none, and that has a rule of its own.
    if rest == "output-count/accepts-invalid" and op not in _SEVERAL_OUTPUTS and finding_id not in MOVED:
        return _SURPLUS_OUTPUTS
    return WITHDRAWN.get(finding_id) or WITHDRAWN.get(f"{op}/{rest.partition('/')[0]}", "")


def current_id(finding_id: str, case: Json | None = None) -> str:
    """An id moves to a rule that was split off if its pinned case has."""
    name, rule, kind, *check = finding_id.split("/")
    if name not in operators() or domain_of(name).name != "shape":
        return finding_id
    op, successor = operators()[name], SPLIT_OFF.get(rule, "")
    if successor not in op.rules or finding_id in MOVED or case is None:
        return MOVED.get(finding_id, finding_id)
    pinned = parse_case(case)
    now = domain_of(name).reuse_rule(op, pinned) if rule == "reuse" else op.expect(pinned).rule
    return "/".join([name, successor, kind, *check]) if now == successor else finding_id
