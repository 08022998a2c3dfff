"""A builder's parameters: how one is declared, the rules that follow from that, and their checks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from nnconform.core.case import Shape
from nnconform.core.dtypes import FLOATS, INT64_MAX, float32
from nnconform.core.operator import Rule
from nnconform.oracles.nnrt.api import FIELD_VALUES
from nnconform.oracles.nnrt.case import NnrtTensor
from nnconform.oracles.nnrt.rules import BUILDERS, WITH_PARAMETERS
from nnconform.oracles.nnrt.stages import Checks, PrimitiveField
from nnconform.oracles.nnrt.values import ANY, FUSE_TYPE, REAL, Values

AS_INPUT = "the input's dtype"
LIST = None


def slug(name: str) -> str:
    return name.replace("_", "-")


@dataclass(frozen=True, eq=False)
class Param:
    name: str
    """That of the primitive's field."""
    type: int
    """Its OH_NN_TensorType."""
    values: Values = ANY
    shape: Shape | None = ()
    """() for one value, or LIST for any number of them."""
    dtype: str = "int64"
    """The one that NNRt's builder takes."""
    stated: str = ""
    """The dtype that the header names, if it does."""
    scalar: bool = False
    """Whether the header calls it a scalar, so that the shape [1] may be refused."""
    default: Any = None
    """The header's, if it gives one."""
    presence: Literal["expected", "optional", "required", "may-be-empty"] = "expected"
    """Without a default: whether leaving it out may be refused, must not be, or must be."""

    @cached_property
    def slug(self) -> str:
        return slug(self.name)

    @property
    def is_disputed(self) -> bool:
        return self.stated not in ("", self.dtype)

    def stated_for(self, x: NnrtTensor) -> str | int:
        return x.dtype if self.stated == AS_INPUT else self.stated

    def rules(self) -> dict[str, Rule]:
        own = {f"{self.slug}-{ending}": rule for ending, rule in self._own_rules()}
        applies = {
            "rank-0-parameter": self.shape == () and not self.scalar,
            "nested-parameter": len(self.shape or ()) < 2,
            "other-dtype": not self.stated,
            "documented-dtype": self.is_disputed,
            "builder-dtype": self.is_disputed,
            "unusual-value": self.values.usual,
        }
        return own | {name: WITH_PARAMETERS[name] for name, does in applies.items() if does}

    def _own_rules(self) -> Iterator[tuple[str, Rule]]:
        name = f"`{self.name}`"
        if self.stated:
            dtypes = " or ".join(dict.fromkeys((self.stated, self.dtype)))
            yield "dtype", Rule(f"{name} in another dtype than {dtypes} gets code 2.")
        elif self.dtype not in FLOATS:
            yield "dtype", Rule(f"{name} in a floating-point dtype gets code 2.")
        verdict = "may be refused" if self.presence == "may-be-empty" else "gets code 2"
        yield "data", Rule(f"{name} without data {verdict}.", BUILDERS)
        if self.shape == ():
            yield "scalar", Rule(f"{name} with other than one element gets code 2.")
        elif self.shape:
            yield "shape", Rule(f"{name} in another shape than {list(self.shape)} gets code 2.")
        if self.values.allowed:
            yield self.values.rule, Rule(f"A value of {name} {self.values.fault} gets code 2.")
        if self.default is not None:
            yield "optional", Rule(f"{name} may be omitted.")
        elif self.presence == "required":
            yield "required", Rule(f"{name} has no default: an operation without it gets code 2.")
        elif self.presence == "expected":
            yield "omitted", Rule(f"The header gives {name} no default, so omitting it may be refused.")

    def primitive_rules(self) -> dict[str, Rule]:
        rules = {f"primitive-{self.slug}": Rule(f"The primitive holds the `{self.name}` that was given.")}
        if self.default is not None:
            held = self.field(self.default).value
            shown = f"{held:g}" if isinstance(held, float) else held
            rules[f"default-{self.slug}"] = Rule(f"Without `{self.name}`, the primitive holds {shown}.")
        return rules

    def check_omitted(self, checks: Checks) -> None:
        if self.default is not None:
            checks.region(f"{self.slug}-optional", True)
        else:
            checks.require(f"{self.slug}-required", self.presence != "required")
            checks.may_refuse(f"{self.slug}-omitted", self.presence == "expected")

    def check(self, checks: Checks, tensor: NnrtTensor, x: NnrtTensor) -> Any:
        """Its value, a tuple unless it is a single one; or None if it has none that is sound."""
        faults = len(checks.broken)
        self._check_dtype(checks, tensor.dtype, self.stated_for(x))
        if self.presence == "may-be-empty":
            checks.may_refuse(f"{self.slug}-data", not tensor.data)
        else:
            checks.require(f"{self.slug}-data", tensor.data)
        self._check_shape(checks, tensor.shape)
        if len(checks.broken) > faults or not tensor.data:
            return None
        values, rank = self.values, len(x.shape)
        if not checks.require(f"{self.slug}-{values.rule}", all(values.allows(v, rank) for v in tensor.data)):
            return None
        checks.may_refuse("unusual-value", not all(values.is_usual(v, rank) for v in tensor.data))
        data = tuple(map(float32 if self.dtype in FLOATS else int, tensor.data))
        return data[0] if self.shape == () else data

    def _check_dtype(self, checks: Checks, dtype: str | int, stated: str | int) -> None:
        if dtype == self.dtype:
            checks.may_refuse("builder-dtype", stated and stated != dtype)
        elif dtype == stated:
            checks.regions.insert(0, "documented-dtype")  # First, to take the blame for a refusal.
        elif stated or (dtype in FLOATS and self.dtype not in FLOATS):
            checks.require(f"{self.slug}-dtype", False)
        else:
            checks.may_refuse("other-dtype", True)

    def _check_shape(self, checks: Checks, shape: Shape) -> None:
        if self.shape:
            has_count = math.prod(shape) == math.prod(self.shape) and min(shape, default=1) > 0
            is_nested = has_count and len(self.shape) == 1 and len(shape) > 1
            checks.require(f"{self.slug}-shape", shape == self.shape or is_nested)
            checks.may_refuse("nested-parameter", is_nested)
        elif self.shape is LIST:
            checks.may_refuse("nested-parameter", len(shape) != 1)
        elif checks.require(f"{self.slug}-scalar", set(shape) <= {1}):
            checks.region("rank-0-parameter", not shape and not self.scalar)
            checks.may_refuse("nested-parameter", len(shape) > (0 if self.scalar else 1))

    def field(self, value: Any, *, is_default: bool = False) -> PrimitiveField:
        held: Any
        if self.shape != ():
            held = list(value[:FIELD_VALUES])
        elif self.dtype in FLOATS:
            held = float32(value)
        else:
            held = self.values.names.get(value, int(value))
        return PrimitiveField(held, f"{'default' if is_default else 'primitive'}-{self.slug}", is_default)

    def fits_its_field(self, value: Any) -> bool:
        """A value given in another dtype may be one that the primitive cannot hold."""
        most = 1 if self.dtype == "bool" else math.inf if self.dtype in FLOATS else INT64_MAX
        least = 0 if self.dtype == "bool" else -math.inf
        if self.values.names:
            return value in self.values.names
        return all(least <= each <= most for each in (value if self.shape != () else (value,)))


def activation(tensor_type: int) -> Param:
    """OH_NN_FUSED_NONE is documented as the activation that is not specified."""
    return Param("activation_type", tensor_type, FUSE_TYPE, dtype="int8", default=0)


def flag(name: str, tensor_type: int, **more: Any) -> Param:
    return Param(name, tensor_type, dtype="bool", **more)


def real(name: str, tensor_type: int, values: Values = REAL, **more: Any) -> Param:
    return Param(name, tensor_type, values, dtype="float32", **more)
