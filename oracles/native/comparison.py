"""Has the runners of two libraries run the same mutants. runner/compare.h is the other end."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nnconform.core.case import Place
from nnconform.core.errors import CannotRun
from nnconform.oracles.native.parameters import packer
from nnconform.oracles.native.process import JOB_COMPARE, Job, RunnerProcess
from nnconform.oracles.native.template import Template

MOST_NUMBERS, PHRASE_LENGTH, NO_TENSOR = 64, 4, -1
MOST_MUTANTS = 1 << 19
"""Of one comparison, so that the old library's answers fit in one reply."""
_ON_OLD_LIBRARY = -1
_ANSWER_SIZE = 24
_DIFFERENCE = struct.Struct("<4i")

Phrase = Sequence[int]
Number = tuple[int, int, int, int, int]
"""Its value, the lowest and the highest that it may get, the input whose dim it is, and its role."""


class Parent(NamedTuple):
    """What is the same for both libraries. The first `size_count` numbers are changed most."""

    numbers: dict[Place, Number]
    size_count: int
    derived: Sequence[int]
    """What the operator works out from the numbers, such as its output's dims."""


class Side(NamedTuple):
    """One of the libraries, and each parent as its headers encode it."""

    process: RunnerProcess
    job: Job
    templates: Sequence[Template]
    hang_ms: int
    """Less than a case's. A mutant that only seems to hang is judged later with the whole limit."""


class Difference(NamedTuple):
    parent: int
    change: dict[Place, int]
    way: tuple[int, int]
    """In what the answers differ, and the new library's status, its signal, or the axes that differ."""
    earlier: int
    """How many that are much like it came before."""


class Comparison:
    def __init__(self, parents: Sequence[Parent], phrases: Sequence[Phrase], seed: int, brood: int) -> None:
        """Each parent has `brood` mutants."""
        self._parents, self._phrases, self._seed, self._brood = parents, phrases, seed, brood

    def run(self, old: Side, new: Side, milliseconds: int = 0) -> tuple[int, list[Difference]]:
        """How many mutants ran on both libraries, and some of each kind that they answered differently."""
        encoded = self._encode(old)
        _, answers = self._request(old, encoded, milliseconds, None)
        if new.templates != old.templates:
            encoded = self._encode(new)
        count, differences = self._request(new, encoded, milliseconds, answers)
        return count, list(self._decode(differences))

    def _encode(self, side: Side) -> bytes:
        parts: list[bytes] = []
        for (numbers, size_count, derived), template in zip(self._parents, side.templates, strict=True):
            encoded, slots, details = template
            words = [len(numbers), size_count, len(derived), len(details), len(encoded)]
            for place, number in numbers.items():
                words += number + slots[place][1:]
            words += derived
            parts += (packer(len(words), "i").pack(*words), details, encoded, bytes(-len(encoded) % 4))
        return b"".join(parts)

    def _request(self, side: Side, parents: bytes, limit: int, answers: bytes | None) -> tuple[int, bytes]:
        words = [side.job.kind, self._seed, len(self._parents), self._brood, limit, len(self._phrases)]
        words.append(_ON_OLD_LIBRARY if answers is None else len(answers) // _ANSWER_SIZE)
        for phrase in self._phrases:
            words += [len(phrase), *phrase] + [0] * (PHRASE_LENGTH - len(phrase))
        request = b"".join([packer(len(words), "i").pack(*words), answers or b"", parents])
        job = side.job._replace(kind=JOB_COMPARE)
        ((_, ending, count, _, payload, _),) = side.process.run(job, [request], side.hang_ms)
        if ending:
            raise CannotRun(f"the runner could not send what its comparisons found ({ending})")
        return count, payload

    def _decode(self, payload: bytes) -> Iterator[Difference]:
        at = 0
        while at < len(payload):
            parent, way, code, earlier = _DIFFERENCE.unpack_from(payload, at)
            numbers = self._parents[parent].numbers
            values = packer(len(numbers), "i")
            change = dict(zip(numbers, values.unpack_from(payload, at + _DIFFERENCE.size), strict=True))
            at += _DIFFERENCE.size + values.size
            yield Difference(parent, change, (way, code), earlier)
