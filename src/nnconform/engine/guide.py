"""Guided search: keeps the cases that took an instrumented library somewhere new, and mutates them."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import msgspec
from msgspec import Struct

from nnconform.core.case import AnyCase, Json, Place
from nnconform.core.operator import AnyOperator
from nnconform.core.outcome import OK
from nnconform.domains import domain_of
from nnconform.domains.interface import Function
from nnconform.oracles.native.trace import Comparison, Novelty
from nnconform.strategies.mutation import Numbers, derivations, is_worth_solving, random_change, substitutions
from nnconform.strategies.numbers import Change
from nnconform.strategies.parameter_roles import ParameterRoles

MOST_KEPT = 200
"""Cases for each operator and oracle."""
_LARGEST_KEPT = 20_000
"""Bytes of JSON."""
_GUESSES_PER_COMPARISON = 60


class KeptCase(Struct, frozen=True):
    text: bytes
    """Its JSON."""
    is_tried: bool = False
    """Whether the operands of its comparisons have been put in its numbers' place."""


class Guidance(Struct):
    """What one job learnt."""

    kept: list[KeptCase] = []
    edges: set[int] = set()


class _Parent(NamedTuple):
    text: bytes
    case: Json
    numbers: Numbers
    comparisons: list[Comparison]
    is_valid: bool


class Guide:
    def __init__(self, op: AnyOperator, function: Function, seed: str) -> None:
        self._function = function
        self._op, self._domain, self._chance = op, domain_of(op.name), random.Random(seed)
        self._parents: list[_Parent] = []
        self._untried: list[tuple[_Parent, Iterator[Change]]] = []
        self._edges: set[int] = set()
        self._roles = ParameterRoles()
        self._made: set[bytes] = set()

    def learn_parameters(self, drawn: Sequence[AnyCase]) -> None:
        self._roles = ParameterRoles(self._domain.numbers.parameters(case.to_json()) for case in drawn)

    def keep(self, novel: Iterable[tuple[AnyCase, Novelty]], tried: frozenset[bytes] = frozenset()) -> None:
        for case, novelty in novel:
            self._edges.update(novelty.edges)
            fields = case.to_json()
            text, numbers = msgspec.json.encode(fields), self._domain.numbers.of(fields)
            if len(text) > _LARGEST_KEPT or not numbers:
                continue
            comparisons = list(filter(is_worth_solving, novelty.comparisons))
            parent = _Parent(text, fields, numbers, comparisons, self._op.expect(case).status == OK)
            self._parents.append(parent)
            if text not in tried:
                self._untried.append((parent, self._attempts(parent, has_new_edges=bool(novelty.edges))))

    def _attempts(self, parent: _Parent, *, has_new_edges: bool) -> Iterator[Change]:
        for each in parent.comparisons:
            if each.is_closer or (has_new_edges and each.is_constant):
                yield from substitutions(parent.numbers, each)
        for each in parent.comparisons:
            if each.is_closer and each.never_equal:
                guesses = list(derivations(parent.numbers, each))
                yield from self._chance.sample(guesses, min(len(guesses), _GUESSES_PER_COMPARISON))

    def _changes(self) -> Iterator[tuple[_Parent, Change]]:
        while self._untried:
            parent, attempts = self._untried[-1]  # The newest has come furthest.
            for change in attempts:
                yield parent, change
            self._untried.pop()
        valid = [parent for parent in self._parents if parent.is_valid]
        while valid:
            parent = self._chance.choice(valid)
            yield parent, random_change(parent.numbers, parent.comparisons, self._chance)

    def mutants(self, count: int) -> list[AnyCase]:
        """Up to so many new cases, each of which a case file could hold."""
        made = (self._mutant(parent, change) for parent, change in islice(self._changes(), 4 * count))
        return list(islice(filter(None, made), count))

    def _may_hold(self, place: Place, number: float) -> bool:
        if self._domain.numbers.is_dim(place):
            return number >= 0
        name = self._domain.numbers.parameter_at(place)
        return name is None or self._roles.may_hold(name, number)

    def _mutant(self, parent: _Parent, change: Change) -> AnyCase | None:
        try:
            change = {place: type(parent.numbers[place])(number) for place, number in change.items()}
            if not all(self._may_hold(place, number) for place, number in change.items()):
                return None
            fields = self._domain.numbers.changed(parent.case, change)
            if (text := msgspec.json.encode(fields)) in self._made or text == parent.text:
                return None
            self._made.add(text)
            case: AnyCase = self._domain.parse_case(self._op, fields)
            self._function.encode(case)
        except (ValueError, OverflowError):  # A number that its field cannot hold.
            return None
        # Like the generators, it breaks one thing at a time: a second flaw would be blamed on the first.
        return case if parent.is_valid or self._op.expect(case).status == OK else None

    def guidance(self) -> Guidance:
        untried = {parent.text for parent, _ in self._untried}
        kept = [KeptCase(parent.text, parent.text not in untried) for parent in self._parents]
        return Guidance(kept, self._edges)


def carried_over(held: Sequence[KeptCase], given: Sequence[KeptCase], learnt: Guidance) -> list[KeptCase]:
    """A job's cases, in place of those that it was given. Another job may have added some meanwhile."""
    replaced = {each.text for each in chain(given, learnt.kept)}
    return [*(each for each in held if each.text not in replaced), *learnt.kept][-MOST_KEPT:]
