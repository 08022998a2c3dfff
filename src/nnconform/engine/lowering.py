"""Shrinks a case by lowering its numbers. It needs no tape, which a mutant or a stored case lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from nnconform.core.case import Json, Place
from nnconform.domains.numbers import CaseNumbers
from nnconform.strategies.numbers import Number

_MOST_ROUNDS = 6
FirstFailing = Callable[[list[Json]], Json | None]
"""Picks from simpler variants of a case, and keeps the best for itself."""


def _lower(value: Number) -> list[Number]:
    """Simplest first. Not 0, which would often give the case a second flaw."""
    whole, sign = int(abs(value)), 1 if value > 0 else -1
    steps = (whole - (1 << bit) for bit in reversed(range(whole.bit_length())))
    return [sign * each for each in sorted({1, 2, whole // 2, whole, *steps}) if 0 < each < abs(value)]


def drop_parameters(numbers: CaseNumbers, case: Json, first_failing: FirstFailing) -> None:
    """For a valid case, where the spec tells if a parameter was needed."""
    for name in numbers.parameters(case):
        case = first_failing([numbers.without_parameter(case, name)]) or case


def _groups(numbers: CaseNumbers, case: Json, above: int) -> list[list[Place]]:
    """Equal numbers together, since a dim may have to match another, and then each number alone."""
    by_value = defaultdict(list)
    for place, number in numbers.of(case).items():
        if abs(number) > above:
            by_value[number].append(place)
    alone = [[place] for places in by_value.values() for place in places]
    return [*(places for places in by_value.values() if len(places) > 1), *alone]


def _variants(numbers: CaseNumbers, case: Json, places: Sequence[Place]) -> Iterator[Json]:
    held = numbers.of(case)
    if len({held.get(place) for place in places}) == 1 and places[0] in held:
        for lower in _lower(held[places[0]]):
            try:
                yield numbers.changed(case, dict.fromkeys(places, lower))
            except ValueError:
                continue


def lower_numbers(numbers: CaseNumbers, case: Json, first_failing: FirstFailing, above: int = 1) -> None:
    """Numbers up to `above` stay as they are."""
    case = first_failing(list(numbers.without_extras(case))) or case
    for _ in range(_MOST_ROUNDS):
        start = case
        for places in _groups(numbers, case, above):
            while simpler := first_failing(list(_variants(numbers, case, places))):
                case = simpler
        if case is start:
            return
