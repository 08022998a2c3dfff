"""Compares what a shape function did with what its spec allows."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from nnconform.core.case import Case, Tensor
from nnconform.core.divergence import Divergence, Witness
from nnconform.core.dtypes import MAX_RANK, sized
from nnconform.core.expectation import ANY, Decided, Expectation
from nnconform.core.outcome import DEFER, FATAL, OK, REJECT, Answer, Outcome
from nnconform.domains.faults import judge_faults
from nnconform.domains.reruns import worse_when_poisoned, worse_when_reused
from nnconform.oracles.shape.completions import completions
from nnconform.oracles.shape.operator import Operator

_UNKNOWNS = frozenset({"unknown-dim", "unknown-rank", "unknown-value"})
_ATTRIBUTES = "attribute-form"


def judge(op: Operator, case: Case, expectation: Expectation, outcome: Outcome) -> list[Divergence]:
    if _is_as_expected(expectation, outcome.fresh) and not (outcome.poisoned or outcome.reused):
        return []
    found = _judge_answer(op, case, expectation, outcome.fresh)
    if outcome.fresh.status in FATAL:
        return found
    if outcome.poisoned:
        found += worse_when_poisoned(found, _judge_answer(op, case, expectation, outcome.poisoned))
    if outcome.reused and outcome.reused != outcome.fresh and (rule := reuse_rule(op, case)):
        worse = worse_when_reused(found, _judge_answer(op, case, expectation, outcome.reused))
        if worse:
            found.append(Divergence(rule, worse.kind, outcome.reused, (), worse.report))
    return found


def reuse_rule(op: Operator, case: Case) -> str | None:
    """The rule for a case's earlier calls, or None if the runtime would never make them."""
    if not case.inputs or not all(case.inputs):
        return None
    rule = "reuse"
    for earlier in case.before:
        status = op.expect(replace(case, inputs=earlier, before=())).status
        if len(earlier) != len(case.inputs) or status not in (OK, DEFER):
            return None
        for old, new in zip(earlier, case.inputs, strict=True):
            if not old or not new or (old.dtype, old.format) != (new.dtype, new.format):
                return None
            # A list of axes or multiples that changes its length stands for a change of rank too.
            if old.shape != (-1,) and (old.rank != new.rank or (new.data and old.size != new.size)):
                rule = "reuse-at-another-rank"
        if "reuse-with-another-weight" in op.rules and _shapes(earlier)[1:2] != _shapes(case.inputs)[1:2]:
            rule = "reuse-with-another-weight"
    if rule not in op.rules:
        return None
    # A form that no model has is not reused by one either.
    is_screened = _ATTRIBUTES in op.rules and op.rule(_ATTRIBUTES).screened
    return _ATTRIBUTES if is_screened and _ATTRIBUTES in op.expect(case).reached else rule


def _shapes(tensors: Sequence[Tensor | None]) -> list[Sequence[int]]:
    return [tensor.shape for tensor in tensors if tensor]


def _is_as_expected(expectation: Expectation, answer: Answer) -> bool:
    """The common case, told quickly. False does not mean wrong: more than one answer may be allowed."""
    if answer.reports or answer.modified_input:
        return False
    if answer.status != OK:
        return answer.status == expectation.status or (answer.status == REJECT and expectation.may_refuse)
    if expectation.status != OK or len(answer.outputs) != len(expectation.outputs):
        return False
    for want, got in zip(expectation.outputs, answer.outputs, strict=False):
        if want != got and (
            want.shape != got.shape
            or want.data
            or (want.dtype != got.dtype and want.dtype is not ANY)
            or (want.format != got.format and want.format is not ANY)
        ):
            return False
    return not (expectation.params and wrong_params(expectation, answer))


def _judge_answer(op: Operator, case: Case, expectation: Expectation, answer: Answer) -> list[Divergence]:
    if expectation.status == DEFER and expectation.rule in _UNKNOWNS:
        found = _judge_unknowns(op, case, expectation, answer)
    else:
        found = [
            Divergence(rule, kind, answer, _others(expectation, rule, kind))
            for rule, kind in dict.fromkeys(_differences(op, expectation, answer))
        ]
    found += judge_faults(expectation, answer)
    if answer.modified_input:
        found.append(Divergence("inputs-unchanged", "wrong-value", answer))
    return found


def _others(expectation: Expectation, rule: str, kind: str) -> list[str]:
    if kind in ("wrong-dtype", "wrong-format"):
        return []
    return [region for region in expectation.regions if region != rule]


def _differences(op: Operator, expectation: Expectation, answer: Answer) -> Iterator[tuple[str, str]]:
    """The rule and the kind of each part of the answer that the expectation does not allow."""
    wanted, rule = expectation.status, expectation.rule
    if answer.status == REJECT:
        if wanted in (OK, DEFER) and not expectation.may_refuse:
            yield rule, "rejects-valid"
    elif answer.status == DEFER:
        if wanted in (OK, REJECT) and not expectation.may_defer:
            yield rule, "wrong-status"
    elif answer.status == OK:
        if wanted == OK:
            wrong = _wrong_parts(expectation, answer)
        elif wanted == REJECT:
            wrong = [(rule, "accepts-invalid")]
        else:
            wrong = [(rule, "wrong-shape")] if wanted == DEFER or _is_malformed(answer) else []
        for part_rule, kind in wrong:
            wrapped = (
                kind in ("wrong-shape", "wrong-value", "accepts-invalid") and op.rule(part_rule).overflow
            )
            yield part_rule, "overflow" if wrapped else kind


def wrong_shapes(expectation: Expectation, answer: Answer) -> list[Divergence]:
    """For an answer of which only the shapes count, such as a runtime's."""
    wrong = dict.fromkeys(_wrong_parts(expectation, answer))
    return [
        Divergence(rule, kind, answer, _others(expectation, rule, kind))
        for rule, kind in wrong
        if kind == "wrong-shape"
    ]


def _is_malformed(answer: Answer) -> bool:
    return any(output.rank > MAX_RANK or min(output.shape, default=0) < 0 for output in answer.outputs)


def _wrong_parts(expectation: Expectation, answer: Answer) -> list[tuple[str, str]]:
    wrong = list(_wrong_outputs(expectation.outputs, answer.outputs, expectation.rule))
    for outputs in expectation.alternatives:
        wrong = min(wrong, list(_wrong_outputs(outputs, answer.outputs, expectation.rule)), key=len)
    for rule, outputs in expectation.near_misses if wrong else ():
        if [output.rank for output in outputs] == [output.rank for output in answer.outputs]:
            wrong = [(rule, "wrong-shape"), *_wrong_outputs(outputs, answer.outputs, expectation.rule)]
    # The parameters that go with a wrong shape are the same fault over again.
    if expectation.params and all(kind != "wrong-shape" for _, kind in wrong):
        wrong += wrong_params(expectation, answer)
    return wrong


def wrong_params(expectation: Expectation, answer: Answer) -> list[tuple[str, str]]:
    wrong: list[tuple[str, str]] = []
    if expectation.params and answer.params:
        for field, wanted in expectation.params.items():
            if (seen := answer.params.get(field)) is None:  # The library's struct lacks it.
                continue
            for want, got in zip(wanted, seen, strict=False) if type(seen) is tuple else [(wanted, seen)]:
                if want != got and not _allows(want, got):
                    wrong.append((_rule_of(want, expectation.rule), "wrong-value"))
    return wrong


def _wrong_outputs(wanted: Sequence[Tensor], seen: Sequence[Tensor], rule: str) -> Iterator[tuple[str, str]]:
    for want, got in zip(wanted, seen, strict=True):
        if len(want.shape) != len(got.shape):
            yield rule, "wrong-shape"
        elif want.shape != got.shape:
            for dim, seen_dim in zip(want.shape, got.shape, strict=True):
                if dim != seen_dim and (seen_dim < 0 or not _allows(dim, seen_dim)):
                    yield _rule_of(dim, rule), "wrong-shape"
        if want.dtype != got.dtype and not _allows(sized(want.dtype), sized(got.dtype)):
            yield _rule_of(want.dtype, "dtype"), "wrong-dtype"
        if want.format != got.format and not _allows(want.format, got.format):
            yield _rule_of(want.format, "format"), "wrong-format"
        if want.data and want.shape == got.shape:
            for value, seen_value in zip(want.data, got.data or [None] * len(want.data), strict=True):
                if seen_value is None or not _allows(value, seen_value):
                    yield _rule_of(value, rule), "wrong-value"


def _allows(wanted: Any, seen: Any) -> bool:
    return wanted == seen or (isinstance(wanted, Decided) and seen in wanted.alternatives)


def _rule_of(part: object, default: str) -> str:
    return part.rule if isinstance(part, Decided) else default


def _judge_unknowns(op: Operator, case: Case, expectation: Expectation, answer: Answer) -> list[Divergence]:
    """An answer other than a deferral is wrong if some valid completion of the case contradicts it."""
    if answer.status not in (OK, REJECT) or (answer.status == REJECT and expectation.may_refuse):
        return []
    rule = expectation.rule
    kind = "wrong-shape" if answer.status == OK else "rejects-valid"
    best: Divergence | None = None
    for witness in completions(case, values=rule == "unknown-value"):
        allowed = op.expect(witness)
        if allowed.status != OK:
            continue
        near = [outputs for _, outputs in allowed.near_misses]
        lenient = replace(allowed, params=None, near_misses=(), alternatives=[*allowed.alternatives, *near])
        kinds = {each for _, each in _differences(op, lenient, answer)}
        if kinds - {"wrong-dtype", "wrong-format"} and (not best or len(allowed.regions) < len(best.others)):
            best = Divergence(rule, kind, answer, allowed.regions, witness=Witness(witness, allowed.outputs))
            if not best.others:
                break
    if answer.status == OK and _is_malformed(answer) and (not best or best.others):
        return [Divergence(rule, kind, answer, expectation.regions)]
    return [best] if best else []
