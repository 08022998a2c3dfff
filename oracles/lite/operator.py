"""Lite's operators: a kernel's spec and its shape spec, reached through the schema's fields."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from nnconform.core.expectation import UNSPECIFIED, Expectation
from nnconform.core.operator import Rule
from nnconform.core.outcome import OK, REJECT
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.oracles.kernel.expectation import KernelExpectation
from nnconform.oracles.kernel.operator import KERNELS, Kernel, Spec, kernel
from nnconform.oracles.kernel.operator import PREFIX as KERNEL_PREFIX
from nnconform.oracles.kernel.rules import INVALID_CALL
from nnconform.oracles.lite.case import LiteCase, quant_of
from nnconform.oracles.lite.quantisation import Int8, Weights
from nnconform.oracles.lite.quantised_expectation import (
    describes_its_outputs,
    in_int8,
    is_fully_quantised,
    real_inputs,
    with_int8_weights,
)
from nnconform.oracles.lite.relations import Relation
from nnconform.oracles.lite.rules import INT8, INT8_BROADCAST, INT8_PER_CHANNEL, INT8_WEIGHTS, SHARED
from nnconform.oracles.lite.schema import defaults_of
from nnconform.oracles.lite.table import RELATIONS

PREFIX = "lite."
INPUT_FORMATS = ("NHWC", "NCHW", "KHWC")
"""Those that a model's input may have. The file holds NHWC for KHWC."""
_OWN_SPECS: dict[str, Kernel] = {}
"""Specs in the kernels' vocabulary, of the operators that NNACL has no kernel for."""
IN_INT8: dict[str, Int8] = {}
WEIGHTS: dict[str, Weights] = {}
_REGIONS: dict[str, dict[str, "_Region"]] = {}
_UNDEFINED = KernelExpectation(UNSPECIFIED, INVALID_CALL, (), (INVALID_CALL,))


Condition = Callable[[LiteCase, Expectation], bool]
"""Takes a valid case, and what the shape spec says of it."""


class _Region(NamedTuple):
    rule: Rule
    holds: Condition
    may_refuse: bool


class LiteExpectation(KernelExpectation, gc=False):
    infer: Callable[[], Expectation | None] = lambda: None

    @property
    def inferred(self) -> Expectation | None:
        """What the shape spec says. Only a refusal or a wrong shape needs it, so it is worked out late."""
        return self.infer()


@dataclass(frozen=True, eq=False)
class LiteOperator:
    """`without` has the rules of its spec that no model file can fall under."""

    primitive: str
    family: str
    own_dtypes: Sequence[str]
    optional_dtypes: Sequence[str]
    without: Sequence[str]

    @property
    def name(self) -> str:
        return PREFIX + self.primitive

    @cached_property
    def relation(self) -> Relation:
        return RELATIONS[self.primitive]

    @cached_property
    def has_own_spec(self) -> bool:
        return KERNEL_PREFIX + self.primitive in _OWN_SPECS

    @cached_property
    def kernel(self) -> Kernel:
        return (_OWN_SPECS if self.has_own_spec else KERNELS)[KERNEL_PREFIX + self.primitive]

    @property
    def authority(self) -> str:
        return self.kernel.authority

    @cached_property
    def dtypes(self) -> Sequence[str]:
        """The types that every Lite runs it in. Any other may be refused, such as the optional ones."""
        return self.own_dtypes or [
            dtype for dtype in self.kernel.dtypes if dtype not in ("float16", *self.optional_dtypes)
        ]

    @property
    def int8(self) -> Int8 | None:
        return IN_INT8.get(self.primitive)

    @property
    def weights(self) -> Weights | None:
        return WEIGHTS.get(self.primitive)

    @cached_property
    def rules(self) -> Mapping[str, Rule]:
        names = [name for name in self.kernel.rules if name not in self.without]
        names += self._regions
        int8, weights = self.int8, self.weights
        quantised = {
            INT8: int8,
            INT8_BROADCAST: int8 and int8.broadcasts,
            INT8_PER_CHANNEL: int8 and int8.bias and weights and weights.axis,
            INT8_WEIGHTS: weights,
        }
        names += [name for name, applies in quantised.items() if applies]
        return {name: self._stated(name) for name in names}

    @property
    def _regions(self) -> Mapping[str, _Region]:
        return _REGIONS.get(self.primitive, {})

    def _stated(self, name: str) -> Rule:
        if name in self._regions:
            return self._regions[name].rule
        if name in self.kernel.rules and name not in ("inputs-unchanged", "reuse"):
            return self.kernel.rules[name]
        if name == INT8 and self.int8:
            return SHARED[name]._replace(statement=f"{SHARED[name].statement} {self.int8.sentence}")
        if name not in SHARED and name.startswith(f"{INT8}-") and self.int8:
            real = self._stated(name.removeprefix(f"{INT8}-"))
            formula = real.statement.partition(" A float result is within")[0]
            return real._replace(statement=f"In int8: {formula} {self.int8.sentence}")
        if name in SHARED or not (shape := self.kernel.shape):
            return SHARED[name]
        return shape.rule(name)

    def rule(self, name: str) -> Rule:
        """Nothing is screened, since a model file is what shows the fault. But no converter may write it."""
        rule = self._stated(name)
        authority, unusual = rule.authority or self.authority, rule.unusual or rule.screened
        return rule._replace(authority=authority, unusual=unusual, screened="")

    def kernel_case(self, case: LiteCase) -> KernelCase:
        """The call that Lite's loader makes of the node. A spec of Lite's own reads the fields too."""
        params = self.relation.to_params(case.params)
        if self.has_own_spec:
            params = defaults_of(self.primitive) | case.params | params
        return KernelCase(self.kernel.name, params, case.inputs, case.outputs, case.threads)

    def expect(self, case: LiteCase) -> LiteExpectation:
        call = self.kernel_case(case)
        is_int8 = is_fully_quantised(case)
        if is_int8 or any(map(quant_of, case.inputs)):
            computed, call = self._quantised(case, call, is_int8)
        else:
            computed = self.kernel.expect(call)
        expectation = LiteExpectation(**asdict(computed), infer=partial(self._inferred, call))
        inferred = expectation.inferred if self._regions or computed.rule == INVALID_CALL else None
        if computed.rule == INVALID_CALL and inferred and inferred.status == REJECT:
            return LiteExpectation(REJECT, inferred.rule, inferred.regions, infer=expectation.infer)
        if expectation.status != OK:
            return expectation
        for name, each in self._regions.items():
            if inferred and each.holds(case, inferred):
                expectation.rule, expectation.regions = name, [name, *expectation.regions]
                expectation.reached = [*expectation.reached, name]
                expectation.may_refuse |= each.may_refuse
                expectation.is_unusual |= bool(each.rule.unusual)
        is_other_dtype = not is_int8 and self.kernel.dtype_of(call) not in self.dtypes
        expectation.may_refuse |= is_other_dtype or not all(map(_fits_the_interface, case.inputs))
        # The converter narrows all of a node's indices or none, so a mix of widths may be refused.
        expectation.may_refuse |= {"int32", "int64"} <= {each.dtype for each in case.inputs[1:]}
        return expectation

    def _inferred(self, call: KernelCase) -> Expectation | None:
        return self.kernel.inferred(call)[1]

    def _quantised(
        self, case: LiteCase, call: KernelCase, is_int8: bool
    ) -> tuple[KernelExpectation, KernelCase]:
        """Also the call that inference sees, in which only the weights of a float model are dequantised."""

        def expect(inputs: Sequence[Operand]) -> KernelExpectation:
            return self.kernel.expect(replace(call, inputs=inputs))

        try:
            inputs = real_inputs(case, self.weights, self.int8)
        except (ValueError, IndexError):
            return _UNDEFINED, call
        if not is_int8:
            real = expect(inputs)
            return with_int8_weights(real) if real.status == OK else real, replace(call, inputs=inputs)
        if not self.int8 or not describes_its_outputs(case):
            return _UNDEFINED, call
        computed = in_int8(self.int8, case, inputs, expect)
        return computed, call


def _fits_the_interface(operand: Operand) -> bool:
    """There is no way to hand over an empty tensor's data, and Predict may insist on some."""
    has_a_usual_format = operand.constant or operand.format in INPUT_FORMATS
    return has_a_usual_format and operand.data.size > 0 and operand.dtype != "float16"


OPERATORS: dict[str, LiteOperator] = {}


def from_kernel(
    primitives: str, *, family: str, dtypes: str = "", optional_dtypes: str = "", without: Sequence[str] = ()
) -> None:
    """Registers operators that the kernel specs of the same names describe."""
    for primitive in primitives.split():
        OPERATORS[PREFIX + primitive] = LiteOperator(
            primitive, PREFIX + family, dtypes.split(), optional_dtypes.split(), without
        )


def region(
    primitives: str, name: str, rule: Rule, *, may_refuse: bool = False
) -> Callable[[Condition], Condition]:
    """Registers a region on top of those that the kernel's spec names."""

    def register(condition: Condition) -> Condition:
        for primitive in primitives.split():
            _REGIONS.setdefault(primitive, {})[name] = _Region(rule, condition, may_refuse)
        return condition

    return register


def lite(primitive: str, *, optional_dtypes: str = "", **arguments: Any) -> Callable[[Spec], Spec]:
    """Registers a spec of Lite's own. The arguments are `kernel`'s, but the table names its shape spec."""

    def register(spec: Spec) -> Spec:
        kernel(primitive, shape=RELATIONS[primitive].shape, into=_OWN_SPECS, **arguments)(spec)
        from_kernel(primitive, family=spec.__module__.rpartition(".")[2], optional_dtypes=optional_dtypes)
        return spec

    return register
