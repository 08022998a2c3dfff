"""Builds NNRt models in the runner: cases to bytes, and bytes to outcomes."""

import struct
from collections.abc import Iterator, Sequence

from nnconform.core.case import Json
from nnconform.core.dtypes import FORMAT_NAMES
from nnconform.core.errors import CannotRun
from nnconform.core.outcome import OK, REJECT, Outcome
from nnconform.oracles.native.process import INT, JOB_NNRT, Job, Record, RunnerProcess
from nnconform.oracles.nnrt.answer import CallResult, NnrtAnswer
from nnconform.oracles.nnrt.api import STEPS, ApiCall, Function, probe_calls, public_calls
from nnconform.oracles.nnrt.case import Indices, NnrtCase
from nnconform.oracles.nnrt.operator import NnrtOperator

_JOB = Job(JOB_NNRT)
_CALL = struct.Struct("<4iIi")
_PRIMITIVE = struct.Struct("<qi20s")
_NULL_ARRAY = INT.pack(-1)
_WITH_OPERANDS = frozenset({Function.AddOperation, Function.SpecifyInputsAndOutputs, Function.Build})
_FUNCTIONS = tuple(Function)
_PROBE_PREFIX = "NNConformProbe_"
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


class NnrtFunction:
    def __init__(self, process: RunnerProcess, op: NnrtOperator, oracle: str) -> None:
        self._process, self._op = process, op
        missing = self._exchange()[4].decode().split()
        of_probe = [name for name in missing if name.startswith(_PROBE_PREFIX)]
        if len(missing) > len(of_probe):
            raise CannotRun(
                f"{oracle} has {op.symbol} but not {missing[0]}; link it with the library that defines that"
            )
        if 0 < len(of_probe) < _PROBE_FUNCTIONS:
            raise CannotRun(f"{oracle} has part of the probe, but not {of_probe[0]}; define that too")
        self.has_probe = not of_probe and self._probe_knows_operator()
        self.unreachable_rules = frozenset() if self.has_probe else op.probe_rules

    def _exchange(self, *sequences: Sequence[ApiCall]) -> Record:
        return next(self._process.run(_JOB, [_encode_sequences(*sequences)]))

    def _probe_knows_operator(self) -> bool:
        """A probe that crashes here still counts, so that the crash becomes a finding."""
        trace = self._exchange([ApiCall(Function.CreateBuilder, self._op.operator_type)])[4]
        return not any(result.code for _, result in _results(trace))

    def encode(self, case: NnrtCase) -> bytes:
        sequences = [public_calls(case, self._op.operator_type)]
        if case.steps and self.has_probe:
            sequences.append(probe_calls(case, self._op.operator_type))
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
        for function, last in _results(trace):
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


def _results(trace: bytes) -> Iterator[tuple[Function, CallResult]]:
    """The runner writes each function's number before the call, and its result after it."""
    at = 0
    while at < len(trace):
        function = _FUNCTIONS[INT.unpack_from(trace, at)[0]]
        code = INT.unpack_from(trace, at + INT.size)[0] if at + INT.size < len(trace) else None
        at += 2 * INT.size
        primitive = None
        if function == Function.GetPrimitive and code:
            code, primitive = 0, _primitive(trace, at)
            at += _PRIMITIVE.size
        yield function, CallResult(function.name, code, primitive)


def _primitive(trace: bytes, at: int) -> Json:
    block_size, layout, mode = _PRIMITIVE.unpack_from(trace, at)
    return {
        "block_size": block_size,
        "format": FORMAT_NAMES.get(layout) or f"format {layout}",
        "mode": mode.partition(b"\0")[0].decode(errors="replace"),
    }
