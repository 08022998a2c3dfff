"""Confirms that a library and its headers agree, before any verdict rests on them.

A function that is simply wrong must come out as a finding. So a mismatch needs evidence of its own:
ordinary cases that fail under the headers' layout, and pass under another one.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from nnconform.core.case import Case, Tensor
from nnconform.core.dtypes import sized
from nnconform.core.errors import BadParameter, CannotRun
from nnconform.core.expectation import Decided, Expectation
from nnconform.core.outcome import HANG, OK
from nnconform.domains.shape import other_layouts
from nnconform.domains.shape.judge import wrong_params
from nnconform.oracles.native.layout import TENSOR_FIELDS, StructLayout
from nnconform.oracles.native.library import Library
from nnconform.oracles.shape.encoding import ShapeFunction
from nnconform.oracles.shape.operator import Operator
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.edges import GENERATORS

_SAMPLE_SIZE = 16
_ENOUGH_OPERATORS = 8


class _Score(NamedTuple):
    garbled: int
    """Cases without success, or without outputs of the right rank."""
    wrong: int
    wrong_params: int
    """Cases without success, or with a wrong value in a field that the function fills for its kernel."""
    hung: bool


class Sample:
    """A few ordinary cases of one operator, and how the library answers them."""

    def __init__(self, library: Library, op: Operator) -> None:
        self._library, self.op = library, op
        structs = library.oracle.layout.structs
        self.tensor, self.parameter = structs["TensorC"], structs[op.struct]
        plain = list(islice(self._plain_cases(), _SAMPLE_SIZE))
        self.cases = [case for case, _ in plain]
        self._expectations = [expectation for _, expectation in plain]
        self.as_declared = self.score()

    def _plain_cases(self) -> Iterator[tuple[Case, Expectation]]:
        draw, function = RandomDraw(self.op.name), ShapeFunction(self._library, self.op)
        for _ in range(10 * _SAMPLE_SIZE):
            expectation = self.op.expect(case := GENERATORS[self.op.name](draw))
            if expectation.status == OK and not expectation.regions and (fitted := function.fit(case)):
                yield fitted, expectation

    @property
    def is_suspect(self) -> bool:
        return 0 < len(self.cases) <= 4 * self.as_declared.wrong and not self.as_declared.hung

    def score(self, tensor: StructLayout | None = None, parameter: StructLayout | None = None) -> _Score:
        try:
            outcomes = ShapeFunction(self._library, self.op, tensor, parameter).run_some(self.cases)
        except BadParameter:  # Fields that were moved onto each other.
            outcomes = []
        garbled = wrong = unwritten = len(self.cases)
        for expectation, outcome in zip(self._expectations, outcomes, strict=False):
            pairs = list(zip(expectation.outputs, outcome.fresh.outputs, strict=False))
            written = outcome.fresh.status == OK and not wrong_params(expectation, outcome.fresh)
            unwritten -= written
            if outcome.fresh.status == OK and all(want.rank == got.rank for want, got in pairs):
                garbled -= 1
                wrong -= written and all(_agrees(want, got) for want, got in pairs)
        return _Score(garbled, wrong, unwritten, any(outcome.fresh.status == HANG for outcome in outcomes))

    def is_mended(self, tensor: StructLayout | None = None, parameter: StructLayout | None = None) -> bool:
        score, all_were_wrong = self.score(tensor, parameter), self.as_declared.wrong >= _SAMPLE_SIZE - 1
        return not score.garbled and score.wrong <= _SAMPLE_SIZE // 2 * all_were_wrong


def _agrees(want: Tensor, got: Tensor) -> bool:
    same_type = isinstance(want.dtype, Decided) or sized(want.dtype) == sized(got.dtype)
    return (
        same_type
        and want.shape == got.shape
        and (isinstance(want.format, Decided) or want.format == got.format)
    )


def confirm_layout(
    library: Library, ops: Sequence[Operator], others: Callable[[], Sequence[Operator]] = tuple
) -> None:
    """`others` gives the rest of the library, which may prove a mismatch that `ops` only hint at."""
    samples = [Sample(library, op) for op in ops]
    samples = [sample for sample in samples if len(sample.cases) >= _SAMPLE_SIZE // 2]
    if evidence := next(_mismatches(samples), None):
        oracle = library.oracle
        raise CannotRun(
            f"{oracle.name} does not match the headers in {oracle.include}: {evidence}; "
            "pass the headers that it was built with, as --include"
        )
    if any(sample.is_suspect for sample in samples):
        confirm_layout(library, others())


def _mismatches(samples: Sequence[Sample]) -> Iterator[str]:
    suspects = [sample for sample in samples if sample.is_suspect]
    if 2 * len(suspects) >= len(samples):
        for sample in suspects[:3]:
            yield from (f"its TensorC has {how}" for how in _other_tensors(sample))
    hopeless = sum(sample.as_declared.garbled == len(sample.cases) for sample in samples)
    if len(samples) >= _ENOUGH_OPERATORS and hopeless >= 0.6 * len(samples):
        yield f"{hopeless} of {len(samples)} operators answer no ordinary case"
    for sample in suspects:
        yield from (f"its {sample.op.struct} has {how}" for how in _other_parameters(sample))


def _other_tensors(sample: Sample) -> Iterator[str]:
    # Moving a field also makes room, which mends a read past the end. That is no evidence.
    if not sample.is_mended(other_layouts.roomy(sample.tensor)):
        for name in TENSOR_FIELDS:
            guesses = other_layouts.shifted(sample.tensor, sample.tensor.fields[name].offset)
            yield from (how for how, layout in guesses if sample.is_mended(layout))


def _other_parameters(sample: Sample) -> Iterator[str]:
    declared = sample.parameter
    given = {name for case in sample.cases for name in case.params or ()}
    used = [declared.fields[name] for name in {*given, *sample.op.rewrites} & declared.fields.keys()]
    starts = sorted(field.offset for field in used if not field.behind)
    for start in starts:
        guesses = [*other_layouts.shifted(declared, start)]
        guesses += other_layouts.reordered(declared) if start == starts[0] else ()
        # Moving a field also hides it, which mends a fault that depends on it. That is no evidence.
        if not sample.is_mended(parameter=other_layouts.without(declared, start)):
            yield from (how for how, layout in guesses if sample.is_mended(parameter=layout))
    # However much else has changed, a field that the function only writes can be found by its values.
    if 2 * sample.as_declared.wrong_params > len(sample.cases):
        for name in sorted(declared.fields.keys() & set(sample.op.rewrites) - given):
            for how, layout in other_layouts.elsewhere(declared, name):
                if 4 * sample.score(parameter=layout).wrong_params <= len(sample.cases):
                    yield how
