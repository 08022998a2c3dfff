"""Builds NNRt models in the runner: cases to bytes, and bytes to outcomes."""

import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nnconform.core.case import Json, jsonable
from nnconform.core.dtypes import FORMAT_NAMES
from nnconform.core.errors import CannotRun
from nnconform.core.outcome import OK, REJECT, Outcome
from nnconform.oracles.native.process import INT, JOB_NNRT, Job, Record, RunnerProcess
from nnconform.oracles.nnrt.answer import CallResult, NnrtAnswer
from nnconform.oracles.nnrt.api import (
    DEPTH_TO_SPACE,
    FIELD_VALUES,
    STEPS,
    ApiCall,
    Function,
    probe_calls,
    public_calls,
)
from nnconform.oracles.nnrt.builder import Field
from nnconform.oracles.nnrt.case import Indices, NnrtCase
from nnconform.oracles.nnrt.operator import NnrtOperator
from nnconform.oracles.nnrt.parameter import slug

_JOB = Job(JOB_NNRT)
_CALL = struct.Struct("<4iIi")
_PRIMITIVE = struct.Struct("<qi20s")
_FIELD = struct.Struct(f"<II{FIELD_VALUES}q{FIELD_VALUES}f32s")
_NULL_ARRAY = INT.pack(-1)
_WITH_OPERANDS = frozenset({Function.AddOperation, Function.SpecifyInputsAndOutputs, Function.Build})
_FUNCTIONS = tuple(Function)
_NAMES = tuple(function.name for function in Function)
_PLAIN = bytes(set(Function) - {Function.Construct, *STEPS})
_PLAIN_SUCCESSES = re.compile(b"(?:[%s]\\x00{7})*" % re.escape(_PLAIN))
_PROBE_PREFIX = "NNConformProbe_"
_GET_FIELD = f"{_PROBE_PREFIX}GetField"
_PROBE_FUNCTIONS = len(Function) - Function.CreateBuilder


def _encode_indices(indices: Indices | None) -> bytes:
    return _NULL_ARRAY if indices is None else struct.pack(f"<i{len(indices)}I", len(indices), *indices)


def _encode_calls(calls: Sequence[ApiCall]) -> bytes:
    parts: list[bytes] = []
    for function, number, tensor, data, operands, null_handle, null_pointer in calls:
        parts += (_CALL.pack(function, null_handle, null_pointer, number, tensor, len(data)), data)
        if function in _WITH_OPERANDS:
            parts += map(_encode_indices, operands)
    body = b"".join(parts)
    return INT.pack(len(body)) + body


def _encode_sequences(*sequences: Sequence[ApiCall]) -> bytes:
    return b"".join([INT.pack(len(sequences)), *map(_encode_calls, sequences)])


def _exchange(process: RunnerProcess, cases: Sequence[Sequence[Sequence[ApiCall]]]) -> Iterator[Record]:
    """A record for every case, even past one that hangs."""
    requests = [_encode_sequences(*sequences) for sequences in cases]
    while requests:
        records = list(process.run(_JOB, requests))
        yield from records
        del requests[: len(records)]


def refused_by(
    process: RunnerProcess, sequences: Sequence[Sequence[ApiCall]], *, crashes: bool = True
) -> list[Function | None]:
    """For each sequence, the call that refused, or None. With `crashes`, one that never returned counts."""
    records = _exchange(process, [[calls] for calls in sequences])
    results = (_results(record[4], {}) for record in records)
    passing = (0,) if crashes else (0, None)
    return [next((call for call, result in each if result.code not in passing), None) for each in results]


def missing_functions(process: RunnerProcess, oracle: str) -> list[str]:
    """Those of the probe that a library lacks. Lacking any other function is an error."""
    missing = next(_exchange(process, [[]]))[4].decode().split()
    of_probe = [name for name in missing if name.startswith(_PROBE_PREFIX)]
    if len(missing) > len(of_probe):
        raise CannotRun(
            f"{oracle} has {NnrtOperator.symbol} but not {missing[0]}; "
            "link it with the library that defines that"
        )
    if of_probe not in ([], [_GET_FIELD]) and len(of_probe) < _PROBE_FUNCTIONS:
        raise CannotRun(f"{oracle} has part of the probe, but not {of_probe[0]}; define that too")
    return of_probe


class NnrtFunction:
    def __init__(self, process: RunnerProcess, op: NnrtOperator, oracle: str, sample: NnrtCase) -> None:
        """`sample` is a valid case that asks for its primitive, to learn which fields the probe can read."""
        self._process, self._op = process, op
        missing, is_struct = missing_functions(process, oracle), op.operator_type == DEPTH_TO_SPACE
        self._fields = {} if is_struct else op.builder.all_fields
        self._names = b"".join(name.encode() + b"\0" for name in self._fields)
        can_ask = not missing or (is_struct and missing == [_GET_FIELD])
        self.has_probe = can_ask and self._probe_knows_operator()
        self.unreachable_rules = self._unread_rules(sample) if self.has_probe else op.probe_rules

    def _probe_knows_operator(self) -> bool:
        """A probe that crashes here still counts, so that the crash becomes a finding."""
        trace = next(_exchange(self._process, [[[ApiCall(Function.CreateBuilder, self._op.operator_type)]]]))[
            4
        ]
        return not any(result.code for _, result in _results(trace, {}))

    def _unread_rules(self, sample: NnrtCase) -> frozenset[str]:
        answer = self._decode(sample, next(self._process.run(_JOB, [self.encode(sample)])))
        read = answer.results[-1].primitive
        unread = () if read is None else self._fields.keys() - read.keys()
        return self._op.probe_rules & {
            f"{of}-{slug(name)}" for name in unread for of in ("primitive", "default")
        }

    def encode(self, case: NnrtCase) -> bytes:
        sequences = [public_calls(case, self._op.operator_type)]
        if case.steps and self.has_probe:
            sequences.append(probe_calls(case, self._op.operator_type, self._names))
        return _encode_sequences(*sequences)

    def run_some(self, cases: Sequence[NnrtCase]) -> list[Outcome]:
        """The outcomes of the first cases: of all, unless one hangs."""
        records = self._process.run(_JOB, [self.encode(case) for case in cases])
        return [Outcome(self._decode(case, record)) for case, record in zip(cases, records, strict=False)]

    def _decode(self, case: NnrtCase, record: Record) -> NnrtAnswer:
        _, ending, signal, _, trace, reports = record
        models = 0
        model = last = CallResult("", 0)
        steps = []
        for function, last in _results(trace, self._fields):
            models += function == Function.Construct
            if function in STEPS:
                steps.append(last)
            elif models == 1 and last.code != 0 and not model.code:
                model = last
        refusal = next((result for result in (model, *steps) if result.code), None)
        if ending:
            status, code, call = ending, signal, last.call
        else:
            status, code, call = (REJECT, refusal.code or 0, refusal.call) if refusal else (OK, 0, "")
        lacks_probe = bool(case.steps) and not self.has_probe
        return NnrtAnswer(
            status, code, reports=reports, call=call, results=(model, *steps), lacks_probe=lacks_probe
        )


def _results(trace: bytes, fields: Mapping[str, Field]) -> Iterator[tuple[Function, CallResult]]:
    """The runner writes each function's number before the call, and its result after it.

    Successes are left out, except of the steps and of Construct, which begins a sequence.
    """
    at, end = 0, len(trace)
    while (at := _PLAIN_SUCCESSES.match(trace, at).end()) < end:  # type: ignore[union-attr]
        function = _FUNCTIONS[INT.unpack_from(trace, at)[0]]
        code = INT.unpack_from(trace, at + INT.size)[0] if at + INT.size < end else None
        at += 2 * INT.size
        primitive = None
        if function == Function.GetPrimitive and code:
            code, primitive = 0, {} if fields else _depth_to_space(trace, at)
            at += _PRIMITIVE.size
            for name, field in fields.items():
                start, at = at + 2 * INT.size, at + 2 * INT.size + _FIELD.size
                if at > end:  # GetField never returned.
                    code = None
                elif INT.unpack_from(trace, start - INT.size)[0]:
                    primitive[name] = _field(field, *_FIELD.unpack_from(trace, start))
        yield function, CallResult(_NAMES[function], code, primitive)


def _text(given: bytes) -> str:
    return given.partition(b"\0")[0].decode(errors="replace")


def _depth_to_space(trace: bytes, at: int) -> Json:
    block_size, layout, mode = _PRIMITIVE.unpack_from(trace, at)
    return {
        "block_size": block_size,
        "format": FORMAT_NAMES.get(layout) or f"format {layout}",
        "mode": _text(mode),
    }


def _field(field: Field, integer_count: int, real_count: int, *rest: Any) -> Any:
    integers, reals = rest[:FIELD_VALUES], rest[FIELD_VALUES:-1]
    values = [*integers[:integer_count], *jsonable(reals[:real_count])]
    if field.is_list or len(values) != 1:
        return _text(rest[-1]) or values
    return field.names.get(values[0], values[0])
