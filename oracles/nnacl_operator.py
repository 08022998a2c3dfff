"""Operators: a spec with its rules, wrapped in the checks that all shape functions share."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nnconform.case import AnyCase, Case, Tensor
from nnconform.dtypes import INT32_MAX, MAX_RANK
from nnconform.oracles.call import Call, Settled
from nnconform.oracles.expectation import Expectation
from nnconform.oracles.rules import ALWAYS, SHARED, WHERE_THEY_APPLY, Rule
from nnconform.outcome import DEFER, OK, REJECT

Spec = Callable[[Call], Sequence[Tensor]]
MANY = 1024
"""The upper end of a count that has no limit of its own."""


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    symbol: str
    struct: str
    authority: str
    rules: Mapping[str, Rule]
    """Its own rules, and the shared ones that its generator has to reach."""
    spec: Spec
    inputs: Sequence[int]
    outputs: Sequence[int]
    exact_inputs: bool
    empty_is_valid: bool
    rewrites: tuple[str, ...]
    output_data: bool

    @property
    def family(self) -> str:
        return self.spec.__module__.rpartition(".")[2]

    def rule(self, name: str) -> Rule:
        rule = self.rules.get(name) or SHARED[name]
        return rule._replace(authority=rule.authority or self.authority)

    def expect(self, case: AnyCase) -> Expectation:
        assert isinstance(case, Case)
        inputs: Any = case.inputs
        params, outputs = case.params, case.outputs
        slots: Any = () if isinstance(outputs, int) else outputs
        if inputs is None or not all(inputs) or not all(slots):
            return _settled(REJECT, "null-argument")
        if params is None and self.struct != "OpParameter":
            return _settled(REJECT, "null-argument")
        surplus = len(inputs) not in self.inputs
        if surplus and (self.exact_inputs or len(inputs) < self.inputs[-1]):
            return _settled(REJECT, "input-count")
        output_count = outputs if isinstance(outputs, int) else len(outputs)
        if output_count not in self.outputs:
            return _settled(REJECT, "output-count")

        empty = huge = False
        for index, tensor in enumerate(inputs):
            shape = tensor.shape
            if not shape:
                continue
            smallest = min(shape)
            if smallest < 0:
                return _settled(DEFER, "unknown-rank" if shape == (-1,) else "unknown-dim")
            if smallest == 0:
                empty = empty or index == 0 or tensor.data is None
                huge = huge or math.prod(filter(None, shape)) > INT32_MAX
            elif math.prod(shape) > INT32_MAX:
                huge = True

        call = Call(inputs[: self.inputs[-1]] if surplus else inputs, params or {}, output_count, slots)
        if surplus or params is None:
            call.may_refuse("input-count" if surplus else "null-argument")
        return self._apply(call, empty, huge)

    def _apply(self, call: Call, empty: bool, huge: bool) -> Expectation:
        status, rule = OK, ""
        outputs: Sequence[Tensor] = ()
        try:
            outputs = self.spec(call)
            for output in outputs:
                shape = output.shape
                if len(shape) > MAX_RANK:
                    call.refuse("rank-above-8")
                if (math.prod(shape) or math.prod(filter(None, shape))) > INT32_MAX:
                    call.require("dim-above-int32", max(shape) <= INT32_MAX)
                    huge = True
            call.reached += (call.base_rule, "dtype", "format", "inputs-unchanged")
        except Settled as settled:
            (status, rule), outputs = settled.args, ()
            call.reached.append(rule)
        if empty:
            (call.region if self.empty_is_valid else call.may_refuse)("empty-input")
        if huge and rule != "dim-above-int32":
            call.may_refuse("huge-tensor")
        regions = call.regions + call.lenient
        return Expectation(
            status,
            rule or (regions[0] if regions else call.base_rule),
            regions,
            call.reached + regions,
            outputs,
            call.alternatives,
            call.rewritten,
            call.refusal_allowed,
            call.deferral_allowed,
            call.near_misses,
        )


def _settled(status: str, rule: str) -> Expectation:
    return Expectation(status, rule, (), (rule,))


OPERATORS: dict[str, Operator] = {}


def operator(
    name: str,
    *,
    authority: str,
    rules: Mapping[str, str | Rule],
    inputs: int | Sequence[int],
    outputs: int | Sequence[int] = 1,
    struct: str = "OpParameter",
    shared: Sequence[str] = (),
    symbol: str = "",
    exact_inputs: bool = False,
    empty_is_valid: bool = False,
    rewrites: tuple[str, ...] = (),
    output_data: bool = False,
) -> Callable[[Spec], Spec]:
    """Registers a spec. docs/adding-an-operator.md explains the arguments."""
    own = {key: Rule(rule) if isinstance(rule, str) else rule for key, rule in rules.items()}
    common = ALWAYS | {key: WHERE_THEY_APPLY[key] for key in shared}

    def register(spec: Spec) -> Spec:
        OPERATORS[name] = Operator(
            name,
            symbol or f"{name}InferShape",
            struct,
            authority,
            own | {key: rule for key, rule in common.items() if key not in own},
            spec,
            (inputs,) if isinstance(inputs, int) else inputs,
            (outputs,) if isinstance(outputs, int) else outputs,
            exact_inputs,
            empty_is_valid,
            rewrites,
            output_data,
        )
        return spec

    return register
