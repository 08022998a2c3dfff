"""Operators: a spec with its rules, wrapped in the checks that all shape functions share."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from nnconform.core.case import Case, Shape, Tensor
from nnconform.core.dtypes import FLOATS, INT32_MAX, MAX_RANK
from nnconform.core.expectation import Expectation
from nnconform.core.operator import Rule
from nnconform.core.outcome import DEFER, OK, REJECT
from nnconform.oracles.shape.call import Call, Settled
from nnconform.oracles.shape.rules import ALWAYS, SHARED, WHERE_THEY_APPLY

Spec = Callable[[Call], Sequence[Tensor]]
MANY = 1024
"""The upper end of a count that has no limit of its own."""
_UNKNOWN, _EMPTY, _HUGE, _DEEP = 1, 2, 4, 8
_REAL_NUMBERS = frozenset({*FLOATS, "int8"})
"""int8 holds quantised floats."""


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
    for_floats: bool
    rewrites: tuple[str, ...]
    output_data: bool
    screened: str | Mapping[str, str]
    """Why no model can reach the operator or some of its rules, each named as RULE or RULE/KIND."""
    unusual: str | Mapping[str, str]
    """Likewise, why a converted model seldom does."""

    @property
    def family(self) -> str:
        return self.spec.__module__.rpartition(".")[2]

    def rule(self, name: str) -> Rule:
        rule = self.rules.get(name) or SHARED[name]
        for key, why in self.screened.items() if isinstance(self.screened, Mapping) else ():
            if key.startswith(f"{name}/"):
                rule = rule._replace(screened=why, screened_kind=key.partition("/")[2])
        return rule._replace(
            authority=rule.authority or self.authority,
            screened=_said_of(name, self.screened) or rule.screened,
            unusual=_said_of(name, self.unusual) or rule.unusual,
        )

    def filled_outputs(self, count: int) -> int:
        """How many of so many outputs the operator fills. NNACL's counts mean "at least"."""
        return count if count in self.outputs else max([n for n in self.outputs if n < count], default=count)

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
            return _wrong_count("input", len(inputs))
        output_count = outputs if isinstance(outputs, int) else len(outputs)
        if output_count < self.outputs[0]:
            return _wrong_count("output", output_count)

        empty = huge = False
        for index, tensor in enumerate(inputs):
            if unusual := _unusual(tensor.shape):
                if unusual & _UNKNOWN:
                    return _settled(DEFER, "unknown-rank" if tensor.shape == (-1,) else "unknown-dim")
                empty = empty or bool(unusual & _EMPTY and (index == 0 or tensor.data is None))
                huge = huge or bool(unusual & _HUGE)

        filled = self.filled_outputs(output_count)
        call = Call(inputs[: self.inputs[-1]] if surplus else inputs, params or {}, filled, slots[:filled])
        if filled < output_count:
            call.may_refuse("output-count")
        if surplus or params is None:
            call.may_refuse("input-count" if surplus else "null-argument")
        if self.for_floats and inputs[0].dtype not in _REAL_NUMBERS:
            call.may_always_refuse()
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


def _wrong_count(of: str, count: int) -> Expectation:
    rule = f"{of}-count"
    return _settled(REJECT, rule) if count else Expectation(REJECT, f"no-{of}s", (rule,), (f"no-{of}s", rule))


def _said_of(rule: str, reasons: str | Mapping[str, str]) -> str:
    return reasons if isinstance(reasons, str) else reasons.get(rule, "")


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
    for_floats: bool = False,
    rewrites: tuple[str, ...] = (),
    output_data: bool = False,
    screened: str | Mapping[str, str] = "",
    unusual: str | Mapping[str, str] = "",
) -> Callable[[Spec], Spec]:
    """Registers a spec. docs/adding-an-operator.md explains the arguments."""
    own = {key: Rule(rule) if isinstance(rule, str) else rule for key, rule in rules.items()}
    common = ALWAYS | {key: WHERE_THEY_APPLY[key] for key in shared}
    input_counts, output_counts = ((each,) if isinstance(each, int) else each for each in (inputs, outputs))
    for key, counts in (("no-inputs", input_counts), ("no-outputs", output_counts)):
        if 0 in counts:
            del common[key]

    def register(spec: Spec) -> Spec:
        OPERATORS[name] = Operator(
            name,
            symbol or f"{name}InferShape",
            struct,
            authority,
            own | {key: rule for key, rule in common.items() if key not in own},
            spec,
            input_counts,
            output_counts,
            exact_inputs,
            empty_is_valid,
            for_floats,
            rewrites,
            output_data,
            screened,
            unusual,
        )
        return spec

    return register
