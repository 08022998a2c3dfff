"""The vocabulary in which a spec is written."""

from collections.abc import Sequence
from typing import Any, NoReturn, overload

from nnconform.case import Json, OutputSlot, Tensor
from nnconform.oracles.expectation import UNSPECIFIED, Alternatives, decided
from nnconform.outcome import DEFER, REJECT


class Settled(Exception):
    """Ends a spec early. Its arguments are the status and the rule that decided it."""


class Call:
    """A case as its spec sees it: no pointer is NULL, the counts are in range and every dim is known."""

    __slots__ = (
        *("alternatives", "base_rule", "deferral_allowed", "inputs", "lenient", "output_count", "params"),
        *("reached", "refusal_allowed", "regions", "rewritten", "slots", "near_misses"),
    )

    def __init__(
        self, inputs: Sequence[Tensor], params: Json, output_count: int, slots: Sequence[OutputSlot] = ()
    ) -> None:
        self.inputs = inputs
        self.params = params
        self.output_count = output_count
        self.slots = slots
        """What the outputs hold before the call; empty unless the case says."""
        self.base_rule = "shape"
        self.reached: list[str] = []
        self.regions: list[str] = []
        self.lenient: list[str] = []
        self.refusal_allowed = self.deferral_allowed = False
        self.alternatives: tuple[Sequence[Tensor], ...] = ()
        self.near_misses: tuple[tuple[str, Sequence[Tensor]], ...] = ()
        self.rewritten: Json | None = None

    def param(self, name: str) -> Any:
        """A scalar field of the parameter struct, which starts zero-filled."""
        return self.params.get(name, 0)

    def array(self, name: str, length: int) -> list[Any]:
        """The first `length` entries of an array field. Check a length from the case before passing it."""
        given = list(self.params.get(name) or ())[:length]
        return given + [0] * (length - len(given))

    def values(self, tensor: Tensor) -> tuple[Any, ...]:
        """The data of an input that may be computed at run time. Without it, the call must defer."""
        if tensor.data is None:
            raise Settled(DEFER, "unknown-value")
        return tensor.data

    def constant(self, tensor: Tensor) -> tuple[Any, ...]:
        """The data of an input that has to be constant. Without it, the call defers or is refused."""
        if tensor.data is None:
            self.refusal_allowed = True
        return self.values(tensor)

    def require(self, rule: str, holds: object) -> None:
        """Input for which this does not hold must be refused."""
        if not holds:
            raise Settled(REJECT, rule)

    def refuse(self, rule: str) -> NoReturn:
        raise Settled(REJECT, rule)

    def defer(self, rule: str) -> NoReturn:
        """The shape depends on data that only the kernel sees, so no shape can be right yet."""
        raise Settled(DEFER, rule)

    def unspecified(self, rule: str) -> NoReturn:
        """No authority says what is right, so only the universal rules hold. A last resort."""
        raise Settled(UNSPECIFIED, rule)

    def form(self, rule: str) -> None:
        """Names the ordinary form of the operator that the case has, in place of the rule `shape`."""
        self.base_rule = rule

    def region(self, rule: str, inside: object = True) -> None:
        """Names a special region of valid input, so that a fault there does not mask ordinary input."""
        if inside:
            self.regions.append(rule)

    def may_refuse(self, rule: str, inside: object = True) -> None:
        """A region that a library need not support. It may refuse, but not answer wrongly."""
        if inside:
            self.lenient.append(rule)
            self.refusal_allowed = True

    def may_defer(self, rule: str, inside: object = True) -> None:
        """A region in which a library may wait for run time although it could answer now."""
        if inside:
            self.lenient.append(rule)
            self.deferral_allowed = True

    @overload
    def decide(self, rule: str, value: int, also: Alternatives = ()) -> int: ...
    @overload
    def decide(self, rule: str, value: str, also: Alternatives = ()) -> str: ...
    def decide(self, rule: str, value: int | str, also: Alternatives = ()) -> int | str:
        """Marks a dim, value, dtype or format with its own rule. `also` is a tuple, a range or EVERYTHING."""
        self.reached.append(rule)
        part: int | str = decided(rule, value, also)
        return part

    def also_allow(self, *outputs: Tensor) -> None:
        """Another whole answer that is right, where the authorities disagree."""
        self.alternatives += (outputs,)

    def near_miss(self, rule: str, *outputs: Tensor) -> None:
        """An answer of the wrong rank that breaks only this rule. Its dims are still judged, by theirs."""
        self.near_misses += ((rule, outputs),)
        self.reached.append(rule)

    def rewrites(self, field: str, value: int | Sequence[int]) -> None:
        """What the kernel must find in a parameter field afterwards; for an array, in its first entries."""
        self.rewritten = {**(self.rewritten or {}), field: value}
