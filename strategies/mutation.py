"""Changes to a case's numbers: towards what the library compared them with, or at random."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nnconform.core.case import Place
from nnconform.oracles.native.trace import Comparison
from nnconform.strategies.numbers import Change, Number

Numbers = dict[Place, Number]
_COMMON = 8
"""Up to here a constant is a rank, a count or an enum, which the generators reach by themselves."""


def is_worth_solving(comparison: Comparison) -> bool:
    is_rare = comparison.is_constant and abs(comparison.second) > _COMMON
    return comparison.first != comparison.second and (comparison.never_equal or is_rare)


def _places_by_value(numbers: Numbers) -> dict[Number, list[Place]]:
    places = defaultdict(list)
    for place, number in numbers.items():
        places[number].append(place)
    return places


def _directions(comparison: Comparison) -> list[tuple[Number, Number]]:
    """What the library had, and what it would take to be equal."""
    first, second = (int(each) if each.is_integer() else each for each in comparison[:2])
    return [(first, second)] if comparison.is_constant else [(first, second), (second, first)]


def substitutions(numbers: Numbers, comparison: Comparison) -> Iterator[Change]:
    """Where one side is a number of the case, the other takes its place: alone, or with its equals."""
    by_value = _places_by_value(numbers)
    for seen, wanted in _directions(comparison):
        places = by_value.get(seen, [])
        for value in (wanted, wanted + 1, wanted - 1):
            yield from ({place: value} for place in places)
            if len(places) > 1:
                yield dict.fromkeys(places, value)


def derivations(numbers: Numbers, comparison: Comparison) -> Iterator[Change]:
    """Where one side is worked out from the numbers, guesses that it is a sum, a product or a quotient."""
    by_value = _places_by_value(numbers)
    factors = [value for value in by_value if isinstance(value, int) and value > 1]
    for seen, wanted in _directions(comparison):
        gap = wanted - seen
        for value, places in by_value.items():
            guesses = [value + gap, value - gap, *(value + gap * factor for factor in factors)]
            if seen and wanted:
                guesses += [value * wanted // seen, value * seen // wanted]
            for guess in dict.fromkeys(guesses):
                yield from ({place: guess} for place in places[:3])
                if len(places) > 1:
                    yield dict.fromkeys(places, guess)
            if value and seen != value and seen % value == 0 and (rest := by_value.get(seen // value)):
                yield {places[0]: wanted, rest[-1]: 1}


def random_change(numbers: Numbers, comparisons: Sequence[Comparison], chance: random.Random) -> Change:
    if comparisons and chance.random() < 0.5:
        guess = chance.choice((substitutions, derivations))
        if changes := list(guess(numbers, chance.choice(comparisons))):
            return chance.choice(changes)
    change: Numbers = {}
    for place, value in chance.choices(list(numbers.items()), k=chance.choice((1, 1, 2, 3))):
        other = chance.choice(list(numbers.values()))
        fresh = chance.getrandbits(chance.randint(1, 20))
        new = chance.choice(
            (value + 1, value - 1, value * 2, value // 2, -value, other, value * other, 1, fresh)
        )
        twins = [each for each in numbers if numbers[each] == value] if chance.random() < 0.3 else [place]
        change |= dict.fromkeys(twins, new)
    return change
