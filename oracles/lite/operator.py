"""Lite's operators: a kernel's spec and its shape spec, reached through the schema's fields."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec.structs import asdict

from nnconform.core.expectation import Expectation
from nnconform.core.operator import Rule
from nnconform.core.outcome import REJECT
from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.kernel.expectation import KernelExpectation
from nnconform.oracles.kernel.operator import KERNELS, Kernel, Spec, kernel
from nnconform.oracles.kernel.operator import PREFIX as KERNEL_PREFIX
from nnconform.oracles.kernel.rules import INVALID_CALL
from nnconform.oracles.lite.case import LiteCase
from nnconform.oracles.lite.relations import Relation
from nnconform.oracles.lite.rules import SHARED
from nnconform.oracles.lite.schema import defaults_of
from nnconform.oracles.lite.table import RELATIONS

PREFIX = "lite."
_OWN_SPECS: dict[str, Kernel] = {}
"""Specs in the kernels' vocabulary, of the operators that NNACL has no kernel for."""


class LiteExpectation(KernelExpectation, gc=False):
    inferred: Expectation | None = None
    """What the shape spec says, by which the outputs' shapes are judged."""


@dataclass(frozen=True, eq=False)
class LiteOperator:
    """docs/lite.md explains the fields."""

    primitive: str
    family: str
    own_dtypes: Sequence[str]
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
        """The types that every Lite runs it in. Any other may be refused."""
        return self.own_dtypes or [dtype for dtype in self.kernel.dtypes if dtype != "float16"]

    @cached_property
    def rules(self) -> Mapping[str, Rule]:
        kept = (name for name in self.kernel.rules if name not in self.without)
        return {name: self._stated(name) for name in kept}

    def _stated(self, name: str) -> Rule:
        if name in self.kernel.rules and name not in ("inputs-unchanged", "reuse"):
            return self.kernel.rules[name]
        if name in SHARED or not (shape := self.kernel.shape):
            return SHARED[name]
        return shape.rule(name)

    def rule(self, name: str) -> Rule:
        """Nothing is screened, since a model file is what shows the fault."""
        rule = self._stated(name)
        return Rule(rule.statement, rule.authority or self.authority, unusual=rule.unusual)

    def kernel_case(self, case: LiteCase) -> KernelCase:
        """The call that Lite's loader makes of the node. A spec of Lite's own reads the fields too."""
        params = self.relation.to_params(case.params)
        if self.has_own_spec:
            params = defaults_of(self.primitive) | case.params | params
        return KernelCase(self.kernel.name, params, case.inputs, case.outputs, case.threads)

    def expect(self, case: LiteCase) -> LiteExpectation:
        call = self.kernel_case(case)
        computed = self.kernel.expect(call)
        _, inferred = self.kernel.inferred(call)
        if computed.rule == INVALID_CALL and inferred and inferred.status == REJECT:
            return LiteExpectation(REJECT, inferred.rule, inferred.regions, inferred=inferred)
        expectation = LiteExpectation(**asdict(computed), inferred=inferred)
        expectation.may_refuse |= self.kernel.dtype_of(call) not in self.dtypes
        # The interface has no way to hand over an empty tensor's data, and Predict may insist on some.
        expectation.may_refuse |= not all(operand.data.size for operand in case.inputs)
        return expectation


OPERATORS: dict[str, LiteOperator] = {}


def from_kernel(primitive: str, *, family: str, dtypes: str = "", without: Sequence[str] = ()) -> None:
    """Registers an operator that the kernel spec of the same name describes."""
    OPERATORS[PREFIX + primitive] = LiteOperator(primitive, PREFIX + family, dtypes.split(), without)


def lite(primitive: str, **arguments: Any) -> Callable[[Spec], Spec]:
    """Registers a spec of Lite's own. The arguments are `kernel`'s, but the table names its shape spec."""

    def register(spec: Spec) -> Spec:
        kernel(primitive, shape=RELATIONS[primitive].shape, into=_OWN_SPECS, **arguments)(spec)
        from_kernel(primitive, family=spec.__module__.rpartition(".")[2])
        return spec

    return register
