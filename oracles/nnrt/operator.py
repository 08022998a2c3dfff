"""NNRt operators: a builder's spec, wrapped in the rules of the model and of a builder's life."""

import math
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nnconform.core.case import Json
from nnconform.core.dtypes import DTYPES
from nnconform.core.expectation import Expectation
from nnconform.core.operator import Rule
from nnconform.core.outcome import OK, REJECT
from nnconform.oracles.nnrt.api import (
    DYNAMIC,
    INVALID_PARAMETER,
    LAST_TENSOR_TYPE,
    NULL_PTR,
    OPERATION_FORBIDDEN,
    UINT32_MAX,
)
from nnconform.oracles.nnrt.case import Misuse, NnrtCase, NnrtTensor, Operands

API = "NNRt's neural_network_runtime.h"
PRACTICE = "no authority but NNRt's own model code"
BUILDERS = "the convention of NNRt's operator builders"
MAX_TENSOR_RANK = 10

API_RULES = {
    "valid-model": Rule("Every call that builds a valid model succeeds.", API),
    "null-argument": Rule("A NULL handle, buffer or index array is refused with code 2 or 5.", API),
    "enum-range": Rule("A dtype, format, tensor type or operator outside its enum gets code 2.", API),
    "empty-shape": Rule("SetShape with no dims gets code 2.", "NNRt's neural_network_core.h"),
    "negative-dim": Rule("A dim below -1, which alone means dynamic, gets code 2.", API),
    "tensor-limits": Rule(
        "A tensor with a dim of 0, over 10 dims, 4 GiB or more, or no dtype may be refused.", PRACTICE
    ),
    "data-length": Rule("Data of length 0, or not of the tensor's size in bytes, gets code 2.", API),
    "dynamic-data": Rule("Data for a tensor of dynamic shape is refused with code 4 or 2.", API),
    "constant-operand": Rule("A model input or output that has data may be refused.", API),
    "index-range": Rule("The index of a tensor that was not added gets code 2.", API),
    "operand-type": Rule("An input or output with a parameter's tensor type gets code 2.", API),
    "input-is-output": Rule("A tensor that is both input and output gets code 2.", PRACTICE),
    "input-count": Rule("A number of inputs that the operator does not take gets code 2.", API),
    "output-count": Rule("A number of outputs that the operator does not fill gets code 2.", API),
    "repeated-call": Rule("Setting data, or the model's inputs and outputs, again may be refused.", PRACTICE),
    "incomplete-model": Rule("Finish refuses a model without an operation, or without inputs.", API),
    "finished-model": Rule("A call that would change a finished model gets code 4.", API),
    "tensor-after-finish": Rule("AddTensorToModel on a finished model gets code 4.", API),
}
BUILDER_RULES = {
    "build-twice": Rule("A builder that has been built refuses another Build with code 4.", BUILDERS),
    "build-after-refusal": Rule(
        "After a refused Build, a valid one may be refused; if not, the parameters that it gives count.",
        BUILDERS,
    ),
    "primitive-before-build": Rule("GetPrimitive gives nothing until a Build has succeeded.", BUILDERS),
    "primitive-after-build": Rule("After a successful Build, every GetPrimitive gives one.", BUILDERS),
}

_ANY_CODE: tuple[int, ...] = ()
_CODES = {
    "null-argument": (INVALID_PARAMETER, NULL_PTR),
    "dynamic-data": (OPERATION_FORBIDDEN, INVALID_PARAMETER),
    "incomplete-model": _ANY_CODE,
    "finished-model": (OPERATION_FORBIDDEN,),
    "tensor-after-finish": (OPERATION_FORBIDDEN,),
    "build-twice": (OPERATION_FORBIDDEN,),
}
"""The return codes of the rules that do not call for INVALID_PARAMETER alone."""
_MISUSE_RULES = {
    "null-handle": "null-argument",
    "null-pointer": "null-argument",
    "empty": "data-length",
    "short": "data-length",
    "long": "data-length",
    "next-index": "index-range",
    "no-operator": "enum-range",
    "omitted": "incomplete-model",
    "after-finish": "finished-model",
    Misuse("SetShape", "empty"): "empty-shape",
    Misuse("AddTensorToModel", "after-finish"): "tensor-after-finish",
}


class PrimitiveField(NamedTuple):
    value: int | str
    rule: str
    is_default: bool = False


Primitive = dict[str, PrimitiveField]


class Stage(Expectation, gc=False):
    """What is allowed of the public calls as a whole, or of one step."""

    call: str = ""
    codes: Sequence[int] = _ANY_CODE
    primitive: Primitive | None = None

    def to_json(self) -> Json:
        fields: Json = {"status": self.status, "rule": self.rule}
        if self.call:
            fields["call"] = self.call
        if self.codes:
            fields["codes"] = list(self.codes)
        if self.call == "GetPrimitive":
            fields["primitive"] = self.primitive and {name: f.value for name, f in self.primitive.items()}
        if self.may_refuse:
            fields["or_status"] = [REJECT]
        return fields


class NnrtExpectation(Expectation, gc=False):
    """Its status is a refusal if any return code must differ from 0, a step's included."""

    stages: Sequence[Stage] = ()
    """The public calls, then each step."""

    def to_json(self) -> Json:
        model, *steps = [stage.to_json() for stage in self.stages]
        fields = {"shapes": None, **model}
        if steps:
            fields = {
                "status": self.status,
                "rule": self.rule,
                "shapes": None,
                "model": model,
                "steps": steps,
            }
        return fields


@dataclass
class Checks:
    """Collects every rule that a call falls under, since a library may check them in any order."""

    broken: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    regions: list[str] = field(default_factory=list)

    def require(self, rule: str, holds: object) -> bool:
        if not holds:
            self.broken.append(rule)
        return bool(holds)

    def may_refuse(self, rule: str, applies: object) -> None:
        if applies:
            self.optional.append(rule)

    def region(self, rule: str, applies: object) -> None:
        if applies:
            self.regions.append(rule)

    def stage(self, call: str = "") -> Stage:
        if not self.broken:
            rules = list(dict.fromkeys(self.optional + self.regions))
            reached = [*rules, "valid-model"]
            return Stage(OK, reached[0], rules, reached, may_refuse=bool(self.optional), call=call)
        rules = list(dict.fromkeys(self.broken))
        each = [_CODES.get(rule, (INVALID_PARAMETER,)) for rule in rules]
        # Misfit shapes often follow from the fault itself, and must not excuse its code.
        each += [(INVALID_PARAMETER,) if rule == "tensor-shapes" else _ANY_CODE for rule in self.optional]
        codes = sorted(set().union(*each)) if all(each) else _ANY_CODE
        return Stage(REJECT, rules[0], rules[1:], rules, call=call, codes=codes)


class Operation(NamedTuple):
    """What a builder is given. Its inputs and outputs are as many as the operator takes."""

    inputs: Sequence[NnrtTensor]
    outputs: Sequence[NnrtTensor]
    params: Sequence[NnrtTensor]


BuilderSpec = Callable[[Checks, Operation], Primitive]


@dataclass(frozen=True, eq=False)
class NnrtOperator:
    name: str
    operator_type: int
    authority: str
    rules: Mapping[str, Rule]
    probe_rules: frozenset[str]
    """The rules that only steps can reach."""
    spec: BuilderSpec
    inputs: int
    outputs: int
    symbol: str = "OH_NNModel_AddOperation"
    family: str = "nnrt"

    def rule(self, name: str) -> Rule:
        rule = self.rules[name]
        return rule._replace(authority=rule.authority or self.authority)

    def expect(self, case: NnrtCase) -> NnrtExpectation:
        checks = Checks()
        for tensor in case.tensors:
            _check_tensor(checks, tensor)
        has_tensors = not checks.broken
        if case.misuse:
            _check_misuse(checks, case.misuse)
        _check_operands(checks, case, case.operands)
        if case.misuse != ("AddOperation", "omitted"):
            self._check_build(checks, case, case.operands)
        stages = [checks.stage(), *(self._steps(case) if has_tensors else ())]
        refused = [stage for stage in stages if stage.status == REJECT and stage.call != "GetPrimitive"]
        decisive = (refused or stages)[0]
        # Without a probe the steps do not run, so they must not count towards the API's rules.
        by_steps = [rule for stage in stages[1:] for rule in stage.reached if rule in self.probe_rules]
        reached = list(dict.fromkeys([*stages[0].reached, *by_steps]))
        return NnrtExpectation(
            decisive.status,
            decisive.rule,
            decisive.regions,
            reached,
            may_refuse=decisive.may_refuse,
            stages=stages,
        )

    def _check_build(self, checks: Checks, case: NnrtCase, operands: Operands) -> Primitive:
        inputs, outputs, params = operands
        if inputs is None or outputs is None or params is None:
            checks.require("null-argument", False)
            return {}
        faults = len(checks.broken)
        checks.require("input-count", len(inputs) == self.inputs)
        checks.require("output-count", len(outputs) == self.outputs)
        checks.require("index-range", all(index < len(case.tensors) for index in inputs + outputs + params))
        if len(checks.broken) > faults:
            return {}
        tensors = ([case.tensors[index] for index in indices] for indices in (inputs, outputs, params))
        return self.spec(checks, Operation(*tensors))

    def _steps(self, case: NnrtCase) -> list[Stage]:
        stages = []
        built: Primitive | None = None
        was_refused = False
        for step in case.steps:
            if step.call == "GetPrimitive":
                stages.append(_primitive_stage(built))
                continue
            operands, checks, by_model = step.operands(case), Checks(), Checks()
            primitive = self._check_build(checks, case, operands)
            # The model makes these checks before any builder runs, so a builder need not.
            _check_operands(by_model, case, operands)
            checks.optional += by_model.broken + by_model.optional
            if built is not None:
                codes = [INVALID_PARAMETER] * bool(checks.broken or checks.optional) + [OPERATION_FORBIDDEN]
                stages.append(Stage(REJECT, "build-twice", (), ["build-twice"], call=step.call, codes=codes))
                continue
            if checks.broken:
                was_refused = True
            elif was_refused:
                checks.optional.insert(0, "build-after-refusal")
                built = {name: each for name, each in primitive.items() if not each.is_default}
            else:
                built = primitive
            stages.append(checks.stage(step.call))
        return stages


def _primitive_stage(built: Primitive | None) -> Stage:
    if built is None:
        return Stage(REJECT, "primitive-before-build", (), ["primitive-before-build"], call="GetPrimitive")
    reached = ["primitive-after-build", *(each.rule for each in built.values())]
    return Stage(OK, reached[0], (), reached, call="GetPrimitive", primitive=built)


def _check_tensor(checks: Checks, tensor: NnrtTensor) -> None:
    shape = tensor.shape
    is_named = isinstance(tensor.dtype, str) and not isinstance(tensor.format, int)
    checks.require("enum-range", is_named and 0 <= tensor.type <= LAST_TENSOR_TYPE)
    checks.require("negative-dim", min(shape, default=1) >= DYNAMIC)
    if tensor.data is not None:
        checks.require("dynamic-data", DYNAMIC not in shape)
        checks.require("data-length", tensor.data)
    element = struct.calcsize(DTYPES[tensor.dtype].code) if tensor.dtype in DTYPES else 1
    size = element * abs(math.prod(shape))
    fits = len(shape) <= MAX_TENSOR_RANK and 0 < size <= UINT32_MAX
    checks.may_refuse("tensor-limits", not fits or tensor.dtype == "unknown")


def _check_misuse(checks: Checks, misuse: Misuse) -> None:
    if misuse.how == "twice":
        checks.may_refuse("repeated-call", True)
    else:
        checks.require(_MISUSE_RULES.get(misuse) or _MISUSE_RULES[misuse.how], False)


def _check_operands(checks: Checks, case: NnrtCase, operands: Operands) -> None:
    inputs, outputs = operands.inputs or (), operands.outputs or ()
    tensors = [case.tensors[index] for index in inputs + outputs if index < len(case.tensors)]
    checks.require("operand-type", not any(tensor.type for tensor in tensors))
    checks.require("input-is-output", set(inputs).isdisjoint(outputs))
    checks.may_refuse("constant-operand", any(tensor.data is not None for tensor in tensors))


NNRT_OPERATORS: dict[str, NnrtOperator] = {}


def nnrt_operator(
    name: str,
    *,
    operator_type: int,
    authority: str,
    rules: Mapping[str, str | Rule],
    primitive_rules: Mapping[str, str | Rule],
    inputs: int,
    outputs: int,
) -> Callable[[BuilderSpec], BuilderSpec]:
    """Registers a builder's spec, which makes its checks and returns the fields of the primitive."""
    own = {**rules, **primitive_rules}
    every = {key: Rule(rule) if isinstance(rule, str) else rule for key, rule in own.items()}
    every |= API_RULES | BUILDER_RULES
    hidden = frozenset([*primitive_rules, *BUILDER_RULES])

    def register(spec: BuilderSpec) -> BuilderSpec:
        NNRT_OPERATORS[name] = NnrtOperator(
            name, operator_type, authority, every, hidden, spec, inputs, outputs
        )
        return spec

    return register
