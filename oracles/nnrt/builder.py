"""A builder's spec: a declaration, and the checks and rules that follow from it."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from nnconform.core.dtypes import INT32_MAX
from nnconform.core.operator import Rule
from nnconform.oracles.nnrt.api import DYNAMIC
from nnconform.oracles.nnrt.case import NnrtTensor
from nnconform.oracles.nnrt.operation import Operation, Undecided, channels_first, layout_of
from nnconform.oracles.nnrt.parameter import Param, slug
from nnconform.oracles.nnrt.rules import MINDIR, WITH_PARAMETERS
from nnconform.oracles.nnrt.signature import Misfit, Outline, Signature
from nnconform.oracles.nnrt.stages import Checks, Primitive, PrimitiveField

SEVERAL = range(1, 2**32)
Tensors = Sequence[NnrtTensor]


class Field(NamedTuple):
    """A field of the primitive."""

    names: Mapping[int, str] = {}
    """For an enum, its members as MindIR numbers them."""
    is_list: bool = False
    fixed: str = ""
    """For a field that no parameter sets, what it always holds; empty if the spec's function decides."""


class Output(NamedTuple):
    shape: Outline
    dtype: str | int


@dataclass(frozen=True, eq=False)
class Builder:
    signature: Signature
    params: Sequence[Param]
    primitive: str
    """Its name in MindIR. Empty if the probe gives it as a struct."""
    spec: Callable[[Operation], Sequence[Outline] | None] | None = None
    """Makes the checks that span several tensors. It binds the outputs' letters, or returns their shapes."""
    own_rules: Mapping[str, str | Rule] = field(default_factory=dict)
    """The rules that `spec` uses."""
    fields: Mapping[str, Field] = field(default_factory=dict)
    """The fields of the primitive that are no parameter."""
    dtypes: Sequence[str] = ("float32", "float16")
    """Those that the operands are sure to be valid in."""
    layouts: Sequence[str] = ()
    """If the first input and output are images, their layouts."""
    inputs: Container[int] = ()
    """How many it may have, if the signature does not say all."""

    @cached_property
    def input_counts(self) -> Container[int]:
        return self.inputs or (SEVERAL if self.signature.more_inputs else (len(self.signature.inputs),))

    @cached_property
    def output_counts(self) -> Container[int]:
        return SEVERAL if self.signature.more_outputs else (len(self.signature.outputs),)

    @cached_property
    def _other_fields(self) -> dict[str, Field]:
        return {**({"type": Field(fixed=self.primitive)} if self.primitive else {}), **self.fields}

    @cached_property
    def all_fields(self) -> dict[str, Field]:
        of_params = {param.name: Field(param.values.mindir, param.shape != ()) for param in self.params}
        return self._other_fields | of_params

    @cached_property
    def _fixed(self) -> Primitive:
        fixed = {name: each.fixed for name, each in self._other_fields.items() if each.fixed}
        return {name: PrimitiveField(value, f"primitive-{slug(name)}") for name, value in fixed.items()}

    @cached_property
    def _types(self) -> set[int]:
        return {param.type for param in self.params}

    def _own(self, *, of_primitive: bool) -> dict[str, Rule]:
        return {
            name: Rule(rule) if isinstance(rule, str) else rule
            for name, rule in self.own_rules.items()
            if name.startswith("primitive-") == of_primitive
        }

    def rules(self) -> dict[str, Rule]:
        rules = {name: rule for param in self.params for name, rule in param.rules().items()}
        shared = ["parameter-count"] * bool(self.params) + ["repeated-parameter"] * (len(self.params) > 1)
        return rules | self._own(of_primitive=False) | {name: WITH_PARAMETERS[name] for name in shared}

    def primitive_rules(self) -> dict[str, Rule]:
        rules = {
            each.rule: Rule(f"The primitive's `{name}` is {each.value}.", MINDIR if name == "type" else "")
            for name, each in self._fixed.items()
        }
        rules |= {name: rule for param in self.params for name, rule in param.primitive_rules().items()}
        return rules | self._own(of_primitive=True)

    def check(self, checks: Checks, inputs: Tensors, outputs: Tensors, params: Tensors) -> Primitive:
        """Given as many inputs and outputs as it takes, returns what its primitive must hold."""
        given = {tensor.type: tensor for tensor in params}
        faults, values, primitive = len(checks.broken), {}, dict(self._fixed)
        # One too many is always also foreign or repeated.
        if checks.require("parameter-count", len(params) <= len(self.params) or not self.params):
            are_own = checks.require("parameter-type", given.keys() <= self._types)
            checks.require("repeated-parameter", len(given) == len(params) or not are_own)
        for param in self.params:
            if param.type not in given:
                param.check_omitted(checks)
            value = (
                param.check(checks, given[param.type], inputs[0]) if param.type in given else param.default
            )
            if value is not None:
                values[param.name] = value
                if param.fits_its_field(value):
                    primitive[param.name] = param.field(value, is_default=param.type not in given)
        if len(checks.broken) > faults or not all(tensor.data for tensor in params):
            return {}
        operation = Operation(self.signature, self.layouts, checks, inputs, len(outputs), values, primitive)
        try:
            self._check_outputs(operation, outputs)
        except Misfit as misfit:
            checks.may_refuse("tensor-shapes", not isinstance(misfit, Undecided))
        checks.region("dynamic-dim", any(DYNAMIC in tensor.shape for tensor in inputs))
        return primitive

    def outputs_for(self, inputs: Tensors, values: dict[str, Any]) -> list[Output]:
        """The right outputs. Raises Misfit unless there are some."""
        return self._outputs(Operation(self.signature, self.layouts, Checks(), inputs, None, values, {}))

    def _outputs(self, operation: Operation) -> list[Output]:
        shapes = self.spec(operation) if self.spec else None
        dims, operands = operation.dims, self.signature.outputs
        dtype = self._shared_dtype(operation)
        if shapes is None:
            shapes = [operand.outline(dims) for operand in operands]
        if operation.x.format == "NCHW" and self.layouts:
            shapes = [channels_first(shape) for shape in shapes]
        operation.fits(all(d in (None, DYNAMIC) or 0 < d <= INT32_MAX for shape in shapes for d in shape))
        dtypes = [operand.dtype or operation.result_dtype or dtype for operand in operands]
        return [Output(shape, dtypes[at % len(dtypes)]) for at, shape in enumerate(shapes)]

    def _shared_dtype(self, operation: Operation) -> str | int:
        shared, operands = set(), self.signature.inputs
        for at, tensor in enumerate(operation.inputs):
            operand = operands[at % len(operands)]
            if operand.dtype:
                # The values of indices and sizes are only judged where the header asks for a constant.
                operation.fits(tensor.dtype == operand.dtype and bool(tensor.data) == operand.is_constant)
            else:
                shared.add(tensor.dtype)
        operation.fits(len(shared) <= 1 and shared.issubset(self.dtypes))
        return next(iter(shared), "")

    def _check_outputs(self, operation: Operation, outputs: Tensors) -> None:
        right = self._outputs(operation)
        operation.fits(len(right) == len(outputs))
        operation.fits(not self.layouts or layout_of(outputs[0]) == layout_of(operation.x))
        for (shape, dtype), tensor in zip(right, outputs, strict=True):
            operation.fits(tensor.dtype == dtype and len(tensor.shape) == len(shape))
            for dim, declared in zip(shape, tensor.shape, strict=True):
                if dim is not None and dim != declared:
                    operation.fits(declared == DYNAMIC)
                    operation.checks.region("dynamic-dim", True)
