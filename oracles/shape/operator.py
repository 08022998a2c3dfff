"""Operators: a spec with its rules, wrapped in the checks that all shape functions share."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import INT32_MAX, MAX_RANK
from nnconform.core.expectation import Expectation
from nnconform.core.operator import Rule
from nnconform.core.outcome import DEFER, OK, REJECT
from nnconform.oracles.shape.call import Call, Settled
from nnconform.oracles.shape.rules import ALWAYS, SHARED, WHERE_THEY_APPLY

Spec = Callable[[Call], Sequence[Tensor]]
MANY = 1024
"""The upper end of a count that has no limit of its own."""
_UNKNOWN, _EMPTY, _HUGE, _DEEP = 1, 2, 4, 8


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
    screened: str | Mapping[str, str]
    """Why no model can reach the operator or, by their names, some of its rules."""

    @property
    def family(self) -> str:
        return self.spec.__module__.rpartition(".")[2]

    def rule(self, name: str) -> Rule:
        rule = self.rules.get(name) or SHARED[name]
        screened = self.screened if isinstance(self.screened, str) else self.screened.get(name)
        return rule._replace(authority=rule.authority or self.authority, screened=screened or rule.screened)

    def expect(self, case: Case) -> Expectation:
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
            if unusual := _unusual(tensor.shape):
                if unusual & _UNKNOWN:
                    return _settled(DEFER, "unknown-rank" if tensor.shape == (-1,) else "unknown-dim")
                empty = empty or bool(unusual & _EMPTY and (index == 0 or tensor.data is None))
                huge = huge or bool(unusual & _HUGE)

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
                if unusual := _unusual(output.shape):
                    call.require("rank-above-8", not unusual & _DEEP)
                    call.require("dim-above-int32", max(output.shape) <= INT32_MAX)
                    huge = huge or bool(unusual & _HUGE)
        except Settled as settled:
            (status, rule), outputs = settled.args, ()
        if empty:
            (call.region if self.empty_is_valid else call.may_refuse)("empty-input")
        if huge and rule != "dim-above-int32":
            call.may_refuse("huge-tensor")
        return call.conclude(status, rule, outputs)


@lru_cache(maxsize=8192)
def _unusual(shape: Shape) -> int:
    """What sets a shape apart, as flags. Most shapes have none, and recur."""
    smallest = min(shape, default=1)
    flags = _UNKNOWN if smallest < 0 else _EMPTY if smallest == 0 else 0
    return flags | _HUGE * (math.prod(filter(None, shape)) > INT32_MAX) | _DEEP * (len(shape) > MAX_RANK)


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
    screened: str | Mapping[str, str] = "",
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
            screened,
        )
        return spec

    return register
