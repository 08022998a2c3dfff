"""Shrinks a case by lowering its numbers. It needs no tape, which a mutant or a stored case lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from nnconform.core.case import Json
from nnconform.strategies.numbers import Number, Place, changed, numbers_in

_MOST_ROUNDS = 6


def _lower(value: Number) -> list[Number]:
    """Simplest first. Not 0, which would often give the case a second flaw."""
    whole, sign = int(abs(value)), 1 if value > 0 else -1
    steps = (whole - (1 << bit) for bit in reversed(range(whole.bit_length())))
    return [sign * each for each in sorted({1, 2, whole // 2, whole, *steps}) if 0 < each < abs(value)]


def _without_extras(case: Json) -> Iterator[Json]:
    if "before" in case:
        yield {name: value for name, value in case.items() if name != "before"}
    if case.get("threads", 1) > 1:
        yield from (case | {"threads": threads} for threads in range(1, case["threads"]))


def drop_parameters(case: Json, first_failing: Callable[[list[Json]], Json | None]) -> None:
    """For a valid case, where the spec tells if a parameter was needed."""
    for name in case["params"] if isinstance(case.get("params"), dict) else ():
        rest = {other: value for other, value in case["params"].items() if other != name}
        case = first_failing([case | {"params": rest}]) or case


def _groups(case: Json, above: int) -> list[list[Place]]:
    """Equal numbers together, since a dim may have to match another, and then each number alone."""
    by_value = defaultdict(list)
    for place, number in numbers_in(case):
        if abs(number) > above:
            by_value[number].append(place)
    alone = [[place] for places in by_value.values() for place in places]
    return [*(places for places in by_value.values() if len(places) > 1), *alone]


def _variants(case: Json, places: Sequence[Place]) -> Iterator[Json]:
    numbers = dict(numbers_in(case))
    if len({numbers.get(place) for place in places}) == 1 and places[0] in numbers:
        for lower in _lower(numbers[places[0]]):
            try:
                yield changed(case, dict.fromkeys(places, lower))
            except ValueError:
                continue


def lower_numbers(case: Json, first_failing: Callable[[list[Json]], Json | None], above: int = 1) -> None:
    """`first_failing` picks from simpler variants, and keeps the best for itself. Small numbers may stay."""
    case = first_failing(list(_without_extras(case))) or case
    for _ in range(_MOST_ROUNDS):
        start = case
        for places in _groups(case, above):
            while simpler := first_failing(list(_variants(case, places))):
                case = simpler
        if case is start:
            return
