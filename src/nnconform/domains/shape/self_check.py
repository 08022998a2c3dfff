"""Confirms that a library and its headers agree, before any verdict rests on them.

A function that is simply wrong must come out as a finding. So a mismatch needs evidence of its own:
ordinary cases that fail under the headers' layout, and pass once the fields are moved.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from msgspec.structs import replace

from nnconform.core.case import Case, Tensor
from nnconform.core.dtypes import sized
from nnconform.core.errors import BadParameter, CannotRun
from nnconform.core.expectation import Decided, Expectation
from nnconform.core.outcome import HANG, OK
from nnconform.oracles.native.layout import TENSOR_FIELDS, Field, StructLayout
from nnconform.oracles.native.library import Library
from nnconform.oracles.shape.encoding import ShapeFunction
from nnconform.oracles.shape.operator import Operator
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.edges import GENERATORS

_SAMPLE_SIZE = 16
_SHIFTS = (4, 8, -4, -8, 16, -16, 12, 24, 32, -32, 64, -64)
_ENOUGH_OPERATORS = 8
_FAR = 2048


class _Sample(NamedTuple):
    op: Operator
    cases: list[Case]
    expectations: list[Expectation]


def _sample(op: Operator) -> _Sample:
    draw = RandomDraw(op.name)
    drawn = (GENERATORS[op.name](draw) for _ in range(10 * _SAMPLE_SIZE))
    pairs = ((case, op.expect(case)) for case in drawn)
    plain = list(islice(((c, e) for c, e in pairs if e.status == OK and not e.regions), _SAMPLE_SIZE))
    return _Sample(op, [case for case, _ in plain], [expectation for _, expectation in plain])


class _Score(NamedTuple):
    garbled: int
    """Cases without success, or without outputs of the right rank."""
    wrong: int
    hung: bool


def _score(library: Library, sample: _Sample, tensor: StructLayout, parameter: StructLayout) -> _Score:
    try:
        outcomes = ShapeFunction(library, sample.op, tensor, parameter).run_some(sample.cases)
    except BadParameter:  # Fields that were moved onto each other.
        outcomes = []
    garbled = wrong = len(sample.cases)
    for expectation, outcome in zip(sample.expectations, outcomes, strict=False):
        pairs = list(zip(expectation.outputs, outcome.fresh.outputs, strict=False))
        if outcome.fresh.status == OK and all(want.rank == got.rank for want, got in pairs):
            garbled -= 1
            wrong -= all(_agrees(want, got) for want, got in pairs)
    return _Score(garbled, wrong, any(outcome.fresh.status == HANG for outcome in outcomes))


def _agrees(want: Tensor, got: Tensor) -> bool:
    same_type = isinstance(want.dtype, Decided) or sized(want.dtype) == sized(got.dtype)
    return (
        same_type
        and want.shape == got.shape
        and (isinstance(want.format, Decided) or want.format == got.format)
    )


def _alignment(field: Field) -> int:
    return 8 if field.length < 0 else struct.calcsize(f"<{field.code}")


def _moved(layout: StructLayout, starts: Sequence[int]) -> Iterator[tuple[str, int, StructLayout]]:
    """The layout with a field added or removed before each of `starts`, and padding as C would have it."""
    ordered = sorted(layout.fields.items(), key=lambda item: item[1].offset)
    for start, first_shift, round_up in product(starts, _SHIFTS, (True, False)):
        shift, fields, first = first_shift, {}, ""
        for name, field in ordered:
            if field.offset >= start and not field.behind:
                if excess := (field.offset + shift) % _alignment(field):
                    shift += _alignment(field) * round_up - excess
                first = first or name
                field = replace(field, offset=field.offset + shift)
            fields[name] = field
        if min(field.offset for field in fields.values()) >= 0 and (round_up or shift != first_shift):
            size = layout.size + (max(first_shift + 8, shift, 0) + 7) // 8 * 8
            yield first, first_shift, replace(layout, size=size, fields=fields)


def confirm_layout(library: Library, ops: Sequence[Operator]) -> None:
    structs = library.oracle.layout.structs
    tensor = structs["TensorC"]
    samples = [sample for sample in map(_sample, ops) if len(sample.cases) >= _SAMPLE_SIZE // 2]
    scores = [_score(library, sample, tensor, structs[sample.op.struct]) for sample in samples]
    suspects = [
        (t, s.wrong)
        for t, s in zip(samples, scores, strict=True)
        if s.wrong >= len(t.cases) / 4 and not s.hung
    ]

    if 2 * len(suspects) >= len(samples):
        for sample, wrong in suspects[:3]:
            # Moving a field also makes room, which mends a read past the end. That is no evidence.
            roomy = replace(tensor, size=tensor.size + _FAR)
            if _mends(_score(library, sample, roomy, structs[sample.op.struct]), wrong):
                continue
            for field, shift, moved in _moved(tensor, [tensor.fields[name].offset for name in TENSOR_FIELDS]):
                if _mends(_score(library, sample, moved, structs[sample.op.struct]), wrong):
                    raise _mismatch(library, f"its TensorC has {_where(field, shift)}")
    hopeless = sum(score.garbled == len(sample.cases) for sample, score in zip(samples, scores, strict=True))
    if len(samples) >= _ENOUGH_OPERATORS and hopeless >= 0.6 * len(samples):
        raise _mismatch(library, f"{hopeless} of {len(samples)} operators answer no ordinary case")
    for sample, wrong in suspects:
        parameter = structs[sample.op.struct]
        used = {parameter.fields[name] for case in sample.cases for name in case.params or ()}
        for field, shift, moved in _moved(parameter, sorted(each.offset for each in used if not each.behind)):
            if _mends(_score(library, sample, tensor, moved), wrong):
                # Moving a field also hides it, which mends a fault that depends on it. That is no evidence.
                hidden = _without(parameter, parameter.fields[field].offset)
                if not _mends(_score(library, sample, tensor, hidden), wrong):
                    raise _mismatch(library, f"its {sample.op.struct} has {_where(field, shift)}")


def _without(layout: StructLayout, start: int) -> StructLayout:
    """The layout with the fields from `start` on so far away that the library reads zeros."""
    fields = {
        name: replace(field, offset=field.offset + _FAR)
        if field.offset >= start and not field.behind
        else field
        for name, field in layout.fields.items()
    }
    return replace(layout, size=layout.size + _FAR, fields=fields)


def _mends(score: _Score, wrong_before: int) -> bool:
    return score.garbled == 0 and (
        score.wrong == 0 or (wrong_before >= _SAMPLE_SIZE - 1 and score.wrong <= _SAMPLE_SIZE // 2)
    )


def _where(field: str, shift: int) -> str:
    return f"{field} {abs(shift)} bytes {'later' if shift > 0 else 'earlier'}"


def _mismatch(library: Library, evidence: str) -> CannotRun:
    oracle = library.oracle
    return CannotRun(
        f"{oracle.name} does not match the headers in {oracle.include}: {evidence}; "
        "pass the headers that it was built with, as --include"
    )
