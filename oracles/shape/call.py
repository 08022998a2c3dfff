"""The vocabulary in which a spec is written."""

from collections.abc import Sequence
from typing import Any, NoReturn, overload

from nnconform.core.case import Json, OutputSlot, Tensor
from nnconform.core.expectation import UNSPECIFIED, Alternatives, Expectation, decided
from nnconform.core.outcome import DEFER, REJECT


class Settled(Exception):
    """Ends a spec early. Its arguments are the status and the rule that decided it."""


class Call:
    """A case as its spec sees it: no pointer is NULL, the counts are in range and every dim is known."""

    __slots__ = (
        *(
            "_alternatives",
            "_base_rule",
            "_deferral_allowed",
            "inputs",
            "_lenient",
            "output_count",
            "_params",
        ),
        *("_reached", "_refusal_allowed", "_regions", "_rewritten", "_slots", "_near_misses"),
    )

    def __init__(
        self, inputs: Sequence[Tensor], params: Json, output_count: int, slots: Sequence[OutputSlot] = ()
    ) -> None:
        self.inputs = inputs
        self._params = params
        self.output_count = output_count
        self._slots = slots
        self._base_rule = "shape"
        self._reached: list[str] = []
        self._regions: list[str] = []
        self._lenient: list[str] = []
        self._refusal_allowed = self._deferral_allowed = False
        self._alternatives: tuple[Sequence[Tensor], ...] = ()
        self._near_misses: tuple[tuple[str, Sequence[Tensor]], ...] = ()
        self._rewritten: Json | None = None

    def param(self, name: str) -> Any:
        """A scalar field of the parameter struct, which starts zero-filled."""
        return self._params.get(name, 0)

    def array(self, name: str, length: int) -> list[Any]:
        """The first `length` entries of an array field. Check a length from the case before passing it."""
        given = list(self._params.get(name) or ())[:length]
        return given + [0] * (length - len(given))

    def given_params(self) -> list[str]:
        """The names of the fields that the case sets to anything but NULL."""
        return [name for name, value in self._params.items() if value is not None]

    def outputs_before(self) -> Sequence[OutputSlot]:
        """What the outputs hold before the call."""
        return self._slots or [OutputSlot()] * self.output_count

    def values(self, tensor: Tensor) -> tuple[Any, ...]:
        """The data of an input that may be computed at run time. Without it, the call must defer."""
        if tensor.data is None:
            raise Settled(DEFER, "unknown-value")
        return tensor.data

    def constant(self, tensor: Tensor) -> tuple[Any, ...]:
        """The data of an input that has to be constant. Without it, the call defers or is refused."""
        if tensor.data is None:
            self._refusal_allowed = True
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
        self._base_rule = rule

    def region(self, rule: str, inside: object = True) -> None:
        """Names a special region of valid input, so that a fault there does not mask ordinary input."""
        if inside:
            self._regions.append(rule)

    def may_refuse(self, rule: str, inside: object = True) -> None:
        """A region that a library need not support. It may refuse, but not answer wrongly."""
        if inside:
            self._lenient.append(rule)
            self._refusal_allowed = True

    def may_defer(self, rule: str, inside: object = True) -> None:
        """A region in which a library may wait for run time although it could answer now."""
        if inside:
            self._lenient.append(rule)
            self._deferral_allowed = True

    def may_always_defer(self) -> None:
        """For an operator whose exact shape only the kernel knows, so that deferring is no special region."""
        self._deferral_allowed = True

    def may_always_refuse(self) -> None:
        """For input that a library need not support, but that is no region in which faults lie apart."""
        self._refusal_allowed = True

    def is_in(self, rule: str | None = None) -> bool:
        """Whether an earlier line has named this form or region or, without a rule, any region."""
        return bool(self._regions) if rule is None else rule == self._base_rule or rule in self._regions

    def may_be_refused(self) -> bool:
        """Whether an earlier line has allowed a refusal."""
        return self._refusal_allowed

    @overload
    def decide(self, rule: str, value: int, also: Alternatives = ()) -> int: ...
    @overload
    def decide(self, rule: str, value: str, also: Alternatives = ()) -> str: ...
    def decide(self, rule: str, value: int | str, also: Alternatives = ()) -> int | str:
        """Marks a dim, value, dtype or format with its own rule. `also` is a tuple, a range or EVERYTHING."""
        self._reached.append(rule)
        part: int | str = decided(rule, value, also)
        return part

    def also_allow(self, *outputs: Tensor) -> None:
        """Another whole answer that is right, where the authorities disagree."""
        self._alternatives += (outputs,)

    def near_miss(self, rule: str, *outputs: Tensor) -> None:
        """An answer of the wrong rank that breaks only this rule. Its dims are still judged, by theirs."""
        self._near_misses += ((rule, outputs),)
        self._reached.append(rule)

    def rewrites(self, field: str, value: int | Sequence[int]) -> None:
        """What the kernel must find in a parameter field afterwards; for an array, in its first entries."""
        self._rewritten = {**(self._rewritten or {}), field: value}

    def conclude(self, status: str, rule: str, outputs: Sequence[Tensor]) -> Expectation:
        """For the operator, once its spec has ended. `rule` is the one that ended it early, if any did."""
        self._reached += (rule,) if rule else (self._base_rule, "dtype", "format", "inputs-unchanged")
        regions = self._regions + self._lenient
        if len(regions) > 1:  # A spec may call a region unusual and also let it be refused.
            regions = list(dict.fromkeys(regions))
        return Expectation(
            status,
            rule or (regions[0] if regions else self._base_rule),
            regions,
            self._reached + regions,
            outputs,
            self._alternatives,
            self._rewritten,
            self._refusal_allowed,
            self._deferral_allowed,
            self._near_misses,
        )
