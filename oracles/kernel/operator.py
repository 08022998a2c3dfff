"""Kernels: a spec with its rules, wrapped in what all kernels share."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nnconform.core.case import Case, Json, Tensor
from nnconform.core.expectation import ANY, UNSPECIFIED, Expectation
from nnconform.core.operator import Rule
from nnconform.core.outcome import DEFER, OK
from nnconform.oracles.kernel.call import KernelCall
from nnconform.oracles.kernel.case import MAX_OUTPUT_BYTES, NUMPY_TYPES, Array, KernelCase
from nnconform.oracles.kernel.expectation import KernelExpectation, Output
from nnconform.oracles.kernel.operator_types import TYPE_NUMBERS
from nnconform.oracles.kernel.rules import ALWAYS, INVALID_CALL, SHARED, VALUES
from nnconform.oracles.kernel.subnormals import BUT_FOR_SUBNORMALS, allow_too, flushed, has_subnormals
from nnconform.oracles.kernel.tolerances import Tolerance
from nnconform.oracles.shape.call import Settled
from nnconform.oracles.shape.operator import MANY, OPERATORS, Operator

PREFIX = "kernel."
Spec = TypeVar("Spec", bound=Callable[..., Any])
"""Takes a KernelCall and an array for each input. Returns an array or an Output, or a list of them."""
_WIDE = {"f": np.float64, "i": np.int64, "u": np.int64, "b": np.bool_}
_DTYPE_NAMES = {np.dtype(name): name for name in NUMPY_TYPES if name not in ("int", "uint", "float")}
_DECIDING_DTYPES = frozenset({"float32", "float16", "int8", "int32", "uint8", "bool"})
_SMALL_CONSTANT = 16
_OF_SOME_ELEMENTS = ("nan", "infinity", "subnormal")
_LITE_HAS_ITS_OWN = "Lite prefers a C++ kernel of its own to this one."
_INVALID = KernelExpectation(UNSPECIFIED, INVALID_CALL, (), (INVALID_CALL,))


class Wrapper(NamedTuple):
    """What Lite's C++ wrapper writes into the kernel's own struct before `Prepare`."""

    struct: str
    fields: Callable[[KernelCase], Json]


@dataclass(frozen=True, eq=False)
class Kernel:
    """docs/kernels.md explains the fields."""

    name: str
    spec: Callable[..., Any]
    authority: str
    rules: Mapping[str, Rule]
    dtypes: Sequence[str]
    shape_name: str
    own_struct: str
    tolerance: Tolerance | None
    tolerances: Mapping[str, Tolerance | None]
    copies: bool
    is_inferred: bool
    sizes_outputs: Callable[[KernelCase], bool]
    wrapper: Wrapper | None
    lite_has_its_own: bool
    screened: str
    heavy: bool

    @property
    def type(self) -> int:
        return TYPE_NUMBERS[self.name.removeprefix(PREFIX)]

    @property
    def family(self) -> str:
        return PREFIX + self.spec.__module__.rpartition(".")[2]

    @cached_property
    def shape(self) -> Operator | None:
        return OPERATORS[self.shape_name] if self.shape_name else None

    @property
    def struct(self) -> str:
        return self.own_struct or (self.shape.struct if self.shape else "OpParameter")

    @cached_property
    def input_counts(self) -> range:
        _, *arrays = inspect.signature(self.spec).parameters.values()
        named = [each for each in arrays if each.kind != each.VAR_POSITIONAL]
        least = sum(each.default is each.empty for each in named)
        return range(least, (len(named) if named == arrays else MANY) + 1)

    def rule(self, name: str) -> Rule:
        rule = self.rules.get(name) or SHARED[name]
        statement = f"{rule.statement} {_LITE_HAS_ITS_OWN}" if self.lite_has_its_own else rule.statement
        return rule._replace(
            statement=statement,
            authority=rule.authority or self.authority,
            screened=rule.screened or self.screened,
        )

    def dtype_of(self, case: KernelCase) -> str:
        """The type for which the kernel is asked: input 0's if it has that one, and else as Lite chooses."""
        first = case.inputs[0].dtype
        deciding = (each.dtype for each in case.inputs if each.dtype in _DECIDING_DTYPES)
        return first if first in self.dtypes else next(deciding, first)

    def inferred(self, case: KernelCase) -> tuple[list[Tensor], Expectation | None]:
        """The inputs as inference sees them, and what the shape spec makes of them."""
        inputs = [each.as_tensor(each.constant and each.data.size <= _SMALL_CONSTANT) for each in case.inputs]
        if self.shape is None:
            return inputs, None
        expectation = self.shape.expect(Case(self.shape_name, case.params, inputs, case.outputs))
        if expectation.status == DEFER and not self.sizes_outputs(case):
            inputs = [each.as_tensor(with_data=True) for each in case.inputs]
            expectation = self.shape.expect(Case(self.shape_name, case.params, inputs, case.outputs))
        return inputs, expectation

    def expect(self, case: KernelCase) -> KernelExpectation:
        expectation = self._expect(case)
        if expectation.status == OK and "subnormal" in expectation.regions:
            allow_too(expectation, self._expect(flushed(case)))
            if not self.copies or self.sizes_outputs(case):  # Then it computes or compares.
                expectation.tolerance = expectation.tolerance or BUT_FOR_SUBNORMALS
        return expectation

    def _expect(self, case: KernelCase) -> KernelExpectation:
        inputs, inferred = self.inferred(case)
        outputs = inferred.outputs if inferred else ()
        is_valid = inferred is None or inferred.status in (OK, DEFER)
        if not is_valid or len(inputs) not in self.input_counts or size_in_bytes(outputs) > MAX_OUTPUT_BYTES:
            return _INVALID
        call = KernelCall(case, inputs, [output.shape for output in outputs])
        arrays = [each.data for each in case.inputs]
        status, rule, answers = OK, "", []
        with np.errstate(all="ignore"):
            try:
                given = arrays if self.copies else [x.astype(_WIDE[x.dtype.kind]) for x in arrays]
                answers = [_outputs(self.spec(call, *given)), *map(_outputs, call.other_answers)]
            except Settled as settled:
                status, rule = settled.args
            except (ValueError, IndexError, TypeError, ArithmeticError, MemoryError):  # NumPy refuses it.
                return _INVALID
            if answers and len(answers[0]) != case.outputs:
                return _INVALID
            tensors = [self._tensors(answer, case, outputs) for answer in answers]
            right = answers[0] if answers else []
            results = [each.values for each in right]
            shared = _shared_regions(arrays, [] if self.sizes_outputs(case) else results, self.copies)
        plain = call.conclude(status, rule, ())
        regions = [*shared, *plain.regions]
        if regions and regions[-1] in _OF_SOME_ELEMENTS:  # The others may be what is wrong.
            regions.append(plain.rule)
        accuracy = [each.roughly[0] for each in right if each.roughly]
        named = (self.tolerances[each] for each in (*regions, *plain.reached) if each in self.tolerances)
        return KernelExpectation(
            status,
            rule or (regions[0] if regions else plain.rule),
            regions,
            [*(each for each in plain.reached if each in self.rules), *shared, *accuracy],
            tensors[0] if tensors else (),
            tensors[1:],
            may_refuse=plain.may_refuse or bool(inferred and inferred.may_refuse),
            right=right,
            also_right=answers[1:],
            is_unusual=call.is_unusual or bool(shared),
            tolerance=next(named, self.tolerance),
        )

    def _tensors(
        self, answer: Sequence[Output], case: KernelCase, inferred: Sequence[Tensor]
    ) -> list[Tensor]:
        """A widened result has the type that the shape spec gives it, or else that of input 0."""
        tensors = []
        for index, output in enumerate(answer):
            dtype = _DTYPE_NAMES[output.values.dtype]
            if not self.copies and dtype in ("float64", "int64"):
                known = index < len(inferred) and inferred[index].dtype in NUMPY_TYPES
                dtype = str(inferred[index].dtype) if known else case.inputs[0].dtype
            tensors.append(Tensor(output.values.shape, dtype, ANY))
        return tensors


def size_in_bytes(tensors: Sequence[Tensor]) -> int:
    return sum(
        math.prod(each.shape) * (NUMPY_TYPES[each.dtype].itemsize if each.dtype in NUMPY_TYPES else 4)
        for each in tensors
    )


def _outputs(result: Any) -> list[Output]:
    results = result if isinstance(result, list | tuple) else (result,)
    outputs = [each if isinstance(each, Output) else Output(each) for each in results]
    for output in outputs:
        output.values = np.asarray(output.values)  # Arithmetic on rank 0 gives a NumPy scalar.
    return outputs


def _shared_regions(inputs: Sequence[Array], results: Sequence[Array], copies: bool) -> list[str]:
    regions = ["float16"] if any(x.dtype == np.float16 for x in inputs) else []
    if not all(x.size for x in (inputs[0], *results)):
        regions.append("empty-tensor")
    floats = [x for x in (inputs if copies else (*inputs, *results)) if x.dtype.kind == "f"]
    if odd := [x for x in floats if not np.isfinite(x).all()]:
        regions.append("nan" if any(np.isnan(x).any() for x in odd) else "infinity")
    if any(map(has_subnormals, inputs)):
        regions.append("subnormal")
    return regions


KERNELS: dict[str, Kernel] = {}


def kernel(
    name: str,
    *,
    shape: str,
    dtypes: str,
    authority: str,
    rules: Mapping[str, str | Rule],
    shared: Sequence[str] = (),
    struct: str = "",
    tolerance: Tolerance | None = None,
    tolerances: Mapping[str, Tolerance | None] | None = None,
    copies: bool = False,
    is_inferred: bool = True,
    sizes_outputs: Callable[[KernelCase], bool] = lambda _: False,
    wrapper: Wrapper | None = None,
    lite_has_its_own: bool = False,
    screened: str = "",
    heavy: bool = False,
    into: dict[str, Kernel] = KERNELS,
) -> Callable[[Spec], Spec]:
    """Registers a spec. docs/kernels.md explains the arguments."""
    own = {key: Rule(rule) if isinstance(rule, str) else rule for key, rule in rules.items()}
    for key, stated in ({VALUES: tolerance} | dict(tolerances or {})).items():
        if stated and key in own:
            own[key] = own[key]._replace(statement=f"{own[key].statement} {stated.sentence}")
    common = {"inputs-unchanged": ALWAYS["inputs-unchanged"]} | {key: SHARED[key] for key in shared}

    def register(spec: Spec) -> Spec:
        into[PREFIX + name] = Kernel(
            *(PREFIX + name, spec, authority, own | common, dtypes.split(), shape, struct),
            *(tolerance, tolerances or {}, copies, is_inferred, sizes_outputs),
            *(wrapper, lite_has_its_own, screened, heavy),
        )
        return spec

    return register
