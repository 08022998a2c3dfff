"""All that older releases stored in another way: ids that have moved or gone, and what their formats lack."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from nnconform.core.case import Json
from nnconform.core.results import Results
from nnconform.core.scope import Scope
from nnconform.domains import domain_of, operators
from nnconform.files.cases import parse_case

# Ids. A baseline keeps a withdrawn one until it is pruned, so these apply to every format.

_SURPLUS_OUTPUTS = 'NNACL\'s counts mean "at least", so surplus outputs may be accepted.'
_SURPLUS_INPUTS = 'NNACL\'s counts mean "at least", so surplus inputs may be ignored.'
WITHDRAWN = {
    **dict.fromkeys(
        [f"{op}/output-count/accepts-invalid" for op in ("Lstm", "NLLLoss", "TopK")], _SURPLUS_OUTPUTS
    ),
    "Where/output-count/wrong-status": _SURPLUS_OUTPUTS,
    "AudioSpectrogram/input-count/accepts-invalid": _SURPLUS_INPUTS,
    "Lstm/input-count/accepts-invalid": _SURPLUS_INPUTS,
    "Tile/repeated-axis/accepts-invalid": "No authority refuses it: Caffe's Tile has only one axis.",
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
    """Why the suite no longer reports an id, or "" if it still does."""
    op, _, rest = finding_id.partition("/")
    # Too few outputs for an operator that needs one are none, and that has a rule of its own.
    needs_one_output = domain_of(op).name == "shape" and op not in _SEVERAL_OUTPUTS
    if rest == "output-count/accepts-invalid" and needs_one_output and finding_id not in MOVED:
        return _SURPLUS_OUTPUTS
    return WITHDRAWN.get(finding_id) or WITHDRAWN.get(f"{op}/{rest.partition('/')[0]}", "")


def current_id(finding_id: str, case: Json | None = None) -> str:
    """An id moves to a rule that was split off if its pinned case has."""
    name, rule, kind, *check = finding_id.split("/")
    if name not in operators() or domain_of(name).name != "shape":
        return MOVED.get(finding_id, finding_id)
    op, successor = operators()[name], SPLIT_OFF.get(rule, "")
    if successor not in op.rules or finding_id in MOVED or case is None:
        return MOVED.get(finding_id, finding_id)
    pinned = parse_case(case)
    now = domain_of(name).reuse_rule(op, pinned) if rule == "reuse" else op.expect(pinned).rule
    return "/".join([name, successor, kind, *check]) if now == successor else finding_id


# Formats

_BASELINE_FORMAT_OF_VERSION = {"0.1.0": 1, "0.2.0": 2}


class _OldScopes(Struct):
    """What baselines of formats 1 and 2 do not record. Lists of names are joined by spaces."""

    shared_rules: dict[str, str]
    rules: dict[str, str]
    """Of each operator of format 2."""
    operators_of_format_1: str
    rules_added_in_format_2: dict[str, str]
    later_findings: dict[int, list[str]]
    """By format, the faults that the releases had all along, and that only later generators reach."""


@cache
def _old_scopes() -> _OldScopes:
    return msgspec.json.decode(Path(__file__).with_name("old_scopes.json").read_bytes(), type=_OldScopes)


def scope_of(baseline_format: int, stored: Scope) -> Scope:
    if baseline_format not in _BASELINE_FORMAT_OF_VERSION.values():
        return stored
    old = _old_scopes()
    of_format_1 = old.operators_of_format_1.split()
    if stored.operators:
        with_spec = list({*of_format_1, *stored.operators})
    else:
        with_spec = of_format_1 if baseline_format == 1 else list(old.rules)
    rules = {}
    for op in old.rules.keys() & with_spec:
        names = {*old.rules[op].split(), *old.shared_rules[domain_of(op).name].split()}
        if baseline_format == 1:
            names -= set(old.rules_added_in_format_2.get(op, "").split())
        rules[op] = sorted(names)
    later = [each for since, ids in old.later_findings.items() if since >= baseline_format for each in ids]
    return Scope(with_spec, rules, later)


def scope_of_run(results: Results) -> Scope | None:
    """For the results of a release that recorded no rules."""
    baseline_format = _BASELINE_FORMAT_OF_VERSION.get(results.version)
    return scope_of(baseline_format, Scope()) if baseline_format else None


def migrate_results(results: Results) -> None:
    if results.version in _BASELINE_FORMAT_OF_VERSION and results.complete:
        for oracle in results.oracles:
            oracle.shards = oracle.shards or results.shards
