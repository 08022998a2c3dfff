"""The runner's records of a kernel, as answers."""

import struct
from enum import IntEnum
from typing import NamedTuple

from msgspec.structs import replace

from nnconform.core.case import Tensor
from nnconform.core.dtypes import DTYPE_NAMES, MAX_RANK
from nnconform.core.outcome import DEFER, OK, REJECT, Report
from nnconform.oracles.kernel.answer import STAGES, KernelAnswer
from nnconform.oracles.kernel.trial import FAILED_ALLOCATION, IN_ORDER, Allocation, Trial
from nnconform.oracles.native.process import Record

_DEFERRAL, _CONTROL = 4, -1
_PROGRESS = struct.Struct("<6i")
_TRIAL = struct.Struct("<7i")
_SHOWN = struct.Struct(f"<{3 + MAX_RANK}i")
_HEADER = _PROGRESS.size + _TRIAL.size


class _State(IntEnum):
    REMARKABLE, PAUSED, FINISHED = range(3)


class TrialRecord(NamedTuple):
    answer: KernelAnswer | None
    """None if no trial had anything to show."""
    next_trial: int | None
    """None if there are no more."""


def decode_answer(record: Record) -> KernelAnswer:
    _, ending, code, modified_input, payload, reports = record
    answer = KernelAnswer(ending or (OK if code == 0 else REJECT), code, (), None, modified_input, reports)
    progress = _PROGRESS.unpack_from(payload.ljust(_HEADER, b"\0"))
    stage, deferred, modified, count, reshaped, answer.entry_point = progress
    answer.was_reshaped = bool(reshaped)
    answer.stage, answer.modified = STAGES[stage], modified - 1 if modified else None
    if deferred and code == _DEFERRAL and answer.status == REJECT and not stage:
        answer.status = DEFER
    outputs, contents, at = [], [], _HEADER
    for _ in range(count):
        dtype, rank, *dims, size = _SHOWN.unpack_from(payload, at)
        at += _SHOWN.size + size
        outputs.append(Tensor(tuple(dims[:rank]), DTYPE_NAMES.get(dtype) or f"type {dtype}"))
        contents.append(payload[at - size : at])
    answer.outputs, answer.contents = tuple(outputs), contents
    return answer


def decode_trial(record: Record, with_earlier_calls: bool) -> TrialRecord:
    *_, payload, _ = record
    if len(payload) < _HEADER:
        return TrialRecord(None, None)
    number, state, stage, size, place, blocks, leaked = _TRIAL.unpack_from(payload, _PROGRESS.size)
    if state == _State.FINISHED or number == _CONTROL:
        return TrialRecord(None, None)
    if state == _State.PAUSED:
        return TrialRecord(None, number + 1)
    answer, allocation = decode_answer(record), Allocation(STAGES[stage], size)
    if number >= len(IN_ORDER):
        answer.trial = Trial(FAILED_ALLOCATION, failing=number - len(IN_ORDER), allocation=allocation)
    elif blocks or leaked:
        answer.trial = replace(
            IN_ORDER[number],
            with_earlier_calls=with_earlier_calls and number == 0,
            allocation=allocation,
            count=blocks,
            bytes=leaked,
        )
    else:
        answer.trial = IN_ORDER[number]
    if place:
        answer.allocated_at = Report("", "", 0, place - 1)  # A return address follows its call.
    return TrialRecord(answer, number + 1)
