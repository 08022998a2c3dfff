"""NNRt operators: a builder's spec, wrapped in the rules of the model and of a builder's life."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nnconform.core.operator import Rule
from nnconform.core.outcome import OK, REJECT
from nnconform.oracles.nnrt import model
from nnconform.oracles.nnrt.api import DEPTH_TO_SPACE, INVALID_PARAMETER, OPERATION_FORBIDDEN
from nnconform.oracles.nnrt.builder import Builder
from nnconform.oracles.nnrt.case import NnrtCase, Operands
from nnconform.oracles.nnrt.parameter import Param
from nnconform.oracles.nnrt.rules import EVERY_BUILDER, LIFE_CYCLE, MODEL_RULES, SHARED_RULES, TYPES
from nnconform.oracles.nnrt.signature import Signature
from nnconform.oracles.nnrt.stages import Checks, NnrtExpectation, Primitive, Stage


@dataclass(frozen=True, eq=False)
class NnrtOperator:
    name: str
    operator_type: int
    authority: str
    builder: Builder
    symbol: str = "OH_NNModel_AddOperation"
    family: str = "nnrt"

    @property
    def tests_the_model(self) -> bool:
        """Whether its cases also cover what all builders share, so that a fault there is one finding."""
        return self.operator_type == DEPTH_TO_SPACE

    @cached_property
    def rules(self) -> Mapping[str, Rule]:
        rules = self.builder.rules() | self.builder.primitive_rules() | EVERY_BUILDER | LIFE_CYCLE
        if self.tests_the_model:
            return rules | MODEL_RULES
        # A model never gives a builder a second try.
        return {name: rule for name, rule in rules.items() if name != "build-after-refusal"}

    @cached_property
    def probe_rules(self) -> frozenset[str]:
        """The rules that only steps can reach."""
        return frozenset([*self.builder.primitive_rules(), *LIFE_CYCLE]).intersection(self.rules)

    def rule(self, name: str) -> Rule:
        rule = self.rules.get(name) or SHARED_RULES[name]
        return rule._replace(authority=rule.authority or self.authority)

    def expect(self, case: NnrtCase) -> NnrtExpectation:
        checks = Checks()
        for tensor in case.tensors:
            model.check_tensor(checks, tensor)
        has_tensors = not checks.broken
        if case.misuse:
            model.check_misuse(checks, case.misuse)
        model.check_operands(checks, case, case.operands)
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
        checks.require("input-count", len(inputs) in self.builder.input_counts)
        checks.require("output-count", len(outputs) in self.builder.output_counts)
        checks.require("index-range", all(index < len(case.tensors) for index in inputs + outputs + params))
        if len(checks.broken) > faults:
            return {}
        tensors = ([case.tensors[index] for index in indices] for indices in (inputs, outputs, params))
        return self.builder.check(checks, *tensors)

    def _steps(self, case: NnrtCase) -> list[Stage]:
        stages = []
        built: Primitive | None = None
        was_refused = is_doubtful = False
        for step in case.steps:
            if step.call == "GetPrimitive":
                stages.append(_primitive_stage(built, is_doubtful))
                continue
            operands, checks, by_model = step.operands(case), Checks(), Checks()
            primitive = self._check_build(checks, case, operands)
            # The model makes these checks before any builder runs, so a builder need not.
            model.check_operands(by_model, case, operands)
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
            is_doubtful = bool(checks.optional)
            stages.append(checks.stage(step.call))
        return stages


def _primitive_stage(built: Primitive | None, is_doubtful: bool) -> Stage:
    """What may be refused may also be refused late, by giving no primitive: Finish then fails."""
    if built is None:
        return Stage(REJECT, "primitive-before-build", (), ["primitive-before-build"], call="GetPrimitive")
    reached = ["primitive-after-build", *(each.rule for each in built.values())]
    return Stage(OK, reached[0], (), reached, may_refuse=is_doubtful, call="GetPrimitive", primitive=built)


NNRT_OPERATORS: dict[str, NnrtOperator] = {}


def builder(
    name: str, operator_type: int, signature: str, *params: Param, also: str = "", **more: Any
) -> None:
    """Registers a builder by its OH_NN_OPS_ name and number. `more` is for the other fields of Builder."""
    title = "".join(map(str.capitalize, name.split("_")))
    spec = Builder(Signature.parse(signature), params, **{"primitive": title, **more})
    authority = f"OH_NN_OPS_{name} in {TYPES}" + (also and f", and {also}")
    NNRT_OPERATORS[f"nnrt.{title}"] = NnrtOperator(f"nnrt.{title}", operator_type, authority, spec)
